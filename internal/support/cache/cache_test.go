package cache

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestItKeepsTheLatestValuesAndNoFailure(t *testing.T) {
	c := New[string](3, time.Hour)
	for _, key := range strings.Fields("a b c a d") {
		if got, err := c.Get(key, func() (string, error) { return key, nil }); got != key || err != nil {
			t.Fatalf("%s: got %q, %v", key, got, err)
		}
	}
	fail := func() (string, error) { return "", fs.ErrClosed }
	if got, _ := c.Get("a", fail); got != "a" {
		t.Error("a value that was used lately was dropped")
	}
	if _, err := c.Get("b", fail); !errors.Is(err, fs.ErrClosed) {
		t.Error("the value that was used longest ago was kept")
	}
	if got, err := c.Get("b", func() (string, error) { return "again", nil }); got != "again" {
		t.Errorf("a failure was kept: %v", err)
	}
}

func TestItEmptiesItselfWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, loads := New[int](3, time.Minute), 0
		for i, wait := range []time.Duration{0, 50, 50, 61} {
			time.Sleep(wait * time.Second)
			got, _ := c.Get("a", func() (int, error) { loads++; return loads, nil })
			if want := 1 + i/3; got != want {
				t.Errorf("call %d got the value of load %d, want %d", i, got, want)
			}
		}
	})
}
