package web

import (
	"net/url"
	"strings"

	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// PageSize is the rows of a page's main list.
	PageSize = 50

	// Cursors only lead forwards, so the address keeps those of the pages before: up to this many.
	maxTrail = 20
)

// PageOptions are those of the page's main list.
func (r *Request) PageOptions() storage.PageOptions {
	return storage.PageOptions{Limit: PageSize, Cursor: r.Param("cursor")}
}

// ShowList is Show for a page whose main list has so many rows. If a form has just emptied a later page, it leads to the
// one before.
func ShowList[Page any](r *Request, name, title string, rows int, page Page) error {
	if rows > 0 || r.Param("cursor") == "" || r.Param("done") == "" {
		return Show(r, name, title, page)
	}
	query := r.previous()
	query.Set("done", r.Param("done"))
	return r.Redirect(r.address(query))
}

// query returns the page's parameters, but for those that count only once.
func (r *Request) query() url.Values {
	query := r.URL.Query()
	query.Del("done")
	query.Del("all")
	return query
}

func (r *Request) address(query url.Values) string {
	return strings.TrimSuffix(r.URL.EscapedPath()+"?"+query.Encode(), "?")
}

func (r *Request) link(query url.Values) string {
	return r.Site.Public.Prefix + r.address(query)
}

// Here is a link to this page.
func (r *Request) Here() string {
	return r.link(r.query())
}

// With is a link to this page with one parameter changed, from the start of its list.
func (r *Request) With(name, value string) string {
	query := r.query()
	for _, stale := range []string{"cursor", "after", name} {
		query.Del(stale)
	}
	if value != "" {
		query.Set(name, value)
	}
	return r.link(query)
}

// AllSelected is a link to this page with every row ticked.
func (r *Request) AllSelected() string {
	query := r.query()
	query.Set("all", "1")
	return r.link(query)
}

// NextPage is a link to the page that has a cursor.
func (r *Request) NextPage(cursor string) string {
	query := r.query()
	if present := query.Get("cursor"); present != "" {
		trail := query["after"]
		query["after"] = append(trail[max(0, len(trail)+1-maxTrail):], present)
	}
	query.Set("cursor", cursor)
	return r.link(query)
}

// PreviousPage is a link to the page before or, if that is no longer known, to the first.
func (r *Request) PreviousPage() string {
	return r.link(r.previous())
}

func (r *Request) previous() url.Values {
	query := r.query()
	query.Del("cursor")
	if trail := query["after"]; len(trail) > 0 {
		query.Set("cursor", trail[len(trail)-1])
		query["after"] = trail[:len(trail)-1]
	}
	return query
}
