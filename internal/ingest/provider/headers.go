package provider

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// credentials are headers whose value would let its reader act as the sender. Some match a provider's prefix.
var credentials = []string{
	"authorization", "cookie", "proxy-authorization", "x-api-key",
	"x-github-token", "x-gitlab-token", "x-shopify-access-token",
}

// KeepHeaders picks the headers that are stored with the event. It works from a list of allowed names, so a
// credential that a proxy added is never among them.
func (p Provider) KeepHeaders(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		lower := strings.ToLower(name)
		own := slices.ContainsFunc(p.headers, func(pattern string) bool {
			prefix, wild := strings.CutSuffix(pattern, "*")
			return lower == pattern || wild && strings.HasPrefix(lower, prefix)
		})
		if (own || lower == "user-agent") && !isCredential(name, p.authHeader) {
			kept[name] = values
		}
	}
	return kept
}

func isCredential(name, authHeader string) bool {
	return slices.Contains(credentials, strings.ToLower(name)) || strings.EqualFold(name, authHeader)
}

// HeaderID returns the delivery id if it is in a header. It verifies nothing.
func (p Provider) HeaderID(header http.Header) string {
	if p.headerID == nil {
		return ""
	}
	return p.headerID(header)
}

// AnyHeaderID is HeaderID for a request whose source could not be looked up.
func AnyHeaderID(header http.Header) string {
	for _, name := range names {
		if id := providers[name].HeaderID(header); id != "" {
			return id
		}
	}
	return ""
}

// firstOf returns a function that reads the first of these headers that a request has.
func firstOf(names ...string) func(http.Header) string {
	return func(header http.Header) string {
		for _, name := range names {
			if value := header.Get(name); value != "" {
				return value
			}
		}
		return ""
	}
}

// typeIn labels a request by a header that its provider always sends.
func typeIn(header http.Header, name string) (Labels, error) {
	if header.Get(name) == "" {
		return Labels{}, missing(name)
	}
	return Labels{Type: header.Get(name)}, nil
}

func missing(name string) error {
	return fmt.Errorf("the %s header is missing", name)
}

func mismatch(name string) error {
	return fmt.Errorf("the %s header does not match; the source and the sender must have the same secret", name)
}
