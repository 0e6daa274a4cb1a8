package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/base/version"
)

// The attributes that a span can have. Spans leave the database's protection, and no erasure reaches them. There is
// therefore none for a payload, a header, a subject, a key, a tenant, a URL or an error's text.
const (
	System     = attribute.Key("messaging.system")
	Queue      = attribute.Key("messaging.destination.name")
	Consumer   = attribute.Key("messaging.consumer.group.name")
	EventID    = attribute.Key("messaging.message.id")
	BatchSize  = attribute.Key("messaging.batch.message_count")
	Status     = attribute.Key("http.response.status_code")
	EventType  = attribute.Key("waybill.event.type")
	Duplicate  = attribute.Key("waybill.event.duplicate")
	Schedule   = attribute.Key("waybill.schedule")
	Deliveries = attribute.Key("waybill.deliveries")
	DeliveryID = attribute.Key("waybill.delivery.id")
	Attempt    = attribute.Key("waybill.attempt")
	Outcome    = attribute.Key("waybill.outcome")
)

// Tracer makes Waybill's spans. The zero value is off, and callers ask [Tracer.On] before they prepare anything.
type Tracer struct {
	tracer trace.Tracer
}

// New returns a tracer that is off if provider is nil.
func New(provider trace.TracerProvider) Tracer {
	if provider == nil {
		return Tracer{}
	}
	return Tracer{provider.Tracer("github.com/waybillhq/waybill", trace.WithInstrumentationVersion(version.String()))}
}

// On reports whether spans are wanted. Start and Continue may be called only if they are.
func (t Tracer) On() bool {
	return t.tracer != nil
}

// Start begins a span under ctx's own.
func (t Tracer) Start(
	ctx context.Context, name string, kind trace.SpanKind, attributes ...attribute.KeyValue,
) (context.Context, trace.Span) {
	return t.tracer.Start(ctx, name,
		trace.WithSpanKind(kind), trace.WithAttributes(System.String("waybill")), trace.WithAttributes(attributes...))
}

// Continue begins a span in the trace of the event that has this metadata, or in a new one if it has none. ctx's own
// span is no parent, since that belongs to a loop or a request which serves many events.
func (t Tracer) Continue(
	ctx context.Context, metadata []byte, name string, kind trace.SpanKind, attributes ...attribute.KeyValue,
) (context.Context, trace.Span) {
	return t.Start(trace.ContextWithRemoteSpanContext(ctx, Of(metadata).span()), name, kind, attributes...)
}

// End ends a span with an outcome, which is one of a few fixed words.
func End(span trace.Span, outcome string, failed bool) {
	span.SetAttributes(Outcome.String(outcome))
	if failed {
		span.SetStatus(codes.Error, outcome)
	}
	span.End()
}

// In returns the trace context of ctx's span.
func In(ctx context.Context) Carrier {
	return carrierOf(trace.SpanContextFromContext(ctx))
}
