package fit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"keymill/internal/support/wire"
)

// Version goes up whenever the same index and Settings would give another model.
const Version = 6

var checkpointFormat = wire.Format{Name: "keymill checkpoint", Version: 1 + Version}

// describe identifies what is being trained, so that a checkpoint of something
// else is refused.
func (p *problem) describe() string {
	x := p.index
	return fmt.Sprintf("%v %d %q %v %d %x", p.Settings, p.target, p.labels, x.Shape, x.Tokens,
		[]uint32{crc32.ChecksumIEEE(wire.Bytes(x.Row)), crc32.ChecksumIEEE(wire.Bytes(x.Counts))})
}

func (t *Trainer) wholeState() (parts []any, size int) {
	parts = append(t.state(), &t.iterations, &t.done)
	for _, part := range parts {
		size += binary.Size(part)
	}
	return parts, size
}

// Checkpoint returns the state after the last iteration. Training that resumes
// from it ends with the same model as if it had never stopped.
func (t *Trainer) Checkpoint() []byte {
	parts, size := t.wholeState()
	description := t.describe()
	data := wire.AppendInts(wire.AppendString(checkpointFormat.Start(len(description)+size), description), size)
	for _, part := range parts {
		data, _ = binary.Append(data, binary.LittleEndian, part) // values of a fixed size cannot fail
	}
	return wire.Seal(data)
}

// Resume goes back to a Checkpoint. After an error the Trainer is as it was, and
// can train from the start.
func (t *Trainer) Resume(checkpoint []byte) error {
	r := checkpointFormat.OpenSealed(checkpoint)
	description, state := r.Text(), wire.Array[byte](r)
	if err := r.Close(); err != nil {
		return err
	}
	parts, size := t.wholeState()
	if description != t.describe() || len(state) != size {
		return errors.New("the checkpoint is of other data or settings")
	}
	for _, part := range parts {
		n, _ := binary.Decode(state, binary.LittleEndian, part) // the size was checked
		state = state[n:]
	}
	return nil
}
