package output

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The longest name and path that are made of an ID, in bytes. With a number and
// an extension they fit every file system, and an S3 key.
const maxName, maxPath = 200, 600

// FileNames are the paths in use, folded as macOS and Windows fold them.
type FileNames map[string]int

// Take reserves a path. It returns 1 if that was free, and one more each further time.
func (n FileNames) Take(file string) int {
	key := fold(file)
	n[key]++
	return n[key]
}

// Has reports whether a path is in use.
func (n FileNames) Has(file string) bool { return n[fold(file)] > 0 }

// Release frees a path.
func (n FileNames) Release(file string) { delete(n, fold(file)) }

func fold(file string) string { return strings.ToLower(norm.NFC.String(file)) }

// ForID returns a new path, without an extension, that is as like the ID as is safe.
func (n FileNames) ForID(id string) string {
	var names []string
	for name := range strings.SplitSeq(shorten(id, maxPath), "/") {
		names = append(names, safeName(name))
	}
	for i, folder := range names[:len(names)-1] {
		if reservedName.MatchString(folder) {
			names[i] += "_"
		}
	}
	file := strings.Join(names, "/")
	for count := n.Take(file); count > 1; count = n.Take(file) {
		file += "~" + strconv.Itoa(count)
	}
	return file
}

// BaseName returns a name for a document's files that any system accepts.
func BaseName(id string) string { return path.Base(FileNames{}.ForID(id)) }

var (
	windowsDevice = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)`)
	// reservedName matches the names that a subfolder must not have.
	reservedName = regexp.MustCompile(`(?i)\.(txt|ann|json|jsonl|csv|conf)$|[. ]$`)
)

func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune(`<>:"\|?*`, r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '_'
		}
		return r
	}, shorten(name, maxName))
	if name == "" || name[0] == '.' || windowsDevice.MatchString(name) {
		return "_" + name
	}
	return name
}

func shorten(s string, limit int) string {
	return strings.ToValidUTF8(s[:min(len(s), limit)], "")
}
