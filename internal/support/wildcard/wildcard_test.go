package wildcard

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWildcardsAreExpandedAsWindowsUsersExpect(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("[new]", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.pdf", "B.PDF", "c.txt", "[new]/[1].pdf"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := Expand([]string{"*.pdf", "[new]/[?].pdf", "*.xml", "-", "s3://bucket/*"})
	if want := []string{"B.PDF", "a.pdf", filepath.Join("[new]", "[1].pdf"), "*.xml", "-", "s3://bucket/*"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
