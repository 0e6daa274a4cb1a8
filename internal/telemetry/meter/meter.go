// Package meter counts and times what one process does, for Prometheus. Each label has a bounded number of values.
package meter

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// The labels that stand for several queues. A queue's name cannot contain brackets, so none can clash with them.
const (
	Subscriptions = "(subscriptions)"
	Outbox        = "(outbox)"
	Others        = "(others)"
)

// MaxNames is how many sources and consumers get a label of their own.
const MaxNames = 100

// outcomes are the values of the label outcome.
var outcomes = []string{"completed", "failed", "dead", "superseded", "dropped"}

// Meter is a [prometheus.Collector]. It is safe for concurrent use.
type Meter struct {
	prometheus.Collector

	accepted, duplicates, refused, outcomes, requests, reaped, jobFailures *prometheus.CounterVec
	requestTime, sendTime, deliveryTime                                    *prometheus.HistogramVec

	mu    sync.Mutex
	names map[string]bool
}

// New returns a meter that has counted nothing.
func New() *Meter {
	registry := prometheus.NewRegistry()
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("waybill_", registry))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	quick := []float64{.002, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30}
	m := &Meter{
		Collector: registry,
		names:     map[string]bool{},

		accepted:   counter("events_accepted_total", "New events, by the source that took them.", "source"),
		duplicates: counter("events_duplicate_total", "Repeats of an event that was stored already.", "source"),
		refused: counter("events_refused_total",
			"Requests to ingest or emit that got an error, and staged rows that were set aside.", "source", "reason"),
		outcomes: counter("delivery_outcomes_total",
			"Attempts that failed, and deliveries that finished.", "queue", "outcome"),
		requests:    counter("http_requests_total", "Requests that this process answered.", "route", "status"),
		reaped:      counter("reaper_rows_total", "Rows that a sweep has removed.", "sweep"),
		jobFailures: counter("job_failures_total", "Steps of a background job that failed, and were run again.", "job"),

		requestTime: histogram("http_request_duration_seconds",
			"Time to answer a request, a claim's wait included.", quick, "route"),
		sendTime: histogram("sender_request_duration_seconds",
			"Time until a receiver answered, or the request failed.", quick, "result"),
		deliveryTime: histogram("delivery_latency_seconds", "Time from a delivery's creation until it was completed.",
			[]float64{.01, .025, .05, .1, .25, .5, 1, 5, 15, 60, 300, 1800, 7200, 86400}),
	}

	// A series that first appears with a count has no increase, so an alert would miss the first failure.
	m.Outcome(Subscriptions, outcomes[0], 0)
	m.Accepted(Outbox, 0, 0)
	m.refused.WithLabelValues(Outbox, "rejected")
	return m
}

// NameOf returns the name under which a queue is counted. An empty kind means that the queue is unknown.
func NameOf(kind, name string) string {
	switch kind {
	case "subscription":
		return Subscriptions
	case "":
		return Others
	}
	return name
}

// Label returns the label for a queue that exists: its name, until there are too many.
func (m *Meter) Label(name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.names[name] || name == Outbox:
		return name
	case len(m.names) > MaxNames:
		name = Others
	}
	m.names[name] = true
	for _, outcome := range outcomes {
		m.outcomes.WithLabelValues(name, outcome)
	}
	return name
}

// Labels returns every label that a queue has been given.
func (m *Meter) Labels() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.names))
}

// Known is Label for a name from an unauthenticated request. It creates no label, so such requests cannot use them up.
func (m *Meter) Known(name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.names[name] {
		return name
	}
	return Others
}

// Accepted counts events that a source, or Outbox, has taken.
func (m *Meter) Accepted(source string, fresh, duplicates int) {
	source = m.Label(source)
	m.accepted.WithLabelValues(source).Add(float64(fresh))
	m.duplicates.WithLabelValues(source).Add(float64(duplicates))
}

// Refused counts events that were turned away. The label is from Label or Known, and the reason from a fixed set.
func (m *Meter) Refused(label, reason string, n int) {
	m.refused.WithLabelValues(label, reason).Add(float64(n))
}

// Outcome counts one of the outcomes for a queue's name, or for Subscriptions.
func (m *Meter) Outcome(queue, outcome string, n int64) {
	m.outcomes.WithLabelValues(m.Label(queue), outcome).Add(float64(n))
}

// Completed records how long deliveries took.
func (m *Meter) Completed(latencies []time.Duration) {
	observer := m.deliveryTime.WithLabelValues()
	for _, latency := range latencies {
		observer.Observe(latency.Seconds())
	}
}

// Answered records a request to this process. route is a route's pattern, never a path, whose values are unbounded.
func (m *Meter) Answered(route string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.requestTime.WithLabelValues(route).Observe(took.Seconds())
}

// Sent records a request to a receiver. The status is 0 if there was no answer.
func (m *Meter) Sent(status int, isDelivered bool, took time.Duration) {
	result := "error"
	if status != 0 {
		result = strconv.Itoa(status/100) + "xx"
	} else if isDelivered {
		result = "2xx" // A broker has no status.
	}
	m.sendTime.WithLabelValues(result).Observe(took.Seconds())
}

// Reaped counts what a sweep removed.
func (m *Meter) Reaped(sweep string, rows int64) {
	m.reaped.WithLabelValues(sweep).Add(float64(rows))
}

// JobFailed counts a failure of a background job.
func (m *Meter) JobFailed(job string) {
	m.jobFailures.WithLabelValues(job).Inc()
}
