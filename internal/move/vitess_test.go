//go:build unix

package move

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/schema"
)

func connect(t *testing.T, url string) *dbtest.DB {
	db := &dbtest.DB{Dialect: database.MySQL, Driver: "mysql", URL: url}
	db.DSN = db.DSNOf(db.ParsedURL(t))
	db.SQL = must(sql.Open(db.Driver, db.DSN))(t)
	t.Cleanup(func() { require.NoError(t, db.SQL.Close()) })
	return db
}

// prepareKeyspace gives it its VSchema and empty tables.
func prepareKeyspace(t *testing.T, cluster *vitess.Cluster) {
	ctx := t.Context()
	require.NoError(t, cluster.AddKeyspace(ctx, vitess.Keyspace{Name: "app"}))
	var vschema, script strings.Builder
	require.NoError(t, schema.PrintVSchema(&vschema, schema.VSchemaOptions{Partitions: int(four)}))
	require.NoError(t, cluster.ApplyVSchema(ctx, "app", vschema.String()))
	require.NoError(t, schema.PrintTables(&script, "mysql", schema.Options{Partitions: int(four)}))
	tables := regexp.MustCompile(`(?m)^(INSERT|--).*$`).ReplaceAllString(script.String(), "")
	require.NoError(t, cluster.Control(ctx, "ApplySchema", "--batch-size=50", "--sql="+tables, "app"))
}

// The steps are those of docs/move-to-shards.md.
func TestASingleDatabaseMovesToTwoShardsWithNothingLost(t *testing.T) {
	if !dbtest.BehindVitess() {
		t.Skip("make test-vitess runs it")
	}
	ctx := t.Context()
	cluster := must(vitess.Start(ctx))(t)
	t.Cleanup(func() { require.NoError(t, cluster.Remove()) })
	server := must(cluster.StartMySQL(ctx, "8.4"))(t)
	connect(t, server.URL).Exec(t, "CREATE DATABASE shop")
	single, keyspace := connect(t, strings.TrimSuffix(server.URL, "mysql")+"shop"), connect(t, cluster.URL("app"))
	b := populate(t, single)
	must(cluster.AddTablet(ctx, "single", "0", server, "shop"))(t)
	prepareKeyspace(t, cluster)
	_, err := Check(ctx, open(t, connect(t, cluster.URL("single"))), intoFour())
	require.ErrorContains(t, err, "not to a vtgate")

	options := intoFour()
	options.KeepOutboxOpen = true
	tables := TablesToMove(must(Run(ctx, open(t, single), options))(t))
	began := time.Now()
	switchTraffic := must(cluster.BeginMoveTables(ctx, "single", "app", tables))(t)
	t.Logf("MoveTables and VDiff of %d tables took %s", len(tables), time.Since(began))

	for _, tenant := range tenants { // The application goes on all the while. Its shard is not its tenants' home.
		require.NoError(t, stage(t, single, tenant, 5))
		e := order(tenant, 6)
		keyspace.Exec(t, "INSERT INTO waybill_outbox (shard_key, type, tenant, subject, payload) VALUES ('7', ?, ?, ?, ?)", e.Type, e.Tenant, e.Subject, e.Payload)
	}
	require.Equal(t, fence.Moved, dbtest.Value[int](t, connect(t, cluster.Shards("app")[1].URL()), "SELECT value FROM waybill_p3_meta WHERE name = ?", fence.OldestRow))
	must(Run(ctx, open(t, single), intoFour()))(t)
	require.NoError(t, switchTraffic(ctx))

	client := fixture.Open(t, keyspace.URL, waybill.Options{Schema: schema.Options{Partitions: int(four)}})
	for name, check := range map[string]func(moved){"jobs": moved.checkJobs, "log": moved.checkLog, "settings": moved.checkSettings} {
		t.Run(name, func(t *testing.T) { check(moved{client, t, b, connect(t, cluster.Shards("app")[1].URL())}) })
	}
}

// moved is the keyspace that a busy database has become.
type moved struct {
	*waybill.Client
	t   *testing.T
	old *busy

	// lastShard has the partitions 2 and 3.
	lastShard *dbtest.DB
}

// work completes so many deliveries, and returns their payloads by subject. There must then be no more.
func (m moved) work(queue string, n int) map[string][]string {
	t, bySubject := m.t, map[string][]string{}
	claim := func() int {
		claimed := must(m.Claim(t.Context(), queue, waybill.ClaimOptions{Max: 10, Lease: dbtest.Patience}))(t)
		for _, c := range claimed {
			bySubject[c.Event.Subject] = append(bySubject[c.Event.Subject], string(c.Event.Payload))
			require.NoError(t, m.Complete(t.Context(), c.Lease))
		}
		return len(claimed)
	}
	dbtest.Eventually(t, fmt.Sprintf("%d deliveries of %s", n, queue), func() bool {
		n -= claim()
		return n <= 0
	})
	require.Zero(t, claim()-n, bySubject)
	return bySubject
}

// consume acks so many events, and returns their payloads by tenant. There must then be no more.
func (m moved) consume(consumer string, n int) map[string]string {
	t, byTenant := m.t, map[string]string{}
	claim := func() int {
		batch := must(m.ClaimEvents(t.Context(), consumer, waybill.ClaimOptions{Max: 10, Lease: dbtest.Patience}))(t)
		for _, e := range batch.Events {
			byTenant[e.Tenant] += string(e.Payload)
		}
		if require.Zero(t, batch.Missed); len(batch.Events) > 0 {
			require.NoError(t, m.Ack(t.Context(), batch.Lease, waybill.AckOptions{}))
		}
		return len(batch.Events)
	}
	dbtest.Eventually(t, fmt.Sprintf("%d events of %s", n, consumer), func() bool {
		n -= claim()
		return n <= 0
	})
	require.Zero(t, claim()-n, byTenant)
	return byTenant
}

func (m moved) checkJobs() {
	t, ctx := m.t, m.t.Context()
	enqueue := func(queue string, job waybill.NewEvent) waybill.Receipt { return must(m.Enqueue(ctx, queue, job))(t) }
	require.Equal(t, waybill.Receipt{EventID: m.old.leased, Duplicate: true}, enqueue(ordered, waybill.NewEvent{Key: "first"}))
	third := must(m.GetJob(ctx, enqueue(ordered, waybill.NewEvent{Subject: "s", Payload: []byte("third")}).EventID))(t)
	require.Equal(t, waybill.Blocked, third.State)
	require.Empty(t, m.work(ordered, 0), "the lease holds")
	require.EqualValues(t, 1, must(m.GetJob(ctx, m.old.leased))(t).Progress.Done)

	dead := must(m.ListDeliveries(ctx, waybill.DeliveryFilter{EventID: m.old.dead}))(t).Items
	require.Len(t, dead, 2)
	require.Equal(t, dead[0].ID, dead[1].ReplayOf)
	require.Equal(t, "no good", must(m.ListAttempts(ctx, dead[1].ID))(t)[0].Error)
	require.EqualValues(t, 1, must(m.ReplayDeadLetters(ctx, ordered, waybill.ReplayOptions{}))(t).Queued)
	require.Equal(t, map[string][]string{"": {"dead"}}, m.work(ordered, 1))

	m.lastShard.Exec(t, "UPDATE waybill_p3_deliveries d JOIN waybill_p3_queues q ON q.id = queue_id SET due_at = 1 WHERE name = ? AND state IN ('leased', 'scheduled')", ordered)
	require.Equal(t, map[string][]string{"s": {"first\x00\xff", "second", "third"}, "": {"later"}}, m.work(ordered, 4))

	require.True(t, enqueue(prioritised, waybill.NewEvent{Key: "held", Unique: waybill.UniqueUnfinished}).Duplicate)
	require.Equal(t, map[string][]string{"": {"urgent", "plain"}}, m.work(prioritised, 2))
	want := map[string][]string{}
	for _, p := range everyPartition {
		subject := named("subject", p)
		require.True(t, enqueue(spread, waybill.NewEvent{Subject: subject, Key: fmt.Sprint(p)}).Duplicate)
		enqueue(spread, waybill.NewEvent{Subject: subject, Payload: []byte("3")})
		want[subject] = []string{"1", "2", "3"}
	}
	require.Equal(t, want, m.work(spread, 12))
	enqueue(right, waybill.NewEvent{Subject: "s", Payload: []byte("new")})
	require.ElementsMatch(t, []string{left, right, "new"}, m.work(m.old.fanned, 3)["s"])
	_, err := m.GetDelivery(ctx, m.old.lastDelivery)
	require.ErrorIs(t, err, waybill.ErrNotFound)
}

func (m moved) checkLog() {
	t, ctx := m.t, m.t.Context()
	repeats := []waybill.OutboxEvent{erasedEvent, erasedTenantEvent}
	for _, tenant := range tenants {
		repeats = append(repeats, order(tenant, 1), order(tenant, 4), order(tenant, 5))
	}
	ids := must(m.Emit(ctx, repeats...))(t)
	byTenant := func(payloads ...string) map[string]string {
		return map[string]string{tenants[0]: payloads[0], tenants[1]: payloads[1], tenants[2]: payloads[2], tenants[3]: payloads[3]}
	}
	require.Equal(t, byTenant("23456", "23456", "3456", "3456"), m.consume(fixture.Consumer, 18))
	for _, id := range ids[:2] {
		require.NotZero(t, must(m.GetEvent(ctx, id))(t).ErasedAt)
	}
	require.Zero(t, m.lastShard.Count(t, "waybill_p2_events WHERE subject = '"+erasedSubject+"'"))

	require.Equal(t, "no good", must(m.GetConsumer(ctx, "failing"))(t).LastError)
	require.NotContains(t, m.consume("failing", 18), tenants[3], "it backs off only where it has failed")
	m.lastShard.Exec(t, "UPDATE waybill_p3_consumers SET due_at = 1 WHERE due_at > 0")
	require.Equal(t, map[string]string{tenants[3]: "123456"}, m.consume("failing", 6))
	require.Equal(t, byTenant("123456", "123456", "123456", "23456"), m.consume("redriven", 23))
	require.EqualValues(t, 1, must(m.ReplayDeadLetters(ctx, "redriven", waybill.ReplayOptions{}))(t).Queued, "its lease has expired")
	require.Equal(t, map[string]string{tenants[3]: "1"}, m.consume("redriven", 1))

	for p, hook := range m.old.hooks {
		want := []string{"1", "2", "3", "4", "5", "6"}
		if p == 1 {
			want = slices.Insert(want, 0, "0")
		}
		require.Equal(t, want, m.work(hook, len(want))["order/1"])
	}
	saved := waybill.EventFilter{Tenant: tenants[0], Type: "order.*", PageOptions: waybill.PageOptions{Cursor: "12"}}
	require.Len(t, must(m.ListEvents(ctx, saved))(t).Items, 6, "a position of the old log skips nothing")

	require.EqualValues(t, 16, must(m.Recover(ctx, m.old.asleep, nil))(t).Queued)
	require.Len(t, m.work(m.old.asleep, 24)["order/1"], 24)
}

func (m moved) checkSettings() {
	t, ctx := m.t, m.t.Context()
	require.Equal(t, tenants[2], must(m.Authenticate(ctx, m.old.token))(t).Tenant)
	require.Equal(t, 7, must(m.GetTenant(ctx, tenants[3]))(t).MaxSubscriptions)
	must(m.PauseSchedule(ctx, "yearly"))(t)
	require.Len(t, must(m.ListRejected(ctx, waybill.PageOptions{}))(t).Items, 1)
	require.Len(t, must(m.ListAudit(ctx, waybill.AuditFilter{Action: "portal.link"}))(t).Items, 1)
	require.EqualValues(t, 2, must(m.GetErasure(ctx, "era_1"))(t).Events)

	must(m.PauseQueue(ctx, left))(t) // A change finds the copy that the move has made, and does not replace it.
	require.Equal(t, 1, m.lastShard.Count(t, "waybill_p3_queues WHERE name = '"+left+"' AND paused"))
	require.Equal(t, 1, m.lastShard.Count(t, "waybill_p3_queues WHERE name = '"+left+"'"))

	require.Len(t, m.work(m.old.notices, 1), 1)
	require.Equal(t, "era_3", must(m.Erase(ctx, waybill.ErasureOptions{Event: m.old.poison.String()}))(t).ID)
	require.Equal(t, 1, m.lastShard.Count(t, "waybill_p3_events WHERE type = 'waybill.delivery.dead' AND erased_at > 0"))
}
