package provider

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
)

// Outgoing is a stored webhook on its way to a receiver.
type Outgoing struct {
	// URL has its final query, and Header has the content type and the kept headers.
	URL    *url.URL
	Header http.Header
	Body   []byte
}

// SignOutgoing renews a webhook's signature, so that it can be forwarded at any later time. It changes the headers and,
// for a sender that has its proof there, the URL's query. It may replace the body, but never writes to its bytes.
//
// The current secret comes first, and is the only one used by a format that has room for one signature.
func (p Provider) SignOutgoing(o *Outgoing, secrets ...string) error {
	if len(secrets) == 0 {
		return errors.New("the source has no secret to sign with; give it one")
	}
	return p.sign(o, secrets)
}

// Sign is [Provider.SignOutgoing] for a provider that needs no URL, and changes only headers.
func (p Provider) Sign(header http.Header, body []byte, secrets ...string) error {
	return p.SignOutgoing(&Outgoing{URL: &url.URL{}, Header: header, Body: body}, secrets...)
}

// NewRequest returns the webhook as a POST.
func (o *Outgoing) NewRequest(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, o.URL.String(), bytes.NewReader(o.Body))
	if err != nil {
		return nil, err
	}
	request.Header = o.Header
	return request, nil
}

// address returns the URL as its receiver will see it.
func (o *Outgoing) address() string {
	return o.URL.Scheme + "://" + o.URL.Host + o.URL.RequestURI()
}

func (o *Outgoing) request() request {
	return request{url: o.address(), header: o.Header, body: o.Body}
}

// renew signs again in each of the formats whose header the request has. Senders keep those for older receivers.
func (o *Outgoing) renew(secret string, formats ...Custom) {
	for _, format := range formats {
		if o.Header.Get(format.Header) != "" {
			format.setSignature(o.request(), secret)
		}
	}
}
