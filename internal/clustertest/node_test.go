//go:build integration && linux

package clustertest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keymill/internal/testenv"
)

// node runs the manifests' containers as local processes. Each pod gets a
// loopback address of its own, and a temporary folder for each volume. A process
// gets the manifest's command, arguments and environment, and nothing else.
type node struct {
	t *testing.T
	// configs and secrets are the namespace's ConfigMaps and Secrets.
	configs, secrets map[string]map[string]string
	// hosts maps each HOST:PORT that pods use to the local one.
	hosts     map[string]string
	workloads map[string]object
	addresses map[string]string
	started   []*testenv.Process
}

func newNode(t *testing.T, secrets map[string]map[string]string, folders ...string) *node {
	n := &node{
		t: t, secrets: secrets, configs: map[string]map[string]string{},
		hosts: map[string]string{}, workloads: map[string]object{}, addresses: map[string]string{},
	}
	var services []object
	for _, folder := range folders {
		for _, o := range render(t, deployPath(t, folder)) {
			switch name := o.Metadata.Name; o.Kind {
			case "ConfigMap":
				n.configs[name] = o.Data
			case "Service":
				services = append(services, o)
			case "Deployment", "StatefulSet", "Job":
				n.workloads[name] = o
				n.addresses[name] = fmt.Sprintf("127.%d.%d.%d", 1+rand.IntN(250), rand.IntN(250), 1+rand.IntN(250))
			}
		}
	}
	for _, service := range services {
		n.route(service)
	}
	return n
}

// route follows a Service's selector and ports to the one pod behind it.
func (n *node) route(service object) {
	var selected []string
	for name, w := range n.workloads {
		matches := true
		for label, value := range service.Spec.Selector {
			matches = matches && w.Spec.Template.Metadata.Labels[label] == value
		}
		if matches {
			selected = append(selected, name)
		}
	}
	if len(selected) != 1 {
		n.t.Fatalf("the Service %s selects %v", service.Metadata.Name, selected)
	}
	for _, p := range service.Spec.Ports {
		n.hosts[fmt.Sprint(service.Metadata.Name, ":", p.Port)] = n.port(selected[0], p.TargetPort)
	}
}

func (n *node) port(workload, name string) string {
	for _, p := range n.workloads[workload].pod(n.t).Containers[0].Ports {
		if p.Name == name {
			return fmt.Sprint(n.addresses[workload], ":", p.ContainerPort)
		}
	}
	n.t.Fatalf("%s has no port %s", workload, name)
	return ""
}

func (n *node) source(from map[string]map[string]string, name string) map[string]string {
	if from[name] == nil {
		n.t.Fatalf("there is no ConfigMap or Secret %s", name)
	}
	return from[name]
}

// environment follows Kubernetes: envFrom, then env, in which $(NAME) is expanded.
func (n *node) environment(workload string, c container) map[string]string {
	env := map[string]string{}
	for _, from := range c.EnvFrom {
		if from.ConfigMapRef != nil {
			maps.Copy(env, n.source(n.configs, from.ConfigMapRef.Name))
		} else {
			maps.Copy(env, n.source(n.secrets, from.SecretRef.Name))
		}
	}
	for _, v := range c.Env {
		value, found := n.expand(v.Value, env), true
		if ref := v.ValueFrom.ConfigMapKeyRef; ref != nil {
			value, found = n.configs[ref.Name][ref.Key]
		} else if ref := v.ValueFrom.SecretKeyRef; ref != nil {
			value, found = n.secrets[ref.Name][ref.Key]
		} else if field := v.ValueFrom.FieldRef.FieldPath; field != "" {
			value, found = "uid-of-"+workload, field == "metadata.labels['batch.kubernetes.io/controller-uid']"
		}
		if env[v.Name] = value; !found {
			n.t.Fatalf("%s refers to a key that is not there", v.Name)
		}
	}
	return env
}

var variable = regexp.MustCompile(`\$\(\w+\)`)

func (n *node) expand(text string, env map[string]string) string {
	return variable.ReplaceAllStringFunc(text, func(use string) string {
		value, found := env[use[2:len(use)-1]]
		if !found {
			n.t.Fatalf("%s is not defined", use)
		}
		return value
	})
}

var serverURL = regexp.MustCompile(`\b(?:https?|nats|tls)://(\S*)`)

// mount makes a pod's volumes, and returns the function that puts local paths
// and addresses in place of the pod's.
func (n *node) mount(name string) (localize func(string) string) {
	w := n.workloads[name]
	pod, folders := w.pod(n.t), map[string]string{}
	replacements := []string{"0.0.0.0", n.addresses[name]}
	for host, local := range n.hosts {
		replacements = append(replacements, host, local)
	}
	for _, m := range pod.Containers[0].VolumeMounts {
		folders[m.Name] = n.t.TempDir()
		replacements = append(replacements, m.MountPath, folders[m.Name])
	}
	replacer := strings.NewReplacer(replacements...)
	localize = func(text string) string {
		text = replacer.Replace(text)
		for _, url := range serverURL.FindAllStringSubmatch(text, -1) {
			if !strings.HasPrefix(url[1], "127.") {
				n.t.Fatalf("%s names %s, which is no Service's", name, url[0])
			}
		}
		return text
	}
	for _, v := range pod.Volumes {
		var files map[string]string
		if v.ConfigMap != nil {
			files = n.source(n.configs, v.ConfigMap.Name)
		} else if v.Secret != nil && (!v.Secret.Optional || n.secrets[v.Secret.SecretName] != nil) {
			files = n.source(n.secrets, v.Secret.SecretName)
		}
		for file, text := range files {
			if v.ConfigMap != nil {
				text = localize(text)
			}
			writeFile(n.t, filepath.Join(folders[v.Name], file), text)
		}
	}
	return localize
}

func (n *node) program(name string) string {
	switch coordinator, worker := programs(n.t); name {
	case "coordinator":
		return coordinator
	case "worker":
		return worker
	case "nats-server":
		path, err := exec.Command("go", "tool", "-n", name).Output()
		check(n.t, err)
		return strings.TrimSpace(string(path))
	}
	return testenv.ServerProgram(n.t, name)
}

// change is what a test alters in a container.
type change struct {
	env map[string]string
	// args, if set, replace the container's, as with 'kubectl exec'.
	args []string
}

func (n *node) start(name string, changed change) *testenv.Process {
	n.t.Helper()
	c, localize := n.workloads[name].pod(n.t).Containers[0], n.mount(name)
	env := n.environment(name, c)
	maps.Copy(env, changed.env)
	if env["KEYMILL_STORE"] != "" && env["AWS_ENDPOINT_URL"] == "" {
		n.t.Fatalf("%s would reach for Amazon's S3", name)
	}
	args := []string{"-i", "-C", n.t.TempDir()}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		args = append(args, variable+"="+localize(env[variable]))
	}
	if changed.args != nil {
		c.Args = changed.args
	}
	args = append(args, n.program(c.Command[0]))
	for _, arg := range slices.Concat(c.Command[1:], c.Args) {
		args = append(args, localize(n.expand(arg, env)))
	}
	p := testenv.Start(n.t, nil, "env", args...)
	n.started = append(n.started, p)
	return p
}

// serve starts a pod, and waits until each of its probes passes.
func (n *node) serve(name string) {
	n.t.Helper()
	n.start(name, change{})
	n.probe(name)
}

// probe waits until each of a pod's probes passes.
func (n *node) probe(name string) {
	n.t.Helper()
	c := n.workloads[name].pod(n.t).Containers[0]
	if c.LivenessProbe == nil || c.ReadinessProbe == nil {
		n.t.Fatalf("%s lacks a probe", name)
	}
	for _, probe := range []*probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil {
			answers(n.t, "http://"+n.port(name, probe.HTTPGet.Port)+probe.HTTPGet.Path, http.StatusOK)
		}
	}
}

// upload copies the example corpus to a place in S3.
func (n *node) upload(url string, env []string) {
	to := openBucket(n.t, url, env)
	corpus := filepath.Join(testenv.Root(n.t), "examples", "corpus")
	files, err := os.ReadDir(corpus)
	check(n.t, err)
	for _, file := range files {
		check(n.t, to.Put(n.t.Context(), file.Name(), []byte(readFile(n.t, filepath.Join(corpus, file.Name())))))
	}
}
