package api

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"io"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// writeFunc writes one JSON value.
type writeFunc = func(io.Writer) error

// streamed is a body of the shape T that holds payloads. It writes them as they are, and without a second copy in
// memory, which encoding/json cannot do.
type streamed[T any] struct {
	write writeFunc
}

// Schema implements huma.SchemaProvider. It describes events in the native format.
func (streamed[T]) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[T](), true, "")
}

func (s streamed[T]) writeLine(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	if err := s.write(buffered); err != nil {
		return err
	}
	_ = buffered.WriteByte('\n') // Flush reports its error.
	return buffered.Flush()
}

// withMember writes an object with one more member.
func withMember[T any](object T, name string, value writeFunc) writeFunc {
	return func(w io.Writer) error { return jsonx.WriteWith(w, object, name, value) }
}

func eventsWriter(events []storage.Event, format string) writeFunc {
	return jsonx.List(events, func(e storage.Event, w io.Writer) error { return eventWriter(e, format)(w) })
}

// eventWriter writes an event in the format that a request asked for.
func eventWriter(e storage.Event, format string) writeFunc {
	if format == wire.FormatCloudEvents {
		return e.WriteCloudEvent
	}
	if e.ContentHidden || !e.ErasedAt.IsZero() {
		return func(w io.Writer) error { return json.NewEncoder(w).Encode(withoutPayload(e)) }
	}
	if format != wire.FormatBase64 {
		if payload, _ := e.JSON(); payload != nil {
			return withMember(withoutPayload(e), "payload", jsonx.Raw(payload))
		}
	}
	return withMember(withoutPayload(e), "payload_base64", func(w io.Writer) error { return writeBase64(w, e.Payload) })
}

func withoutPayload(e storage.Event) wire.Event {
	body := wire.Event{
		ID: e.ID.String(), Tenant: e.Tenant, Actor: e.Actor, OccurredAt: e.OccurredAt,
		Type: e.Type, Subject: e.Subject, Source: e.Source, IdempotencyKey: e.Key,
		ContentType: e.ContentType, Metadata: e.Metadata, Headers: map[string]string{}, CreatedAt: e.CreatedAt,
		Query: e.Query, ErasedAt: e.ErasedAt, ContentHidden: e.ContentHidden,
	}
	if e.Position != 0 {
		body.Position = new(e.Position)
	}
	for name, values := range e.Headers {
		body.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return body
}

func writeBase64(w io.Writer, data []byte) error {
	if _, err := io.WriteString(w, `"`); err != nil {
		return err
	}
	encoder := base64.NewEncoder(base64.StdEncoding, w)
	_, _ = encoder.Write(data) // Close reports its error.
	if err := encoder.Close(); err != nil {
		return err
	}
	_, err := io.WriteString(w, `"`)
	return err
}
