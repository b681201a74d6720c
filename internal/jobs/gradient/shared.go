package gradient

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"keymill/internal/support/wire"
)

// In a direct evaluation (round.go), the coordinator sends each group its weights
// and adds each group's sums, so its work grows with the number of workers.
//
// In a shared evaluation the workers do that among themselves. The vector is cut
// into blocks, which the groups own in turn. An owner gets its blocks from the
// coordinator, hands each group the weights that it uses, and adds up their
// sums. So the coordinator sends one vector and receives one, however many
// workers there are. Blocks travel independently, so picking and adding one
// overlaps the transfer of others.
//
// A shared evaluation recovers from nothing. If anything fails or is late, it
// adds nothing, and a direct evaluation takes its place.

// Vector is the coordinator's side of an objective whose groups are PackedGroups.
type Vector interface {
	// Weights returns the whole current vector.
	Weights() []float32
	// Gradient returns where the sums are added: in 64 bits for the first
	// weights, and in 32 for the rest.
	Gradient() (wide []int64, narrow []int32)
	// AddTotals adds what a group has summed beside the gradient.
	AddTotals(totals []byte) error
}

const (
	// Sharing pays from minSharers groups whose sums together are minOverlap
	// times the size of the whole gradient.
	minSharers = 3
	minOverlap = 1.5
	// blocksAtOnce is how many blocks one process asks for or sends at a time.
	blocksAtOnce = 16
	// After each failure in a row, twice as many evaluations are direct, up to maxPause.
	maxPause = 256
)

// sharedRequest is the body of opShare.
type sharedRequest struct {
	Cutting cutting
	// Block i belongs to Owners[i % len(Owners)]. Self is the receiver's place among them.
	Owners []owner
	Self   int
}

// owner is the address of a group.
type owner struct{ Subject, Group string }

func (x *Exchange) cutting() cutting {
	wide, narrow := x.Vector.Gradient()
	// A message holds a block's 64-bit sums and its mask. A small vector is cut
	// finer, so that every group owns some of it.
	fits := chunkSize(x.Conn) / 9
	return cutting{len(wide), len(narrow), min(fits, max(4096, (len(wide)+len(narrow))/len(x.groups)+1))}
}

// worthSharing reports whether the present groups are loaded, and overlap enough.
func (x *Exchange) worthSharing() bool {
	if x.Vector == nil || len(x.groups) < minSharers {
		return false
	}
	total := 0
	for _, g := range x.groups {
		if g.sumBytes == 0 {
			return false
		}
		total += g.sumBytes
	}
	return float64(total) >= minOverlap*float64(x.cutting().sumBytes())
}

// tryShared reports whether a shared evaluation has added the sums.
func (x *Exchange) tryShared(ctx context.Context) (added bool, err error) {
	if !x.worthSharing() || x.Usage.Evaluations <= x.directUntil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, x.timeout+lateFactor*(x.estimates.loading+time.Duration(x.predict()*float64(time.Second))))
	defer cancel()
	cut := x.cutting()
	var sums [][]byte
	answers, err := x.evaluateShared(ctx, cut)
	if err == nil {
		sums, err = x.collect(ctx, cut)
	}
	if err != nil {
		x.pause = min(max(2*x.pause, 1), maxPause)
		x.directUntil = x.Usage.Evaluations + x.pause - 1
		return false, nil //nolint:nilerr // the direct evaluation meets the cause, and deals with it
	}
	x.pause = 0
	x.Usage.Shared++
	return true, x.addShared(cut, answers, sums)
}

// evaluateShared returns once every group has given its sums to their owners.
func (x *Exchange) evaluateShared(ctx context.Context, cut cutting) ([]answer, error) {
	source, asked := x.subject(), make(chan *nats.Msg, len(cut.blocks()))
	sub, err := x.Conn.ChanSubscribe(source, asked)
	if err != nil {
		return nil, err
	}
	defer func() { _ = sub.Unsubscribe() }()

	request := sharedRequest{Cutting: cut}
	for _, g := range x.groups {
		request.Owners = append(request.Owners, owner{g.worker.Subject, g.id})
	}
	answers := make([]answer, len(x.groups))
	calls, ctx := errgroup.WithContext(ctx)
	for i, g := range x.groups {
		request.Self = i
		body, _ := json.Marshal(request) // it holds nothing that JSON rejects
		subject, h := x.subject(), header{Op: opShare, Group: g.id, Evaluation: x.Usage.Evaluations, Source: source}
		x.Usage.Bytes += int64(len(body))
		calls.Go(func() (err error) {
			answers[i], err = call(ctx, x.Conn, g.worker.Subject, subject, h, body, x.timeout)
			return err
		})
	}
	ended := make(chan error, 1)
	go func() { ended <- calls.Wait() }()
	// The weights are read here, so that nothing reads them once Evaluate has returned.
	for weights := x.Vector.Weights(); ; {
		select {
		case err := <-ended:
			return answers, err
		case m := <-asked:
			if h, _, err := parseFrame(m.Data); err == nil && h.Block.Start+h.Block.Size <= len(weights) {
				start := time.Now()
				_ = m.Respond(header{Op: opDone}.frame(wire.Bytes(weights[h.Block.Start:][:h.Block.Size]))) // or its owner times out
				x.Usage.Serial += time.Since(start)
				x.Usage.Bytes += int64(4 * h.Block.Size)
			}
		}
	}
}

// collect fetches each block's sums from its owner. They are empty if no group uses the block.
func (x *Exchange) collect(ctx context.Context, cut cutting) ([][]byte, error) {
	blocks := cut.blocks()
	sums := make([][]byte, len(blocks))
	fetches, ctx := errgroup.WithContext(ctx)
	fetches.SetLimit(blocksAtOnce)
	for i, b := range blocks {
		g := x.groups[i%len(x.groups)]
		h := header{Op: opTake, Group: g.id, Evaluation: x.Usage.Evaluations, Block: b}
		fetches.Go(func() (err error) {
			sums[i], err = ask(ctx, x.Conn, g.worker.Subject, h, nil)
			if n := len(sums[i]); n != 0 && n != b.sumBytes() {
				return errors.New("a block's sums are of the wrong size")
			}
			return err
		})
	}
	return sums, fetches.Wait()
}

func (x *Exchange) addShared(cut cutting, answers []answer, sums [][]byte) error {
	start := time.Now()
	for i, g := range x.groups {
		if err := x.Vector.AddTotals(answers[i].body); err != nil {
			return err
		}
		x.Usage.Compute += answers[i].took
		x.estimates.observe(g.worker, g.cost, answers[i].took)
	}
	wide, narrow := x.Vector.Gradient()
	for i, b := range cut.blocks() {
		if x.Usage.Bytes += int64(len(sums[i])); b.Wide {
			addAll(wide[b.Start:], wire.View[int64](sums[i]))
		} else {
			addAll(narrow[b.Start-cut.Wide:], wire.View[int32](sums[i]))
		}
	}
	x.Usage.Serial += time.Since(start)
	return nil
}

func addAll[T int32 | int64](total, sums []T) {
	total = total[:len(sums)]
	for i, sum := range sums {
		total[i] += sum
	}
}

// sharedOverhead is the seconds that each group adds to a shared evaluation. Its
// weights and sums no longer reach the coordinator, but still pass through NATS.
func (x *Exchange) sharedOverhead() float64 {
	bytes := 0
	for _, g := range x.groups {
		bytes += 2 * g.sumBytes
	}
	return float64(bytes/len(x.groups))/(wireRate*float64(max(1, len(x.Conn.Servers())))) + callSeconds
}

// ask sends a request about one block, and returns the body of its answer.
func ask(ctx context.Context, nc *nats.Conn, subject string, h header, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	m, err := nc.RequestWithContext(ctx, subject, h.frame(body))
	if err != nil {
		return nil, lost(err)
	}
	if h, body, err = parseFrame(m.Data); err != nil || h.Op != opDone {
		return nil, errUnloaded
	}
	return body, nil
}
