package console

import (
	"cmp"
	"time"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (c *console) addTenantRoutes(site *web.Site) {
	site.Page("tenants", listPage("tenants", "Tenants", storage.ScopeRead, (*storage.Store).ListTenants))
	site.Editor("tenants/limits", storage.ScopeAdmin, editLimits)
	site.Editor("tenants/link", storage.ScopeRead, c.newPortalLink)
	site.Editor("tenants/logout", storage.ScopeSubscriptions, endSessions)
}

func tenantField(name *string) *form.Field {
	return form.Bind(name, form.Text, form.Field{Name: "tenant", Label: "Tenant", Required: true})
}

func editLimits(r *web.Request, store *storage.Store) (_ *web.Editor, err error) {
	var t storage.Tenant
	editor := &web.Editor{Title: "Set a tenant's limits", Submit: "Save", Cancel: root + "tenants"}
	if r.Param("tenant") == "" {
		editor.Fields = form.Fields{tenantField(&t.Name)}
	} else if t, err = store.GetTenant(r.Context(), r.Param("tenant")); err != nil {
		return nil, err
	} else {
		editor.Title = "Limits of " + t.Name
	}
	editor.Intro = "An empty field leaves the tenant with the limit that the settings give to all."
	editor.Fields = append(editor.Fields,
		form.Bind(&t.MaxSubscriptions, form.Count, form.Field{Name: "max_subscriptions", Label: "Most subscriptions"}),
		form.Bind(&t.APIRate, form.Number, form.Field{Name: "api_rate", Label: "Most requests in a second, to each replica"}))
	editor.Save = func() (web.Outcome, error) {
		_, err := store.PutTenant(r.Context(), t.Name, t.TenantLimits)
		return web.Outcome{Target: editor.Cancel, Text: "The limits are saved."}, err
	}
	return editor, nil
}

func (c *console) newPortalLink(r *web.Request, store *storage.Store) (*web.Editor, error) {
	options := storage.PortalLinkOptions{Tenant: cmp.Or(store.Tenant(), r.Param("tenant")), TTL: 15 * time.Minute}
	return &web.Editor{
		Title: "Make a link to a tenant's portal", Submit: "Make the link", Cancel: root + "tenants",
		Fields: form.Fields{
			tenantField(&options.Tenant),
			form.Bind(&options.TTL, form.Duration, form.Field{Name: "ttl", Label: "It can be opened for"}),
			form.Bind(&options.ReadOnly, form.Bool, form.Field{Name: "read_only", Label: "Read-only", Kind: form.Checkbox}),
		},
		Save: func() (web.Outcome, error) {
			link, err := store.CreatePortalLink(r.Context(), options)
			site := cmp.Or(c.Portal.String(), r.Header.Get("Origin")) // That is this site's, or the form would be refused.
			return web.Outcome{Target: root + "tenants", Text: "Whoever opens this is logged in.", Secret: site + link.Path}, err
		},
	}, nil
}

func endSessions(r *web.Request, store *storage.Store) (*web.Editor, error) {
	tenant := cmp.Or(store.Tenant(), r.Param("tenant"))
	return &web.Editor{
		Title: "Log a tenant out", Submit: "Log the tenant out", Cancel: root + "tenants",
		Fields: form.Fields{tenantField(&tenant)},
		Intro:  "This ends all of its portal links, and its sessions in the portal and the console. Its keys go on working.",
		Save: func() (web.Outcome, error) {
			outcome := web.Outcome{Target: root + "tenants", Text: "The tenant is logged out."}
			return outcome, store.EndSessions(r.Context(), tenant)
		},
	}, nil
}
