// Package metrics shows a process's state to Prometheus. A scrape runs no query.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/waybillhq/waybill/pkg/schema"
)

// State is what a scrape reads.
type State struct {
	SchemaVersion int64
	Indexes       schema.BuildStatus

	// SweepsWaiting says for each sweep whether it is waiting for an index.
	SweepsWaiting map[string]bool
}

var (
	schemaVersion  = describe("schema_version", "The database's schema version when this process started.")
	indexesMissing = describe("schema_indexes_missing", "How many indexes the database lacks.")
	indexMissing   = describe("schema_index_missing", "1 for each index that the database lacks.", "table", "index")
	indexBuilding  = describe("schema_index_building", "1 while this process is building an index.")
	buildFailures  = describe("schema_index_build_failures_total", "Builds of an index that have failed in this process.")
	sweepWaiting   = describe("reaper_sweep_waiting", "1 while a sweep is waiting for a missing index.", "sweep")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("waybill_"+name, help, labels, nil)
}

// Handler serves Waybill's metrics, and those of the process and of Go.
func Handler(read func() State) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(read), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector func() State

// Describe sends nothing, since which metrics there are depends on the state.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	state := c()
	gauge(schemaVersion, float64(state.SchemaVersion))
	gauge(indexesMissing, float64(len(state.Indexes.Missing)))
	for _, index := range state.Indexes.Missing {
		gauge(indexMissing, 1, index.Table, index.Name)
	}
	gauge(indexBuilding, oneIf(state.Indexes.Building))
	to <- prometheus.MustNewConstMetric(buildFailures, prometheus.CounterValue, float64(state.Indexes.Failures))
	for sweep, waiting := range state.SweepsWaiting {
		gauge(sweepWaiting, oneIf(waiting), sweep)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
