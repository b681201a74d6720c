//go:build integration

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"keymill/internal/nlp/encoder/encodertest"
	"keymill/internal/testenv"
)

func TestPipInstallsFromAGitURL(t *testing.T) {
	t.Parallel()
	tryPythonPackage(t, "git+file://"+testenv.Root(t)+"#subdirectory=python")
}

// tryPythonPackage installs a requirement into a new virtual environment, and
// runs the README's Python there with no Go. It returns the environment's bin.
func tryPythonPackage(t *testing.T, requirement string) string {
	folder := t.TempDir()
	runIn(t, folder, nil, "python3", "-m", "venv", "--without-pip", "env")
	python := filepath.Join(folder, "env", "bin", "python")
	runIn(t, folder, nil, "python3", "-m", "pip", "--python", python, "install", "--quiet", requirement)
	readme, err := os.ReadFile(filepath.Join(testenv.Root(t), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	var program string
	for _, block := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		program += block[1]
	}
	printed := runIn(t, folder, []string{"HOME=" + t.TempDir()}, python, "-c", program)
	if !strings.Contains(printed, "soil moisture") || !strings.Contains(printed, "['LOC']") {
		t.Errorf("the README's examples printed:\n%s", printed)
	}
	return filepath.Dir(python)
}

// runPytest tests a wheel beside the libraries of scripts/requirements.txt.
func runPytest(t *testing.T, wheel string) {
	folder := t.TempDir()
	runIn(t, folder, nil, "python3", "-m", "pip", "install", "--quiet", "--no-deps", "--target", "packages", wheel)
	tiny := filepath.Join(folder, "tiny")
	if err := encodertest.Write(tiny, 1); err != nil {
		t.Fatal(err)
	}
	env := testenv.Environ("PYTHONPATH="+filepath.Join(folder, "packages"), "PYTHONDONTWRITEBYTECODE=1", "TINY_ENCODER="+tiny)
	t.Log(runIn(t, folder, env, "python3", "-m", "pytest", "-q", "-p", "no:cacheprovider", filepath.Join(testenv.Root(t), "python", "tests")))
}
