package words

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"sync"
)

// Part is the name of the table among a model's parts. A user's model holds a
// copy of the table, so that it never depends on a later keymill's. A built-in
// model lacks the part, and shares the built-in table.
const Part = "words.table"

//go:embed words.table
var builtinFile []byte

// BuiltinFile returns the built-in table as it is stored. The caller must not change it.
func BuiltinFile() []byte { return builtinFile }

var builtin = sync.OnceValue(func() *Table {
	t, err := Open(builtinFile)
	if err != nil {
		panic(err) // the tests read the same bytes
	}
	return t
})

// Builtin returns the table that training uses.
func Builtin() *Table { return builtin() }

var checksum = sync.OnceValue(func() string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(builtinFile)) })

// Checksum tells the built-in table from those of other builds. It belongs in
// the parameters of every step that reads the table.
func Checksum() string { return checksum() }

// OpenPart returns a model's own table, or the built-in one if it has none.
func OpenPart(parts map[string][]byte) (*Table, error) {
	if file, found := parts[Part]; found {
		return Open(file)
	}
	return Builtin(), nil
}
