package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// Key returns prefix/HASH, where HASH is of all that determines an object.
// Strings and byte slices count as their bytes, anything else as its JSON.
func Key(prefix string, parts ...any) string {
	hash := sha256.New()
	for _, part := range parts {
		data := partBytes(part)
		hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(len(data))))
		hash.Write(data)
	}
	return strings.TrimSuffix(prefix, "/") + "/" + hex.EncodeToString(hash.Sum(nil))
}

func partBytes(part any) []byte {
	switch part := part.(type) {
	case []byte:
		return part
	case string:
		return []byte(part)
	}
	data, err := json.Marshal(part)
	if err != nil {
		panic(fmt.Sprintf("store.Key: %v", err))
	}
	return data
}

// A saved object is a skippable zstd frame and then an ordinary one, so the
// zstd program reads it. The first holds "keymill", the CRC-32 of all that
// follows the CRC, and the format's version.
const (
	objectMagic = "\x50\x2a\x4d\x18\x0c\x00\x00\x00keymill"
	checksumAt  = len(objectMagic)
	versionAt   = checksumAt + 4
	frameAt     = versionAt + 1

	// Version 2 has an S2 block in place of the ordinary frame.
	zstdVersion, s2Version = 1, 2
)

// With constant options, neither constructor can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return d
	})
)

// Save puts data at key, compressed and with a checksum.
func Save(ctx context.Context, s Store, key string, data []byte) error {
	return s.Put(ctx, key, Wrap(data))
}

// Load returns what Save was given. A damaged object is ErrCorrupt, and is
// deleted if it is rebuildable, so that the next attempt makes it again.
func Load(ctx context.Context, s Store, key string) ([]byte, error) {
	object, err := s.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	data, err := Unwrap(object)
	if errors.Is(err, ErrCorrupt) && Rebuildable(key) {
		err = errors.Join(err, s.Delete(ctx, key))
	}
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", key, s, err)
	}
	return data, nil
}

// Wrap returns the bytes that Save stores.
func Wrap(data []byte) []byte {
	return seal(zstdVersion, encoder().EncodeAll(data, make([]byte, frameAt, frameAt+len(data)/3)))
}

// WrapQuickly is Wrap for a large object that is read only once. It is
// faster, and gives more bytes.
func WrapQuickly(data []byte) []byte {
	object := make([]byte, frameAt+s2.MaxEncodedLen(len(data)))
	block := s2.Encode(object[frameAt:], data) //nolint:staticcheck // NATS needs S2 anyway, and its successor would be one more module.
	return seal(s2Version, object[:frameAt+len(block)])
}

func seal(version byte, object []byte) []byte {
	copy(object, objectMagic)
	object[versionAt] = version
	binary.LittleEndian.PutUint32(object[checksumAt:], crc32.ChecksumIEEE(object[versionAt:]))
	return object
}

// Unwrap undoes Wrap.
func Unwrap(object []byte) (data []byte, err error) {
	if len(object) < frameAt || !bytes.HasPrefix(object, []byte(objectMagic)) ||
		binary.LittleEndian.Uint32(object[checksumAt:]) != crc32.ChecksumIEEE(object[versionAt:]) {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrCorrupt)
	}
	switch v := object[versionAt]; v {
	case zstdVersion:
		data, err = decoder().DecodeAll(object[frameAt:], nil)
	case s2Version:
		data, err = s2.Decode(nil, object[frameAt:])
	default:
		return nil, fmt.Errorf("written by a newer keymill (object format %d)", v)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return data, nil
}

// LoadJSON is Load for an object that holds JSON.
func LoadJSON[T any](ctx context.Context, s Store, key string) (value T, err error) {
	data, err := Load(ctx, s, key)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// IsLost reports whether err is about an object that is missing or damaged.
func IsLost(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrCorrupt) }
