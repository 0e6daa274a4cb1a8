package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestSearchFindsEveryKindOfEventNewestFirst(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Dead(storage.NewEvent{Type: "job.old", Subject: "s"})
		f.Publish(outbox.Event{Type: "a.old", Tenant: "acme"})
		f.Advance(2 * time.Hour)
		f.Put(storage.NewEvent{Type: "job.new"})
		f.Publish(outbox.Event{Type: "a.new", Tenant: "acme", Subject: "s"})
		f.Publish(outbox.Event{Type: "b.new", Tenant: "Acme"})
		hourAgo := time.Now().Add(-time.Hour)
		for search, want := range map[storage.EventSearch][]string{
			{}:                      {"b.new", "a.new", "job.new", "a.old", "job.old"},
			{Source: fixture.Queue}: {"job.new", "job.old"},
			{EventFilter: storage.EventFilter{Type: "a.*"}}:                    {"a.new", "a.old"},
			{EventFilter: storage.EventFilter{Subject: "s"}}:                   {"a.new", "job.old"},
			{EventFilter: storage.EventFilter{Tenant: "acme"}}:                 {"a.new", "a.old"},
			{EventFilter: storage.EventFilter{Since: hourAgo}}:                 {"b.new", "a.new", "job.new"},
			{EventFilter: storage.EventFilter{Until: hourAgo}}:                 {"a.old", "job.old"},
			{EventFilter: storage.EventFilter{Until: hourAgo, Tenant: "acme"}}: {"a.old"},
			{EventFilter: storage.EventFilter{Until: time.Unix(1, 0)}}:         nil,
		} {
			var got []string
			for search.Limit = 2; ; {
				page, err := f.SearchEvents(t.Context(), search)
				require.NoError(t, err)
				for _, event := range page.Items {
					got = append(got, event.Type)
					require.Equal(t, event.Type == "job.old", event.States[storage.Dead] == 1)
				}
				if search.Cursor = page.Next; page.Next == "" {
					break
				}
			}
			require.Equal(t, want, got, search)
		}
	})
}

func TestSearchCountsNoDeliveryThatWasReplayed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, acme := t.Context(), forTenant(t, f, "acme")
		s := f.Subscribe(storage.SubscriptionOptions{Tenant: "acme", QueueOptions: storage.QueueOptions{URL: oldURL, RetrySchedule: []time.Duration{}}})
		forAcme(f, "a")
		requireOnly := func(state storage.State) {
			t.Helper()
			for _, store := range []*storage.Store{f.Store, acme} {
				page, err := store.SearchEvents(ctx, storage.EventSearch{EventFilter: storage.EventFilter{Type: "a"}})
				require.NoError(t, err)
				require.Equal(t, map[storage.State]int{state: 1}, page.Items[0].States)
			}
		}
		for _, replay := range []func() error{
			func() error { return errorOf(acme.Replay(ctx, f.In(s.ID, storage.Dead)[0].ID)) },
			func() error { return errorOf(acme.ReplayDeadLetters(ctx, s.ID, storage.ReplayOptions{})) },
			func() error { return errorOf(acme.Recover(ctx, s.ID, nil)) },
		} {
			answerAll(t, f, refused)
			requireOnly(storage.Dead)
			require.NoError(t, replay())
			requireOnly(storage.Pending)
		}
		answerAll(t, f, accepted)
		requireOnly(storage.Completed)
	})
}
