package storage_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestTransactionThatCommitsDuringABacklogKeepsItsOrder(t *testing.T) {
	fixture.Installed.On(t, rowLocking, func(t *testing.T, db *dbtest.DB) {
		f, tx := fixture.New(t, db, db.URL, waybill.Options{}), db.Begin(t)
		emitLate := func(eventType string) {
			_, err := f.EmitTx(t.Context(), waybill.SQLTx(tx), waybill.OutboxEvent{Type: eventType})
			require.NoError(t, err)
		}
		emit := func(n int) {
			_, err := f.Emit(t.Context(), slices.Repeat([]waybill.OutboxEvent{{Type: "backlog"}}, n)...)
			require.NoError(t, err)
		}
		emitLate("late.first")
		emit(storage.MaxBatch)
		emit(storage.MaxBatch)
		emit(1)
		emitLate("late.second") // Its id is among those that the relay has yet to reach, and the first's is not.
		emit(1)
		for range 2 {
			require.NoError(t, storage.UpkeepOf(f.Store).Relay(t.Context()))
		}
		require.Equal(t, 2, db.Count(t, "waybill_outbox"))
		require.NoError(t, tx.Commit())

		late := f.History(waybill.EventFilter{Type: "late.*"})
		require.Equal(t, []string{"late.first", "late.second"}, fixture.Types(late))
		require.EqualValues(t, 2*storage.MaxBatch+4, late[1].Position)
	})
}
