package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

var github = []string{"github"}

// fromGitHub puts that source, and returns a function that posts to it.
func fromGitHub(t *testing.T, f *fixture.Fixture, options storage.SourceOptions) func(eventType, id, body string) storage.Receipt {
	options.Provider, options.Secret = "github", fixture.GitHubSecret
	_, err := f.PutSource(t.Context(), "github", options)
	require.NoError(t, err)
	return func(eventType, id, body string) storage.Receipt {
		inbox, err := f.Inbox(t.Context(), "github")
		require.NoError(t, err)
		receipt, err := inbox.Receive(t.Context(), fixture.GitHubHeaders(eventType, id, []byte(body)), []byte(body))
		require.NoError(t, err)
		return receipt
	}
}

func TestWebhookIsStoredOnceAndGoesToTheSubscriptionsThatTakeIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		post := fromGitHub(t, f, storage.SourceOptions{})
		all := f.Subscribe(storage.SubscriptionOptions{Sources: []string{" github, " + queue}})
		require.Equal(t, []string{"github", queue}, all.Sources)
		pushes := f.Subscribe(storage.SubscriptionOptions{
			Sources: github, EventTypes: []string{"push"}, Filter: `event.payload.ref == "main" && event.headers["X-GitHub-Event"] == "push"`,
		})
		ofOutbox := f.Subscribe(storage.SubscriptionOptions{})

		post("push", "1", `{"ref":"main"}`)
		branch := post("push", "2", `{"ref":"dev"}`)
		post("issues", "3", `{"ref":"main","n":3}`)
		require.True(t, post("push", "1", `{"ref":"main"}`).Duplicate)
		f.Add("job")
		f.Publish(outbox.Event{Type: "push", Source: "github", Payload: []byte(`"emitted"`)})

		require.Equal(t, 5, f.DB.Count(t, "waybill_events"))
		require.Len(t, drain(t, f, "github"), 3)
		require.Equal(t, []string{`{"ref":"main"}`, `{"ref":"dev"}`, `{"ref":"main","n":3}`, "job"}, drain(t, f, all.ID))
		require.Equal(t, []string{`{"ref":"main"}`}, drain(t, f, pushes.ID))
		require.Equal(t, []string{`"emitted"`}, drain(t, f, ofOutbox.ID))
		require.Contains(t, fateIn(t, f, branch.EventID, pushes.ID).Text, "filter")

		late := f.Subscribe(storage.SubscriptionOptions{Sources: github, EventTypes: []string{"push"}})
		for _, want := range []int64{2, 0} {
			progress, err := f.Backfill(t.Context(), late.ID, storage.BackfillOptions{Since: time.Now().Add(-time.Hour)})
			require.NoError(t, err)
			require.Equal(t, want, progress.Queued)
		}
		preview, err := f.Preview(t.Context(), storage.PreviewOptions{Sources: github})
		require.NoError(t, err)
		require.Len(t, preview.Events, 3)
	})
}

func TestDisabledSubscriptionCanBackfillTheWebhooksThatItMissed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		post := fromGitHub(t, f, storage.SourceOptions{})
		post("push", "0", `0`)
		f.Advance(time.Minute)
		id := f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID
		post("push", "1", `1`)
		f.Change(id, storage.SubscriptionChange{Enabled: new(false)})
		post("push", "2", `2`)
		missed := f.Change(id, storage.SubscriptionChange{Enabled: new(true)}).Missed
		require.Equal(t, 1, missed.Events)
		_, err := f.Backfill(t.Context(), id, storage.BackfillOptions{Since: missed.Since, Until: missed.Until})
		require.NoError(t, err)
		require.Equal(t, []string{"1", "2"}, drain(t, f, id))
	})
}

func TestRedeliveryRevivesOnlyTheCopiesThatDied(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		post := fromGitHub(t, f, storage.SourceOptions{})
		fails, works := f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID, f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID
		post("push", "1", `{}`)
		require.False(t, post("push", "1", `{}`).Requeued, "a subscription's delivery is not one that has lost its queue")
		claimed, err := f.Claim(t.Context(), fails, storage.ClaimOptions{Max: 1})
		require.NoError(t, err)
		require.NoError(t, f.Fail(t.Context(), storage.Failure{Lease: claimed[0].Lease, Permanent: true}))

		require.True(t, post("push", "1", `{}`).Requeued)
		require.False(t, post("push", "1", `{}`).Requeued)
		for name, want := range map[string]int{"github": 1, works: 1, fails: 2} {
			require.Len(t, f.In(name, ""), want, name)
		}
	})
}

func TestSourceCannotBeDeletedUnderItsSubscriptions(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, post := t.Context(), fromGitHub(t, f, storage.SourceOptions{})
		_, _, err := f.CreateSubscription(ctx, storage.SubscriptionOptions{Sources: []string{"gitlab"}})
		require.ErrorContains(t, err, `no source named "gitlab"`)
		moved, deleted := f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID, f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID
		require.ErrorIs(t, f.DeleteSource(ctx, "github"), storage.ErrConflict)

		f.Change(moved, storage.SubscriptionChange{Sources: &[]string{}})
		require.NoError(t, f.DeleteSubscription(ctx, deleted))
		post("push", "1", `{}`)
		f.Happen("emitted")
		require.Len(t, f.In(moved, ""), 1)
		require.NoError(t, f.DeleteSource(ctx, "github"))
	})
}

func TestOnlyTheOperatorReachesASourceThroughASubscription(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, post := t.Context(), fromGitHub(t, f, storage.SourceOptions{})
		webhook := post("push", "1", `{}`)
		manager, err := f.As(storage.Key{Scopes: []storage.Scope{storage.ScopeSubscriptions}}, storage.ScopeSubscriptions)
		require.NoError(t, err)
		for _, view := range []*storage.Store{forTenant(t, f, "acme"), manager} {
			_, _, err = view.CreateSubscription(ctx, storage.SubscriptionOptions{Sources: github})
			require.ErrorIs(t, err, storage.ErrForbidden)
			own, _, err := view.CreateSubscription(ctx, storage.SubscriptionOptions{})
			require.NoError(t, err)
			_, err = view.UpdateSubscription(ctx, own.ID, storage.SubscriptionChange{Sources: &github})
			require.ErrorIs(t, err, storage.ErrForbidden)
			_, err = view.Preview(ctx, storage.PreviewOptions{Event: webhook.EventID.String()})
			require.ErrorIs(t, err, storage.ErrNotFound)
		}
		operators := f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID
		_, err = manager.UpdateSubscription(ctx, operators, storage.SubscriptionChange{URL: new("https://a.test/")})
		require.ErrorIs(t, err, storage.ErrForbidden)
		_, err = manager.RotateSecret(ctx, operators, storage.Rotation{})
		require.ErrorIs(t, err, storage.ErrForbidden)
		_, err = manager.Backfill(ctx, operators, storage.BackfillOptions{})
		require.ErrorIs(t, err, storage.ErrForbidden)
		require.ErrorIs(t, manager.DeleteSubscription(ctx, operators), storage.ErrForbidden)
		_, _, err = f.CreateSubscription(ctx, storage.SubscriptionOptions{Sources: github, Tenant: "acme"})
		require.ErrorIs(t, err, storage.ErrInvalid)
	})
}

func TestWebhookStaysUntilItsLastCopyHasGone(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		post := fromGitHub(t, f, storage.SourceOptions{})
		id := f.Subscribe(storage.SubscriptionOptions{Sources: github}).ID
		post("push", "1", `{}`)
		reap := func(name string) int {
			drain(t, f, name)
			f.Advance(100 * 24 * time.Hour)
			f.Reaped(waybill.ReapOptions{})
			return f.DB.Count(t, "waybill_events")
		}
		require.Equal(t, 1, reap("github"))
		require.True(t, post("push", "1", `{}`).Duplicate)
		require.Equal(t, 0, reap(id))
	})
}

func TestSourceThatOnlyFansOutKeepsNoWorkButRecognisesRepeats(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		post := fromGitHub(t, f, storage.SourceOptions{FanOutOnly: true, QueueOptions: storage.QueueOptions{Mode: storage.Ordered}, SubjectPaths: []string{"n"}})
		id := f.Subscribe(storage.SubscriptionOptions{Sources: github, EventTypes: []string{"push"}}).ID
		post("push", "1", `{"n":1}`)
		untaken := post("issues", "2", `{"n":1}`)
		require.Equal(t, storage.Receipt{EventID: untaken.EventID, Duplicate: true}, post("issues", "2", `{"n":1}`))
		require.Equal(t, storage.Counts{}, f.Counts("github"))
		require.Contains(t, fateIn(t, f, untaken.EventID, "github").Text, "keeps no queue")
		require.Contains(t, fateIn(t, f, untaken.EventID, id).Text, `takes push, and not "issues"`)
		require.Len(t, drain(t, f, id), 1)

		f.Advance(100 * 24 * time.Hour)
		f.Reaped(waybill.ReapOptions{})
		require.Zero(t, f.DB.Count(t, "waybill_events"))
		fromGitHub(t, f, storage.SourceOptions{})("push", "3", `{}`)
		require.Len(t, drain(t, f, "github"), 1)
		require.Len(t, drain(t, f, id), 1, "putting the source again has kept its subscriptions")
	})
}

func TestAChangeToWhereASourcesEventsGoIsAudited(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		_, err := f.PutSource(t.Context(), fixture.Queue, waybill.SourceOptions{FanOutOnly: true, Spread: true})
		require.NoError(t, err)
		entries, err := f.ListAudit(t.Context(), waybill.AuditFilter{})
		require.NoError(t, err)
		require.Equal(t, "fan_out_only: true, spread: true", entries.Items[0].Detail)

		f.Declare(waybill.QueueOptions{})
		source, err := f.GetSource(t.Context(), fixture.Queue)
		require.NoError(t, err)
		require.Equal(t, []bool{false, true}, []bool{source.FanOutOnly, source.Spread})
	})
}
