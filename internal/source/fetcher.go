package source

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	client func() (*minio.Client, error)
}

// NewFetcher returns a fetcher that reads its settings when first needed.
func NewFetcher() *Fetcher {
	return &Fetcher{sync.OnceValues(func() (*minio.Client, error) { return store.NewS3Client(store.AWSConfig(os.Getenv)) })}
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
	response, _ := errors.AsType[minio.ErrorResponse](err)
	switch {
	case response.StatusCode == http.StatusPreconditionFailed:
		item.Problem = "the object changed after it was listed"
	case response.Code == minio.NoSuchKey, response.Code == minio.AccessDenied, response.Code == "InvalidObjectState":
		item.Problem = "cannot read the object: " + response.Error()
	case err != nil:
		return item, fmt.Errorf("fetching %s: %w", item.Source, err)
	}
	return item, nil
}

// read returns a range of the version of an object that was listed.
func (f *Fetcher) read(ctx context.Context, o *doc.Object, start, size int64) ([]byte, error) {
	client, err := f.client()
	if err != nil || size == 0 {
		return nil, err
	}
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetMatchETag(o.ETag), options.SetRange(start, start+size-1)); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	err = store.RetryS3(ctx, func() error {
		body, _, _, err := minio.Core{Client: client}.GetObject(ctx, o.Bucket, o.Key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		_, err = io.ReadFull(body, data)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", client.EndpointURL(), err)
	}
	return data, nil
}
