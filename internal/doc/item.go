package doc

// Item is a document that has been found and not yet parsed. It holds bytes or
// an S3 reference, never a path for a worker to open.
type Item struct {
	ID string
	// Source tells the user where the item came from.
	Source string
	// Name is the file's base name, whose extension gives the format. It is
	// empty for a Row.
	Name string
	Data []byte
	// Object stands in for Data when the worker is to fetch it.
	Object *Object
	// Row stands in for Data when the item is one row of a table.
	Row *Row

	// Ann is the brat file that lay beside a text, if HasAnn.
	Ann    []byte
	HasAnn bool

	// Problem is why the item could not be read. Parsing it fails with this cause.
	Problem string
}

// Object names one version of an object in the input bucket.
type Object struct {
	Bucket, Key, ETag string
	Size              int64
}

// Row is a document given as a line of JSON Lines or a row of CSV.
type Row struct {
	Title, Abstract, Text string
	DOI, PMCID            string
	Keywords              []string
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
