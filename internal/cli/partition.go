package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/move"
)

type partitionCommand struct {
	Partitions     int  `placeholder:"N" help:"How many partitions to make: a power of two, up to 256."`
	DryRun         bool `help:"Only list what stands in the way. Waybill may be running."`
	KeepOutboxOpen bool `help:"Let applications go on staging events. Run the command again without this to finish."`
	Undo           bool `help:"Instead, drop the partitions' tables from this database, and open it again."`
}

func (partitionCommand) Help() string {
	return "It is the first half of a move to a sharded keyspace, and Vitess's MoveTables is the second: see " +
		"docs/move-to-shards.md. Stop Waybill first, since this closes the database to it. It is safe to interrupt and to repeat."
}

func (c partitionCommand) Run(ctx context.Context, call *invocation) error {
	switch {
	case c.Undo && c != partitionCommand{Undo: true}:
		return errors.New("--undo goes with no other flag")
	case !c.Undo && c.Partitions == 0:
		return errors.New("say how many partitions to make, with --partitions")
	}
	db, err := call.openExisting(ctx, database.SchemaConnections)
	if err != nil {
		return err
	}
	defer db.Close()
	if c.Undo {
		err = undoPartitions(ctx, call, db)
	} else {
		err = c.sort(ctx, call, db)
	}
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

func undoPartitions(ctx context.Context, call *invocation, db *database.DB) error {
	if err := move.Undo(ctx, db); err != nil {
		return err
	}
	if call.json {
		return writeJSON(call.stdout, map[string]bool{"undone": true})
	}
	return call.writeLine("The partitions' tables are gone, and the database is open again.")
}

func (c partitionCommand) sort(ctx context.Context, call *invocation, db *database.DB) error {
	options := move.Options{Partitions: c.Partitions, KeepOutboxOpen: c.KeepOutboxOpen, OnProgress: logProgress(ctx, call)}
	if key := call.Client.SecretKey; key != "" {
		options.SecretKeys = slices.Concat([]string{key}, call.Client.ExtraSecretKeys)
	}
	if c.DryRun {
		return rehearsePartitions(ctx, call, db, options)
	}
	counts, err := move.Run(ctx, db, options)
	if err != nil {
		return err
	}
	toMove := move.TablesToMove(counts)
	if call.json {
		return writeJSON(call.stdout, sortedDatabase{!c.KeepOutboxOpen, counts, toMove})
	}
	for _, count := range counts {
		fmt.Fprintf(call.stdout, "%-14s %10d rows; in the partitions %v\n", count.Table, count.Rows, count.Partitions)
	}
	fmt.Fprintln(call.stdout, "Tables to move:", strings.Join(toMove, ","))
	ending := "The counts agree. The outbox is closed, and the partitions are ready."
	if c.KeepOutboxOpen {
		ending = "The counts agree. Waybill cannot start on the partitions until you run this again without --keep-outbox-open."
	}
	return call.writeLine(ending)
}

type sortedDatabase struct {
	Finished     bool         `json:"finished"`
	Counts       []move.Count `json:"counts"`
	TablesToMove []string     `json:"tables_to_move"`
}

func rehearsePartitions(ctx context.Context, call *invocation, db *database.DB, options move.Options) error {
	warnings, err := move.Check(ctx, db, options)
	if err != nil {
		return err
	}
	if call.json {
		return writeJSON(call.stdout, map[string][]string{"warnings": append([]string{}, warnings...)})
	}
	for _, warning := range warnings {
		call.log.WarnContext(ctx, warning)
	}
	return call.writeLine("Nothing stands in the way.")
}

// logProgress logs the end of each step, and a line every few seconds in between.
func logProgress(ctx context.Context, call *invocation) func(move.Progress) {
	last := time.Now()
	return func(p move.Progress) {
		if p.Done == p.Total || time.Since(last) > 5*time.Second {
			call.log.InfoContext(ctx, "sorting into partitions", "step", p.Step, "done", p.Done, "of", p.Total)
			last = time.Now()
		}
	}
}
