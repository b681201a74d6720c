package results

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/source"
)

var seeds = flag.Int("seeds", 12, "the number of random histories")

// filesRun is an extraction of real files, whose one keyphrase is a document's whole text.
type filesRun struct {
	format, out, model string
	inputs             []string
	prune              bool
	// killAt, if not 0, is the first change to the folder that does not happen.
	killAt int
}

var errKilled = errors.New("killed")

// mortalStorage stops changing anything, as a killed process does. It skips syncing, for speed.
type mortalStorage struct {
	storage
	left *int
}

func (p mortalStorage) change(do func() error) error {
	if *p.left == 1 {
		return errKilled
	}
	*p.left--
	return do()
}

func (p mortalStorage) write(name string, data []byte, _ bool) error {
	return p.change(func() error { return p.storage.write(name, data, false) })
}

func (p mortalStorage) remove(name string) error {
	return p.change(func() error { return p.storage.remove(name) })
}

func (r filesRun) do(t *testing.T) (extracted int, err error) {
	list := func(ctx context.Context, o source.Options) iter.Seq2[doc.Item, error] {
		return source.List(ctx, r.inputs, o)
	}
	w, err := Open(t.Context(), Options{
		Destination: must(Choose(r.format, r.out, false)), Inputs: r.inputs, Ranked: true, Settings: r.model, Prune: r.prune, Preview: list,
	})
	if err != nil {
		return 0, err
	}
	defer w.Close()
	f := w.(*folder)
	f.storage = mortalStorage{f.storage, &r.killAt}
	f.brat.storage = f.storage
	for item, err := range list(t.Context(), source.Options{Deleted: w.Withdraw}) {
		if must(0, err); w.Covers(item) {
			continue
		}
		batch := []Result{{Record: recordFor(item)}}
		if extracted++; extracted%4 == 0 {
			err = f.closePart() // so that there are several
		}
		if err = errors.Join(err, w.Write(batch)); err != nil {
			return 0, err
		} else if batch[0].Failure != nil {
			t.Errorf("failed: %+v", batch[0].Failure)
		}
	}
	_, err = w.Commit()
	return extracted, err
}

// recordFor parses a row, or a file that is either a text alone or "title|DOI|text".
func recordFor(item doc.Item) *doc.Record {
	d := &doc.Document{ID: item.ID, Source: item.Source, Year: item.Year, Text: string(item.Data), PMIDVersion: item.PMIDVersion}
	if row := item.Row; row != nil {
		d.Title, d.Text, d.DOI, d.PMID, d.Accession = row.Title, row.Title+row.Abstract+row.Text, row.DOI, row.PMID, row.Accession
	} else if parts := strings.Split(d.Text, "|"); len(parts) == 3 {
		d.Title, d.DOI, d.Year, d.Text = parts[0], parts[1], 2020, parts[0]+parts[2]
	}
	r := &doc.Record{Text: d.Text, Keyphrases: []doc.Keyphrase{{Text: d.Text, Spans: [][2]int{{0, len(d.Text)}}}}}
	r.Describe(d)
	return r
}

// world is a user's inputs, and what has been extracted from them.
type world struct {
	*testing.T
	*rand.Rand
	run filesRun
	// files has the papers of each input, and edits says how often each paper was edited. An edit adds to its text.
	files map[string][]int
	edits [16]int
	// pubMed has the names of the update files.
	pubMed []string
	// finished has the papers of the runs that ended, and "seen/" a copy of each input of any run.
	finished map[int]bool
	copies   int
	// unfinished are the copies that killed runs had.
	unfinished []string
}

func titleOf(paper int) string {
	return fmt.Sprintf("A title that is long enough for paper %d.", paper)
}

func put(name, text string) {
	must(0, os.MkdirAll(filepath.Dir(name), 0o777))
	must(0, os.WriteFile(name, []byte(text), 0o666))
}

// save writes an input. Every third paper has no DOI.
func (w *world) save(name string, papers []int) {
	kind := filepath.Ext(name)
	text := map[string]string{".csv": "title,year,doi,abstract\n"}[kind]
	for i, paper := range papers {
		title, doi, abstract := titleOf(paper), fmt.Sprint("10.1/", paper), "Text"+strings.Repeat(" more", w.edits[paper])
		if paper%3 == 0 {
			doi = ""
		}
		switch kind {
		case ".csv":
			text += fmt.Sprintf("%s,2020,%s,%s\n", title, doi, abstract)
		case ".jsonl": // with IDs that every such file uses
			text += fmt.Sprintf(`{"id":"%d","title":%q,"year":2020,"doi":%q,"abstract":%q}`+"\n", i, title, doi, abstract)
		case ".ris":
			text += fmt.Sprintf("TY  - JOUR\nTI  - %s\nPY  - 2020\nDO  - %s\nAB  - %s\nER  - \n", title, doi, abstract)
		default:
			text += title + "|" + doi + "|" + abstract
		}
	}
	w.files[name] = papers
	put(name, text)
}

// savePubMed writes update files that revise, delete and restore two versions of
// three PMIDs. Half of the worlds have lost the numbers in their names.
func (w *world) savePubMed() {
	pattern := []string{"pubmed/pubmed25n000%d.xml", "pubmed/update%d.xml"}[w.IntN(2)]
	for number := 1; number <= 5; number++ {
		record := func(pmid string) string {
			return fmt.Sprintf("<PubmedArticle><MedlineCitation>%s<DateRevised>202%d0102</DateRevised><Article><ArticleTitle>PubMed %d of %d</ArticleTitle></Article></MedlineCitation></PubmedArticle>",
				pmid, number, w.Uint32(), number)
		}
		records, deleted := record(fmt.Sprintf("<PMID>10%d</PMID>", number)), ""
		for _, i := range w.Perm(6)[:3] {
			if pmid := fmt.Sprintf(`<PMID Version="%d">%d</PMID>`, 1+i%2, 1+i/2); w.IntN(3) == 0 {
				deleted += pmid
			} else {
				records += record(pmid)
			}
		}
		w.pubMed = append(w.pubMed, fmt.Sprintf(pattern, number))
		put(w.pubMed[number-1], "<PubmedArticleSet>"+records+"<DeleteCitation>"+deleted+"</DeleteCitation></PubmedArticleSet>")
	}
}

func (w *world) anyName(kind string) string {
	return fmt.Sprintf("in/%c/%c%s", 'a'+w.IntN(2), 'x'+w.IntN(2), kind)
}

func (w *world) change() {
	names := slices.Sorted(maps.Keys(w.files))
	switch action := w.IntN(7); {
	case action < 3 || len(names) < 2:
		kind, count := []string{".csv", ".csv", ".jsonl", ".ris", ".txt"}[w.IntN(5)], 1+w.IntN(6)
		if kind == ".txt" {
			count = 1
		}
		w.save(w.anyName(kind), w.Perm(len(w.edits))[:count])
	case action < 5:
		for range 4 {
			w.edits[w.IntN(len(w.edits))]++
		}
		for name, papers := range w.files {
			w.save(name, papers)
		}
	default:
		name := names[w.IntN(len(names))]
		papers := w.files[name]
		must(0, os.Remove(name))
		if delete(w.files, name); action == 5 {
			w.save(w.anyName(filepath.Ext(name)), papers)
		}
	}
}

// extract runs over some of the inputs, and may be killed and resumed.
func (w *world) extract() {
	r, copies := w.run, []string{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(w.files)), w.pubMed) {
		if w.IntN(2) == 0 && (w.files[name] != nil || w.IntN(3) == 0) {
			w.copies++
			r.inputs, copies = append(r.inputs, name), append(copies, fmt.Sprintf("seen/%d/%s", w.copies, filepath.Base(name)))
			put(copies[len(copies)-1], string(must(os.ReadFile(name))))
		}
	}
	w.Shuffle(len(r.inputs), func(i, j int) { r.inputs[i], r.inputs[j] = r.inputs[j], r.inputs[i] })
	for w.IntN(2) == 0 {
		if r.killAt = 1 + w.IntN(1+w.IntN(40)); w.killed(r) && w.IntN(2) == 0 {
			w.unfinished = append(w.unfinished, copies...)
			return
		}
	}
	w.finish(r)
	for _, name := range r.inputs {
		for _, paper := range w.files[name] {
			w.finished[paper] = true
		}
	}
	all := strings.Join(w.texts("out", false), "\n")
	for paper := range w.finished {
		if !strings.Contains(all, titleOf(paper)) {
			w.Fatalf("paper %d is lost", paper)
		}
	}
}

func (w *world) killed(r filesRun) bool {
	_, err := r.do(w.T)
	if w.Logf("%+v: %v", r, err != nil); err != nil && !errors.Is(err, errKilled) {
		w.Fatal(err)
	}
	return err != nil
}

// finish runs to the end, after which there must be nothing left to do.
func (w *world) finish(r filesRun) {
	r.killAt = 0
	w.killed(r)
	if w.IntN(2) == 0 {
		if extracted, err := r.do(w.T); extracted > 0 || err != nil {
			w.Fatalf("a rerun extracts %d: %v", extracted, err)
		}
	}
}

// texts returns those of a folder's records, or of one for each paper.
func (w *world) texts(folder string, once bool) (texts []string) {
	ids := map[string]bool{}
	reader := Reader{Skipped: func(name, why string) { w.Errorf("%s is %s", name, why) }, Record: func(r *doc.Record) {
		if ids[r.ID] {
			w.Errorf("two records have the ID %s", r.ID)
		}
		if ids[r.ID] = true; r.Keyphrases != nil {
			r.Text = r.Keyphrases[0].Text
		}
		texts = append(texts, r.Text)
	}}
	if once {
		must(reader.ReadPapers(w.Context(), []string{folder}))
	} else {
		must(0, reader.Read(w.Context(), folder))
	}
	slices.Sort(texts)
	return texts
}

func (w *world) compareWithCleanRun(out string, inputs ...string) {
	must(filesRun{out: out, inputs: inputs}.do(w.T))
	if got, want := w.texts("out", true), w.texts(out, true); !slices.Equal(got, want) {
		without := func(a, b []string) []string {
			return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(b, s) })
		}
		w.Fatalf("%d papers, and %d in a clean run over %s: it lacks %q, and adds %q", len(got), len(want), inputs, without(got, want), without(want, got))
	}
}

func TestRandomHistoriesLoseNoPaperAndCountEachOnce(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Chdir(t.TempDir())
			w := &world{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), files: map[string][]int{}, finished: map[int]bool{}}
			w.run = filesRun{format: []string{"jsonl", "csv", "brat"}[seed%3], out: "out", model: "m"}
			must(0, os.Mkdir("seen", 0o777))
			w.savePubMed()
			for range 10 {
				w.change()
				w.change()
				w.extract()
			}
			last := w.run
			last.inputs = w.unfinished
			w.finish(last)
			w.compareWithCleanRun("all", "seen")

			// Pruning, perhaps with another model, leaves what the inputs hold now.
			last.inputs, last.prune, last.model, last.killAt = []string{"in", "pubmed"}, true, []string{"m", "n"}[w.IntN(2)], 1+w.IntN(60)
			w.killed(last)
			w.finish(last)
			w.compareWithCleanRun("now", last.inputs...)
			if files := must(filepath.Glob("out/*.ann")); len(files) > len(w.texts("out", false)) {
				t.Errorf("files without a record among %q", files)
			}
		})
	}
}
