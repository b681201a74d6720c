package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

func TestDirectory(t *testing.T) {
	conformance(t, func(t *testing.T) Store { return mustOpen(t, filepath.Join(t.TempDir(), "not yet made")) })
}

func TestFakeS3(t *testing.T) {
	conformance(t, func(t *testing.T) Store { return openFake(t, fakeS3()) })
}

func fakeS3() http.Handler { return gofakes3.New(s3mem.New()).Server() }

func openFake(t *testing.T, handler http.Handler) Store {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s, err := OpenS3(t.Context(), "s3://bucket/some/prefix/", fakeConfig(server.URL))
	check(t, err)
	return s
}

func fakeConfig(url string) S3Config {
	return S3Config{Endpoint: url, Region: "us-east-1", AccessKeyID: "id", SecretAccessKey: "secret"}
}

func mustOpen(t *testing.T, location string) Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	check(t, err)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func keys(t *testing.T, s Store, prefix string) []string {
	t.Helper()
	var found []string
	for info, err := range s.List(t.Context(), prefix) {
		check(t, err)
		found = append(found, info.Key)
	}
	return found
}

// conformance is the contract of Store, as tests.
func conformance(t *testing.T, open func(*testing.T) Store) {
	for name, test := range map[string]func(*testing.T, context.Context, Store){
		"an empty store":           emptyStore,
		"put, replace and delete":  putReplaceDelete,
		"one creator wins":         oneCreatorWins,
		"listing":                  listing,
		"readers see whole writes": wholeWrites,
		"bad keys":                 badKeys,
		"cancellation":             cancellation,
		"damage":                   damage,
		"identity":                 oneIdentity,
	} {
		t.Run(name, func(t *testing.T) { test(t, t.Context(), open(t)) })
	}
}

func emptyStore(t *testing.T, ctx context.Context, s Store) {
	_, err := s.Get(ctx, "a/b")
	wantError(t, err, ErrNotFound)
	_, err = s.Stat(ctx, "a/b")
	wantError(t, err, ErrNotFound)
	check(t, s.Delete(ctx, "a/b"))
	if found := keys(t, s, ""); found != nil {
		t.Errorf("listed %v", found)
	}
}

func putReplaceDelete(t *testing.T, ctx context.Context, s Store) {
	for _, want := range [][]byte{[]byte("first"), {}, bytes.Repeat([]byte("0123456789"), 1<<15)} {
		check(t, s.Put(ctx, "a/b.c", want))
		got, err := s.Get(ctx, "a/b.c")
		check(t, err)
		info, err := s.Stat(ctx, "a/b.c")
		check(t, err)
		if !bytes.Equal(got, want) || info.Size != int64(len(want)) || info.Modified.IsZero() {
			t.Errorf("put %d bytes, got %d and %+v", len(want), len(got), info)
		}
	}
	for _, notAnObject := range []string{"a", "a/b.c/d"} {
		_, err := s.Get(ctx, notAnObject)
		wantError(t, err, ErrNotFound)
		_, err = s.Stat(ctx, notAnObject)
		wantError(t, err, ErrNotFound)
	}
	check(t, s.Delete(ctx, "a/b.c"))
	emptyStore(t, ctx, s)
}

func oneCreatorWins(t *testing.T, ctx context.Context, s Store) {
	var winners, winner atomic.Int32
	var creators sync.WaitGroup
	for i := range 8 {
		creators.Go(func() {
			if err := s.Create(ctx, "models/m/1", []byte{byte(i)}); err == nil {
				winners.Add(1)
				winner.Store(int32(i))
			} else if !errors.Is(err, ErrExists) {
				t.Error(err)
			}
		})
	}
	creators.Wait()
	got, err := s.Get(ctx, "models/m/1")
	check(t, err)
	if winners.Load() != 1 || int32(got[0]) != winner.Load() {
		t.Errorf("%d winners, the last %d, and the object is %v", winners.Load(), winner.Load(), got)
	}
}

func listing(t *testing.T, ctx context.Context, s Store) {
	all := []string{"a/b-c", "a/b.c", "a/b/10", "a/b/2", "a/b0", "ab/c"}
	for _, key := range slices.Backward(all) {
		check(t, s.Put(ctx, key, []byte("x")))
	}
	for prefix, want := range map[string][]string{"": all, "a/": all[:5], "a/b/": all[2:4], "z/": nil} {
		if got := keys(t, s, prefix); !slices.Equal(got, want) {
			t.Errorf("below %q: got %v, want %v", prefix, got, want)
		}
	}
	for range s.List(ctx, "") {
		break // an iterator that went on would panic
	}
	check(t, DeleteAll(ctx, s, "a/"))
	if got := keys(t, s, ""); !slices.Equal(got, all[5:]) {
		t.Errorf("after DeleteAll: %v", got)
	}
}

func wholeWrites(t *testing.T, ctx context.Context, s Store) {
	const size = 1 << 15
	var users sync.WaitGroup
	for i := range 4 {
		users.Go(func() {
			for range 10 {
				own := fmt.Sprintf("cache/folder/%d", i) // its folder comes and goes
				err := errors.Join(s.Put(ctx, own, []byte("x")), s.Delete(ctx, own),
					s.Put(ctx, "cache/shared", bytes.Repeat([]byte{byte(i)}, size)))
				got, getErr := s.Get(ctx, "cache/shared")
				if err != nil || getErr != nil || bytes.Count(got, got[:1]) != size {
					t.Errorf("read %d bytes: %v, %v", len(got), err, getErr)
					return
				}
			}
		})
	}
	users.Wait()
}

func badKeys(t *testing.T, ctx context.Context, s Store) {
	for _, key := range []string{"", "../x", "a/../../x", "/x", "a//b", "a/", ".", `a\..\x`, "C:x", "a b", "a\n", "a\x00", "é"} {
		_, getErr := s.Get(ctx, key)
		_, statErr := s.Stat(ctx, key)
		for _, err := range []error{getErr, statErr, s.Put(ctx, key, nil), s.Create(ctx, key, nil), s.Delete(ctx, key), DeleteAll(ctx, s, key+"/")} {
			if err == nil || errors.Is(err, ErrNotFound) {
				t.Errorf("key %q: %v", key, err)
			}
		}
	}
}

func cancellation(t *testing.T, ctx context.Context, s Store) {
	check(t, s.Put(ctx, "a/b", []byte("x")))
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	wantError(t, s.Put(ctx, "a/c", nil), context.Canceled)
	wantError(t, DeleteAll(ctx, s, "a/"), context.Canceled) // not an empty listing
}

func damage(t *testing.T, ctx context.Context, s Store) {
	for key, kept := range map[string]bool{"cache/x": false, "tmp/job/x": false, "results/x": true} {
		check(t, Save(ctx, s, key, []byte("columns")))
		if got, err := Load(ctx, s, key); err != nil || string(got) != "columns" {
			t.Fatalf("loaded %q, %v", got, err)
		}
		object := Wrap([]byte("columns"))
		check(t, s.Put(ctx, key, object[:len(object)-1]))
		_, err := Load(ctx, s, key)
		wantError(t, err, ErrCorrupt)
		if has, err := Has(ctx, s, key); err != nil || has != kept {
			t.Errorf("damaged %s is kept: %v, %v", key, has, err)
		}
	}
}

func oneIdentity(t *testing.T, ctx context.Context, s Store) {
	ids := make([]string, 4)
	var askers sync.WaitGroup
	for i := range ids {
		askers.Go(func() { ids[i], _ = Identity(ctx, s) })
	}
	askers.Wait()
	other, err := Identity(ctx, mustOpen(t, t.TempDir()))
	check(t, err)
	if ids[0] == "" || ids[0] == other || len(slices.Compact(ids)) != 1 {
		t.Errorf("identities %v, and another store's %s", ids, other)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	parent := t.TempDir()
	t.Setenv("XDG_DATA_HOME", parent)
	emptyStore(t, t.Context(), mustOpen(t, ""))
	if entries, _ := os.ReadDir(parent); len(entries) > 0 {
		t.Errorf("made %v", entries)
	}
}
