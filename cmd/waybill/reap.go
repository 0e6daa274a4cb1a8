package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/waybillhq/waybill"
)

type reapCommand struct {
	DryRun bool `help:"Only count what would be removed."`
}

func (r reapCommand) Run(ctx context.Context, call *invocation) error {
	if err := call.checkDatabaseExists(); err != nil {
		return err
	}
	call.Client.Schema.VerifyOnly = call.Client.Schema.VerifyOnly || r.DryRun
	client, err := waybill.Open(ctx, call.DB, call.Client)
	if err != nil {
		return err
	}
	defer client.Close()

	results, err := client.Reap(ctx, waybill.ReapOptions{DryRun: r.DryRun})
	heading := "REMOVED"
	if r.DryRun {
		heading = "WOULD REMOVE"
	}
	table := tabwriter.NewWriter(call.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "SWEEP\t%s\n", heading)
	for _, result := range results {
		if result.WaitingFor == "" {
			fmt.Fprintf(table, "%s\t%d\n", result.Sweep, result.Rows)
		} else {
			fmt.Fprintf(table, "%s\twaiting for index %s\n", result.Sweep, result.WaitingFor)
			err = cmp.Or(err, errors.New("a sweep did not run, because an index is missing; see waybill schema plan"))
		}
	}
	return errors.Join(err, table.Flush())
}
