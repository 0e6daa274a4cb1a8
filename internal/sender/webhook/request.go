package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"regexp"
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
	header, body, err := Compose(ctx, m)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.Target.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	endpoint.Escape(request.URL)
	endpoint.AddQuery(request.URL, m.Event.Query)
	if m.Target.Forwards {
		return signAsProvider(ctx, request, m)
	}
	return request, nil
}

// compose takes an event whose body is final, if its format has one of its own.
func compose(m destination.Message) (header http.Header, body []byte, err error) {
	header, body = http.Header{}, m.Event.Payload
	switch format := m.Target.Format; format {
	case "", storage.FormatRaw:
	case storage.FormatCloudEventBinary:
		if header, err = m.Event.CloudEventHeaders(); err != nil {
			return nil, nil, err
		}
	default:
		return nil, nil, fmt.Errorf("this version does not know the format %q", format)
	}
	if !m.Target.Forwards {
		addProviderHeaders(header, m.Event.Headers)
	}
	if contentType := m.Event.ContentType; !endpoint.IsHeaderValue(contentType) {
		header.Set("Content-Type", "application/octet-stream")
	} else if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	label(header, m)
	for name, value := range m.Target.Headers {
		header.Set(name, value)
	}
	return header, body, sign(header, body, m)
}

// providersProof matches a header that is part of a provider's signature. A receiver could take it for the subscription's
// own, or post the webhook to the source again with it.
var providersProof = regexp.MustCompile(`(?i)^webhook-|^svix-|signature|hmac`)

// addProviderHeaders passes on the others that a webhook has kept.
func addProviderHeaders(header, kept http.Header) {
	for name, values := range kept {
		if !providersProof.MatchString(name) && header.Get(name) == "" {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
}

// label sets the headers that every request has. What emitters wrote is escaped, so it cannot end a header.
func label(header http.Header, m destination.Message) {
	setIfAny := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	event := m.Event
	header.Set("User-Agent", "Waybill")
	header.Set(signing.IDHeader, event.ID.String())
	header.Set("Waybill-Event-Id", event.ID.String())
	header.Set("Waybill-Attempt", strconv.Itoa(m.Attempt))
	setIfAny("Waybill-Event-Type", cloudevent.Escape(event.Type))
	setIfAny("Waybill-Tenant", cloudevent.Escape(event.Tenant))
	setIfAny("Waybill-Subject", cloudevent.Escape(event.Subject))
	if trace := cmp.Or(m.Trace, tracing.Of(event.Metadata)); trace.Parent != "" {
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
	case scheme == storage.SchemeSvix:
		err := signing.SetStandard(header, m.Event.ID.String(), time.Now(), body, m.Secrets...)
		for name, svixName := range signing.SvixHeaders {
			header.Set(svixName, header.Get(name))
		}
		return err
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
