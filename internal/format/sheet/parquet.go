package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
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
	whole, err := split.RandomAccess(r) // the table of contents is at the end
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(whole, whole.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return fmt.Errorf("not a Parquet file, or one that is cut short (%w)", err)
	}
	t := parquetTable{emit: emit}
	var names []string
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		names, t.columns = append(names, columnName(path)), append(t.columns, parquetColumn{LeafColumn: leaf})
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
		for _, text := range texts {
			invalid = cmp.Or(invalid, textfile.Check(text))
		}
		return texts
	}, func(i int) int { return t.columns[i].size() })
	t.line++
	record.Line, record.Err = t.line, cmp.Or(record.Err, invalid)
	return record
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

// texts ends a list with an empty text, so that the commas in a list of one keyword part nothing.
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
	if v.Kind() == parquet.Double { // pandas makes whole numbers floats if one is missing
		return strconv.FormatFloat(v.Double(), 'f', -1, 64)
	}
	if logical != nil {
		switch kind := logical.Value.(type) {
		case *format.DateType:
			return time.Unix(int64(v.Int32())*24*60*60, 0).UTC().Format(time.DateOnly)
		case *format.TimestampType:
			return time.Unix(v.Int64()/int64(time.Second/kind.Unit.Value.Duration()), 0).UTC().Format(time.DateTime)
		}
	}
	return v.String()
}
