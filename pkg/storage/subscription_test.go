package storage_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// got returns the types of the events that a subscription has had.
func got(f *fixture.Fixture, s storage.Subscription) []string {
	return slicex.Map(f.In(s.ID, ""), func(d storage.Delivery) string { return d.EventType })
}

func TestEventReachesOnlyTheSubscriptionsThatItIsFor(t *testing.T) {
	dbtest.SkipOnVitess(t, "triggers")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE users (id integer PRIMARY KEY)")
		_, err := f.Track(t.Context(), "users", waybill.TrackOptions{})
		require.NoError(t, err)
		_, err = f.Emit(t.Context(), waybill.OutboxEvent{Type: "before"})
		require.NoError(t, err)

		cases := []struct {
			options storage.SubscriptionOptions
			want    string
		}{
			{storage.SubscriptionOptions{}, "invoice.paid invoices.paid invoice *"},
			{storage.SubscriptionOptions{EventTypes: []string{"*"}}, "invoice.paid invoices.paid invoice *"},
			{storage.SubscriptionOptions{EventTypes: []string{"invoice.*", "invoice.paid"}}, "invoice.paid"},
			{storage.SubscriptionOptions{EventTypes: []string{"users.*", "waybill.custom"}}, "users.created waybill.custom"},
			{storage.SubscriptionOptions{Tenant: "acme"}, "invoice.line.added"},
			{storage.SubscriptionOptions{Tenant: "Acme"}, "upper"},
			{storage.SubscriptionOptions{Tenant: "acme "}, ""},
			{storage.SubscriptionOptions{AllTenants: true, EventTypes: []string{"invoice.*"}}, "invoice.paid invoice.line.added"},
			{storage.SubscriptionOptions{Disabled: true}, ""},
		}
		var subscriptions []storage.Subscription
		for _, c := range cases {
			subscriptions = append(subscriptions, f.Subscribe(c.options))
		}
		f.DB.Exec(t, "INSERT INTO users (id) VALUES (1)")
		f.Add("a job")
		f.Happen("invoice.paid", "invoices.paid", "invoice", "*", "waybill.custom")
		f.Publish(waybill.OutboxEvent{Type: "invoice.line.added", Tenant: "acme"}, waybill.OutboxEvent{Type: "upper", Tenant: "Acme"})
		for i, c := range cases {
			require.Equal(t, c.want, strings.Join(got(f, subscriptions[i]), " "), "%+v", c.options)
		}

		for tenant, n := range map[*string]int{nil: len(cases), new("acme"): 1, new(""): 6} {
			page, err := f.ListSubscriptions(t.Context(), storage.SubscriptionFilter{Tenant: tenant})
			require.NoError(t, err)
			require.Len(t, page.Items, n)
		}
	})
}

func TestChangeByAnotherProcessAppliesFromTheNextEvent(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		other := fixture.New(t, f.DB, f.DB.URL, waybill.Options{})
		f.Happen("unseen")
		s := other.Subscribe(storage.SubscriptionOptions{EventTypes: []string{"a"}})
		f.Happen("a", "b")
		other.Change(s.ID, storage.SubscriptionChange{EventTypes: &[]string{"b"}, Paused: new(true)})
		f.Happen("a", "b")

		_, err := f.Emit(t.Context(), waybill.OutboxEvent{Type: "b"}) // It is accepted, though not yet relayed.
		require.NoError(t, err)
		other.Change(s.ID, storage.SubscriptionChange{Enabled: new(false)})
		f.Happen("b", "a", "b")
		require.Equal(t, []string{"a", "b", "b"}, got(f, s))

		s = other.Change(s.ID, storage.SubscriptionChange{Enabled: new(true)})
		require.True(t, s.Queue.Paused, "the pause was not the sender's")
		require.Equal(t, 2, s.Missed.Events)
		progress, err := f.Backfill(t.Context(), s.ID, storage.BackfillOptions{Since: s.Missed.Since, Until: s.Missed.Until})
		require.NoError(t, err)
		require.EqualValues(t, 2, progress.Queued)

		require.NoError(t, other.DeleteSubscription(t.Context(), s.ID))
		f.Happen("b")
		require.Len(t, f.In(s.ID, storage.Dropped), 5)
		require.Len(t, f.In(s.ID, ""), 5)
		_, err = f.GetSubscription(t.Context(), s.ID)
		require.ErrorIs(t, err, storage.ErrNotFound)
	})
}

func TestCreationCanBeRepeatedByName(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		options := storage.SubscriptionOptions{
			Tenant: "acme", Name: "billing", Headers: map[string]string{"Authorization": "Bearer hunter2"}, CreatedBy: "setup",
			QueueOptions: storage.QueueOptions{URL: "https://example.com/hook", MaxAge: time.Hour},
		}
		var first, second storage.Subscription
		var created bool
		finish := stall(t, f, func(c *waybill.Client) (err error) {
			first, _, err = c.CreateSubscription(t.Context(), options)
			return err
		})
		require.NoError(t, behind(t, f, finish, func() (err error) {
			again := options
			again.EventTypes = []string{"*"}
			second, created, err = f.CreateSubscription(t.Context(), again)
			return err
		}))
		require.False(t, created)
		require.Regexp(t, `^whsec_.{44}$`, first.Secret)
		stored := storedSecrets(t, f)
		require.NotContains(t, stored, first.Secret[6:])
		require.NotContains(t, stored, "hunter2")
		first.Secret = ""
		require.Equal(t, first, second)

		for _, differ := range []func(*storage.SubscriptionOptions){
			func(o *storage.SubscriptionOptions) { o.URL += "2" },
			func(o *storage.SubscriptionOptions) { o.Mode = storage.Ordered },
			func(o *storage.SubscriptionOptions) { o.Secret = "whsec_AAAA" },
			func(o *storage.SubscriptionOptions) { o.Headers = map[string]string{"Authorization": "other"} },
		} {
			changed := options
			differ(&changed)
			_, _, err := f.CreateSubscription(t.Context(), changed)
			require.ErrorIs(t, err, storage.ErrConflict)
		}
		options.Tenant = "other"
		require.NotEqual(t, first.ID, f.Subscribe(options).ID)
	})
}

func TestDeclarationWithAnUnusableSecretChangesNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		options := storage.SubscriptionOptions{Name: "billing", QueueOptions: storage.QueueOptions{URL: "https://example.com/old"}}
		first, err := f.DeclareSubscription(t.Context(), options)
		require.NoError(t, err)

		options.URL, options.Secret = "https://example.com/new", "not base64!"
		_, err = f.DeclareSubscription(t.Context(), options)
		require.ErrorIs(t, err, storage.ErrInvalid)
		now, err := f.GetSubscription(t.Context(), first.ID)
		require.NoError(t, err)
		require.Equal(t, first.Queue, now.Queue)
		require.ErrorIs(t, storage.SourceOptions{Provider: "svix", Secret: options.Secret}.Validate(), storage.ErrInvalid)

		options.Signature.Scheme = storage.SchemeHex
		now, err = f.DeclareSubscription(t.Context(), options)
		require.NoError(t, err)
		require.Equal(t, options.URL, now.Queue.URL)
		require.NotZero(t, now.PreviousSecretExpiresAt)
	})
}

func storedSecrets(t *testing.T, f *fixture.Fixture) string {
	t.Helper()
	var sealed, headers, options []byte
	require.NoError(t, f.DB.SQL.QueryRowContext(t.Context(), "SELECT secret, headers, options FROM waybill_subscriptions").Scan(&sealed, &headers, &options))
	return string(sealed) + string(headers) + string(options)
}

func TestWideFanOutIsSplitAndLosesNothing(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		var last storage.Subscription
		for range 11 {
			last = f.Subscribe(storage.SubscriptionOptions{})
		}
		_, err := f.Emit(t.Context(), slicex.Map(make([]int, 460), func(int) waybill.OutboxEvent { return waybill.OutboxEvent{Type: "a"} })...)
		require.NoError(t, err)
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('')")
		require.NoError(t, storage.UpkeepOf(f.Store).Relay(t.Context()))
		require.Equal(t, 5000/11*11, f.DB.Count(t, "waybill_deliveries"))
		require.NoError(t, storage.UpkeepOf(f.Store).Relay(t.Context()))
		require.Equal(t, 460, f.Counts(last.ID).Pending)
		require.Equal(t, 1, f.DB.Count(t, "waybill_rejected"))
	})
}

func TestSubscriptionKeepsTenantsSubjectsApartAndCanBePulled(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s := f.Subscribe(storage.SubscriptionOptions{AllTenants: true, QueueOptions: storage.QueueOptions{Mode: storage.Ordered}})
		f.Publish(slicex.Map([]string{"a", "a", "b"}, func(tenant string) waybill.OutboxEvent {
			return waybill.OutboxEvent{Type: "x", Tenant: tenant, Subject: "same"}
		})...)
		claimed, err := f.Claim(t.Context(), s.ID, storage.ClaimOptions{Max: 10})
		require.NoError(t, err)
		require.Equal(t, []int64{1, 3}, slicex.Map(claimed, func(c storage.Claimed) int64 { return c.Event.Position }))

		f.Change(s.ID, storage.SubscriptionChange{URL: new("https://example.com")})
		_, err = f.Claim(t.Context(), s.ID, storage.ClaimOptions{Max: 10})
		require.ErrorIs(t, err, storage.ErrConflict)
	})
}

func TestRotatedSecretIsSweptAndKeyCanBeChanged(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		s := f.Subscribe(storage.SubscriptionOptions{Headers: map[string]string{"A": "b"}, QueueOptions: storage.QueueOptions{URL: "https://example.com"}})
		_, err := f.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: "s"})
		require.NoError(t, err)
		for range 2 { // A repeat must not push the first secret out.
			_, err = f.RotateSecret(ctx, s.ID, storage.Rotation{Secret: "whsec_AAAA"})
			require.NoError(t, err)
		}

		key := secret.GenerateKey()
		alone := fixture.Open(t, f.DB.URL, waybill.Options{SecretKey: key})
		result, err := alone.Rekey(ctx)
		require.NoError(t, err)
		require.Len(t, result.Unreadable, 4)
		both := fixture.Open(t, f.DB.URL, waybill.Options{SecretKey: key, ExtraSecretKeys: []string{fixture.SecretKey}})
		for _, want := range []int{4, 0} {
			result, err = both.Rekey(ctx)
			require.NoError(t, err)
			require.Equal(t, storage.Rekeyed{Secrets: want}, result)
		}
		_, err = alone.Inbox(ctx, "github")
		require.NoError(t, err)
		target, err := storage.UpkeepOf(alone.Store).TargetOf(ctx, alone.Store, s.ID, storage.TestEvent{})
		require.NoError(t, err)
		require.Equal(t, []storage.TargetSecret{{Value: "whsec_AAAA"}, {Value: s.Secret}}, target.Secrets)
		require.Equal(t, map[string]string{"A": "b"}, target.Headers)

		f.Advance(23 * time.Hour)
		require.Empty(t, f.Reaped(waybill.ReapOptions{}))
		f.Advance(units.Day)
		require.Equal(t, map[string]int64{"secrets": 1}, f.Reaped(waybill.ReapOptions{DryRun: true}))
		require.Equal(t, map[string]int64{"secrets": 1}, f.Reaped(waybill.ReapOptions{}))
		require.Zero(t, f.DB.Count(t, "waybill_subscriptions WHERE previous_secret IS NOT NULL"))
	})
}
