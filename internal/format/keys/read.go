package keys

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"keymill/internal/doc"
	"keymill/internal/format/textfile"
)

// Read reads a folder of ID.key files, or a file: JSON, JSON Lines, the
// "ID : key,key+variant" lines of SemEval-2010, CSV or TSV.
func Read(path, encoding string) (*Set, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	var entries []Entry
	if info.IsDir() {
		entries, err = readFolder(path, encoding)
	} else {
		entries, err = readFile(path, filepath.Base(path), encoding)
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e Entry) bool { return len(e.Keys) > 0 }) {
		return nil, fmt.Errorf("%s holds no keys: give ID.key files, JSON, or rows of a document's name and its keywords", path)
	}
	markStemmed(entries, filepath.Base(path))
	return NewSet(entries), nil
}

func readFolder(root, encoding string) ([]Entry, error) {
	var entries []Entry
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("read keys in %s: %w", root, err)
		}
		if file.IsDir() || !isKeyFile(name) || strings.HasPrefix(file.Name(), ".") {
			return nil
		}
		found, err := readFile(filepath.Join(root, name), name, encoding)
		entries = append(entries, found...)
		return err
	})
	return entries, err
}

func isKeyFile(name string) bool { return strings.EqualFold(filepath.Ext(name), ".key") }

// readFile takes the ID of an ID.key file from name.
func readFile(path, name, encoding string) ([]Entry, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".xlsx", ".xls", ".ods", ".numbers":
		return nil, fmt.Errorf("%s is a workbook: save its sheet as CSV, and give that file", path)
	case ".zip", ".tar", ".tgz", ".gz", ".zst", ".bz2":
		return nil, fmt.Errorf("%s is an archive: unpack it, and give the file or folder that it holds", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	text, err := textfile.Decode(data, encoding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if isKeyFile(name) {
		return []Entry{{ID: strings.TrimSuffix(name, filepath.Ext(name)), Place: path, Keys: parseList(text)}}, nil
	}
	return parse(path, text)
}

// parse tells the form of a file from its content.
func parse(name, text string) ([]Entry, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || jsonArray.MatchString(start) || strings.EqualFold(filepath.Ext(name), ".json") {
		return parseJSON(name, text)
	}
	if entries, ok, err := parseTaskLines(name, text); ok {
		return entries, err
	}
	return parseTable(name, text)
}

var jsonArray = regexp.MustCompile(`^\[\s*\{`)

var taskLine = regexp.MustCompile(`^\s*([^,;\t":#]+?)\s*(?:\s:|:\s|:$)(.*)$`)

// parseTaskLines reports whether most lines have SemEval-2010's form.
func parseTaskLines(name, text string) (entries []Entry, ok bool, err error) {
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
		list := plainList(match[2])
		for _, key := range splitList(list, !strings.ContainsAny(list, ";\n")) {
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

// parseList reads one document's keys: one a line, or all on one line.
func parseList(text string) []doc.Key {
	text = plainList(text)
	var keys []doc.Key
	for _, key := range splitList(text, !strings.ContainsAny(text, listSeparators)) {
		keys = appendKey(keys, key)
	}
	return keys
}

// Split returns the keywords in one cell.
func Split(cell string) []string {
	var keywords []string
	for _, key := range parseList(cell) {
		keywords = append(keywords, key.Variants[0])
	}
	return keywords
}

// listSeparators always part two keys. A comma does only where none of them is in use.
const listSeparators = ";|\r\n\t"

// splitList never cuts at the comma of "1,3-butadiene".
func splitList(list string, atCommas bool) []string {
	isDigit := func(i int) bool { return i >= 0 && i < len(list) && list[i]-'0' < 10 }
	var keys []string
	start := 0
	for i := range len(list) {
		inNumber := isDigit(i-1) && isDigit(i+1)
		if strings.IndexByte(listSeparators, list[i]) >= 0 || atCommas && list[i] == ',' && !inNumber {
			keys, start = append(keys, list[start:i]), i+1
		}
	}
	return append(keys, list[start:])
}

// appendKey tidies the variants, and adds no key if all are blank.
func appendKey(keys []doc.Key, variants ...string) []doc.Key {
	var key doc.Key
	for _, v := range variants {
		words := strings.FieldsFunc(v, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		// A list often ends with a full stop, as a sentence does.
		if v = strings.TrimRight(strings.Join(words, " "), ". "); v != "" {
			key.Variants = append(key.Variants, v)
		}
	}
	if key.Variants == nil {
		return keys
	}
	return append(keys, key)
}
