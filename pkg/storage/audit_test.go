package storage_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// audited returns the entries that match, oldest first.
func audited(t *testing.T, f *fixture.Fixture, filter storage.AuditFilter) (all []storage.AuditEntry) {
	t.Helper()
	for filter.Limit = 3; ; {
		page, err := f.ListAudit(t.Context(), filter)
		require.NoError(t, err)
		if all, filter.Cursor = append(all, page.Items...), page.Next; page.Next == "" {
			slices.Reverse(all)
			return all
		}
	}
}

func actionsOf(entries []storage.AuditEntry) []string {
	return slicex.Map(entries, func(e storage.AuditEntry) string { return e.Action })
}

func TestEveryAdministrativeChangeIsAuditedWithItsActorAndNoSecret(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := origin.WithPeer(t.Context(), origin.API, "127.0.0.1:4000")
		s, err := f.As(storage.Key{ID: "key_9", Name: "deploys", Scopes: []storage.Scope{storage.ScopeAdmin}})
		require.NoError(t, err)
		var want []string
		did := func(action string, err error) {
			t.Helper()
			require.NoError(t, err, action)
			want = append(want, action)
			require.Equal(t, want, actionsOf(audited(t, f, storage.AuditFilter{Actor: "key_9"})))
		}
		const secret = "planted-0123456789-0123456789"

		did("source.create", errorOf(s.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: secret})))
		did("source.update", errorOf(s.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: secret + "2"})))
		did("source.update", errorOf(s.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: secret + "2", QueueOptions: storage.QueueOptions{URL: oldURL + "/" + secret}})))
		did("source.rotate", errorOf(s.RotateSourceSecret(ctx, "github", storage.Rotation{Secret: secret + "3"})))
		did("source.create", errorOf(s.PutSource(ctx, "meta", storage.SourceOptions{Provider: "meta", Secret: secret, VerifyToken: secret})))
		did("source.update", errorOf(s.PutSource(ctx, "meta", storage.SourceOptions{Provider: "meta", VerifyToken: secret + "2"})))
		did("source.delete", s.DeleteSource(ctx, "github"))

		sub, _, err := s.CreateSubscription(ctx, storage.SubscriptionOptions{Tenant: "acme", QueueOptions: storage.QueueOptions{URL: oldURL}})
		did("subscription.create", err)
		for _, change := range []storage.SubscriptionChange{
			{URL: new("https://example.com/?token=" + secret)}, {Headers: &map[string]string{"X-Key": secret}},
			{Headers: &map[string]string{"X-Key": secret + "2"}}, {Filter: new("event.type != '" + secret + "'")}, {Enabled: new(false)},
		} {
			did("subscription.update", errorOf(s.UpdateSubscription(ctx, sub.ID, change)))
		}
		rotated, err := s.RotateSecret(ctx, sub.ID, storage.Rotation{})
		did("subscription.rotate", err)
		forAcme(f, "a")
		did("subscription.backfill", errorOf(s.Backfill(ctx, sub.ID, storage.BackfillOptions{})))
		did("subscription.delete", s.DeleteSubscription(ctx, sub.ID))

		did("consumer.create", errorOf(s.PutConsumer(ctx, consumer, storage.ConsumerOptions{})))
		did("consumer.update", errorOf(s.PutConsumer(ctx, consumer, storage.ConsumerOptions{MaxAttempts: 2})))
		did("consumer.seek", errorOf(s.Seek(ctx, consumer, 0)))
		did("consumer.delete", s.DeleteConsumer(ctx, consumer))

		did("queue.pause", errorOf(s.PauseQueue(ctx, queue)))
		did("queue.resume", errorOf(s.ResumeQueue(ctx, queue)))
		dead := f.Dead(storage.NewEvent{})
		did("delivery.discard", errorOf(s.Discard(ctx, dead)))
		again, err := s.Replay(ctx, dead)
		did("delivery.replay", err)
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: f.TakeOne().Lease}))
		did("delivery.retry", errorOf(s.Retry(ctx, again.ID)))
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: f.TakeOne().Lease}))
		did("queue.retry", errorOf(s.RetryQueue(ctx, queue, nil)))
		did("delivery.cancel", errorOf(s.Cancel(ctx, again.ID)))
		f.Dead(storage.NewEvent{})
		did("queue.discard", errorOf(s.DiscardDeadLetters(ctx, queue, storage.ReplayOptions{})))
		f.Dead(storage.NewEvent{})
		did("queue.replay", errorOf(s.ReplayDeadLetters(ctx, queue, storage.ReplayOptions{})))

		key, err := s.CreateKey(ctx, storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeRead}})
		did("key.create", err)
		did("key.revoke", s.RevokeKey(ctx, key.ID))
		did("event_type.create", errorOf(s.PutEventType(ctx, "a", storage.EventTypeOptions{})))
		did("event_type.update", errorOf(s.PutEventType(ctx, "a", storage.EventTypeOptions{Internal: true})))
		did("event_type.delete", s.DeleteEventType(ctx, "a"))
		did("setting.change", s.SetUnlistedInternal(ctx, true))
		did("tenant.update", errorOf(s.PutTenant(ctx, "acme", storage.TenantLimits{APIRate: 1})))
		link, err := s.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: "acme"})
		did("portal.link", err)
		did("portal.logout", s.EndSessions(ctx, "acme"))
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('')")
		rejected, err := s.ListRejected(ctx, storage.PageOptions{})
		require.NoError(t, err)
		did("rejected.delete", s.DeleteRejected(ctx, rejected.Items[0].ID))
		did("table.track", s.RecordAction(ctx, "table.track", "orders"))

		all := fmt.Sprint(audited(t, f, storage.AuditFilter{}))
		for _, hidden := range []string{secret, sub.Secret, rotated.Secret, key.Token, tokenOf(link)} {
			require.NotContains(t, all, hidden)
		}
		updates := audited(t, f, storage.AuditFilter{Action: "subscription.update", Tenant: "acme", Target: sub.ID})
		last := updates[len(updates)-1]
		require.Equal(t, storage.AuditEntry{
			ID: last.ID, Time: last.Time, Actor: "key_9", ActorName: "deploys", Via: "api", Address: "127.0.0.1",
			Action: "subscription.update", Target: sub.ID, Tenant: "acme", Detail: "enabled: false",
		}, last)
		require.Equal(t, []string{"key.create", "key.revoke"}, actionsOf(audited(t, f, storage.AuditFilter{Action: "key"})))
		require.ErrorIs(t, errorOf(forTenant(t, f, "acme").ListAudit(ctx, storage.AuditFilter{})), storage.ErrNotFound)
	})
}

func TestWhatIsDeclaredAtEachStartIsAuditedOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		for range 2 {
			f.Declare(storage.QueueOptions{})
			f.Register(storage.ConsumerOptions{EventTypes: []string{"a.*"}, MaxBackoff: time.Minute})
			require.NoError(t, errorOf(f.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: "s"})))
			require.NoError(t, errorOf(f.DeclareSubscription(ctx, storage.SubscriptionOptions{Name: "n", Headers: map[string]string{"A": "b"}, QueueOptions: storage.QueueOptions{URL: oldURL}})))
			require.NoError(t, errorOf(f.PutEventType(ctx, "a", storage.EventTypeOptions{Schema: []byte(needsTotal)})))
			require.NoError(t, errorOf(f.PutTenant(ctx, "acme", storage.TenantLimits{APIRate: 0.3})))
			require.NoError(t, f.CheckWritable(ctx))
			require.NoError(t, errorOf(storage.UpkeepOf(f.Store).Rehearse(ctx)))
		}
		require.Equal(t, []string{"source.create", "consumer.create", "source.create", "subscription.create", "event_type.create", "tenant.update"},
			actionsOf(audited(t, f, storage.AuditFilter{Actor: "program"})))
	})
}

func TestChangeThatCannotBeAuditedIsNotMade(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, s := t.Context(), endpointOf(f, "acme", "")
		f.DB.Exec(t, "DROP TABLE waybill_audit")
		require.Error(t, errorOf(f.UpdateSubscription(ctx, s.ID, storage.SubscriptionChange{URL: new(newURL)})))
		require.Error(t, f.DeleteSubscription(ctx, s.ID))
		require.Error(t, errorOf(f.CreateKey(ctx, storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeAdmin}})))
		require.Equal(t, s.Queue.URL, f.Subscription(s.ID).Queue.URL)
		require.Zero(t, f.DB.Count(t, "waybill_api_keys"))
	})
}
