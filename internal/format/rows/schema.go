// Package rows reads documents that come as named fields: the rows of tables,
// JSON objects, and the records of exports.
package rows

import (
	"slices"

	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// The parts of a record. Journal and Authors are read only if they are kept.
const (
	ID = iota
	Title
	Abstract
	Text
	Keywords
	DOI
	PMCID
	Year
	Journal
	Authors
	PMID
	ArXiv
	Accession
	parts
)

// partNames are the names by which a user can keep a part in any format.
var partNames = [parts]string{"id", "title", "abstract", "text", "keywords", "doi", "pmcid", "year", "journal", "authors", "pmid", "arxivid", "accessionid"}

// Schema lists the fields that may hold each part, as textfile.Heading spells
// them. The first that has a value is read.
type Schema [parts][]string

// usual has the names in common use, and those of Scopus, Web of Science,
// Springer, Dimensions, Zotero, RefWorks, Covidence, PubMed, arXiv, Crossref and OpenAlex.
var usual = Schema{
	ID:       {"id"},
	Title:    {"title", "articletitle", "documenttitle", "itemtitle", "papertitle", "metadata.title", "titleprimary", "primarytitle", "titles"},
	Abstract: {"abstract", "abstractnote", "abstracttext", invertedAbstract, "indexedabstract", "paperabstract", "metadata.abstract", "summary", description},
	Text:     {"text", "fulltext", "body", "bodytext", "content"},
	Keywords: {"keywords", "keyphrases", "authorkeywords", "authorskeywords", "manualtags", "automatictags", "keywordlist.keyword"},
	DOI:      {"doi", "itemdoi", "externalids.doi"},
	PMCID:    {"pmcid", "ids.pmcid"},
	Year: {"year", "publicationyear", "pubyear", "issued.dateparts", "published.dateparts", "metadata.year",
		"publishedyear", "yearpublished", "yearofpublication", "publicationdate", "publishtime", "published", "pubdate", "versions.created", "date", "datepublished", "coverdate"},
	Journal:   {"journal", "sourcetitle", "publicationtitle", "containertitle", "journal/book", "journaltitle", "primarylocation.source", "venue", "journalref", "periodicalfull"},
	Authors:   {"authors", "author", "authorships.author", "authorstring", "metadata.authors", "authors,primary"},
	PMID:      {"pmid", "pubmedid", "medlinepmid", "ids.pmid", "externalids.pubmed"},
	ArXiv:     {"arxivid", "externalids.arxiv"},
	Accession: {"eid", "ut(uniquewosid)", "publicationid"},
}

const (
	invertedAbstract = "abstractinvertedindex"
	// Files of every kind have a description, so it does not show that one holds documents.
	description = "description"
)

// WebOfScience has the field tags of its tagged and tabbed text, in which ID is no identifier.
var WebOfScience = Schema{
	ID: {"ut", "di"}, Title: {"ti"}, Abstract: {"ab"}, Keywords: {"de"}, DOI: {"di"}, Year: {"py", "ea"},
	Journal: {"so"}, Authors: {"au"}, PMID: {"pm"},
}

// withOwnIDs lets a record with no "id" be named by another identifier. Plain CSV
// and JSON Lines do not use it, since earlier results have named their rows by line.
func (s Schema) withOwnIDs() Schema {
	s[ID] = slices.Concat(s[ID], []string{"ut(uniquewosid)", "pmid", "doi", "itemdoi", "eid", "publicationid", "paperid", "corpusid", "key"})
	return s
}

// given returns the field that the user named for each part, or "".
func given(f split.Fields) [parts]string {
	return [parts]string{f.ID, f.Title, f.Abstract, f.Text, f.Keywords}
}

// with puts the fields that the user named in place of the schema's, or, with
// fallback, before them.
func (s Schema) with(f split.Fields, fallback bool) Schema {
	for part, name := range given(f) {
		if name = textfile.Heading(name); name == "" {
			continue
		}
		// A field that the user has given one part is not read again as running text.
		for _, other := range []int{Abstract, Text} {
			if given(f)[other] == "" {
				s[other] = slices.DeleteFunc(slices.Clone(s[other]), func(usual string) bool { return usual == name })
			}
		}
		if !fallback {
			s[part] = nil
		}
		s[part] = slices.Concat([]string{name}, s[part])
	}
	return s
}
