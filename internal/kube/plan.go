package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"keymill/internal/source"
	"keymill/internal/store"
	"keymill/internal/support/version"
)

// Command is a command line to run as a Job, with the local files that it names.
type Command struct {
	// Args follow the program's name, and start with the subcommand. Add local files with Reads and Writes.
	Args []string
	// Transcript is set if standard output is shown as it comes, and not fetched at the end.
	Transcript bool
	// Workers is how many workers the Job gets for itself.
	Workers int

	inputs, outputs []string
}

// Reads adds a file or folder to upload, and returns its name for the pod's command line.
func (c *Command) Reads(name string) (string, error) {
	if source.IsS3(name) {
		_, _, err := store.ParseS3URL(name) // it refuses a password, which must not get into the Job
		return name, err
	}
	info, err := os.Stat(name)
	switch {
	case name == source.Stdin || err == nil && isStream(name, info):
		return "", fmt.Errorf("a Job may have to start again, so it cannot read the pipe %s: save it to a file first", name)
	case err != nil:
		return "", fmt.Errorf("input %s: %w", name, errors.Unwrap(err))
	case !info.IsDir():
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		c.inputs = append(c.inputs, stem+".ann", stem+".ANN") // brat's labels, if there are any
	}
	c.inputs = append(c.inputs, name)
	return podPath(name), nil
}

// MayRead is Reads for a value that may be NAME=FILE, or no file at all, such as a built-in
// template. If isModel is set, a folder of that name is ignored, since a model is never one.
func (c *Command) MayRead(value string, isModel bool) (string, error) {
	if source.IsS3(value) {
		return c.Reads(value)
	}
	_, afterName, _ := strings.Cut(value, "=")
	for _, name := range []string{value, afterName} {
		if info, err := os.Stat(name); err == nil && (!isModel || !info.IsDir()) {
			inPod, err := c.Reads(name)
			return strings.TrimSuffix(value, name) + inPod, err
		}
	}
	return value, nil
}

// Writes adds a file or folder to fetch, and returns its name for the pod's command line.
func (c *Command) Writes(name string) (string, error) {
	if source.IsS3(name) {
		return c.Reads(name)
	} else if name == "" || name == "-" {
		return name, nil
	}
	if info, err := os.Stat(name); err == nil && isStream(name, info) {
		return "", fmt.Errorf("a Job cannot write to %s: name a file or a folder", name)
	}
	c.outputs = append(c.outputs, name)
	return podPath(name), nil
}

func isStream(name string, info fs.FileInfo) bool {
	return !info.IsDir() && !info.Mode().IsRegular() || strings.HasPrefix(name, "/dev/std") || strings.HasPrefix(name, "/dev/fd/")
}

// HasFiles reports whether the command reads or writes anything on this machine.
func (c *Command) HasFiles() bool { return len(c.inputs)+len(c.outputs) > 0 }

// plan is a command whose files have been read.
type plan struct {
	Command
	request
	// name is the Job's. It is the same for the same command on the same inputs.
	name string
	// localOutputs are the absolute names here of request.Outputs.
	localOutputs []string
}

func newPlan(ctx context.Context, c Command) (*plan, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // so that ".." leads to the same place in the pod
	}
	if err != nil {
		return nil, err
	}
	inputs := absolute(dir, c.inputs)
	p := &plan{Command: c, localOutputs: absolute(dir, c.outputs)}
	if err := refuseOverwrite(c.outputs, c.inputs); err != nil {
		return nil, err
	}
	p.request = request{Version: version.String(), Dir: podPath(dir), Transcript: c.Transcript}
	if !c.HasFiles() {
		p.Dir = "/" // the same command attaches from any folder
	}
	if p.Dir != "/" {
		p.Folders = []string{p.Dir}
	}
	for _, name := range slices.Concat(inputs, p.localOutputs) {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			name = filepath.Dir(name)
		}
		p.Folders = append(p.Folders, podPath(name))
	}
	slices.Sort(p.Folders)
	p.Folders = slices.Compact(p.Folders)
	for _, name := range p.localOutputs {
		p.Outputs = append(p.Outputs, podPath(name))
	}
	if p.Inputs, err = scan(ctx, inputs, p.localOutputs); err != nil {
		return nil, err
	}
	if p.Earlier, err = scan(ctx, p.localOutputs, nil); err != nil {
		return nil, err
	}
	// The outputs do not count, since they change as they are fetched.
	identity, err := json.Marshal([]any{c.Args, p.Dir, p.Inputs})
	p.name = fmt.Sprintf("%s%s-%.10s", namePrefix, c.Args[0], digest(identity))
	return p, err
}

// refuseOverwrite refuses an output that is an input, even through a link. The pod sees only copies.
func refuseOverwrite(outputs, inputs []string) error {
	for _, output := range outputs {
		existing, _ := os.Stat(output) // nil if it is new
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
				return fmt.Errorf("the output %s is also an input: name another", output)
			}
		}
	}
	return nil
}

func absolute(dir string, names []string) (all []string) {
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		all = append(all, filepath.Clean(name))
	}
	return all
}
