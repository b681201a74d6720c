package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
)

// maxSinglePut is the most that S3 takes in one request.
const maxSinglePut = 5 << 30

// s3Store keeps objects below a prefix of a bucket.
type s3Store struct {
	bucket *Bucket
	prefix string
	// conditional is set once the server has been seen to honour If-None-Match.
	conditional atomic.Bool
}

// OpenS3 is Open for an s3:// location, with settings that need not come from the environment.
func OpenS3(ctx context.Context, location string, config S3Config) (Store, error) {
	name, prefix, err := ParseS3URL(location)
	if err != nil {
		return nil, err
	}
	b, err := NewBucket(ctx, name, config)
	if err != nil {
		return nil, err
	}
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	s := &s3Store{bucket: b, prefix: prefix}
	s.conditional.Store(!b.SelfHosted())
	// This is a GET, because the answer to HEAD does not say what is wrong.
	err = b.Connect(ctx, func(ctx context.Context) error {
		_, err := b.Read(ctx, prefix+identityKey, minio.GetObjectOptions{})
		return err
	})
	if code := Response(err).Code; code == minio.AccessDenied && b.options.Creds != nil {
		err = fmt.Errorf("%w; a store also needs s3:ListBucket, s3:PutObject and s3:DeleteObject", err)
	} else if err == nil || code == minio.NoSuchKey || code == minio.NoSuchBucket && b.SelfHosted() {
		return s, nil
	}
	return nil, fmt.Errorf("cannot open the store %s at %s: %w", s, b.Endpoint(), err)
}

func (s *s3Store) String() string {
	return strings.TrimSuffix("s3://"+s.bucket.Name+"/"+s.prefix, "/")
}

// do runs an operation on a key's object, and says in its error where that is.
func (s *s3Store) do(key string, op func(object string) error) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	switch err := op(s.prefix + key); {
	case err == nil:
		return nil
	case errors.Is(err, ErrFull):
		return fmt.Errorf("%w in the store %s at %s: free some, or run 'coordinator gc'", ErrFull, s, s.bucket.Endpoint())
	default:
		return fmt.Errorf("%s in %s at %s: %w", key, s, s.bucket.Endpoint(), err)
	}
}

func (s *s3Store) Get(ctx context.Context, key string) (data []byte, err error) {
	err = s.do(key, func(object string) error {
		data, err = s.bucket.Read(ctx, object, minio.GetObjectOptions{})
		return err
	})
	return data, err
}

func (s *s3Store) Stat(ctx context.Context, key string) (info Info, err error) {
	err = s.do(key, func(object string) error {
		found, err := s.bucket.Stat(ctx, object)
		info = Info{key, found.Size, found.LastModified}
		return err
	})
	return info, err
}

func (s *s3Store) Put(ctx context.Context, key string, data []byte) error {
	return s.write(ctx, key, data, minio.PutObjectOptions{DisableMultipart: int64(len(data)) <= maxSinglePut})
}

func (s *s3Store) Create(ctx context.Context, key string, data []byte) error {
	return s.write(ctx, key, data, ifAbsent())
}

func ifAbsent() minio.PutObjectOptions {
	// The condition is atomic only for an upload in one part.
	options := minio.PutObjectOptions{DisableMultipart: true}
	options.SetMatchETagExcept("*")
	return options
}

func (s *s3Store) write(ctx context.Context, key string, data []byte, options minio.PutObjectOptions) error {
	return s.do(key, func(object string) error {
		if err := s.checkConditional(ctx); err != nil {
			return err
		}
		return s.bucket.Write(ctx, object, bytes.NewReader(data), int64(len(data)), options)
	})
}

// checkConditional creates one object twice, and requires that the server
// refuses. Some servers overwrite instead, and report success.
func (s *s3Store) checkConditional(ctx context.Context) error {
	if s.conditional.Load() {
		return nil
	}
	object := s.prefix + PartialPrefix + rand.Text()
	defer func() { _ = s.bucket.Delete(ctx, object) }() // gc gets what this misses
	for range 2 {
		switch err := s.bucket.Write(ctx, object, strings.NewReader("test"), 4, ifAbsent()); {
		case errors.Is(err, ErrExists):
			s.conditional.Store(true)
			return nil
		case err != nil && Response(err).Code != minio.NotImplemented:
			return err
		}
	}
	return fmt.Errorf("%w: upgrade it, or keep the store in a folder or on another server", ErrNoConditionalWrites)
}

func (s *s3Store) Delete(ctx context.Context, key string) error {
	return s.do(key, func(object string) error { return s.bucket.Delete(ctx, object) })
}

func (s *s3Store) List(ctx context.Context, prefix string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		if err := checkPrefix(prefix); err != nil {
			yield(Info{}, err)
			return
		}
		for object, err := range s.bucket.List(ctx, minio.ListObjectsOptions{Prefix: s.prefix + prefix, Recursive: true}) {
			if err != nil && !errors.Is(err, ErrNotFound) {
				yield(Info{}, fmt.Errorf("listing %s in %s at %s: %w", prefix, s, s.bucket.Endpoint(), err))
			}
			key := strings.TrimPrefix(object.Key, s.prefix)
			if err != nil || CheckKey(key) == nil && !yield(Info{key, object.Size, object.LastModified}, nil) {
				return
			}
		}
	}
}
