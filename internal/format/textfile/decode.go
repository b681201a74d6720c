// Package textfile reads text and tables as editors and spreadsheets save them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"keymill/internal/doc"
)

// BOM is the byte order mark, as UTF-8.
const BOM = "\uFEFF"

var (
	errNotUTF8 = doc.Advise(errors.New("not valid UTF-8"), doc.SettingEncoding)
	errNotText = doc.Advise(errors.New("not text, unless it is UTF-16 with no byte order mark"), doc.SettingEncoding)
)

// Decode turns a file into valid UTF-8. A byte order mark decides the encoding
// and is dropped; without one it is the named encoding, or UTF-8 if the name is
// empty. Line ends are kept. The caller adds the file's name to an error.
func Decode(data []byte, encoding string) (string, error) {
	t, err := decoder(encoding)
	if err != nil {
		return "", err
	}
	decoded := bytes.TrimPrefix(data, []byte(BOM))
	if encoding != "" && !strings.EqualFold(encoding, "utf-8") || !utf8.Valid(data) { // plain UTF-8 skips this, which saves two copies
		if decoded, _, err = transform.Bytes(t, data); err != nil {
			return "", err
		}
	}
	text := string(decoded)
	if at, err := check(text); err != nil {
		return "", fmt.Errorf("line %d: %w", 1+strings.Count(text[:at], "\n"), err)
	}
	return text, nil
}

// NewReader is Decode for a stream, except that it lets invalid UTF-8 through:
// pass each line or record to Check, so that an error can say where it is.
func NewReader(r io.Reader, encoding string) (io.Reader, error) {
	t, err := decoder(encoding)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(r, t), nil
}

// Head returns the start of a file as text, as far as it is that, without leading space.
func Head(start []byte, encoding string) string {
	t, err := decoder(encoding)
	if err != nil {
		return ""
	}
	text, _, _ := transform.Bytes(t, start) // it may end inside a character
	return strings.TrimLeft(string(text), " \t\r\n")
}

// Check returns an error unless text is UTF-8 text.
func Check(text string) error {
	_, err := check(text)
	return err
}

// check also returns the offset of the first byte at fault.
func check(text string) (int, error) {
	// Converters leave a stray NUL here and there; UTF-16 has one in most characters.
	if nuls := strings.Count(text, "\x00"); nuls > 1 && nuls > len(text)/4 {
		return strings.IndexByte(text, 0), errNotText
	}
	if utf8.ValidString(text) {
		return 0, nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at, errNotUTF8
		}
		at += size
	}
}

// CheckEncoding reports whether Decode knows an encoding's name.
func CheckEncoding(name string) error {
	_, err := decoder(name)
	return err
}

func decoder(name string) (transform.Transformer, error) {
	if name == "" {
		name = "utf-8"
	}
	enc, err := htmlindex.Get(name)
	if err != nil { // Python and Emacs write latin-1 and utf_8
		enc, err = htmlindex.Get(strings.NewReplacer("-", "", "_", "").Replace(name))
	}
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q: try utf-8, utf-16le, windows-1252, shift_jis or gbk", name)
	}
	if enc == unicode.UTF8 { // its decoder would hide invalid bytes
		return unicode.BOMOverride(transform.Nop), nil
	}
	return unicode.BOMOverride(enc.NewDecoder()), nil
}
