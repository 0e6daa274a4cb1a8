package storage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// endpointOf subscribes a tenant to all its events. No sender runs in these tests, so nothing is sent to the URL.
func endpointOf(f *fixture.Fixture, tenant, name string, types ...string) storage.Subscription {
	return f.Subscribe(storage.SubscriptionOptions{
		Tenant: tenant, Name: name, EventTypes: types, QueueOptions: storage.QueueOptions{URL: oldURL + "/hooks?token=hidden"},
	})
}

var (
	accepted = storage.Report{Attempt: storage.Attempt{Outcome: storage.AttemptSucceeded, Status: 200}}
	refused  = storage.Report{Attempt: storage.Attempt{Outcome: storage.AttemptFailed, Status: 500, Error: "the receiver answered 500"}}
	gone     = storage.Report{Attempt: storage.Attempt{Outcome: storage.AttemptFailed, Status: 410, Error: "the receiver answered 410"}, Gone: true}
)

// answerAll does the sender's work, with one answer for all that is ready. It returns the events' types.
func answerAll(t *testing.T, f *fixture.Fixture, answer storage.Report) (types []string) {
	t.Helper()
	var reports []storage.Report
	for _, turn := range claimToSend(t, f, wantsOfAll(t, f, 100)) {
		for _, claimed := range turn.Claimed {
			answer.Lease, answer.Target = claimed.Lease, turn.Target
			reports, types = append(reports, answer), append(types, claimed.Event.Type)
		}
	}
	if len(reports) > 0 {
		errs, err := storage.UpkeepOf(f.Store).Record(t.Context(), reports, 5*24*time.Hour)
		require.NoError(t, err)
		require.Equal(t, make([]error, len(reports)), errs)
	}
	return types
}

func concerns(t *testing.T, store *storage.Store, queues ...string) []storage.Concern {
	t.Helper()
	health, err := store.Health(t.Context(), storage.HealthOptions{Queues: queues})
	require.NoError(t, err)
	return health.Items
}

func kindsOf(all []storage.Concern) []storage.ConcernKind {
	return slicex.Map(all, func(c storage.Concern) storage.ConcernKind { return c.Kind })
}

func retryQueue(t *testing.T, f *fixture.Fixture, name string) int64 {
	t.Helper()
	done, err := f.RetryQueue(t.Context(), name, nil)
	require.NoError(t, err)
	return done.Queued
}

func TestEveryKindOfQueueIsFailingFromItsFirstFailureUntilItsNextSuccess(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		s := endpointOf(f, "acme", "production")
		_, err := f.PutSource(ctx, "forwards", storage.SourceOptions{Provider: "github", Secret: "s", QueueOptions: storage.QueueOptions{URL: oldURL}})
		require.NoError(t, err)
		f.Register(storage.ConsumerOptions{})
		_, err = f.Enqueue(ctx, "forwards", storage.NewEvent{})
		require.NoError(t, err)
		f.Publish(outbox.Event{Type: "a", Tenant: "acme"})
		f.Add("job")
		require.Empty(t, concerns(t, f.Store))

		failAll := func() {
			require.Len(t, answerAll(t, f, refused), 2)
			require.NoError(t, f.Fail(ctx, storage.Failure{Lease: f.TakeOne().Lease, Error: "disk full"}))
			require.NoError(t, f.FailEvents(ctx, storage.BatchFailure{Lease: f.Next(1).Lease, Error: "ledger closed"}))
		}
		retryAll := func() {
			for _, name := range []string{queue, s.ID, "forwards", consumer} {
				require.EqualValues(t, 1, retryQueue(t, f, name), name)
			}
		}
		want := []storage.Concern{
			{Kind: "failing", Queue: queue, Label: queue, QueueKind: storage.SourceQueue, Error: "disk full"},
			{Kind: "failing", Queue: s.ID, Label: "production", QueueKind: storage.SubscriptionQueue, Tenant: "acme", HasURL: true, Error: refused.Attempt.Error},
			{Kind: "failing", Queue: "forwards", Label: "forwards", QueueKind: storage.SourceQueue, HasURL: true, Error: refused.Attempt.Error},
			{Kind: "failing", Queue: consumer, Label: consumer, QueueKind: storage.ConsumerQueue, Error: "ledger closed"},
		}
		failAll()
		first := concerns(t, f.Store)
		require.Len(t, first, len(want))
		for i := range want {
			require.False(t, first[i].Since.Before(s.Queue.CreatedAt), first[i])
			want[i].Since = first[i].Since
		}
		require.Equal(t, want, first)

		retryAll()
		require.Equal(t, want, concerns(t, f.Store), "a retry that is under way does not clear it")
		failAll()
		require.Equal(t, want, concerns(t, f.Store), "it has been failing since the first failure")
		require.Equal(t, want[1:2], concerns(t, forTenant(t, f, "acme")))
		require.Empty(t, concerns(t, forTenant(t, f, "other")))
		require.Empty(t, concerns(t, forTenant(t, f, "other"), s.ID, queue))
		require.Equal(t, want[2:3], concerns(t, f.Store, "forwards", "missing"))
		scraped, err := storage.UpkeepOf(f.Store).AllConcerns(ctx)
		require.NoError(t, err)
		require.Equal(t, kindsOf(want), kindsOf(scraped))

		retryAll()
		require.Len(t, answerAll(t, f, accepted), 2)
		require.NoError(t, f.Complete(ctx, f.TakeOne().Lease))
		require.Equal(t, []string{"a"}, f.Read(1))
		require.Empty(t, concerns(t, f.Store))
	})
}

func TestOneBadJobAmongGoodOnesIsNoConcernUntilItDies(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: f.Held(), RetryIn: new(time.Hour)}))
		require.NoError(t, f.Complete(ctx, f.Held()))
		require.Empty(t, concerns(t, f.Store))

		f.Dead(storage.NewEvent{})
		require.NoError(t, f.Complete(ctx, f.Held()))
		found := concerns(t, f.Store)
		require.Equal(t, []storage.ConcernKind{storage.ConcernDead}, kindsOf(found))
		require.Equal(t, 1, found[0].DeadLetters)
		require.Equal(t, "no good", found[0].Error)
	})
}

func TestWaitingWorkIsAConcernOnceItIsLateOrPaused(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Register(storage.ConsumerOptions{})
		f.Happen("a")
		f.Add("job")
		f.Advance(storage.LagAllowance + time.Minute)
		require.Equal(t, []storage.ConcernKind{"late", "late"}, kindsOf(concerns(t, f.Store)))
		_, err := f.PauseQueue(t.Context(), queue)
		require.NoError(t, err)
		require.Equal(t, []storage.ConcernKind{"late", "paused"}, kindsOf(concerns(t, f.Store)))
		require.NoError(t, f.DeleteQueue(t.Context(), queue))
		f.Read(1)
		require.Empty(t, concerns(t, f.Store))
	})
}

func TestSubscriptionThatTheSenderDisabledStaysAConcernWhenItIsOnlyResumed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s := endpointOf(f, "acme", "")
		f.Publish(outbox.Event{Type: "a", Tenant: "acme"})
		answerAll(t, f, gone)
		_, err := f.ResumeQueue(t.Context(), s.ID)
		require.NoError(t, err)
		found := concerns(t, f.Store)
		require.Equal(t, []storage.ConcernKind{storage.ConcernDisabled}, kindsOf(found))
		require.Contains(t, found[0].Error, "410")
		require.Equal(t, f.Subscription(s.ID).DisabledAt, found[0].Since)
	})
}

func TestHoldForASecretIsAConcernThatNamesNoFileToATenant(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", SecretRef: "file:/run/acme", QueueOptions: storage.QueueOptions{URL: oldURL}})
		id := f.Publish(outbox.Event{Type: "a", Tenant: "acme"})
		answerAll(t, f, storage.Report{Hold: time.Hour, Attempt: storage.Attempt{Error: "the secret file:/run/acme cannot be read"}})
		found := concerns(t, f.Store)
		require.Equal(t, []storage.ConcernKind{storage.ConcernHeld}, kindsOf(found))
		require.Contains(t, found[0].Error, "/run/acme")

		acme := forTenant(t, f, "acme")
		require.Equal(t, kindsOf(found), kindsOf(concerns(t, acme)))
		require.NotContains(t, allThatIsShown(t, acme, s.ID, id), "/run/acme")
		changed, err := acme.UpdateSubscription(t.Context(), s.ID, storage.SubscriptionChange{Description: new("ours")})
		require.NoError(t, err)
		require.NotContains(t, fmt.Sprint(changed), "/run/acme")
		require.Contains(t, f.Subscription(s.ID).Queue.HeldReason, "/run/acme", "the operator still sees it after a tenant's change")
	})
}

func TestHealthAndStatusReachBeyondFiftyQueues(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, acme := t.Context(), forTenant(t, f, "acme")
		for range 51 {
			endpointOf(f, "acme", "", "a")
		}
		other := endpointOf(f, "other", "")
		last := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", EventTypes: []string{"b"}, QueueOptions: storage.QueueOptions{URL: oldURL, RetrySchedule: []time.Duration{}}})
		f.Publish(outbox.Event{Type: "a", Tenant: "acme"}, outbox.Event{Type: "b", Tenant: "acme"}, outbox.Event{Type: "a", Tenant: "other"})
		require.Len(t, answerAll(t, f, refused), 53)

		var all []storage.Concern
		for options := (storage.HealthOptions{PageOptions: storage.PageOptions{Limit: 25}}); ; {
			page, err := acme.Health(ctx, options)
			require.NoError(t, err)
			require.Equal(t, map[storage.ConcernKind]int{"failing": 51, "dead": 1}, page.Counts)
			if all, options.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
				break
			}
		}
		names := slicex.ByKey(all, func(c storage.Concern) string { return c.Queue })
		require.Len(t, all, 52)
		require.Len(t, names, 52)
		require.NotContains(t, names, other.ID)
		require.Equal(t, last.ID, all[51].Queue)

		status, err := acme.Status(ctx)
		require.NoError(t, err)
		require.False(t, status.Partial)
		require.Len(t, status.Queues, 52)
		dead, err := acme.ListDeliveries(ctx, storage.DeliveryFilter{State: storage.Dead})
		require.NoError(t, err)
		require.Len(t, dead.Items, 1, "it is on the first page")
		require.Empty(t, dead.Next)
	})
}

func TestHealthFindsTheLastOfThousandsOfQueues(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		var statement strings.Builder
		statement.WriteString("INSERT INTO waybill_queues (name, live_name, kind, tenant, created_at, updated_at) VALUES ('q', 'q', 'source', '', 1, 1)")
		for i := range 2100 {
			fmt.Fprintf(&statement, ", ('q%d', 'q%[1]d', 'source', '', 1, 1)", i)
		}
		f.DB.Exec(t, statement.String())
		f.InMode(storage.Parallel)
		f.Dead(storage.NewEvent{})
		require.Equal(t, []storage.ConcernKind{storage.ConcernDead}, kindsOf(concerns(t, f.Store)))
	})
}

func TestHoldIsDatedFromItsOldestDeliveryHoweverOftenTheSenderLooks(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s := endpointOf(f, "acme", "")
		forAcme(f, "a")
		for range 2 {
			f.Advance(time.Hour)
			require.Len(t, answerAll(t, f, storage.Report{Hold: time.Minute, Attempt: storage.Attempt{Error: "no secret"}}), 1)
			found := concerns(t, f.Store)
			require.Equal(t, []storage.ConcernKind{storage.ConcernHeld}, kindsOf(found))
			require.Equal(t, f.In(s.ID, "")[0].CreatedAt, found[0].Since)
		}
	})
}

func TestConsumerIsNotFailingSinceBeforeItsLastProgress(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Register(storage.ConsumerOptions{})
		f.Happen("a")
		f.Happen("b")
		f.Advance(time.Hour)
		require.Equal(t, []string{"a"}, f.Read(1))
		afterProgress := endpointOf(f, "acme", "").Queue.CreatedAt // It is by the database's clock.
		require.NoError(t, f.FailEvents(t.Context(), storage.BatchFailure{Lease: f.Next(1).Lease}))
		found := concerns(t, f.Store, consumer)
		require.Equal(t, []storage.ConcernKind{storage.ConcernFailing}, kindsOf(found))
		require.False(t, found[0].Since.Before(afterProgress), found[0].Since)
	})
}
