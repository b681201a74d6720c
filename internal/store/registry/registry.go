// Package registry gives names and versions to the model bundles in a store.
// A version is created if absent and never changed; a name means its highest
// version. So publishers need no lock.
package registry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"keymill/internal/store"
)

const versionFormat = 1

// ErrNotFound is the error for a name or a version that the store does not have.
var ErrNotFound = errors.New("no such model")

// Version describes one version of a model. It lies beside the bundle, so the
// bundle's bytes do not depend on when or by which job it was made.
type Version struct {
	Format int    `json:"format,omitzero"`
	Name   string `json:"name"`
	Number int    `json:"version,omitzero"`
	// Digest is the bundle's SHA-256, and Size its length.
	Digest    string    `json:"digest"`
	Size      int       `json:"size"`
	Published time.Time `json:"published,omitzero"`
	// Job trained the model. It is empty for an imported one.
	Job string `json:"job,omitempty"`
	// Restores is the version that a rollback repeats.
	Restores int `json:"restores,omitempty"`
}

// String returns NAME@N.
func (v Version) String() string { return fmt.Sprintf("%s@%d", v.Name, v.Number) }

func folder(name string) string            { return "models/" + name + "/" }
func versionKey(name string, n int) string { return folder(name) + strconv.Itoa(n) }
func (v Version) bundleKey() string        { return folder(v.Name) + "bundles/" + v.Digest }

// Digest is the SHA-256 of a bundle.
func Digest(bundle []byte) string {
	sum := sha256.Sum256(bundle)
	return hex.EncodeToString(sum[:])
}

var (
	namePattern = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]{0,62}[A-Za-z0-9])?$`)
	// Windows cannot make a folder with one of these names.
	devicePattern = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// CleanName returns a model's name in lower case, or says why it is not a name.
// Case is ignored because the file systems of macOS and Windows ignore it.
func CleanName(name string) (string, error) {
	if !namePattern.MatchString(name) {
		return "", fmt.Errorf("%.80q cannot name a model: use up to 64 letters and digits, with '-', '_' or '.' between them", name)
	}
	if devicePattern.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a model: Windows reserves it", name)
	}
	return strings.ToLower(name), nil
}

// ParseRef splits NAME or NAME@N. The number is 0 if none is given.
func ParseRef(ref string) (name string, number int, err error) {
	name, suffix, numbered := strings.Cut(ref, "@")
	if name, err = CleanName(name); err != nil || !numbered {
		return name, 0, err
	}
	if number, err = strconv.Atoi(suffix); err != nil || number < 1 {
		return "", 0, fmt.Errorf("%.80q is not NAME@N, where N counts from 1", ref)
	}
	return name, number, nil
}

// list returns the names and numbers of the versions below a prefix, in order.
func list(ctx context.Context, s store.Store, prefix string) ([]Version, error) {
	var found []Version
	for info, err := range s.List(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		name, file, _ := strings.Cut(strings.TrimPrefix(info.Key, "models/"), "/")
		if n, _ := strconv.Atoi(file); n > 0 && versionKey(name, n) == info.Key {
			found = append(found, Version{Name: name, Number: n})
		}
	}
	slices.SortFunc(found, func(a, b Version) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Number, b.Number))
	})
	return found, nil
}

// latest returns a name's highest version, or 0.
func latest(ctx context.Context, s store.Store, name string) (int, error) {
	found, err := list(ctx, s, folder(name))
	if len(found) == 0 {
		return 0, err
	}
	return found[len(found)-1].Number, nil
}

func read(ctx context.Context, s store.Store, name string, number int) (Version, error) {
	data, err := s.Get(ctx, versionKey(name, number))
	if err != nil {
		return Version{}, err
	}
	var v Version
	err = json.Unmarshal(data, &v)
	if v.Format > versionFormat {
		return Version{}, fmt.Errorf("model %s@%d was published by a newer keymill", name, number)
	}
	if err != nil || len(v.Digest) != 2*sha256.Size {
		return Version{}, fmt.Errorf("the entry of model %s@%d in %s is %w", name, number, s, store.ErrCorrupt)
	}
	v.Name, v.Number = name, number
	return v, nil
}

// Resolve returns the version that NAME or NAME@N means now.
func Resolve(ctx context.Context, s store.Store, ref string) (Version, error) {
	name, number, err := ParseRef(ref)
	if err != nil {
		return Version{}, err
	}
	last, err := latest(ctx, s, name)
	if err != nil {
		return Version{}, err
	}
	if last == 0 {
		return Version{}, fmt.Errorf("%w: %s is not in %s", ErrNotFound, name, s)
	}
	v, err := read(ctx, s, name, cmp.Or(number, last))
	if errors.Is(err, store.ErrNotFound) {
		return v, fmt.Errorf("%w: %s (the latest is %s@%d)", ErrNotFound, ref, name, last)
	}
	return v, err
}

// Load returns the version that NAME or NAME@N means now, and its bundle.
func Load(ctx context.Context, s store.Store, ref string) (Version, []byte, error) {
	v, err := Resolve(ctx, s, ref)
	if err != nil {
		return v, nil, err
	}
	bundle, err := s.Get(ctx, v.bundleKey())
	if err != nil {
		return v, nil, fmt.Errorf("model %s: %w", v, err)
	}
	if Digest(bundle) != v.Digest {
		return v, nil, fmt.Errorf("model %s in %s is %w: its checksum does not match", v, s, store.ErrCorrupt)
	}
	return v, bundle, nil
}

// List returns every version of every model, by name and then number. An entry
// that is damaged has only those two.
func List(ctx context.Context, s store.Store) ([]Version, error) {
	found, err := list(ctx, s, "models/")
	if err != nil {
		return nil, err
	}
	var versions []Version
	for _, entry := range found {
		switch v, err := read(ctx, s, entry.Name, entry.Number); {
		case err == nil:
			versions = append(versions, v)
		case errors.Is(err, store.ErrCorrupt):
			versions = append(versions, entry)
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	return versions, nil
}

// Remove deletes every version of a name, and returns the highest one's number.
func Remove(ctx context.Context, s store.Store, name string) (int, error) {
	name, err := CleanName(name)
	if err != nil {
		return 0, err
	}
	found, err := list(ctx, s, folder(name))
	if err != nil {
		return 0, err
	}
	// Oldest first, and bundles last: if this stops half way, the name has not
	// moved, and every version that is left still works.
	for _, v := range found {
		if err := s.Delete(ctx, versionKey(name, v.Number)); err != nil {
			return 0, err
		}
	}
	if err := store.DeleteAll(ctx, s, folder(name)); err != nil {
		return 0, err
	}
	if len(found) == 0 {
		return 0, fmt.Errorf("%w: %s is not in %s", ErrNotFound, name, s)
	}
	return found[len(found)-1].Number, nil
}
