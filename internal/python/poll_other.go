//go:build !unix

package python

import (
	"io"
	"os"
)

func polling(pipe *os.File) io.Reader { return pipe }
