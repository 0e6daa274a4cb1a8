package storage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// An event is shaped each time that it is sent: first transformed, and then wrapped in its format. What is stored stays
// as it came.

// Transform changes what a subscription sends. Its expressions are CEL over the variable event, as a filter is.
type Transform struct {
	// Body, if it is set, gives a value that is sent as JSON in place of the payload. It has up to 16 KiB.
	Body string `json:"body,omitempty"`

	// Headers give the values of more headers, by name. Each has up to 1 KiB, and one whose value is empty is left out.
	Headers map[string]string `json:"headers,omitempty"`
}

// IsZero reports whether it changes nothing.
func (t Transform) IsZero() bool {
	return t.Body == "" && len(t.Headers) == 0
}

func (t Transform) check() error {
	if t.Body != "" {
		if err := expression.Check("transform's body", expression.Body, t.Body); err != nil {
			return check.InField("transform.body", err)
		}
	}
	return check.InField("transform.headers", t.checkHeaders())
}

func (t Transform) checkHeaders() error {
	names := maps.Clone(t.Headers)
	for name := range names {
		names[name] = ""
	}
	if err := endpoint.CheckHeaders(names); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(t.Headers)) {
		if err := expression.Check("transform's header "+name, expression.Header, t.Headers[name]); err != nil {
			return err
		}
	}
	return nil
}

// Takes evaluates the target's filter if the delivery is undecided, and is otherwise true at once.
func (t *Target) Takes(c Claimed) (bool, error) {
	return t.filters.take(c)
}

// HasExpressions reports whether a delivery may need its event as it came, for a filter or a transformation.
func (t *Target) HasExpressions() bool {
	return t.filters.present != "" || len(t.filters.EarlierFilters) > 0 || !t.Transform.IsZero()
}

// Evaluates reports whether Takes or Shape will evaluate anything for a delivery.
func (t *Target) Evaluates(c Claimed) bool {
	return isUndecided(c) || !t.Transform.IsZero()
}

// Wraps reports whether the format puts the payload inside a body of its own.
func (t *Target) Wraps() bool {
	return t.Format == FormatEnvelope || t.Format == FormatCloudEventStructured
}

const transformFailed = "the transformation failed"

// Shape returns the event with the body that is to be sent as its payload, and the headers that the transformation gives.
func (t *Target) Shape(e Event) (_ Event, headers map[string]string, err error) {
	if !t.Transform.IsZero() {
		if e, headers, err = t.Transform.apply(e); err != nil {
			return Event{}, nil, fmt.Errorf("%s: %w", transformFailed, err)
		}
	}
	var body bytes.Buffer
	switch t.Format {
	case FormatEnvelope:
		err = e.writeEnvelope(&body)
		e = e.withBody(bytes.Clone(body.Bytes()), "application/json") // A buffer can have twice the room that it needs.
	case FormatCloudEventStructured:
		err = e.WriteCloudEvent(&body)
		e = e.withBody(bytes.Clone(body.Bytes()), cloudevent.StructuredType)
	}
	return e, headers, err
}

func (t Transform) apply(e Event) (Event, map[string]string, error) {
	variable, headers := e.variable(), map[string]string{}
	if t.Body != "" {
		body, err := expression.JSON(t.Body, variable)
		if err != nil {
			return e, nil, fmt.Errorf("its body: %w", err)
		}
		e = e.withBody(body, "application/json")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Headers)) {
		value, err := expression.Text(t.Headers[name], variable)
		if err != nil {
			return e, nil, fmt.Errorf("its header %s: %w", name, err)
		}
		if value != "" {
			headers[name] = value
		}
	}
	return e, headers, endpoint.CheckHeaders(headers)
}

// withBody drops a provider's headers and query, which were about the payload.
func (e Event) withBody(body []byte, contentType string) Event {
	e.Payload, e.ContentType, e.Headers, e.Query = body, contentType, nil, nil
	return e
}

// writeEnvelope keeps a JSON payload's bytes. Other text becomes a string, and anything else goes as base64.
func (e Event) writeEnvelope(w io.Writer) error {
	head := struct {
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
	}{e.Type, cmp.Or(e.OccurredAt, e.CreatedAt).UTC()}
	name := "data"
	data, isJSON := e.JSON()
	switch {
	case isJSON:
	case len(e.Payload) == 0:
		data = []byte("null")
	case utf8.Valid(e.Payload) && bytes.IndexByte(e.Payload, 0) < 0:
		data, _ = json.Marshal(string(e.Payload)) // Strings and bytes always encode.
	default:
		name = "data_base64"
		data, _ = json.Marshal(e.Payload)
	}
	return jsonx.WriteWith(w, head, name, jsonx.Raw(data))
}
