//go:build unix

package shardtest

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

var spread = waybill.SourceOptions{Spread: true}

func TestAQueueKeepsItsOrderPrioritiesAndLimitsInItsHome(t *testing.T) {
	w, ctx, queue := newWorld(t), t.Context(), nameIn(2, "jobs")
	must(w.DeclareQueue(ctx, queue, waybill.QueueOptions{MaxInFlight: 2}))(t)
	receipts := must(w.EnqueueMany(ctx, queue, []waybill.NewEvent{
		{Payload: []byte("a"), Tenant: "one", Key: "k"}, {Payload: []byte("b"), Tenant: "two"}, {Payload: []byte("c"), Priority: 1},
	}))(t)
	require.True(t, must(w.Enqueue(ctx, queue, waybill.NewEvent{Tenant: "one", Key: "k"}))(t).Duplicate)
	require.Equal(t, []int{0, 0, 3, 0}, w.everywhere("events"))

	claimed := must(w.Claim(ctx, queue, waybill.ClaimOptions{Max: 10}))(t)
	require.Equal(t, []string{"c", "a"}, fixture.Payloads(claimed))
	require.EqualValues(t, 2, homeOfID(claimed[0].Lease.DeliveryID))
	require.NoError(t, w.SetProgress(ctx, claimed[1].Lease, waybill.JobProgress{Done: 1}))
	require.NoError(t, w.CompleteWith(ctx, claimed[1].Lease, []byte("7")))
	job := must(w.WaitForJob(ctx, receipts[0].EventID, time.Minute))(t)
	require.Equal(t, "7", string(job.Result))
	require.Equal(t, waybill.Dropped, must(w.Cancel(ctx, claimed[0].Lease.DeliveryID))(t).State)
	require.Equal(t, waybill.Pending, must(w.Replay(ctx, job.ID))(t).State)
	require.Equal(t, waybill.Counts{Pending: 2}, must(w.CountDeliveries(ctx, queue))(t))
	require.ErrorIs(t, second(w.GetDelivery(ctx, 1<<60)), waybill.ErrNotFound)
}

func TestASpreadSourceRecognisesRepeatsAndKeepsEachSubjectsOrder(t *testing.T) {
	w := newWorld(t)
	api := fixture.Serve(t, w.Client, waybill.APIOptions{})
	w.source("github", waybill.SourceOptions{
		Provider: "github", Secret: fixture.GitHubSecret, Spread: true, SubjectPaths: []string{"subject"},
		QueueOptions: waybill.QueueOptions{Mode: waybill.Ordered},
	})
	copies := w.subscribe(waybill.SubscriptionOptions{Sources: []string{"github"}})
	for _, step := range []int{1, 1, 2} {
		for _, subject := range inEach("subject") {
			body := fmt.Appendf(nil, `{"subject": %q, "step": %d}`, subject, step)
			require.Equal(t, 2, api.Webhook("push", fmt.Sprint(subject, step), body).Status/100)
		}
	}
	require.Equal(t, []int{2, 2, 2, 2}, w.everywhere("events"))
	for step := 1; step <= 2; step++ {
		claimed := w.take("github", 4)
		require.Empty(t, api.Claim(`{"max": 10}`))
		for _, c := range claimed {
			require.Contains(t, string(c.Event.Payload), fmt.Sprintf(`"step": %d`, step))
		}
		require.Equal(t, make([]error, 4), must(w.CompleteMany(t.Context(), fixture.Leases(claimed)))(t))
	}
	w.take(copies.ID, 8)
	api.Send("POST /in/nobody", nil, nil).Is(http.StatusNotFound)
}

func TestLargeClaimsShareTheirLimitsAmongPartitions(t *testing.T) {
	const each, size = 120, 10
	w := newWorld(t)
	for queue, c := range map[string]struct {
		maxBytes int64
		largest  int
	}{"by-count": {1 << 20, 400}, "by-bytes": {150 * size, 150}} {
		w.source(queue, spread)
		for _, tenant := range inEach("tenant") {
			jobs := slices.Repeat([]waybill.NewEvent{{Tenant: tenant, Payload: make([]byte, size)}}, each)
			must(w.EnqueueMany(t.Context(), queue, jobs))(t)
		}
		options := waybill.ClaimOptions{Max: 400, MaxBytes: c.maxBytes, Lease: dbtest.Patience}
		held, mostPartitions := map[waybill.DeliveryID]bool{}, 0
		for len(held) < each*int(partitions) {
			claimed, from := must(w.Claim(t.Context(), queue, options))(t), map[partition.Number]bool{}
			require.NotEmpty(t, claimed)
			require.LessOrEqual(t, len(claimed), c.largest)
			for _, job := range claimed {
				require.NotContains(t, held, job.Lease.DeliveryID)
				held[job.Lease.DeliveryID], from[homeOfID(job.Lease.DeliveryID)] = true, true
			}
			mostPartitions = max(mostPartitions, len(from))
		}
		require.Greater(t, mostPartitions, 1, queue)
	}
}

func TestAClaimOnSeveralPartitionsGoesOverItsBytesOnlyByTakingOneEvent(t *testing.T) {
	w := newWorld(t)
	w.source("jobs", spread)
	for _, tenant := range inEach("tenant") {
		must(w.Enqueue(t.Context(), "jobs", waybill.NewEvent{Tenant: tenant, Payload: []byte("too large")}))(t)
	}
	for range partitions {
		require.Len(t, must(w.Claim(t.Context(), "jobs", waybill.ClaimOptions{Max: 1000, MaxBytes: 1}))(t), 1)
	}
}

func TestAReplicaThatMissesASourceBeingSpreadStoresNothingInTheWrongPlace(t *testing.T) {
	w, ctx, queue := newWorld(t), t.Context(), nameIn(0, "jobs")
	w.source(queue, waybill.SourceOptions{})
	behind, job := w.replica(waybill.Options{}), waybill.NewEvent{Key: nameIn(3, "key")}
	must(behind.GetQueue(ctx, queue))(t)
	w.source(queue, spread)
	if _, err := behind.Enqueue(ctx, queue, job); err != nil { // It may have looked again meanwhile.
		require.ErrorIs(t, err, waybill.ErrUnavailable)
	}
	must(behind.Enqueue(ctx, queue, job))(t)
	require.Equal(t, []int{0, 0, 0, 1}, w.everywhere("events"))
}

func TestWhatCannotHoldOverPartitionsIsRefusedByName(t *testing.T) {
	w, ctx, queue := newWorld(t), t.Context(), nameIn(3, "jobs")
	limited := waybill.QueueOptions{RateLimit: 5}
	w.source(queue, waybill.SourceOptions{QueueOptions: limited})
	must(w.Enqueue(ctx, queue, waybill.NewEvent{}))(t)
	w.source("wide", spread)
	w.subscribe(waybill.SubscriptionOptions{Tenant: "acme", QueueOptions: limited})
	must(w.PutSchedule(ctx, "nightly", waybill.ScheduleOptions{Cron: "@daily", Queue: queue}))(t)
	w.source(nameIn(0, "jobs"), waybill.SourceOptions{})
	_, _, subscribeErr := w.CreateSubscription(ctx, waybill.SubscriptionOptions{AllTenants: true, QueueOptions: limited})
	mixed := slicex.Map(inEach("tenant"), func(tenant string) waybill.NewEvent { return waybill.NewEvent{Tenant: tenant} })
	debounced := waybill.NewEvent{Key: "k", Subject: "s", Unique: waybill.UniqueUnfinished}
	partitioned := waybill.Options{Schema: waybill.SchemaOptions{Partitions: int(partitions)}}

	for _, c := range []struct {
		err  error
		says string
	}{
		{subscribeErr, "rate_limit and max_in_flight cannot hold"},
		{second(w.DeclareQueue(ctx, "wide", limited)), "rate_limit and max_in_flight cannot hold"},
		{second(w.PutSource(ctx, queue, spread)), "would lose by being spread"},
		{second(w.Enqueue(ctx, "wide", debounced)), "only if it has a tenant"},
		{second(w.EnqueueManyTx(ctx, waybill.SQLTx(w.begin("acme")), "wide", mixed)), "several partitions"},
		{second(w.PutSchedule(ctx, "nightly", waybill.ScheduleOptions{Cron: "@daily", Queue: nameIn(0, "jobs")})), "another partition"},
		{second(w.ListEvents(ctx, waybill.EventFilter{PageOptions: waybill.PageOptions{Cursor: "5"}})), "use a consumer"},
		{second(w.Track(ctx, "orders", waybill.TrackOptions{})), "triggers"},
		{second(waybill.Open(ctx, app, partitioned)), "give Open a URL"},
		{second(waybill.Open(ctx, cluster.URL(keyspace), waybill.Options{})), "schema.partitions"},
	} {
		require.ErrorContains(t, c.err, c.says)
	}
	require.True(t, must(w.GetSource(ctx, "wide"))(t).Spread)
}

func TestTheCallersTransactionIsAtomicOnItsOwnShard(t *testing.T) {
	w, ctx, tenant := newWorld(t), t.Context(), nameIn(3, "tenant")
	w.source("jobs", waybill.SourceOptions{Spread: true, QueueOptions: waybill.QueueOptions{Mode: waybill.Latest, FairTenants: true}})
	copies := w.subscribe(waybill.SubscriptionOptions{Sources: []string{"jobs"}})
	jobs := []waybill.NewEvent{
		{Key: "kept", Priority: 2}, {Key: "kept"}, {Subject: "s"}, {Subject: "s"}, {Delay: time.Hour},
		{Key: "debounced", Unique: waybill.UniqueUnfinished, Replace: true},
	}
	for i := range jobs {
		jobs[i].Tenant = tenant
	}
	inTx := func(end func(*sql.Tx) error, use func(waybill.Tx) error) {
		t.Helper()
		tx := w.begin(tenant)
		require.NoError(t, use(waybill.SQLTx(tx)))
		require.NoError(t, end(tx))
	}
	enqueue := func(tx waybill.Tx) error { return second(w.EnqueueManyTx(ctx, tx, "jobs", jobs)) }
	inTx((*sql.Tx).Rollback, enqueue)
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("events"))
	inTx((*sql.Tx).Commit, enqueue)
	inTx((*sql.Tx).Commit, enqueue)
	inTx((*sql.Tx).Commit, func(tx waybill.Tx) error {
		return second(w.EnqueueTx(ctx, tx, "jobs", waybill.NewEvent{Tenant: tenant}))
	})
	require.Equal(t, []int{0, 0, 0, 10}, w.everywhere("events"))
	require.Equal(t, 10, must(w.CountDeliveries(ctx, copies.ID))(t).Pending+2)

	for _, c := range w.take("jobs", 4) {
		inTx((*sql.Tx).Rollback, func(tx waybill.Tx) error { return w.CompleteTx(ctx, tx, c.Lease) })
		inTx((*sql.Tx).Commit, func(tx waybill.Tx) error { return w.CompleteWithTx(ctx, tx, c.Lease, []byte("1")) })
		require.Equal(t, "1", string(must(w.GetJob(ctx, c.Event.ID))(t).Result))
	}

	must(w.PutConsumer(ctx, "billing", waybill.ConsumerOptions{}))(t)
	w.emit(waybill.OutboxEvent{Type: "order", Tenant: tenant})
	batch := must(w.ClaimEvents(ctx, "billing", waybill.ClaimOptions{Max: 1}))(t)
	require.NoError(t, w.FailEvents(ctx, waybill.BatchFailure{Lease: batch.Lease, Permanent: true}))
	must(w.ReplayDeadLetters(ctx, "billing", waybill.ReplayOptions{}))(t)
	w.emit(waybill.OutboxEvent{Type: "order", Tenant: tenant})
	for _, isRedrive := range []bool{true, false} {
		batch = must(w.ClaimEvents(ctx, "billing", waybill.ClaimOptions{Max: 1}))(t)
		require.Equal(t, isRedrive, batch.Redrive)
		inTx((*sql.Tx).Commit, func(tx waybill.Tx) error { return w.AckTx(ctx, tx, batch.Lease, waybill.AckOptions{}) })
	}
	require.Zero(t, must(w.GetConsumer(ctx, "billing"))(t).LagEvents)
}

func TestTheCallersTransactionIsRefusedIfItCouldCommitInPart(t *testing.T) {
	w, ctx, queue := newWorld(t), t.Context(), nameIn(3, "jobs")
	w.source(queue, waybill.SourceOptions{})
	must(w.Enqueue(ctx, queue, waybill.NewEvent{}))(t)
	lease := w.take(queue, 1)[0].Lease

	tx := w.begin(nameIn(0, "tenant"))
	err := w.CompleteTx(ctx, waybill.SQLTx(tx), lease)
	require.ErrorIs(t, err, waybill.ErrConflict)
	require.ErrorContains(t, err, "another shard")
	require.NoError(t, tx.Rollback())

	lax := must(sql.Open("mysql", appDSN("transaction_mode=%27multi%27")))(t)
	defer lax.Close()
	tx = must(lax.BeginTx(ctx, nil))(t)
	require.ErrorContains(t, w.CompleteTx(ctx, waybill.SQLTx(tx), lease), "transaction_mode='single'")
	require.NoError(t, tx.Rollback())
	require.Equal(t, waybill.Leased, must(w.GetDelivery(ctx, lease.DeliveryID))(t).State)
}

func TestSchedulesTickInTheirQueuesHomes(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	for _, queue := range inEach("jobs") {
		w.source(queue, waybill.SourceOptions{})
		must(w.PutSchedule(ctx, "for-"+queue, waybill.ScheduleOptions{Cron: "@every 1s", Queue: queue}))(t)
	}
	stop := fixture.Run(t, w.Client)
	for _, queue := range inEach("jobs") {
		w.take(queue, 1)
		require.True(t, must(w.PauseSchedule(ctx, "for-"+queue))(t).Paused)
	}
	stop()
	listed := pages(t, 3, func(o waybill.PageOptions) (waybill.Page[waybill.Schedule], error) { return w.ListSchedules(ctx, o) })
	require.Len(t, listed, 4)
	for _, schedule := range listed {
		receipt := must(w.RunSchedule(ctx, schedule.Name))(t)
		require.Equal(t, receipt.EventID, must(w.GetSchedule(ctx, schedule.Name))(t).LastJob)
		require.NoError(t, w.DeleteSchedule(ctx, schedule.Name))
	}
	require.Equal(t, []int{0, 0, 0, 0}, w.everywhere("schedules"))
}

func TestTheReaperLeavesARowFromWhichIDsGoOnAfterAReshard(t *testing.T) {
	const soon = time.Microsecond
	w, ctx := newWorldWith(t, waybill.Options{Retention: waybill.Retention{Completed: soon, Events: soon}}), t.Context()
	w.source("jobs", spread)
	lastIn := map[partition.Number]waybill.DeliveryID{}
	for range 2 {
		w.emitInEach("order")
		for _, tenant := range inEach("tenant") {
			must(w.Enqueue(ctx, "jobs", waybill.NewEvent{Tenant: tenant}))(t)
		}
		for _, c := range w.take("jobs", 4) {
			home := partitions.Of(c.Event.Tenant)
			require.Equal(t, home, homeOfID(c.Lease.DeliveryID))
			require.Greater(t, c.Lease.DeliveryID, lastIn[home])
			require.NoError(t, w.Complete(ctx, c.Lease))
			lastIn[home] = c.Lease.DeliveryID
		}
		must(w.ListEvents(ctx, waybill.EventFilter{}))(t)
		dbtest.Eventually(t, "all is reaped", func() bool {
			must(w.Reap(ctx, waybill.ReapOptions{}))(t)
			return slicex.Sum(w.everywhere("events"), func(n int) int64 { return int64(n) }) == 0
		})
		for home, id := range lastIn {
			require.Equal(t, 1, w.rows(home, "deliveries"))
			require.ErrorIs(t, second(w.GetDelivery(ctx, id)), waybill.ErrNotFound)
			must(shards[home/2].ExecContext(ctx, "ALTER TABLE "+home.Prefix()+"deliveries AUTO_INCREMENT = 1"))(t) // As a reshard does.
		}
	}
}
