package cli

import (
	"context"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

type auditCommand struct {
	Actor  string `help:"Only this actor's: a key's id, or a name."`
	Action string `help:"Only this action, like subscription.update, or all of one noun, like key."`
	Target string `help:"Only those on this name or id."`
	Tenant string `help:"Only those about this tenant."`
	limitFlag
}

func (c auditCommand) Run(ctx context.Context, s *session) error {
	query := wire.AuditQuery{Actor: c.Actor, Action: c.Action, Target: c.Target, Tenant: c.Tenant}
	return printList(ctx, s, s.api.ListAudit, query, c.Limit, func(e wire.AuditEntry) row {
		return row{
			{"TIME", timeText(e.Time)}, {"ACTOR", short(e.Actor)}, {"NAME", short(e.ActorName)}, {"VIA", e.Via},
			{"ACTION", e.Action}, {"TARGET", short(e.Target)}, {"TENANT", short(e.Tenant)}, {"DETAIL", short(e.Detail)},
		}
	})
}
