package move

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

const four partition.Count = 4

// named returns a name whose home is a partition.
func named(prefix string, p partition.Number) string {
	for n := 0; ; n++ {
		if name := fmt.Sprint(prefix, n); four.Of(name) == p {
			return name
		}
	}
}

var (
	everyPartition = []partition.Number{0, 1, 2, 3}
	tenants        = slicex.Map(everyPartition, func(p partition.Number) string { return named("tenant", p) })

	ordered, prioritised, spread = named("ordered", 3), named("prioritised", 2), named("spread", 1)
	left, right                  = named("left", 1), named("right", 2)
	erasedSubject, erasedTenant  = named("person", 2), named("leaver", 3)
	deadSubject                  = named("poison", 3)
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

// busy is a single database that was stopped in the middle of everything.
type busy struct {
	*fixture.Fixture
	t *testing.T

	// These are subscriptions: each tenant's, one to the sources left and right, one to Waybill's notices, and a disabled one.
	hooks                   []string
	fanned, notices, asleep string

	leased, scheduled, dead waybill.EventID
	poison                  waybill.EventID // It has died in a subscription with no tenant.
	token                   string
	lastDelivery            waybill.DeliveryID // The reaper has removed it.
}

func populate(t *testing.T, db *dbtest.DB) *busy {
	b := &busy{Fixture: fixture.New(t, db, db.URL, waybill.Options{}), t: t}
	b.addOldHistory()
	b.addSettings()
	b.addJobs()
	b.addNotices()
	b.addLog()
	b.addErasures()
	b.addLeftovers()
	return b
}

func (b *busy) enqueue(queue string, job waybill.NewEvent) waybill.EventID {
	return must(b.Enqueue(b.t.Context(), queue, job))(b.t).EventID
}

func (b *busy) claim(queue string) waybill.Lease {
	claimed := must(b.Claim(b.t.Context(), queue, waybill.ClaimOptions{Max: 1, Lease: time.Hour}))(b.t)
	require.Len(b.t, claimed, 1)
	return claimed[0].Lease
}

func (b *busy) kill(queue string) waybill.DeliveryID {
	lease := b.claim(queue)
	require.NoError(b.t, b.Fail(b.t.Context(), waybill.Failure{Lease: lease, Error: "no good", Permanent: true}))
	return lease.DeliveryID
}

func (b *busy) claimEvents(consumer string, n int) waybill.Batch {
	batch := must(b.ClaimEvents(b.t.Context(), consumer, waybill.ClaimOptions{Max: n, Lease: time.Hour}))(b.t)
	require.Len(b.t, batch.Events, n)
	return batch
}

// addOldHistory leaves a gap in the log, and an event below the low-water mark that a delivery still needs.
func (b *busy) addOldHistory() {
	for _, tenant := range tenants {
		inOrder := waybill.QueueOptions{Mode: waybill.Ordered}
		b.hooks = append(b.hooks, b.Subscribe(waybill.SubscriptionOptions{Tenant: tenant, EventTypes: []string{"order.*"}, QueueOptions: inOrder}).ID)
	}
	b.Publish(waybill.OutboxEvent{Type: "forgotten"}, order(tenants[1], 0), waybill.OutboxEvent{Type: "forgotten"})
	b.Advance(365 * 24 * time.Hour)
	require.EqualValues(b.t, 2, b.Reaped(waybill.ReapOptions{})["history"])
}

// order is the nth event of a tenant's one subject.
func order(tenant string, n int) waybill.OutboxEvent {
	return waybill.OutboxEvent{Type: "order.changed", Tenant: tenant, Subject: "order/1", Key: fmt.Sprint(n), Payload: fmt.Append(nil, n)}
}

func (b *busy) addSettings() {
	t, ctx := b.t, b.t.Context()
	inOrder := waybill.QueueOptions{Mode: waybill.Ordered}
	for name, options := range map[string]waybill.SourceOptions{
		ordered: {QueueOptions: inOrder}, prioritised: {}, spread: {QueueOptions: inOrder}, left: {FanOutOnly: true}, right: {FanOutOnly: true},
	} {
		must(b.PutSource(ctx, name, options))(t)
	}
	b.fanned = b.Subscribe(waybill.SubscriptionOptions{Sources: []string{left, right}, QueueOptions: inOrder}).ID
	b.notices = b.Subscribe(waybill.SubscriptionOptions{EventTypes: []string{"waybill.delivery.dead"}, QueueOptions: inOrder}).ID
	b.asleep = b.Subscribe(waybill.SubscriptionOptions{AllTenants: true, EventTypes: []string{"order.*"}}).ID
	b.token = must(b.CreateKey(ctx, waybill.KeyOptions{Tenant: tenants[2], Scopes: []waybill.Scope{waybill.ScopeRead}}))(t).Token
	must(b.PutTenant(ctx, tenants[3], waybill.TenantLimits{MaxSubscriptions: 7}))(t)
	must(b.PutEventType(ctx, "order.changed", waybill.EventTypeOptions{Description: "d"}))(t)
	must(b.PutSchedule(ctx, "yearly", waybill.ScheduleOptions{Cron: "0 0 29 2 *", Queue: prioritised, Payload: []byte("tick")}))(t)
	must(b.CreatePortalLink(ctx, waybill.PortalLinkOptions{Tenant: tenants[1]}))(t)
	require.NoError(t, b.SetCompression(ctx, false))
}

func (b *busy) addJobs() {
	t, ctx := b.t, b.t.Context()
	b.dead = b.enqueue(ordered, waybill.NewEvent{Key: "dead", Payload: []byte("dead")})
	must(b.Replay(ctx, b.kill(ordered)))(t)
	b.kill(ordered)
	b.leased = b.enqueue(ordered, waybill.NewEvent{Key: "first", Subject: "s", Payload: []byte("first\x00\xff")})
	require.NoError(t, b.SetProgress(ctx, b.claim(ordered), waybill.JobProgress{Done: 1, Total: 2}))
	b.enqueue(ordered, waybill.NewEvent{Subject: "s", Payload: []byte("second"), Metadata: json.RawMessage(`{"a":1}`)})
	b.scheduled = b.enqueue(ordered, waybill.NewEvent{Delay: 24 * time.Hour, Payload: []byte("later")})

	b.enqueue(prioritised, waybill.NewEvent{Key: "held", Unique: waybill.UniqueUnfinished, Payload: []byte("plain")})
	b.enqueue(prioritised, waybill.NewEvent{Priority: 5, Payload: []byte("urgent")})
	for _, p := range everyPartition {
		b.enqueue(spread, waybill.NewEvent{Subject: named("subject", p), Key: fmt.Sprint(p), Payload: []byte("1")})
		b.enqueue(spread, waybill.NewEvent{Subject: named("subject", p), Payload: []byte("2")})
	}
	must(b.PutSource(ctx, spread, waybill.SourceOptions{Spread: true, QueueOptions: waybill.QueueOptions{Mode: waybill.Ordered}}))(t)
	for _, source := range []string{left, right} { // They form one line, which has two homes.
		b.enqueue(source, waybill.NewEvent{Subject: "s", Payload: []byte(source)})
	}
	b.Add("dropped")
	require.NoError(t, b.DeleteQueue(ctx, fixture.Queue))
	require.NoError(t, b.DeleteSubscription(ctx, b.Subscribe(waybill.SubscriptionOptions{Tenant: tenants[2]}).ID))
}

// addNotices makes one of a dead letter, which is encrypted, and has a subject whose home is not its event's.
func (b *busy) addNotices() {
	t, ctx := b.t, b.t.Context()
	require.NoError(t, b.SetEncryption(ctx, true))
	doomed := b.Subscribe(waybill.SubscriptionOptions{EventTypes: []string{"poison"}}).ID
	b.poison = b.Publish(waybill.OutboxEvent{Type: "poison", Subject: deadSubject})
	b.kill(doomed)
	require.Len(t, b.History(waybill.EventFilter{Type: "waybill.delivery.dead"}), 1)
	require.NoError(t, b.SetEncryption(ctx, false))
}

// addLog leaves the consumer billing part of the way, failing in its back-off, and redriven with a dead letter in hand.
func (b *busy) addLog() {
	t, ctx := b.t, b.t.Context()
	for _, name := range []string{fixture.Consumer, "failing", "redriven"} {
		must(b.PutConsumer(ctx, name, waybill.ConsumerOptions{EventTypes: []string{"order.*"}}))(t)
	}
	for n := 1; n <= 3; n++ {
		for _, tenant := range []string{tenants[3], tenants[2], tenants[1], tenants[0]} {
			b.Publish(order(tenant, n))
		}
		if n == 2 {
			b.Change(b.asleep, waybill.SubscriptionChange{Enabled: new(false)})
		}
	}
	require.Len(t, b.Read(6), 6)
	require.NoError(t, b.FailEvents(ctx, waybill.BatchFailure{Lease: b.claimEvents("failing", 1).Lease, Error: "no good", RetryIn: new(time.Hour)}))
	require.NoError(t, b.FailEvents(ctx, waybill.BatchFailure{Lease: b.claimEvents("redriven", 1).Lease, Error: "no good", Permanent: true}))
	must(b.ReplayDeadLetters(ctx, "redriven", waybill.ReplayOptions{}))(t)
	require.True(t, b.claimEvents("redriven", 1).Redrive)
}

var (
	erasedEvent       = waybill.OutboxEvent{Type: "person.changed", Subject: erasedSubject, Key: "k"}
	erasedTenantEvent = waybill.OutboxEvent{Type: "person.changed", Tenant: erasedTenant, Key: "k"}
)

func (b *busy) addErasures() {
	b.Subscribe(waybill.SubscriptionOptions{Tenant: erasedTenant})
	b.Publish(erasedEvent, waybill.OutboxEvent{Type: "person.changed", Subject: erasedSubject})
	b.Publish(erasedTenantEvent)
	must(b.Erase(b.t.Context(), waybill.ErasureOptions{Subject: erasedSubject}))(b.t)
	must(b.Erase(b.t.Context(), waybill.ErasureOptions{Tenant: erasedTenant}))(b.t)
}

// addLeftovers comes last, since any read of the log would relay what it stages.
func (b *busy) addLeftovers() {
	t, db := b.t, b.DB
	db.Exec(t, "INSERT INTO waybill_outbox (type, payload) VALUES ('', '{}')")
	b.Happen("unlabelled")

	b.enqueue(prioritised, waybill.NewEvent{})
	b.lastDelivery = dbtest.Value[waybill.DeliveryID](t, db, "SELECT max(id) FROM waybill_deliveries")
	db.Exec(t, "INSERT INTO waybill_removals SELECT id, event_id, event_size FROM waybill_deliveries WHERE id = ?", int64(b.lastDelivery))
	db.Exec(t, "DELETE FROM waybill_deliveries WHERE id = ?", int64(b.lastDelivery))
	db.Exec(t, "INSERT INTO waybill_archives (location, digests, created_at) VALUES ('archive/1', '', unix_timestamp() * 1000000)")

	for _, tenant := range tenants {
		must(b.Emit(t.Context(), order(tenant, 4)))(t)
	}
	require.NoError(t, b.Close()) // It stores the counts for the charts.
}

// stage is an application's INSERT of a tenant's nth event.
func stage(t *testing.T, db *dbtest.DB, tenant string, n int) error {
	e := order(tenant, n)
	_, err := db.SQL.ExecContext(t.Context(), "INSERT INTO waybill_outbox (type, tenant, subject, idempotency_key, payload) VALUES (?, ?, ?, ?, ?)",
		e.Type, e.Tenant, e.Subject, e.Key, string(e.Payload))
	return err
}

func open(t *testing.T, db *dbtest.DB) *database.DB {
	opened := must(database.Open(t.Context(), db.URL, database.SchemaConnections))(t)
	t.Cleanup(func() { require.NoError(t, opened.Close()) })
	return opened
}

func intoFour() Options {
	return Options{Partitions: int(four), SecretKeys: []string{fixture.SecretKey}}
}
