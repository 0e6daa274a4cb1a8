package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

const (
	queue = "bench"

	// filledAgo is the age of the rows that fill adds.
	filledAgo = time.Hour
)

var options = waybill.Options{
	SecretKey: secret.GenerateKey(), Logger: slog.New(slog.DiscardHandler),
	Sender: waybill.SenderOptions{AllowNetworks: []netip.Prefix{workload.Network}, DrainTimeout: time.Second},
}

var kibibyteEvent = waybill.OutboxEvent{Type: workload.Type, Payload: workload.Kibibyte}

// table is Waybill on a database of its own.
type table struct {
	db     *dbtest.DB
	client *waybill.Client

	// network, if it is not nil, stands between the database and whatever is measured.
	network *network
}

// newTable creates a database with one queue. Drop it afterwards.
func newTable(ctx context.Context, dialect database.Dialect) *table {
	db := must(dbtest.Create(ctx, dialect))
	client := must(waybill.Open(ctx, db.URL, options))
	must(client.DeclareQueue(ctx, queue, waybill.QueueOptions{}))
	return &table{db: db, client: client}
}

func (t *table) addNetwork(ctx context.Context, delay time.Duration) {
	t.network = newNetwork(ctx, t.db.URL, delay)
}

// url leads to the database through the network, if there is one.
func (t *table) url() string {
	if t.network != nil {
		return t.network.url
	}
	return t.db.URL
}

func (t *table) drop(ctx context.Context) {
	if t.network != nil {
		t.network.close()
	}
	check(errors.Join(t.client.Close(), t.db.Drop(context.WithoutCancel(ctx))))
}

func (t *table) exec(ctx context.Context, statement string) {
	must(t.db.SQL.ExecContext(ctx, statement))
}

// createBare makes a table that has only a key and a payload, and returns the statement that adds a row.
func (t *table) createBare(ctx context.Context) (insert string) {
	t.exec(ctx, t.db.Pick(
		"CREATE TABLE bare (id bigint AUTO_INCREMENT PRIMARY KEY, payload longblob)",
		"CREATE TABLE bare (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, payload bytea)",
		"CREATE TABLE bare (id integer PRIMARY KEY, payload blob)"))
	return t.db.Bind("INSERT INTO bare (payload) VALUES (?)")
}

// number runs a query that gives one integer.
func number(ctx context.Context, db *sql.DB, query string, args ...any) (n int64) {
	check(db.QueryRowContext(ctx, query, args...).Scan(&n))
	return n
}

// expectRows checks a count of the rows of a table, which a WHERE clause may follow.
func expectRows(ctx context.Context, db *dbtest.DB, from string, want int) {
	if n := number(ctx, db.SQL, "SELECT count(*) FROM "+from); n != int64(want) {
		check(fmt.Errorf("%s has %d rows, and should have %d", from, n, want))
	}
}

// freezeStatistics makes the planner's statistics change only on request.
func (t *table) freezeStatistics(ctx context.Context) {
	t.onBothTables(ctx, "ALTER TABLE %s "+t.db.Pick("STATS_AUTO_RECALC = 0", "SET (autovacuum_enabled = false)", ""))
}

func (t *table) analyze(ctx context.Context) {
	t.onBothTables(ctx, t.db.Pick("ANALYZE TABLE %s", "ANALYZE %s", "ANALYZE %s"))
}

func (t *table) onBothTables(ctx context.Context, format string) {
	t.exec(ctx, fmt.Sprintf(format, "waybill_deliveries"))
	t.exec(ctx, fmt.Sprintf(format, "waybill_events"))
}

func (t *table) addSubscriptions(ctx context.Context, n int, subscription waybill.SubscriptionOptions) {
	for range n {
		_, _, err := t.client.CreateSubscription(ctx, subscription)
		check(err)
	}
}

func (t *table) subscribe(ctx context.Context, tenant, eventType, url string) {
	t.addSubscriptions(ctx, 1, waybill.SubscriptionOptions{
		Tenant: tenant, EventTypes: []string{eventType}, QueueOptions: waybill.QueueOptions{URL: url},
	})
}

// emitAndRelay returns once the events' deliveries are all due. Each read of the last event relays some of them.
func (t *table) emitAndRelay(ctx context.Context, events ...waybill.OutboxEvent) {
	ids := must(t.client.Emit(ctx, events...))
	err := waybill.ErrNotFound
	for errors.Is(err, waybill.ErrNotFound) {
		_, err = t.client.GetEvent(ctx, ids[len(ids)-1])
	}
	check(err)
}

// fill adds events with their deliveries in SQL, since a million calls would take longer than the measuring. They are
// older than any that claimOne adds, so an index walk that did not skip them would meet them first.
func (t *table) fill(ctx context.Context, state waybill.State, rows int) {
	const step = 100_000
	series := t.db.Pick(
		`(WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 999)
			SELECT 1 FROM r a, r b WHERE b.n < 100) s`,
		"generate_series(1, 100000)", "")
	publicID := t.db.Pick("UUID_TO_BIN(UUID(), 1)", "uuid_send(gen_random_uuid())", "")
	createdAt := time.Now().Add(-filledAgo).UnixMicro()
	dueAt := createdAt
	if state == waybill.Scheduled {
		dueAt = time.Now().Add(24 * time.Hour).UnixMicro()
	}
	for range rows / step {
		last := number(ctx, t.db.SQL, "SELECT coalesce(max(id), 0) FROM waybill_events")
		t.exec(ctx, fmt.Sprintf(`INSERT INTO waybill_events
			(public_id, type, tenant, subject, source, actor, idempotency_key, content_type, created_at, size, payload)
			SELECT %s, 'bench', '', '', 'bench', '', '', '', %d, 7, '{"n":1}' FROM %s`, publicID, createdAt, series))
		t.exec(ctx, fmt.Sprintf(`INSERT INTO waybill_deliveries
			(queue_id, event_id, state, event_size, created_at, due_at, dead_letter_in)
			SELECT q.id, e.id, '%[1]s', 7, %[2]d + e.id, %[3]d + e.id, CASE WHEN '%[1]s' = 'dead' THEN q.id END
			FROM waybill_events e, waybill_queues q WHERE e.id > %[4]d AND q.name = '%[5]s'`,
			state, createdAt, dueAt, last, queue))
	}
}
