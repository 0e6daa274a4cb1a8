package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/storage"
)

//go:embed pages static
var files embed.FS

// ErrNoPage is for an address that leads nowhere, or to something that the key may not know of.
var ErrNoPage = check.Errorf(storage.ErrNotFound, "there is no such page")

// parsePages returns the templates by file name, each with the layout and the parts.
func (s *Site) parsePages() map[string]*template.Template {
	own := template.FuncMap{
		"prefix": func() string { return s.Public.Prefix },
		"static": func(name string) string {
			return s.Public.Prefix + "/" + s.Via + "/static/" + name + "?" + s.hashOf(name)
		},
		"say": s.Reword,
	}
	shared := template.New("").Funcs(formats).Funcs(own).Funcs(s.Funcs)
	template.Must(shared.ParseFS(files, "pages/shared.html"))
	template.Must(shared.ParseFS(s.Files, "pages/layout.html", "pages/parts.html"))
	all := map[string]*template.Template{}
	for _, folder := range []fs.FS{files, s.Files} {
		names, _ := fs.Glob(folder, "pages/*.html") // The pattern is valid.
		for _, name := range names {
			all[name] = template.Must(template.Must(shared.Clone()).ParseFS(folder, name))
		}
	}
	return all
}

// staticFolder returns the site's own files if they have that one, and otherwise the shared ones.
func (s *Site) staticFolder(name string) fs.FS {
	if _, err := fs.Stat(s.Files, "static/"+name); err == nil {
		return s.Files
	}
	return files
}

func (s *Site) hashOf(name string) string {
	content, _ := fs.ReadFile(s.staticFolder(name), "static/"+name) // It is embedded.
	return fmt.Sprintf("%.6x", sha256.Sum256(content))
}

func serveStatic(r *Request) error {
	name := r.PathValue("file")
	r.W.Header().Set("Cache-Control", "max-age=3600")                           // A page links to it with its hash.
	http.ServeFileFS(r.W, r.Request, r.Site.staticFolder(name), "static/"+name) //nolint:gosec // The files are embedded.
	return nil
}

// frame is what every template gets.
type frame[Page any] struct {
	*Request
	Title string
	// Outcome is that of the form that has led here, if one has.
	Outcome *Outcome
	Page    Page
}

// Show ends a route with its page.
func Show[Page any](r *Request, name, title string, page Page) error {
	return Render(r, http.StatusOK, name, title, page)
}

// Render is Show with a status.
func Render[Page any](r *Request, status int, name, title string, page Page) error {
	var html bytes.Buffer
	data := frame[Page]{Request: r, Title: title, Outcome: r.takeOutcome(), Page: page}
	if err := r.Site.pages()["pages/"+name+".html"].ExecuteTemplate(&html, "layout", data); err != nil {
		r.Site.Logger.ErrorContext(r.Context(), "cannot render a page", "page", name, "error", err)
		http.Error(r.W, "This page cannot be shown.", http.StatusInternalServerError)
		return nil
	}
	r.W.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.W.WriteHeader(status)
	_, _ = html.WriteTo(r.W) // It fails only if the browser has gone.
	return nil
}

func (r *Request) fail(err error) {
	if errors.Is(err, storage.ErrBadToken) {
		r.Store = nil
		r.Site.LoggedOut(r, err)
		return
	}
	status, message := r.Describe(err)
	_ = Render(r, status, "error", http.StatusText(status), message) // It reports its own failure.
}

// Describe returns the status and text for an error. Only an operator sees the details of a fault in the server.
func (r *Request) Describe(err error) (status int, message string) {
	status = api.StatusOf(err)
	if status < http.StatusInternalServerError {
		return status, r.Site.Reword(err.Error())
	}
	r.Site.Logger.ErrorContext(r.Context(), "a page failed", "site", r.Site.Via, "error", err)
	if r.Operator() {
		return status, err.Error()
	}
	return status, "this cannot be done at the moment"
}

// In reports whether the page is under one of some paths. The empty one stands for the first page alone.
func (r *Request) In(paths ...string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, r.root), "/")
	return slices.Contains(paths, first)
}
