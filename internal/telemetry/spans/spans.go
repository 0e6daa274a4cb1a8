// Package spans makes a span of each attempt, in its event's trace: by the sender, by a claim over HTTP or by a Go
// handler. The store makes those of accepting and relaying. With a tracer that is off, nothing here does any work.
package spans

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/worker"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	sendName    = "waybill.send"
	claimName   = "waybill.claim"
	processName = "waybill.process"
)

// Send covers one attempt of the sender's. The message that send gets names the span, as the receiver's parent.
func Send(
	ctx context.Context, tracer tracing.Tracer, m destination.Message, send func(destination.Message) destination.Result,
) destination.Result {
	if !tracer.On() {
		return send(m)
	}
	ctx, span := tracer.Continue(ctx, m.Event.Metadata, sendName, trace.SpanKindClient, ofDelivery(m.Target.Queue, m.Claimed)...)
	m.Trace = tracing.In(ctx)
	result := send(m)
	if result.Status != 0 {
		span.SetAttributes(tracing.Status.Int(result.Status))
	}
	tracing.End(span, result.Outcome.String(), result.Error != "")
	return result
}

// Claimed marks the moment at which deliveries go to a worker over HTTP. The spans cannot last until the worker settles
// them, since it may do that at another replica.
func Claimed(ctx context.Context, tracer tracing.Tracer, queue string, claimed []storage.Claimed) {
	if !tracer.On() {
		return
	}
	for _, c := range claimed {
		_, span := tracer.Continue(ctx, c.Event.Metadata, claimName, trace.SpanKindConsumer, ofDelivery(queue, c)...)
		span.End()
	}
}

// ClaimedBatch is Claimed for a consumer's events.
func ClaimedBatch(ctx context.Context, tracer tracing.Tracer, consumer string, batch storage.Batch) {
	if !tracer.On() {
		return
	}
	for _, span := range startEach(ctx, tracer, claimName, consumer, batch) {
		span.End()
	}
}

// Handler returns a handler that runs within its attempt's span.
func Handler(tracer tracing.Tracer, queue string, handler worker.Handler) worker.Handler {
	if !tracer.On() || handler == nil {
		return handler
	}
	return func(ctx context.Context, c storage.Claimed) error {
		ctx, span := tracer.Continue(ctx, c.Event.Metadata, processName, trace.SpanKindConsumer, ofDelivery(queue, c)...)
		return process(ctx, []trace.Span{span}, func() error { return handler(ctx, c) })
	}
}

// BatchHandler returns a handler whose run is a span in the trace of each of its events. None of them is the handler's
// own, since a batch belongs to no one trace.
func BatchHandler(tracer tracing.Tracer, consumer string, handler worker.BatchHandler) worker.BatchHandler {
	if !tracer.On() || handler == nil {
		return handler
	}
	return func(ctx context.Context, batch storage.Batch) error {
		return process(ctx, startEach(ctx, tracer, processName, consumer, batch), func() error { return handler(ctx, batch) })
	}
}

// process runs a handler, and ends its spans even if it panics.
func process(ctx context.Context, spans []trace.Span, run func() error) error {
	outcome, failed := "panicked", true
	defer func() {
		for _, span := range spans {
			tracing.End(span, outcome, failed)
		}
	}()
	err := run()
	outcome, failed = workloop.Describe(ctx, err)
	return err
}

func startEach(ctx context.Context, tracer tracing.Tracer, name, consumer string, batch storage.Batch) []trace.Span {
	spans := make([]trace.Span, len(batch.Events))
	for i, event := range batch.Events {
		attributes := append(ofAttempt(event, batch.Attempt), tracing.Consumer.String(consumer))
		_, spans[i] = tracer.Continue(ctx, event.Metadata, name, trace.SpanKindConsumer, attributes...)
	}
	return spans
}

func ofDelivery(queue string, c storage.Claimed) []attribute.KeyValue {
	return append(ofAttempt(c.Event, c.Attempt),
		tracing.Queue.String(queue), tracing.DeliveryID.String(c.Lease.DeliveryID.String()))
}

func ofAttempt(event storage.Event, attempt int) []attribute.KeyValue {
	return []attribute.KeyValue{
		tracing.EventID.String(event.ID.String()), tracing.EventType.String(event.Type), tracing.Attempt.Int(attempt),
	}
}
