package systemtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// tracedFixture is a client that has an application's provider.
type tracedFixture struct {
	*fixture.Fixture
	app      trace.Tracer
	recorder *tracetest.SpanRecorder
}

func eachTraced(t *testing.T, test func(*testing.T, tracedFixture)) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		recorder := tracetest.NewSpanRecorder()
		provider := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder))
		test(t, tracedFixture{fixture.New(t, db, db.URL, waybill.Options{TracerProvider: provider}), provider.Tracer("app"), recorder})
	})
}

// under describes the ended children of a span, in the order in which they ended.
func (f tracedFixture) under(parent trace.SpanContext) (lines []string, spans []trace.SpanContext) {
	for _, span := range f.recorder.Ended() {
		if span.Parent().SpanID() != parent.SpanID() {
			continue
		}
		words := []string{span.Name()}
		for _, a := range span.Attributes() {
			if a.Key == tracing.Attempt || a.Key == tracing.Outcome {
				words = append(words, fmt.Sprint(a.Value.AsInterface()))
			}
		}
		if status := span.Status(); status.Code == codes.Error {
			words = append(words, "(error: "+status.Description+")")
		}
		lines, spans = append(lines, strings.Join(words, " ")), append(spans, span.SpanContext())
	}
	return lines, spans
}

func TestEachRunOfAHandlerIsASpanInTheTraceThatEnqueuedItsJob(t *testing.T) {
	eachTraced(t, func(t *testing.T, f tracedFixture) {
		f.Declare(waybill.QueueOptions{RetrySchedule: []time.Duration{time.Millisecond, time.Millisecond}})
		ctx, request := f.app.Start(t.Context(), "request")
		tx := f.DB.Begin(t)
		_, err := f.EnqueueTx(ctx, waybill.SQLTx(tx), fixture.Queue, waybill.NewEvent{})
		require.NoError(t, errors.Join(err, tx.Commit()))
		_, err = f.Enqueue(ctx, "missing", waybill.NewEvent{})
		require.Error(t, err)

		loop, _ := f.app.Start(t.Context(), "main")
		loop, stop := context.WithTimeout(loop, dbtest.Patience)
		defer stop()
		var runs atomic.Int32
		require.NoError(t, f.Work(loop, fixture.Queue, func(ctx context.Context, _ waybill.Claimed) error {
			_, own := f.app.Start(ctx, "charge")
			own.End()
			switch runs.Add(1) {
			case 1:
				return waybill.Snooze(0)
			case 2:
				return errors.New("the card was declined")
			case 3:
				panic("the card is nil")
			}
			stop()
			return nil
		}, waybill.WorkOptions{}))

		lines, accepts := f.under(request.SpanContext())
		require.Equal(t, []string{"waybill.enqueue accepted", "waybill.enqueue refused (error: refused)"}, lines)
		lines, attempts := f.under(accepts[0])
		require.Equal(t, []string{
			"waybill.process 1 released", "waybill.process 1 failed (error: failed)",
			"waybill.process 2 panicked (error: panicked)", "waybill.process 3 completed",
		}, lines)
		lines, _ = f.under(attempts[3])
		require.Equal(t, []string{"charge"}, lines)
		require.NotContains(t, fmt.Sprint(tracetest.SpanStubsFromReadOnlySpans(f.recorder.Ended())), "card")
	})
}

func TestConsumersBatchIsASpanInTheTraceOfEachEvent(t *testing.T) {
	eachTraced(t, func(t *testing.T, f tracedFixture) {
		f.Register(waybill.ConsumerOptions{})
		var requests []trace.SpanContext
		for range 2 {
			ctx, request := f.app.Start(t.Context(), "request")
			tx := f.DB.Begin(t)
			_, err := f.EmitTx(ctx, waybill.SQLTx(tx), waybill.OutboxEvent{Type: "a"})
			require.NoError(t, errors.Join(err, tx.Commit()))
			requests = append(requests, request.SpanContext())
		}
		ctx, stop := context.WithTimeout(t.Context(), dbtest.Patience)
		defer stop()
		require.NoError(t, f.Consume(ctx, fixture.Consumer, func(context.Context, waybill.Batch) error {
			stop()
			return nil
		}, waybill.ConsumeOptions{}))

		for _, request := range requests {
			lines, emits := f.under(request)
			require.Equal(t, []string{"waybill.emit accepted"}, lines)
			lines, _ = f.under(emits[0])
			require.Equal(t, []string{"waybill.relay", "waybill.process 1 completed"}, lines)
		}
	})
}

func TestSchedulesJobBeginsATraceAndKeepsItsTick(t *testing.T) {
	eachTraced(t, func(t *testing.T, f tracedFixture) {
		_, err := f.PutSchedule(t.Context(), "nightly", waybill.ScheduleOptions{Cron: "0 3 1 1 *", Queue: fixture.Queue})
		require.NoError(t, err)
		_, err = f.RunSchedule(t.Context(), "nightly")
		require.NoError(t, err)

		lines, roots := f.under(trace.SpanContext{})
		require.Equal(t, []string{"waybill.schedule"}, lines)
		job := f.TakeOne().Event
		require.Equal(t, roots[0].TraceID().String(), tracing.Of(job.Metadata).TraceID())
		tick, _ := job.Tick()
		require.Equal(t, "nightly", tick.Schedule)
	})
}

func TestWithoutAProviderAnEventGetsNoTraceContext(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("job")
		require.Empty(t, f.TakeOne().Event.Metadata)
		f.Happen("a")
		require.Empty(t, f.History(waybill.EventFilter{})[0].Metadata)
	})
}
