package store

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/minio/minio-go/v7"
)

// get uses the core client, which makes one request and reports a missing key at once.
func (b *Bucket) get(ctx context.Context, client *minio.Client, key string, options minio.GetObjectOptions) (io.ReadCloser, minio.ObjectInfo, error) {
	b.addHeaders(&options)
	body, info, _, err := minio.Core{Client: client}.GetObject(ctx, b.Name, key, options)
	return body, info, err
}

// Read returns an object, or the range of it that options name.
func (b *Bucket) Read(ctx context.Context, key string, options minio.GetObjectOptions) (data []byte, err error) {
	err = b.do(ctx, "s3:GetObject", func(client *minio.Client) error {
		body, info, err := b.get(ctx, client, key, options)
		if err != nil {
			return err
		}
		defer body.Close()
		buffer := bytes.NewBuffer(make([]byte, 0, max(info.Size, 0)+bytes.MinRead))
		_, err = io.Copy(buffer, body)
		data = buffer.Bytes()
		return err
	})
	return data, err
}

// Open streams an object. If the connection breaks or stalls, reading goes on
// from the same byte of the same version.
func (b *Bucket) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	d := &download{ctx: ctx, bucket: b, key: key}
	if err := b.do(ctx, "s3:GetObject", d.request); err != nil {
		return nil, err
	}
	return d, nil
}

type download struct {
	ctx       context.Context
	bucket    *Bucket
	key, etag string
	offset    int64
	body      io.ReadCloser
	broken    bool
}

// request asks for what has not been read yet.
func (d *download) request(client *minio.Client) error {
	var options minio.GetObjectOptions
	if d.offset > 0 {
		if err := errors.Join(options.SetMatchETag(d.etag), options.SetRange(d.offset, 0)); err != nil {
			return err
		}
	}
	body, info, err := d.bucket.get(d.ctx, client, d.key, options)
	if err == nil {
		d.body, d.etag, d.broken = body, info.ETag, false
	}
	return err
}

func (d *download) Read(p []byte) (n int, err error) {
	err = d.bucket.do(d.ctx, "s3:GetObject", func(client *minio.Client) (err error) {
		if d.broken {
			if err := d.request(client); err != nil {
				return err
			}
		}
		n, err = d.body.Read(p)
		d.offset += int64(n)
		if d.broken = temporary(err); d.broken {
			d.body.Close()
			if n > 0 {
				return nil
			}
		}
		return err
	})
	return n, err
}

func (d *download) Close() error { return d.body.Close() }
