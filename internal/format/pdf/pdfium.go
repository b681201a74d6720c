package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"keymill/internal/format/pdf/layout"
)

const wasmPageBytes = 64 << 10

func startPDFium(cacheDir string) (pdfium.Pool, error) {
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			if pool, err := compile(cache); err == nil {
				return pool, nil
			}
		}
	}
	return compile(nil) // a cache that is read-only or full only costs time
}

func compile(cache wazero.CompilationCache) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // the default mounts the host's root
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(MaxMemory / wasmPageBytes).
			WithCompilationCache(cache),
		Stdout: io.Discard,
		Stderr: io.Discard,
	})
}

// readPaper gives each PDF a fresh instance, so that none inherits another's memory.
func readPaper(pool pdfium.Pool, data []byte) (layout.Paper, error) {
	var paper layout.Paper
	instance, err := pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return paper, err
	}
	defer instance.Close()
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return paper, explain(err)
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return paper, explain(err)
	}
	if count.PageCount > MaxPages {
		return paper, fmt.Errorf("the PDF has %d pages, more than the limit of %d", count.PageCount, MaxPages)
	}
	if title, err := instance.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: "Title"}); err == nil {
		paper.Title = title.Value
	}
	total := 0
	for i := range count.PageCount {
		words, err := readPage(instance, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}})
		if err != nil {
			return paper, fmt.Errorf("page %d: %w", i+1, explain(err))
		}
		if total += len(words); total > MaxWords {
			return paper, fmt.Errorf("the PDF has more than the limit of %d words", MaxWords)
		}
		paper.Pages = append(paper.Pages, words)
	}
	return paper, nil
}

// explain turns PDFium's codes and WebAssembly's stack traces into causes.
func explain(err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n")
	switch {
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return errors.New("the PDF is encrypted and needs a password")
	case errors.Is(err, pdfiumerrors.ErrFormat), errors.Is(err, pdfiumerrors.ErrPage):
		return errors.New("the PDF is damaged")
	case strings.Contains(cause, "wasm error"):
		return fmt.Errorf("the PDF is damaged, or needs more than the limit of %d MiB of memory (%s)", MaxMemory>>20, cause)
	}
	return fmt.Errorf("the PDF is damaged (%s)", cause)
}
