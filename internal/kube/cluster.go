// Package kube runs commands on a Kubernetes cluster, through the user's kubectl.
//
// The laptop uploads a command's files to the cluster's store, and makes a Job from the
// deployed template. In the Job's pod, RunInPod puts the files at the laptop's own paths,
// runs the command, and reports to the store. So the laptop need not stay connected.
package kube

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"keymill/internal/store"
)

// The names of what deploy/k8s makes.
const (
	templateName = "keymill-job"
	workersName  = "keymill-worker"
	settingsName = "keymill" // both a ConfigMap and a Secret
	tlsName      = "keymill-tls"
)

// Cluster is a namespace in which keymill is deployed.
type Cluster struct {
	kubectl
	template, workers object
	settings          map[string]string

	store store.Store
	// cleanups undo what Connect did.
	cleanups []func()
}

// Open finds keymill in a namespace of kubectl's current context. tell shows the user a line.
func Open(ctx context.Context, namespace string, tell func(format string, args ...any)) (*Cluster, error) {
	c := &Cluster{kubectl: kubectl{namespace, os.Environ(), tell}}
	if err := c.check(ctx); err != nil {
		return nil, err
	}
	found, err := c.get(ctx, "configmap/"+settingsName, "cronjob/"+templateName, "deployment/"+workersName)
	if err != nil {
		return nil, err
	}
	c.template, c.workers = find(found, "CronJob", templateName), find(found, "Deployment", workersName)
	if c.settings = find(found, "ConfigMap", settingsName).Data; c.settings == nil {
		return nil, fmt.Errorf("keymill is not deployed in the namespace %[1]s: check the name and kubectl's context, or run 'scripts/deploy IMAGE %[1]s' in a clone of keymill", namespace)
	}
	return c, nil
}

// Connect returns the cluster's store. It gives this process the pods' S3 variables,
// so that every s3:// address means here what it means there.
func (c *Cluster) Connect(ctx context.Context) (_ store.Store, err error) {
	if c.store != nil {
		return c.store, nil
	}
	secrets, err := c.get(ctx, "secret/"+settingsName, "secret/"+tlsName)
	if err != nil {
		return nil, err
	}
	env, tls := maps.Clone(c.settings), secretData(find(secrets, "Secret", tlsName))
	maps.Copy(env, secretData(find(secrets, "Secret", settingsName)))
	if !strings.HasPrefix(env["KEYMILL_STORE"], "s3://") {
		return nil, fmt.Errorf("the store of the namespace %s is not in S3, so only its pods can reach it: set KEYMILL_STORE in its ConfigMap to s3://BUCKET", c.namespace)
	}
	for _, name := range s3Variables(env) {
		value := env[name]
		switch {
		case value != "" && strings.Contains(name, "ENDPOINT"):
			value, err = c.reach(ctx, value)
		case value != "" && strings.HasSuffix(name, "CA_BUNDLE"):
			value, err = c.keepInFile(tls[path.Base(value)])
		}
		if err == nil {
			err = os.Setenv(name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	c.store, err = store.Open(ctx, env["KEYMILL_STORE"])
	return c.store, err
}

// s3Variables names the variables to take from the pods: those that the store reads.
// If the pods have a role and no keys, the user's own keys stay.
func s3Variables(env map[string]string) (names []string) {
	store.StoreS3Config(func(name string) string {
		isKey := strings.HasPrefix(name, "AWS_") && (strings.Contains(name, "ACCESS_KEY") || strings.HasSuffix(name, "TOKEN"))
		if !isKey || env["AWS_ACCESS_KEY_ID"] != "" {
			names = append(names, name)
		}
		return env[name]
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func secretData(secret object) map[string]string {
	data := map[string]string{}
	for key, encoded := range secret.Data {
		value, _ := base64.StdEncoding.DecodeString(encoded) // the API server encoded it
		data[key] = string(value)
	}
	return data
}

// keepInFile returns the name of a temporary file with a text, or "" for no text.
func (c *Cluster) keepInFile(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	f, err := os.CreateTemp("", "keymill-ca-")
	if err != nil {
		return "", err
	}
	c.cleanups = append(c.cleanups, func() { os.Remove(f.Name()) })
	_, err = f.WriteString(text)
	return f.Name(), errors.Join(err, f.Close())
}

// Close ends the forwarding of ports.
func (c *Cluster) Close() {
	for _, cleanup := range c.cleanups {
		cleanup()
	}
}
