package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"

	"github.com/minio/minio-go/v7"

	"keymill/internal/doc"
	"keymill/internal/store"
)

// Fetcher reads the objects that items refer to, from the server that the
// AWS_* variables name. It is safe for concurrent use.
type Fetcher struct {
	mu      sync.Mutex
	buckets map[bucketName]*store.Bucket
}

type bucketName struct {
	name          string
	requesterPays bool
}

// NewFetcher returns a fetcher that reads its settings when first needed.
func NewFetcher() *Fetcher { return &Fetcher{buckets: map[bucketName]*store.Bucket{}} }

func (f *Fetcher) bucket(ctx context.Context, name bucketName) (*store.Bucket, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if b := f.buckets[name]; b != nil {
		return b, nil
	}
	config := store.AWSConfig(os.Getenv)
	config.RequesterPays = name.requesterPays
	b, err := store.NewBucket(ctx, name.name, config)
	if err == nil {
		f.buckets[name] = b
	}
	return b, err
}

// Fetch returns the item with its Data in place. An object that is gone,
// changed or forbidden is the item's Problem. An error means that the server
// cannot be used at all, which is no fault of the document.
func (f *Fetcher) Fetch(ctx context.Context, item doc.Item) (doc.Item, error) {
	o := item.Object
	if o == nil {
		return item, nil
	}
	item.Object = nil
	if o.Size < 0 || o.Size > MaxDocument {
		item.Problem = errTooLarge.Error()
		return item, nil
	}
	var err error
	item.Data, err = f.read(ctx, o, 0, o.Size)
	switch response := store.Response(err); {
	case response.StatusCode == http.StatusPreconditionFailed:
		item.Problem = "the object changed after it was listed"
	case response.Code == minio.NoSuchKey, response.Code == minio.AccessDenied, response.Code == "InvalidObjectState":
		item.Problem = "cannot read the object: " + errors.Unwrap(err).Error()
	case err != nil:
		return item, fmt.Errorf("fetching %s: %w", item.Source, err)
	}
	return item, nil
}

// read returns a range of the version of an object that was listed.
func (f *Fetcher) read(ctx context.Context, o *doc.Object, start, size int64) ([]byte, error) {
	b, err := f.bucket(ctx, bucketName{o.Bucket, o.RequesterPays})
	if err != nil || size == 0 {
		return nil, err
	}
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetMatchETag(o.ETag), options.SetRange(start, start+size-1)); err != nil {
		return nil, err
	}
	data, err := b.Read(ctx, o.Key, options)
	if err == nil && int64(len(data)) != size {
		err = fmt.Errorf("the server sent %d bytes for a range of %d", len(data), size)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Endpoint(), err)
	}
	return data, nil
}
