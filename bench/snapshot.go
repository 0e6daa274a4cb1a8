package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
)

const (
	snapshotTarget = 0.5
	snapshotEvents = 500_000
)

// benchSnapshot holds a transaction open, as a report or a dump would. No old version of a row can be removed meanwhile.
func benchSnapshot(ctx context.Context, dialect database.Dialect) error {
	for _, c := range []contest{work, sendBatches} {
		var rate [2]float64
		for held := range rate {
			err := withTable(ctx, dialect, func(t *table) error {
				if held == 1 {
					tx, err := t.db.SQL.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
					if err != nil {
						return err
					}
					defer tx.Rollback() //nolint:errcheck // It has only read.
					if _, err := tx.ExecContext(ctx, "SELECT 1"); err != nil {
						return err
					}
				}
				result, err := c.waybill(t, ctx, snapshotEvents)
				rate[held] = result.Rate()
				return err
			})
			if err != nil {
				return err
			}
		}
		ratio := rate[1] / rate[0]
		fmt.Printf("%-8s %s, 500,000 of them, with an old snapshot held: %.0f a second against %.0f, ratio %.2f, target %.1f: %s\n",
			dialect, c.name, rate[1], rate[0], ratio, snapshotTarget, verdict(ratio >= snapshotTarget))
	}
	return nil
}
