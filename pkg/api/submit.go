package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Emitting and enqueueing read their own bodies, because a payload must keep its bytes and is never parsed.

func isSubmission(pattern string) bool {
	return pattern == emitRoute || pattern == enqueueRoute
}

// submit receives a body that has one item or a batch, and answers 202 with what store makes of it.
func submit[Answer any](
	s *server, w http.ResponseWriter, r *http.Request, operationID string, maxPayload int64,
	store func(ctx context.Context, body []byte) (Answer, error),
) {
	// The limit leaves room for the largest payload in base64 or with escapes, and for a batch of small ones.
	limit := max(2*maxPayload+units.MiB, 2*maxRequest)
	ctx := r.Context()
	received, err := s.emitBodies.read(ctx, w, r, partyIn(ctx), limit)
	if err != nil {
		refuseUnread(w, r, codeOf(err), err.Error())
		return
	}
	defer received.release()
	var answer Answer
	inflate := received.inflateJSON
	if cloudevent.IsBinary(r.Header) {
		inflate = received.inflate
	}
	body, err := inflate(ctx, r.Header, limit)
	if err == nil {
		err = bodyLimit{bytes: limit}.admit(ctx, received, body)
	}
	if err == nil {
		answer, err = store(ctx, body)
	}
	if err != nil {
		problem := s.problemFor(ctx, operationID, err)
		writeProblem(w, problem.Code, problem.Detail)
		return
	}
	writeJSON(w, http.StatusAccepted, jsonType, answer)
}

// unreadable tells a body that is not JSON from one that breaks a rule.
func unreadable(err error) error {
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed || errors.Is(err, io.ErrUnexpectedEOF) {
		return newProblem(wire.CodeMalformed, "the body is not JSON: "+err.Error())
	}
	return check.Errorf(storage.ErrInvalid, "%w", err)
}

func trimJSON(body []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(body, byteOrderMark))
}

func isArray(body []byte) bool {
	return bytes.HasPrefix(trimJSON(body), []byte("["))
}

// readItems reads a body as one item, or as an array of them.
func readItems[Item any](body []byte, isBatch bool, read func([]byte) (Item, error)) (_ []Item, err error) {
	if !utf8.Valid(body) {
		return nil, errors.New("the body is not UTF-8; send other bytes in base64")
	}
	texts := []json.RawMessage{trimJSON(body)}
	if isBatch {
		if texts, err = splitBatch(texts[0]); err != nil {
			return nil, err
		}
	}
	items := make([]Item, len(texts))
	return items, check.Each(texts, func(i int, text json.RawMessage) (err error) {
		items[i], err = read(text)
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

// itemWords are what the errors about one kind of item need to say.
type itemWords struct {
	noun, timeField, unknownFieldHint string
}

// decodeItem refuses unknown fields, and puts the decoder's errors in the API's words instead of Go's.
func decodeItem[Item any](text []byte, item *Item, words itemWords) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(item)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	_, isTime := errors.AsType[*time.ParseError](err)
	switch {
	case err == nil && decoder.InputOffset() < int64(len(text)):
		return fmt.Errorf("there is more after the %s; send a batch as a JSON array", strings.Fields(words.noun)[1])
	case err == nil && string(text) == "null", isMismatch && mismatch.Field == "":
		return fmt.Errorf("%s must be a JSON object", words.noun)
	case err == nil:
		return nil
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case isMismatch:
		return fmt.Errorf("%s must be %s, not a %.40s", mismatch.Field, jsonNameOf(mismatch.Type), mismatch.Value)
	case isTime || strings.HasPrefix(err.Error(), "Time."):
		return fmt.Errorf("%s must be a time like 2026-01-31T12:00:00Z", words.timeField)
	case strings.Contains(err.Error(), "unknown field"):
		return fmt.Errorf("%.100s; %s", strings.TrimPrefix(err.Error(), "json: "), words.unknownFieldHint)
	}
	return err
}

func jsonNameOf(field reflect.Type) string {
	switch field.Kind() {
	case reflect.Int:
		return "a whole number"
	case reflect.Bool:
		return "true or false"
	default:
		return "a string"
	}
}

// payloadOf returns the payload in whichever form it was given, or nil.
func payloadOf(noun string, asJSON json.RawMessage, asBase64 []byte) ([]byte, error) {
	if asBase64 == nil {
		return asJSON, nil
	}
	if asJSON != nil {
		return nil, fmt.Errorf("%s cannot have both payload and payload_base64", noun)
	}
	return asBase64, nil
}

func unlessNull(value json.RawMessage) json.RawMessage {
	if string(value) == "null" {
		return nil
	}
	return value
}
