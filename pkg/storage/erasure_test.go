package storage_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// planted is what an erasure must remove, and bystander what it must leave.
const planted, bystander = "PLANTED", "BYSTANDER"

func erase(t *testing.T, f *fixture.Fixture, options storage.ErasureOptions) storage.Erased {
	t.Helper()
	erasure, err := f.Erase(t.Context(), options)
	require.NoError(t, err)
	require.True(t, erasure.Done)
	return erasure.Erased
}

// beginErasure does only the first batch.
func beginErasure(t *testing.T, f *fixture.Fixture, options storage.ErasureOptions) storage.Erasure {
	t.Helper()
	options.Wait = time.Nanosecond
	erasure, err := f.Erase(t.Context(), options)
	require.NoError(t, err)
	require.False(t, erasure.Done)
	return erasure
}

func oneMoreBatch(t *testing.T, f *fixture.Fixture, erasure storage.Erasure) storage.Erasure {
	t.Helper()
	erasure, err := f.ResumeErasure(t.Context(), erasure.ID, time.Nanosecond)
	require.NoError(t, err)
	return erasure
}

// personalEvent has a mark in each of its parts that can be about a person.
func personalEvent(tenant, mark, key string) waybill.OutboxEvent {
	return waybill.OutboxEvent{
		Type: "user.changed", Tenant: tenant, Subject: mark, Key: mark + key, Actor: mark, Source: mark,
		Payload: []byte(`"` + mark + `"`), ContentType: "text/" + mark, Metadata: []byte(`{"of":"` + mark + `"}`),
	}
}

func stageBySQL(t *testing.T, f *fixture.Fixture, eventType, tenant, mark, key string) {
	t.Helper()
	f.DB.Exec(t, "INSERT INTO waybill_outbox (type, tenant, subject, idempotency_key, payload) VALUES (?, ?, ?, ?, ?)", eventType, tenant, mark, mark+key, mark)
}

// failFirst claims a queue's next delivery, and fails it for good with an error that quotes its payload.
func failFirst(t *testing.T, f *fixture.Fixture, queue string) storage.DeliveryID {
	t.Helper()
	claimed, err := f.Claim(t.Context(), queue, storage.ClaimOptions{Max: 1})
	require.NoError(t, err)
	require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: claimed[0].Lease, Error: string(claimed[0].Event.Payload), Permanent: true}))
	return claimed[0].Lease.DeliveryID
}

func TestErasureLeavesNoTraceInADumpAndSparesAllElse(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ tenant, bystanders string }{
		"subject": {"acme", "acme"}, "subject of no tenant": {"", "acme"}, "tenant": {"acme", "acme2"}, "event": {"acme", "acme"},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
				receiver := fixture.NewReceiver(t)
				receiver.AnswerWith(func(w http.ResponseWriter, r *http.Request) {
					http.Error(w, r.Header.Get("Ce-Subject"), http.StatusBadRequest)
				})
				f := fixture.New(t, db, db.URL, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}})
				pulled := f.Subscribe(storage.SubscriptionOptions{Tenant: c.tenant, EventTypes: []string{"user.*"}})
				sent := f.Subscribe(storage.SubscriptionOptions{
					Tenant: c.tenant, EventTypes: []string{"user.*"}, Format: storage.FormatCloudEventBinary,
					QueueOptions: storage.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{time.Hour}},
				})
				f.Register(storage.ConsumerOptions{})
				f.Publish(personalEvent(c.tenant, planted, "dead"), personalEvent(c.tenant, planted, "waits"))
				stop := fixture.Run(t, f.Client)
				f.Await(sent.ID, 2, storage.Scheduled)
				stop()
				failFirst(t, f, pulled.ID)
				require.NoError(t, f.FailEvents(t.Context(), storage.BatchFailure{Lease: f.Next(2).Lease, Error: planted}))
				stageBySQL(t, f, "", c.tenant, planted, "rejected")
				stageBySQL(t, f, "", c.bystanders, bystander, "rejected")
				spared := f.Publish(personalEvent(c.bystanders, bystander, "relayed"))
				stageBySQL(t, f, "user.changed", c.tenant, planted, "staged")
				stageBySQL(t, f, "", c.tenant, planted, "invalid")
				stageBySQL(t, f, "user.changed", c.bystanders, bystander, "staged")
				require.Subset(t, db.Search(t, planted), []string{
					"waybill_events.payload", "waybill_events.metadata", "waybill_events.actor", "waybill_attempts.error", "waybill_attempts.response",
					"waybill_consumers.last_error", "waybill_rejected.payload", "waybill_outbox.payload",
				})
				before, err := f.GetEvent(t.Context(), spared)
				require.NoError(t, err)

				switch name {
				case "event":
					for _, key := range []string{"staged", "dead", "waits", "rejected", "invalid"} {
						erase(t, f, storage.ErasureOptions{Event: storage.EventID(staged.Event{Tenant: c.tenant, Key: planted + key}.NewID()).String()})
					}
				case "tenant":
					erase(t, f, storage.ErasureOptions{Tenant: c.tenant})
				default:
					erased := erase(t, f, storage.ErasureOptions{Tenant: c.tenant, Subject: planted})
					require.Equal(t, storage.Erased{Events: 3, Dropped: 3, Attempts: 3, Rejected: 2}, erased)
				}

				require.Empty(t, db.Search(t, planted))
				after, err := f.GetEvent(t.Context(), spared)
				require.NoError(t, err)
				require.Equal(t, before, after)
				require.Equal(t, 1, db.Count(t, "waybill_rejected"))
				require.Len(t, f.In(sent.ID, storage.Dropped), 2)
				require.Equal(t, []string{bystander, bystander}, slicex.Map(f.Next(10).Events, func(e storage.Event) string { return e.Subject }))
			})
		})
	}
}

func TestErasureTakesOnlyWhatMatchesAllThatIsGiven(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		id := f.Publish(personalEvent("", "ann", "1"), personalEvent("other", "ann", "1"), personalEvent("acme", "ann", "1")).String()
		require.Zero(t, erase(t, f, storage.ErasureOptions{Event: id, Tenant: "other"}))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Event: id, Tenant: "acme", Subject: "bob"}))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Tenant: "ACME"}))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Tenant: "acme ", Subject: "ann"}))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Subject: "ann "}))
		for i, options := range []storage.ErasureOptions{{Subject: "ann"}, {Tenant: "other", Subject: "ann"}, {Event: id, Tenant: "acme", Subject: "ann"}} {
			require.Equal(t, storage.Erased{Events: 1}, erase(t, f, options))
			require.Equal(t, i+1, f.DB.Count(t, fmt.Sprint("waybill_events WHERE erased_at IS NOT NULL AND position <= ", i+1)))
			require.Zero(t, erase(t, f, options), "a second time finds nothing")
		}
		for _, options := range []storage.ErasureOptions{{}, {Note: "only a note"}, {Tenant: " "}, {Event: "no id"}, {Subject: "\x00"}} {
			_, err := f.Erase(t.Context(), options)
			require.ErrorIs(t, err, storage.ErrInvalid, "%+v", options)
		}
		_, err := f.GetErasure(t.Context(), "era_999")
		require.ErrorIs(t, err, storage.ErrNotFound)
	})
}

func TestErasedTenantsNameIsGoneOnceItsSubscriptionsAndKeysAre(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, upkeep := t.Context(), storage.UpkeepOf(f.Store)
		settle := func(tenant string) (storage.Subscription, storage.Key) {
			key, err := f.CreateKey(ctx, storage.KeyOptions{Name: tenant, Tenant: tenant, Scopes: []storage.Scope{storage.ScopeSubscriptions}})
			require.NoError(t, err)
			own, err := f.As(key, storage.ScopeSubscriptions)
			require.NoError(t, err)
			viaAPI := origin.With(ctx, origin.Origin{Via: "api", Address: tenant})
			s, _, err := own.CreateSubscription(viaAPI, storage.SubscriptionOptions{Name: tenant, QueueOptions: storage.QueueOptions{URL: "https://a.test/" + tenant}})
			require.NoError(t, err)
			_, err = f.PutTenant(ctx, tenant, storage.TenantLimits{MaxSubscriptions: 5})
			require.NoError(t, err)
			link, err := f.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: tenant, User: tenant})
			require.NoError(t, err)
			_, token, _ := strings.Cut(link.Path, "=")
			_, err = upkeep.Sessions().OpenLink(origin.With(ctx, origin.Origin{Via: origin.Portal, Address: tenant}), token, token+"session")
			require.NoError(t, err)
			f.Publish(personalEvent(tenant, tenant, ""))
			f.Change(s.ID, storage.SubscriptionChange{Enabled: new(false)})
			return s, key
		}
		subscription, key := settle(planted)
		settle(bystander)
		f.History(storage.EventFilter{})
		require.NoError(t, upkeep.RecordActivity(ctx))
		others := f.DB.Search(t, bystander)

		erased := erase(t, f, storage.ErasureOptions{Tenant: planted})
		require.Equal(t, [2]int64{1, 1}, [2]int64{erased.Subscriptions, erased.Keys})
		require.Equal(t, planted, f.Subscription(subscription.ID).Tenant)
		require.NoError(t, errors.Join(f.DeleteSubscription(ctx, subscription.ID), f.RevokeKey(ctx, key.ID)))
		require.Zero(t, erase(t, f, storage.ErasureOptions{Tenant: planted}))
		require.NoError(t, upkeep.RecordActivity(ctx))

		require.Empty(t, f.DB.Search(t, planted))
		require.Equal(t, others, f.DB.Search(t, bystander))
		_, err := f.Authenticate(ctx, key.Token)
		require.ErrorIs(t, err, storage.ErrBadToken)
		audit, err := f.ListAudit(ctx, storage.AuditFilter{Actor: key.ID})
		require.NoError(t, err)
		require.Equal(t, "subscription.create", audit.Items[0].Action, "who did what stays")
	})
}

func TestErasedWebhooksAndJobsLeaveMarkersThatStopRepeats(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		_, err := f.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: fixture.GitHubSecret, SubjectPaths: []string{"user"}})
		require.NoError(t, err)
		inbox, err := f.Inbox(ctx, "github")
		require.NoError(t, err)
		body := []byte(`{"user": "` + planted + `"}`)
		receive := func() storage.Receipt {
			receipt, err := inbox.Receive(ctx, fixture.GitHubHeaders("issues", planted, body), body)
			require.NoError(t, err)
			return receipt
		}
		webhook := receive()
		job := storage.NewEvent{Key: planted, Subject: planted, Payload: body, Metadata: body}
		f.Put(job)
		dead := failFirst(t, f, queue)
		f.Put(storage.NewEvent{Subject: planted, Payload: body})
		held := f.TakeOne().Lease
		f.Put(storage.NewEvent{Subject: planted, Payload: body, Delay: time.Hour})
		f.Add(bystander)
		require.Contains(t, f.DB.Search(t, planted), "waybill_events.headers")

		require.Equal(t, storage.Erased{Events: 4, Dropped: 3, Attempts: 1}, erase(t, f, storage.ErasureOptions{Subject: planted}))

		require.ErrorIs(t, f.Fail(ctx, storage.Failure{Lease: held, Error: planted}), storage.ErrLeaseLost)
		require.True(t, receive().Duplicate)
		require.True(t, f.Put(job).Duplicate)
		_, err = f.Replay(ctx, dead)
		require.ErrorContains(t, err, "erased")
		_, err = f.ReplayDeadLetters(ctx, queue, storage.ReplayOptions{})
		require.NoError(t, err)
		require.Empty(t, f.DB.Search(t, planted))
		require.Equal(t, []string{bystander}, fixture.Payloads(f.Take(10)))
		for _, id := range []string{webhook.EventID.String(), dead.String()} {
			explained, err := f.Explain(ctx, id, "")
			require.NoError(t, err)
			require.Contains(t, explained[0].Summary, "erased")
		}
	})
}

func TestErasedEventKeepsItsPositionAndIsNeverHandedOutAgain(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		f.Register(storage.ConsumerOptions{})
		f.Happen("first")
		id := f.Publish(personalEvent("acme", planted, ""))
		f.Happen("last")
		held := f.Next(3).Lease

		erase(t, f, storage.ErasureOptions{Tenant: "acme"})

		require.ErrorIs(t, f.FailEvents(ctx, storage.BatchFailure{Lease: held, Error: planted}), storage.ErrLeaseLost)
		require.Equal(t, id, f.Publish(personalEvent("acme", planted, "")))
		require.Equal(t, []string{"first", "last"}, f.Read(10))
		require.EqualValues(t, 3, f.Cursor().Position)
		history := f.History(storage.EventFilter{})
		require.Len(t, history, 3)
		require.False(t, history[1].ErasedAt.IsZero())
		require.Empty(t, f.DB.Search(t, planted))

		late := f.Subscribe(storage.SubscriptionOptions{})
		_, err := f.Backfill(ctx, late.ID, storage.BackfillOptions{Since: time.Now().Add(-time.Hour)})
		require.NoError(t, err)
		require.Len(t, f.In(late.ID, ""), 2)
		explained, err := f.Explain(ctx, planted, "acme")
		require.NoError(t, err)
		require.Contains(t, explained[0].Summary, "erased")
	})
}

func TestConsumerThatHoldsAnErasedDeadLetterCannotRecordItsError(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		f.Register(storage.ConsumerOptions{})
		f.Publish(personalEvent("", planted, ""))
		require.NoError(t, f.FailEvents(ctx, storage.BatchFailure{Lease: f.Next(1).Lease, Error: planted, Permanent: true}))
		_, err := f.Replay(ctx, f.In(fixture.Consumer, storage.Dead)[0].ID)
		require.NoError(t, err)
		batch := f.Next(1)
		require.True(t, batch.Redrive)

		erase(t, f, storage.ErasureOptions{Subject: planted})

		require.NoError(t, f.FailEvents(ctx, storage.BatchFailure{Lease: batch.Lease, Error: planted}))
		require.Empty(t, f.DB.Search(t, planted))
		f.Happen("next")
		require.Equal(t, []string{"next"}, f.Read(10))
	})
}

func TestConsumerCannotTakeAnEventWhileItIsBeingErased(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Register(storage.ConsumerOptions{})
		f.Publish(personalEvent("", planted, ""))
		f.Happen("next")
		eraser := fixture.New(t, db, db.URL, waybill.Options{})
		erasure := beginErasure(t, eraser, storage.ErasureOptions{Subject: planted})
		var held []storage.Batch
		storage.BeforeCommit(eraser.Store, func() { held = append(held, f.Next(1)) })
		for erasure.Events == 0 {
			for _, batch := range held {
				require.NoError(t, f.ReleaseEvents(t.Context(), batch.Lease, 0))
			}
			held = nil
			erasure = oneMoreBatch(t, eraser, erasure)
		}
		require.Empty(t, held[0].Events)
		require.Equal(t, []string{"next"}, f.Read(10))
	})
}

func TestErasingTheHeadOfASubjectsLineLetsTheNextGo(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(storage.Ordered)
		head := f.Put(storage.NewEvent{Subject: "s", Payload: []byte("head")})
		f.Put(storage.NewEvent{Subject: "s", Payload: []byte("next")})
		erase(t, f, storage.ErasureOptions{Event: head.EventID.String()})
		require.Equal(t, "next", string(f.TakeOne().Event.Payload))
	})
}

func TestDryRunOfAnErasureChangesNothingAndForetellsIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		pulled := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", EventTypes: []string{"user.*"}})
		stageBySQL(t, f, "", "acme", planted, "")
		f.Publish(personalEvent("acme", planted, "1"), personalEvent("acme", planted, "2"), personalEvent("acme", bystander, ""))
		failFirst(t, f, pulled.ID)
		f.History(storage.EventFilter{})
		for _, options := range []storage.ErasureOptions{{Tenant: "acme", Subject: planted}, {Tenant: "acme"}} {
			before, dry := f.DB.Dump(t), options
			dry.DryRun = true
			foretold := erase(t, f, dry)
			require.Equal(t, before, f.DB.Dump(t))
			require.NotZero(t, foretold.Dropped)
			require.Equal(t, foretold, erase(t, f, options))
		}
	})
}

func TestErasureWorksInBoundedBatchesAndTheReaperFinishesIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		const each = 450
		var events []waybill.OutboxEvent
		var jobs []storage.NewEvent
		for i := range each {
			events, jobs = append(events, personalEvent("", planted, fmt.Sprint(i))), append(jobs, storage.NewEvent{Subject: planted})
		}
		f.Subscribe(storage.SubscriptionOptions{})
		f.Publish(events...)
		_, err := f.EnqueueMany(t.Context(), queue, jobs)
		require.NoError(t, err)

		erasure := beginErasure(t, f, storage.ErasureOptions{Subject: planted, Note: "request 7"})
		for erasure.Events <= each {
			next := oneMoreBatch(t, f, erasure)
			require.False(t, next.Done)
			require.LessOrEqual(t, next.Events-erasure.Events, int64(200))
			erasure = next
		}
		require.Equal(t, map[string]int64{"erasures": 1}, reap(t, f))

		erasure, err = f.GetErasure(t.Context(), erasure.ID)
		require.NoError(t, err)
		require.True(t, erasure.Done)
		require.Equal(t, "request 7", erasure.Note)
		require.Equal(t, storage.Erased{Events: 2 * each, Dropped: 2 * each}, erasure.Erased)
		require.Empty(t, f.DB.Search(t, planted))
	})
}

func TestErasureThatSeveralResumeAtOnceCountsEachEventOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for range 30 { // So many deliveries do not fit into one batch.
			f.Subscribe(storage.SubscriptionOptions{Tenant: "acme"})
		}
		var events []waybill.OutboxEvent
		for i := range 200 {
			events = append(events, personalEvent("acme", planted, fmt.Sprint(i)))
		}
		f.Publish(events...)
		id := beginErasure(t, f, storage.ErasureOptions{Tenant: "acme", Subject: planted}).ID
		resume := func() error {
			_, err := f.ResumeErasure(t.Context(), id, 0)
			return err
		}
		other := dbtest.Go(resume)
		require.NoError(t, errors.Join(resume(), dbtest.Receive(t, other)))
		erasure, err := f.GetErasure(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, storage.Erased{Events: 200, Dropped: 6000}, erasure.Erased)
		require.Zero(t, f.DB.Count(t, "waybill_deliveries WHERE state <> 'dropped'"))
	})
}

func TestErasureBesideWorkersThatQuotePayloadsLeavesNoTrace(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		pulled := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", EventTypes: []string{"user.*"}, QueueOptions: storage.QueueOptions{Mode: storage.Ordered}})
		f.Register(storage.ConsumerOptions{EventTypes: []string{"user.*"}})
		var events []waybill.OutboxEvent
		for i := range 500 {
			events = append(events, personalEvent("acme", planted, fmt.Sprint(i)))
		}
		f.Publish(events...)
		var isOver atomic.Bool
		keepOn := func(step func() error) <-chan error {
			require.NoError(t, step())
			return dbtest.Go(func() error {
				for !isOver.Load() {
					if err := step(); err != nil && !errors.Is(err, storage.ErrLeaseLost) {
						return err
					}
				}
				return nil
			})
		}
		options := storage.ClaimOptions{Max: 1, Wait: 10 * time.Millisecond}
		worker := keepOn(func() error {
			claimed, err := f.Claim(ctx, pulled.ID, options)
			if len(claimed) == 0 {
				return err
			}
			return f.Fail(ctx, storage.Failure{Lease: claimed[0].Lease, Error: string(claimed[0].Event.Payload), Permanent: true})
		})
		consumer := keepOn(func() error {
			batch, err := f.ClaimEvents(ctx, fixture.Consumer, options)
			if len(batch.Events) == 0 {
				return err
			}
			return f.FailEvents(ctx, storage.BatchFailure{Lease: batch.Lease, Error: string(batch.Events[0].Payload), Permanent: true})
		})

		erasure, err := f.Erase(ctx, storage.ErasureOptions{Tenant: "acme", Subject: planted})
		isOver.Store(true)

		require.NoError(t, errors.Join(err, dbtest.Receive(t, worker), dbtest.Receive(t, consumer)))
		require.EqualValues(t, len(events), erasure.Events)
		require.Empty(t, f.DB.Search(t, planted))
		require.Zero(t, f.DB.Count(t, "waybill_deliveries WHERE state NOT IN ('dead', 'dropped') OR dead_letter_in IS NOT NULL"))
	})
}

func TestEventThatComesDuringAnErasureIsEitherErasedOrDelivered(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		subscription := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme"})
		erasure := beginErasure(t, f, storage.ErasureOptions{Tenant: "acme"})
		for i := 0; !erasure.Done; i++ {
			stageBySQL(t, f, "user.changed", "acme", "ann", fmt.Sprint(i))
			erasure = oneMoreBatch(t, f, erasure)
		}
		whole := slicex.Filter(f.History(storage.EventFilter{}), func(e storage.Event) bool { return e.ErasedAt.IsZero() })
		require.NotEmpty(t, whole)
		require.Len(t, f.In(subscription.ID, storage.Pending), len(whole))
	})
}

func TestFeaturesForPrivacyWaitForTheFence(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		createVersion1(t, db)
		ctx, place := t.Context(), &keptArchive{}
		f := fixture.New(t, db, db.URL, waybill.Options{})
		archiver := fixture.Open(t, db.URL, waybill.Options{Archive: place})
		completeAll(t, f, []string{"old"})
		f.Advance(1000 * time.Hour)
		read := []storage.Scope{storage.ScopeRead}
		features := map[string]func(context.Context) error{
			"erasure": func(ctx context.Context) error {
				return withoutValue(f.Erase(ctx, storage.ErasureOptions{Tenant: "a"}))
			},
			"encryption": func(ctx context.Context) error { return f.SetEncryption(ctx, true) },
			"archive":    func(ctx context.Context) error { return withoutValue(archiver.Reap(ctx, waybill.ReapOptions{})) },
			"limits": func(ctx context.Context) error {
				return withoutValue(f.PutTenant(ctx, "a", storage.TenantLimits{APIRate: 1}))
			},
			"unlisted": func(ctx context.Context) error { return f.SetUnlistedInternal(ctx, true) },
			"expiry": func(ctx context.Context) error {
				return withoutValue(f.CreateKey(ctx, storage.KeyOptions{Scopes: read, ExpiresAt: time.Now().Add(time.Hour)}))
			},
			"queues": func(ctx context.Context) error {
				return withoutValue(f.CreateKey(ctx, storage.KeyOptions{Scopes: read, Queues: []string{queue}}))
			},
		}
		for name, use := range features {
			require.ErrorContains(t, use(ctx), "`waybill schema fence`", name)
		}
		require.Equal(t, 1, db.Count(t, "waybill_deliveries"))
		require.NoError(t, errors.Join(f.SetEncryption(ctx, false), f.RequireArchive(ctx, false), withoutValue(f.CreateKey(ctx, storage.KeyOptions{Scopes: read}))))
		require.Equal(t, map[string]int64{"deliveries": 1, "events": 1}, reap(t, f))

		require.NoError(t, withoutValue(schema.Fence(ctx, db.SQL, schema.FenceOptions{})))
		for name, use := range features {
			require.NoError(t, use(ctx), name)
		}
	})
}

func withoutValue[T any](_ T, err error) error {
	return err
}

func TestFailedTransformationLeavesNoQuoteThatAnErasureMisses(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.Subscribe(storage.SubscriptionOptions{
			Tenant: "acme", Transform: storage.Transform{Body: `{"a": 1}[event.payload]`},
			QueueOptions: storage.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{0, 0, 0}},
		})
		f.Publish(personalEvent("acme", planted, ""))
		require.Contains(t, f.Attempts(f.Await(s.ID, 1, storage.Dead)[0].ID)[0].Error, planted)
		require.Len(t, f.History(storage.EventFilter{}), 3, "the subscription has been announced as failing, and the delivery as dead")
		erase(t, f, storage.ErasureOptions{Tenant: "acme", Subject: planted})
		require.Empty(t, f.DB.Search(t, planted))
	})
}
