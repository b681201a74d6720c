package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// slowAfter is when the user is told that kubectl has not answered yet.
	slowAfter = 10 * time.Second
	// kubectlTimeout leaves time to log in with a browser.
	kubectlTimeout = 3 * time.Minute
)

// kubectl runs the user's own kubectl in one namespace.
type kubectl struct {
	namespace string
	// env is the environment from before Connect changed it. A login plugin,
	// such as that of EKS, needs the user's AWS variables and not the store's.
	env  []string
	tell func(format string, args ...any)
}

func (k kubectl) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "kubectl", append([]string{"--namespace", k.namespace}, args...)...)
	cmd.Env, cmd.WaitDelay = k.env, time.Second
	return cmd
}

// check refuses to go on without kubectl, or without a cluster for it to talk to.
func (k kubectl) check(ctx context.Context) error {
	if _, err := exec.LookPath("kubectl"); err != nil {
		return errors.New("a cluster is reached through kubectl, which is not on the PATH: install it, as https://kubernetes.io/docs/tasks/tools/ explains")
	}
	if os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		return nil // in a pod, kubectl needs no context
	}
	if output, err := k.command(ctx, "config", "current-context").CombinedOutput(); err != nil {
		return fmt.Errorf("kubectl has no current context (%s): choose one with 'kubectl config use-context NAME', or set KUBECONFIG", bytes.TrimSpace(output))
	}
	return nil
}

// run returns kubectl's standard output. input, unless nil, is its standard input.
func (k kubectl) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, kubectlTimeout)
	defer cancel()
	var stderr lockedBuffer
	cmd := k.command(limited, args...)
	cmd.Stdin, cmd.Stderr = os.Stdin, &stderr // a login plugin may ask for a password
	if input != nil {
		cmd.Stdin = bytes.NewReader(input)
	}
	// What it has said so far may be where to log in.
	defer time.AfterFunc(slowAfter, func() { k.tell("waiting for kubectl %s. %s", args[0], stderr.String()) }).Stop()
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, k.explain(args[0], stderr.String(), err)
	}
	return out, nil
}

// explain makes one line of what a failed kubectl printed, and adds the remedy.
func (k kubectl) explain(verb, output string, exit error) error {
	lines := strings.Split(output, "\n")
	cause := lines[len(lines)-1] // earlier lines are warnings and retries
	switch {
	case cause == "":
		return fmt.Errorf("kubectl %s: %w", verb, exit)
	case strings.Contains(cause, "is forbidden: User"):
		return fmt.Errorf("no permission in the namespace %[1]s (%[2]s): an administrator grants it with 'kubectl create rolebinding NAME --clusterrole edit --user YOU --namespace %[1]s'",
			k.namespace, cause)
	}
	return fmt.Errorf("kubectl %s: %s", verb, cause)
}

// get returns the objects that 'kubectl get' finds. An absent one is no error.
func (k kubectl) get(ctx context.Context, what ...string) ([]object, error) {
	out, err := k.run(ctx, nil, slices.Concat([]string{"get", "--ignore-not-found", "--output=json"}, what)...)
	if err != nil {
		return nil, err
	}
	return decodeObjects(out)
}

// remove deletes an object, if it exists, and does not wait for its pods to go.
func (k kubectl) remove(ctx context.Context, kind, name string) error {
	_, err := k.run(ctx, nil, "delete", "--ignore-not-found", kind, name)
	return err
}

// lockedBuffer may be read while a program writes to it.
type lockedBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(bytes.TrimSpace(b.data))
}
