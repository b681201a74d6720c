package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// object has the fields that keymill reads of any Kubernetes object.
type object struct {
	Kind     string
	Metadata struct{ Name, UID, DeletionTimestamp string }
	Spec     struct {
		Replicas              int
		Template, JobTemplate json.RawMessage
	}
	Status struct {
		Conditions        []condition
		NominatedNodeName string
		ContainerStatuses []containerStatus
	}
	// Data is a ConfigMap's or a Secret's.
	Data map[string]string
	// InvolvedObject and Message are an Event's.
	InvolvedObject struct{ Name string }
	Message        string
	// Items are a List's.
	Items []object
}

type condition struct{ Type, Status, Reason, Message string }

type containerStatus struct {
	Image string
	State struct {
		Waiting, Terminated struct {
			Reason, Message string
			ExitCode        int
		}
	}
}

// decodeObjects reads what kubectl prints: nothing, an object or a List.
func decodeObjects(data []byte) ([]object, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	var o object
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, fmt.Errorf("cannot read kubectl's answer: %w", err)
	}
	if o.Kind == "List" {
		return o.Items, nil
	}
	return []object{o}, nil
}

// find returns the object of a kind and name, or the zero object.
func find(objects []object, kind, name string) object {
	for _, o := range objects {
		if o.Kind == kind && o.Metadata.Name == name {
			return o
		}
	}
	return object{}
}

func (o object) exists() bool { return o.Kind != "" }

// condition finds a condition, of one of the types, that has a status.
func (o object) condition(status string, types ...string) (condition, bool) {
	for _, c := range o.Status.Conditions {
		if c.Status == status && slices.Contains(types, c.Type) {
			return c, true
		}
	}
	return condition{}, false
}

// running reports whether a Job exists and has not ended.
func (o object) running() bool {
	_, ended := o.condition("True", "Complete", "Failed")
	return o.exists() && !ended
}

// tree is a whole object as nested maps, for changing a few fields and keeping all the others.
type tree = map[string]any

// at returns the map at a path, and makes what is missing of it.
func at(t tree, path ...string) tree {
	for _, key := range path {
		if _, found := t[key].(tree); !found {
			t[key] = tree{}
		}
		t = t[key].(tree)
	}
	return t
}

// add appends to the list at a key.
func add(t tree, key string, item any) {
	list, _ := t[key].([]any)
	t[key] = append(list, item)
}
