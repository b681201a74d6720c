package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"keymill/internal/web/page"
)

// refuseToReplaceWithPage is an error if the file that --html names exists and is no page.
func refuseToReplaceWithPage(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".htm") {
		return usagef("--html would overwrite %s, which is not a page: name another file, such as page.html", path)
	}
	return nil
}

func writePage(ctx context.Context, path string, p page.Page) error {
	html, err := page.Render(p)
	if err != nil {
		return err
	}
	return writeFile(ctx, path, html)
}
