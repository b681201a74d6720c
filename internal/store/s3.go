package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// openTimeout bounds the first contact, so that a wrong address fails quickly.
	openTimeout = 5 * time.Second
	// maxSinglePut is the most that S3 takes in one request.
	maxSinglePut = 5 << 30
)

// bucket keeps objects below a prefix of an S3 bucket.
type bucket struct {
	client       *minio.Client
	name, prefix string
	// selfHosted servers start with no buckets, so the first write makes ours.
	selfHosted bool
}

// OpenS3 is Open for an s3:// location, with settings that need not come from the environment.
func OpenS3(ctx context.Context, location string, config S3Config) (Store, error) {
	name, prefix, err := ParseS3URL(location)
	if err != nil {
		return nil, err
	}
	client, err := NewS3Client(config)
	if err != nil {
		return nil, err
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	b := bucket{client, name, prefix, config.Endpoint != ""}
	if err := b.probe(ctx); err != nil {
		return nil, fmt.Errorf("cannot open the store %s at %s: %w", b, client.EndpointURL(), err)
	}
	return b, nil
}

// probe reads with GET, because the answer to HEAD does not say what is wrong.
func (b bucket) probe(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	_, err := b.read(limited, identityKey)
	switch code := errorCode(err); {
	case code == minio.NoSuchKey, code == minio.NoSuchBucket && b.selfHosted:
		return nil
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		return fmt.Errorf("no answer in %v", openTimeout)
	}
	return err
}

func errorCode(err error) string {
	response, _ := errors.AsType[minio.ErrorResponse](err)
	return response.Code
}

func (b bucket) String() string { return strings.TrimSuffix("s3://"+b.name+"/"+b.prefix, "/") }

// do runs an operation through restarts of the server, and puts its error in
// the store's terms.
func (b bucket) do(ctx context.Context, key string, op func() error) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	err := RetryS3(ctx, op)
	switch errorCode(err) {
	case minio.NoSuchKey, minio.NoSuchBucket:
		return fmt.Errorf("%s in %s: %w", key, b, ErrNotFound)
	case minio.PreconditionFailed:
		return fmt.Errorf("%s in %s: %w", key, b, ErrExists)
	case "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded":
		return fmt.Errorf("%w in the store %s at %s: free some, or run 'coordinator gc'", ErrFull, b, b.client.EndpointURL())
	}
	if err != nil {
		return fmt.Errorf("%s in %s at %s: %w", key, b, b.client.EndpointURL(), err)
	}
	return nil
}

func (b bucket) Get(ctx context.Context, key string) (data []byte, err error) {
	err = b.do(ctx, key, func() error {
		data, err = b.read(ctx, key)
		return err
	})
	return data, err
}

// read uses the core client, whose one request reports a missing key at once.
func (b bucket) read(ctx context.Context, key string) ([]byte, error) {
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.prefix+key, minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data := bytes.NewBuffer(make([]byte, 0, max(info.Size, 0)+bytes.MinRead))
	_, err = io.Copy(data, body)
	return data.Bytes(), err
}

func (b bucket) Stat(ctx context.Context, key string) (info Info, err error) {
	err = b.do(ctx, key, func() error {
		object, err := b.client.StatObject(ctx, b.name, b.prefix+key, minio.StatObjectOptions{})
		info = Info{key, object.Size, object.LastModified}
		return err
	})
	return info, err
}

func (b bucket) Put(ctx context.Context, key string, data []byte) error {
	return b.do(ctx, key, func() error {
		return b.write(ctx, key, data, minio.PutObjectOptions{DisableMultipart: int64(len(data)) <= maxSinglePut})
	})
}

func (b bucket) Create(ctx context.Context, key string, data []byte) error {
	// The condition is atomic only for an upload in one part.
	options := minio.PutObjectOptions{DisableMultipart: true}
	options.SetMatchETagExcept("*")
	return b.do(ctx, key, func() error { return b.write(ctx, key, data, options) })
}

func (b bucket) write(ctx context.Context, key string, data []byte, options minio.PutObjectOptions) error {
	// An MD5 guards the bytes in transit for less than signing each chunk costs.
	options.SendContentMd5, options.DisableContentSha256 = true, true
	put := func() error {
		_, err := b.client.PutObject(ctx, b.name, b.prefix+key, bytes.NewReader(data), int64(len(data)), options)
		return err
	}
	err := put()
	if errorCode(err) != minio.NoSuchBucket || !b.selfHosted {
		return err
	}
	err = b.client.MakeBucket(ctx, b.name, minio.MakeBucketOptions{})
	if code := errorCode(err); err != nil && code != minio.BucketAlreadyOwnedByYou && code != minio.BucketAlreadyExists {
		return fmt.Errorf("the bucket does not exist, and cannot be made: %w", err)
	}
	return put()
}

func (b bucket) Delete(ctx context.Context, key string) error {
	err := b.do(ctx, key, func() error {
		return b.client.RemoveObject(ctx, b.name, b.prefix+key, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func (b bucket) List(ctx context.Context, prefix string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		if err := checkPrefix(prefix); err != nil {
			yield(Info{}, err)
			return
		}
		options := minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}
		err := RetryS3(ctx, func() error {
			for object := range b.client.ListObjectsIter(ctx, b.name, options) {
				if object.Err != nil {
					return object.Err
				}
				options.StartAfter = object.Key
				key := strings.TrimPrefix(object.Key, b.prefix)
				if CheckKey(key) == nil && !yield(Info{key, object.Size, object.LastModified}, nil) {
					return nil
				}
			}
			return ctx.Err() // a cancelled listing ends as if it were complete
		})
		if err != nil && errorCode(err) != minio.NoSuchBucket {
			yield(Info{}, fmt.Errorf("listing %s in %s at %s: %w", prefix, b, b.client.EndpointURL(), err))
		}
	}
}
