package shard

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"keymill/internal/doc"
)

// version is the first byte of an encoded shard.
const version = 2

// Bits that say which optional parts of an item follow.
const (
	hasObject = 1 << iota
	hasRow
	hasAnn
	versioned
	unread
	requesterPays
)

// Encode serialises a shard. The same items give the same bytes in every
// process, which gob does not promise, so a shard's hash can be its key.
func Encode(items []doc.Item) []byte {
	size := 1
	for _, item := range items {
		size += 64 + len(item.ID) + len(item.Source) + len(item.Name) + len(item.Data) + len(item.Ann)
	}
	b := append(make([]byte, 0, size), version)
	for _, item := range items {
		b = appendItem(b, item)
	}
	return b
}

func appendItem(b []byte, item doc.Item) []byte {
	flags := len(b)
	b = appendFields(append(b, 0), item.ID, item.Source, item.Name, item.Format, item.Problem, string(item.Setting))
	b = binary.AppendUvarint(appendFields(b, item.Data, item.Ann), uint64(item.Year))
	b = binary.AppendUvarint(b, uint64(item.Revised))
	b = binary.AppendUvarint(b, uint64(len(item.Fields)))
	for _, name := range slices.Sorted(maps.Keys(item.Fields)) {
		b = appendFields(b, name, item.Fields[name])
	}
	if item.Versioned {
		b[flags] |= versioned
	}
	if item.Unread {
		b[flags] |= unread
	}
	if item.HasAnn {
		b[flags] |= hasAnn
	}
	if o := item.Object; o != nil {
		b[flags] |= hasObject
		if o.RequesterPays {
			b[flags] |= requesterPays
		}
		b = binary.AppendUvarint(appendFields(b, o.Bucket, o.Key, o.ETag), uint64(o.Size))
	}
	if r := item.Row; r != nil {
		b[flags] |= hasRow
		b = binary.AppendUvarint(appendFields(b, r.Title, r.Abstract, r.Text, r.DOI, r.PMCID), uint64(len(r.Keywords)))
		b = appendFields(b, r.Keywords...)
	}
	return b
}

func appendFields[T string | []byte](b []byte, fields ...T) []byte {
	for _, f := range fields {
		b = append(binary.AppendUvarint(b, uint64(len(f))), f...)
	}
	return b
}

// Decode reads what Encode wrote. The items' Data and Ann point into data.
func Decode(data []byte) ([]doc.Item, error) {
	if len(data) == 0 || data[0] != version {
		return nil, fmt.Errorf("decode shard: not format version %d", version)
	}
	d := decoder{rest: data[1:]}
	var items []doc.Item
	for len(d.rest) > 0 {
		items = append(items, d.item())
	}
	if d.truncated {
		return nil, errors.New("decode shard: truncated")
	}
	return items, nil
}

// decoder gives zero values once it has run out of bytes.
type decoder struct {
	rest      []byte
	truncated bool
}

func (d *decoder) item() doc.Item {
	flags := d.number()
	item := doc.Item{
		ID: d.text(), Source: d.text(), Name: d.text(), Format: d.text(), Problem: d.text(), Setting: doc.Setting(d.text()),
		Data: d.bytes(), Ann: d.bytes(), Year: int(d.number()), Revised: int(d.number()),
		HasAnn: flags&hasAnn != 0, Versioned: flags&versioned != 0, Unread: flags&unread != 0,
	}
	for n := d.number(); n > 0 && !d.truncated; n-- {
		if item.Fields == nil {
			item.Fields = map[string]string{}
		}
		name := d.text()
		item.Fields[name] = d.text()
	}
	if flags&hasObject != 0 {
		item.Object = &doc.Object{Bucket: d.text(), Key: d.text(), ETag: d.text(), Size: int64(d.number()), RequesterPays: flags&requesterPays != 0}
	}
	if flags&hasRow != 0 {
		item.Row = &doc.Row{Title: d.text(), Abstract: d.text(), Text: d.text(), DOI: d.text(), PMCID: d.text()}
		for n := d.number(); n > 0 && !d.truncated; n-- {
			item.Row.Keywords = append(item.Row.Keywords, d.text())
		}
	}
	return item
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		*d = decoder{truncated: true}
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte {
	n := d.number()
	if n > uint64(len(d.rest)) {
		*d = decoder{truncated: true}
		return nil
	}
	if n == 0 {
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) text() string { return string(d.bytes()) }
