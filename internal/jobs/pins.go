package jobs

import (
	"context"
	"errors"
	"slices"
	"strings"

	"keymill/internal/store"
)

// Pin keeps gc away from older objects that the job uses, from its next
// heartbeat on. Objects written since the job started need no pin.
func (j *Job) Pin(keys ...string) {
	if j.store == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pins = append(j.pins, keys...)
}

func (f *family) storePins(ctx context.Context) {
	f.mu.Lock()
	pins := slices.Clone(f.pins)
	f.mu.Unlock()
	list := []byte(strings.Join(pins, "\n"))
	if len(pins) == 0 || store.Save(ctx, f.store, store.Key(f.run.temp()+"/pins", list), list) != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pins = f.pins[len(pins):]
}

// Pinned returns the keys that a running top job has pinned.
func Pinned(ctx context.Context, s store.Store, top Record) ([]string, error) {
	var keys []string
	for info, err := range s.List(ctx, top.run().temp()+"/pins/") {
		if err != nil {
			return nil, err
		}
		list, err := store.Load(ctx, s, info.Key)
		if err != nil && !errors.Is(err, store.ErrNotFound) { // the job may have just finished
			return nil, err
		}
		keys = append(keys, strings.Fields(string(list))...)
	}
	return keys, nil
}
