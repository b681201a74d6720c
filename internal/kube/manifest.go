package kube

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	namePrefix = "keymill-"
	// jobLabel holds the Job's name, on the Job, its pods and its own workers.
	jobLabel = "keymill/job"
	// A Job's own workers run until the Job is deleted, so such a Job is deleted this many seconds after its end.
	ttlWithWorkers = 30
)

// inImage has paths in a pod that a folder for the laptop's files must not hide.
var inImage = []string{"/usr/local/bin", "/etc/ssl/certs", "/var/run/secrets", "/run/secrets", "/dev/null", "/proc/self", "/sys/fs"}

// Print returns, as YAML, the objects that would run a command. It changes nothing.
// A command that names no local file gets a Job that needs no laptop.
func (c *Cluster) Print(ctx context.Context, command Command) ([]byte, error) {
	p, err := newPlan(ctx, command)
	if err != nil {
		return nil, err
	}
	args := p.podArgs()
	if !command.HasFiles() {
		p.name, args = p.name+"-direct", p.Args // another name, as no laptop can follow it
	}
	job, err := c.job(p, args)
	if err != nil {
		return nil, err
	}
	objects := []tree{job}
	if p.Workers > 0 {
		workers, err := c.ownWorkers(p, "")
		if err != nil {
			return nil, err
		}
		objects = append(objects, workers)
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, o := range objects {
		if err := encoder.Encode(o); err != nil {
			return nil, err
		}
	}
	err = encoder.Close()
	return text.Bytes(), err
}

func (p *plan) podArgs() []string { return append([]string{PodCommand, p.name, "--"}, p.Args...) }

// job fills in the deployed template.
func (c *Cluster) job(p *plan, args []string) (tree, error) {
	if !c.template.exists() {
		return nil, fmt.Errorf("the namespace %s has an older version of keymill than this machine, with no CronJob %s: build an image of this version, and deploy it with these manifests",
			c.namespace, templateName)
	}
	// YAML reads JSON, and keeps whole numbers whole.
	var job tree
	if err := yaml.Unmarshal(c.template.Spec.JobTemplate, &job); err != nil {
		return nil, err
	}
	c.identify(job, "batch/v1", "Job", p.name, p.name)
	if p.Workers > 0 {
		at(job, "spec")["ttlSecondsAfterFinished"] = ttlWithWorkers
	}
	pod := at(job, "spec", "template", "spec")
	containers, _ := pod["containers"].([]any)
	i := slices.IndexFunc(containers, func(c any) bool { return c.(tree)["name"] == "keymill" })
	if i < 0 {
		return nil, fmt.Errorf("the CronJob %s has no container named keymill", templateName)
	}
	container := containers[i].(tree)
	delete(container, "args")
	for _, arg := range args {
		add(container, "args", strings.ReplaceAll(arg, "$", "$$")) // or Kubernetes would expand $(NAME), even to a secret
	}
	return job, mountFolders(pod, container, p)
}

// mountFolders gives the pod writable volumes where the laptop's files lie.
func mountFolders(pod, container tree, p *plan) error {
	taken := slices.Clone(inImage)
	mounts, _ := container["volumeMounts"].([]any)
	for _, mount := range mounts {
		taken = append(taken, fmt.Sprint(mount.(tree)["mountPath"]))
	}
	points := map[string]bool{}
	for _, folder := range p.Folders {
		point := mountPoint(folder, taken)
		if point == "" {
			return fmt.Errorf("a pod cannot hold files directly in %s, which its image needs: use another folder", folder)
		}
		points[point] = true
	}
	for i, point := range slices.Sorted(maps.Keys(points)) {
		name := fmt.Sprint("files-", i)
		add(pod, "volumes", tree{"name": name, "emptyDir": tree{}})
		add(container, "volumeMounts", tree{"name": name, "mountPath": point})
	}
	return nil
}

// mountPoint returns the outermost folder of a path that hides nothing that is taken, or "".
func mountPoint(folder string, taken []string) string {
	point := ""
	for part := range strings.FieldsFuncSeq(folder, func(r rune) bool { return r == '/' }) {
		point += "/" + part
		if !slices.ContainsFunc(taken, func(t string) bool { return strings.HasPrefix(t+"/", point+"/") }) {
			return point
		}
	}
	return ""
}

// ownWorkers copies the deployed workers for one Job. owner is its UID, if it exists yet.
func (c *Cluster) ownWorkers(p *plan, owner string) (tree, error) {
	var pod tree
	if err := yaml.Unmarshal(c.workers.Spec.Template, &pod); err != nil || pod == nil {
		return nil, fmt.Errorf("the namespace %s has no Deployment %s to copy workers from: apply your overlay again", c.namespace, workersName)
	}
	name := workersOf(p.name, owner)
	// With a component label of their own, the standing workers' autoscaler and disruption budget ignore them.
	at(pod, "metadata", "labels")["app.kubernetes.io/component"] = "job-worker"
	at(pod, "metadata", "labels")["keymill/workers"] = name
	selector := tree{"matchLabels": tree{"keymill/workers": name}}
	spreads, _ := at(pod, "spec")["topologySpreadConstraints"].([]any)
	for _, spread := range spreads {
		spread.(tree)["labelSelector"] = selector
	}
	workers := tree{"spec": tree{"replicas": p.Workers, "selector": selector, "template": pod}}
	c.identify(workers, "apps/v1", "Deployment", name, p.name)
	if owner != "" {
		add(at(workers, "metadata"), "ownerReferences", tree{"apiVersion": "batch/v1", "kind": "Job", "name": p.name, "uid": owner})
	}
	return workers, nil
}

// workersOf names a Job's own workers. The name has a part of the Job's UID,
// since those of an earlier Job of the same name may still be stopping.
func workersOf(job, owner string) string { return fmt.Sprintf("%s-workers%.4s", job, owner) }

// identify names a workload, and labels it and its pods as a Job's.
func (c *Cluster) identify(workload tree, apiVersion, kind, name, job string) {
	workload["apiVersion"], workload["kind"] = apiVersion, kind
	metadata := at(workload, "metadata")
	metadata["name"], metadata["namespace"] = name, c.namespace
	at(metadata, "labels")[jobLabel] = job
	at(workload, "spec", "template", "metadata", "labels")[jobLabel] = job
}
