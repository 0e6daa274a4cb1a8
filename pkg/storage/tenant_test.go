package storage_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestRacersCannotPassATenantsLimitOnSubscriptions(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f, ctx := fixture.New(t, db, db.URL, waybill.Options{TenantLimits: storage.TenantLimits{MaxSubscriptions: 1}}), t.Context()
		race := func(tenant string) (created int) {
			var results []<-chan error
			for range 4 {
				results = append(results, dbtest.Go(func() error {
					_, _, err := f.CreateSubscription(ctx, storage.SubscriptionOptions{Tenant: tenant})
					return err
				}))
			}
			for _, result := range results {
				if err := dbtest.Receive(t, result); err == nil {
					created++
				} else {
					require.ErrorIs(t, err, storage.ErrConflict)
				}
			}
			return created
		}
		own := storage.TenantLimits{MaxSubscriptions: 3}
		require.NoError(t, errorOf(f.PutTenant(ctx, "acme", own)))
		require.Equal(t, []int{3, 1, 4}, []int{race("acme"), race("other"), race("")})
		page, err := f.ListTenants(ctx, storage.PageOptions{})
		require.NoError(t, err)
		require.Equal(t, []storage.Tenant{{Name: "acme", TenantLimits: own}}, page.Items)

		require.ErrorIs(t, errorOf(forTenant(t, f, "acme").PutTenant(ctx, "acme", storage.TenantLimits{})), storage.ErrNotFound)
		for _, bad := range []storage.TenantLimits{{MaxSubscriptions: -1}, {APIRate: math.NaN()}, {APIRate: 0.01}} {
			require.ErrorIs(t, errorOf(f.PutTenant(ctx, "acme", bad)), storage.ErrInvalid)
		}
		require.NoError(t, errorOf(f.PutTenant(ctx, "acme", storage.TenantLimits{})))
		require.Zero(t, db.Count(t, "waybill_tenants"))
	})
}

func TestThrottleHoldsEachTenantToItsOwnRate(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{TenantLimits: storage.TenantLimits{APIRate: 0.1}})
		allowed := func(store *storage.Store) (n int) {
			for range 50 {
				if wait, err := store.Throttle(t.Context()); err == nil {
					n++
				} else {
					require.ErrorIs(t, err, storage.ErrRateLimited)
					require.Positive(t, wait)
				}
			}
			return n
		}
		require.InDelta(t, 10, allowed(forTenant(t, f, "acme")), 3)
		require.InDelta(t, 10, allowed(forTenant(t, f, "other")), 3)
		require.Equal(t, 50, allowed(f.Store))
		require.NoError(t, errorOf(f.PutTenant(t.Context(), "acme", storage.TenantLimits{APIRate: 1000})))
		require.Equal(t, 50, allowed(forTenant(t, f, "acme")))
		require.Less(t, allowed(forTenant(t, f, "other")), 10)
	})
}
