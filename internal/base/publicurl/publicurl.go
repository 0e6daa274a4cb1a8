// Package publicurl is the address at which people reach Waybill when a proxy stands in front of it. It comes from a
// setting and never from a request's headers, which any client could forge.
package publicurl

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// URL is a public URL. The zero value is none.
type URL struct {
	// Origin is the scheme, host and port, as a browser writes them in its Origin header.
	Origin string

	// Prefix is empty, or a path with no slash at its end. It needs no escaping anywhere.
	Prefix string
}

var (
	defaultPorts = map[string]string{"http": ":80", "https": ":443"}
	plainHost    = regexp.MustCompile(`^[a-z0-9._:\[\]-]+$`)
	plainPath    = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

	// ownPaths cannot begin a prefix, or there would be no telling whether a proxy had removed it.
	ownPaths = []string{"console", "portal", "in", "v1", "healthz", "readyz", "metrics"}
)

// Parse reads a URL such as https://example.com/waybill. An empty text is none.
func Parse(text string) (URL, error) {
	if text == "" {
		return URL{}, nil
	}
	u, err := url.Parse(text)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return URL{}, errors.New("the public URL must look like https://example.com or https://example.com/waybill, " +
			"with no user, query or fragment")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])
	prefix := strings.TrimSuffix(u.EscapedPath(), "/")
	first, _, _ := strings.Cut(strings.TrimPrefix(prefix, "/"), "/")
	switch {
	case !plainHost.MatchString(host):
		return URL{}, errors.New("the public URL's host must be ASCII; write an international name in its xn-- form")
	case !plainPath.MatchString(prefix):
		return URL{}, errors.New("the public URL's path may have only letters, digits, -, ., _ and ~ between its slashes")
	case slices.Contains(ownPaths, first):
		return URL{}, fmt.Errorf("the public URL's path begins with /%s, which Waybill adds by itself; leave that out", first)
	}
	return URL{Origin: u.Scheme + "://" + host, Prefix: prefix}, nil
}

// ParsePortal is Parse for the portal's own address, which people write with /portal at its end or without.
func ParsePortal(text string) (URL, error) {
	if u, err := url.Parse(text); err == nil && path.Base(u.Path) == "portal" {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "/"), "/portal")
	}
	return Parse(text)
}

func (u URL) String() string {
	return u.Origin + u.Prefix
}

// Mount serves a handler both under the prefix and without it, so a proxy may keep the prefix or remove it. The
// handler sees no prefix, and its redirects get one.
func (u URL) Mount(handler http.Handler) http.Handler {
	if u.Prefix == "" {
		return handler
	}
	stripped := http.StripPrefix(u.Prefix, handler)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path+"/", u.Prefix+"/") {
			stripped.ServeHTTP(prefixing{w, u.Prefix}, r)
		} else {
			handler.ServeHTTP(prefixing{w, u.Prefix}, r)
		}
	})
}

// prefixing puts the prefix in front of each redirect, which includes the router's own for a missing slash.
type prefixing struct {
	http.ResponseWriter
	prefix string
}

func (w prefixing) WriteHeader(status int) {
	if target := w.Header().Get("Location"); strings.HasPrefix(target, "/") {
		w.Header().Set("Location", w.prefix+target)
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a handler flush, and set deadlines.
func (w prefixing) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}
