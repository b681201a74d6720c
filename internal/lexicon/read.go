package lexicon

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/format/archive"
	"keymill/internal/format/textfile"
)

// maxFileBytes is the most that a lexicon's file may hold, once it is decompressed.
const maxFileBytes = 1 << 30

// ErrTooLarge refuses a file that expands past its limit.
var ErrTooLarge = errors.New("the lexicon is too large")

// Read reads a lexicon's file, which may be compressed: a list of phrases, a CSV
// or TSV table, a VOSviewer thesaurus, OBO, SKOS in Turtle or RDF/XML, or MeSH's XML.
// The lexicon is named for its file.
func Read(path, encoding string) (Lexicon, error) {
	file, err := os.Open(path)
	if err != nil {
		return Lexicon{}, fmt.Errorf("read lexicon: %w", err)
	}
	defer file.Close()
	return Parse(path, file, encoding, maxFileBytes)
}

// ErrEmpty is in the error for a file that has no phrases.
var ErrEmpty = errors.New("the file holds no phrases")

// Parse is Read for the content of a file of that name, which may expand to maxBytes.
func Parse(name string, r io.Reader, encoding string, maxBytes int64) (Lexicon, error) {
	r, innerName, err := unpack(name, r)
	if err != nil {
		return Lexicon{}, fmt.Errorf("%s: %w", name, err)
	}
	limited := &io.LimitedReader{R: r, N: maxBytes + 1}
	c := newCollector(nameOf(name), maxBytes)
	err = c.read(name, strings.ToLower(filepath.Ext(innerName)), limited, encoding)
	switch {
	case limited.N == 0:
		return Lexicon{}, fmt.Errorf("%s: %w: it is over the limit of %.4g MiB", name, ErrTooLarge, float64(maxBytes)/(1<<20))
	case err != nil:
		return Lexicon{}, err
	case c.names == 0 && c.Ignored == nil:
		return Lexicon{}, fmt.Errorf("%s:1: %w: a lexicon has one a line, a column of names, OBO terms or skos:prefLabel", name, ErrEmpty)
	}
	return c.finish(), nil
}

// OpenAll reads the lexicons that a user gives, each as FILE or NAME=FILE.
func OpenAll(arguments []string, encoding string) ([]Lexicon, error) {
	var lexicons []Lexicon
	for _, argument := range arguments {
		name, path := SplitArgument(argument)
		l, err := Read(path, encoding)
		if err != nil {
			return nil, err
		}
		l.Name = cmp.Or(name, l.Name)
		lexicons = append(lexicons, l)
	}
	return lexicons, nil
}

// SplitArgument cuts [NAME=]FILE in two. A file whose own name holds "=" stays whole.
func SplitArgument(argument string) (name, path string) {
	name, path, found := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); err == nil || !found || !IsName(name) {
		return "", argument
	}
	return name, path
}

var notInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// IsName reports whether a lexicon, and so a type of mention, can have a name.
func IsName(name string) bool { return name != "" && len(name) <= 64 && !notInName.MatchString(name) }

// nameOf gives "mesh" for "data/mesh.tsv.gz".
func nameOf(path string) string {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	return cmp.Or(notInName.ReplaceAllString(name, "_"), "Concept")
}

// unpack returns the content of a compressed file, and its own name.
func unpack(name string, r io.Reader) (io.Reader, string, error) {
	in := bufio.NewReader(r)
	head, _ := in.Peek(archive.TarBlock) // an error comes again with the next read
	switch kind := archive.Detect(head); {
	case kind == nil:
		return in, archive.TrimCompression(name), nil
	case kind.Decompress != nil:
		content, err := kind.Decompress(in)
		return content, archive.TrimCompression(name), err
	case kind == archive.Zip:
		return unzip(in)
	}
	return nil, "", errManyFiles
}

var errManyFiles = errors.New("a lexicon is one text file: unpack an archive of several, and save a workbook as CSV")

func unzip(r io.Reader) (io.Reader, string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes))
	if err != nil {
		return nil, "", err
	}
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, "", err
	}
	files := slices.DeleteFunc(z.File, func(f *zip.File) bool { return f.FileInfo().IsDir() || strings.HasPrefix(f.Name, "__MACOSX/") })
	if len(files) != 1 {
		return nil, "", errManyFiles
	}
	content, err := files[0].Open()
	return content, files[0].Name, err
}

// How the formats start.
var (
	startsXML    = regexp.MustCompile(`^<(\?xml|!|(\w+:)?RDF\s|\w+RecordSet[\s>])`)
	startsOBO    = regexp.MustCompile(`^format-version:|(^|[\r\n])\[Term\]\s`)
	startsTurtle = regexp.MustCompile(`(?i)(^|[\r\n])\s*(@?prefix\s+\S*:\s*<|@?base\s+<|<\S+>[ \t]+<http\S+>[ \t]+["<])`)
)

const headBytes = 16 << 10

// read recognises the format by the file's start, or else by its extension.
func (c *collector) read(name, extension string, r io.Reader, encoding string) error {
	in := bufio.NewReaderSize(r, headBytes)
	start, _ := in.Peek(headBytes) // an error comes again with the next read
	head := textfile.Head(start, encoding)
	if startsXML.MatchString(head) {
		return c.readXML(name, in, encoding)
	}
	data, err := io.ReadAll(in)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if strings.Contains(text, "\r") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	switch {
	case extension == ".obo" || startsOBO.MatchString(head):
		return c.readOBO(name, text)
	case extension == ".ttl" || extension == ".nt" || startsTurtle.MatchString(head):
		return c.readTurtle(name, text)
	}
	return c.readRows(name, text, extension == ".csv" || extension == ".tsv")
}
