package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// PortalLinkOptions describe a link to the portal.
type PortalLinkOptions struct {
	// Tenant is whose portal it opens. It is required.
	Tenant string
	// TTL is how long the link can be opened, up to 24 hours. The default is 15 minutes. A login then lasts 4 hours.
	TTL time.Duration
	// ReadOnly lets its holder look and change nothing. So does a link whose maker cannot manage subscriptions.
	ReadOnly bool
	// User is what the audit log calls whoever opens it, such as the customer's own id for them.
	User string
}

// PortalLink logs a browser in to the portal.
type PortalLink struct {
	// Path follows the address at which the handler is served. It holds the link's token, which cannot be had again.
	Path      string
	ExpiresAt time.Time
	ReadOnly  bool
}

const (
	defaultLinkTTL = 15 * time.Minute
	maxLinkTTL     = 24 * time.Hour
	// maxLinkUses allows for a frame that is loaded again and again, and bounds what the holder of one link can store.
	maxLinkUses = 200
)

// CreatePortalLink returns a link that grants [ScopeRead] and [ScopeSubscriptions] for one tenant, and never more than the
// store's key has. If that key is revoked or expires, the link and its logins end with it.
func (s *Store) CreatePortalLink(ctx context.Context, options PortalLinkOptions) (PortalLink, error) {
	s = s.homeOf(options.Tenant)
	ttl := cmp.Or(options.TTL, defaultLinkTTL)
	err := cmp.Or(
		checkTenant(options.Tenant), s.confine(&options.Tenant), s.checkAnyQueue(),
		check.InField("ttl", checkDuration("ttl", ttl, time.Second, maxLinkTTL)),
		check.InField("user", check.Text("user", options.User, check.MaxLabel)),
	)
	if err == nil && !s.hasScope(ScopeRead) {
		err = needsScope(ScopeRead)
	}
	if err != nil {
		return PortalLink{}, err
	}
	if !valueOf(s.key).ExpiresAt.IsZero() {
		ttl = min(ttl, time.Until(valueOf(s.key).ExpiresAt))
	}
	g := grants{Name: options.User, Scopes: []Scope{ScopeRead}, Maker: grantsOf(valueOf(s.key)).Maker}
	link, detail := PortalLink{ReadOnly: options.ReadOnly || !s.hasScope(ScopeSubscriptions)}, "read-only"
	if !link.ReadOnly {
		g.Scopes, detail = append(g.Scopes, ScopeSubscriptions), ""
	}
	token := rand.Text()
	link.Path = "/portal/login?token=" + token
	err = s.write(ctx, func(t *tx) error {
		row, err := t.insertSession(kindLink, token, options.Tenant, g, ttl)
		if err != nil {
			return err
		}
		link.ExpiresAt = timeAt(row.ExpiresAt)
		return t.audit(act{"portal.link", linkID(row), options.Tenant, detail})
	})
	if err != nil {
		return PortalLink{}, err
	}
	return link, nil
}

// hasScope is true of any scope for a store that no key has confined.
func (s *Store) hasScope(scope Scope) bool {
	return s.scope == "" || s.scope == ScopeAdmin || slices.Contains(valueOf(s.key).Scopes, scope)
}

func linkID(row driver.Session) string {
	return fmt.Sprint("link_", row.ID)
}

// EndSessions logs a tenant out of the portal and the console on every replica, and ends its links.
func (s *Store) EndSessions(ctx context.Context, tenant string) error {
	s = s.homeOf(tenant)
	if err := cmp.Or(checkTenant(tenant), s.confine(&tenant), s.checkAnyQueue()); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		if ended, err := t.DeleteTenantSessions(t.ctx, tenant); err != nil || ended == 0 {
			return err
		}
		return t.audit(act{action: "portal.logout", target: tenant, tenant: tenant})
	})
}

// OpenLink starts a session of the portal with a link's token. The session's own must be random.
func (s Sessions) OpenLink(ctx context.Context, linkToken, token string) (Session, error) {
	home, err := s.store.homeOfLogin(ctx, linkToken)
	if err != nil {
		return Session{}, err
	}
	return result(ctx, home.write, func(t *tx) (Session, error) {
		link, g, err := t.findGrants(kindLink, linkToken)
		if err != nil {
			return Session{}, err
		}
		if used, err := t.UseSession(t.ctx, link.ID, maxLinkUses); err != nil || used == 0 {
			return Session{}, cmp.Or(err, errSessionEnded)
		}
		g.ID = linkID(link)
		if _, err := t.insertSession(origin.Portal, token, link.Tenant, g, portalSessionTime); err != nil {
			return Session{}, err
		}
		session, err := t.findSession(origin.Portal, token)
		if err != nil {
			return Session{}, err
		}
		return session, t.auditSession(session, "login.start")
	})
}
