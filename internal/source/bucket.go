package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"keymill/internal/doc"
	"keymill/internal/store"
)

// IsS3 reports whether a location is an s3:// address.
func IsS3(location string) bool {
	return len(location) >= 5 && strings.EqualFold(location[:5], "s3://")
}

// firstContact bounds the check of an input, so that a wrong address fails quickly.
const firstContact = 5 * time.Second

// place is an s3:// input: one object, or else a prefix.
type place struct {
	client         *minio.Client
	bucket, prefix string
	object         *doc.Object
}

// locate finds what an s3:// input names. As with the AWS command line's
// recursive copy, "papers" is the folder "papers/", and not "papers-old/" too.
func (l *lister) locate(input string) (place, error) {
	bucket, key, err := store.ParseS3URL(input)
	if err != nil {
		return place{}, err
	}
	client, err := l.fetcher.client()
	if err != nil {
		return place{}, err
	}
	ctx, cancel := context.WithTimeout(l.ctx, firstContact)
	defer cancel()
	p := place{client: client, bucket: bucket, prefix: key}
	if key != "" && !strings.HasSuffix(key, "/") {
		if p.object = p.stat(ctx, key); p.object != nil {
			return p, nil
		}
		p.prefix += "/"
	}
	err = errors.New("no such object or prefix")
	for info := range client.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Prefix: p.prefix, MaxKeys: 1}) {
		err = info.Err
		break
	}
	if err != nil && ctx.Err() != nil && l.ctx.Err() == nil {
		err = fmt.Errorf("no answer in %v", firstContact)
	}
	if err != nil {
		return place{}, fmt.Errorf("input %s at %s: %w", input, client.EndpointURL(), err)
	}
	return p, nil
}

func (p place) stat(ctx context.Context, key string) *doc.Object {
	info, err := p.client.StatObject(ctx, p.bucket, key, minio.StatObjectOptions{})
	if err != nil {
		return nil
	}
	return &doc.Object{Bucket: p.bucket, Key: key, ETag: info.ETag, Size: info.Size}
}

// walk visits the objects below the prefix in key order, and goes on where it
// was if the server restarts.
func (p place) walk(ctx context.Context, visit func(*doc.Object) error) error {
	options := minio.ListObjectsOptions{Prefix: p.prefix, Recursive: true}
	var stopped error
	err := store.RetryS3(ctx, func() error {
		for info := range p.client.ListObjectsIter(ctx, p.bucket, options) {
			if info.Err != nil {
				return info.Err
			}
			options.StartAfter = info.Key
			if strings.HasSuffix(info.Key, "/") { // a console's marker for a folder
				continue
			}
			if stopped = visit(&doc.Object{Bucket: p.bucket, Key: info.Key, ETag: info.ETag, Size: info.Size}); stopped != nil {
				return nil
			}
		}
		return ctx.Err() // a cancelled listing ends as if it were complete
	})
	if err != nil {
		return fmt.Errorf("listing s3://%s/%s at %s: %w", p.bucket, p.prefix, p.client.EndpointURL(), err)
	}
	return stopped
}

func (l *lister) bucket(p place) error {
	if p.object != nil {
		f := l.objectFile(p.object, path.Base(p.object.Key))
		return l.named(f, func(ext string) *file {
			o := p.stat(l.ctx, strings.TrimSuffix(p.object.Key, path.Ext(p.object.Key))+ext)
			if o == nil {
				return nil
			}
			return new(l.objectFile(o, path.Base(o.Key)))
		})
	}
	excluded := strings.TrimSuffix(l.Exclude, "/") + "/"
	if strings.HasPrefix("s3://"+p.bucket+"/"+p.prefix, excluded) {
		excluded = "\x00" // the input lies inside the output, not the reverse
	}
	files := l.newGroup(true)
	err := p.walk(l.ctx, func(o *doc.Object) error {
		f := l.objectFile(o, strings.TrimLeft(strings.TrimPrefix(o.Key, p.prefix), "/"))
		if strings.HasPrefix(f.source+"/", excluded) || l.passOver(f.path, f.source) {
			return nil
		}
		return files.add(f)
	})
	if err != nil {
		return err
	}
	return files.flush()
}

func (l *lister) objectFile(o *doc.Object, below string) file {
	return file{path: below, source: "s3://" + o.Bucket + "/" + o.Key, size: o.Size, object: o,
		open: func() (io.ReadCloser, error) {
			blocks := &blockReader{ctx: l.ctx, fetcher: l.fetcher, object: o}
			return objectReader{io.NewSectionReader(blocks, 0, o.Size)}, nil
		}}
}

type objectReader struct{ *io.SectionReader }

func (objectReader) Close() error { return nil }

// blockReader reads an object in ranges, which grow while the reads are
// sequential. So a broken connection costs one range and not the whole tarball.
type blockReader struct {
	ctx     context.Context
	fetcher *Fetcher
	object  *doc.Object
	start   int64
	block   []byte
}

const minBlock, maxBlock = 64 << 10, 8 << 20

func (r *blockReader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at, end := offset+int64(n), r.start+int64(len(r.block))
		if at < r.start || at >= end {
			size := int64(minBlock)
			if at == end {
				size = min(max(2*int64(len(r.block)), minBlock), maxBlock)
			}
			r.start = at
			if r.block, err = r.fetcher.read(r.ctx, r.object, at, min(size, r.object.Size-at)); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], r.block[at-r.start:])
	}
	return n, nil
}
