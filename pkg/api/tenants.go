package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addTenantRoutes() {
	route(s, forAdmin, "PUT /v1/tenants/{name}", "put-tenant", "Replace a tenant's own limits", putTenant)
	route(s, forRead, "GET /v1/tenants", "list-tenants",
		"List the tenants that have limits of their own", list((*storage.Store).ListTenants, tenantOf))
	route(s, forRead, "GET /v1/tenants/{name}", "get-tenant",
		"Get a tenant's own limits", one[namePath]((*storage.Store).GetTenant, tenantOf))

	link := s.declare(forPayloads, "POST /v1/portal/links", "create-portal-link",
		"Make a short-lived link that logs a tenant's customer in to the portal")
	link.Description = "It grants read and subscriptions at most, and never more than its maker has."
	link.DefaultStatus = http.StatusCreated
	register(s, link, s.createPortalLink)
	action(s, forSubscriptions, "POST /v1/portal/logout", "end-sessions", "End all of a tenant's links and sessions", endSessions)
}

func putTenant(ctx context.Context, in *nameRequest[wire.TenantLimits]) (wire.Tenant, error) {
	tenant, err := storeIn(ctx).PutTenant(ctx, in.Name, storage.TenantLimits(in.Body))
	return tenantOf(tenant), err
}

func tenantOf(t storage.Tenant) wire.Tenant {
	return wire.Tenant{Name: t.Name, TenantLimits: wire.TenantLimits(t.TenantLimits)}
}

func (s *server) createPortalLink(ctx context.Context, in *request[wire.PortalLinkOptions]) (*answer[wire.PortalLink], error) {
	if ttl := in.Body.TTL; ttl != nil && *ttl == 0 {
		return nil, invalid("body.ttl is zero; for the default, leave it out")
	}
	link, err := storeIn(ctx).CreatePortalLink(ctx, byName[storage.PortalLinkOptions](in.Body))
	site := cmp.Or(s.options.PortalURL, ctx.Value(callerKey{}).(caller).site)
	body := wire.PortalLink{URL: site + link.Path, ExpiresAt: link.ExpiresAt, ReadOnly: link.ReadOnly}
	return &answer[wire.PortalLink]{body}, err
}

func endSessions(ctx context.Context, in *request[wire.PortalLogout]) error {
	return storeIn(ctx).EndSessions(ctx, in.Body.Tenant)
}
