package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
)

const deadLetters = 1_000_000

// benchReplay interrupts a bulk replay halfway, in the middle of a batch, and then repeats it.
func benchReplay(ctx context.Context, dialect database.Dialect) error {
	return withTable(ctx, dialect, func(t *table) error {
		if err := t.fill(ctx, waybill.Dead, deadLetters); err != nil {
			return err
		}
		start := time.Now()
		half, interrupt := context.WithCancel(ctx)
		defer interrupt()
		_, err := t.client.ReplayDeadLetters(half, queue, waybill.ReplayOptions{OnProgress: func(p waybill.Progress) {
			if p.Queued == deadLetters/2 {
				time.AfterFunc(10*time.Millisecond, interrupt)
			}
		}})
		if !errors.Is(err, context.Canceled) {
			return errors.Join(errors.New("it was not interrupted"), err)
		}
		if _, err := t.client.ReplayDeadLetters(ctx, queue, waybill.ReplayOptions{}); err != nil {
			return err
		}
		took := time.Since(start)

		var pending, events, marked int
		const query = `SELECT count(*), count(DISTINCT event_id), (SELECT count(*) FROM waybill_deliveries WHERE replayed_by IS NOT NULL)
			FROM waybill_deliveries WHERE state = 'pending'`
		if err := t.db.SQL.QueryRowContext(ctx, query).Scan(&pending, &events, &marked); err != nil {
			return err
		}
		fmt.Printf("%-8s replay of 1,000,000 dead letters, interrupted and repeated: %.0f s, %d queued for %d events, target each once: %s\n",
			dialect, took.Seconds(), pending, events, verdict(pending == deadLetters && events == deadLetters && marked == deadLetters))
		return nil
	})
}
