// Command build-lexicons writes the lexicons of the built-in model "biomedical":
// MeSH's diseases and chemicals, with more names from Mondo and ChEBI, and
// names of genes and species.
//
//	build-lexicons DATA/lexicons OUT
//
// It writes OUT/TYPE.tsv for each of the four. Every ID is MeSH's. A gene, a species or a
// name that MeSH lacks has none: it helps the model to find mentions, not to link them.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/lexicon"
)

// Branches of MeSH's tree. The rest of D holds mixtures and materials.
var (
	diseaseTree  = regexp.MustCompile(`^(C|F03)`)
	chemicalTree = regexp.MustCompile(`^(D0[1-4]|D06\.472\.040|D09|D10|D12\.125|D13\.(570|695)|D27\.505)`)
	proteinTree  = regexp.MustCompile(`^(D06\.472\.699|D08\.(244|811)|D12\.644\.(276|360)|D12\.776|D23\.050\.301)`)
	speciesTree  = regexp.MustCompile(`^B0[1-5]`)
)

// Names that papers would use. The others are codes, long systematic names, or made by a rule.
var (
	usualDisease  = regexp.MustCompile(`^[\pL\d'-]+( [\pL\d'-]+){0,3}$`)
	usualChemical = regexp.MustCompile(`^(\d(,\d)?-|[A-Z]-)?[a-z]{4,25}( [a-z]{3,15})?$`)
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: build-lexicons DATA/lexicons OUT")
	}
	in, out := os.Args[1], os.Args[2]
	mesh := readMeSH(filepath.Join(in, "mesh.tsv.gz"))
	mondo := read(filepath.Join(in, "mondo.tsv.gz"))
	write(filepath.Join(out, "Disease.tsv"), extend(mesh, diseaseTree, mondo, usualDisease))
	write(filepath.Join(out, "Chemical.tsv"), withDrugClasses(extend(mesh, chemicalTree, read(filepath.Join(in, "chebi.tsv.gz")), usualChemical)))
	write(filepath.Join(out, "Gene.tsv"), append(mesh.namesIn(proteinTree), geneSymbols(mondo)...))
	write(filepath.Join(out, "Species.tsv"), mesh.namesIn(speciesTree))
}

// namedGene finds a gene's symbol in the name of a disease.
var namedGene = regexp.MustCompile(`(?:mutation|variation)s? in ([A-Z][A-Za-z0-9-]{2,})(?: |$)|^([A-Z][A-Z0-9]{2,})-(?:related|associated) `)

func geneSymbols(diseases lexicon.Lexicon) (genes []lexicon.Concept) {
	for _, name := range diseases.Phrases() {
		if found := namedGene.FindStringSubmatch(name); found != nil {
			genes = append(genes, lexicon.Concept{Name: found[1] + found[2]})
		}
	}
	return genes
}

// withDrugClasses gives "Antipsychotic Agents" the synonyms "Antipsychotic Drugs" and "Antipsychotic".
func withDrugClasses(chemicals []lexicon.Concept) []lexicon.Concept {
	for i := range chemicals {
		c := &chemicals[i]
		if class, found := strings.CutSuffix(inTextOrder(c.Name), " Agents"); found {
			c.Synonyms = append(c.Synonyms, class+" Drugs")
			if strings.HasPrefix(class, "Anti") && !strings.ContainsAny(class, " -") {
				c.Synonyms = append(c.Synonyms, class)
			}
		}
	}
	return chemicals
}

func read(path string) lexicon.Lexicon {
	l, err := lexicon.Read(path, "")
	if err != nil {
		log.Fatal(err)
	}
	return l
}

// extend returns the headings in a branch of MeSH, and any other that is a name
// in the ontology, as those too new to have a tree number are. A heading gets
// the names of the ontology's concept that it names.
func extend(mesh headings, branch *regexp.Regexp, ontology lexicon.Lexicon, usual *regexp.Regexp) []lexicon.Concept {
	finder := lexicon.NewFinder([]lexicon.Lexicon{mesh.Lexicon})
	inBranch := func(id string) bool { return slices.ContainsFunc(mesh.trees[id], branch.MatchString) }
	more := map[string][]string{}
	var others []lexicon.Concept
	for _, c := range ontology.Concepts {
		names, id := append([]string{c.Name}, c.Synonyms...), ""
		for i, name := range names {
			entry, found := finder.Lookup(name)
			if !found || i > 0 && isAbbreviation(name) {
				continue
			}
			if heading := finder.Concept(entry).ID; inBranch(heading) || i == 0 && mesh.isNewOrOfKind(heading, branch) {
				id = heading
				break
			}
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !usual.MatchString(name) || len(name) < 5 })
		if id != "" {
			more[id] = append(more[id], names...)
		} else if len(names) > 0 && names[0] == c.Name {
			others = append(others, lexicon.Concept{Name: c.Name})
		}
	}
	var concepts []lexicon.Concept
	for _, c := range mesh.Concepts {
		if names, named := more[c.ID]; named || inBranch(c.ID) {
			slices.Sort(names)
			c.Synonyms = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return strings.EqualFold(name, c.Name) })
			concepts = append(concepts, c)
		}
	}
	return append(concepts, others...)
}

func isAbbreviation(name string) bool { return name == strings.ToUpper(name) }

func write(path string, concepts []lexicon.Concept) {
	table := []byte("id\tname\tsynonyms\n")
	for _, c := range concepts {
		table = fmt.Appendf(table, "%s\t%s\t%s\n", c.ID, c.Name, strings.Join(c.Synonyms, "|"))
	}
	if err := os.WriteFile(path, table, 0o644); err != nil {
		log.Fatal(err)
	}
}
