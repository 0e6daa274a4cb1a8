package storage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

const needsTotal = `{"type": "object", "required": ["total"]}`

func TestValidatedTypeRefusesAnEmitAndSetsARowAside(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, good, bad := t.Context(), outbox.Event{Type: "order.paid", Payload: []byte(`{"total": 1}`)}, outbox.Event{Type: "order.paid"}
		require.NoError(t, errorOf(f.PutEventType(ctx, "order.paid", storage.EventTypeOptions{Schema: []byte(needsTotal)})))
		f.Publish(bad)
		require.NoError(t, errorOf(f.PutEventType(ctx, "order.paid", storage.EventTypeOptions{Schema: []byte(needsTotal), Validated: true})))
		_, err := f.Emit(ctx, good, bad)
		require.ErrorIs(t, err, storage.ErrInvalid)
		require.ErrorContains(t, err, "total")

		f.DB.Exec(t, `INSERT INTO waybill_outbox (type, payload) VALUES ('order.paid', '{"sum": 7}'), ('order.paid', '{"total": 7}'), ('other', '{}')`)
		require.Equal(t, []string{"order.paid", "order.paid", "other"}, fixture.Types(f.History(storage.EventFilter{})))
		rejected, err := f.ListRejected(ctx, storage.PageOptions{})
		require.NoError(t, err)
		require.Len(t, rejected.Items, 1)
		require.Contains(t, rejected.Items[0].Reason, "missing property 'total'")
		require.JSONEq(t, `{"sum": 7}`, dbtest.Value[string](t, f.DB, "SELECT payload FROM waybill_rejected"))
	})
}

func TestEmitThatMissedANewSchemaIsRefusedOrSetAside(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		defer storage.UpkeepOf(f.Store).RelayOwnEmits()()
		f.Happen("first")
		putType(t, f, "order.paid", storage.EventTypeOptions{Schema: []byte(needsTotal), Validated: true})
		storage.ForgetEmits(f.Store)
		_, err := f.Emit(t.Context(), outbox.Event{Type: "order.paid"})
		require.Equal(t, []string{"first"}, fixture.Types(f.History(storage.EventFilter{})))
		require.Equal(t, err == nil, f.DB.Count(t, "waybill_rejected") == 1, err)
	})
}

func TestSubscriptionToATypeThatTheCatalogueLacksGetsAdvice(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, acme := t.Context(), forTenant(t, f, "acme")
		subscribe := func(store *storage.Store, pattern string) ([]string, error) {
			s, _, err := store.CreateSubscription(ctx, storage.SubscriptionOptions{Tenant: "acme", EventTypes: []string{pattern}})
			return s.Warnings, err
		}
		before := endpointOf(f, "acme", "", "invoice.payd")
		require.Empty(t, before.Warnings)
		putType(t, f, "invoice.paid", storage.EventTypeOptions{})
		putType(t, f, "risk.scored", storage.EventTypeOptions{Internal: true})

		for _, known := range []string{"invoice.paid", "invoice.*", "*"} {
			warnings, err := subscribe(acme, known)
			require.NoError(t, err)
			require.Empty(t, warnings)
		}
		require.ErrorContains(t, errorOf(subscribe(acme, "invoice.payd")), "did you mean invoice.paid?")
		require.ErrorContains(t, errorOf(subscribe(acme, "invoce.*")), "did you mean invoice.*?")
		require.ErrorContains(t, errorOf(subscribe(f.Store, "risk.scored")), "is internal")
		for _, unknown := range []string{"risk.scored", "risk.scoredd", "shipment.sent"} {
			warnings, err := subscribe(acme, unknown)
			require.NoError(t, err)
			require.Equal(t, []string{`"` + unknown + `" is not in the catalogue of event types`}, warnings)
		}
		f.Change(before.ID, storage.SubscriptionChange{EventTypes: &[]string{"invoice.payd", "invoice.paid"}})
		require.NoError(t, f.SetUnlistedInternal(ctx, true))
		require.ErrorIs(t, errorOf(subscribe(acme, "shipment.sent")), storage.ErrInvalid)
	})
}

func TestTestEventHasItsTypesExample(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s, options := endpointOf(f, "acme", ""), storage.EventTypeOptions{Schema: []byte(needsTotal), Validated: true, Example: []byte(`{}`)}
		require.ErrorContains(t, errorOf(f.PutEventType(t.Context(), "order.paid", options)), "the example does not fit")
		options.Example = []byte(`{"total": 5}`)
		putType(t, f, "order.paid", options)
		event, err := testEventOf(t, forTenant(t, f, "acme"), s.ID, storage.TestEvent{Type: "order.paid"})
		require.NoError(t, err)
		require.JSONEq(t, `{"total": 5}`, string(event.Payload))
	})
}
