// Package python is the Go side of the Python package, which starts
// "coordinator python" and calls it over its standard input and output. Both
// sides come in one wheel, so the protocol has no version.
//
// A request is the sizes of a head and a body, as little-endian uint64, and
// then both. The head is the operation's name, a space, and its settings as
// JSON. The answer is a run of frames, each a kind, a size and a payload:
//
//	j  a value, as JSON
//	m  a value, as MessagePack
//	b  a value that is bytes
//	h  a heartbeat, while a call lasts
//	d  the end of the call: empty, or its error as {"kind", "message"}
//
// One call runs at a time. When Python exits, the process notices: between calls
// by the end of its input, and during one by a heartbeat that cannot be written.
package python

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"keymill/internal/format"
	"keymill/internal/model"
	"keymill/internal/support/parallel"
)

const heartbeatEvery = 100 * time.Millisecond

// Options are what a session takes from the program that runs it.
type Options struct {
	// Store is the default store, and Encoding that of text files.
	Store, Encoding string
	// Threads is the most that a call uses.
	Threads int
}

// session is the state of one Python process's calls.
type session struct {
	Options
	parser *format.Parser
	// models and crfs are the open models, by the keys that Python gave them.
	models   map[string]*model.Model
	crfs     map[string]*openCRF
	training *training

	writing sync.Mutex
	out     io.Writer
	frames  []byte
	busy    atomic.Bool
	stop    context.CancelFunc
}

// An operation reads its settings and body, which it may not keep, and sends its values.
type operation func(s *session, ctx context.Context, settings, body []byte) error

var operations = map[string]operation{
	"find": with((*session).find), "open": with((*session).open), "builtin": with((*session).builtin),
	"ranked": with((*session).ranked), "extract": with((*session).extract), "drop": with((*session).drop),
	"begin": with((*session).begin), "add": with((*session).add), "fit": with((*session).fit),
	"open_crf": with((*session).openCRF), "tag": with((*session).tag), "probability": with((*session).probability),
	"labels": with((*session).labels), "weights": with((*session).weights), "viterbi": (*session).viterbi,
	"parameters": with((*session).parameters), "items": with((*session).items),
	"run": with((*session).run),
}

// with decodes an operation's settings.
func with[T any](run func(*session, context.Context, T, []byte) error) operation {
	return func(s *session, ctx context.Context, data, body []byte) error {
		var settings T
		if err := json.Unmarshal(data, &settings); err != nil {
			return badInput{err}
		}
		return run(s, ctx, settings, body)
	}
}

// Serve answers calls until in ends, out cannot be written, or ctx ends during a call.
func Serve(ctx context.Context, in *os.File, out io.Writer, o Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &session{
		Options: o, parser: format.NewParser(), out: out, stop: stop,
		models: map[string]*model.Model{}, crfs: map[string]*openCRF{},
	}
	defer s.parser.Close()
	defer s.endTraining()
	defer parallel.Every(heartbeatEvery, s.beat)()
	requests := bufio.NewReaderSize(polling(in), 64<<10)
	var request bytes.Buffer
	for ctx.Err() == nil {
		var sizes [2]int64
		request.Reset()
		err := binary.Read(requests, binary.LittleEndian, sizes[:])
		if err == nil {
			_, err = io.CopyN(&request, requests, sizes[0]+sizes[1])
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		} else if sizes[0] < 0 || sizes[1] < 0 || sizes[0] > int64(request.Len()) {
			return errors.New("the input is not a call of the Python package")
		}
		s.call(ctx, request.Next(int(sizes[0])), request.Bytes())
	}
	return nil
}

func (s *session) call(ctx context.Context, head, body []byte) {
	s.busy.Store(true)
	name, settings, _ := bytes.Cut(head, []byte(" "))
	var err error
	if run := operations[string(name)]; run != nil {
		err = run(s, ctx, settings, body)
	} else {
		err = fmt.Errorf("no operation is named %.40q", name)
	}
	s.busy.Store(false)
	var failure []byte
	if err != nil {
		failure, _ = json.Marshal(map[string]string{"kind": kindOf(err), "message": explain(err)})
	}
	s.send('d', failure)
	s.flush()
}

// beat also sends the values that are waiting, so that a slow call's come soon.
func (s *session) beat() {
	if s.busy.Load() {
		s.send('h', nil)
		s.flush()
	}
}

// send queues a frame. A short call's frames leave in one write, so that Python wakes once.
func (s *session) send(kind byte, payload []byte) {
	s.writing.Lock()
	s.frames = append(binary.LittleEndian.AppendUint64(append(s.frames, kind), uint64(len(payload))), payload...)
	full := len(s.frames) >= 32<<10
	s.writing.Unlock()
	if full {
		s.flush()
	}
}

func (s *session) flush() {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.out.Write(s.frames); err != nil {
		s.stop()
	}
	s.frames = s.frames[:0]
}

func (s *session) sendJSON(value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		s.send('j', data)
	}
	return err
}

// threads returns how many a call may use, where 0 asks for all.
func (s *session) threads(asked int) int {
	if asked <= 0 {
		return s.Threads
	}
	return min(asked, s.Threads)
}
