package api

import (
	"context"
	"net/http"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// ordinaryRatio is more than JSON usually gains from being compressed.
const ordinaryRatio = 20

var errNoTurn = newProblem(wire.CodeOverloaded,
	"too many highly compressed bodies are being inflated at once; send this one again")

// decode returns a webhook with its Content-Encoding undone.
//
// A signature may be of the inflated body, so anybody can have one inflated, and 25 KB can become 25 MB. Bodies that
// grow by more than the ordinary ratio therefore take turns until they are verified. However many of them come, they
// then use one processor and the memory of one body, and no other webhook waits for them.
func (in *ingest) decode(
	ctx context.Context, r *http.Request, inbox *storage.Inbox, received *body,
) (request storage.WebhookRequest, err error) {
	request = in.requestOf(r, received.sent)
	if encodingOf(r.Header) == "" || len(received.sent) == 0 {
		return request, nil
	}
	request.Compressed = received.sent
	limit := inbox.MaxPayload()
	ordinary := min(max(ordinaryRatio*int64(len(received.sent)), smallBody), limit)
	request.Body, err = received.inflate(ctx, r.Header, ordinary)
	if err == nil || ordinary == limit || codeOf(err) != wire.CodeTooLarge {
		return request, err
	}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case in.inflating <- struct{}{}:
		defer func() { <-in.inflating }()
	case <-ctx.Done():
		return request, errNoTurn
	}
	if request.Body, err = received.inflate(ctx, r.Header, limit); err != nil {
		return request, err
	}
	return request, inbox.Verify(request)
}
