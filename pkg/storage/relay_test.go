package storage_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestEmittedEventComesBackWithAllThatItWasGiven(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		at := time.Date(2100, 1, 2, 3, 4, 5, 678901000, time.UTC)
		ids, err := f.Emit(t.Context(), outbox.Event{
			Type: "invoice.paid", Tenant: "acme", Subject: "invoices/7", Key: "k", Source: "/shop", Actor: "ann", OccurredAt: at,
			ContentType: "text/csv", Metadata: json.RawMessage(`{"v": 2}`), Payload: []byte("a,b"),
		}, outbox.Event{Type: "bare"}, outbox.Event{Type: "empty", Payload: []byte{}})
		require.NoError(t, err)

		found, err := f.FindEvent(t.Context(), storage.EventKey{Tenant: "acme", Key: "k"})
		require.NoError(t, err)
		require.Equal(t, []storage.Event{
			{
				ID: ids[0], Position: 1, Type: "invoice.paid", Tenant: "acme", Subject: "invoices/7", Key: "k", Source: "/shop", Actor: "ann", OccurredAt: at,
				ContentType: "text/csv", Metadata: json.RawMessage(`{"v": 2}`), Payload: []byte("a,b"), CreatedAt: found.CreatedAt,
			},
			{ID: ids[1], Position: 2, Type: "bare", ContentType: "application/json", Payload: []byte("{}"), CreatedAt: found.CreatedAt},
			{ID: ids[2], Position: 3, Type: "empty", Payload: []byte{}, CreatedAt: found.CreatedAt},
		}, f.History(storage.EventFilter{}))
		require.Zero(t, f.DB.Count(t, "waybill_outbox"))
	})
}

func TestOutboxPayloadsComeBackByteForByteWhateverTheirSize(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		payloads := append(slices.Collect(maps.Values(fixture.AwkwardBodies)), slices.Repeat([]string{strings.Repeat("\x00", units.MiB)}, 10)...)
		_, err := f.Emit(t.Context(), slicex.Map(payloads, func(p string) outbox.Event { return outbox.Event{Type: "t", Payload: []byte(p)} })...)
		require.NoError(t, err)
		require.True(t, slices.Equal(payloads, slicex.Map(f.History(storage.EventFilter{}), func(e storage.Event) string { return string(e.Payload) })))
	})
}

func TestPlainInsertEmits(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, `INSERT INTO waybill_outbox (type, payload) VALUES ('invoice.paid', '{"id": 42}')`)
		f.DB.Exec(t, `INSERT INTO waybill_outbox (type) VALUES ('bare')`)
		f.DB.Exec(t, `INSERT INTO waybill_outbox (type, payload) VALUES ('text', ?)`, `C:\é😀`)
		f.DB.Exec(t, `INSERT INTO waybill_outbox (type, payload_bytes) VALUES ('binary', ?)`, []byte{0, 255})
		f.DB.Exec(t, `INSERT INTO waybill_outbox (type, tenant, subject, idempotency_key, source, actor, occurred_at, metadata, content_type)
			VALUES ('full', 'acme', 's', 'k', 'src', 'ann', '2026-03-04 05:06:07.25+02:00', '{"v":1}', 'x/y')`)

		events := f.History(storage.EventFilter{})
		require.Equal(t, []string{`application/json {"id": 42}`, `application/json {}`, `text/plain; charset=utf-8 C:\é😀`, "application/octet-stream \x00\xff", "x/y {}"},
			slicex.Map(events, func(e storage.Event) string { return e.ContentType + " " + string(e.Payload) }))
		e := events[4]
		require.Equal(t, []string{"acme", "s", "src", "ann", `{"v":1}`, "2026-03-04T03:06:07.25Z"},
			[]string{e.Tenant, e.Subject, e.Source, e.Actor, string(e.Metadata), e.OccurredAt.Format(time.RFC3339Nano)})

		ids, err := f.Emit(t.Context(), outbox.Event{Type: "repeat", Tenant: "acme", Key: "k"})
		require.NoError(t, err)
		require.Equal(t, e.ID, ids[0], "SQL and Go derive one id")
	})
}

func TestSQLiteTakesATimeAsItsDriversWriteOne(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		at := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
		forms := []any{at.In(time.FixedZone("X", -3600)), at.Unix(), "2026-03-04T05:06:07Z", "2026-03-04 05:06:07", "2026-03-04T07:06:07.000+0200"}
		for _, form := range forms {
			db.Exec(t, `INSERT INTO waybill_outbox (type, occurred_at) VALUES ('t', ?)`, form)
		}
		require.Equal(t, slices.Repeat([]time.Time{at}, len(forms)), slicex.Map(f.History(storage.EventFilter{}), func(e storage.Event) time.Time { return e.OccurredAt }))
	})
}

func TestMalformedStagedRowIsSetAsideAndStopsNothing(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{MaxOutboxPayload: 100})
		cases := []struct {
			columns string
			values  []any
			reason  string
		}{
			{"type", []any{""}, "has no type"},
			{"type", []any{strings.Repeat("é", 200)}, "the type is 400 bytes long"},
			{"type, idempotency_key", []any{"t", strings.Repeat("k", 5000)}, "the idempotency key is 5000 bytes"},
			{"type, metadata", []any{"t", "[1]"}, "not a JSON object"},
			{"type, payload, payload_bytes", []any{"t", "{}", []byte("x")}, "both payload and payload_bytes"},
			{"type, payload", []any{"t", strings.Repeat("p", 101)}, "the payload is 101 bytes; the limit is 100"},
			{"type, payload", []any{"t", strings.Repeat("p", 10*units.MiB)}, "the row is 10,485,761 bytes"},
			{"type, occurred_micros", []any{"t", int64(math.MaxInt64)}, "must be from 1 to 9999"},
			{"type, occurred_at", []any{"t", db.Pick("", "infinity", "yesterday")}, "is not a time like"},
			{"type, public_id", []any{"t", []byte{1}}, "not 16 bytes"},
		}
		if db.Dialect == database.MySQL {
			cases = cases[:len(cases)-2] // Its columns cannot hold these.
		}
		for _, c := range cases {
			db.Exec(t, "INSERT INTO waybill_outbox ("+c.columns+") VALUES (?"+strings.Repeat(", ?", len(c.values)-1)+")", c.values...)
			db.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('good')")
		}

		events := f.History(storage.EventFilter{})
		require.Len(t, events, len(cases))
		require.EqualValues(t, len(cases), events[len(events)-1].Position, "there are no gaps")
		rejected, err := f.ListRejected(t.Context(), storage.PageOptions{})
		require.NoError(t, err)
		require.Len(t, rejected.Items, len(cases))
		for i, c := range cases {
			require.Contains(t, rejected.Items[i].Reason, c.reason)
		}
		require.Equal(t, 1, db.Count(t, "waybill_rejected WHERE length(payload) = 10485760"), "nothing is lost")

		require.NoError(t, f.DeleteRejected(t.Context(), rejected.Items[0].ID))
		require.ErrorIs(t, f.DeleteRejected(t.Context(), rejected.Items[0].ID), storage.ErrNotFound)

		_, err = fixture.Open(t, db.URL, waybill.Options{}).Emit(t.Context(), outbox.Event{Type: "large", Payload: make([]byte, units.MiB)})
		require.NoError(t, err)
		require.Len(t, f.History(storage.EventFilter{Type: "large"}), 1, "what an emitter accepted, a stricter relay does too")
	})
}

func TestTimeThatALaxMySQLSessionMangledIsSetAside(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "INSERT IGNORE INTO waybill_outbox (type, occurred_at) VALUES ('zero', '0000-00-00'), ('late', '2040-01-01'), ('good', NULL)")
		require.Equal(t, []string{"good"}, fixture.Types(f.History(storage.EventFilter{})))
		require.Equal(t, 2, db.Count(t, "waybill_rejected WHERE reason LIKE '%is not a time%'"))
	})
}

func TestRepeatedKeyWithinATenantMakesOneEvent(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		events := []outbox.Event{
			{Type: "first", Key: "k"}, {Type: "repeat", Key: "k"}, {Type: "tenant", Key: "k", Tenant: "a"}, {Type: "case", Key: "K"},
			{Type: "split", Tenant: "ak", Key: "k"}, {Type: "cloudevent", Key: "k", KeyPerSource: true, Source: "s"},
		}
		first, err := f.Emit(t.Context(), events...)
		require.NoError(t, err)
		require.Equal(t, first[0], first[1])
		f.History(storage.EventFilter{})
		again, err := f.Emit(t.Context(), events...)
		require.NoError(t, err)
		require.Equal(t, first, again)
		f.Happen("last")

		history := f.History(storage.EventFilter{})
		require.Equal(t, []string{"first", "tenant", "case", "split", "cloudevent", "last"}, fixture.Types(history))
		require.EqualValues(t, 6, history[5].Position)
	})
}

func TestTwoOpenTransactionsWithOneKeyNeitherWaitNorRepeat(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		a, b := db.Begin(t), db.Begin(t)
		first, err := f.EmitTx(t.Context(), storage.SQLTx(a), outbox.Event{Type: "a", Key: "k"})
		require.NoError(t, err)
		second, err := f.EmitTx(t.Context(), storage.SQLTx(b), outbox.Event{Type: "b", Key: "k"})
		require.NoError(t, err)
		require.Equal(t, first, second)

		require.NoError(t, b.Commit())
		require.Len(t, f.History(storage.EventFilter{}), 1)
		require.NoError(t, a.Commit())
		require.Equal(t, []string{"b"}, fixture.Types(f.History(storage.EventFilter{})))
	})
}

func TestOpenTransactionHoldsBackOnlyItsOwnEvent(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Register(storage.ConsumerOptions{})
		f.Happen("before")
		a := f.DB.Begin(t)
		_, err := f.EmitTx(t.Context(), storage.SQLTx(a), outbox.Event{Type: "A"})
		require.NoError(t, err)
		if f.DB.Dialect == database.SQLite { // B has to wait for A, so there is only the order to show.
			require.NoError(t, behind(t, f, a.Commit, func() error { return emitting(t, "B")(f.Client) }))
			require.Equal(t, []string{"before", "A", "B"}, f.Read(10))
			return
		}
		require.NoError(t, emitting(t, "B")(f.Client))
		require.Equal(t, []string{"before", "B"}, f.Read(10))
		require.Empty(t, f.Read(10))
		require.NoError(t, a.Commit())
		require.Equal(t, []string{"A"}, f.Read(10))
	})
}

func emitting(t *testing.T, eventType string) func(*waybill.Client) error {
	return func(c *waybill.Client) error {
		_, err := c.Emit(t.Context(), outbox.Event{Type: eventType})
		return err
	}
}

func relaying(t *testing.T) func(*waybill.Client) error {
	return func(c *waybill.Client) error { return storage.UpkeepOf(c.Store).Relay(t.Context()) }
}

func TestOpenRelayStopsAnotherRelayButNoEmitter(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Happen("0")
		require.NoError(t, emitting(t, "1")(f.Client))
		finish := stall(t, f, relaying(t))

		tx := db.Begin(t)
		_, err := f.EmitTx(t.Context(), storage.SQLTx(tx), outbox.Event{Type: "2"})
		require.NoError(t, errors.Join(err, tx.Commit()))
		require.NoError(t, behind(t, f, finish, func() error { return relaying(t)(f.Client) }))
		require.Equal(t, []string{"0", "1", "2"}, fixture.Types(f.History(storage.EventFilter{})))
	})
}

func TestOpenRelayDoesNotKeepAConsumerFromWhatTheLogHas(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Register(storage.ConsumerOptions{})
		f.Happen("a", "b", "c", "d")
		require.NoError(t, emitting(t, "staged")(f.Client))
		finish := stall(t, f, relaying(t))

		// A claim that waited for the log's head would outlast this.
		ctx, cancel := context.WithTimeout(t.Context(), database.LockWait)
		defer cancel()
		claim := func(most int) storage.Batch {
			batch, err := f.ClaimEvents(ctx, consumer, storage.ClaimOptions{Max: most})
			require.NoError(t, err)
			return batch
		}
		batch := claim(3)
		require.Equal(t, []string{"a", "b", "c"}, fixture.Types(batch.Events))
		require.NoError(t, f.FailEvents(ctx, storage.BatchFailure{Lease: batch.Lease, Permanent: true}))
		for _, want := range []string{"a", "b", "c", "d"} { // A failed batch comes singly. The last claim is one that the log cannot fill.
			batch = claim(100)
			require.Equal(t, []string{want}, fixture.Types(batch.Events))
			require.NoError(t, f.Ack(ctx, batch.Lease, storage.AckOptions{}))
		}
		require.NoError(t, finish())
	})
}

func TestHistoryIsFilteredAndPagedByPosition(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("a job is not history")
		for _, e := range []outbox.Event{
			{Type: "a.x", Subject: "s", Tenant: "t"}, {Type: "a.y", Subject: "S", Tenant: "t"}, {Type: "ab.x", Subject: "s"},
			{Type: "a.x", Subject: "s ", Tenant: "u"}, {Type: "a.x", Subject: "s", Tenant: "u"},
		} {
			f.Advance(time.Hour)
			_, err := f.Emit(t.Context(), e)
			require.NoError(t, err)
			f.History(storage.EventFilter{})
		}
		all := f.History(storage.EventFilter{})
		for want, filter := range map[string]storage.EventFilter{
			"12345": {},
			"135":   {Subject: "s"},
			"12":    {Tenant: "t"},
			"145":   {Type: "a.x"},
			"1245":  {Type: "a.*"},
			"5":     {Subject: "s", Tenant: "u", Type: "a.*"},
			"23":    {Since: all[1].CreatedAt, Until: all[3].CreatedAt},
			"35":    {Subject: "s", Since: all[1].CreatedAt.Add(time.Microsecond)},
			"45":    {PageOptions: storage.PageOptions{Cursor: "3"}},
			"":      {Since: time.Now().Add(time.Hour)},
		} {
			for _, filter.Limit = range []int{1, 2, 100} {
				got := slicex.Map(f.History(filter), func(e storage.Event) string { return fmt.Sprint(e.Position) })
				require.Equal(t, want, strings.Join(got, ""), "%+v", filter)
			}
		}
		_, err := f.ListEvents(t.Context(), storage.EventFilter{Subject: "\x00"})
		require.ErrorIs(t, err, storage.ErrInvalid)
	})
}

// A tablet of Vitess gives no more than 10,000 rows unless it streams them.
func TestOverTenThousandStagedRowsAndDeliveriesOfOneEventAreRead(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		job := f.Put(waybill.NewEvent{})
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('a'), ('a'), ('a')")
		for range 12 { // 12,288 staged rows.
			f.DB.Exec(t, "INSERT INTO waybill_outbox (type) SELECT type FROM waybill_outbox")
		}
		for _, half := range []string{"0", "1"} {
			f.DB.Exec(t, `INSERT INTO waybill_deliveries (queue_id, event_id, state, event_size, created_at, due_at)
				SELECT d.queue_id, d.event_id, 'completed', 0, 0, 0 FROM waybill_deliveries d, waybill_outbox o
				WHERE d.state = 'pending' AND o.id % 2 = `+half)
		}
		for range 2 { // The second pass reads ahead.
			require.NoError(t, storage.UpkeepOf(f.Store).Relay(t.Context()))
		}
		require.Equal(t, 12_288-2000, f.DB.Count(t, "waybill_outbox"))
		status, err := f.GetJob(t.Context(), job.EventID)
		require.NoError(t, err)
		require.Equal(t, waybill.Completed, status.State)
	})
}
