package storage_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	overThousand = "event.payload.amount > 1000"

	// costlyFilter is more than a screen decides on a payload from withList.
	costlyFilter = "event.payload.list.all(n, n == 0) && " + overThousand
)

func paying(amounts ...string) []outbox.Event {
	return slicex.Map(amounts, func(amount string) outbox.Event {
		return outbox.Event{Type: "paid", Payload: []byte(`{"amount":` + amount + `}`)}
	})
}

func withList(amount int) outbox.Event {
	return outbox.Event{Type: "paid", Subject: "s", Payload: fmt.Appendf(nil, `{"amount":%d,"list":[0%s]}`, amount, strings.Repeat(",0", 999))}
}

// drain claims and completes what a queue has, and returns the payloads.
func drain(t *testing.T, f *fixture.Fixture, name string) (payloads []string) {
	t.Helper()
	for {
		claimed, err := f.Claim(t.Context(), name, storage.ClaimOptions{Max: 100, Lease: dbtest.Patience})
		require.NoError(t, err)
		if len(claimed) == 0 {
			return payloads
		}
		payloads = append(payloads, fixture.Payloads(claimed)...)
		_, err = f.CompleteMany(t.Context(), fixture.Leases(claimed))
		require.NoError(t, err)
	}
}

// fateIn returns what explain says of an event in a queue.
func fateIn(t *testing.T, f *fixture.Fixture, id storage.EventID, name string) storage.Fate {
	t.Helper()
	explanations, err := f.Explain(t.Context(), id.String(), "")
	require.NoError(t, err)
	return slicex.ByKey(explanations[0].Fates, func(fate storage.Fate) string { return fate.Queue })[name]
}

func TestRelayBackfillAndExplainAgreeOnAFilter(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		live := f.Subscribe(storage.SubscriptionOptions{Filter: " '" + overThousand + "'\n"})
		require.Equal(t, overThousand, live.Filter)
		f.Publish(append(paying("1001", "1000", "9007199254740993"), outbox.Event{Type: "paid", Payload: []byte(`{}`)})...)
		left := f.Publish(outbox.Event{Type: "paid", Payload: []byte("<xml/>"), ContentType: "text/xml"})

		late := f.Subscribe(storage.SubscriptionOptions{Filter: overThousand})
		progress, err := f.Backfill(t.Context(), late.ID, storage.BackfillOptions{})
		require.NoError(t, err)
		require.EqualValues(t, 2, progress.Queued)
		for _, id := range []string{live.ID, late.ID} {
			require.Len(t, f.In(id, ""), 2, "an event that is not taken leaves no delivery")
			require.Equal(t, []string{`{"amount":1001}`, `{"amount":9007199254740993}`}, drain(t, f, id))
			fate := fateIn(t, f, left, id)
			require.Equal(t, storage.ReasonNotMatched, fate.Reason)
			require.Contains(t, fate.Text, "the filter "+overThousand+", which does not take it")
		}
	})
}

func TestNewFilterLeavesWhatIsWaiting(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		id := f.Subscribe(storage.SubscriptionOptions{Filter: overThousand}).ID
		_, err := f.Emit(t.Context(), paying("2000", "1")...)
		require.NoError(t, err)
		f.Change(id, storage.SubscriptionChange{Filter: new("event.payload.amount < 10")})
		f.Publish(paying("3000", "2")...)
		f.Change(id, storage.SubscriptionChange{Enabled: new(false)})
		f.Publish(paying("4000", "3")...)
		require.Equal(t, 1, f.Change(id, storage.SubscriptionChange{Enabled: new(true)}).Missed.Events)
		require.Empty(t, f.Change(id, storage.SubscriptionChange{Filter: new("")}).Filter)
		f.Publish(paying("5000")...)
		require.Equal(t, []string{`{"amount":2000}`, `{"amount":2}`, `{"amount":5000}`}, drain(t, f, id))
	})
}

func TestFilterThatFailsLeavesADeadLetterToReplayOnceItIsMended(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		id := f.Subscribe(storage.SubscriptionOptions{Filter: overThousand}).ID
		f.Publish(paying(`"2000"`, `"5"`, "3000")...)
		require.Equal(t, []string{`{"amount":3000}`}, drain(t, f, id))
		dead := f.In(id, storage.Dead)
		require.Len(t, dead, 2)
		require.Contains(t, f.Attempts(dead[0].ID)[0].Error, "the filter failed")

		f.Change(id, storage.SubscriptionChange{Filter: new("int(event.payload.amount) > 1000")})
		_, err := f.ReplayDeadLetters(t.Context(), id, storage.ReplayOptions{})
		require.NoError(t, err)
		require.Equal(t, []string{`{"amount":"2000"}`}, drain(t, f, id))
		require.Len(t, f.In(id, storage.Dropped), 1)
	})
}

func TestCostlyFilterIsDecidedByTheClaimAndSupersedesNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		id := f.Subscribe(storage.SubscriptionOptions{Filter: costlyFilter, QueueOptions: storage.QueueOptions{Mode: storage.Latest}}).ID
		f.Publish(withList(1), withList(2000))
		left := f.Publish(withList(2))
		require.Len(t, f.In(id, ""), 3, "the relay has not spent its time on them")
		require.Equal(t, []string{string(withList(2000).Payload)}, drain(t, f, id))
		dropped := f.In(id, storage.Dropped)
		require.Len(t, dropped, 2)
		require.Equal(t, storage.AttemptFiltered, f.Attempts(dropped[0].ID)[0].Outcome)
		require.Contains(t, fateIn(t, f, left, id).Text, "filter does not take it")
	})
}

func TestUndecidedDeliveryGoesByTheFilterThatItWasMadeUnder(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		id := f.Subscribe(storage.SubscriptionOptions{Filter: costlyFilter}).ID
		f.Register(storage.ConsumerOptions{Filter: costlyFilter})
		large, small := withList(2000), withList(1)
		left := f.Publish(large, small)
		require.Equal(t, storage.ReasonNotMatched, fateIn(t, f, left, fixture.Consumer).Reason)
		opposite := strings.Replace(costlyFilter, "> 1000", "< 1000", 1)
		f.Change(id, storage.SubscriptionChange{Filter: &opposite})
		require.Equal(t, []string{string(large.Payload)}, drain(t, f, id))
		_, err := f.Replay(t.Context(), f.In(id, storage.Completed)[0].ID)
		require.NoError(t, err)
		require.Equal(t, []string{string(large.Payload)}, drain(t, f, id))

		for _, want := range [][]string{{string(small.Payload)}, nil} { // It has not had what the old filter dropped.
			_, err = f.Backfill(t.Context(), id, storage.BackfillOptions{})
			require.NoError(t, err)
			require.Equal(t, want, drain(t, f, id))
		}
	})
}

func TestConsumerGetsWhatItsFilterTakesAndADeadLetterForEachFailure(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		require.Equal(t, overThousand, f.Register(storage.ConsumerOptions{Filter: overThousand}).Filter)
		left := f.Publish(paying(strings.Fields(strings.Repeat("1 ", 700))...)...)
		f.Publish(paying("null", "2000", "3", "2001", `"text"`, "2002", "2003", "2004", "4")...)
		next := func(n int) (storage.Batch, []string) {
			batch := f.Next(n)
			return batch, slicex.Map(batch.Events, func(e storage.Event) string { return string(e.Payload[10:14]) })
		}
		batch, _ := next(1)
		require.Len(t, batch.Events, 1)
		require.NoError(t, f.ReleaseEvents(t.Context(), batch.Lease, 0))
		for _, want := range [][]string{{"2000", "2001"}, {"2002", "2003"}, {"2004"}} {
			batch, got := next(2)
			require.Equal(t, want, got)
			require.NoError(t, f.Ack(t.Context(), batch.Lease, storage.AckOptions{}))
		}
		require.Empty(t, f.Next(2).Events)
		require.Zero(t, f.Cursor().LagEvents)
		dead := f.In(fixture.Consumer, storage.Dead)
		require.Len(t, dead, 2, "each failure counts once, though a batch came twice")
		require.Contains(t, f.Attempts(dead[0].ID)[0].Error, "the filter failed")
		require.Equal(t, storage.ReasonNotMatched, fateIn(t, f, left, fixture.Consumer).Reason)
	})
}

func TestPreviewShowsWhatWouldBeSentAndStoresNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		events := paying("2000", "5", "null")
		for i := range events {
			events[i].Tenant = "acme"
		}
		f.Publish(events...)
		foreign := f.Publish(outbox.Event{Type: "paid", Tenant: "globex", Payload: []byte(`{"amount":9000}`)})
		options := storage.PreviewOptions{Filter: overThousand, Transform: storage.Transform{
			Body: `{"cents": event.payload.amount * 100}`, Headers: map[string]string{"X-Tenant": "event.tenant"},
		}}
		acme := forTenant(t, f, "acme")
		preview, err := acme.Preview(t.Context(), options)
		require.NoError(t, err)
		require.Len(t, preview.Events, 3)
		require.Contains(t, preview.Events[0].Error, "the filter failed")
		require.False(t, preview.Events[1].Taken)
		require.Equal(t, `{"cents":200000}`, preview.Events[2].Body)
		require.Equal(t, map[string]string{"X-Tenant": "acme"}, preview.Events[2].Headers)
		require.Zero(t, f.DB.Count(t, "waybill_deliveries"))

		options.Event = foreign.String()
		_, err = acme.Preview(t.Context(), options)
		require.ErrorIs(t, err, storage.ErrNotFound)
		_, err = acme.Preview(t.Context(), storage.PreviewOptions{Sources: []string{queue}})
		require.ErrorIs(t, err, storage.ErrForbidden)
		options.Event, options.Payload = "", []byte(`{"amount":1001}`)
		preview, err = acme.Preview(t.Context(), options)
		require.NoError(t, err)
		require.Equal(t, `{"cents":100100}`, preview.Events[0].Body)
	})
}

func TestWhatVersion1WouldIgnoreOfASubscriptionWaitsForTheFence(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		createVersion1(t, db)
		f, ctx := fixture.New(t, db, db.URL, waybill.Options{}), t.Context()
		id := f.SubscribeURL(storage.QueueOptions{URL: "https://a.test/"}).ID
		oauth := map[string]string{"oauth2_token_url": "https://a.test/token", "oauth2_client_id": "a", "oauth2_client_secret": "b"}
		try := func() (errs []error) {
			for _, change := range []storage.SubscriptionChange{
				{Filter: new(overThousand)}, {Transform: &storage.Transform{Body: "1"}}, {Sources: &[]string{queue}},
				{Format: new(storage.FormatEnvelope)}, {Credentials: &oauth}, {Description: new("d")},
				{Metadata: &map[string]string{"a": "b"}}, {Signature: &storage.Signature{Scheme: storage.SchemeSvix}},
				{Signature: &storage.Signature{KeyType: storage.KeyEd25519}},
			} {
				_, err := f.UpdateSubscription(ctx, id, change)
				errs = append(errs, err)
			}
			_, rotation := f.RotateSecret(ctx, id, storage.Rotation{Secret: "whsk_" + strings.Repeat("A", 43), Overlap: new(time.Hour)})
			_, consumer := f.PutConsumer(ctx, "c", storage.ConsumerOptions{Filter: overThousand})
			_, source := f.PutSource(ctx, "s", storage.SourceOptions{FanOutOnly: true})
			return append(errs, rotation, consumer, source)
		}
		for i, err := range try() {
			require.ErrorContains(t, err, "`waybill schema fence`", i)
		}
		_, err := schema.Fence(ctx, db.SQL, schema.FenceOptions{})
		require.NoError(t, err)
		for i, err := range try() {
			require.NoError(t, err, i)
		}
	})
}
