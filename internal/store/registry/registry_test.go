package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"keymill/internal/store"
)

type fixture struct {
	*testing.T
	store store.Store
}

func newFixture(t *testing.T) fixture {
	s, err := store.Open(t.Context(), t.TempDir())
	f := fixture{t, s}
	f.check(err)
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) prepare(name string) Publisher {
	p, err := Prepare(f.Context(), f.store, name)
	f.check(err)
	return p
}

func (f fixture) publish(p Publisher, bundle, job string, want int) {
	f.Helper()
	if v, err := p.Publish(f.Context(), []byte(bundle), job); err != nil || v.Number != want {
		f.Errorf("published %q as %s, want version %d: %v", bundle, v, want, err)
	}
}

func (f fixture) means(ref, want string) Version {
	f.Helper()
	v, bundle, err := Load(f.Context(), f.store, ref)
	if err != nil || string(bundle) != want {
		f.Errorf("%s means %q, want %q: %v", ref, bundle, want, err)
	}
	return v
}

func TestVersionsCountPastNine(t *testing.T) {
	f := newFixture(t)
	for n := 1; n <= 11; n++ {
		f.publish(f.prepare("Sci"), fmt.Sprint(n), "", n)
	}
	f.means("sci", "11")
	f.means("SCI@2", "2")
	for _, ref := range []string{"sci@12", "sc"} {
		if _, err := Resolve(t.Context(), f.store, ref); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func TestConcurrentPublishers(t *testing.T) {
	f := newFixture(t)
	p := f.prepare("sci")
	versions := make([]Version, 12)
	var publishers sync.WaitGroup
	for i := range versions {
		publishers.Go(func() {
			var err error
			if versions[i], err = p.Publish(t.Context(), fmt.Append(nil, i%4), fmt.Sprint("job", i)); err != nil {
				t.Error(err)
			}
		})
	}
	publishers.Wait()
	for i, v := range versions {
		f.means(v.String(), fmt.Sprint(i%4))
	}
	if all, err := List(t.Context(), f.store); err != nil || len(all) != 4 {
		t.Errorf("four bundles made the versions %v: %v", all, err)
	}
}

func TestALatePublisherDoesNotMoveTheNameBack(t *testing.T) {
	f := newFixture(t)
	frozen := f.prepare("sci")
	f.publish(f.prepare("sci"), "old", "successor", 1)
	f.publish(f.prepare("sci"), "new", "later", 2)
	f.publish(frozen, "old", "frozen", 1)
	f.publish(f.prepare("sci"), "old", "successor", 1) // resumed after it had published
	f.means("sci", "new")
	f.publish(f.prepare("sci"), "old", "trained again on purpose", 3)
}

func TestTheSameBytesAgainAddNoVersion(t *testing.T) {
	f := newFixture(t)
	f.publish(f.prepare("sci"), "model", "killed after it published", 1)
	f.publish(f.prepare("sci"), "model", "the same command again", 1)
	f.publish(f.prepare("sci"), "model", "", 1)
	slow := f.prepare("sci")
	f.publish(f.prepare("sci"), "other", "quick", 2)
	f.publish(slow, "model", "slow", 3) // the name has moved on meanwhile
}

func TestRollbackKeepsHistoryAndNotes(t *testing.T) {
	f := newFixture(t)
	f.publish(f.prepare("sci"), "good", "a", 1)
	for range 2 {
		f.check(AddNote(t.Context(), f.store, f.means("sci", "good"), "F1 .40"))
	}
	f.publish(f.prepare("sci"), "bad", "b", 2)
	for range 2 {
		if v, err := Use(t.Context(), f.store, "sci@1"); err != nil || v.Number != 3 || v.Restores != 1 || v.Job != "a" {
			t.Errorf("got %+v, %v", v, err)
		}
	}
	f.means("sci@2", "bad")
	if notes, err := Notes(t.Context(), f.store, f.means("sci", "good")); err != nil || !slices.Equal(notes, []string{"F1 .40"}) {
		t.Errorf("notes %q, %v", notes, err)
	}
}

func TestRemoveTakesOneName(t *testing.T) {
	f := newFixture(t)
	f.publish(f.prepare("sci"), "x", "", 1)
	f.publish(f.prepare("sci2"), "x", "", 1)
	running := f.prepare("sci")
	if n, err := Remove(t.Context(), f.store, "sci"); err != nil || n != 1 {
		t.Errorf("removed %d: %v", n, err)
	}
	if _, err := Remove(t.Context(), f.store, "sci"); !errors.Is(err, ErrNotFound) {
		t.Errorf("removing again: %v", err)
	}
	f.means("sci2", "x")
	f.publish(running, "y", "", 1)
}

func TestDamageIsAnErrorAndCanBeMended(t *testing.T) {
	f := newFixture(t)
	f.publish(f.prepare("sci"), "model", "", 1)
	v := f.means("sci", "model")
	for i, key := range []string{v.bundleKey(), versionKey("sci", 2)} {
		f.check(f.store.Put(t.Context(), key, []byte("mod")))
		if _, _, err := Load(t.Context(), f.store, "sci"); !errors.Is(err, store.ErrCorrupt) {
			t.Errorf("with %s damaged: %v", key, err)
		}
		want := 1 + 2*i // a bundle is mended in place, and a damaged entry is passed over
		f.publish(f.prepare("sci"), "model", "", want)
		f.means("sci", "model")
		if all, err := List(t.Context(), f.store); err != nil || len(all) != want {
			t.Errorf("listed %v: %v", all, err)
		}
	}
}

func FuzzParseRef(f *testing.F) {
	for _, ref := range []string{"sci", "My-model_2.1@10", "", "../x", "a/b", `a\b`, ".", "a.", "a b", "nul", "a@0", "a@-1", "a@1@2", "é", "a\n", strings.Repeat("a", 65)} {
		f.Add(ref)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		name, number, err := ParseRef(ref)
		if err != nil {
			return
		}
		if key := versionKey(name, number); store.CheckKey(key) != nil || strings.Count(key, "/") != 2 || number < 0 || name == "nul" || len(name) > 64 {
			t.Errorf("%q gives the key %q", ref, key)
		}
	})
}
