package registry

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"keymill/internal/store"
)

// Publisher adds a version to one name.
type Publisher struct {
	store store.Store
	name  string
	// base is the name's highest version when the work began.
	base int
}

// Prepare is called when a job starts, before it trains. It checks the name,
// notes where the name stands, and writes nothing.
func Prepare(ctx context.Context, s store.Store, name string) (Publisher, error) {
	name, err := CleanName(name)
	if err != nil {
		return Publisher{}, err
	}
	base, err := latest(ctx, s, name)
	return Publisher{s, name, base}, err
}

// Publish makes bundle the name's next version. If the name means these bytes
// already, or they have been published since Prepare or by an earlier run of
// the same job, it returns that version instead. So training again with nothing
// changed adds nothing, and a coordinator that wakes late does not move the name back.
func (p Publisher) Publish(ctx context.Context, bundle []byte, job string) (Version, error) {
	v := Version{Name: p.name, Digest: Digest(bundle), Size: len(bundle), Job: job}
	if err := p.store.Put(ctx, v.bundleKey(), bundle); err != nil {
		return Version{}, err
	}
	return p.add(ctx, v)
}

func (p Publisher) add(ctx context.Context, v Version) (Version, error) {
	last, err := latest(ctx, p.store, p.name)
	if err != nil {
		return Version{}, err
	}
	// Below the base only if the name has been removed meanwhile.
	if last < p.base {
		p.base = 0
	}
	for v.Number = 1; ; v.Number++ {
		if v.Number > last {
			if err := p.create(ctx, &v); !errors.Is(err, store.ErrExists) {
				return v, err
			}
		}
		other, err := read(ctx, p.store, p.name, v.Number)
		if err != nil && !store.IsLost(err) {
			return Version{}, err
		}
		// The same bytes need no new version if this job published them before it was
		// interrupted, if the name still means them, or if they came after Prepare.
		resumed := v.Job != "" && other.Job == v.Job && v.Restores == 0
		unchanged := other.Number == p.base && p.base == last
		if other.Digest == v.Digest && (other.Number > p.base || resumed || unchanged) {
			return other, nil
		}
	}
}

func (p Publisher) create(ctx context.Context, v *Version) error {
	v.Format, v.Published = versionFormat, time.Now().UTC().Truncate(time.Second)
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return p.store.Create(ctx, versionKey(v.Name, v.Number), append(data, '\n'))
}

// Use moves a name back to NAME@N, by adding a version with the same bundle.
// If the name means that bundle already, it returns the current version.
func Use(ctx context.Context, s store.Store, ref string) (Version, error) {
	old, _, err := Load(ctx, s, ref) // never move a name to a damaged bundle
	if err != nil {
		return Version{}, err
	}
	p, err := Prepare(ctx, s, old.Name)
	if err != nil {
		return Version{}, err
	}
	old.Restores = old.Number
	return p.add(ctx, old)
}
