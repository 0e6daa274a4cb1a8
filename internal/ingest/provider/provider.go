// Package provider knows how each sender of webhooks signs and labels its requests. It does no I/O.
//
// A sender that Waybill knows by name has a file of its own, and an entry in providers. A source describes any other
// sender with a [Custom]. Whatever a provider signs, it also verifies, so a stored webhook can be forwarded in its
// sender's own format. No error from verification contains a secret or the right signature, since the sender sees it.
package provider

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Provider is one sender's wire format.
type Provider struct {
	// Open is true if anybody may post. A secret then only signs what is forwarded.
	Open bool

	// SignsURL is true if a signature covers the address to which the request was sent.
	SignsURL bool

	// CheckSecret refuses a secret of the wrong form. It is nil if any text will do.
	CheckSecret func(secret string) error

	// sign renews a signature. See [Provider.SignOutgoing].
	sign func(o *Outgoing, secrets []string) error

	// verify checks a request against one secret.
	verify func(r request, secret string) error

	// keys is set if the sender signs with a private key, or can.
	keys *keyPair

	// describe reads the labels. The document is the body's JSON, which a form has in one of its fields.
	describe func(r request, document []byte) (Labels, error)

	// headerID finds the delivery id. It is nil if the id is not in a header.
	headerID func(http.Header) string

	// reply answers a POST, and replyToGet a GET. Each is nil if the sender accepts any answer.
	reply, replyToGet func(r request) (Reply, error)

	// tolerance is how far a signed time may be from this machine's. It is zero if no time is signed.
	tolerance time.Duration

	// verifyToken is the source's [Options.VerifyToken].
	verifyToken string

	// deadline is set if the sender wants its answer sooner than most do.
	deadline deadline

	// challenge is the scheme that the sender uses in an Authorization header, if it uses one.
	challenge string

	// headers are the lower-case names of the headers to store. A name that ends in * is a prefix.
	headers []string

	// customKind is the provider's name if a Custom completes it, and authHeader then holds its token or signature.
	customKind, authHeader string
}

// Labels is what a provider says about its event.
type Labels struct {
	Type    string
	Subject string

	// DeliveryID is the same on each repeat of the event. It is empty if the request has none.
	DeliveryID string
}

var providers = map[string]Provider{
	"bitbucket": bitbucket, "discord": discord, "gitea": gitea, "github": github, "gitlab": gitlab, "hubspot": hubspot,
	"linear": linear, "mailgun": mailgun, "meta": meta, "microsoft-graph": graph, "paddle": paddle, "sendgrid": sendgrid,
	"shopify": shopify, "slack": slack, "square": square, "standard-webhooks": standard, "stripe": stripe, "svix": svix,
	"twilio": twilio, "zoom": zoom,
	"hmac": Custom{}.provider("hmac"), "token": Custom{}.provider("token"), "none": Custom{}.provider("none"),
}

var names = slices.Sorted(maps.Keys(providers))

// Find returns the provider of that name, with its default options.
func Find(name string) (Provider, bool) {
	p, ok := providers[name]
	return p, ok
}

// Signer returns the provider in whose format a source forwards. With no provider, that is Standard Webhooks.
func Signer(name string) (Provider, bool) {
	return Find(cmp.Or(name, "none"))
}

// Names lists the providers in order.
func Names() []string {
	return slices.Clone(names)
}

// Verify is [Provider.VerifyIncoming] for a request that is only its headers and body.
func (p Provider) Verify(header http.Header, body []byte, secrets ...string) error {
	return p.VerifyIncoming(Incoming{Header: header, Body: body}, secrets...)
}

// VerifyIncoming accepts a request that any of the secrets signed. Its error is about the first, which is the current one.
func (p Provider) VerifyIncoming(in Incoming, secrets ...string) error {
	if p.Open {
		return nil
	}
	_, err := p.findSecret(in, secrets)
	return err
}

// findSecret returns the secret that signed a request. It accepts a signature of either form of a compressed body, since
// senders differ on which they sign.
func (p Provider) findSecret(in Incoming, secrets []string) (string, error) {
	if len(secrets) == 0 {
		return "", errors.New("the source has no secret; give it one")
	}
	r := p.request(in)
	r.secrets = secrets
	compressed := r
	compressed.body, compressed.inflated = in.Compressed, in.Body
	var first error
	for _, secret := range secrets {
		if in.Compressed != nil && p.verify(compressed, secret) == nil {
			return secret, nil
		}
		err := p.verify(r, secret)
		if err == nil {
			return secret, nil
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

// Challenge returns the scheme that a 401 names. Some senders give their credentials only when they are asked by it.
func (p Provider) Challenge() string {
	return cmp.Or(p.challenge, "Signature")
}

// Describe reads the labels of a verified request, and adds what the paths find.
func (p Provider) Describe(header http.Header, body []byte, paths Paths) (Labels, error) {
	r := request{header: header, body: body}
	document := r.document()
	labels, err := p.describe(r, document)
	if err != nil {
		return Labels{}, err
	}
	labels.DeliveryID = cmp.Or(labels.DeliveryID, p.HeaderID(header))
	return paths.apply(labels, document), nil
}
