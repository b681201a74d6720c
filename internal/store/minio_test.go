//go:build integration

package store

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"keymill/internal/testenv"
)

func TestMinIO(t *testing.T) {
	server := testenv.MinIO(t)
	server.Setenv()
	open := func(t *testing.T) Store { return mustOpen(t, "s3://"+strings.ToLower(rand.Text())+"/prefix") }
	conformance(t, open)

	t.Run("a listing of several pages", func(t *testing.T) {
		s := open(t)
		var puts errgroup.Group
		puts.SetLimit(8)
		for i := range 1010 {
			puts.Go(func() error { return s.Put(t.Context(), fmt.Sprint("a/", i), nil) })
		}
		check(t, puts.Wait())
		if n := len(keys(t, s, "a/")); n != 1010 {
			t.Errorf("listed %d", n)
		}
	})
	t.Run("a wrong password", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
		_, err := Open(t.Context(), "s3://bucket")
		wantMessage(t, err, server.URL)
	})

	s := open(t)
	check(t, s.Put(t.Context(), "before", []byte("x")))
	server.Kill()
	var during errgroup.Group
	during.Go(func() error { return s.Create(t.Context(), "during", []byte("y")) })
	during.Go(func() error {
		_, err := s.Get(t.Context(), "before")
		return err
	})
	server.Restart()
	check(t, during.Wait())
}
