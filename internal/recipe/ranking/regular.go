package ranking

import "strings"

// RegularStem gives one stem to plurals and spellings that Porter's stemmer keeps apart.
func RegularStem(stem string) string {
	if other, ok := irregularStems[stem]; ok {
		return other
	}
	if root, ok := strings.CutSuffix(stem, "our"); ok && len(root) > 2 {
		return root + "or"
	}
	return strings.TrimSuffix(stem, "is") // "optimisation" leaves "optimis", and "optimization" "optim"
}

var irregularStems = map[string]string{
	"mice": "mous", "loci": "locu", "nuclei": "nucleu", "stimuli": "stimulu", "fungi": "fungu", "spectra": "spectrum",
	"media": "medium", "bacteria": "bacterium", "equilibria": "equilibrium", "criteria": "criterion", "automata": "automaton",
	"matric": "matrix", "vortic": "vortex", "analys": "analysi", "children": "child", "women": "woman",
	"fibr": "fiber", "centr": "center", "aluminium": "aluminum", "sulphur": "sulfur",
}
