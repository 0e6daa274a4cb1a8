package storage_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

var onServers = []database.Dialect{database.MySQL, database.Postgres}

// emitDirectly emits as a lone caller in a process that relays, and reports whether that left nothing staged.
func emitDirectly(t *testing.T, f *fixture.Fixture, events ...waybill.OutboxEvent) (ids []waybill.EventID, wasDirect bool) {
	t.Helper()
	defer storage.UpkeepOf(f.Store).RelayOwnEmits()()
	storage.ForgetEmits(f.Store)
	ids, err := f.Emit(t.Context(), events...)
	require.NoError(t, err)
	return ids, f.DB.Count(t, "waybill_outbox") == 0
}

// mustEmitDirectly tries again if a busy machine has made the pass give up. The events need keys for that.
func mustEmitDirectly(t *testing.T, f *fixture.Fixture, events ...waybill.OutboxEvent) (ids []waybill.EventID) {
	t.Helper()
	dbtest.Eventually(t, "an emit makes a direct pass", func() (wasDirect bool) {
		f.DB.Exec(t, "DELETE FROM waybill_outbox")
		ids, wasDirect = emitDirectly(t, f, events...)
		return wasDirect
	})
	return ids
}

func typesInLog(t *testing.T, f *fixture.Fixture) []string {
	t.Helper()
	require.NoError(t, storage.UpkeepOf(f.Store).Relay(t.Context()))
	types, err := database.QueryAll(t.Context(), f.DB.SQL, func(s *string) []any { return []any{s} },
		"SELECT type FROM waybill_events ORDER BY position")
	require.NoError(t, err)
	return types
}

func TestDirectPassStoresWhatTheRelayWouldAndDropsRepeats(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Subscribe(waybill.SubscriptionOptions{AllTenants: true})
		samples := []waybill.OutboxEvent{{Type: "bare"}, {Type: "empty", Payload: []byte{}}, {Type: "bytes", Payload: []byte{0xff}}, {
			Type: "full", Payload: []byte(`{"a": 1}`), Tenant: "t", Subject: "s", Source: "/here", Actor: "me",
			Metadata: json.RawMessage(`{"b": 2}`), OccurredAt: time.UnixMicro(1_700_000_000_123_456), ContentType: "x/y",
		}}
		keyed := func(prefix string) []waybill.OutboxEvent {
			return slicex.Map(samples, func(e waybill.OutboxEvent) waybill.OutboxEvent {
				e.Key = prefix + e.Type
				return e
			})
		}
		direct := mustEmitDirectly(t, f, slices.Concat(keyed("direct"), keyed("direct"))...)
		require.Equal(t, direct[:len(samples)], mustEmitDirectly(t, f, keyed("direct")...))
		staged, err := f.Emit(t.Context(), keyed("staged")...)
		require.NoError(t, err)

		for i := range samples {
			want, err := f.GetEvent(t.Context(), staged[i])
			require.NoError(t, err)
			got, err := f.GetEvent(t.Context(), direct[i])
			require.NoError(t, err)
			require.EqualValues(t, i+1, got.Position)
			want.ID, want.Key, want.Position, want.CreatedAt = got.ID, got.Key, got.Position, got.CreatedAt
			require.Equal(t, want, got)
		}
		require.Equal(t, 2*len(samples), f.DB.Count(t, "waybill_deliveries d JOIN waybill_events e ON e.id = d.event_id AND e.size = d.event_size"))
	})
}

func TestEmitNeverOvertakesOneThatIsStaged(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Subscribe(waybill.SubscriptionOptions{})
		f.DB.Exec(t, "INSERT INTO waybill_outbox (type) VALUES ('first')")
		_, wasDirect := emitDirectly(t, f, waybill.OutboxEvent{Type: "second"})
		require.False(t, wasDirect)
		require.Equal(t, []string{"first", "second"}, typesInLog(t, f))
	})
}

func TestEmitIsStagedInsteadOfWaitingForALock(t *testing.T) {
	fixture.Installed.On(t, onServers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		f.Subscribe(waybill.SubscriptionOptions{QueueOptions: waybill.QueueOptions{Mode: waybill.Ordered}})
		f.Publish(waybill.OutboxEvent{Type: "start", Subject: "s"})
		want := []string{"start"}
		for name, lock := range map[string]string{
			"head":    "SELECT 1 FROM waybill_meta WHERE name = 'log_head' FOR UPDATE",
			"subject": "SELECT 1 FROM waybill_subjects FOR UPDATE",
			"table":   db.Pick("LOCK TABLES waybill_deliveries READ", "LOCK TABLE waybill_deliveries IN SHARE MODE", ""),
		} {
			holder := db.Direct(t).Begin(t)
			_, err := holder.ExecContext(t.Context(), lock)
			require.NoError(t, err)
			event := waybill.OutboxEvent{Type: name}
			if name == "subject" {
				event.Subject = "s"
			}
			_, wasDirect := emitDirectly(t, f, event)
			require.False(t, wasDirect, name)
			_, err = holder.ExecContext(t.Context(), db.Pick("UNLOCK TABLES", "SELECT 1", ""))
			require.NoError(t, err)
			require.NoError(t, holder.Rollback())

			want = append(want, name)
			require.Equal(t, want, typesInLog(t, f), "each is there once, even if the pass that was given up has committed")
		}
	})
}
