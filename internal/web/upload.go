package web

import (
	"bytes"
	"io"
	"net/http"

	"keymill/internal/format"
	"keymill/internal/format/archive"
)

// upload is a document in bytes. A bare body has no name.
type upload struct {
	name string
	data []byte
}

// uploadExtensions are those of the formats and the compressions.
func uploadExtensions() []string {
	extensions := format.Extensions()
	for _, kind := range archive.Kinds {
		if kind.Decompress != nil {
			extensions = append(extensions, kind.Extensions[0])
		}
	}
	return extensions
}

// innerName is the name without a compression's extension. One that then has
// none, such as 2004.14974, gets .txt, for which the parser goes by the content.
func (u *upload) innerName() string {
	name := archive.TrimCompression(u.name)
	if !format.HasExtension(name) {
		name += ".txt"
	}
	return name
}

// decompress replaces compressed data by what it holds, which has the same limit as a body.
func (u *upload) decompress() error {
	kind := archive.Detect(u.data)
	if kind == nil || kind.Decompress == nil {
		return nil
	}
	inner, err := kind.Decompress(bytes.NewReader(u.data))
	if err == nil {
		defer inner.Close()
		u.data, err = io.ReadAll(io.LimitReader(inner, maxBody+1))
	}
	if err != nil {
		return refuse(http.StatusUnprocessableEntity, "the %s file cannot be read: %w", kind.Name, err)
	}
	if len(u.data) > maxBody {
		return errBodyTooLarge
	}
	return nil
}
