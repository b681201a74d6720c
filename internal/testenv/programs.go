package testenv

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
)

// Programs builds coordinator and worker, and returns their paths. They go to
// bin/test in the checkout, so Go links them only when the code has changed.
func Programs(t testing.TB) (coordinator, worker string) {
	t.Helper()
	dir := filepath.Join(Root(t), "bin", "test")
	goCommand(t, "build", "-buildvcs=false", "-o", dir+string(filepath.Separator), "./cmd/coordinator", "./cmd/worker")
	return filepath.Join(dir, "coordinator"), filepath.Join(dir, "worker")
}

func goCommand(t testing.TB, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = Root(t), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}
