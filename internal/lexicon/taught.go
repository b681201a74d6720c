package lexicon

import (
	"maps"
	"slices"
	"strings"
)

// example is a labelled term, with its concept.
type example struct {
	term    string
	concept int32
}

// addTaught adds the labels' terms to the concepts that have their IDs, and returns them.
func (l *Linker) addTaught() map[*policy][]example {
	byID, examples := l.conceptsByTaughtID(), map[*policy][]example{}
	for i, taught := range l.Taught {
		s, source := l.policies[taught.Name], len(l.Lexicons)+i
		if s == nil {
			continue
		}
		s.ownLabels, s.mayUse[source] = int32(source), true
		found := make([]conceptID, len(taught.Concepts))
		for j, c := range taught.Concepts {
			_, local := splitID(c.ID)
			found[j].concept = -1
			if at := slices.IndexFunc(byID[local], func(h conceptID) bool { return s.mayUse[l.concepts[h.concept].source] && SameID(h.id, c.ID) }); at >= 0 {
				found[j] = byID[local][at]
			}
		}
		prefix := l.followLabels(s, found)
		for j := range taught.Concepts {
			c, concept := &taught.Concepts[j], found[j].concept
			if concept < 0 && !l.AllTaught {
				continue
			} else if concept < 0 {
				concept, l.concepts = len(l.concepts), append(l.concepts, target{Concept: c, id: c.ID, source: int32(source)})
				if !strings.Contains(c.ID, ":") {
					l.concepts[concept].id = prefix + c.ID
				}
			}
			l.addNames(c, concept, source, true)
			l.concepts[concept].taught += int32(1 + len(c.Synonyms))
			for _, term := range c.names() {
				examples[s] = append(examples[s], example{term, int32(concept)})
			}
		}
	}
	return examples
}

// conceptID is a concept with one of its IDs.
type conceptID struct {
	id      string
	concept int
}

// conceptsByTaughtID finds the concepts that may have the labels' IDs, by the IDs without their prefixes.
func (l *Linker) conceptsByTaughtID() map[string][]conceptID {
	byID := map[string][]conceptID{}
	for _, taught := range l.Taught {
		for _, c := range taught.Concepts {
			_, local := splitID(c.ID)
			byID[local] = []conceptID{}
		}
	}
	note := func(id string, concept int) {
		if _, local := splitID(id); byID[local] != nil {
			byID[local] = append(byID[local], conceptID{id, concept})
		}
	}
	for i, c := range l.concepts {
		note(c.ID, i)
	}
	for i, c := range l.concepts {
		for _, id := range c.OtherIDs {
			note(id, i)
		}
	}
	return byID
}

// followLabels checks whether a type's labels were made with its lexicons. They
// were if most of their IDs are main IDs there. If so, other types that use the
// same lexicons share what the labels teach, and each concept is reported by the
// kind of ID that the labels use. It returns the usual prefix of those IDs, or "".
func (l *Linker) followLabels(s *policy, found []conceptID) (prefix string) {
	prefixes, main := map[string]int{}, 0
	for _, h := range found {
		if h.concept >= 0 && l.concepts[h.concept].ID == h.id {
			own, _ := splitID(h.id)
			prefixes[own]++
			main++
		}
	}
	if 2*main <= len(found) {
		return ""
	}
	for _, other := range l.policies {
		if n := len(l.Lexicons); slices.Equal(other.mayUse[:n], s.mayUse[:n]) {
			other.mayUse[s.ownLabels] = true
		}
	}
	s.least = minNear
	prefix = slices.MaxFunc(slices.Sorted(maps.Keys(prefixes)), func(a, b string) int { return prefixes[a] - prefixes[b] })
	isUsual := func(id string) bool { return strings.HasPrefix(id, prefix) }
	for i, c := range l.concepts {
		if at := slices.IndexFunc(c.OtherIDs, isUsual); at >= 0 && c.taught == 0 && s.mayUse[c.source] && !isUsual(c.ID) {
			l.concepts[i].id = c.OtherIDs[at]
		}
	}
	for _, h := range slices.Backward(found) { // so that the commonest wins
		if h.concept >= 0 && l.concepts[h.concept].taught == 0 {
			l.concepts[h.concept].id = h.id
		}
	}
	return prefix
}

// Fewer examples than minExamples say too little, and more than maxExamples take long.
const minExamples, maxExamples = 100, 400

// calibrate links some examples as if they had not been taught. It allows distant
// names if they are clearly more often right than wrong, as they are for
// diseases and not for chemicals.
func (l *Linker) calibrate(s *policy, examples []example) {
	if len(examples) < minExamples {
		return
	}
	right, distant := 0, 0
	for i := 0; i < len(examples); i += 1 + len(examples)/maxExamples {
		list := l.candidates(examples[i].term, minDistant, s, func(h hit) bool { return h.score < 1 || !l.isTaught(h.origin) })
		if list != nil && list[0].Score < minClose {
			if distant++; list[0].concept == examples[i].concept {
				right++
			}
		}
	}
	if float64(right) > 0.55*float64(distant) {
		s.least = minDistant
	}
}
