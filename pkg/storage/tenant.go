package storage

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// TenantLimits are what one tenant may use. A field that is zero has its default.
type TenantLimits struct {
	// MaxSubscriptions is up to 20,000, which is the default.
	MaxSubscriptions int
	// APIRate is the requests a second that its keys and its portal may make to each process, from 0.1 to 1,000,000. It
	// can save up ten seconds' worth, and at least 10. The default is no limit.
	APIRate float64
}

// Tenant is one that has limits of its own. Any other needs no record: a tenant exists by being named.
type Tenant struct {
	Name string
	TenantLimits
}

const (
	maxTenantRecords = 100_000
	tenantsLock      = "tenants_lock"
	minAPIRate       = 0.1
)

// Validate returns what is wrong with the limits.
func (l TenantLimits) Validate() error {
	if l.MaxSubscriptions < 0 || l.MaxSubscriptions > maxSubscriptions {
		return check.InField("max_subscriptions",
			errorf(ErrInvalid, "the most subscriptions is %d; it must be from 1 to %d", l.MaxSubscriptions, maxSubscriptions))
	}
	if inRange := l.APIRate >= minAPIRate && l.APIRate <= maxRate; l.APIRate != 0 && !inRange { // NaN is in no range.
		return check.InField("api_rate",
			errorf(ErrInvalid, "the API rate is %g a second; it must be from %g to %d", l.APIRate, minAPIRate, maxRate))
	}
	return nil
}

// PutTenant gives a tenant limits in place of those in the client's options. With none, it has those again. Other
// processes follow a new rate within 5 seconds. Subscriptions over a lower limit stay.
func (s *Store) PutTenant(ctx context.Context, name string, limits TenantLimits) (Tenant, error) {
	s = s.homeOf(name)
	if err := cmp.Or(s.checkOperator(), checkTenant(name), limits.Validate()); err != nil {
		return Tenant{}, err
	}
	defer s.throttle.expire()
	return Tenant{name, limits}, s.write(ctx, func(t *tx) error {
		if err := t.requireFence("a tenant's own limits", 2); err != nil {
			return err
		}
		if _, err := t.lockCounter(tenantsLock); err != nil {
			return err
		}
		if before, err := t.limitsOf(name); err != nil || before == limits {
			return err
		}
		if err := t.replaceLimits(name, limits); err != nil {
			return err
		}
		detail := fmt.Sprintf("max_subscriptions: %d, api_rate: %g", limits.MaxSubscriptions, limits.APIRate)
		return t.audit(act{"tenant.update", name, name, detail})
	})
}

func (t *tx) replaceLimits(name string, limits TenantLimits) error {
	if err := t.DeleteTenant(t.ctx, name); err != nil || limits == (TenantLimits{}) {
		return err
	}
	n, err := t.CountTenants(t.ctx)
	if err != nil {
		return err
	}
	if n >= maxTenantRecords {
		return errorf(ErrConflict, "%d tenants have limits of their own, which is the limit", n)
	}
	return t.InsertTenant(t.ctx, driver.Tenant{
		Tenant: name, MaxSubscriptions: orNull(int64(limits.MaxSubscriptions)), ApiRate: orNull(limits.APIRate),
	})
}

// ListTenants lists, by name, the tenants that have limits of their own.
func (s *Store) ListTenants(ctx context.Context, options PageOptions) (Page[Tenant], error) {
	if s.isSharded() {
		return mergeByName(ctx, s, options, (*Store).ListTenants, func(t Tenant) string { return t.Name }, firstOf)
	}
	limit, err := options.limit()
	if err := cmp.Or(s.checkUnconfined(), err); err != nil {
		return Page[Tenant]{}, err
	}
	if check.Text("cursor", options.Cursor, check.MaxLabel) != nil {
		return Page[Tenant]{}, errBadCursor
	}
	rows, err := result(ctx, s.read, func(t *tx) ([]driver.Tenant, error) { return t.ListTenants(t.ctx, options.Cursor) })
	return mapPage(cutPage(rows, limit, func(row driver.Tenant) string { return row.Tenant }), tenantFrom), err
}

// GetTenant returns a tenant's own limits, which are zero if it has none.
func (s *Store) GetTenant(ctx context.Context, name string) (Tenant, error) {
	s = s.homeOf(name)
	if err := cmp.Or(s.checkUnconfined(), checkTenant(name)); err != nil {
		return Tenant{}, err
	}
	limits, err := result(ctx, s.read, func(t *tx) (TenantLimits, error) { return t.limitsOf(name) })
	return Tenant{name, limits}, err
}

func (t *tx) limitsOf(tenant string) (TenantLimits, error) {
	rows, err := t.GetTenant(t.ctx, tenant)
	if len(rows) == 0 {
		return TenantLimits{}, err
	}
	return tenantFrom(rows[0]).TenantLimits, err
}

func tenantFrom(row driver.Tenant) Tenant {
	return Tenant{row.Tenant, TenantLimits{MaxSubscriptions: int(valueOf(row.MaxSubscriptions)), APIRate: valueOf(row.ApiRate)}}
}

// checkTenant is for where one must be named, so that a customer's id that has gone missing does not mean everybody.
func checkTenant(name string) error {
	if paste.Trim(name) == "" {
		return check.InField("tenant", errorf(ErrInvalid, "the tenant is empty; name one"))
	}
	return check.InField("tenant", check.Text("tenant", name, check.MaxLabel))
}

// checkRoomForSubscription needs the lock of lockRoutes.
func (t *tx) checkRoomForSubscription(tenant string) error {
	most := maxSubscriptions
	if tenant != "" {
		own, err := t.limitsOf(tenant)
		if err != nil {
			return err
		}
		most = cmp.Or(own.MaxSubscriptions, t.store.tenantLimits.MaxSubscriptions, most)
	}
	n, err := t.CountSubscriptions(t.ctx, tenant)
	if err == nil && n >= int64(most) {
		return errorf(ErrConflict, "the tenant has %s, and the limit is %d", english.Plural(int(n), "subscription", ""), most)
	}
	return err
}
