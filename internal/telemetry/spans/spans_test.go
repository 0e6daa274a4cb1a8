package spans

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestAttemptsAllocateNothingWhileTracingIsOff(t *testing.T) {
	ctx, off, calls := t.Context(), tracing.New(nil), 0
	claimed, batch := make([]storage.Claimed, 3), storage.Batch{Events: make([]storage.Event, 3)}
	handler := Handler(off, "jobs", func(context.Context, storage.Claimed) error {
		calls++
		return nil
	})
	require.Zero(t, testing.AllocsPerRun(99, func() {
		Claimed(ctx, off, "jobs", claimed)
		ClaimedBatch(ctx, off, "billing", batch)
		_ = handler(ctx, claimed[0])
		Send(ctx, off, destination.Message{}, func(destination.Message) destination.Result {
			calls++
			return destination.Result{}
		})
	}))
	require.Equal(t, 200, calls) // It runs once more, to warm up.
}
