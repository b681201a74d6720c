package registry

import (
	"context"
	"slices"

	"keymill/internal/store"
)

// Notes belong to a bundle, so a rollback keeps them.
func (v Version) notesFolder() string { return folder(v.Name) + "notes/" + v.Digest + "/" }

// AddNote keeps a sentence beside a model, such as a cross-validation score.
// The same sentence is kept once.
func AddNote(ctx context.Context, s store.Store, v Version, note string) error {
	return store.Save(ctx, s, store.Key(v.notesFolder(), note), []byte(note))
}

// Notes returns the sentences beside a model, oldest first.
func Notes(ctx context.Context, s store.Store, v Version) ([]string, error) {
	var objects []store.Info
	for info, err := range s.List(ctx, v.notesFolder()) {
		if err != nil {
			return nil, err
		}
		objects = append(objects, info)
	}
	slices.SortStableFunc(objects, func(a, b store.Info) int { return a.Modified.Compare(b.Modified) })
	var notes []string
	for _, info := range objects {
		note, err := store.Load(ctx, s, info.Key)
		if err != nil {
			return nil, err
		}
		notes = append(notes, string(note))
	}
	return notes, nil
}
