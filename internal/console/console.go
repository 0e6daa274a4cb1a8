// Package console is the web console. It renders every page on the server and serves no script, so its content
// security policy can forbid scripts: whatever a payload, a header or a response holds stays text.
//
// It has no rules of its own on who may see what. Each request gets a view of the store that is limited to its key.
package console

import (
	"context"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/console/oidc"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/storage"
)

//go:embed pages static
var files embed.FS

const (
	root = "/console/"

	policy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'"

	pageSize    = 50
	summaryRows = 10 // The queues in a table that is not a page's main list.
)

// Parts are what the console is made from.
type Parts struct {
	web.Parts
	Portal publicurl.URL
	OIDC   *oidc.Options
	System system.Reader

	// Test sends a test event to the subscription with that id, through a key's view of the store.

	Authenticate func(ctx context.Context, token string) (storage.Key, error)

	// These two sign the cookie, so every replica accepts it, and a change to either ends every session.
	AdminToken, SecretKey string

	// Public is where browsers find Waybill. Paths in this package have no prefix: links and the cookie get it as they
	// are written, and redirects from [publicurl.URL.Mount].

	pages func() map[string]*template.Template
}

// routes are the pages and forms that need a session.
var routes = map[string]func(*request) error{
	"GET /console/{$}":                          (*request).overview,
	"GET /console/queues":                       (*request).queues,
	"GET /console/queues/{name}":                (*request).queue,
	"GET /console/events":                       (*request).events,
	"GET /console/events/{id}":                  (*request).event,
	"GET /console/events/{id}/payload":          (*request).payload,
	"GET /console/find":                         (*request).find,
	"GET /console/dead":                         (*request).deadLetters,
	"GET /console/subscriptions":                (*request).subscriptions,
	"GET /console/consumers":                    (*request).consumers,
	"GET /console/system":                       (*request).system,
	"POST /console/logout":                      (*request).logOut,
	"POST /console/queues/{name}/pause":         action((*request).pause),
	"POST /console/queues/{name}/replay":        action((*request).replayAll),
	"POST /console/deliveries":                  action((*request).changeDeliveries),
	"POST /console/subscriptions":               action((*request).subscribe),
	"POST /console/subscriptions/{name}/test":   action((*request).test),
	"POST /console/subscriptions/{name}/rotate": action((*request).rotate),
	"POST /console/subscriptions/{name}/enable": action((*request).enable),
	"POST /console/subscriptions/{name}/delete": action((*request).unsubscribe),
	root: func(*request) error { return errNoPage },
}

// New returns the handler of everything under /console/. Package api bounds its forms and its answers.
func New(parts Parts) (http.Handler, error) {
	parts.pages = sync.OnceValue(parts.parsePages)
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(*request)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			serve(&request{Parts: &parts, Request: r, w: w})
		})
	}
	handle("GET /console/static/{file}", (*request).static)
	handle("GET /console/login", (*request).showLogin)
	handle("POST /console/login", (*request).logIn)
	for pattern, route := range routes {
		handle(pattern, func(r *request) { r.serve(route) })
	}
	guarded := parts.guardOrigin(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, r)
	}), nil
}

// request is one request to the console, with all that is needed to answer it.
type request struct {
	*Parts
	*http.Request
	w http.ResponseWriter

	// These are set once the session has been checked. The store is the view that the key may read.
	session session
	key     storage.Key
	store   *storage.Store
}

func (r *request) static() {
	r.w.Header().Set("Cache-Control", "max-age=3600") // A page links to the style sheet with its hash.
	http.ServeFileFS(r.w, r.Request, files, "static/"+r.PathValue("file"))
}

// serve runs a route for somebody who has logged in, and sends anybody else to the login page.
func (r *request) serve(route func(*request) error) {
	if err := r.authorize(); err != nil {
		r.fail(err)
	} else if err := route(r); err != nil {
		r.fail(err)
	}
}

// action wraps a route that changes something. It gives it the view with which the key may do so, and logs it.
func action(route func(*request, *storage.Store) error) func(*request) error {
	return func(r *request) error {
		path := r.URL.Path[:min(len(r.URL.Path), 256)]
		store, err := r.Store.As(r.key, storage.ScopeSubscriptions)
		if err == nil {
			err = route(r, store)
		}
		r.Logger.InfoContext(r.Context(), "console action", "path", path, "key", r.key.ID, "done", err == nil)
		return err
	}
}

// redirect ends a route by sending the browser to a page of the console.
func (r *request) redirect(target string) error {
	http.Redirect(r.w, r.Request, target, http.StatusSeeOther)
	return nil
}

// local parses the target of a redirect that a request asks for. It replaces any outside the console with the root.
func local(target string) *url.URL {
	u, err := url.Parse(target)
	inside := err == nil && strings.HasPrefix(target, root)
	if !inside || strings.Contains(u.Path, "..") || strings.Contains(u.Path, `\`) {
		return &url.URL{Path: root}
	}
	return u
}

func (r *request) pageOptions() storage.PageOptions {
	return storage.PageOptions{Limit: pageSize, Cursor: r.FormValue("cursor")}
}
