// Package metrics tells Prometheus how a scheduler is doing.
package metrics

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rowmill/rowmill/pipelines"
)

// Metrics counts what a scheduler reports. No label has a run or a window in it, so the series stay few.
type Metrics struct {
	registry *prometheus.Registry

	runs, read, written, dropped *prometheus.CounterVec
	seconds                      *prometheus.HistogramVec
	expired, expiryFailures      prometheus.Counter

	// The rest is from the last look at the lake.
	mutex     sync.Mutex
	standings []pipelines.Standing
	reachable bool
}

// New returns metrics that have counted nothing.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	auto := promauto.With(m.registry)

	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}

	m.runs = counter("rowmill_runs_total", "Windows that were tried, by how they ended.", "pipeline", "status")
	m.read = counter("rowmill_rows_read_total", "Records that the sources of published runs met.", "pipeline")
	m.written = counter("rowmill_rows_written_total", "Rows that runs published.", "pipeline", "dataset")
	m.dropped = counter("rowmill_rows_dropped_total", "Rows that published runs dropped.", "pipeline", "reason")
	m.expired = counter("rowmill_rows_expired_total", "Rows erased for being past their retention.").WithLabelValues()
	m.expiryFailures = counter("rowmill_expiry_failures_total", "Failures to erase such rows.").WithLabelValues()

	m.seconds = auto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "rowmill_run_duration_seconds", Help: "How long published runs took.",
		Buckets: prometheus.ExponentialBuckets(1, 3, 10),
	}, []string{"pipeline"})

	m.registry.MustRegister(prometheus.CollectorFunc(m.collectGauges), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	return m
}

// Ran counts a window.
func (m *Metrics) Ran(result pipelines.WindowResult) {
	name, run := result.Pipeline, result.Run
	m.runs.WithLabelValues(name, string(result.Status)).Inc()

	if result.Status != pipelines.Completed && result.Status != pipelines.Partial {
		return
	}

	m.read.WithLabelValues(name).Add(float64(run.InputCount))
	m.seconds.WithLabelValues(name).Observe(run.FinishedAt.Sub(run.StartedAt).Seconds())

	for _, output := range run.Outputs {
		m.written.WithLabelValues(name, output.Dataset).Add(float64(output.Rows))
	}

	for reason, n := range run.DropReasons {
		m.dropped.WithLabelValues(name, reason).Add(float64(n))
	}
}

// Tidied counts an erasure of expired rows.
func (m *Metrics) Tidied(expired int64, err error) {
	if m.expired.Add(float64(expired)); err != nil {
		m.expiryFailures.Inc()
	}
}

// Looked takes in a look at the lake.
func (m *Metrics) Looked(standings []pipelines.Standing, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	m.standings, m.reachable = standings, err == nil

	// Prometheus sees no increase in a counter that first appears at 1.
	for _, s := range standings {
		for _, status := range []pipelines.Status{
			pipelines.Completed, pipelines.Partial, pipelines.Failed, pipelines.Superseded,
		} {
			m.runs.WithLabelValues(s.Pipeline, string(status))
		}
	}
}

func (m *Metrics) lastLook() (standings []pipelines.Standing, reachable bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	return m.standings, m.reachable
}

// collectGauges makes the gauges anew for each scrape, so that a pipeline that is offline has none.
func (m *Metrics) collectGauges(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}

	standings, reachable := m.lastLook()
	gauge("rowmill_lake_up", "Whether the last look at the lake succeeded.", oneIf(reachable), nil)

	for _, s := range standings {
		of := prometheus.Labels{"pipeline": s.Pipeline}

		gauge("rowmill_pipeline_up", "Whether the online version can be read.", oneIf(s.Error == ""), of)
		gauge("rowmill_pipeline_version", "The version that is online.", float64(s.Version), of)
		gauge("rowmill_windows_behind", "Windows that have ended and are not published.", float64(s.Behind), of)
		gauge("rowmill_windows_partial", "Published windows that lost rows to faults.", float64(s.Partial), of)

		if !s.LastSuccess.IsZero() {
			gauge("rowmill_last_success_timestamp_seconds", "When the latest run that completed a window started.",
				float64(s.LastSuccess.Unix()), of)
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}

	return 0
}

// Handler serves /metrics, and /healthz, which says whether the lake can be read.
func (m *Metrics) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))

	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if _, reachable := m.lastLook(); reachable {
			fmt.Fprintln(w, "ok")
		} else {
			http.Error(w, "the lake cannot be read", http.StatusServiceUnavailable)
		}
	})

	return routes
}
