package storage_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestRetryEndsOneWaitAndRefusesAFinishedDelivery(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, lease := t.Context(), f.Held()
		delivery, err := f.Retry(ctx, lease.DeliveryID)
		require.NoError(t, err)
		require.Equal(t, storage.Leased, delivery.State)
		require.NoError(t, f.Fail(ctx, storage.Failure{Lease: lease, RetryIn: new(time.Hour)}))
		_, err = forTenant(t, f, "acme").Retry(ctx, lease.DeliveryID)
		require.ErrorIs(t, err, storage.ErrNotFound)
		require.Empty(t, f.Take(1))

		delivery, err = f.Retry(ctx, lease.DeliveryID)
		require.NoError(t, err)
		require.Equal(t, storage.Pending, delivery.State)
		again := f.TakeOne()
		require.Equal(t, 2, again.Attempt)
		require.NoError(t, f.Complete(ctx, again.Lease))
		_, err = f.Retry(ctx, lease.DeliveryID)
		require.ErrorIs(t, err, storage.ErrConflict)
	})
}

func TestRetryQueueTakesEveryFailedDeliveryAndLeavesTheDelayed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Put(storage.NewEvent{Delay: time.Hour})
		require.Zero(t, retryQueue(t, f, queue))
		f.Add(numbers(1000)...)
		f.Add("one more than a batch")
		f.DB.Exec(t, "UPDATE waybill_deliveries SET state = 'scheduled', attempts = 1, due_at = due_at + 3600000000 WHERE state = 'pending'")
		require.EqualValues(t, 1001, retryQueue(t, f, queue))
		require.Len(t, f.List(storage.Scheduled), 1)
	})
}

func TestRetryEndsTheHoldThatAReceiverAskedFor(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		s, acme, busy := endpointOf(f, "acme", ""), forTenant(t, f, "acme"), refused
		busy.Hold, busy.RetryAfter = time.Hour, time.Hour
		forAcme(f, "a")
		answerAll(t, f, busy)
		_, err := acme.Retry(t.Context(), f.In(s.ID, "")[0].ID)
		require.NoError(t, err)
		require.Len(t, answerAll(t, f, busy), 1)
		require.EqualValues(t, 1, retryQueue(t, f, s.ID))
		require.Len(t, answerAll(t, f, accepted), 1)
		require.Empty(t, f.Subscription(s.ID).Queue.HeldReason)

		rate, err := acme.SuccessRate(t.Context(), s.ID)
		require.NoError(t, err)
		require.Equal(t, storage.SuccessRate{Requests: 3, Succeeded: 1}, rate)
		_, err = forTenant(t, f, "other").SuccessRate(t.Context(), s.ID)
		require.ErrorIs(t, err, storage.ErrNotFound)
	})
}
