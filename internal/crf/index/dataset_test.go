package index

import (
	"bytes"
	"strings"
	"testing"
)

func TestShardsBeyondMemoryComeBackFromTheFile(t *testing.T) {
	var compiled [2][]byte
	for i, held := range []int{0, heldBytes} {
		d := NewDataset()
		d.held = held
		for _, file := range []string{"X\ta\tb:2\nY\tc\n", "Z\ta:-1\n\nX\tb\n"} {
			must(0, d.AddFile("f", strings.NewReader(file)))
			must(d.finishedShards())
		}
		x := must(d.Index(Selection{}, false))
		for shard := range x.Items.Shards() {
			compiled[i] = append(compiled[i], must(x.CompileItems(shard))...)
		}
		if onDisk := d.shards[1].data == nil; onDisk != (held > 0) {
			t.Errorf("with %d bytes held, the shard is on disk: %v", held, onDisk)
		}
		must(0, d.Close())
	}
	if !bytes.Equal(compiled[0], compiled[1]) {
		t.Error("the shards differ")
	}
}
