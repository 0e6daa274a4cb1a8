// Package provider knows how each sender of webhooks signs and labels its requests. It does no I/O.
package provider

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Provider is one sender's wire format.
type Provider struct {
	// CheckSecret is nil if any text will do.
	CheckSecret func(secret string) error

	// Verify checks the request's signature. Its error is shown to the sender, so it never contains the right one.
	Verify func(header http.Header, body []byte, secret string) error

	// Describe reads the labels of a verified request.
	Describe func(header http.Header, body []byte) (Labels, error)

	// Sign makes the kept headers of a request verify now, so that it can be forwarded at any later time.
	Sign func(header http.Header, body []byte, secret string) error

	// headerPrefixes start the names, in lower case, of the provider's own headers.
	headerPrefixes []string
}

// Labels is what a provider says about its event.
type Labels struct {
	Type    string
	Subject string

	// DeliveryID is the same on each repeat of the event. It is empty if the request has none.
	DeliveryID string
}

var providers = map[string]Provider{"github": github, "standard-webhooks": standard}

// Find returns the provider of that name.
func Find(name string) (Provider, bool) {
	p, ok := providers[name]
	return p, ok
}

// Signer returns the provider in whose manner a source signs what it forwards.
func Signer(name string) (Provider, bool) {
	if name == "" {
		return standard, true
	}
	return Find(name)
}

// Names lists the providers in order.
func Names() []string {
	return slices.Sorted(maps.Keys(providers))
}

// KeepHeaders picks the headers that are stored with the event. It admits by name instead of refusing by name, so a
// credential that a proxy added is never among them.
func (p Provider) KeepHeaders(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		lower := strings.ToLower(name)
		own := slices.ContainsFunc(p.headerPrefixes, func(prefix string) bool { return strings.HasPrefix(lower, prefix) })
		if own || lower == "user-agent" {
			kept[name] = values
		}
	}
	return kept
}
