package format

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"runtime/debug"
	"slices"

	"keymill/internal/doc"
	"keymill/internal/format/child"
	"keymill/internal/format/pdf"
	"keymill/internal/format/split"
)

// Files are split and parsed in child processes, whose time and memory have
// limits. So a file fails alone, whatever fault its format's reader has.

// The roles of the children. PDFs have their own, since PDFium is slow to start.
const (
	splitRole = "split"
	parseRole = "parse"
	pdfRole   = "pdf"
)

// A child is this same executable, so it must turn to its work before main runs.
func init() {
	gob.Register(sentError{})
	child.Serve(splitRole, func(string) (child.Handler[splitInput, splitOutput], error) { return splitForParent, nil })
	child.Serve(parseRole, func(string) (child.Handler[parseRequest, parseReply], error) { return Parser{}.parseForParent, nil })
	child.Serve(pdfRole, func(cacheDir string) (child.Handler[parseRequest, parseReply], error) {
		engine, err := pdf.Start(cacheDir)
		debug.FreeOSMemory() // what compiling has left must not count against the first PDF
		return Parser{engine: engine}.parseForParent, err
	})
}

// smallBytes is more than nearly any paper has as XML.
const smallBytes = 1 << 20

// needsChild reports whether a file of this format and size may be a danger. A
// small file is safe unless it can expand, and a child would only slow it down.
// Plain text needs none, since it goes through no more than the text of any other format.
func (f *Format) needsChild(size int64) bool {
	return f.Expands || size > smallBytes && f != plainText
}

type parseRequest struct {
	Item    doc.Item
	Options Options
}

type parseReply struct {
	Document *doc.Document
	Err      error
}

// children are the processes that parse for a Parser.
type children struct {
	budget       *child.Budget
	pdfs, others *child.Pool[parseRequest, parseReply]
}

func newChildren() *children {
	return &children{child.NewBudget(), child.NewPool[parseRequest, parseReply](pdfRole, pdf.CacheDir()), child.NewPool[parseRequest, parseReply](parseRole, "")}
}

func (c *children) parse(ctx context.Context, f *Format, item doc.Item, o Options) (*doc.Document, error) {
	pool, heaps := c.others, 1
	if f == pdfFormat {
		pool, heaps = c.pdfs, 2 // PDFium has as much again as Go
	}
	var reply parseReply
	err := c.budget.Run(ctx, len(item.Data)+len(item.Ann), func(memory int) error {
		return pool.Use(ctx, func(p *child.Process[parseRequest, parseReply]) (err error) {
			if memory > child.UsualMemory {
				defer p.End() // an idle child is outside the budget, and must not keep a large heap
			}
			p.Send(parseRequest{item, o}, nil, memory/heaps)
			if reply, err = p.Receive(); errors.Is(reply.Err, child.ErrMemory) {
				return reply.Err
			}
			return err
		})
	})
	return reply.Document, cmp.Or(err, reply.Err)
}

// parseForParent runs in a child, whose Parser has no children.
func (p Parser) parseForParent(request parseRequest, parent *child.Parent[parseRequest, parseReply]) {
	p.memory = parent.Memory()
	d, err := p.read(context.Background(), request.Item, request.Options)
	parent.Send(parseReply{d, toSend(err)})
}

// knownErrors are those that callers look for, and so must still be found in an error from a child.
var knownErrors = []error{io.EOF, io.ErrUnexpectedEOF, split.ErrNoText, ErrEmpty, ErrSeveral, child.ErrMemory}

// sentError is an error in the form that passes between processes.
type sentError struct {
	Text    string
	Setting doc.Setting
	// Known is the place in knownErrors of the one that it wraps, or -1.
	Known int
	Label *doc.LabelError
}

func toSend(err error) error {
	if err == nil {
		return nil
	}
	e := sentError{Text: err.Error(), Setting: doc.SettingOf(err)}
	e.Known = slices.IndexFunc(knownErrors, func(known error) bool { return errors.Is(err, known) })
	if label, ok := errors.AsType[doc.LabelError](err); ok {
		e.Label = &label
	}
	return e
}

func (e sentError) Error() string { return e.Text }

func (e sentError) Unwrap() error {
	cause := errors.New(e.Text)
	if e.Label != nil {
		cause = *e.Label
	} else if e.Known >= 0 {
		cause = knownErrors[e.Known]
	}
	return doc.Advise(cause, e.Setting)
}
