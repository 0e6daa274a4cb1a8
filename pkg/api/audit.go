package api

import (
	"context"
	"strconv"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addAuditRoute() {
	route(s, forAdmin, "GET /v1/audit", "list-audit", "List administrative changes and logins, newest first", listAudit)
}

func listAudit(ctx context.Context, in *wire.AuditQuery) (wire.Page[wire.AuditEntry], error) {
	page, err := storeIn(ctx).ListAudit(ctx, byName[storage.AuditFilter](in))
	return pageOf(page, func(e storage.AuditEntry) wire.AuditEntry {
		return wire.AuditEntry{
			ID: strconv.FormatInt(e.ID, 10), Time: e.Time, Actor: e.Actor, ActorName: e.ActorName, Via: e.Via, Address: e.Address,
			Action: e.Action, Target: e.Target, Tenant: e.Tenant, Detail: e.Detail,
		}
	}), err
}
