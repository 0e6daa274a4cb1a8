// Package metrics answers Prometheus: what this process has counted, and what the database says now.
package metrics

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/storage"
)

// readTimeout is below Prometheus's default, so that a scrape during an outage still says that there is one.
const readTimeout = 5 * time.Second

// Parts are what a scrape reads.
type Parts struct {
	Store  *storage.Store
	Upkeep storage.Upkeep
	System system.Reader
	Logger *slog.Logger

	Retention storage.Retention
}

// Handler serves Waybill's metrics, and those of the process and of Go.
func Handler(parts Parts) http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(parts.Upkeep.Meter(), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		database := prometheus.NewRegistry()
		database.MustRegister(parts.read(r.Context()))
		promhttp.HandlerFor(prometheus.Gatherers{process, database}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// read goes on after an error, so that one failed query leaves out only its own gauges.
func (p Parts) read(ctx context.Context) *gauges {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	g := &gauges{}
	state, systemErr := p.System(ctx)
	g.addSystem(state, systemErr == nil)
	if systemErr == nil {
		g.addTracking(state.Tracking)
	}
	countsErr := p.Upkeep.PassOnCounts(ctx)
	found, concernsErr := p.Upkeep.AllConcerns(ctx)
	g.addConcerns(found, p.Upkeep.Meter())
	status, statusErr := p.Store.Status(ctx)
	if statusErr == nil {
		g.addStatus(status, p.Upkeep.Meter())
		g.addAbandoned(system.Abandoned(status, p.Retention))
	}
	consumers, consumersErr := p.Upkeep.PeekConsumers(ctx, storage.PageOptions{Limit: meter.MaxNames})
	g.addConsumers(consumers.Items)
	overdue, schedulesErr := p.Upkeep.OverdueSchedules(ctx)
	g.addSchedules(overdue)

	err := errors.Join(systemErr, countsErr, concernsErr, statusErr, consumersErr, schedulesErr)
	g.add(databaseUp, oneIf(err == nil))
	if err != nil {
		p.Logger.WarnContext(ctx, "a scrape could not read the database", "error", err)
	}
	return g
}
