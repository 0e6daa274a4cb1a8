package storage_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// putType uses another client, so that the fixture's has to learn of the change from the database.
func putType(t *testing.T, f *fixture.Fixture, name string, options storage.EventTypeOptions) {
	t.Helper()
	require.NoError(t, errorOf(fixture.Open(t, f.DB.URL, waybill.Options{}).PutEventType(t.Context(), name, options)))
}

func TestInternalTypeGetsNoDeliveryForATenantByPatternBackfillOrRecovery(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		f.Register(storage.ConsumerOptions{})
		all, star, prefix, named := endpointOf(f, "acme", ""), endpointOf(f, "acme", "", "*"), endpointOf(f, "acme", "", "risk.*"), endpointOf(f, "acme", "", "risk.scored", "risk.public")
		operators := f.Subscribe(storage.SubscriptionOptions{AllTenants: true})
		forAcme(f, "risk.public") // The relay now has routes to remember.
		f.Change(named.ID, storage.SubscriptionChange{Enabled: new(false)})
		putType(t, f, "risk.scored", storage.EventTypeOptions{Internal: true})
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type, tenant) VALUES ('risk.scored', 'acme')")
		id := forAcme(f, "risk.scored")

		for _, s := range []storage.Subscription{all, star, prefix, named} {
			require.Zero(t, recovered(t, f.Store, s.ID))
			require.NoError(t, errorOf(f.Backfill(ctx, s.ID, storage.BackfillOptions{})))
			require.Equal(t, []string{"risk.public"}, got(f, s))
		}
		require.Equal(t, []string{"risk.public", "risk.scored", "risk.scored"}, got(f, operators))
		require.Subset(t, f.Read(10), []string{"risk.scored"})
		require.Contains(t, fateIn(t, f, id, all.ID).Text, "is internal")

		putType(t, f, "risk.scored", storage.EventTypeOptions{})
		forAcme(f, "risk.scored")
		require.Equal(t, []string{"risk.public", "risk.scored"}, got(f, all))
	})
}

func TestTypeThatBecomesInternalIsDroppedFromWhatWaitsAndFromReplays(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, acme := t.Context(), forTenant(t, f, "acme")
		pushed, pulled := endpointOf(f, "acme", ""), f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", QueueOptions: storage.QueueOptions{Mode: storage.Ordered}})
		forAcme(f, "risk.scored")
		answerAll(t, f, accepted)
		sent := f.In(pushed.ID, "")[0].ID
		// A claim for the sender loads no event that is this large.
		f.Publish(outbox.Event{Type: "risk.scored", Tenant: "acme", Subject: "s", Payload: objectOf(300 << 10)}, outbox.Event{Type: "public", Tenant: "acme", Subject: "s"})
		putType(t, f, "risk.scored", storage.EventTypeOptions{Internal: true})

		require.ErrorIs(t, errorOf(acme.Replay(ctx, sent)), storage.ErrNotFound)
		require.NoError(t, errorOf(f.Replay(ctx, sent)))
		require.Equal(t, []string{"public"}, answerAll(t, f, accepted))
		dropped := f.In(pushed.ID, storage.Dropped)
		require.Len(t, dropped, 2)
		require.Contains(t, f.Attempts(dropped[0].ID)[0].Error, "internal")

		claimed, err := acme.Claim(ctx, pulled.ID, storage.ClaimOptions{Max: 10})
		require.NoError(t, err)
		require.Len(t, claimed, 1)
		require.Equal(t, "public", claimed[0].Event.Type)
		require.Empty(t, concerns(t, acme))
	})
}

func TestTenantsKeyReadsNothingOfAnInternalType(t *testing.T) {
	for name, hide := range map[string]func(*testing.T, *fixture.Fixture){
		"listed": func(t *testing.T, f *fixture.Fixture) {
			putType(t, f, "risk.scored", storage.EventTypeOptions{Internal: true, Example: []byte(`"risk example"`)})
		},
		"unlisted": func(t *testing.T, f *fixture.Fixture) { require.NoError(t, f.SetUnlistedInternal(t.Context(), true)) },
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
				ctx, acme, s := t.Context(), forTenant(t, f, "acme"), endpointOf(f, "acme", "")
				putType(t, f, "order.paid", storage.EventTypeOptions{})
				id := f.Publish(outbox.Event{Type: "risk.scored", Tenant: "acme", Key: "k", Payload: []byte(`"risk 99"`)})
				echo := accepted
				echo.Attempt.Response = []byte("risk 99")
				answerAll(t, f, echo)
				require.Contains(t, allThatIsShown(t, acme, s.ID, id), "risk 99")

				hide(t, f)
				forAcme(f, "risk.scored", "order.paid")
				require.Equal(t, []string{"order.paid"}, answerAll(t, f, accepted))
				shown := allThatIsShown(t, acme, s.ID, id)
				require.Contains(t, shown, "order.paid")
				require.NotContains(t, shown, "risk")
				require.Contains(t, allThatIsShown(t, f.Store, s.ID, id), "risk 99")
				require.ErrorIs(t, errorOf(acme.GetEventType(ctx, "risk.scored")), storage.ErrNotFound)
				page, err := acme.ListEvents(ctx, storage.EventFilter{Type: "risk.scored"})
				require.NoError(t, err)
				require.Empty(t, page.Items)

				for _, store := range []*storage.Store{acme, f.Store} {
					require.Error(t, errorOf(testEventOf(t, store, s.ID, storage.TestEvent{Event: id.String()})))
					require.ErrorIs(t, errorOf(testEventOf(t, store, s.ID, storage.TestEvent{Type: "risk.scored"})), storage.ErrInvalid)
					require.NoError(t, errorOf(testEventOf(t, store, s.ID, storage.TestEvent{})))
				}
			})
		})
	}
}

func testEventOf(t *testing.T, store *storage.Store, id string, test storage.TestEvent) (storage.Event, error) {
	upkeep := storage.UpkeepOf(store)
	target, err := upkeep.TargetOf(t.Context(), store, id, test)
	if err != nil {
		return storage.Event{}, err
	}
	return upkeep.EventOfTest(t.Context(), store, target, test)
}

func TestTenantIsShownNoErrorOfATypeThatHasBecomeInternal(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		acme, retrying := forTenant(t, f, "acme"), endpointOf(f, "acme", "")
		onlyInternal := endpointOf(f, "acme", "", "risk.scored")
		dying := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", QueueOptions: storage.QueueOptions{URL: oldURL, RetrySchedule: []time.Duration{}}})
		forAcme(f, "public")
		answerAll(t, f, refused)
		id, quoting := forAcme(f, "risk.scored"), refused
		quoting.Attempt.Error = "the transformation failed: no such key: INTERNALVALUE"
		require.Len(t, answerAll(t, f, quoting), 3)
		require.Contains(t, fmt.Sprint(concerns(t, acme)), "INTERNALVALUE")

		putType(t, f, "risk.scored", storage.EventTypeOptions{Internal: true})
		for _, s := range []storage.Subscription{retrying, onlyInternal, dying} {
			require.NotContains(t, allThatIsShown(t, acme, s.ID, id), "INTERNALVALUE")
			require.Contains(t, concerns(t, f.Store, s.ID)[0].Error, "INTERNALVALUE", "the operator still sees it")
		}
		found := concerns(t, acme)
		require.Equal(t, []storage.ConcernKind{storage.ConcernFailing, storage.ConcernDead}, kindsOf(found))
		require.Equal(t, []string{refused.Attempt.Error, refused.Attempt.Error}, []string{found[0].Error, found[1].Error})

		for id, want := range map[string]int{retrying.ID: 1, onlyInternal.ID: 0, dying.ID: 1} {
			require.EqualValues(t, want, recovered(t, acme, id))
		}
		require.Equal(t, []string{"public", "public"}, answerAll(t, f, accepted))
		require.Empty(t, concerns(t, acme))
	})
}
