package shard

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"keymill/internal/doc"
	"keymill/internal/support/wire"
)

func corpus(documents, size int) []doc.Item {
	items, data := make([]doc.Item, documents), make([]byte, size)
	for i := range items {
		items[i] = doc.Item{ID: fmt.Sprint("paper-", i), Data: data}
	}
	return items
}

func cut(items []doc.Item) (shards [][]doc.Item) {
	for shard := range Cut(func(yield func(doc.Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}) {
		shards = append(shards, shard)
	}
	return shards
}

func TestShardsSuitTheSizeOfTheDocuments(t *testing.T) {
	for _, c := range []struct{ documents, size, least, most int }{
		{350, 1100, 4, 10}, {1000, 50 << 10, 15, 40}, {50_000, 100, 40, 110}, {10, 20 << 20, 10, 10},
	} {
		items := corpus(c.documents, c.size)
		shards := cut(items)
		if len(shards) < c.least || len(shards) > c.most {
			t.Errorf("%+v: %d shards", c, len(shards))
		}
		if !slices.EqualFunc(slices.Concat(shards...), items, func(a, b doc.Item) bool { return a.ID == b.ID }) {
			t.Errorf("%+v: the shards are not the items in order", c)
		}
	}
}

func TestAddingDocumentsChangesFewShards(t *testing.T) {
	items, before := corpus(5000, 2000), map[string]bool{}
	key := func(s []doc.Item) string { return fmt.Sprint(s[0].ID, s[len(s)-1].ID, len(s)) }
	for _, shard := range cut(items) {
		before[key(shard)] = true
	}
	for _, at := range []int{0, 1000, 3000} {
		items = slices.Insert(items, at, doc.Item{ID: fmt.Sprint("new-", at), Data: items[0].Data})
	}
	changed := slices.DeleteFunc(cut(items), func(s []doc.Item) bool { return before[key(s)] })
	if len(changed) < 3 || len(changed) > 7 {
		t.Errorf("%d of %d shards changed", len(changed), len(before))
	}
}

func everyField() []doc.Item {
	return []doc.Item{
		{ID: "7", Versioned: true, Revised: 20200131, Format: "RIS", Year: 2020, Fields: map[string]string{"a": "1", "b": ""}},
		{Problem: "cut short", Setting: doc.SettingEncoding, Unread: true},
		{ID: "a", Source: "in/a.txt", Name: "a.txt", Data: []byte("text"), Ann: []byte("T1"), HasAnn: true},
		{ID: "b", Object: &doc.Object{Bucket: "b", Key: "k", ETag: "e", Size: 1 << 40, RequesterPays: true}},
		{ID: "c", Row: &doc.Row{Title: "t", Abstract: "a", Text: "x", DOI: "10.1/x", PMCID: "PMC1", Keywords: []string{"k", ""}}},
		{ID: "d", Problem: "cut short"},
	}
}

func TestDecodeUndoesEncode(t *testing.T) {
	data := Encode(everyField())
	if items, err := Decode(data); err != nil || !reflect.DeepEqual(items, everyField()) {
		t.Errorf("got %+v, %v", items, err)
	}
	for _, bad := range [][]byte{nil, data[:len(data)-1], wire.Format{Name: shardFormat.Name, Version: shardFormat.Version + 1}.Start(0)} {
		if _, err := Decode(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(Encode(everyField()))
	f.Fuzz(func(t *testing.T, data []byte) {
		items, err := Decode(data)
		if err != nil {
			return
		}
		again, err := Decode(Encode(items))
		if err != nil || !bytes.Equal(Encode(again), Encode(items)) {
			t.Errorf("%+v became %+v, %v", items, again, err)
		}
	})
}
