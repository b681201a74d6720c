package gradient

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"keymill/internal/support/wire"
)

// This file is a worker's side of a shared evaluation, which shared.go describes.

// PackedGroup is a Group that can take part in a shared evaluation.
type PackedGroup interface {
	Group
	// Positions returns where each of its weights lies in the Vector, in rising order.
	Positions() ([]uint32, error)
	// EvaluatePacked takes those weights. It returns a sum for each, the 64-bit
	// ones first, and the totals for Vector.AddTotals.
	EvaluatePacked(ctx context.Context, weights []float32) (totals []byte, wide []int64, narrow []int32, err error)
}

var errBadBlock = errors.New("a message does not fit its block")

// share gets a group's weights from their owners, evaluates the group, and gives
// the owners its sums. took is the time of the evaluation alone.
func (s *Server) share(ctx context.Context, h header, body []byte) (totals []byte, took time.Duration, err error) {
	var r sharedRequest
	if err := json.Unmarshal(body, &r); err != nil || len(r.Owners) == 0 || r.Cutting.BlockSize < 1 {
		return nil, 0, errors.Join(errBadBlock, err)
	}
	var used []usedBlock
	if err := s.groups.with(h.Group, func(held *loadedGroup) (err error) {
		used, err = held.blocksFor(r.Cutting)
		return err
	}); err != nil {
		return nil, 0, err
	}
	eachBlock := func(op string, exchange func(usedBlock, func(body []byte) ([]byte, error)) error) error {
		blocks, ctx := errgroup.WithContext(ctx)
		blocks.SetLimit(blocksAtOnce)
		for i := range used {
			// Each group starts at another block, so that they do not all ask one owner.
			b := used[(i+r.Self*len(used)/len(r.Owners))%len(used)]
			to := r.Owners[b.number%len(r.Owners)]
			about := header{Op: op, Group: to.Group, Evaluation: h.Evaluation, Source: h.Source, Block: b.block}
			blocks.Go(func() error {
				return exchange(b, func(body []byte) ([]byte, error) { return ask(ctx, s.Conn, to.Subject, about, body) })
			})
		}
		return blocks.Wait()
	}

	var weights []float32
	if len(used) > 0 {
		weights = make([]float32, used[len(used)-1].end)
	}
	if err := eachBlock(opPick, func(b usedBlock, send func([]byte) ([]byte, error)) error {
		picked, err := send(wire.Bytes(b.mask))
		if err == nil && len(picked) != 4*(b.end-b.first) {
			return errBadBlock
		}
		copy(wire.Bytes(weights[b.first:b.end]), picked)
		return err
	}); err != nil {
		return nil, 0, err
	}

	var wide []int64
	var narrow []int32
	if err := s.groups.with(h.Group, func(held *loadedGroup) (err error) {
		start := time.Now()
		totals, wide, narrow, err = held.group.(PackedGroup).EvaluatePacked(ctx, weights)
		took = time.Since(start)
		return err
	}); err != nil {
		return nil, 0, err
	}

	return totals, took, eachBlock(opAdd, func(b usedBlock, send func([]byte) ([]byte, error)) error {
		var sums []byte
		if b.Wide {
			sums = wire.Bytes(wide[b.first:b.end])
		} else {
			sums = wire.Bytes(narrow[b.first-len(wide) : b.end-len(wide)])
		}
		_, err := send(slices.Concat(wire.Bytes(b.mask), sums))
		return err
	})
}

// blocksFor returns the blocks that the group uses, which change only with the cutting.
func (r *loadedGroup) blocksFor(cut cutting) ([]usedBlock, error) {
	if r.cutting == cut {
		return r.blocks, nil
	}
	group, ok := r.group.(PackedGroup)
	if !ok {
		return nil, errors.New("the group cannot share an evaluation")
	}
	positions, err := group.Positions()
	if err == nil {
		r.cutting, r.blocks = cut, usedBlocks(cut.blocks(), positions)
	}
	return r.blocks, err
}

// ownedBlocks are the blocks that a group owns in the latest evaluation.
type ownedBlocks struct {
	mu         sync.Mutex
	evaluation int
	blocks     map[block]*ownedBlock
}

type ownedBlock struct {
	mu      sync.Mutex
	weights []float32
	sums    []byte
}

// find returns nil for an evaluation that is over.
func (o *ownedBlocks) find(evaluation int, b block) *ownedBlock {
	o.mu.Lock()
	defer o.mu.Unlock()
	if evaluation < o.evaluation {
		return nil
	}
	if evaluation > o.evaluation || o.blocks == nil {
		o.evaluation, o.blocks = evaluation, map[block]*ownedBlock{}
	}
	if o.blocks[b] == nil {
		o.blocks[b] = &ownedBlock{}
	}
	return o.blocks[b]
}

// serveBlock answers opPick, opAdd or opTake, also while the owner computes.
func (s *Server) serveBlock(ctx context.Context, h header, body []byte) ([]byte, error) {
	held := s.groups.find(h.Group)
	if held == nil {
		return nil, errUnloaded
	}
	b := held.owned.find(h.Evaluation, h.Block)
	if b == nil {
		return nil, errUnloaded
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if h.Op == opTake {
		return b.sums, nil
	}
	maskBytes := min(len(body), (h.Block.Size+63)/64*8)
	m, sums := mask(wire.View[uint64](body[:maskBytes])), body[maskBytes:]
	if !m.fits(h.Block.Size) {
		return nil, errBadBlock
	}
	if h.Op == opAdd {
		return nil, b.add(h.Block, m, sums)
	}
	if b.weights == nil {
		data, err := ask(ctx, s.Conn, h.Source, header{Block: h.Block}, nil)
		if err != nil || len(data) != 4*h.Block.Size {
			return nil, errors.Join(errBadBlock, err)
		}
		b.weights = wire.View[float32](data)
	}
	picked := make([]float32, m.count())
	m.pick(picked, b.weights)
	return wire.Bytes(picked), nil
}

func (o *ownedBlock) add(b block, m mask, sums []byte) error {
	if len(sums) != (block{Size: m.count(), Wide: b.Wide}).sumBytes() {
		return errBadBlock
	}
	if o.sums == nil {
		o.sums = make([]byte, b.sumBytes())
	}
	if b.Wide {
		addMarked(wire.View[int64](o.sums), wire.View[int64](sums), m)
	} else {
		addMarked(wire.View[int32](o.sums), wire.View[int32](sums), m)
	}
	return nil
}
