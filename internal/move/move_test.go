package move

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/track"
)

func onMySQL(t *testing.T) *dbtest.DB {
	dbtest.SkipOnVitess(t, "MySQL's own server")
	t.Parallel()
	return dbtest.New(t, database.MySQL)
}

// sortedRows looks at a database that has been sorted into four.
type sortedRows struct {
	*busy
	t *testing.T
}

// texts runs a query in which $p is a partition's prefix, and $base its base.
func (s sortedRows) texts(p partition.Number, query string, args ...any) []string {
	s.t.Helper()
	query = strings.NewReplacer("$p", p.Prefix(), "$base", fmt.Sprint(p.Base())).Replace(query)
	return must(column[string](s.t.Context(), s.DB.SQL, query, args...))(s.t)
}

// holders returns the partitions that have a row, given a table and a condition.
func (s sortedRows) holders(from string, args ...any) []partition.Number {
	s.t.Helper()
	return slicex.Filter(everyPartition, func(p partition.Number) bool { return len(s.texts(p, "SELECT 1 FROM $p"+from, args...)) > 0 })
}

// same requires that the partitions together give what the old tables do.
func (s sortedRows) same(query string) {
	s.t.Helper()
	var all []string
	for _, p := range everyPartition {
		all = append(all, s.texts(p, query)...)
	}
	old := s.texts(0, strings.ReplaceAll(query, "$p", "waybill_"))
	require.NotEmpty(s.t, old, query)
	require.ElementsMatch(s.t, old, all, query)
}

func checksums(t *testing.T, db *dbtest.DB, names []string) map[string]int64 {
	sums := map[string]int64{}
	for _, name := range names {
		var sum int64
		require.NoError(t, db.SQL.QueryRowContext(t.Context(), "CHECKSUM TABLE "+name).Scan(new(string), &sum))
		sums[name] = sum
	}
	return sums
}

func TestEveryKindOfRowGoesToItsHome(t *testing.T) {
	db := onMySQL(t)
	b, opened := populate(t, db), open(t, db)
	oldTables := must(tablesLike(t.Context(), db.SQL, "^waybill_"))(t)
	before := checksums(t, db, oldTables)

	counts := must(Run(t.Context(), opened, intoFour()))(t)
	moved := []string{"waybill_meta", "waybill_sessions", "waybill_forms", "waybill_leases", "waybill_tracked"}
	for _, count := range counts {
		require.Positive(t, count.Rows, "the test must have some %s", count.Table)
		moved = append(moved, "waybill_"+count.Table)
	}
	require.ElementsMatch(t, oldTables, moved, "a new table needs its line in tables.go")

	for name, check := range map[string]func(sortedRows){
		"settings": sortedRows.checkSettings, "events": sortedRows.checkEvents, "logs": sortedRows.checkLogs,
		"deliveries": sortedRows.checkDeliveries, "consumers": sortedRows.checkConsumers,
	} {
		t.Run(name, func(t *testing.T) { check(sortedRows{b, t}) })
	}

	partitionTables := must(tablesLike(t.Context(), db.SQL, "^waybill_p[0-9]"))(t)
	hasRows := func(name string) bool { return db.Count(t, name) > 0 && !strings.HasSuffix(name, "_leases") }
	require.ElementsMatch(t, slicex.Filter(partitionTables, hasRows), TablesToMove(counts))
	inOneGo := checksums(t, db, partitionTables)
	require.NoError(t, Undo(t.Context(), opened))
	require.Equal(t, before, checksums(t, db, must(tablesLike(t.Context(), db.SQL, "^waybill_"))(t)))

	require.Equal(t, counts, runWithInterruptions(t, opened))
	require.Equal(t, inOneGo, checksums(t, db, partitionTables))
	require.Equal(t, counts, must(Run(t.Context(), opened, intoFour()))(t))
	require.Equal(t, inOneGo, checksums(t, db, partitionTables))
}

// runWithInterruptions stops in the middle of each of some steps.
func runWithInterruptions(t *testing.T, db *database.DB) []Count {
	options := intoFour()
	options.batchRows = 3
	for _, step := range []string{"place outbox events", "copy deliveries", "copy outbox"} {
		ctx, cancel := context.WithCancel(t.Context())
		options.OnProgress = func(p Progress) {
			if p.Step == step {
				require.Less(t, p.Done, p.Total)
				cancel()
			}
		}
		_, err := Run(ctx, db, options)
		cancel()
		require.ErrorIs(t, err, context.Canceled)
		require.EqualValues(t, fence.Moved, must(number(t.Context(), db.SQL, "SELECT value FROM waybill_p2_meta WHERE name = ?", fence.OldestRow))(t))
	}
	options.OnProgress = nil
	return must(Run(t.Context(), db, options))(t)
}

func (s sortedRows) checkSettings() {
	t := s.t
	for _, p := range everyPartition {
		for _, query := range []string{
			"SELECT concat_ws(' ', id, name, created_at, fan_out) FROM $pqueues WHERE tenant = ''",
			"SELECT concat_ws(' ', queue_id, hex(secret), disabled_at) FROM $psubscriptions WHERE tenant = ''",
			"SELECT queue_id FROM $psources", "SELECT queue_id FROM $pconsumers", "SELECT name FROM $pevent_types",
			"SELECT concat(id, hex(hash)) FROM $papi_keys", "SELECT concat(id, ' ', finished_at) FROM $perasures",
			"SELECT concat(name, value) FROM $pmeta WHERE name NOT IN ('log_head', 'log_low_water', 'partitions', 'schema_oldest_binary', '" + movingRow + "')",
		} {
			require.ElementsMatch(t, s.texts(p, strings.ReplaceAll(query, "$p", "waybill_")), s.texts(p, query), query)
		}
		require.Equal(t, []string{"4", fmt.Sprint(fence.Level)}, s.texts(p, "SELECT value FROM $pmeta WHERE name IN ('partitions', 'schema_oldest_binary') ORDER BY name"))
		for _, table := range []string{"queues", "subscriptions", "events", "outbox"} {
			require.Equal(t, []partition.Number{p}, s.holders(table+" WHERE tenant = ?", tenants[p]), table)
		}
		require.Subset(t, []partition.Number{p}, s.holders("activity WHERE tenant = ?", tenants[p]))
	}
	require.Equal(t, []partition.Number{3}, s.holders("tenants"))
	require.Equal(t, []partition.Number{2}, s.holders("schedules"))
	require.Equal(t, []partition.Number{0}, s.holders("erasures WHERE progress <> '{}'"), "reads add their counts up")
	s.same("SELECT concat(id, action, target) FROM $paudit")
	s.same("SELECT location FROM $parchives")
}

func (s sortedRows) checkEvents() {
	t := s.t
	s.same(`SELECT concat_ws(' ', id, hex(public_id), type, tenant, subject, source, idempotency_key, created_at, size, metadata, hex(payload))
		FROM $pevents WHERE erased_at IS NULL`)
	for _, source := range []string{ordered, prioritised, left, right, fixture.Queue} {
		require.Equal(t, []partition.Number{four.Of(source)}, s.holders("events WHERE source = ?", source), source)
	}
	for _, p := range everyPartition {
		require.Equal(t, []partition.Number{p}, s.holders("events WHERE source = ? AND subject = ?", spread, named("subject", p)))
	}
	require.Equal(t, []partition.Number{3}, s.holders("events WHERE type = 'poison'"))
	require.Equal(t, []partition.Number{3}, s.holders("events WHERE type = 'waybill.delivery.dead'"))

	markers := slicex.Map(everyPartition, func(p partition.Number) string {
		return s.texts(p, "SELECT count(*) FROM $pevents WHERE erased_at IS NOT NULL")[0]
	})
	require.Equal(t, []string{"2", "1", "1", "2"}, markers, "the keyed one is everywhere, the other in the first, and the tenant's with its queue")
}

func (s sortedRows) checkLogs() {
	t := s.t
	oldHead := dbtest.Value[int64](t, s.DB, "SELECT value FROM waybill_meta WHERE name = 'log_head'")
	for _, p := range everyPartition {
		position := max(p.Base(), oldHead)
		for _, found := range s.texts(p, "SELECT e.position FROM $pevents e JOIN waybill_events old USING (id) WHERE old.position > 0 ORDER BY old.position") {
			position++
			require.Equal(t, fmt.Sprint(position), found)
		}
		require.Equal(t, []string{fmt.Sprint(position)}, s.texts(p, "SELECT value FROM $pmeta WHERE name = 'log_head'"))
	}
	s.same("SELECT id FROM $pevents WHERE position <= (SELECT value FROM $pmeta WHERE name = 'log_low_water')")
	s.same("SELECT concat(queue_id, ' ', id) FROM $psubscriptions JOIN $pevents ON position > disabled_position WHERE erased_at IS NULL")
}

func (s sortedRows) checkDeliveries() {
	t := s.t
	const withAll = " JOIN $pdeliveries d ON d.id = delivery_id JOIN $pevents e ON e.id = d.event_id"
	s.same(`SELECT concat_ws(' ', d.id - $base, q.name, hex(e.public_id), state, attempts, lease_token, due_at, replay_of - $base,
			replayed_by - $base, dead_letter_in, hex(subject_key), lane)
		FROM $pdeliveries d JOIN $pqueues q ON q.id = queue_id JOIN $pevents e ON e.id = event_id`)
	s.same("SELECT concat(a.id, error, e.id) FROM $pattempts a" + withAll)
	s.same("SELECT concat(progress, e.id) FROM $preports" + withAll)
	s.same("SELECT concat(l.lane, e.id) FROM $planes l" + withAll)
	s.same("SELECT concat(hex(key_hash), e.id) FROM $pjob_keys" + withAll)
	s.same("SELECT delivery_id - $base FROM $premovals JOIN $pevents e ON e.id = event_id")
	s.same("SELECT d.id - $base FROM $pdeliveries d JOIN $psubjects USING (subject_key)")
	for _, p := range everyPartition {
		require.Equal(t, []string{fmt.Sprint(int64(s.lastDelivery) + 1)}, s.texts(p, "SELECT id - $base FROM $pdeliveries WHERE state = 'removed'"))
	}
	require.Equal(t, []partition.Number{2}, s.holders("deliveries WHERE review_at IS NOT NULL"), "only the line that is split needs a look")
}

func (s sortedRows) checkConsumers() {
	t := s.t
	s.same("SELECT concat(queue_id, ' ', id) FROM $pconsumers c JOIN $pevents e ON e.position > c.position WHERE erased_at IS NULL")
	s.same("SELECT concat(queue_id, ' ', id) FROM $pconsumers c JOIN $pevents e ON e.position > c.position AND e.position <= handed_position")
	s.same("SELECT concat_ws(' ', queue_id, attempts, last_error, due_at, lease_token) FROM $pconsumers WHERE attempts + due_at + lease_token <> 0")
	s.same("SELECT event_id FROM $pconsumers JOIN $pdeliveries d ON d.id = redrive_id")
	require.Equal(t, []partition.Number{3}, s.holders("consumers WHERE attempts > 0 OR redrive_id IS NOT NULL"))
}

func TestNothingCanBeWrittenBehindTheMove(t *testing.T) {
	db := onMySQL(t)
	ctx, opened := t.Context(), open(t, db)
	f := fixture.New(t, db, db.URL, waybill.Options{})
	options := Options{Partitions: 1, KeepOutboxOpen: true}

	enqueuing := db.Begin(t)
	must(f.EnqueueTx(ctx, waybill.SQLTx(enqueuing), fixture.Queue, waybill.NewEvent{}))(t)
	runAround := func(commit func() error) {
		done := dbtest.Go(func() error {
			_, err := Run(ctx, opened, options)
			return err
		})
		dbtest.Eventually(t, "the move waits for the transaction", func() bool {
			return db.Count(t, "information_schema.processlist WHERE db = DATABASE() AND state LIKE '%metadata lock'") > 0
		})
		require.NoError(t, commit())
		require.NoError(t, dbtest.Receive(t, done))
	}
	runAround(enqueuing.Commit)
	require.Equal(t, 1, db.Count(t, "waybill_p0_events"))
	_, err := f.Enqueue(ctx, fixture.Queue, waybill.NewEvent{})
	require.ErrorContains(t, err, "closed for a move")
	require.Equal(t, fence.Moved, dbtest.Value[int](t, db, "SELECT value FROM waybill_p0_meta WHERE name = ?", fence.OldestRow))

	staging := db.Begin(t) // It has the lower id, and commits later.
	must(staging.ExecContext(ctx, "SET SESSION sql_mode = ''"))(t)
	must(staging.ExecContext(ctx, "INSERT INTO waybill_outbox (type, occurred_at) VALUES ('slow', 0)"))(t)
	require.NoError(t, stage(t, db, "acme", 1))
	options.KeepOutboxOpen = false
	runAround(staging.Commit)
	require.Equal(t, 2, db.Count(t, "waybill_p0_outbox"))

	_, err = waybill.Open(ctx, db.URL, waybill.Options{})
	require.ErrorIs(t, err, fence.ErrMoved)
	require.ErrorContains(t, stage(t, db, "acme", 2), "doesn't exist")
	_, err = Run(ctx, opened, Options{Partitions: 2})
	require.ErrorContains(t, err, "a move into 1 partitions has begun")

	db.Exec(t, "DELETE FROM waybill_p0_events")
	_, err = Run(ctx, opened, options)
	require.ErrorContains(t, err, "the partitions have 0 rows of waybill_events, and were given 1")
	db.Exec(t, "DELETE FROM waybill_queues")
	_, err = Run(ctx, opened, options)
	require.ErrorContains(t, err, "waybill_queues has 0 rows, and 1 have been copied")
}

func TestWhatPartitionsCannotTakeIsListedBeforeAnythingChanges(t *testing.T) {
	db := onMySQL(t)
	ctx, opened := t.Context(), open(t, db)
	refusal := func() string {
		_, err := Run(ctx, opened, intoFour())
		require.Error(t, err)
		return err.Error()
	}
	require.Contains(t, refusal(), "no table waybill_meta")
	f := fixture.New(t, db, db.URL, waybill.Options{})
	require.ErrorContains(t, Undo(ctx, opened), "nothing to undo")

	limited := waybill.QueueOptions{MaxInFlight: 1}
	must(f.PutSource(ctx, "narrow", waybill.SourceOptions{QueueOptions: limited}))(t)
	must(f.PutSource(ctx, "wide", waybill.SourceOptions{Spread: true, QueueOptions: limited}))(t)
	f.Subscribe(waybill.SubscriptionOptions{Tenant: "acme", QueueOptions: limited})
	common := f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{RateLimit: 1}})
	must(f.Enqueue(ctx, "wide", waybill.NewEvent{Subject: "s", Key: "k"}))(t)
	erasure := must(f.Erase(ctx, waybill.ErasureOptions{Subject: "s", Wait: 1}))(t)
	db.Exec(t, "CREATE TABLE orders (id bigint PRIMARY KEY)")
	must(track.Run(ctx, opened, "", "orders", track.Options{}))(t)
	problems := strings.Split(refusal(), "\n- ")[1:]
	require.Len(t, problems, 4)
	for i, want := range []string{`"orders" is tracked`, "queue " + common.ID, "queue wide", "erase --resume " + erasure.ID} {
		require.Contains(t, problems[i], want)
	}

	must(track.Run(ctx, opened, "", "orders", track.Options{Remove: true}))(t)
	require.NoError(t, f.DeleteSubscription(ctx, common.ID))
	must(f.PutSource(ctx, "wide", waybill.SourceOptions{Spread: true}))(t)
	must(f.ResumeErasure(ctx, erasure.ID, 0))(t)
	warnings := must(Check(ctx, opened, intoFour()))(t)
	require.Len(t, warnings, 1)
	require.Contains(t, warnings[0], "the spread source wide has erased events")

	db.Exec(t, "CREATE TABLE waybill_p0_events (id bigint PRIMARY KEY)")
	require.Contains(t, refusal(), "tables of another move")
	db.Exec(t, "UPDATE waybill_meta SET value = value + 1 WHERE name = ?", fence.VersionRow)
	require.Contains(t, refusal(), "use a binary of the database's version")
	f.Add("it is still open")
}
