package console

import (
	"cmp"
	"context"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

func addKeyRoutes(site *web.Site) {
	site.Page("keys", keys)
	site.Editor("keys/new", storage.ScopeAdmin, newKey)
	site.Action("keys/{id}/revoke", storage.ScopeAdmin, func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		return web.Says("The key is revoked, and its sessions have ended."), store.RevokeKey(r.Context(), r.PathValue("id"))
	})
}

func keys(r *web.Request) error {
	list := (*storage.Store).ListKeys
	if tenant := r.Param("tenant"); tenant != "" {
		list = func(store *storage.Store, ctx context.Context, options storage.PageOptions) (storage.Page[storage.Key], error) {
			return store.ListTenantKeys(ctx, tenant, options)
		}
	}
	return listPage("keys", "Keys", storage.ScopeAdmin, list)(r)
}

var scopeOptions = []form.Option{
	scopeOption(storage.ScopeEmit, "Emit events."),
	scopeOption(storage.ScopeEnqueue, "Enqueue jobs, and wait for their results."),
	scopeOption(storage.ScopeWork, "Claim and settle deliveries, and run consumers."),
	scopeOption(storage.ScopeInspect, "See everything but payloads, keys and the audit log."),
	scopeOption(storage.ScopeRead, "The same, and payloads too."),
	scopeOption(storage.ScopeSubscriptions, "Manage subscriptions."),
	scopeOption(storage.ScopeAdmin, "Everything."),
}

func scopeOption(scope storage.Scope, note string) form.Option {
	return form.Option{Value: string(scope), Label: string(scope), Note: note}
}

func newKey(r *web.Request, store *storage.Store) (*web.Editor, error) {
	options := storage.KeyOptions{Tenant: cmp.Or(store.Tenant(), r.Param("tenant"))}
	var scopes []string
	return &web.Editor{
		Title: "Create a key", Submit: "Create", Cancel: root + "keys",
		Fields: form.Fields{
			nameField(&options.Name, "What it is for."),
			form.Bind(&scopes, form.Lines, form.Field{
				Name: "scopes", Label: "Scopes", Kind: form.Choices, Options: scopeOptions,
			}),
			form.Bind(&options.Tenant, form.Text, form.Field{Name: "tenant", Label: "Only for the tenant"}),
			form.Bind(&options.Queues, form.Words, form.Field{Name: "queues", Label: "Only for the queues"}),
			form.Bind(&options.ExpiresAt, form.Deadline, form.Field{
				Name: "expires_at", Label: "Expires", Hint: "Such as 90d or 2027-01-31.",
			}),
		},
		Save: func() (web.Outcome, error) {
			options.Scopes = slicex.Map(scopes, func(scope string) storage.Scope { return storage.Scope(scope) })
			key, err := store.CreateKey(r.Context(), options)
			return web.Outcome{Target: root + "keys", Text: "Copy the key now: it cannot be shown again.", Secret: key.Token}, err
		},
	}, nil
}
