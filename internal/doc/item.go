package doc

// Item is a document that has been found and not yet parsed. It holds bytes or
// an S3 reference, never a path for a worker to open.
type Item struct {
	ID string
	// OwnID is what the ID would be if no other document had taken it. Nameless is
	// set on a row whose OwnID is made of its line number. Neither is sent to workers.
	OwnID    string
	Nameless bool
	// Source tells the user where the item came from.
	Source string
	// Versioned is set on PubMed's own record of the PMID in OwnID, which
	// replaces its earlier records of that PMID and PMIDVersion.
	Versioned bool
	// Revised is the date of a Versioned item as yyyymmdd, or 0 if it is unknown.
	Revised int
	// PMIDVersion is as in Record.
	PMIDVersion int
	// Name is the base name of the file, if the item is all of it.
	Name string
	// Format names a row of the table of formats. If it is empty, Name and
	// Data tell the format.
	Format string
	Data   []byte
	// Object is set instead of Data if a worker is to fetch the bytes.
	Object *Object
	// Row is set if the item is one row of a table. Data then holds at most its labels.
	Row *Row

	// Year is the year of publication, if the listing found it.
	Year int
	// Fields has an entry for each field that the user asked to keep. The
	// parser may fill in those that the listing left empty.
	Fields map[string]string

	// Ann is the brat file that lay beside a text, if HasAnn.
	Ann    []byte
	HasAnn bool

	// Problem is why the item could not be read. Parsing it fails with this cause.
	Problem string
	// Setting is the one that may fix the Problem, if any.
	Setting Setting
	// Unread is set if the Problem ended the reading of an archive or a file
	// of records, so that an unknown number of documents are missing.
	Unread bool
}

// Object names one version of an object in the input bucket.
type Object struct {
	Bucket, Key, ETag string
	Size              int64
	// RequesterPays is set if the user has agreed to pay for fetching it.
	RequesterPays bool
}

// Row is a document given as fields, such as a row of CSV or a record of an export.
type Row struct {
	Title, Abstract, Text              string
	DOI, PMCID, PMID, ArXiv, Accession string
	Keywords                           []string
}

// Failure is a document that gave no result, and why.
type Failure struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	Cause  string `json:"cause"`
	// Setting is the one that may fix it, if any.
	Setting Setting `json:"setting,omitempty"`
}

// NewFailure records why a document failed.
func NewFailure(id, source string, cause error) Failure {
	return Failure{ID: id, Source: source, Cause: cause.Error(), Setting: SettingOf(cause)}
}
