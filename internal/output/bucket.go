package output

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"keymill/internal/store"
)

// firstContact bounds the first request, so that a wrong address fails quickly.
const firstContact = 5 * time.Second

// bucket is a prefix on the server that the AWS_* variables name.
type bucket struct {
	ctx          context.Context
	client       *minio.Client
	name, prefix string
}

// openBucket makes a missing bucket, if it is for writing and on a self-hosted server.
func openBucket(ctx context.Context, location string, writing bool) (*bucket, error) {
	name, prefix, err := store.ParseS3URL(location)
	if err != nil {
		return nil, err
	}
	config := store.AWSConfig(os.Getenv)
	client, err := store.NewS3Client(config)
	if err != nil {
		return nil, err
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	limited, cancel := context.WithTimeout(ctx, firstContact)
	defer cancel()
	for info := range client.ListObjectsIter(limited, name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: 1}) {
		err = info.Err
		break
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchBucket {
		if !writing {
			err = fmt.Errorf("bucket %s: %w", name, fs.ErrNotExist)
		} else if config.Endpoint != "" {
			err = client.MakeBucket(limited, name, minio.MakeBucketOptions{})
		}
	}
	if limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("no answer in %v", firstContact)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", client.EndpointURL(), err)
	}
	return &bucket{ctx, client, name, prefix}, nil
}

// do runs an operation on a file through restarts of the server.
func (b *bucket) do(name string, op func(key string) error) error {
	err := store.RetryS3(b.ctx, func() error { return op(b.prefix + name) })
	if response, _ := errors.AsType[minio.ErrorResponse](err); response.Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	if err != nil {
		return fmt.Errorf("s3://%s/%s%s at %s: %w", b.name, b.prefix, name, b.client.EndpointURL(), err)
	}
	return nil
}

func (b *bucket) read(name string) (data []byte, err error) {
	err = b.do(name, func(key string) error {
		body, _, _, err := minio.Core{Client: b.client}.GetObject(b.ctx, b.name, key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		data, err = io.ReadAll(body)
		return err
	})
	return data, err
}

// splitObject opens the bucket and prefix of one object.
func splitObject(ctx context.Context, location string, writing bool) (b *bucket, name string, err error) {
	cut := strings.LastIndex(location, "/")
	b, err = openBucket(ctx, location[:cut], writing)
	return b, location[cut+1:], err
}

func (b *bucket) open(name string) (body io.ReadCloser, err error) {
	err = b.do(name, func(key string) (err error) {
		body, _, _, err = minio.Core{Client: b.client}.GetObject(b.ctx, b.name, key, minio.GetObjectOptions{})
		return err
	})
	return body, err
}

func (b *bucket) write(name string, data []byte, _ bool) error {
	return b.upload(name, bytes.NewReader(data), int64(len(data)))
}

func (b *bucket) upload(name string, r io.ReaderAt, size int64) error {
	return b.do(name, func(key string) error {
		options := minio.PutObjectOptions{SendContentMd5: true, DisableContentSha256: true}
		_, err := b.client.PutObject(b.ctx, b.name, key, io.NewSectionReader(r, 0, size), size, options)
		return err
	})
}

func (b *bucket) remove(name string) error {
	return b.do(name, func(key string) error {
		return b.client.RemoveObject(b.ctx, b.name, key, minio.RemoveObjectOptions{})
	})
}

func (b *bucket) list(folder string) (map[string]int64, error) {
	if folder != "" {
		folder += "/"
	}
	sizes := map[string]int64{}
	return sizes, b.do(folder, func(prefix string) error {
		for info := range b.client.ListObjectsIter(b.ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
			if info.Err != nil {
				return info.Err
			}
			sizes[strings.TrimPrefix(info.Key, prefix)] = info.Size
		}
		return b.ctx.Err() // a cancelled listing ends as if it were complete
	})
}

func (*bucket) close() {}
