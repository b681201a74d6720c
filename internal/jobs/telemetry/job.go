package telemetry

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"keymill/internal/jobs"
)

// WatchJob adds gauges for a job and its children, read at each scrape.
func (m *Metrics) WatchJob(job *jobs.Job) { m.registry.MustRegister(jobCollector{job}) }

type jobCollector struct{ job *jobs.Job }

// Describe describes nothing, since the children are not known in advance.
func (jobCollector) Describe(chan<- *prometheus.Desc) {}

func (c jobCollector) Collect(metrics chan<- prometheus.Metric) {
	for _, r := range c.job.Record().All() {
		// Prometheus keeps the label "job" for itself.
		labels := prometheus.Labels{"id": r.ID, "kind": r.Kind, "name": strings.ToValidUTF8(r.Name, "?"), "stage": r.Status.Stage}
		gauge := func(name, help string, value float64) {
			metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("keymill_job_"+name, help, nil, labels), prometheus.GaugeValue, value)
		}
		s := r.Status
		gauge("done", "Units of the stage that are done.", float64(s.Done))
		gauge("expected", "Units in the stage, or 0 while that is unknown.", float64(s.Total))
		gauge("failed_documents", "Documents that could not be processed.", float64(s.Failed))
		gauge("waiting", "1 while the job waits for a worker or for NATS.", float64(min(len(s.Waiting), 1)))
		if len(s.Curve) > 0 {
			gauge("iteration", "Iterations of training.", float64(s.Iteration))
			gauge("objective", "The objective after the last iteration.", s.Curve[len(s.Curve)-1].Objective)
		}
	}
}
