package console

import (
	"context"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (c *console) addSystemRoutes(site *web.Site) {
	site.Page("system", c.system)
	site.Page("audit", audit)
	site.Action("rejected/{id}/delete", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64) // No row has the id 0.
		return web.Says("The row is deleted."), store.DeleteRejected(r.Context(), id)
	})
}

type systemPage struct {
	system.State
	storage.Page[storage.Rejected]
	Staged int64
}

func (c *console) system(r *web.Request) error {
	if !r.Operator() {
		return web.ErrNoPage
	}
	status, err := r.Store.Status(r.Context()) // This comes first, because ListRejected relays what is staged.
	if err != nil {
		return err
	}
	p := systemPage{Staged: int64(status.Staged)}
	if p.Page, err = r.Store.ListRejected(r.Context(), r.PageOptions()); err != nil {
		return err
	}
	if p.State, err = c.System(r.Context()); err != nil {
		return err
	}
	return web.ShowList(r, "system", "System", len(p.Items), p)
}

// alert is something on the page System that needs attention.
type alert struct {
	Grave bool
	Text  string
}

func (c *console) alerts(r *web.Request, status storage.Status) (all []alert, _ error) {
	state, err := c.System(r.Context())
	if status.Rejected > 0 {
		all = append(all, alert{true, english.Plural(status.Rejected, "staged row", "") + " set aside by the relay"})
	}
	if status.Staged >= storage.MaxCount {
		all = append(all, alert{true, "The relay is behind"})
	}
	if slices.ContainsFunc(state.Tracking, func(t system.TrackedTable) bool { return t.State == system.TrackedBroken }) {
		all = append(all, alert{true, "A tracked table is broken"})
	}
	if missing := len(state.Indexes.Missing); missing > 0 {
		all = append(all, alert{false, english.Plural(missing, "index", "indexes") + " missing"})
	}
	if slices.ContainsFunc(state.Sweeps, system.Sweep.Late) {
		all = append(all, alert{false, "The reaper is behind"})
	}
	return all, err
}

func audit(r *web.Request) error {
	filter := storage.AuditFilter{
		Actor: r.Param("actor"), Action: r.Param("action"), Target: r.Param("target"), Tenant: r.Param("tenant"),
	}
	list := func(store *storage.Store, ctx context.Context, page storage.PageOptions) (storage.Page[storage.AuditEntry], error) {
		filter.PageOptions = page
		return store.ListAudit(ctx, filter)
	}
	return listPage("audit", "Audit log", storage.ScopeAdmin, list)(r)
}
