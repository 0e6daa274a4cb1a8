package cli

import (
	"context"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type tenantsCommand struct {
	List listTenants `cmd:"" default:"1" help:"List the tenants that have limits of their own."`
	Put  putTenant   `cmd:"" help:"Replace a tenant's own limits. With none, it has those of the settings again."`
}

type tenantArgument struct {
	Tenant string `arg:"" help:"The tenant, as its events name it."`
}

type listTenants struct{}

func (listTenants) Run(ctx context.Context, s *session) error {
	return printList(ctx, s, s.api.ListTenants, wire.Paging{}, 0, func(t wire.Tenant) row {
		return row{
			{"TENANT", t.Name},
			{"MAX SUBSCRIPTIONS", numberText(float64(t.MaxSubscriptions))}, {"API RATE", numberText(t.APIRate)},
		}
	})
}

type putTenant struct {
	tenantArgument
	MaxSubscriptions int     `placeholder:"N" help:"The most subscriptions that it can have."`
	APIRate          float64 `name:"api-rate" placeholder:"N" help:"The requests a second that its keys and its portal may make to each replica."`
}

func (c putTenant) Run(ctx context.Context, s *session) error {
	return s.show(s.api.PutTenant(ctx, c.Tenant, wire.TenantLimits{MaxSubscriptions: c.MaxSubscriptions, APIRate: c.APIRate}))
}

type portalCommand struct {
	Link   portalLink   `cmd:"" help:"Print a short-lived link that logs a tenant's customer in."`
	Logout portalLogout `cmd:"" help:"End all of a tenant's links and sessions."`
}

type portalLink struct {
	tenantArgument
	TTL      *wire.Duration `name:"ttl" placeholder:"DURATION" help:"How long it can be opened, up to 24h. The default is 15m."`
	ReadOnly bool           `help:"Let its holder change nothing."`
	User     string         `help:"What the audit log calls whoever opens it."`
}

func (c portalLink) Run(ctx context.Context, s *session) error {
	options := wire.PortalLinkOptions{Tenant: c.Tenant, TTL: c.TTL, ReadOnly: c.ReadOnly, User: c.User}
	link, err := s.api.CreatePortalLink(ctx, options)
	if err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(link.URL))
}

type portalLogout struct{ tenantArgument }

func (c portalLogout) Run(ctx context.Context, s *session) error {
	return s.confirm(s.api.EndSessions(ctx, wire.PortalLogout{Tenant: c.Tenant}), c.Tenant+" is logged out.")
}
