package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
)

type reapCommand struct {
	DryRun bool `help:"Only count what would be removed."`
}

func (r reapCommand) Run(ctx context.Context, call *invocation) (err error) {
	// A mistyped path should not become a new, empty database with nothing to reap.
	if db, err := database.ParseURL(call.DB); err == nil && db.Dialect == database.SQLite {
		if _, err := os.Stat(db.Path); err != nil {
			return fmt.Errorf("there is no database to reap; name one with --db: %w", err)
		}
	}
	call.Client.Schema.VerifyOnly = call.Client.Schema.VerifyOnly || r.DryRun
	client, err := waybill.Open(ctx, call.DB, call.Client)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close()) }()

	results, err := client.Reap(ctx, waybill.ReapOptions{DryRun: r.DryRun})
	heading := "REMOVED"
	if r.DryRun {
		heading = "WOULD REMOVE"
	}
	table := tabwriter.NewWriter(call.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "SWEEP\t%s\n", heading)
	for _, result := range results {
		fmt.Fprintf(table, "%s\t%d\n", result.Sweep, result.Rows)
	}
	return errors.Join(err, table.Flush())
}
