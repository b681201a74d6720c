package pdf

import (
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/wasilibs/wazero-helpers/allocator"
)

const wasmPageBytes = 64 << 10

// Engine is PDFium, compiled. It reads one PDF at a time.
type Engine struct {
	pool pdfium.Pool
	// memoryLimit is that of the running instance, and exhausted is set when it asks for more.
	memoryLimit uint64
	exhausted   bool
	// started is the module of the latest instance.
	started api.Module
}

// Start compiles PDFium, which takes seconds unless it is in the cache.
func Start(cacheDir string) (*Engine, error) {
	e := &Engine{}
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil && e.compile(cache) == nil {
			return e, nil
		}
	}
	return e, e.compile(nil) // a cache that is read-only or full only costs time
}

func (e *Engine) compile(cache wazero.CompilationCache) (err error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	ctx = experimental.WithFunctionListenerFactory(ctx, e)
	e.pool, err = webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, e),
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // the default mounts the host's root
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(MaxMemory / wasmPageBytes).
			WithCompilationCache(cache),
		Stdout: io.Discard,
		Stderr: io.Discard,
	})
	return err
}

// NewFunctionListener notes the module of each instance as it starts, since go-pdfium has no call that returns it.
func (e *Engine) NewFunctionListener(f api.FunctionDefinition) experimental.FunctionListener {
	if !slices.Contains(f.ExportNames(), "FPDF_InitLibrary") {
		return nil
	}
	return experimental.FunctionListenerFunc(func(_ context.Context, module api.Module, _ api.FunctionDefinition, _ []uint64, _ experimental.StackIterator) {
		e.started = module
	})
}

// Allocate gives an instance memory that grows in place, up to the engine's
// limit, and goes back to the system when the instance is closed.
func (e *Engine) Allocate(capacity, limit uint64) experimental.LinearMemory {
	return limitedMemory{allocator.NewNonMoving().Allocate(capacity, limit), e}
}

type limitedMemory struct {
	experimental.LinearMemory
	engine *Engine
}

func (m limitedMemory) Reallocate(size uint64) []byte {
	if size > m.engine.memoryLimit {
		m.engine.exhausted = true
		return nil
	}
	return m.LinearMemory.Reallocate(size)
}

// instance calls PDFium's C functions directly. The wrappers of go-pdfium
// allocate on both sides for each call, which costs more than PDFium's own work
// on a character. An instance keeps its first error, after which calls return 0.
type instance struct {
	io.Closer
	module api.Module
	memory api.Memory
	stack  [6]uint64
	err    error
}

// newInstance returns a fresh instance, so that no PDF inherits another's memory.
func (e *Engine) newInstance(memoryLimit int) (*instance, error) {
	e.memoryLimit, e.exhausted = uint64(memoryLimit), false
	wrapped, err := e.pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return nil, err
	}
	return &instance{Closer: wrapped, module: e.started, memory: e.started.Memory()}, nil
}

// function looks up a C function, which is slow beside calling it.
func (in *instance) function(name string) api.Function { return in.module.ExportedFunction(name) }

// call returns the result of a function of integers and pointers.
func (in *instance) call(f api.Function, args ...uint32) uint32 {
	if in.err != nil {
		return 0
	}
	for i, arg := range args {
		in.stack[i] = uint64(arg)
	}
	if in.err = f.CallWithStack(context.Background(), in.stack[:]); in.err != nil {
		return 0
	}
	return uint32(in.stack[0])
}

// callFloat is call for a function that returns a double.
func (in *instance) callFloat(f api.Function, args ...uint32) float64 {
	if in.call(f, args...); in.err != nil {
		return 0
	}
	return api.DecodeF64(in.stack[0])
}

// bytes returns a view of the instance's memory, which never moves.
func (in *instance) bytes(pointer uint32, size int) []byte {
	view, _ := in.memory.Read(pointer, uint32(size))
	return view
}
