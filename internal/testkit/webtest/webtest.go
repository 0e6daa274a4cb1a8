// Package webtest visits the console and the portal as a browser without scripts does. It keeps cookies, follows
// redirects, and sends a form with just what its page has put into it.
package webtest

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// Visitor is one browser.
type Visitor struct {
	t      *testing.T
	site   string
	Client *http.Client
}

// New returns a visitor who keeps cookies.
func New(t *testing.T, site string) *Visitor {
	jar, _ := cookiejar.New(nil) // It cannot fail.
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	return &Visitor{t: t, site: site, Client: &http.Client{Jar: jar, Transport: transport, Timeout: dbtest.Patience}}
}

// Page is an answer, after any redirects.
type Page struct {
	visitor *Visitor
	root    *html.Node

	Status int
	Header http.Header
	// Path is where the browser has ended up, with the query.
	Path, HTML string
}

// Get opens a path, or a whole URL.
func (v *Visitor) Get(path string) Page {
	v.t.Helper()
	return v.send(http.MethodGet, path, nil, nil)
}

// Post sends any values, with any more headers.
func (v *Visitor) Post(path string, values url.Values, header http.Header) Page {
	v.t.Helper()
	return v.send(http.MethodPost, path, values, header)
}

func (v *Visitor) send(method, path string, values url.Values, header http.Header) Page {
	v.t.Helper()
	if strings.HasPrefix(path, "/") {
		path = v.site + path
	}
	request, err := http.NewRequestWithContext(v.t.Context(), method, path, strings.NewReader(values.Encode()))
	require.NoError(v.t, err)
	if method == http.MethodPost {
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {v.site}}
	}
	maps.Copy(request.Header, header)
	response, err := v.Client.Do(request)
	require.NoError(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	root, err := html.Parse(bytes.NewReader(body))
	require.NoError(v.t, err)
	return Page{v, root, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(body)}
}

// Crawl follows every link from a page on, requires that each works, and returns the pages.
func (v *Visitor) Crawl(start string) (pages []Page) {
	v.t.Helper()
	seen := map[string]bool{start: true}
	for todo := []string{start}; len(todo) > 0; todo = todo[1:] {
		page := v.Get(todo[0])
		require.Equal(v.t, http.StatusOK, page.Status, "%s: %s", todo[0], page.Text())
		require.Contains(v.t, page.Header.Get("Content-Security-Policy"), "default-src 'none'")
		if !strings.HasPrefix(page.Header.Get("Content-Type"), "text/html") {
			continue
		}
		pages = append(pages, page)
		for node := range page.root.Descendants() {
			path, _, _ := strings.Cut(attribute(node, "href")+attribute(node, "src"), "#")
			if strings.HasPrefix(path, "/") && !seen[path] {
				seen[path], todo = true, append(todo, path)
			}
		}
	}
	return pages
}

// Text is what a reader sees, on one line.
func (p Page) Text() string {
	return textOf(p.root)
}

// Shows requires a status, and texts that a reader sees.
func (p Page) Shows(status int, texts ...string) Page {
	p.visitor.t.Helper()
	require.Equal(p.visitor.t, status, p.Status, p.Text())
	for _, text := range texts {
		require.Contains(p.visitor.t, p.Text(), text)
	}
	return p
}

// Reload opens the page's address again.
func (p Page) Reload() Page {
	p.visitor.t.Helper()
	return p.visitor.Get(p.Path)
}

// Follow opens the first link that has just that text.
func (p Page) Follow(text string) Page {
	p.visitor.t.Helper()
	return p.visitor.Get(attribute(p.labelled("a", text), "href"))
}

// Secret returns what the page shows to be copied, or nothing.
func (p Page) Secret() string {
	for node := range p.root.Descendants() {
		if node.Data == "pre" && attribute(node, "class") == "secret" {
			return textOf(node)
		}
	}
	return ""
}

// Mistaken returns the name of the field that is marked, or nothing.
func (p Page) Mistaken() string {
	for node := range p.root.Descendants() {
		if attribute(node, "aria-invalid") == "true" {
			return attribute(node, "name")
		}
	}
	return ""
}

func (p Page) labelled(tag, text string) *html.Node {
	p.visitor.t.Helper()
	for node := range p.root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag && textOf(node) == text {
			return node
		}
	}
	require.FailNow(p.visitor.t, "there is no such "+tag, "%q in: %s", text, p.Text())
	return nil
}

// Form is a filled form. It can be sent more than once.
type Form struct {
	visitor *Visitor
	Action  string
	Values  url.Values
}

// Form returns what the first button with that text would send, with some names and values filled in.
func (p Page) Form(button string, filled ...string) Form {
	p.visitor.t.Helper()
	pressed := p.labelled("button", button)
	parent := pressed
	for parent.Data != "form" {
		parent = parent.Parent
	}
	form := Form{p.visitor, cmp.Or(attribute(pressed, "formaction"), attribute(parent, "action")), url.Values{}}
	names := map[string]bool{}
	for node := range parent.Descendants() {
		if name := attribute(node, "name"); name != "" {
			names[name] = true
			if value, isSent := valueOf(node); isSent || node == pressed {
				form.Values.Add(name, value)
			}
		}
	}
	for pair := range slices.Chunk(filled, 2) {
		require.True(p.visitor.t, names[pair[0]], "the form has no field %s", pair[0])
		form.Values[pair[0]] = []string{pair[1]}
	}
	return form
}

// Press sends that form.
func (p Page) Press(button string, filled ...string) Page {
	p.visitor.t.Helper()
	return p.Form(button, filled...).Send()
}

// Send posts the form.
func (f Form) Send() Page {
	f.visitor.t.Helper()
	return f.visitor.Post(f.Action, f.Values, nil)
}

func valueOf(control *html.Node) (value string, isSent bool) {
	switch {
	case control.Data == "textarea" && control.FirstChild != nil:
		return strings.ReplaceAll(control.FirstChild.Data, "\n", "\r\n"), true
	case control.Data == "select":
		for option := range control.ChildNodes() {
			if option.Data == "option" && (!isSent || has(option, "selected")) {
				value, isSent = attribute(option, "value"), true
			}
		}
		return value, isSent
	case attribute(control, "type") == "checkbox":
		return cmp.Or(attribute(control, "value"), "on"), has(control, "checked")
	}
	return attribute(control, "value"), control.Data != "button"
}

func has(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(node *html.Node, name string) string {
	if at := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name }); at >= 0 {
		return node.Attr[at].Val
	}
	return ""
}

func textOf(parent *html.Node) string {
	var words []string
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}
