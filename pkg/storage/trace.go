package storage

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Tracer returns what makes this process's spans.
func (u Upkeep) Tracer() tracing.Tracer {
	return u.store.tracer
}

// acceptSpan covers a call that adds events. Those take it as their trace context, so it is the parent of all that
// happens to them later. The zero value is none.
type acceptSpan struct {
	span trace.Span
}

// traceAccept begins the span of a call that adds n events to a queue or, if that is empty, to the outbox. first gives the
// first one's type and metadata.
func (s *Store) traceAccept(
	ctx context.Context, name, queue string, n int, first func() (eventType string, metadata []byte),
) (context.Context, acceptSpan) {
	if !s.tracer.On() || n == 0 {
		return ctx, acceptSpan{}
	}
	detail := tracing.BatchSize.Int(n)
	if n == 1 {
		// An event keeps trace context that it brings, so the span goes where the event's later ones will.
		eventType, metadata := first()
		ctx, detail = tracing.Of(metadata).Into(ctx), tracing.EventType.String(check.Clean(eventType, check.MaxLabel))
	}
	ctx, span := s.tracer.Start(ctx, name, trace.SpanKindProducer, detail)
	if queue != "" {
		span.SetAttributes(tracing.Queue.String(check.Clean(queue, check.MaxLabel)))
	}
	return ctx, acceptSpan{span}
}

// traceWebhook is for a request that has been verified. A stranger can thus neither make spans nor join a trace.
func (s *Store) traceWebhook(ctx context.Context, source, eventType string) (context.Context, acceptSpan) {
	return s.traceAccept(ctx, "waybill.receive", source, 1, func() (string, []byte) { return eventType, nil })
}

func (s *Store) traceEnqueue(ctx context.Context, queue string, events []NewEvent) (context.Context, acceptSpan) {
	return s.traceAccept(ctx, "waybill.enqueue", queue, len(events), func() (string, []byte) {
		return events[0].Type, events[0].Metadata
	})
}

func (s *Store) traceEmit(ctx context.Context, events []outbox.Event) (context.Context, acceptSpan) {
	return s.traceAccept(ctx, "waybill.emit", "", len(events), func() (string, []byte) {
		return events[0].Type, events[0].Metadata
	})
}

// end ends the span of webhooks or jobs.
func (a acceptSpan) end(err error, receipts ...Receipt) {
	if a.span == nil || err != nil || len(receipts) != 1 {
		a.endEmit(err, nil)
		return
	}
	a.span.SetAttributes(tracing.Duplicate.Bool(receipts[0].Duplicate))
	a.endEmit(nil, []EventID{receipts[0].EventID})
}

// endEmit ends the span of events that are not yet known to be new or repeats.
func (a acceptSpan) endEmit(err error, ids []EventID) {
	if a.span == nil {
		return
	}
	if err != nil {
		tracing.End(a.span, "refused", true)
		return
	}
	if len(ids) == 1 {
		a.span.SetAttributes(tracing.EventID.String(ids[0].String()))
	}
	tracing.End(a.span, "accepted", false)
}

// traceRelay begins a span for each event that is about to join the log.
func (t *tx) traceRelay(events []driver.Event, routes [][]route) {
	if !t.store.tracer.On() {
		return
	}
	for i := range events {
		t.traceUntilCommit(&events[i], "waybill.relay", trace.SpanKindInternal, tracing.Deliveries.Int(len(routes[i])))
	}
}

// traceTick begins the trace of a schedule's job.
func (t *tx) traceTick(schedule driver.Schedule, job *driver.Event) {
	if !t.store.tracer.On() {
		return
	}
	t.traceUntilCommit(job, "waybill.schedule", trace.SpanKindProducer,
		tracing.Schedule.String(schedule.Name), tracing.Queue.String(schedule.Queue))
}

// traceUntilCommit begins a span for an event that is about to be stored. An event with no trace context, such as one
// that was inserted with plain SQL, takes that span's, so that its attempts too share a trace.
func (t *tx) traceUntilCommit(event *driver.Event, name string, kind trace.SpanKind, attributes ...attribute.KeyValue) {
	attributes = append(attributes,
		tracing.EventID.String(EventID(event.PublicID).String()), tracing.EventType.String(event.Type))
	ctx, span := t.store.tracer.Continue(t.ctx, event.Metadata, name, kind, attributes...)
	event.Metadata = tracing.Stamp(ctx, event.Metadata)
	t.spans = append(t.spans, span)
}

// openSpans end after the commit. Those of a transaction that is rolled back never end, and so are never exported.
type openSpans []trace.Span

func (spans openSpans) end() {
	for _, span := range spans {
		span.End()
	}
}
