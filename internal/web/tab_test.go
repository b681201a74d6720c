//go:build integration

package web

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"keymill/internal/testenv"
)

func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	check(t, chromedp.Do(ctx))
	return ctx
}

// tab is a page in the browser. An exception, or a breach of the page's
// content policy, fails its test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, chromium context.Context) tab {
	ctx, closeTab := chromedp.NewContext(chromium)
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 800)))
	ctx, cancel := context.WithTimeout(ctx, 4*time.Minute)
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleException || m.Type == chromedp.ConsoleError && !strings.HasPrefix(m.Text, "Failed to load resource") {
				t.Errorf("the console says: %s", m.Text)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		reading.Wait()
		closeTab()
	})
	return tab{t, ctx}
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, steps...))
}

func call[P, R any](p tab, command cdp.Command[P, R], params P) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, command, params)
	check(p.t, err)
}

func result[T any](p tab, action chromedp.Action[T]) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, action)
	check(p.t, err)
	return value
}

// each evaluates an expression for every element e that a selector finds.
func (p tab) each(selector, expression string) []string {
	p.t.Helper()
	return result(p, chromedp.Evaluate[[]string](eachScript(selector, expression)))
}

func eachScript(selector, expression string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => String(%s))", selector, expression)
}

func (p tab) expect(selector, expression string, want ...string) {
	p.t.Helper()
	if got := p.each(selector, expression); !slices.Equal(got, want) {
		p.t.Errorf("%s of %s: got %q, want %q", expression, selector, got, want)
	}
}

// await waits, also over a change of page, until an element holds a phrase.
func (p tab) await(selector, phrase string) {
	p.t.Helper()
	testenv.Eventually(p.t, selector+" says "+phrase, func() bool {
		texts, _ := chromedp.Run(p.ctx, chromedp.Evaluate[[]string](eachScript(selector, `document.readyState == "complete" ? e.textContent : ""`)))
		return strings.Contains(strings.Join(texts, "\n"), phrase)
	})
}

func (p tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// tabTo presses Tab until an element has the focus, which must be plain to see.
func (p tab) tabTo(selector string) {
	p.t.Helper()
	for range 100 {
		if outline := p.each(selector+":focus", "getComputedStyle(e).outlineStyle"); len(outline) > 0 {
			if outline[0] == "none" {
				p.t.Errorf("%s does not show that it has the focus", selector)
			}
			return
		}
		p.press(kb.Tab)
	}
	p.t.Fatalf("Tab does not reach %s", selector)
}

func (p tab) look(width int64, scheme string) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, 700))
	call(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}
