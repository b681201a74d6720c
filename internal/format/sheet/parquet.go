package sheet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"keymill/internal/format/rows"
	"keymill/internal/format/split"
	"keymill/internal/format/textfile"
)

// IsParquet reports whether a file starts with Parquet's mark, and then a page.
func IsParquet(head string, _ split.Options) bool { return strings.HasPrefix(head, "PAR1\x15") }

// Parquet emits each row. A nested column is named by its path, as in JSON.
func Parquet(r io.Reader, o split.Options, emit func(split.Record) error) error {
	return split.WithFile(r, func(whole split.File) error { return readParquet(whole, o, emit) }) // the table of contents is at the end
}

func readParquet(whole split.File, o split.Options, emit func(split.Record) error) error {
	file, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return fmt.Errorf("not a Parquet file, or one that is cut short (%w)", err)
	}
	t := parquetTable{emit: emit}
	var names []string
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		names, t.columns = append(names, columnName(path)), append(t.columns, parquetColumn{LeafColumn: leaf})
		// OpenAlex's abstract may be a map, which is a column of words and one of their positions.
		if last := len(names) - 1; last > 0 && names[last-1] == invertedAbstract+".key_value.key" {
			names[last-1], t.columns[last-1].inverted = invertedAbstract, true
		}
	}
	t.header = rows.NewHeader(names, o, true)
	if err := t.header.Check(); err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		if err := t.read(group); err != nil {
			return err
		}
	}
	return nil
}

const invertedAbstract = "abstract_inverted_index"

// columnName leaves out the levels that Parquet puts in a list, and the "text"
// of a paragraph: body_text.list.element.text is body_text.
func columnName(path []string) string {
	inner := slices.DeleteFunc(slices.Clone(path[1:]), func(level string) bool {
		return slices.Contains([]string{"list", "element", "item", "array", "bag", "array_element", "text"}, level)
	})
	return strings.Join(append(path[:1:1], inner...), ".")
}

type parquetTable struct {
	header  *rows.Header
	columns []parquetColumn
	emit    func(split.Record) error
	line    int
}

// parquetColumn has the values of the current row.
type parquetColumn struct {
	parquet.LeafColumn
	values []parquet.Value
	// inverted is set on the keys of a map from words to the positions in the next column.
	inverted bool
}

func (t *parquetTable) read(group parquet.RowGroup) error {
	reader := group.Rows()
	defer reader.Close()
	batch := make([]parquet.Row, 16)
	for {
		n, err := reader.ReadRows(batch)
		for _, row := range batch[:n] {
			if err := t.emit(t.record(row)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("after row %d: %w", t.line, err)
		}
	}
}

func (t *parquetTable) record(row parquet.Row) split.Record {
	row.Range(func(column int, values []parquet.Value) bool {
		t.columns[column].values = values
		return true
	})
	var invalid error
	record := t.header.Record(len(t.columns), func(i int) []string {
		texts := t.columns[i].texts()
		if t.columns[i].inverted {
			texts = invertedIndex(texts, t.columns[i+1].values)
		}
		for _, text := range texts {
			invalid = cmp.Or(invalid, textfile.Check(text))
		}
		return texts
	}, func(i int) int { return t.columns[i].size() })
	t.line++
	record.Line, record.Err = t.line, cmp.Or(record.Err, invalid)
	return record
}

// invertedIndex writes a map's words and positions as OpenAlex's JSON has them.
func invertedIndex(words []string, positions []parquet.Value) []string {
	index, word := map[string][]int64{}, -1
	for _, v := range positions {
		if v.RepetitionLevel() <= 1 { // a higher level goes on with the same word's list
			word++
		}
		if !v.IsNull() && word >= 0 && word < len(words) {
			index[words[word]] = append(index[words[word]], v.Int64())
		}
	}
	text, _ := json.Marshal(index) // such a map cannot fail
	return []string{string(text)}
}

// size counts the bytes of text.
func (c *parquetColumn) size() (n int) {
	for _, v := range c.values {
		if v.Kind() == parquet.ByteArray && c.Node.Type().LogicalType() != nil {
			n += len(v.ByteArray())
		}
	}
	return n
}

// texts returns the values as text. A list gets an empty one at its end, so that a lone keyword is not split at its commas.
func (c *parquetColumn) texts() []string {
	texts := make([]string, len(c.values)+min(c.MaxRepetitionLevel, 1))
	for i, v := range c.values {
		if !v.IsNull() {
			texts[i] = valueText(v, c.Node.Type().LogicalType())
		}
	}
	return texts
}

func valueText(v parquet.Value, logical *format.LogicalType) string {
	switch v.Kind() {
	case parquet.Double: // pandas makes whole numbers floats if one is missing
		return strconv.FormatFloat(v.Double(), 'f', -1, 64)
	case parquet.Float:
		return strconv.FormatFloat(float64(v.Float()), 'f', -1, 32)
	case parquet.Int96: // Spark's timestamp, which ends with a Julian day
		const julian1970 = 2440588
		return dateOf(int64(v.Int96()[2]) - julian1970)
	}
	if logical != nil {
		switch kind := logical.Value.(type) {
		case *format.DateType:
			return dateOf(int64(v.Int32()))
		case *format.IntType:
			if !kind.IsSigned && v.Kind() == parquet.Int64 {
				return strconv.FormatUint(v.Uint64(), 10)
			}
		case *format.UUIDType:
			if b := v.ByteArray(); len(b) == 16 {
				return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
			}
		case *format.DecimalType:
			return decimalText(v, int(kind.Scale))
		case *format.TimestampType:
			return time.Unix(v.Int64()/int64(time.Second/kind.Unit.Value.Duration()), 0).UTC().Format(time.DateTime)
		}
	}
	return v.String()
}

func dateOf(daysFrom1970 int64) string {
	return time.Unix(daysFrom1970*24*60*60, 0).UTC().Format(time.DateOnly)
}

// decimalText spells a whole number of units of 10^-scale. In bytes, it is big-endian two's complement.
func decimalText(v parquet.Value, scale int) string {
	const maxBytes, maxScale = 32, 76 // those of Arrow's widest decimal
	var n big.Int
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default:
		b := v.ByteArray()
		if len(b) == 0 || len(b) > maxBytes {
			return ""
		}
		if n.SetBytes(b); b[0] >= 0x80 {
			n.Sub(&n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	scale = min(max(scale, 0), maxScale)
	return new(big.Rat).SetFrac(&n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}
