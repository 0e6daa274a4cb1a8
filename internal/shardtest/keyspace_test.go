//go:build unix

package shardtest

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/schema"
)

const (
	keyspace                   = "app"
	partitions partition.Count = 4

	// The application's table is sharded by its tenant.
	ordersTable   = "CREATE TABLE orders (tenant varbinary(255) NOT NULL, id bigint NOT NULL, PRIMARY KEY (tenant, id))"
	ordersVSchema = `{"sharded": true, "vindexes": {"xxhash": {"type": "xxhash"}},
		"tables": {"orders": {"column_vindexes": [{"column": "tenant", "name": "xxhash"}]}}}`
)

var (
	cluster *vitess.Cluster

	// app is the application's own pool, and shards lead past Vitess.
	app    *sql.DB
	shards []*sql.DB
)

func TestMain(m *testing.M) {
	if !dbtest.BehindVitess() {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	var err error
	if cluster, err = vitess.StartComboWith(ctx, vitess.Keyspace{Name: keyspace}); err != nil {
		log.Fatal(err)
	}
	status := 1
	if err := prepareKeyspace(ctx); err != nil {
		log.Print(err)
	} else {
		status = m.Run()
	}
	if err := cluster.Remove(); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func prepareKeyspace(ctx context.Context) (err error) {
	var vschema strings.Builder
	err = schema.PrintVSchema(&vschema, schema.VSchemaOptions{Partitions: int(partitions), Existing: []byte(ordersVSchema)})
	if err != nil {
		return err
	}
	if err := cluster.ApplyVSchema(ctx, keyspace, vschema.String()); err != nil {
		return err
	}
	if app, err = sql.Open("mysql", appDSN("transaction_mode=%27single%27")); err != nil {
		return err
	}
	for _, shard := range cluster.Shards(keyspace) {
		db, err := database.Open(ctx, shard.URL(), 1)
		if err != nil {
			return err
		}
		shards = append(shards, db.SQL)
	}
	if _, err := app.ExecContext(ctx, ordersTable); err != nil {
		return err
	}
	_, err = schema.EnsureSchema(ctx, app, schema.Options{Partitions: int(partitions)})
	return err
}

func appDSN(parameters string) string {
	return "root@tcp(" + cluster.Gate.Address + ")/" + keyspace + "?" + parameters
}

// world is a client on the emptied keyspace.
type world struct {
	*waybill.Client
	t   *testing.T
	tap *tap
}

func newWorld(t *testing.T) *world {
	return newWorldWith(t, waybill.Options{})
}

func newWorldWith(t *testing.T, options waybill.Options) *world {
	if cluster == nil {
		t.Skip("make test-vitess runs this")
	}
	for _, shard := range shards {
		empty(t, shard)
	}
	return (&world{t: t}).replica(options)
}

// replica opens another client, with a tap of its own.
func (w *world) replica(options waybill.Options) *world {
	options.Schema.Partitions, options.Sender.AllowNetworks = int(partitions), fixture.Loopback
	options.MaxConnections = 4 // A tablet allows 20 transactions.
	tap := newTap(w.t)
	client := fixture.Open(w.t, tap.URL, options)
	tap.watch()
	return &world{client, w.t, tap}
}

func empty(t *testing.T, shard *sql.DB) {
	tables, err := database.QueryAll(t.Context(), shard, func(name *string) []any { return []any{name} }, "SHOW TABLES")
	require.NoError(t, err)
	var statements []string
	for _, table := range tables {
		if strings.HasSuffix(table, "_meta") {
			table += " WHERE name NOT LIKE 'schema%' AND name NOT LIKE '%compression%' AND name <> 'partitions'"
		}
		statements = append(statements, "DELETE FROM "+table)
	}
	must(shard.ExecContext(t.Context(), strings.Join(statements, ";")))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// nameIn returns a name whose home is a partition. The first two partitions are on the first shard.
func nameIn(p partition.Number, prefix string) string {
	for n := 0; ; n++ {
		if name := fmt.Sprint(prefix, n); partitions.Of(name) == p {
			return name
		}
	}
}

// inEach returns a name in each partition.
func inEach(prefix string) (names []string) {
	for p := range partition.Number(partitions) {
		names = append(names, nameIn(p, prefix))
	}
	return names
}

func homeOfID[ID ~int64](id ID) partition.Number {
	p, _ := partitions.OfID(int64(id))
	return p
}

// rows counts those of a partition's table, such as "events WHERE type = 'a'", on its shard.
func (w *world) rows(p partition.Number, from string) (n int) {
	require.NoError(w.t, shards[p/2].QueryRowContext(w.t.Context(), "SELECT count(*) FROM "+p.Prefix()+from).Scan(&n))
	return n
}

// everywhere is rows for each partition.
func (w *world) everywhere(from string) (counts []int) {
	for p := range partition.Number(partitions) {
		counts = append(counts, w.rows(p, from))
	}
	return counts
}

// begin returns a transaction of the application's that has written a tenant's row.
func (w *world) begin(tenant string) *sql.Tx {
	tx := must(app.BeginTx(w.t.Context(), nil))(w.t)
	w.t.Cleanup(func() { _ = tx.Rollback() })
	orderIDs++
	must(tx.ExecContext(w.t.Context(), "INSERT INTO orders (tenant, id) VALUES (?, ?)", tenant, orderIDs))(w.t)
	return tx
}

var orderIDs int

// stage is the application's INSERT.
func (w *world) stage(shardKey, tenant, payload string) {
	const insert = "INSERT INTO waybill_outbox (shard_key, type, tenant, payload) VALUES (?, 'order', ?, ?)"
	must(app.ExecContext(w.t.Context(), insert, shardKey, tenant, payload))(w.t)
}

func (w *world) emit(events ...waybill.OutboxEvent) []waybill.EventID {
	return must(w.Emit(w.t.Context(), events...))(w.t)
}

// emitInEach emits an event for a tenant in each partition, with that tenant as its payload.
func (w *world) emitInEach(eventType string) {
	for _, tenant := range inEach("tenant") {
		w.emit(waybill.OutboxEvent{Type: eventType, Tenant: tenant, Payload: []byte(`"` + tenant + `"`)})
	}
}

func (w *world) source(name string, options waybill.SourceOptions) {
	must(w.PutSource(w.t.Context(), name, options))(w.t)
}

func (w *world) subscribe(options waybill.SubscriptionOptions) waybill.Subscription {
	subscription, _, err := w.CreateSubscription(w.t.Context(), options)
	require.NoError(w.t, err)
	return subscription
}

// take claims until it has n deliveries.
func (w *world) take(queue string, n int) (all []waybill.Claimed) {
	w.t.Helper()
	dbtest.Eventually(w.t, fmt.Sprint(n, " deliveries of ", queue), func() bool {
		options := waybill.ClaimOptions{Max: n - len(all), Lease: dbtest.Patience}
		all = append(all, must(w.Claim(w.t.Context(), queue, options))(w.t)...)
		return len(all) == n
	})
	return all
}

// read claims and acks until it has n events.
func (w *world) read(consumer string, n int) (all []waybill.Event) {
	w.t.Helper()
	dbtest.Eventually(w.t, fmt.Sprint(n, " events for ", consumer), func() bool {
		batch := must(w.ClaimEvents(w.t.Context(), consumer, waybill.ClaimOptions{Max: 100}))(w.t)
		if all = append(all, batch.Events...); len(batch.Events) > 0 {
			require.NoError(w.t, w.Ack(w.t.Context(), batch.Lease, waybill.AckOptions{}))
		}
		return len(all) >= n
	})
	require.Len(w.t, all, n)
	return all
}

// kill makes dead letters of a queue's next n deliveries.
func (w *world) kill(queue string, n int) []waybill.Claimed {
	claimed := w.take(queue, n)
	for _, c := range claimed {
		require.NoError(w.t, w.Fail(w.t.Context(), waybill.Failure{Lease: c.Lease, Error: "no good", Permanent: true}))
	}
	return claimed
}

// pages reads a whole list, so many items at a time.
func pages[T any](t *testing.T, limit int, list func(waybill.PageOptions) (waybill.Page[T], error)) (all []T) {
	t.Helper()
	for options := (waybill.PageOptions{Limit: limit}); ; {
		page := must(list(options))(t)
		require.LessOrEqual(t, len(page.Items), limit)
		if all, options.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			return all
		}
	}
}

func payloadsOf(events []waybill.Event) (payloads []string) {
	for _, event := range events {
		payloads = append(payloads, string(event.Payload))
	}
	return payloads
}
