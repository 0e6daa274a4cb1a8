package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/dbtest"
)

const (
	claimTarget = 1.3

	warmUp  = 50 // Enough for PostgreSQL to settle on a cached plan.
	samples = 500
	queue   = "bench"
)

// backlog is what a table holds besides the few deliveries that are claimed.
type backlog struct {
	name  string
	state waybill.State
	rows  int

	// history is a number of finished rows that are there when the statistics are taken. They then say that nothing
	// is ever pending, which is the usual state of a healthy queue just before an outage.
	history int
}

var backlogs = []backlog{
	{name: "1,000,000 finished", state: waybill.Completed, rows: 1_000_000},
	{name: "100,000 waiting to retry", state: waybill.Scheduled, rows: 100_000},
	{name: "1,000,000 pending", state: waybill.Pending, rows: 1_000_000},
	{name: "1,000,000 pending after a calm", state: waybill.Pending, rows: 1_000_000, history: 100_000},
}

// benchClaim compares the median claim of one delivery on a full table with that on a near-empty one. Claims on the two
// alternate, so whatever else the machine does affects both alike.
func benchClaim(ctx context.Context, dialect database.Dialect) error {
	for _, b := range backlogs {
		if err := b.measure(ctx, dialect); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
	}
	return nil
}

func (b backlog) measure(ctx context.Context, dialect database.Dialect) (err error) {
	var tables [2]*table
	for i := range tables {
		if tables[i], err = newTable(ctx, dialect); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, tables[i].drop(ctx)) }()
	}
	empty, full := tables[0], tables[1]

	// The statistics are taken, and the plans cached, before the rows arrive.
	if err := errors.Join(full.fill(ctx, waybill.Completed, b.history), full.analyze(ctx), empty.analyze(ctx)); err != nil {
		return err
	}
	if _, _, err := compare(ctx, empty, full, warmUp); err != nil {
		return err
	}
	if err := full.fill(ctx, b.state, b.rows); err != nil {
		return err
	}

	for _, statistics := range []string{"stale", "fresh"} {
		base, loaded, err := compare(ctx, empty, full, samples)
		if err != nil {
			return err
		}
		ratio := float64(loaded) / float64(base)
		fmt.Printf("%-8s claim with %-32s %s statistics: %.2f ms against %.2f ms near-empty, ratio %.2f, target %.1f: %s\n",
			dialect, b.name+",", statistics, milliseconds(loaded), milliseconds(base), ratio, claimTarget, verdict(ratio <= claimTarget))
		if err := full.analyze(ctx); err != nil {
			return err
		}
	}
	return nil
}

func compare(ctx context.Context, empty, full *table, n int) (base, loaded time.Duration, err error) {
	var times [2][]time.Duration
	for range n {
		for i, t := range []*table{empty, full} {
			took, err := t.claimOne(ctx)
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], took)
		}
	}
	return median(times[0]), median(times[1]), nil
}

// table is Waybill on a database of its own, whose statistics change only on request.
type table struct {
	db     *dbtest.DB
	client *waybill.Client
}

func newTable(ctx context.Context, dialect database.Dialect) (*table, error) {
	db, err := dbtest.Create(ctx, dialect)
	if err != nil {
		return nil, err
	}
	t := &table{db: db}
	if t.client, err = waybill.Open(ctx, db.URL, waybill.Options{Logger: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, err
	}
	if _, err := t.client.DeclareQueue(ctx, queue, waybill.QueueOptions{}); err != nil {
		return nil, err
	}
	return t, t.onBothTables(ctx, db.Pick("ALTER TABLE %s STATS_AUTO_RECALC = 0", "ALTER TABLE %s SET (autovacuum_enabled = false)", ""))
}

func (t *table) drop(ctx context.Context) error {
	return errors.Join(t.client.Close(), t.db.Drop(context.WithoutCancel(ctx)))
}

func (t *table) analyze(ctx context.Context) error {
	return t.onBothTables(ctx, t.db.Pick("ANALYZE TABLE %s", "ANALYZE %s", ""))
}

func (t *table) onBothTables(ctx context.Context, format string) error {
	for _, name := range []string{"waybill_deliveries", "waybill_events"} {
		if _, err := t.db.SQL.ExecContext(ctx, fmt.Sprintf(format, name)); err != nil {
			return err
		}
	}
	return nil
}

// fill adds events with their deliveries in SQL, since a million calls would take longer than the measuring. They are
// older than any that claimOne adds, so an index walk that did not skip them would meet them first.
func (t *table) fill(ctx context.Context, state waybill.State, rows int) error {
	const step = 100_000
	series := t.db.Pick(
		"(WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 999) SELECT 1 FROM r a, r b WHERE b.n < 100) s",
		"generate_series(1, 100000)", "")
	publicID := t.db.Pick("UUID_TO_BIN(UUID(), 1)", "uuid_send(gen_random_uuid())", "")
	createdAt, dueAt := time.Now().Add(-time.Hour).UnixMicro(), time.Now().UnixMicro()
	if state == waybill.Scheduled {
		dueAt = time.Now().Add(24 * time.Hour).UnixMicro()
	}
	for range rows / step {
		var last int64
		if err := t.db.SQL.QueryRowContext(ctx, "SELECT coalesce(max(id), 0) FROM waybill_events").Scan(&last); err != nil {
			return err
		}
		for _, statement := range []string{
			fmt.Sprintf(`INSERT INTO waybill_events (public_id, type, tenant, subject, source, actor, idempotency_key, content_type, created_at, size, payload)
				SELECT %s, 'bench', '', '', 'bench', '', '', '', %d, 7, '{"n":1}' FROM %s`, publicID, createdAt, series),
			fmt.Sprintf(`INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at)
				SELECT q.id, e.id, '%s', 7, %d + e.id, %d + e.id FROM waybill_events e, waybill_queues q WHERE e.id > %d`, state, createdAt, dueAt, last),
		} {
			if _, err := t.db.SQL.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
	}
	return nil
}

// claimOne times Claim, both steps and the commit, between an Enqueue and a Complete that keep the table as it was.
func (t *table) claimOne(ctx context.Context) (time.Duration, error) {
	if _, err := t.client.Enqueue(ctx, queue, waybill.NewEvent{Payload: []byte(`{"n":1}`)}); err != nil {
		return 0, err
	}
	start := time.Now()
	claimed, err := t.client.Claim(ctx, queue, waybill.ClaimOptions{Max: 1})
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	if len(claimed) != 1 {
		return 0, errors.New("a claim came back empty")
	}
	return took, t.client.Complete(ctx, claimed[0].Lease)
}
