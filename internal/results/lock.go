package results

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
)

var (
	errBusy      = errors.New("another run is writing to it: wait for that to end, or choose another folder")
	errTakenOver = errors.New("another run has taken it over, because this one gave no sign of life")
)

// lock takes the system's lock on a file, which ends with the process. Where the
// file system has no locks, it takes a lease.
func (d directory) lock(ctx context.Context) (storage, func(), error) {
	if err := d.root.MkdirAll(indexFolder, 0o777); err != nil {
		return nil, nil, err
	}
	file := flock.New(filepath.Join(d.root.Name(), indexFolder, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	locked, err := file.TryLock()
	if err != nil {
		os.Remove(file.Path())
		return takeLease(ctx, func(context.Context) storage { return d })
	}
	// A run that has just ended may have removed the file that was locked here.
	held, _ := file.Stat()
	if named, _ := os.Stat(file.Path()); !locked || !os.SameFile(held, named) {
		file.Close()
		return nil, nil, errBusy
	}
	return d, func() {
		err := os.Remove(file.Path())
		if file.Close(); err != nil { // Windows does not remove an open file
			os.Remove(file.Path())
		}
	}, nil
}

func (b *bucket) lock(ctx context.Context) (storage, func(), error) {
	return takeLease(ctx, func(ctx context.Context) storage { return &bucket{ctx, b.client, b.name, b.prefix} })
}

const (
	leasePrefix, beatExt = "lock-", ".beat"
	beatEvery            = time.Second
	// A lease is abandoned once it has missed this many beats.
	abandonedBeats = 10
)

// lease is a storage that one run has to itself, without help from the system.
// Each run writes a lease file and only then looks for others, so of two runs at
// least one sees the other. A second file changes while the run lives. A run
// that takes over removes the lease file, which is never written twice.
type lease struct {
	storage
	name string
}

// takeLease gets the storage from under, for any context. It needs one context to stop
// the beats at once, and another to give the lease back after ctx has ended.
func takeLease(ctx context.Context, under func(context.Context) storage) (storage, func(), error) {
	id, err := uuid.NewV7() // these sort by time
	if err != nil {
		return nil, nil, err
	}
	l := lease{under(ctx), path.Join(indexFolder, leasePrefix+id.String())}
	beating, stop := context.WithCancel(ctx)
	var beats sync.WaitGroup
	release := func() {
		stop()
		beats.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		_ = removeLease(under(ctx), l.name) // or the next run waits for it to be abandoned
	}
	if err = l.storage.write(l.name, []byte("A run of keymill is writing to this folder.\n"), false); err == nil {
		beats.Go(func() {
			for n := 1; waitForBeat(beating) == nil; n++ {
				_ = under(beating).write(l.name+beatExt, fmt.Appendln(nil, n), false)
			}
		})
		err = l.waitForOthers(ctx)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return l, release, nil
}

func waitForBeat(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(beatEvery):
	}
	return ctx.Err()
}

func removeLease(from storage, name string) error {
	return errors.Join(from.remove(name), from.remove(name+beatExt))
}

func (l lease) waitForOthers(ctx context.Context) error {
	files, err := l.list(indexFolder, false)
	if err != nil {
		return err
	}
	for file := range files {
		other := path.Join(indexFolder, strings.TrimSuffix(file, beatExt))
		if !strings.HasPrefix(file, leasePrefix) || other == l.name {
			continue
		}
		if err := l.waitFor(ctx, other); err != nil {
			return err
		}
		if err := removeLease(l.storage, other); err != nil {
			return err
		}
	}
	return nil
}

// waitFor returns once another lease has been given back or abandoned. If that one is alive and older,
// it fails at once. A younger one should see this lease and give up, so it gets the whole wait.
func (l lease) waitFor(ctx context.Context, other string) error {
	var first []byte
	for n := 0; ; n++ {
		if _, err := l.read(other); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		beat, err := l.read(other + beatExt)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if n == 0 {
			first = beat
		}
		switch alive := beat != nil && !bytes.Equal(beat, first); {
		case alive && (other < l.name || n == abandonedBeats):
			return errBusy
		case n == abandonedBeats:
			return nil
		}
		if err := waitForBeat(ctx); err != nil {
			return err
		}
	}
}

func (l lease) check() error {
	_, err := l.read(l.name)
	if errors.Is(err, fs.ErrNotExist) {
		return errTakenOver
	}
	return err
}

func (l lease) write(name string, data []byte, durable bool) error {
	if err := l.check(); err != nil {
		return err
	}
	return l.storage.write(name, data, durable)
}

func (l lease) remove(name string) error {
	if err := l.check(); err != nil {
		return err
	}
	return l.storage.remove(name)
}
