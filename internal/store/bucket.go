package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"keymill/internal/support/retry"
)

// outageLimit is how long a server may be away before an operation fails.
const outageLimit = 5 * time.Minute

// Bucket is an S3 bucket, whose keys may be any text. It serves the store, the
// inputs and the outputs. Its methods outlast restarts and stalled connections,
// and find the bucket's region. Their errors wrap ErrNotFound, ErrExists,
// ErrDenied or ErrFull where one fits, and also the server's minio.ErrorResponse.
type Bucket struct {
	Name string

	endpoint      *url.URL
	options       minio.Options
	requesterPays bool
	client        atomic.Pointer[regionalClient]
}

// regionalClient is a client that signs for one region.
type regionalClient struct {
	*minio.Client
	region string
}

// NewBucket prepares to use a bucket. It contacts no server.
func NewBucket(ctx context.Context, name string, c S3Config) (*Bucket, error) {
	transport, err := c.transport()
	if err != nil {
		return nil, err
	}
	keys, err := c.credentials(ctx, transport)
	if err != nil {
		return nil, err
	}
	if c.Endpoint == "" {
		c.Endpoint, c.Region = "s3.amazonaws.com", cmp.Or(c.Region, "us-east-1")
	}
	if !strings.Contains(c.Endpoint, "://") {
		c.Endpoint = "https://" + c.Endpoint
	}
	endpoint, err := url.Parse(c.Endpoint)
	if err != nil || endpoint.User != nil || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" ||
		endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		// The address is not repeated, as it may hold a password.
		return nil, errors.New("the S3 endpoint must be http://HOST:PORT or https://HOST:PORT, with no path, user or password")
	}
	b := &Bucket{
		Name: name, endpoint: endpoint, requesterPays: c.RequesterPays,
		options: minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Transport: askFirst{transport}, MaxRetries: 1},
	}
	if log, ok := ctx.Value(loggerKey{}).(*slog.Logger); ok {
		b.options.Transport = &watchedTransport{next: b.options.Transport, log: log}
	}
	return b, b.useRegion(c.Region)
}

func (b *Bucket) useRegion(region string) error {
	options := b.options
	options.Region = region
	client, err := minio.New(b.endpoint.Host, &options)
	if err == nil {
		b.client.Store(&regionalClient{client, region})
	}
	return err
}

// Endpoint returns the server's URL.
func (b *Bucket) Endpoint() string { return b.endpoint.Scheme + "://" + b.endpoint.Host }

// SelfHosted reports whether the server is not Amazon's. Such a server starts
// with no buckets, so Write makes the bucket if need be.
func (b *Bucket) SelfHosted() bool { return !s3utils.IsAmazonEndpoint(*b.endpoint) }

// connectingKey marks the context of Connect, which does the retrying itself.
type connectingKey struct{}

// Connect runs the first calls of the bucket's methods. It waits for the server
// only for retry.ConnectTimeout, so that a wrong address fails quickly.
func (b *Bucket) Connect(ctx context.Context, calls func(context.Context) error) error {
	return retry.Connect(context.WithValue(ctx, connectingKey{}, true), temporary, calls)
}

// do runs a request through outages and changes of region. action is the
// permission that it needs, which is named if the request is denied.
func (b *Bucket) do(ctx context.Context, action string, request func(*minio.Client) error) error {
	inRegion := func() error {
		client := b.client.Load()
		err := request(client.Client)
		if r := Response(err); r.Region != "" && r.Region != client.region && r.StatusCode <= http.StatusForbidden && b.useRegion(r.Region) == nil {
			return request(b.client.Load().Client)
		}
		return err
	}
	if ctx.Value(connectingKey{}) != nil {
		return b.explain(inRegion(), action)
	}
	return b.explain(retry.For(ctx, outageLimit, temporary, inRegion), action)
}

// Response returns the server's answer that an error wraps, or the zero value.
func Response(err error) minio.ErrorResponse {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response
}

// bucketError is a server's error that is also one of the store's.
type bucketError struct {
	error
	kind error
}

func (e bucketError) Unwrap() []error { return []error{e.error, e.kind} }

func (b *Bucket) explain(err error, action string) error {
	switch Response(err).Code {
	case minio.NoSuchKey, minio.NoSuchBucket:
		return bucketError{err, ErrNotFound}
	case minio.PreconditionFailed:
		return bucketError{err, ErrExists}
	case "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded":
		return bucketError{err, ErrFull}
	case minio.AccessDenied:
		why := "the request needs the permission " + action
		if b.options.Creds == nil {
			why = "the request was unsigned, as no AWS credentials were found: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
		}
		return bucketError{fmt.Errorf("%w (%s)", err, why), ErrDenied}
	}
	return err
}

// addHeaders sets the headers that every read carries.
func (b *Bucket) addHeaders(options interface{ Set(key, value string) }) {
	if b.requesterPays {
		options.Set("x-amz-request-payer", "requester")
	}
}

// Stat describes an object. Without s3:ListBucket, a missing one is ErrDenied.
func (b *Bucket) Stat(ctx context.Context, key string) (info minio.ObjectInfo, err error) {
	var options minio.StatObjectOptions
	b.addHeaders(&options)
	err = b.do(ctx, "s3:GetObject, and s3:ListBucket to learn that an object is missing", func(client *minio.Client) (err error) {
		info, err = client.StatObject(ctx, b.Name, key, options)
		return err
	})
	return info, err
}

// Write stores the first size bytes of content as an object.
func (b *Bucket) Write(ctx context.Context, key string, content io.ReaderAt, size int64, options minio.PutObjectOptions) error {
	// An MD5 guards the bytes in transit for less than signing each chunk costs.
	options.SendContentMd5, options.DisableContentSha256 = true, true
	put := func(client *minio.Client) error {
		_, err := client.PutObject(ctx, b.Name, key, io.NewSectionReader(content, 0, size), size, options)
		return err
	}
	err := b.do(ctx, "s3:PutObject", put)
	if Response(err).Code != minio.NoSuchBucket || !b.SelfHosted() {
		return err
	}
	if err := b.Make(ctx); err != nil {
		return err
	}
	return b.do(ctx, "s3:PutObject", put)
}

// Make creates the bucket, unless another process just has.
func (b *Bucket) Make(ctx context.Context) error {
	err := b.do(ctx, "s3:CreateBucket", func(client *minio.Client) error { return client.MakeBucket(ctx, b.Name, minio.MakeBucketOptions{}) })
	if code := Response(err).Code; err != nil && code != minio.BucketAlreadyOwnedByYou && code != minio.BucketAlreadyExists {
		return fmt.Errorf("the bucket does not exist, and cannot be made: %w", err)
	}
	return nil
}

// Delete removes an object. An absent one is no error.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	err := b.do(ctx, "s3:DeleteObject", func(client *minio.Client) error {
		return client.RemoveObject(ctx, b.Name, key, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// List yields objects in key order, and goes on where it was after an outage.
// An error ends the sequence.
func (b *Bucket) List(ctx context.Context, options minio.ListObjectsOptions) iter.Seq2[minio.ObjectInfo, error] {
	b.addHeaders(&options)
	return func(yield func(minio.ObjectInfo, error) bool) {
		options := options
		for ended := false; !ended; {
			// After a failure that follows some progress, do is called afresh. So its time limit
			// applies to each outage, and a listing of hours outlasts any number of short ones.
			err := b.do(ctx, "s3:ListBucket", func(client *minio.Client) error {
				start := options.StartAfter
				for object := range client.ListObjectsIter(ctx, b.Name, options) {
					if object.Err != nil && options.StartAfter != start {
						return nil
					} else if object.Err != nil {
						return object.Err
					}
					if options.StartAfter = max(options.StartAfter, object.Key); !yield(object, nil) {
						ended = true
						return nil
					}
				}
				ended = true
				return ctx.Err() // a cancelled listing ends as if it were complete
			})
			if err != nil {
				yield(minio.ObjectInfo{}, err)
				return
			}
		}
	}
}
