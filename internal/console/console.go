// Package console is the operators' site. It serves no script, so its content security policy can forbid scripts.
package console

import (
	"context"
	"embed"
	"errors"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/console/oidc"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/internal/web/manage"
	"github.com/waybillhq/waybill/pkg/storage"
)

//go:embed pages
var files embed.FS

const (
	root   = "/console/"
	policy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'"

	summaryRows = 10 // The rows of a table that is not a page's main list.
)

// Parts are what the console is made from.
type Parts struct {
	web.Parts
	System       system.Reader
	Authenticate func(ctx context.Context, token string) (storage.Key, error)
	// A change to either of these ends every session.
	AdminToken, SecretKey string
	// Portal is where the portal's links lead.
	Portal publicurl.URL
	// OIDC is nil unless operators log in through an identity provider.
	OIDC *oidc.Options
}

type console struct {
	Parts
	provider *oidc.Provider
	refusals *rate.Limiter
}

// New returns the handler of everything under /console/.
func New(parts Parts) (http.Handler, error) {
	c := &console{Parts: parts, refusals: rate.NewLimiter(rate.Every(refusalPause), refusalBurst)}
	if parts.OIDC != nil {
		if err := parts.OIDC.Validate(parts.Public.String()); err != nil {
			return nil, err
		}
		c.provider = oidc.New(*parts.OIDC, parts.Public.String()+callbackPath)
	}
	site := &web.Site{
		Parts: parts.Parts, Via: origin.Console, Pattern: root, Policy: policy, Files: files, Funcs: formats,
		Identify: c.identify, LoggedOut: sendToLogin, Reword: func(text string) string { return text }, Subscriptions: "queues",
	}
	c.addLoginRoutes(site)
	for path, page := range map[string]func(*web.Request) error{
		"{$}": c.overview, "concerns": concerns, "queues": queues, "queues/{name}": queue, "dead": deadLetters,
		"events": manage.SearchEvents, "events/{id}": manage.ShowEvent, "find": find, "subscriptions": subscriptions,
	} {
		site.Page(path, page)
	}
	manage.AddRoutes(site, "subscriptions", "queues")
	addSourceRoutes(site)
	addConsumerRoutes(site)
	addScheduleRoutes(site)
	addEventTypeRoutes(site)
	addKeyRoutes(site)
	addErasureRoutes(site)
	c.addTenantRoutes(site)
	c.addSystemRoutes(site)
	return site.Handler(), nil
}

// listPage returns a page that shows one of the store's lists, through the view of a scope.
func listPage[Row any](
	name, title string, scope storage.Scope,
	list func(*storage.Store, context.Context, storage.PageOptions) (storage.Page[Row], error),
) func(*web.Request) error {
	return func(r *web.Request) error {
		store, err := viewOf(r, scope)
		if err != nil {
			return err
		}
		page, err := list(store, r.Context(), r.PageOptions())
		if err != nil {
			return err
		}
		return web.ShowList(r, name, title, len(page.Items), page)
	}
}

// viewOf takes [storage.ScopeRead] for whichever scope has let the key in.
func viewOf(r *web.Request, scope storage.Scope) (*storage.Store, error) {
	if scope == storage.ScopeRead {
		return r.Store, nil
	}
	return r.Site.Store.As(r.Key, scope)
}

// refuseTaken keeps a form that adds something from replacing what has that name. It takes the error of looking for it.
func refuseTaken(lookup error) error {
	switch {
	case lookup == nil:
		return form.Mistake("name", "that name is taken")
	case errors.Is(lookup, storage.ErrNotFound):
		return nil
	}
	return check.InField("name", lookup)
}

func nameField(name *string, hint string) *form.Field {
	return form.Bind(name, form.Text, form.Field{Name: "name", Label: "Name", Required: true, Hint: hint})
}
