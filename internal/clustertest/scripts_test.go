//go:build integration && linux

package clustertest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"keymill/internal/testenv"
)

func TestTheImageExtracts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	storage := writeFile(t, filepath.Join(dir, "storage.conf"),
		fmt.Sprintf("[storage]\ndriver = \"vfs\"\ngraphroot = %q\nrunroot = %q\n", filepath.Join(dir, "images"), filepath.Join(dir, "run")))
	env := []string{"BUILDER=buildah", "BUILDAH_ISOLATION=chroot", "CONTAINERS_STORAGE_CONF=" + storage}
	buildah := func(args ...string) string { return exits(t, testenv.Start(t, env, "buildah", args...), 0) }
	exits(t, testenv.Start(t, env, filepath.Join(testenv.Root(t), "scripts", "image"), "keymill:test"), 0)
	contains(t, buildah("inspect", "--type", "image", "--format", "{{.OCIv1.Config.User}}", "keymill:test"), "65532:65532")
	buildah("from", "--pull-never", "--name", "box", "keymill:test")
	contains(t, readFile(t, filepath.Join(strings.TrimSpace(buildah("mount", "box")), "etc/ssl/certs/ca-certificates.crt")), "BEGIN CERTIFICATE")

	papers := t.TempDir()
	check(t, os.Chmod(papers, 0o755))
	writeFile(t, filepath.Join(papers, "model"), reference(t).model)
	writeFile(t, filepath.Join(papers, "paper.txt"), readFile(t, filepath.Join(testenv.Root(t), "examples", "paper.txt")))
	inBox := func(args ...string) string {
		return buildah(append([]string{"run", "--volume", papers + ":/papers:ro", "box", "--"}, args...)...)
	}
	contains(t, inBox("coordinator", "extract", "--model", "/papers/model", "/papers/paper.txt"), `"id":"paper"`, `"mentions":[{`)
	contains(t, inBox("worker", "--version"), "worker version")
}

func TestScriptsClusterTrains(t *testing.T) {
	t.Parallel()
	root, folder := testenv.Root(t), t.TempDir()
	_, port, _ := net.SplitHostPort(testenv.FreeAddress(t))
	script := testenv.Start(t, nil, filepath.Join(root, "scripts", "cluster"), "-p", port, folder,
		"coordinator", "train", "--recipe", "ntnu", "--model", "demo", "--max-iter", "3", filepath.Join(root, "examples", "corpus"))
	t.Cleanup(func() { // let it stop its servers
		script.Signal(syscall.SIGTERM)
		script.Wait()
	})
	contains(t, exits(t, script, 0), "demo@1")
	contains(t, readFile(t, filepath.Join(folder, "worker-2.log")), "worker ready", "draining")
}
