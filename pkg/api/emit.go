package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

// emitRoute is a plain handler, because its body has several forms and a payload must keep its bytes.
const emitRoute = "POST /v1/events"

func (s *server) addEmitRoute() {
	op := s.declare(forEmit, emitRoute, "emit", "Emit an event or a batch of them, natively or as CloudEvents")
	event, object := schemaOf[wire.NewEvent](s), &huma.Schema{Type: huma.TypeObject}
	oneOrMany := &huma.Schema{OneOf: []*huma.Schema{event, {Type: huma.TypeArray, Items: event}}}
	body := &huma.RequestBody{Description: "With ce- headers, the body is a CloudEvent's data.", Content: anyBytes()}
	body.Content[jsonType] = &huma.MediaType{Schema: oneOrMany}
	body.Content[cloudevent.StructuredType] = &huma.MediaType{Schema: object}
	body.Content[cloudevent.BatchType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeArray, Items: object}}
	op.RequestBody = body
	op.Responses = map[string]*huma.Response{
		"202": jsonResponse[wire.Emitted](s, "Committed."), "default": s.problemResponse("Error"),
	}
	s.mount(op, http.HandlerFunc(s.emit))
}

func (s *server) emit(w http.ResponseWriter, r *http.Request) {
	// The limit leaves room for the largest payload in base64 or with escapes, and for a batch of small ones.
	limit := max(2*s.Store.MaxOutboxPayload()+units.MiB, 2*maxRequest)
	ctx := r.Context()
	received, err := s.emitBodies.read(ctx, w, r, partyIn(ctx), limit)
	if err != nil {
		refuseUnread(w, r, codeOf(err), err.Error())
		return
	}
	defer received.release()
	var answer wire.Emitted
	inflate := received.inflateJSON
	if cloudevent.IsBinary(r.Header) {
		inflate = received.inflate
	}
	body, err := inflate(ctx, r.Header, limit)
	if err == nil {
		err = bodyLimit{bytes: limit}.admit(ctx, received, body)
	}
	if err == nil {
		answer, err = s.emitBody(ctx, r.Header, body)
	}
	if err != nil {
		problem := s.problemFor(ctx, "emit", err)
		writeProblem(w, problem.Code, problem.Detail)
		return
	}
	writeJSON(w, http.StatusAccepted, jsonType, answer)
}

func (s *server) emitBody(ctx context.Context, header http.Header, body []byte) (wire.Emitted, error) {
	events, isBatch, err := readEvents(header, body)
	_, malformed := errors.AsType[*json.SyntaxError](err)
	if malformed || errors.Is(err, io.ErrUnexpectedEOF) {
		return wire.Emitted{}, newProblem(wire.CodeMalformed, "the body is not JSON: "+err.Error())
	}
	if err != nil {
		return wire.Emitted{}, check.Errorf(storage.ErrInvalid, "%w", err)
	}
	ids, err := admit(s.admission, partyIn(ctx), func() ([]storage.EventID, error) {
		return storeIn(ctx).Emit(ctx, events...)
	})
	if err != nil || isBatch {
		return wire.Emitted{IDs: slicex.Map(ids, storage.EventID.String)}, err
	}
	return wire.Emitted{ID: ids[0].String()}, nil
}

// readEvents tells the forms apart in the order that the CloudEvents HTTP binding sets.
func readEvents(header http.Header, body []byte) (events []outbox.Event, isBatch bool, err error) {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	isCloudEvent := strings.HasPrefix(mediaType, "application/cloudevents")
	if !isCloudEvent && cloudevent.IsBinary(header) {
		event, err := cloudevent.ReadBinary(header, body)
		return []outbox.Event{event}, false, err
	}
	if isCloudEvent && mediaType != cloudevent.StructuredType && mediaType != cloudevent.BatchType {
		return nil, false, newProblem(wire.CodeUnsupportedMediaType, "CloudEvents are read in the JSON format only")
	}
	if !utf8.Valid(body) {
		return nil, false, errors.New("the body is not UTF-8; send other bytes in base64")
	}

	read, texts := readNative, []json.RawMessage{bytes.TrimSpace(bytes.TrimPrefix(body, byteOrderMark))}
	isBatch = bytes.HasPrefix(texts[0], []byte("["))
	if isCloudEvent {
		read, isBatch = cloudevent.ReadStructured, mediaType == cloudevent.BatchType
	}
	if isBatch {
		if texts, err = splitBatch(texts[0]); err != nil {
			return nil, true, err
		}
	}
	events = make([]outbox.Event, len(texts))
	return events, isBatch, check.Each(texts, func(i int, text json.RawMessage) (err error) {
		events[i], err = read(text)
		return err
	})
}

// splitBatch stops at the limit, so that a long list of tiny items costs no more than a short one.
func splitBatch(body []byte) (texts []json.RawMessage, err error) {
	if !json.Valid(body) {
		return nil, json.Unmarshal(body, new(struct{})) // This says where the fault is.
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	if first, _ := decoder.Token(); first != json.Delim('[') {
		return nil, errors.New("a batch must be a JSON array")
	}
	for decoder.More() {
		if len(texts) == storage.MaxBatch {
			return nil, fmt.Errorf("a batch can have at most %d events", storage.MaxBatch)
		}
		texts = append(texts, nil)
		if err := decoder.Decode(&texts[len(texts)-1]); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func readNative(text []byte) (outbox.Event, error) {
	var e wire.NewEvent
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&e); {
	case errors.Is(err, io.EOF):
		return outbox.Event{}, io.ErrUnexpectedEOF
	case err != nil:
		return outbox.Event{}, explainNative(err)
	case decoder.InputOffset() < int64(len(text)):
		return outbox.Event{}, errors.New("there is more after the event; send a batch as a JSON array")
	case e.Payload != nil && e.PayloadBase64 != nil:
		return outbox.Event{}, errors.New("an event cannot have both payload and payload_base64")
	}
	event := outbox.Event{
		Type: e.Type, Payload: e.Payload, ContentType: e.ContentType, Tenant: e.Tenant, Subject: e.Subject,
		Key: e.IdempotencyKey, Source: e.Source, Actor: e.Actor, OccurredAt: e.OccurredAt,
	}
	if e.PayloadBase64 != nil {
		event.Payload = e.PayloadBase64
	}
	if string(e.Metadata) != "null" {
		event.Metadata = e.Metadata
	}
	return event, nil
}

// explainNative puts the decoder's errors in the API's words instead of Go's.
func explainNative(err error) error {
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	_, isTime := errors.AsType[*time.ParseError](err)
	switch {
	case isMismatch && mismatch.Field == "":
		return errors.New("an event must be a JSON object")
	case isMismatch:
		return fmt.Errorf("%s must be a string, not a %s", mismatch.Field, mismatch.Value)
	case isTime || strings.HasPrefix(err.Error(), "Time."):
		return errors.New("occurred_at must be a time like 2026-01-31T12:00:00Z")
	case strings.Contains(err.Error(), "unknown field"):
		return fmt.Errorf("%.100s; a batch is a JSON array, and a CloudEvent needs the Content-Type %s",
			strings.TrimPrefix(err.Error(), "json: "), cloudevent.StructuredType)
	}
	return err
}
