// Package web is what the console and the portal share: sessions, forms that act once, and rendering. Every page is
// rendered on the server, so whatever a payload, a header or a response holds stays text.
//
// It has no rules of its own on who may see what. Each request gets a view of the store that is limited to its key.
package web

import (
	"context"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Parts are what a site is made from.
type Parts struct {
	Store    *storage.Store
	Sessions storage.Sessions
	Logger   *slog.Logger
	// Test sends a test event to the subscription with that id, through a key's view of the store.
	Test func(ctx context.Context, view *storage.Store, id string, event storage.TestEvent) (storage.Attempt, error)
	// Public is where browsers find the site. Paths in the code have no prefix: links and cookies get it as they are
	// written, and redirects from [publicurl.URL.Mount].
	Public publicurl.URL
}

// Site is the console or the portal.
type Site struct {
	Parts
	// Via is the site's name, as an [origin.Origin] has it.
	Via string
	// Pattern is the start of each route that needs a session. It ends in a slash.
	Pattern string
	// Policy is the content security policy.
	Policy string
	// Files has the folder pages, with layout.html and parts.html, and perhaps static. Funcs are for those pages.
	Files fs.FS
	Funcs template.FuncMap
	// Identify returns the token of a request's session, and the path under which that session's pages are.
	Identify func(*http.Request) (token, root string)
	// LoggedOut answers a request that has no valid session.
	LoggedOut func(r *Request, why error)
	// Reword puts a message of the store's or the sender's into the words of the site's readers.
	Reword func(string) string
	// Subscriptions is the folder of the pages that each show one subscription.
	Subscriptions string

	mux   http.ServeMux
	pages func() map[string]*template.Template
}

// Request is one request to a site, with all that is needed to answer it. Templates call its methods.
type Request struct {
	*http.Request
	Site *Site
	W    http.ResponseWriter

	// Key and Store are set once the session has been checked. The store is the view that the key may read.
	Key   storage.Key
	Store *storage.Store

	token, root string
	session     storage.Session
}

// Open adds a route that needs no session.
func (s *Site) Open(pattern string, route func(*Request) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, plain *http.Request) {
		r := s.newRequest(w, plain)
		if err := route(r); err != nil {
			r.fail(err)
		}
	})
}

func (s *Site) newRequest(w http.ResponseWriter, plain *http.Request) *Request {
	r := &Request{Request: plain.WithContext(origin.WithPeer(plain.Context(), s.Via, plain.RemoteAddr)), Site: s, W: w}
	r.token, r.root = s.Identify(plain)
	return r
}

// Page adds a page for those who have logged in. Its path follows the site's Pattern.
func (s *Site) Page(path string, route func(*Request) error) {
	s.withSession("GET "+s.Pattern+path, route)
}

func (s *Site) withSession(pattern string, route func(*Request) error) {
	s.Open(pattern, func(r *Request) error {
		if err := r.authorize(); err != nil {
			return err
		}
		return route(r)
	})
}

// Handler returns the site, once all its routes have been added. Package api bounds its forms and its answers.
func (s *Site) Handler() http.Handler {
	s.pages = sync.OnceValue(s.parsePages)
	s.withSession(s.Pattern, func(*Request) error { return ErrNoPage })
	s.Open("GET /"+s.Via+"/static/{file}", serveStatic)
	guarded := s.guardOrigin(&s.mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", s.Policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, r)
	})
}

// Redirect ends a route by sending the browser to a path.
func (r *Request) Redirect(target string) error {
	http.Redirect(r.W, r.Request, target, http.StatusSeeOther) //nolint:gosec // One from a request has been through Local.
	return nil
}

// Local parses the target of a redirect that a request asks for. It replaces any outside the site with the root.
func (r *Request) Local(target string) *url.URL {
	u, err := url.Parse(target)
	inside := err == nil && strings.HasPrefix(target, r.root)
	if !inside || strings.Contains(u.Path, "..") || strings.Contains(u.Path, `\`) {
		return &url.URL{Path: r.root}
	}
	return u
}

// Path returns the path of one of the session's pages.
func (r *Request) Path(page string) string { return r.root + page }

// Base is the start of a link to one of the session's pages.
func (r *Request) Base() string { return r.Site.Public.Prefix + r.root }

// Param returns a parameter of the address, without the white space that a paste brings along.
func (r *Request) Param(name string) string { return paste.Trim(r.URL.Query().Get(name)) }
