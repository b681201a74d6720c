package keys

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keymill/internal/format/archive"
	"keymill/internal/format/textfile"
)

// Form states what is otherwise guessed about a key file.
type Form struct {
	// Separator, if not empty, is the only thing that separates two keys on a line or in a cell.
	Separator string
	// Stemmed, if not nil, says whether the keys are Porter stems.
	Stemmed *bool
}

// Read reads a folder of ID.key files, or a file: JSON, JSON Lines, the
// "ID : key,key+variant" lines of SemEval-2010, CSV, TSV or Excel.
func Read(path, encoding string, f Form) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	var entries []Entry
	if info.IsDir() {
		entries, err = f.readFolder(path, encoding)
	} else {
		entries, err = f.readFile(path, filepath.Base(path), encoding)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e Entry) bool { return len(e.Keys) > 0 }) {
		return nil, fmt.Errorf("%s holds no keys: give ID.key files, JSON, or rows of a document's name and its keywords", path)
	}
	if f.Stemmed == nil {
		f.Stemmed = new(lookStemmed(entries, filepath.Base(path)))
	}
	for _, e := range entries {
		for i := range e.Keys {
			e.Keys[i].Stemmed = *f.Stemmed
		}
	}
	return NewSet(entries), nil
}

func (f Form) readFolder(root, encoding string) ([]Entry, error) {
	var entries []Entry
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("read keys in %s: %w", root, err)
		}
		path := filepath.Join(root, name)
		if file.IsDir() || strings.HasPrefix(file.Name(), ".") || !hasExtension(name, ".key") && !isSubjectFile(path) {
			return nil
		}
		found, err := f.readFile(path, name, encoding)
		entries = append(entries, found...)
		return err
	})
	return entries, err
}

func hasExtension(name, ext string) bool { return strings.EqualFold(filepath.Ext(name), ext) }

// isSubjectFile reports whether a file is an ID.tsv of Annif's, which holds one
// document's keys, each after its URI.
func isSubjectFile(path string) bool {
	if !hasExtension(path, ".tsv") {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := bufio.NewReader(file).Peek(512)
	return strings.HasPrefix(textfile.Head(head, ""), "<http")
}

// readFile takes the ID of a file of one document's keys from name.
func (f Form) readFile(path, name, encoding string) ([]Entry, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".xlsx", ".xlsm":
		return f.readWorkbook(path)
	case ".xls", ".ods", ".numbers":
		return nil, fmt.Errorf("%s is a kind of workbook that keymill does not read: save it as .xlsx or as CSV", path)
	}
	if archive.Of(name) != nil {
		return nil, fmt.Errorf("%s is an archive: unpack it, and give the file or folder that it holds", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	defer file.Close()
	decoded, err := textfile.NewReader(file, encoding)
	if err != nil {
		return nil, err
	}
	if !hasExtension(name, ".key") && !isSubjectFile(path) {
		return f.parse(path, decoded)
	}
	text, err := readText(path, decoded)
	e := Entry{ID: strings.TrimSuffix(name, filepath.Ext(name)), Place: path}
	if subjectLine.MatchString(text) {
		f.Separator, text = "\n", subjectLine.ReplaceAllString(text, "$1")
	}
	e.Keys = f.parseList(text)
	return []Entry{e}, err
}

// subjectLine matches Annif's "<URI> label notation", of which the label is the key.
var subjectLine = regexp.MustCompile(`(?m)^ *<?https?://[^\s>]*>?[ \t]*([^\t\n]*).*$`)

var plainSpaces = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// readText reads all of a decoded file, with plain line ends and spaces.
func readText(name string, decoded io.Reader) (string, error) {
	data, err := io.ReadAll(decoded)
	text := ""
	if err == nil {
		text, err = textfile.Decode(data, "")
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return plainSpaces.Replace(text), nil
}

// parse recognises the form of a decoded file from its start. JSON and tables are
// streamed, since they may hold each paper's text beside its keys.
func (f Form) parse(name string, decoded io.Reader) ([]Entry, error) {
	const headBytes = 64 << 10
	in := bufio.NewReaderSize(decoded, headBytes)
	peeked, err := in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	head := strings.TrimSpace(plainSpaces.Replace(string(peeked)))
	if strings.HasPrefix(head, "{") || jsonArray.MatchString(head) || hasExtension(name, ".json") || hasExtension(name, ".jsonl") {
		return f.parseJSON(name, in)
	}
	if _, ok, _ := f.parseTaskLines(name, head); !ok {
		return f.parseTable(name, in)
	}
	text, err := readText(name, in)
	if err != nil {
		return nil, err
	}
	entries, _, err := f.parseTaskLines(name, text)
	return entries, err
}

var jsonArray = regexp.MustCompile(`^\[\s*\{`)

var taskLine = regexp.MustCompile(`^\s*([^,;\t":#]+?)\s*(?:\s:|:\s|:$)(.*)$`)

// parseTaskLines reports whether most lines have SemEval-2010's form.
func (f Form) parseTaskLines(name, text string) (entries []Entry, ok bool, err error) {
	others := 0
	for i, line := range strings.Split(text, "\n") {
		match := taskLine.FindStringSubmatch(line)
		if match == nil {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			if len(entries) == 0 && !strings.ContainsAny(line, ",;\t") {
				continue // a title
			}
			if others++; err == nil {
				err = fmt.Errorf(`%s:%d: expected "ID : key,key", as on the other lines`, name, i+1)
			}
			continue
		}
		e := Entry{ID: match[1], Place: fmt.Sprintf("%s:%d", name, i+1)}
		list := readList(match[2])
		for _, key := range f.split(list, !strings.Contains(list.text, ";")) {
			e.Keys = appendKey(e.Keys, splitVariants(key)...)
		}
		entries = append(entries, e)
	}
	return entries, len(entries) > others, err
}

var spacedPlus = regexp.MustCompile(`(\pL{3}) \+ (\pL{2})`)

// splitVariants cuts at "+", but not in "C++", "Na+ channel" or "2 + 1 dimensions".
func splitVariants(key string) []string {
	key = spacedPlus.ReplaceAllString(key, "$1+$2")
	var variants []string
	start := 0
	for i := 1; i+1 < len(key); i++ {
		if key[i] == '+' && !strings.ContainsRune("+ -/)]", rune(key[i+1])) {
			variants, start = append(variants, key[start:i]), i+1
		}
	}
	return append(variants, key[start:])
}
