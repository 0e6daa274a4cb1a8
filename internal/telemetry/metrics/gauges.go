package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/storage"
)

var (
	buildInfo  = describe("build_info", "1, with this process's version and its database's kind.", "version", "dialect")
	databaseUp = describe("database_up", "1 if this scrape could read the database.")

	depth = describe("queue_depth",
		"Unfinished deliveries and dead letters. A count stops early in a long queue.", "queue", "state")
	oldestWait = describe("queue_oldest_wait_seconds",
		"How long the oldest pending delivery has been pending, unless its queue is paused.", "queue")
	pausedQueues = describe("queue_paused", "Paused queues that have something waiting.", "queue")
	depthPartial = describe("queue_depth_partial", "1 if the count stopped before it had reached every queue.")
	concerns     = describe("concerns", "Queues that need attention, by what is wrong with them.", "queue", "kind")
	staged       = describe("outbox_staged", "Outbox events that are yet to be relayed, up to 10,000.")
	rejected     = describe("outbox_rejected", "Staged rows that have been set aside, up to 10,000.")
	lagEvents    = describe("consumer_lag_events", "Events after a consumer's cursor, of any type.", "consumer")
	lagSeconds   = describe("consumer_lag_seconds", "The age of the first of them.", "consumer")

	abandonedQueues     = describe("abandoned_queues", "Queues that nobody works, and that have no maximum age.")
	abandonedDeliveries = describe("abandoned_deliveries", "Their waiting deliveries, which keep their payloads for ever.")

	schemaVersion  = describe("schema_version", "The database's schema version when this process started.")
	indexesMissing = describe("schema_indexes_missing", "How many indexes the database lacks.")
	indexMissing   = describe("schema_index_missing", "1 for each index that the database lacks.", "table", "index")
	indexBuilding  = describe("schema_index_building", "1 while this process is building an index.")
	buildFailures  = describe("schema_index_build_failures_total",
		"Builds of an index that have failed in this process.")

	sweepWaiting = describe("reaper_sweep_waiting", "1 while a sweep is waiting for a missing index.", "sweep")
	sweepBehind  = describe("reaper_behind_seconds",
		"How long a sweep's oldest row has been past its retention.", "sweep")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("waybill_"+name, help, labels, nil)
}

// gauges are the values of one scrape.
type gauges []prometheus.Metric

// Describe sends nothing, since which metrics there are depends on the state.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

func (g *gauges) Collect(to chan<- prometheus.Metric) {
	for _, metric := range *g {
		to <- metric
	}
}

func (g *gauges) add(desc *prometheus.Desc, value float64, labels ...string) {
	*g = append(*g, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
}

func (g *gauges) addSystem(state system.State, sweepsWereRead bool) {
	g.add(buildInfo, 1, state.Version, state.Dialect)
	g.add(schemaVersion, float64(state.SchemaVersion))
	g.add(indexesMissing, float64(len(state.Indexes.Missing)))
	for _, index := range state.Indexes.Missing {
		g.add(indexMissing, 1, index.Table, index.Name)
	}
	g.add(indexBuilding, oneIf(state.Indexes.Building))
	failures := float64(state.Indexes.Failures)
	*g = append(*g, prometheus.MustNewConstMetric(buildFailures, prometheus.CounterValue, failures))
	for _, sweep := range state.Sweeps {
		g.add(sweepWaiting, oneIf(sweep.WaitingFor != ""), sweep.Name)
		if sweepsWereRead {
			g.add(sweepBehind, sweep.Behind.Seconds(), sweep.Name)
		}
	}
}

func (g *gauges) addStatus(status storage.Status, m *meter.Meter) {
	g.add(staged, float64(status.Staged))
	g.add(rejected, float64(status.Rejected))
	g.add(depthPartial, oneIf(status.Partial))
	states := []storage.State{storage.Pending, storage.Leased, storage.Scheduled, storage.Blocked, storage.Dead}
	byLabel := map[string][]storage.QueueBacklog{}
	for _, q := range status.Queues {
		label := m.Label(meter.NameOf(string(q.Queue.Kind), q.Queue.Name))
		byLabel[label] = append(byLabel[label], q)
	}
	for _, label := range m.Labels() { // A queue that has emptied shows zeros.
		counts, wait, paused := map[storage.State]int{}, 0.0, 0.0
		for _, q := range byLabel[label] {
			for _, state := range states {
				counts[state] += q.In(state)
			}
			if q.Queue.Paused {
				paused++
			} else {
				wait = max(wait, q.OldestWait.Seconds())
			}
		}
		for _, state := range states {
			g.add(depth, float64(counts[state]), label, string(state))
		}
		g.add(oldestWait, wait, label)
		g.add(pausedQueues, paused, label)
	}
}

// addConcerns leaves out a series that would be 0.
func (g *gauges) addConcerns(all []storage.Concern, m *meter.Meter) {
	type series struct {
		label string
		kind  storage.ConcernKind
	}
	counts := map[series]float64{}
	for _, c := range all {
		counts[series{m.Label(meter.NameOf(string(c.QueueKind), c.Queue)), c.Kind}]++
	}
	for s, n := range counts {
		g.add(concerns, n, s.label, string(s.kind))
	}
}

func (g *gauges) addAbandoned(queues []system.AbandonedQueue) {
	waiting := 0
	for _, q := range queues {
		waiting += q.Waiting
	}
	g.add(abandonedQueues, float64(len(queues)))
	g.add(abandonedDeliveries, float64(waiting))
}

func (g *gauges) addConsumers(consumers []storage.Consumer) {
	for _, c := range consumers {
		g.add(lagEvents, float64(c.LagEvents), c.Name)
		g.add(lagSeconds, c.Lag.Seconds(), c.Name)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
