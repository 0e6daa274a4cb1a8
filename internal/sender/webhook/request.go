package webhook

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/storage"
)

// newRequest returns a signed request, or why it cannot be signed.
func newRequest(ctx context.Context, m destination.Message) (*http.Request, error) {
	header, body, err := render(m.Target.Format, m.Event)
	if err != nil {
		return nil, err
	}
	label(header, m.Claimed)
	for name, value := range m.Target.Headers {
		header.Set(name, value)
	}
	if err := sign(header, body, m); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.Target.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	endpoint.Escape(request.URL)
	if m.Target.Forwards {
		return signAsProvider(ctx, request, m)
	}
	return request, nil
}

func render(format storage.Format, event storage.Event) (header http.Header, body []byte, err error) {
	header, body = http.Header{}, event.Payload
	contentType := event.ContentType
	switch format {
	case "", storage.FormatRaw:
	case storage.FormatCloudEventBinary:
		header, err = event.CloudEventHeaders()
	case storage.FormatCloudEventStructured:
		var text bytes.Buffer
		err = event.WriteCloudEvent(&text)
		body, contentType = text.Bytes(), cloudevent.StructuredType
	default:
		err = fmt.Errorf("this version does not know the format %q", format)
	}
	if !endpoint.IsHeaderValue(contentType) {
		contentType = "application/octet-stream"
	}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	return header, body, err
}

// label sets the headers that every request has. What emitters wrote is escaped, so it cannot end a header.
func label(header http.Header, claimed storage.Claimed) {
	setIfAny := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	event := claimed.Event
	header.Set("User-Agent", "Waybill")
	header.Set(signing.IDHeader, event.ID.String())
	header.Set("Waybill-Event-Id", event.ID.String())
	header.Set("Waybill-Attempt", strconv.Itoa(claimed.Attempt))
	setIfAny("Waybill-Event-Type", cloudevent.Escape(event.Type))
	setIfAny("Waybill-Tenant", cloudevent.Escape(event.Tenant))
	setIfAny("Waybill-Subject", cloudevent.Escape(event.Subject))
	if trace := tracing.Of(event.Metadata); trace.Parent != "" {
		header.Set(tracing.Parent, trace.Parent)
		setIfAny(tracing.State, trace.State)
	}
}

func sign(header http.Header, body []byte, m destination.Message) error {
	switch scheme := m.Target.Signature.Scheme; {
	case m.Target.Forwards:
		return nil // signAsProvider needs the whole request.
	case scheme == storage.SchemeStandard:
		return signing.SetStandard(header, m.Event.ID.String(), time.Now(), body, m.Secrets...)
	case scheme == storage.SchemeHex:
		signHex(header, body, m)
		return nil
	default:
		return fmt.Errorf("this version does not know the signature scheme %q", scheme)
	}
}

// signAsProvider returns the request as a source's provider would send it now. Some providers sign the URL, and some
// have their proof in the body.
func signAsProvider(ctx context.Context, unsigned *http.Request, m destination.Message) (*http.Request, error) {
	signer, known := provider.Signer(m.Target.Provider)
	if !known {
		return nil, fmt.Errorf("this version does not know the provider %q", m.Target.Provider)
	}
	out := &provider.Outgoing{URL: unsigned.URL, Header: unsigned.Header, Body: m.Event.Payload}
	endpoint.AddQuery(out.URL, m.Event.Query)
	maps.Copy(out.Header, m.Event.Headers.Clone())
	signer = signer.With(provider.Options{Custom: provider.Custom(m.Target.Custom)})
	if err := signer.SignOutgoing(out, m.Secrets...); err != nil {
		return nil, err
	}
	return out.NewRequest(ctx)
}

// signHex has one header for one signature. During a rotation that stays the old secret's, which the receiver is sure
// to know, and the new secret's goes beside it.
func signHex(header http.Header, body []byte, m destination.Message) {
	signature := m.Target.Signature
	signWith := func(key string) string {
		return *signature.Prefix + hex.EncodeToString(signing.MAC([]byte(key), "", body))
	}
	header.Set(signature.Header, signWith(m.Secrets[len(m.Secrets)-1]))
	if len(m.Secrets) > 1 {
		header.Set(endpoint.NextHeader(signature.Header), signWith(m.Secrets[0]))
	}
	if signature.IDHeader != "" {
		header.Set(signature.IDHeader, m.Event.ID.String())
	}
	if signature.TypeHeader != "" {
		header.Set(signature.TypeHeader, cloudevent.Escape(m.Event.Type))
	}
}
