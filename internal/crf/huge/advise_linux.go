package huge

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// advise asks for huge pages within memory, which holds only zeros. A refusal
// costs nothing but speed.
func advise(memory []byte) {
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%pageSize:]
	memory = memory[:len(memory)/pageSize*pageSize]
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	// Memory that the runtime has used before is in small pages already. Once
	// given back, it returns as zeros in huge ones.
	_ = unix.Madvise(memory, unix.MADV_DONTNEED)
}
