package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/outbox"
)

const (
	emitTarget  = 1.2
	emitSamples = 3000
)

// benchEmit times one statement of an application's transaction, without the commit, which would hide any difference.
// The bare INSERT puts the same 1 KiB into a table that has nothing else but a generated key.
func benchEmit(ctx context.Context, dialect database.Dialect) {
	t := newTable(ctx, dialect)
	defer t.drop(ctx)
	insert := t.createBare(ctx)
	emitter := must(outbox.New(outbox.Options{Dialect: outbox.Dialect(dialect)}))
	ways := []func(*sql.Tx){
		func(tx *sql.Tx) { must(tx.ExecContext(ctx, insert, kibibyteEvent.Payload)) },
		func(tx *sql.Tx) { must(emitter.Emit(ctx, tx, kibibyteEvent)) },
		func(tx *sql.Tx) { must(t.client.EmitTx(ctx, waybill.SQLTx(tx), kibibyteEvent)) },
	}
	medians := takeTurns(emitSamples, ways, func(way func(*sql.Tx)) time.Duration {
		tx := must(t.db.SQL.BeginTx(ctx, nil))
		defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
		began := time.Now()
		way(tx)
		took := time.Since(began)
		check(tx.Commit())
		return took
	})
	for i, name := range []string{"outbox.Emit", "EmitTx"} {
		bare, took := medians[0], medians[i+1]
		report(dialect, "%s in a transaction: %.3f ms against %.3f ms for a bare INSERT, %s",
			name, ms(took), ms(bare), atMost(took, bare, emitTarget))
	}
}
