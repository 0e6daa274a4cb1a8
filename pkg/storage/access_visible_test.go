package storage_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// allThatIsShown returns, as text, what each read gives of a subscription and an event. That may be a refusal.
func allThatIsShown(t *testing.T, s *storage.Store, subscription string, event storage.EventID) string {
	t.Helper()
	ctx := t.Context()
	var all strings.Builder
	show := func(value any, err error) {
		t.Helper()
		if !errors.Is(err, storage.ErrNotFound) && !errors.Is(err, storage.ErrForbidden) {
			require.NoError(t, err)
		}
		fmt.Fprintf(&all, "%s %v\n", value, err) // The verb shows bytes as text.
	}
	show(s.GetEvent(ctx, event))
	show(s.FindEvent(ctx, storage.EventKey{Tenant: "acme", Key: "k"}))
	show(s.ListEvents(ctx, storage.EventFilter{}))
	show(s.SearchEvents(ctx, storage.EventSearch{}))
	show(s.Explain(ctx, event.String(), ""))
	show(s.Explain(ctx, "k", "acme"))
	show(s.Preview(ctx, storage.PreviewOptions{Tenant: "acme", Format: storage.FormatEnvelope}))
	show(s.Preview(ctx, storage.PreviewOptions{Tenant: "acme", Format: storage.FormatEnvelope, Event: event.String()}))
	show(s.GetSubscription(ctx, subscription))
	show(s.ListSubscriptions(ctx, storage.SubscriptionFilter{}))
	show(s.GetQueue(ctx, subscription))
	show(s.ListQueues(ctx, storage.PageOptions{}))
	show(s.ListQueueAttempts(ctx, subscription, storage.PageOptions{}))
	show(s.ListRejected(ctx, storage.PageOptions{}))
	show(s.ListEventTypes(ctx, storage.PageOptions{}))
	show(s.Catalogue(ctx))
	show(s.Health(ctx, storage.HealthOptions{}))
	show(s.Status(ctx))
	for _, filter := range []storage.DeliveryFilter{{}, {EventID: event}, {Queue: subscription}, {Queue: subscription, NewestFirst: true}} {
		show(s.ListDeliveries(ctx, filter))
	}
	for id := range storage.DeliveryID(5) {
		show(s.GetDelivery(ctx, id+1))
		show(s.ListAttempts(ctx, id+1))
		show(s.Explain(ctx, (id + 1).String(), ""))
	}
	return all.String()
}

func TestInspectScopeShowsEventsAndNoneOfTheirContent(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putType(t, f, "checked", storage.EventTypeOptions{Validated: true, Schema: []byte(`{"type": "string", "pattern": "^x"}`)})
		f.DB.Exec(t, `INSERT INTO waybill_outbox (type, payload) VALUES ('checked', '"planted-row"')`)
		s := endpointOf(f, "acme", "")
		f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", Filter: "event.payload.card == 'other'"})
		id := f.Publish(outbox.Event{Type: "card.added", Tenant: "acme", Key: "k", Payload: []byte(`{"card": "planted-payload"}`), Metadata: []byte(`{"by": "planted-metadata"}`)})
		echo := refused
		echo.Attempt.Response, echo.Attempt.Error, echo.Gone = []byte("planted-response"), "the transformation failed: no such key: planted-error", true
		answerAll(t, f, echo)
		fromGitHub(t, f, storage.SourceOptions{})("push", "planned", `{"a": "planted-webhook"}`)

		shown := allThatIsShown(t, f.Store, s.ID, id)
		for _, planted := range []string{"row", "payload", "metadata", "response", "error", "webhook"} {
			require.Contains(t, shown, "planted-"+planted)
		}
		for _, tenant := range []string{"", "acme"} {
			inspector, err := f.As(storage.Key{Tenant: tenant, Scopes: []storage.Scope{storage.ScopeInspect}}, storage.ScopeRead, storage.ScopeInspect)
			require.NoError(t, err)
			shown = allThatIsShown(t, inspector, s.ID, id)
			require.Contains(t, shown, "card.added")
			require.NotContains(t, shown, "planted")
			require.NotContains(t, shown, "X-Hub-Signature")
		}
	})
}

func TestKeyForSomeQueuesReachesNoOther(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		s := endpointOf(f, "acme", "foreign-name")
		f.Register(storage.ConsumerOptions{})
		id := f.Publish(outbox.Event{Type: "foreign-type", Tenant: "acme", Key: "k"})
		answerAll(t, f, refused)
		own := f.Put(storage.NewEvent{Payload: []byte("own-payload")})
		scopes := []storage.Scope{storage.ScopeRead, storage.ScopeWork, storage.ScopeEmit, storage.ScopeSubscriptions}
		made, err := f.CreateKey(ctx, storage.KeyOptions{Scopes: scopes, Queues: []string{queue, "later"}})
		require.NoError(t, err)
		key, err := f.Authenticate(ctx, made.Token)
		require.NoError(t, err)
		limited, err := f.As(key, storage.ScopeRead)
		require.NoError(t, err)

		shown := allThatIsShown(t, limited, s.ID, id)
		require.Contains(t, shown, "own-payload")
		require.NotContains(t, shown, "foreign")
		require.NotContains(t, shown, consumer)
		_, err = limited.GetEvent(ctx, own.EventID)
		require.NoError(t, err)
		claimed, err := limited.Claim(ctx, queue, storage.ClaimOptions{Max: 1})
		require.NoError(t, err)
		require.NoError(t, limited.Complete(ctx, claimed[0].Lease))

		for name, err := range map[string]error{
			"claim":    errorOf(limited.ClaimEvents(ctx, consumer, storage.ClaimOptions{Max: 1})),
			"register": errorOf(limited.PutConsumer(ctx, "another", storage.ConsumerOptions{})),
			"pause":    errorOf(limited.PauseQueue(ctx, s.ID)),
			"retry":    errorOf(limited.Retry(ctx, f.In(s.ID, "")[0].ID)),
			"recover":  errorOf(limited.Recover(ctx, s.ID, nil)),
			"activity": errorOf(limited.Activity(ctx, time.Hour)),
			"link":     errorOf(limited.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: "acme"})),
			"audit":    errorOf(limited.ListAudit(ctx, storage.AuditFilter{})),
		} {
			require.ErrorIs(t, err, storage.ErrNotFound, name)
		}
		require.ErrorIs(t, errorOf(limited.Emit(ctx, outbox.Event{Type: "a", Tenant: "acme"})), storage.ErrForbidden)
		require.ErrorIs(t, errorOf(limited.DeclareSubscription(ctx, storage.SubscriptionOptions{Name: "n"})), storage.ErrForbidden)
		require.ErrorIs(t, errorOf(f.CreateKey(ctx, storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeAdmin}, Queues: []string{queue}})), storage.ErrInvalid)
		require.ErrorIs(t, errorOf(f.CreateKey(ctx, storage.KeyOptions{Scopes: scopes, Queues: []string{" "}})), storage.ErrInvalid)
	})
}

func errorOf[T any](_ T, err error) error {
	return err
}

func TestTenantsKeyIsShownNoAdviceForTheOperator(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		fixture.Run(t, f.Client) // Its sender may reach no private network, and so not the receiver.
		s := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", QueueOptions: storage.QueueOptions{URL: fixture.NewReceiver(t).URL}})
		id := forAcme(f, "a")
		f.Await(s.ID, 1, storage.Scheduled)
		require.Contains(t, allThatIsShown(t, f.Store, s.ID, id), "sender.allow_networks")
		shown := allThatIsShown(t, forTenant(t, f, "acme"), s.ID, id)
		require.Contains(t, shown, "not a public address")
		require.NotContains(t, shown, "an operator")
	})
}
