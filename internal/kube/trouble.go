package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// errCannotStart marks the troubles of a pod that waiting does not cure.
var errCannotStart = errors.New("cannot start")

// trouble says why a pod is not running and what to do about it, or is nil.
func trouble(pod object) error {
	name := pod.Metadata.Name
	if pod.Metadata.DeletionTimestamp != "" {
		return nil
	}
	// A nominated node is one on which the scheduler is making room.
	if c, waits := pod.condition("False", "PodScheduled"); waits && pod.Status.NominatedNodeName == "" {
		cause, _, _ := strings.Cut(c.Message, ". ") // the rest is about preemption
		remedy := "add a node, use fewer workers, or lower the requests in your overlay"
		if strings.Contains(cause, "olume") {
			remedy = "give the cluster a default storage class"
		}
		return fmt.Errorf("the pod %s cannot be scheduled (%s), and waits: %s", name, strings.TrimSuffix(cause, "."), remedy)
	}
	for _, container := range pod.Status.ContainerStatuses {
		switch waiting := container.State.Waiting; waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return fmt.Errorf("the pod %s %w, as the image %s cannot be pulled (%s): push it, correct its name with scripts/deploy, or add imagePullSecrets to the ServiceAccount keymill",
				name, errCannotStart, container.Image, waiting.Message)
		case "CreateContainerConfigError":
			return fmt.Errorf("the pod %s %w (%s): make what is missing, as scripts/deploy does", name, errCannotStart, waiting.Message)
		}
	}
	return nil
}

// serverTrouble says why the bundled MinIO is not running, if that shows.
func (c *Cluster) serverTrouble(ctx context.Context) error {
	pods, _ := c.get(ctx, "pods", "--selector=app.kubernetes.io/part-of=keymill,app.kubernetes.io/name=minio")
	if len(pods) == 0 {
		return nil
	}
	return trouble(pods[0])
}

// refusal says why the API server makes no pod for a Job or its workers, or is nil.
func (c *Cluster) refusal(ctx context.Context, job string) error {
	events, _ := c.get(ctx, "events", "--field-selector=reason=FailedCreate")
	for _, event := range events {
		if strings.HasPrefix(event.InvolvedObject.Name, job) {
			return fmt.Errorf("the cluster refuses a pod (%s): raise that quota, or change your overlay to fit", event.Message)
		}
	}
	return nil
}

// failure explains a failed Job whose pods left no outcome in the store.
func failure(job object, pods []object) error {
	failed, _ := job.condition("True", "Failed")
	cause := failed.Message
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			switch end := container.State.Terminated; {
			case strings.Contains(end.Message, "unknown command"):
				return fmt.Errorf("the image %s has an older version of keymill than this machine: build an image of this version, and deploy it", container.Image)
			case end.Reason == "OOMKilled":
				cause = "its pod ran out of memory: raise the limit of the CronJob " + templateName + " in your overlay"
			case end.ExitCode != 0 && end.Message != "":
				lines := strings.Split(strings.TrimSpace(end.Message), "\n")
				cause = parseLogLine(lines[len(lines)-1]).Msg
			}
		}
	}
	return fmt.Errorf("the Job %s failed: %s", job.Metadata.Name, cause)
}
