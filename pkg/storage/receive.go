package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/provider"
)

// Inbox takes one source's webhooks. It holds the source's settings as they were when it was looked up, so get a new
// one for each request.
type Inbox struct {
	store    *Store
	source   Source
	provider provider.Provider
	secret   string
}

// Inbox looks up a source that takes webhooks. It is a step of its own so that a request for an unknown source can be
// refused before its body is read.
func (s *Store) Inbox(ctx context.Context, source string) (*Inbox, error) {
	inbox := &Inbox{store: s}
	var sealed []byte
	err := s.read(ctx, func(t *tx) error {
		queue, row, err := t.findSource(source)
		if err == nil {
			sealed = row.Secret
			inbox.source, err = sourceFrom(queue, row)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var known bool
	switch inbox.provider, known = provider.Find(inbox.source.Provider); {
	case inbox.source.Provider == "":
		return nil, errorf(ErrNotFound, "the source %q has no provider, so it takes no webhooks", source)
	case !known:
		return nil, fmt.Errorf("the source %s has the provider %q, which this version does not know", source, inbox.source.Provider)
	}
	if inbox.secret, err = s.open(sourceOwner(source), sealed); err != nil {
		return nil, err
	}
	return inbox, nil
}

// MaxPayload is the size of the largest body that Receive takes.
func (in *Inbox) MaxPayload() int64 {
	return in.store.maxPayload
}

// Receive verifies a webhook, and stores its event and delivery in one transaction. The provider's delivery id is the
// event's key: see [NewEvent.Key] for what a repeat does.
func (in *Inbox) Receive(ctx context.Context, header http.Header, body []byte) (Receipt, error) {
	if err := in.provider.Verify(header, body, in.secret); err != nil {
		return Receipt{}, errorf(ErrBadSignature, "%w", err)
	}
	labels, err := in.provider.Describe(header, body)
	if err != nil {
		return Receipt{}, errorf(ErrInvalid, "%w", err)
	}
	if err := check.Text("delivery id", labels.DeliveryID, check.MaxLabel); err != nil {
		return Receipt{}, err
	}
	labels = provider.Paths{Subject: in.source.SubjectPaths, TypeSuffix: in.source.TypeSuffixPath}.Apply(labels, body)
	arrival, err := in.store.prepare(in.source.Name, NewEvent{
		Type:        labels.Type,
		Subject:     labels.Subject,
		Key:         labels.DeliveryID,
		ContentType: header.Get("Content-Type"),
		Payload:     body,
		Delay:       in.source.Delay,
	})
	if err != nil {
		return Receipt{}, err
	}
	if arrival.event.Headers, err = json.Marshal(in.provider.KeepHeaders(header)); err != nil {
		return Receipt{}, err
	}
	if size := len(arrival.event.Headers); size > maxHeaders {
		return Receipt{}, errorf(ErrInvalid, "the provider's headers are %d bytes long; the limit is %d", size, maxHeaders)
	}
	return only(in.store.accept(ctx, in.store.write, in.source.Name, arrivals{arrival}))
}

// String keeps the secret out of whatever prints an Inbox.
func (in *Inbox) String() string {
	return "inbox of " + in.source.Name
}
