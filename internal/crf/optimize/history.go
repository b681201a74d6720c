package optimize

import (
	"math"
	"slices"
)

// L-BFGS keeps defaultMemory past steps unless it is told otherwise, and at most MaxMemory.
const (
	defaultMemory = 5
	MaxMemory     = 32
)

// gammaFactor enlarges the usual estimate, s·y / y·y, of the inverse curvature in
// directions that the history does not cover. That estimate is too small, since it
// is dominated by the directions of highest curvature.
const gammaFactor = 1.25

// history holds the dot products that the two-loop recursion needs. In their
// names, S is a past step, Y the change that it made in the gradient, and G the
// gradient (under L1, the pseudo-gradient). A product of two gradients includes
// the Scale. Arrays are indexed by the slot where a pair is kept.
type history struct {
	// Order lists the Len slots in use, the oldest first.
	Order [MaxMemory]uint8
	Len   uint8
	// SY[i][j] is known where i is no newer than j.
	SY, YY [MaxMemory][MaxMemory]float64
	SG, YG [MaxMemory]float64
	GG     float64
}

func (h *history) slots() []uint8 { return h.Order[:h.Len] }

func (h *history) drop(slot uint8) {
	h.Len = uint8(len(slices.DeleteFunc(h.slots(), func(s uint8) bool { return s == slot })))
}

// freeSlot returns an unused slot or else the oldest.
func (h *history) freeSlot(memory int) uint8 {
	for slot := range uint8(memory) {
		if !slices.Contains(h.slots(), slot) {
			return slot
		}
	}
	return h.Order[0]
}

// move describes a step, to be kept in slot. If shrink is set, it is that times the step
// now in the slot. Otherwise it is factor * (Σ steps[i]*s[i] + Scale*(g + Σ changes[i]*y[i])).
type move struct {
	slot           uint8
	shrink, factor float32
	steps, changes [MaxMemory]float32
}

// nextMove runs the two-loop recursion on coefficients in place of vectors.
func (h *history) nextMove(memory int) move {
	next, slots := move{slot: h.freeSlot(memory)}, h.slots()
	if len(slots) == 0 {
		if h.GG > 0 {
			next.factor = float32(-1 / math.Sqrt(h.GG))
		}
		return next
	}
	var alpha, steps [MaxMemory]float64
	for k, i := range slices.Backward(slots) {
		sq := h.SG[i]
		for _, j := range slots[k+1:] {
			sq -= float64(alpha[j] * h.SY[i][j])
		}
		alpha[i] = sq / h.SY[i][i]
	}
	newest := slots[len(slots)-1]
	gamma := gammaFactor * h.SY[newest][newest] / h.YY[newest][newest]
	for k, i := range slots {
		yr := h.YG[i]
		for _, j := range slots {
			yr -= float64(alpha[j] * h.YY[i][j])
		}
		yr = float64(yr * gamma)
		for _, j := range slots[:k] {
			yr += float64(steps[j] * h.SY[j][i])
		}
		steps[i] = alpha[i] - yr/h.SY[i][i]
		next.steps[i], next.changes[i] = float32(steps[i]/gamma), float32(-alpha[i])
	}
	next.factor = float32(-gamma)
	return next
}

// record takes in the products at a new point, whose pair is in slot.
func (h *history) record(slot uint8, p *products) {
	h.SG, h.YG, h.GG = p.sg, p.yg, p.gg
	if !(p.sy[slot] > 0 && p.yy[slot] > 0) {
		return // the step showed no curvature
	}
	h.Order[h.Len] = slot
	h.Len++
	for _, i := range h.slots() {
		h.SY[i][slot], h.YY[i][slot], h.YY[slot][i] = p.sy[i], p.yy[i], p.yy[i]
	}
}
