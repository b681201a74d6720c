package format

import (
	"strings"

	"keymill/internal/doc"
	"keymill/internal/format/bioc"
	"keymill/internal/format/conll"
	"keymill/internal/format/dygie"
	"keymill/internal/format/export"
	"keymill/internal/format/latex"
	"keymill/internal/format/pdf"
	"keymill/internal/format/pubtator"
	"keymill/internal/format/rows"
	"keymill/internal/format/sheet"
	"keymill/internal/format/spans"
	"keymill/internal/format/split"
	"keymill/internal/format/webpage"
)

// Format is a row of the table.
type Format struct {
	Name string
	// Extensions are in lower case. If rows share one, it stands for the first of them.
	Extensions []string

	// Detect recognises the start of a file, decoded and without leading space.
	// It sees every text file, so it should look no further than it must.
	Detect func(head string, o split.Options) bool
	// ByExtension is set if a file with one of the Extensions is never anything else.
	ByExtension bool
	// AnyExtension is set if Detect is proof enough to read a file with an
	// unknown extension that lies in a folder or archive.
	AnyExtension bool

	// Expands is set if a few bytes may stand for very many, by compression, macros
	// or repairs. Even a small file of such a format is read in a child process: see needsChild.
	Expands bool

	// Split cuts a file into records. It is nil if a file is one document.
	Split split.Func
	// Versioned is set if Split may give records that revise those of other files.
	Versioned bool
	// DetectJSON recognises a record of any JSON file as one for Parse, and may give its ID.
	// Parse gets the record as Data, and its ordinary fields as Row.
	DetectJSON func(split.Object) (id string, ok bool)
	// Bundle is given the files of a small archive that has one with the
	// format's extension. If they are one paper, it returns that for Parse.
	Bundle func(names []string, read func(name string) ([]byte, error)) (data []byte, ok bool)

	// Parse reads a document and its gold labels. It is nil if Split gives rows.
	Parse func(Input) (*doc.Document, error)
	// Labelled is set if a document may hold gold mentions.
	Labelled bool
	// GivesWay is set if such files often lie beside a paper's PDF or text. That then gets the plain ID.
	GivesWay bool
	// TakesAnn is set if a brat file may lie beside a document, and count offsets in it.
	TakesAnn bool
}

// Table lists all that keymill reads. A file has the format of the first row
// that detects it, or else that of its extension.
var Table = []*Format{
	plainText,
	{Name: "Markdown", Extensions: []string{".md", ".markdown"}, Parse: readMarkdown, TakesAnn: true},
	bratText,
	pdfFormat,
	{
		Name: "Excel", Extensions: []string{".xlsx", ".xlsm"},
		Detect: isOffice("xl/"), ByExtension: true, Split: sheet.Workbook, Expands: true,
	},
	{
		Name: "Parquet", Extensions: []string{".parquet"},
		Detect: sheet.IsParquet, ByExtension: true, AnyExtension: true, Split: sheet.Parquet, Expands: true,
	},
	{Name: "PubMed XML", Detect: byHead(export.IsPubMed), AnyExtension: true, Split: export.PubMed, Versioned: true},
	{
		Name: "MEDLINE", Extensions: []string{".nbib", ".medline"},
		Detect: byHead(export.MEDLINE.Detect), AnyExtension: true, Split: export.MEDLINE.Split, Versioned: true,
	},
	exportFormat("RIS", export.RIS.Detect, export.RIS.Split, ".ris"),
	exportFormat("Web of Science", export.WebOfScience.Detect, export.WebOfScience.Split, ".ciw", ".isi"),
	exportFormat("Web of Science's table", func(head string) bool { return strings.HasPrefix(head, "PT\tAU\t") }, rows.Table),
	exportFormat("EndNote", export.EndNote.Detect, export.EndNote.Split, ".enw"),
	exportFormat("EndNote XML", export.IsEndNoteXML, export.EndNoteXML),
	exportFormat("Ovid", export.Ovid.Detect, export.Ovid.Split, ".ovd"),
	exportFormat("RefWorks", export.RefWorks.Detect, export.RefWorks.Split),
	exportFormat("Cochrane Library", export.Cochrane.Detect, export.Cochrane.Split),
	{
		Name: "BibTeX", Extensions: []string{".bib", ".bibtex"},
		Detect: byHead(export.IsBibTeX), Split: export.BibTeX, GivesWay: true, Expands: true,
	},
	{
		Name: "LaTeX", Extensions: []string{".tex", ".ltx"},
		Detect: byHead(latex.Detect), ByExtension: true, Bundle: latex.Bundle, Parse: readLaTeX, GivesWay: true, Expands: true,
	},
	{
		Name: "HTML", Extensions: []string{".html", ".htm", ".xhtml"},
		Detect: byHead(webpage.Detect), ByExtension: true, Parse: readHTML, GivesWay: true, Expands: true,
	},
	{
		Name: "DOCX", Extensions: []string{".docx"},
		Detect: isOffice("word/"), ByExtension: true, Parse: readDOCX, GivesWay: true, Expands: true,
	},
	{Name: "PubMed Central set", Detect: hasRoot("pmc-articleset", "articles", "OAI-PMH"), Split: splitArticles, Parse: readMarkup},
	{Name: "BioC XML", Detect: isBioC, Split: splitBioC, Parse: readBioCXML, Labelled: true},
	{
		Name: "JATS, Elsevier XML, TEI", Extensions: []string{".xml", ".nxml", ".tei"},
		Detect: isPaperXML, Parse: readMarkup,
	},
	{
		Name: "JSON", Extensions: []string{".jsonl", ".ndjson", ".json"},
		Detect: byHead(split.IsJSON), Split: rows.JSON,
	},
	{Name: "BioC JSON", DetectJSON: bioc.DetectJSON, Parse: readBioCJSON, Labelled: true},
	{Name: "DyGIE JSON", DetectJSON: dygie.Detect, Parse: readDyGIE, Labelled: true},
	{Name: annotationTools, DetectJSON: spans.Detect, Parse: readSpans, Labelled: true},
	{
		Name: "PubTator", Extensions: []string{".pubtator"},
		Detect: byHead(pubtator.Detect), AnyExtension: true, Split: pubtator.Split, Parse: readPubTator, Labelled: true,
	},
	{
		Name: "CoNLL-U", Extensions: []string{".conllu"},
		Detect: byHead(conlluStart.MatchString), ByExtension: true, Parse: readCoNLLU, TakesAnn: true,
	},
	{
		Name: "CoNLL columns", Extensions: []string{".conll", ".iob", ".iob2", ".bio", ".bioes"},
		Detect: byHead(conll.Detect), AnyExtension: true, Split: conll.Split, Parse: readCoNLL, Labelled: true,
	},
	{
		Name: "CSV, TSV", Extensions: []string{".csv", ".tsv"},
		Detect: rows.IsTable, Split: rows.Table,
	},
}

var (
	plainText = &Format{Name: "plain text", Extensions: []string{".txt", ".text"}, Parse: readText, TakesAnn: true}
	bratText  = &Format{Name: "brat", Parse: readBrat, Labelled: true}
	pdfFormat = &Format{
		Name: "PDF", Extensions: []string{".pdf"},
		Detect: func(head string, _ split.Options) bool { return pdf.HasHeader([]byte(head)) }, ByExtension: true, Parse: readPDF, Expands: true,
	}
)

// exportFormat returns the row for a database's export whose start is unmistakable.
func exportFormat(name string, detect func(head string) bool, records split.Func, extensions ...string) *Format {
	return &Format{Name: name, Extensions: extensions, Detect: byHead(detect), AnyExtension: true, Split: records}
}

const annotationTools = "doccano, Prodigy, Label Studio"

// byHead makes a Detect of a function that needs no options.
func byHead(detect func(head string) bool) func(string, split.Options) bool {
	return func(head string, _ split.Options) bool { return detect(head) }
}
