package storage_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

type enqueued struct {
	waybill.Receipt
	err error
}

func enqueueInBackground(t *testing.T, f *fixture.Fixture, key string) <-chan enqueued {
	return dbtest.Go(func() enqueued {
		receipt, err := f.Enqueue(t.Context(), queue, waybill.NewEvent{Key: key, Payload: []byte(key)})
		return enqueued{receipt, err}
	})
}

func TestCallersThatShareATransactionEachGetTheirOwnReceipt(t *testing.T) {
	const keys = 40
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		var results []<-chan enqueued
		for i := range 3 * keys {
			results = append(results, enqueueInBackground(t, f, fmt.Sprint(i%keys)))
		}
		keyOf, firsts := map[waybill.EventID]string{}, 0
		for i, result := range results {
			r := dbtest.Receive(t, result)
			require.NoError(t, r.err)
			if !r.Duplicate {
				keyOf[r.EventID], firsts = fmt.Sprint(i%keys), firsts+1
			}
		}
		claimed := f.Take(3 * keys)
		require.Equal(t, []int{keys, keys}, []int{firsts, len(claimed)})
		for _, c := range claimed {
			require.Equal(t, keyOf[c.Event.ID], string(c.Event.Payload))
		}
	})
}

func TestCallerThatWaitsForAKeyHoldsUpNobodyInItsGroup(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f, tx := fixture.New(t, db, db.URL, waybill.Options{}), db.Begin(t)
		for i := range 100 { // On MySQL, whoever waits for a key also holds the gap in the index before it, so that must be narrow.
			f.Put(waybill.NewEvent{Key: fmt.Sprint("neighbour ", i)})
		}
		_, err := f.EnqueueTx(t.Context(), waybill.SQLTx(tx), queue, waybill.NewEvent{Key: "held"})
		require.NoError(t, err)
		var others []<-chan enqueued
		var waiting <-chan enqueued
		for i := range 10 {
			if others = append(others, enqueueInBackground(t, f, fmt.Sprint(i))); i == 5 {
				waiting = enqueueInBackground(t, f, "held")
			}
		}
		for _, other := range others {
			require.NoError(t, dbtest.Receive(t, other).err)
		}
		require.NoError(t, tx.Commit())
		repeat := dbtest.Receive(t, waiting)
		require.NoError(t, repeat.err)
		require.True(t, repeat.Duplicate)
	})
}

func TestEmitBehindALockEndsWithItsContext(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		unlock, err := f.DB.Direct(t).LockTable(t.Context(), "waybill_outbox")
		require.NoError(t, err)
		defer unlock()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err = f.Emit(ctx, waybill.OutboxEvent{Type: "a"})
		require.ErrorIs(t, err, context.DeadlineExceeded, "and not the server's lock timeout")
		require.ErrorIs(t, err, waybill.ErrUnavailable)
	})
}
