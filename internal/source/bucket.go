package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"keymill/internal/doc"
	"keymill/internal/format"
	"keymill/internal/format/archive"
	"keymill/internal/store"
	"keymill/internal/support/parallel"
)

// IsS3 reports whether a location is an s3:// address.
func IsS3(location string) bool {
	return len(location) >= 5 && strings.EqualFold(location[:5], "s3://")
}

// s3Input is an s3:// input: one object, or else a prefix.
type s3Input struct {
	bucket        *store.Bucket
	requesterPays bool
	prefix        string
	object        *doc.Object
}

// locate finds what an s3:// input names.
func (l *lister) locate(input string) (s3Input, error) {
	name, key, err := store.ParseS3URL(input)
	if err != nil {
		return s3Input{}, err
	}
	p := s3Input{requesterPays: l.RequesterPays}
	if p.bucket, err = l.fetcher.bucket(l.ctx, bucketName{name, l.RequesterPays}); err != nil {
		return s3Input{}, err
	}
	err = p.bucket.Connect(l.ctx, func(ctx context.Context) error { return p.find(ctx, key) })
	if errors.Is(err, store.ErrDenied) && !l.RequesterPays {
		err = doc.Advise(err, doc.SettingRequesterPays)
	}
	if err != nil {
		return s3Input{}, fmt.Errorf("input %s at %s: %w", input, p.bucket.Endpoint(), err)
	}
	return p, nil
}

// find sets the object or the prefix that a key names. As with the AWS command
// line's recursive copy, "papers" is the folder "papers/", and not "papers-old/" too.
func (p *s3Input) find(ctx context.Context, key string) error {
	var statErr error
	if p.prefix = key; key != "" && !strings.HasSuffix(key, "/") {
		p.prefix += "/"
		p.object, statErr = p.stat(ctx, key)
		// Some tools mark a folder with an empty object, and a policy may allow only the prefix.
		if p.object != nil && p.object.Size > 0 || statErr != nil && !errors.Is(statErr, store.ErrDenied) {
			return statErr
		}
	}
	for _, err := range p.bucket.List(ctx, minio.ListObjectsOptions{Prefix: p.prefix, MaxKeys: 1}) {
		if p.object != nil && errors.Is(err, store.ErrDenied) {
			return nil
		}
		p.object = nil
		return err
	}
	if p.object != nil {
		return nil
	}
	return cmp.Or(statErr, errors.New("no such object or prefix"))
}

// stat returns nil only if the server says that there is no such object.
func (p s3Input) stat(ctx context.Context, key string) (*doc.Object, error) {
	info, err := p.bucket.Stat(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // absence is an answer
	} else if err != nil {
		return nil, err
	}
	return p.objectOf(info), nil
}

func (p s3Input) objectOf(info minio.ObjectInfo) *doc.Object {
	return &doc.Object{Bucket: p.bucket.Name, Key: info.Key, ETag: info.ETag, Size: info.Size, RequesterPays: p.requesterPays}
}

// walk visits the objects below the prefix in key order, until visit returns false.
func (p s3Input) walk(ctx context.Context, visit func(*doc.Object) bool) error {
	for info, err := range p.bucket.List(ctx, minio.ListObjectsOptions{Prefix: p.prefix, Recursive: true}) {
		if err != nil {
			return fmt.Errorf("listing s3://%s/%s at %s: %w", p.bucket.Name, p.prefix, p.bucket.Endpoint(), err)
		}
		isFolderMarker := strings.HasSuffix(info.Key, "/") // as a console makes them
		if !isFolderMarker && !visit(p.objectOf(info)) {
			break
		}
	}
	return nil
}

// object lists an object that the user named.
func (l *lister) object(p s3Input) {
	l.named(l.objectFile(p.object, path.Base(p.object.Key)), func(ext string) *file {
		key := strings.TrimSuffix(p.object.Key, path.Ext(p.object.Key)) + ext
		o, err := p.stat(l.ctx, key)
		if err != nil { // it may be there, so reading it fails
			return &file{path: path.Base(key), source: "s3://" + p.bucket.Name + "/" + key, open: func() (io.ReadCloser, error) { return nil, err }}
		}
		if o == nil {
			return nil
		}
		return new(l.objectFile(o, path.Base(o.Key)))
	})
}

// headFetchers is how many objects' first bytes are fetched at once.
const headFetchers = 64

// prefix lists the objects below a prefix.
func (l *lister) prefix(p s3Input) {
	excluded := strings.TrimSuffix(l.Exclude, "/") + "/"
	if strings.HasPrefix("s3://"+p.bucket.Name+"/"+p.prefix, excluded) {
		excluded = "\x00" // the input lies inside the output, not the reverse
	}
	var err error
	objects := func(yield func(file) bool) {
		err = p.walk(l.ctx, func(o *doc.Object) bool {
			f := l.objectFile(o, strings.TrimLeft(strings.TrimPrefix(o.Key, p.prefix), "/"))
			return strings.HasPrefix(f.source+"/", excluded) || yield(f)
		})
	}
	files := l.newGroup(true)
	for f := range parallel.InOrder(headFetchers, objects, l.withHead) {
		if l.stopped() {
			break
		} else if !l.passOver(f.path, f.source) {
			files.add(f)
		}
	}
	l.stop(err)
	files.flush()
}

// withHead fetches an object's first bytes, which show whether it is one paper or an export of many.
// That is done ahead of the listing, since one request after another would leave the workers idle.
func (l *lister) withHead(f file) file {
	isHidden := strings.Contains("/"+f.path, "/.")
	if !isHidden && l.wanted(f.source) && f.ext() != sidecarExt && archive.Of(f.path) == nil && !format.NameDecides(f.path) {
		// After an error the listing reads the object itself, and reports it.
		f.head, _ = l.fetcher.read(l.ctx, f.object, 0, min(f.size, format.HeadBytes))
	}
	return f
}

func (l *lister) objectFile(o *doc.Object, below string) file {
	return file{path: below, source: "s3://" + o.Bucket + "/" + o.Key, size: o.Size, object: o,
		open: func() (io.ReadCloser, error) {
			blocks := &blockReader{ctx: l.ctx, fetcher: l.fetcher, object: o}
			return sectionFile{io.NewSectionReader(blocks, 0, o.Size)}, nil
		}}
}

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
