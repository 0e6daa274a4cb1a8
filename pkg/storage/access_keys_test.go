package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// forTenant returns the store as that tenant's admin sees it.
func forTenant(t *testing.T, f *fixture.Fixture, tenant string) *storage.Store {
	t.Helper()
	store, err := f.As(storage.Key{Tenant: tenant, Scopes: []storage.Scope{storage.ScopeAdmin}})
	require.NoError(t, err)
	return store
}

func TestKeyIsShownOnceStoredHashedAndRevocable(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		_, err := f.CreateKey(t.Context(), storage.KeyOptions{Scopes: []storage.Scope{"raed"}})
		require.ErrorContains(t, err, "did you mean read?")
		key, err := f.CreateKey(t.Context(), storage.KeyOptions{Name: "ci", Tenant: "acme", Scopes: []storage.Scope{"read", "emit", "read"}})
		require.NoError(t, err)
		require.Regexp(t, `^wbk_[A-Z2-7]{26}$`, key.Token)
		require.NotContains(t, string(dbtest.Value[[]byte](t, f.DB, "SELECT hash FROM waybill_api_keys")), key.Token[8:])

		found, err := f.Authenticate(t.Context(), key.Token)
		require.NoError(t, err)
		require.Equal(t, storage.Key{ID: key.ID, Name: "ci", Tenant: "acme", Scopes: []storage.Scope{"emit", "read"}, Hint: key.Token[:8], CreatedAt: key.CreatedAt}, found)
		_, err = f.Authenticate(t.Context(), key.Token+"A")
		require.ErrorIs(t, err, storage.ErrBadToken)

		require.NoError(t, f.RevokeKey(t.Context(), key.ID))
		_, err = f.Authenticate(t.Context(), key.Token)
		require.ErrorContains(t, err, "revoked")
		page, err := f.ListKeys(t.Context(), storage.PageOptions{})
		require.NoError(t, err)
		require.Empty(t, page.Items[0].Token)
		require.NotZero(t, page.Items[0].UsedAt)
		require.NotZero(t, page.Items[0].RevokedAt)
		_, err = f.As(page.Items[0], storage.ScopeRead)
		require.ErrorIs(t, err, storage.ErrBadToken)
	})
}

func TestLockedKeyDoesNotStopTheUseOfOthersFromBeingNoted(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f, ctx := fixture.New(t, db, db.URL, waybill.Options{}), t.Context()
		for range 2 {
			_, err := f.CreateKey(ctx, storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeRead}})
			require.NoError(t, err)
		}
		_, err := db.Begin(t).ExecContext(ctx, "UPDATE waybill_api_keys SET name = 'held' WHERE id = 1")
		require.NoError(t, err)
		require.NoError(t, storage.TouchKeys(ctx, f.Store, 1, 2))
		require.Equal(t, 2, dbtest.Value[int](t, db, "SELECT id FROM waybill_api_keys WHERE used_at IS NOT NULL"))
	})
}

func TestTenantPagesThroughItsOwnQueuesAndDeliveriesOnly(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		var wanted []string
		for i := range 53 { // More than one page looks at.
			options := storage.SubscriptionOptions{Tenant: "acme", EventTypes: []string{"never"}}
			if i == 0 || i > 50 {
				f.Subscribe(storage.SubscriptionOptions{Tenant: "Acme"})
				options.EventTypes = nil
			}
			if id := f.Subscribe(options).ID; options.EventTypes == nil {
				wanted = append(wanted, id, id)
			}
		}
		f.Publish(outbox.Event{Type: "a", Tenant: "acme"}, outbox.Event{Type: "a", Tenant: "Acme"}, outbox.Event{Type: "a", Tenant: "acme"})
		acme := forTenant(t, f, "acme")
		for _, limit := range []int{1, 100} {
			var got []string
			for filter := (storage.DeliveryFilter{State: storage.Pending, PageOptions: storage.PageOptions{Limit: limit}}); ; {
				page, err := acme.ListDeliveries(t.Context(), filter)
				require.NoError(t, err)
				for _, d := range page.Items {
					got = append(got, d.Queue)
				}
				if filter.Cursor = page.Next; page.Next == "" {
					break
				}
			}
			require.Equal(t, wanted, got)
		}
		first, err := acme.ListQueues(t.Context(), storage.PageOptions{Limit: 50})
		require.NoError(t, err)
		rest, err := acme.ListQueues(t.Context(), storage.PageOptions{Cursor: first.Next})
		require.NoError(t, err)
		require.Len(t, rest.Items, 3)
	})
}

func TestConfinedStoreCannotBeWidened(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		admin := []storage.Scope{storage.ScopeAdmin}
		for _, key := range []storage.Key{{Tenant: "acme", Scopes: admin}, {Scopes: []storage.Scope{storage.ScopeSubscriptions}}} {
			confined, err := f.As(key, storage.ScopeSubscriptions)
			require.NoError(t, err)
			for _, tenant := range []string{"", "globex"} {
				_, err = confined.As(storage.Key{Tenant: tenant, Scopes: admin})
				require.ErrorIs(t, err, storage.ErrForbidden)
			}
		}
	})
}

func TestOnlyAnAdminsViewManagesKeys(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, admin := t.Context(), storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeAdmin}}
		existing, err := forTenant(t, f, "").CreateKey(ctx, admin)
		require.NoError(t, err)

		for _, scope := range []storage.Scope{storage.ScopeRead, storage.ScopeEmit, storage.ScopeWork, storage.ScopeSubscriptions} {
			view, err := f.As(storage.Key{Scopes: []storage.Scope{scope}}, scope)
			require.NoError(t, err)
			_, err = view.CreateKey(ctx, admin)
			require.ErrorIs(t, err, storage.ErrForbidden, scope)
			_, err = view.GetKey(ctx, existing.ID)
			require.ErrorIs(t, err, storage.ErrForbidden, scope)
			_, err = view.ListKeys(ctx, storage.PageOptions{})
			require.ErrorIs(t, err, storage.ErrForbidden, scope)
			require.ErrorIs(t, view.RevokeKey(ctx, existing.ID), storage.ErrForbidden, scope)

			_, err = view.Emit(ctx, outbox.Event{Type: "a"})
			require.NoError(t, err, "what else a scope allows is the caller's to decide")
		}
		require.Equal(t, 1, f.DB.Count(t, "waybill_api_keys WHERE revoked_at IS NULL"))
	})
}

func TestKeyExpiresAndIsListedByItsTenant(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, scopes := t.Context(), []storage.Scope{storage.ScopeRead}
		require.ErrorIs(t, errorOf(f.CreateKey(ctx, storage.KeyOptions{Scopes: scopes, ExpiresAt: time.Now()})), storage.ErrInvalid)
		require.NoError(t, errorOf(f.CreateKey(ctx, storage.KeyOptions{Scopes: scopes, Tenant: "Acme"})))
		expiry := time.Now().Add(time.Hour).Truncate(time.Second).UTC()
		key, err := f.CreateKey(ctx, storage.KeyOptions{Scopes: scopes, Tenant: "acme", ExpiresAt: expiry})
		require.NoError(t, err)
		require.NoError(t, errorOf(f.Authenticate(ctx, key.Token)))
		page, err := f.ListTenantKeys(ctx, "acme", storage.PageOptions{})
		require.NoError(t, err)
		require.Len(t, page.Items, 1)
		require.Equal(t, expiry, page.Items[0].ExpiresAt)

		f.DB.Exec(t, "UPDATE waybill_api_keys SET expires_at = 1")
		_, err = f.Authenticate(ctx, key.Token)
		require.ErrorIs(t, err, storage.ErrBadToken)
		require.ErrorContains(t, err, "expired")
	})
}

func TestKeyThatVersion1WouldLetDoMoreWaitsForTheFence(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		createVersion1(t, db)
		f, read := fixture.New(t, db, db.URL, waybill.Options{}), []storage.Scope{storage.ScopeRead}
		require.NoError(t, errorOf(f.CreateKey(t.Context(), storage.KeyOptions{Scopes: read})))
		for _, options := range []storage.KeyOptions{
			{Scopes: read, ExpiresAt: time.Now().Add(time.Hour)}, {Scopes: read, Queues: []string{queue}}, {Scopes: []storage.Scope{storage.ScopeInspect}},
		} {
			require.ErrorContains(t, errorOf(f.CreateKey(t.Context(), options)), "`waybill schema fence`")
		}
	})
}
