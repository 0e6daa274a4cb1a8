package storage

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/groupcommit"
)

const (
	// ratesRecheck is how long a process goes by the tenants' own rates that it has read.
	ratesRecheck = 5 * time.Second
	// A tenant can save up so many seconds of its rate, and at least so many requests, which a page of the portal needs.
	requestBurstSeconds, leastBurst = 10, 10
	// maxThrottled bounds the tenants whose recent requests are remembered.
	maxThrottled = 50_000
)

// throttle holds each tenant to its rate, in this process.
type throttle struct {
	ownRates   atomic.Pointer[map[string]float64]
	validUntil atomic.Pointer[time.Time]
	lookups    *groupcommit.Groups[groupKey, *[]driver.Tenant]
	limiters   *lru.Cache[string, *rate.Limiter]
}

func newThrottle() *throttle {
	limiters, _ := lru.New[string, *rate.Limiter](maxThrottled) // It fails only for a size below 1.
	return &throttle{limiters: limiters, lookups: groupcommit.New[groupKey, *[]driver.Tenant](isOutage)}
}

func (th *throttle) expire() {
	th.validUntil.Store(nil)
}

// Throttle counts one request of the store's tenant. If that is over its [TenantLimits.APIRate], it returns
// [ErrRateLimited] and how long to wait. The API, the console and the portal call it for each request.
func (s *Store) Throttle(ctx context.Context) (wait time.Duration, _ error) {
	s = s.homeOf(s.tenant)
	if s.tenant == "" {
		return 0, nil
	}
	perSecond := cmp.Or(s.ownRates(ctx)[s.tenant], s.tenantLimits.APIRate)
	if perSecond == 0 {
		return 0, nil
	}
	limiter, found := s.throttle.limiters.Get(s.tenant)
	if !found || limiter.Limit() != rate.Limit(perSecond) {
		limiter = rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond*requestBurstSeconds), leastBurst))
		s.throttle.limiters.Add(s.tenant, limiter)
	}
	if limiter.Allow() {
		return 0, nil
	}
	wait = time.Duration((1 - limiter.Tokens()) / perSecond * float64(time.Second))
	return wait, errorf(ErrRateLimited, "there are too many requests; the limit is %g a second", perSecond)
}

// ownRates keeps the last that it has read while the database fails, since the request will then fail by itself.
func (s *Store) ownRates(ctx context.Context) map[string]float64 {
	th := s.throttle
	if now := time.Now(); now.After(valueOf(th.validUntil.Load())) {
		read := func(t *tx) ([]driver.Tenant, error) { return t.TenantsWithRates(t.ctx) }
		if rows, err := sharedRead(ctx, s.unconfined(), th.lookups, "", read); err == nil {
			rates := make(map[string]float64, len(rows))
			for _, row := range rows {
				rates[row.Tenant] = *row.ApiRate
			}
			th.ownRates.Store(&rates)
			th.validUntil.Store(new(now.Add(ratesRecheck)))
		}
	}
	return valueOf(th.ownRates.Load())
}
