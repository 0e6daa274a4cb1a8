package storage

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/ingest"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
)

// Inbox takes one source's webhooks. It holds the source's settings as they were when it was looked up, so get a new
// one for each request.
type Inbox struct {
	store    *Store
	source   Source
	verifier ingest.Verifier
}

// Inbox looks up a source that takes webhooks. It is a step of its own so that a request for an unknown source can be
// refused before its body is read.
func (s *Store) Inbox(ctx context.Context, source string) (*Inbox, error) {
	if s.isSharded() {
		return sharded{s}.Inbox(ctx, source)
	}
	return sharedRead(ctx, s, s.inboxLookups, source, func(t *tx) (*Inbox, error) { return t.inbox(source) })
}

func (t *tx) inbox(name string) (*Inbox, error) {
	r, err := t.findSource(name)
	if err != nil {
		return nil, err
	}
	source, settings, err := r.describeWithSettings()
	p, known := provider.Find(source.Provider)
	switch {
	case err != nil:
		return nil, err
	case source.Provider == "":
		return nil, errorf(ErrNotFound, "the source %q has no provider, so it takes no webhooks", name)
	case !known:
		return nil, fmt.Errorf("the source %s has the provider %q, which this version does not know", name, source.Provider)
	}
	inbox := &Inbox{store: t.store, source: source, verifier: ingest.Verifier{
		Provider: p.With(settings.providerOptions()),
		Paths:    provider.Paths{Subject: source.SubjectPaths, TypeSuffix: source.TypeSuffixPath},

		QueryParameters: source.QueryParameters,
	}}
	if p.Open {
		return inbox, nil
	}
	if r.PreviousSecretExpiresAt != nil { // Only a rotation needs the time, which costs a round trip.
		if t.now, err = t.Now(t.ctx); err != nil {
			return nil, err
		}
	}
	opened, err := t.openSourceSecrets(r)
	if err != nil {
		return nil, err
	}
	inbox.verifier.Secrets = withUnquoted(slicex.Map(opened, func(s TargetSecret) string { return s.Value }))
	return inbox, nil
}

// MaxPayload is the size of the largest body that Receive takes.
func (in *Inbox) MaxPayload() int64 {
	return in.store.maxPayload
}

// WebhookRequest is a provider's request.
type WebhookRequest struct {
	Header http.Header

	// URL is the address to which the provider sent it, without the query. It is needed only for a provider that signs
	// that, and the source's [SourceOptions.SignedURL] replaces it. For one with http, https is tried too.
	URL string

	// Query is the URL's, still encoded. Only the source's [SourceOptions.QueryParameters] are kept of it.
	Query string

	// Body has any Content-Encoding undone, and becomes the event's payload.
	Body []byte

	// Compressed is the body as it arrived, if it had a Content-Encoding. The signature may be of either form.
	Compressed []byte
}

func (in *Inbox) incoming(request WebhookRequest) provider.Incoming {
	request.URL = cmp.Or(in.source.SignedURL, request.URL)
	return provider.Incoming(request)
}

// Verify checks a request's signature or token, and stores nothing. Its error is an [ErrBadSignature].
func (in *Inbox) Verify(request WebhookRequest) error {
	return in.verifier.Verify(in.incoming(request))
}

// Challenge returns the WWW-Authenticate header of the 401 that answers an [ErrBadSignature].
func (in *Inbox) Challenge() string {
	return fmt.Sprintf("%s realm=%q", in.verifier.Provider.Challenge(), in.source.Name)
}

// Receive is [Inbox.ReceiveRequest] for a request that has no query, and whose body is not compressed.
func (in *Inbox) Receive(ctx context.Context, header http.Header, body []byte) (Receipt, error) {
	return in.ReceiveRequest(ctx, WebhookRequest{Header: header, Body: body})
}

// ReceiveRequest verifies a webhook, and stores its event and delivery in one transaction. The provider's delivery id is
// the event's key: see [NewEvent.Key] for what a repeat does. A handshake stores nothing, and its receipt is zero.
func (in *Inbox) ReceiveRequest(ctx context.Context, request WebhookRequest) (receipt Receipt, err error) {
	hook, err := in.verifier.Read(in.incoming(request))
	if err != nil || hook.Handshake {
		return Receipt{}, err
	}
	ctx, span := in.store.traceWebhook(ctx, in.source.Name, hook.Type)
	defer func() { span.end(err, receipt) }()
	a, err := in.store.prepare(in.source.Name, NewEvent{
		Type: hook.Type, Subject: hook.Subject, Key: hook.DeliveryID, Delay: in.source.Delay,
		ContentType: request.Header.Get("Content-Type"), Payload: request.Body, Metadata: tracing.Stamp(ctx, nil),
	})
	if err != nil {
		return Receipt{}, err
	}
	a.event.Headers, a.isWebhook = hook.Headers, true
	return only(in.store.accept(ctx, in.source.Name, arrivals{a}))
}

// WebhookAnswer is what a provider needs in place of a receipt. Its Status is zero if the provider needs nothing.
type WebhookAnswer struct {
	Status      int
	ContentType string
	Body        []byte
}

func answerOf(reply provider.Reply) WebhookAnswer {
	return WebhookAnswer{Status: reply.Status, ContentType: reply.ContentType, Body: reply.Body}
}

// Answer returns the answer to a request that ReceiveRequest has taken. One that is made with the secret, as Zoom's
// is, has a body only if the request is rightly signed.
func (in *Inbox) Answer(request WebhookRequest) WebhookAnswer {
	reply, err := in.verifier.Provider.Reply(in.incoming(request), in.verifier.Secrets...)
	if err != nil { // ReceiveRequest refuses such a request.
		return WebhookAnswer{}
	}
	return answerOf(reply)
}

// AnswerGet returns the answer to a GET, which is how Meta checks a URL. A wrong token is an [ErrBadSignature].
func (in *Inbox) AnswerGet(request WebhookRequest) (WebhookAnswer, error) {
	reply, err := in.verifier.ReplyToGet(in.incoming(request))
	return answerOf(reply), err
}

// Reply returns the body of [Inbox.Answer], for a request that has no query. That is enough for Slack, whose answers
// are a 200 with JSON or with nothing.
func (in *Inbox) Reply(header http.Header, body []byte) (reply []byte, needed bool) {
	answer := in.Answer(WebhookRequest{Header: header, Body: body})
	return answer.Body, answer.Status != 0
}

// DeliveryID returns the provider's delivery id, for logging a refusal. Nothing has verified it. body may be nil.
func (in *Inbox) DeliveryID(header http.Header, body []byte) string {
	return in.verifier.DeliveryID(header, body)
}

// String keeps the secrets out of whatever prints an Inbox.
func (in *Inbox) String() string {
	return "inbox of " + in.source.Name
}
