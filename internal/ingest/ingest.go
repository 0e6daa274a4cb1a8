// Package ingest turns a provider's request into a verified, labelled webhook. It runs no query: storage.Inbox looks up
// the source and stores the result, and pkg/api reads the request.
package ingest

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/ingest/provider"
)

// ErrBadSignature is storage.ErrBadSignature, which documents it.
var ErrBadSignature = errors.New("bad signature")

// Verifier reads the requests of one source.
type Verifier struct {
	Provider provider.Provider
	Paths    provider.Paths

	// QueryParameters are the names of those that are kept.
	QueryParameters []string

	// Secrets are the present one and, during a rotation, the one before.
	Secrets []string
}

// Webhook is what is stored of a verified request.
type Webhook struct {
	provider.Labels

	// Headers are the provider's own and the kept query, as a JSON object that [ReadHeaders] reads.
	Headers []byte

	// Handshake is true if the request is no event. It then has nothing else.
	Handshake bool
}

// Verify checks a request's signature or token.
func (v Verifier) Verify(r provider.Incoming) error {
	if err := v.Provider.VerifyIncoming(r, v.Secrets...); err != nil {
		return check.Errorf(ErrBadSignature, "%w", err)
	}
	return nil
}

// Read verifies a request, and only then looks into it.
func (v Verifier) Read(r provider.Incoming) (Webhook, error) {
	reply, replyErr := v.Provider.Reply(r)
	if err := v.Verify(r); err != nil && !reply.Unsigned {
		return Webhook{}, err
	}
	if reply.Handshake || replyErr != nil {
		return Webhook{Handshake: true}, replyErr
	}
	labels, err := v.Provider.Describe(r.Header, r.Body, v.Paths)
	if err != nil {
		return Webhook{}, check.Errorf(check.ErrInvalid, "%w", err)
	}
	if err := check.Text("delivery id", labels.DeliveryID, check.MaxLabel); err != nil {
		return Webhook{}, err
	}
	kept, err := v.keep(r)
	return Webhook{Labels: labels, Headers: kept}, err
}

// ReplyToGet returns the answer to a GET that is a provider's handshake, and is zero for any other.
func (v Verifier) ReplyToGet(r provider.Incoming) (provider.Reply, error) {
	reply, err := v.Provider.ReplyToGet(r)
	if err != nil && !errors.Is(err, check.ErrInvalid) {
		err = check.Errorf(ErrBadSignature, "%w", err)
	}
	return reply, err
}

// DeliveryID returns the delivery id of a request that has not been verified. body may be nil.
func (v Verifier) DeliveryID(header http.Header, body []byte) string {
	// A request that cannot be described may still have an id in a header.
	labels, _ := v.Provider.Describe(header, body, provider.Paths{})
	return cmp.Or(labels.DeliveryID, v.Provider.HeaderID(header))
}

// CheckSecret returns why a source of a provider cannot have a secret, if it cannot. An empty secret is none.
func CheckSecret(providerName, secret string) error {
	signer, _ := provider.Signer(providerName)
	if signer.CheckSecret == nil || secret == "" {
		return nil
	}
	if err := signer.CheckSecret(secret); err != nil {
		return check.Errorf(check.ErrInvalid, "%w", err)
	}
	return nil
}
