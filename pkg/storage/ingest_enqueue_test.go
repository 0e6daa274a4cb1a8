package storage_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestEventComesBackWithAllThatItWasGiven(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		receipt := f.Put(storage.NewEvent{
			Type: "mail.send 😀", Key: "k'1", Subject: `user/\7`, ContentType: "text/plain",
			Metadata: json.RawMessage(`{"trace": 1}`), Payload: []byte("hello"),
		})
		claimed := f.TakeOne()
		require.WithinDuration(t, time.Now(), claimed.Event.CreatedAt, 5*time.Minute, "no time zone shifts it")
		require.Equal(t, storage.Event{
			ID: receipt.EventID, Type: "mail.send 😀", Key: "k'1", Subject: `user/\7`, Source: queue, ContentType: "text/plain",
			Metadata: json.RawMessage(`{"trace": 1}`), Payload: []byte("hello"), CreatedAt: claimed.Event.CreatedAt,
		}, claimed.Event)

		stored, err := f.GetEvent(t.Context(), receipt.EventID)
		require.NoError(t, err)
		require.Equal(t, claimed.Event, stored)
	})
}

func TestPayloadsComeBackByteForByte(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		everyByte := make([]byte, 256)
		for i := range everyByte {
			everyByte[i] = byte(i)
		}
		payloads := append(slices.Collect(maps.Values(fixture.AwkwardBodies)), strings.Repeat(string(everyByte), 8192))
		f.Add(payloads...)
		require.True(t, slices.Equal(payloads, fixture.Payloads(f.Take(100))), "in a batch")
		for _, payload := range payloads {
			f.Add(payload)
		}
		require.True(t, slices.Equal(payloads, fixture.Payloads(f.Take(100))), "one by one")
	})
}

// The value is from Python: sha256(b"".join(len(p).to_bytes(8, "big") + p for p in [b"source", b"jobs", b"order-1"])).
func TestKeyedIDIsPinned(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		require.Equal(t, "06182a6d-a771-fa56-0e7e-cc382efb1a92", f.Put(storage.NewEvent{Key: "order-1"}).EventID.String())
		require.EqualValues(t, 7, f.Put(storage.NewEvent{}).EventID[6]>>4, "without a key it is a UUIDv7")
	})
}

func TestRepeatedKeyIsADuplicateAndTheFirstPayloadStays(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		first := f.Put(storage.NewEvent{Key: "a", Payload: []byte("first")})
		require.False(t, first.Duplicate)
		receipts, err := f.EnqueueMany(t.Context(), queue, []storage.NewEvent{
			{Key: "b", Payload: []byte("second")}, {Key: "a", Payload: []byte("again")}, {Key: "b", Payload: []byte("again")},
		})
		require.NoError(t, err)
		require.Equal(t, []storage.Receipt{
			{EventID: receipts[0].EventID}, {EventID: first.EventID, Duplicate: true}, {EventID: receipts[0].EventID, Duplicate: true},
		}, receipts)

		claimed := f.Take(10)
		require.Equal(t, []string{"first", "second"}, fixture.Payloads(claimed))
		require.NoError(t, f.Complete(t.Context(), claimed[0].Lease))
		_, err = f.Cancel(t.Context(), claimed[1].Lease.DeliveryID)
		require.NoError(t, err)
		require.True(t, f.Put(storage.NewEvent{Key: "a"}).Duplicate)
		require.True(t, f.Put(storage.NewEvent{Key: "b"}).Duplicate)
		require.Empty(t, f.Take(10), "neither a completed nor a cancelled event runs again")
	})
}

func TestKeysAndNamesCompareByteForByte(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for _, key := range []string{"key", "KEY", "key ", "kéy"} {
			require.False(t, f.Put(storage.NewEvent{Key: key}).Duplicate, key)
		}
		_, err := f.Enqueue(t.Context(), "JOBS", storage.NewEvent{})
		require.ErrorIs(t, err, storage.ErrNotFound)

		_, err = f.DeclareQueue(t.Context(), "JOBS", storage.QueueOptions{})
		require.NoError(t, err)
		receipt, err := f.Enqueue(t.Context(), "JOBS", storage.NewEvent{Key: "key"})
		require.NoError(t, err)
		require.False(t, receipt.Duplicate, "a key belongs to its queue")
	})
}

func TestRepeatOfADeadEventQueuesItAgainOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		dead := f.Dead(storage.NewEvent{Key: "a", Payload: []byte("first")})

		receipt := f.Put(storage.NewEvent{Key: "a"})
		require.Equal(t, storage.Receipt{EventID: f.Get(dead).EventID, Duplicate: true, Requeued: true}, receipt)
		require.False(t, f.Put(storage.NewEvent{Key: "a"}).Requeued)

		again := f.TakeOne()
		require.Equal(t, "first", string(again.Event.Payload))
		require.Equal(t, 1, again.Attempt)
		require.Equal(t, again.Lease.DeliveryID, f.Get(dead).ReplayedBy)
		require.Empty(t, f.List(storage.Dead))
	})
}

func TestDelayedJobWaitsItsTime(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Put(storage.NewEvent{Delay: time.Hour})
		waiting := f.List(storage.Scheduled)[0]
		require.Equal(t, time.Hour, waiting.DueAt.Sub(waiting.CreatedAt))
		f.Advance(50 * time.Minute)
		require.Empty(t, f.Take(1))
		f.Advance(10 * time.Minute)
		require.Equal(t, 1, f.TakeOne().Attempt)
	})
}

func TestJobInTheCallersTransactionExistsOnlyIfThatCommits(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		tx := f.DB.Begin(t)
		_, err := f.EnqueueTx(t.Context(), storage.SQLTx(tx), queue, storage.NewEvent{Key: "a", Payload: []byte("rolled back")})
		require.NoError(t, err)
		require.NoError(t, tx.Rollback())
		require.Zero(t, f.DB.Count(t, "waybill_events"))

		tx = f.DB.Begin(t)
		_, err = f.EnqueueTx(t.Context(), storage.SQLTx(tx), queue, storage.NewEvent{Key: "bad\x00"})
		require.ErrorIs(t, err, storage.ErrInvalid)
		_, err = f.EnqueueTx(t.Context(), storage.SQLTx(tx), "no\x00such", storage.NewEvent{})
		require.ErrorIs(t, err, storage.ErrNotFound)
		for _, duplicate := range []bool{false, true} {
			receipt, err := f.EnqueueTx(t.Context(), storage.SQLTx(tx), queue, storage.NewEvent{Key: "a", Payload: []byte("committed")})
			require.NoError(t, err, "the transaction is still usable")
			require.Equal(t, duplicate, receipt.Duplicate)
		}
		require.Empty(t, f.List(""))
		require.NoError(t, tx.Commit())
		require.Equal(t, "committed", string(f.TakeOne().Event.Payload))
	})
}

func TestInvalidJobIsRefusedByName(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{MaxPayload: 10})
		for want, event := range map[string]storage.NewEvent{
			"the key is 256 bytes long; the limit is 255": {Key: strings.Repeat("k", 256)},
			"the type is not valid UTF-8":                 {Type: "\xff"},
			"the subject contains a NUL":                  {Subject: "a\x00"},
			"the content type is 300 bytes":               {ContentType: strings.Repeat("c", 300)},
			"the metadata is not a JSON object":           {Metadata: json.RawMessage(`[1]`)},
			"the delay is -1s":                            {Delay: -time.Second},
			"the payload is 11 bytes; the limit is 10":    {Payload: make([]byte, 11)},
		} {
			_, err := f.EnqueueMany(t.Context(), queue, []storage.NewEvent{{}, event})
			require.ErrorIs(t, err, storage.ErrInvalid)
			require.ErrorContains(t, err, "event 1: "+want)
		}
		_, err := f.EnqueueMany(t.Context(), queue, make([]storage.NewEvent, 1001))
		require.ErrorContains(t, err, "from 1 to 1000")
		require.Empty(t, f.List(""), "a batch is all or none")

		longest := storage.NewEvent{Key: strings.Repeat("k", 255), Type: strings.Repeat("t", 255), Subject: strings.Repeat("😀", 256), Payload: make([]byte, 10)}
		f.Put(longest)
		require.Equal(t, longest.Subject, f.TakeOne().Event.Subject)
	})
}
