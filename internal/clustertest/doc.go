// Package clustertest holds the tests that run the built programs as separate
// processes, with a real NATS server, MinIO and Kubernetes API server. They carry
// the integration build tag, and need Linux.
package clustertest
