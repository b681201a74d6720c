package modelstore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"keymill/internal/store"
	"keymill/internal/testenv"
)

func TestOnlyAModelOrNothingIsReplaced(t *testing.T) {
	testenv.FakeS3(t, "models")
	bucket, err := store.NewBucket(t.Context(), "models", store.AWSConfig(os.Getenv))
	if err != nil {
		t.Fatal(err)
	}
	file, object := filepath.Join(t.TempDir(), "model"), "s3://models/model"
	check := func(what string, want error) {
		t.Helper()
		for _, path := range []string{file, object} {
			if err := CheckOverwrite(t.Context(), path); !errors.Is(err, want) {
				t.Errorf("%q at %s: got %v, want %v", what, path, err, want)
			}
		}
	}
	check("no file", nil)
	for content, want := range map[string]error{
		"": nil, "keymill\x00\x01": nil, "#mdl#2#7\n": nil, "lCRF": nil, "d\x00\x00\x00": nil, "version: 100\r\ncost-factor: 1\r\n": nil,
		"the D\ncat N\n": ErrNotAModel, "version: 2\n": ErrNotAModel, "d": ErrNotAModel, "\x00\x00\x00\x00": ErrNotAModel,
	} {
		err := bucket.Write(t.Context(), "model", strings.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
		if err := errors.Join(err, os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
		check(content, want)
	}
}
