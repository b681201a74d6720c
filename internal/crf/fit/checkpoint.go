package fit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"keymill/internal/support/wire"
)

// Version goes up whenever the same index and Options would give another model.
const Version = 2

var checkpointFormat = wire.Format{Name: "keymill checkpoint", Version: Version}

// problem describes what is being minimised, so that a checkpoint of something
// else is refused.
func (t *Trainer) problem() string {
	x := t.index
	return fmt.Sprintf("%s %g %d %q %v %d %x", t.options.Algorithm, t.options.Cost, t.target, x.LabelNames[t.target], x.Shape, x.Tokens,
		[]uint32{crc32.ChecksumIEEE(wire.Bytes(x.Row)), crc32.ChecksumIEEE(wire.Bytes(x.Counts))})
}

// Checkpoint returns the state after the last iteration. Training that resumes
// from it ends with the same model as if it had never stopped.
// Take it in a callback of Run: a Run that failed has spent part of the state.
func (t *Trainer) Checkpoint() []byte {
	problem := t.problem()
	data := wire.AppendString(checkpointFormat.Start(len(problem)+t.minimizer.StateSize()), problem)
	data = t.minimizer.AppendState(wire.AppendInts(data, t.iterations, t.calm))
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// Resume goes back to a Checkpoint. After an error the Trainer is as it was, and
// can train from the start.
func (t *Trainer) Resume(checkpoint []byte) error {
	body := checkpoint[:max(0, len(checkpoint)-crc32.Size)]
	r := checkpointFormat.Open(body)
	if !r.Require(len(body) > 0 && crc32.ChecksumIEEE(body) == binary.LittleEndian.Uint32(checkpoint[len(body):])) {
		return r.Close()
	}
	if r.Text() != t.problem() {
		return errors.New("the checkpoint is of other data or settings")
	}
	iterations, calm := r.Int(math.MaxInt), r.Int(calmIterations)
	if err := t.minimizer.Restore(r); err != nil {
		return err
	}
	t.iterations, t.calm = iterations, calm
	return nil
}
