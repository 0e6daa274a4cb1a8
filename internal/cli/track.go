package cli

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/track"
	"github.com/waybillhq/waybill/pkg/schema"
)

type trackCommand struct {
	Table        string   `arg:"" help:"The application's table. On PostgreSQL it may be SCHEMA.TABLE."`
	Prefix       string   `help:"Start of the events' types. The default is the table's name."`
	TenantColumn string   `placeholder:"COLUMN" help:"The column that holds each row's tenant."`
	Actor        string   `placeholder:"SQL" help:"An expression for who made the change, such as NEW.updated_by."`
	Exclude      []string `placeholder:"COLUMN" help:"Columns to leave out."`
	Remove       bool     `help:"Stop tracking the table."`
	DryRun       bool     `help:"Print the SQL and change nothing."`
}

func (t trackCommand) Run(ctx context.Context, call *invocation) error {
	tracked, err := t.track(ctx, call)
	if err != nil {
		return err
	}
	if !t.DryRun && len(tracked.Statements) > 0 {
		call.recordDDL(ctx, t.options().Action(), t.Table)
	}
	for _, warning := range tracked.Warnings {
		call.log.WarnContext(ctx, warning)
	}
	switch {
	case call.json:
		return writeJSON(call.stdout, map[string][]string{ // An empty list is written as [], not as null.
			"statements": append([]string{}, tracked.Statements...),
			"warnings":   append([]string{}, tracked.Warnings...),
		})
	case t.DryRun:
		for _, statement := range tracked.Statements {
			fmt.Fprintf(call.stdout, "%s;\n", statement)
		}
	case t.Remove:
		fmt.Fprintf(call.stdout, "%q is not tracked\n", t.Table)
	default:
		fmt.Fprintf(call.stdout, "%q is tracked\n", t.Table)
	}
	return nil
}

// track needs no client, so a dry run or a removal works where Waybill has no table, and adds none.
func (t trackCommand) track(ctx context.Context, call *invocation) (track.Result, error) {
	db, err := call.openExisting(ctx, 1)
	if err != nil {
		return track.Result{}, err
	}
	defer db.Close()
	namespace, err := database.FindNamespace(ctx, db.SQL, db.Dialect, call.Client.Schema.Name)
	if err != nil {
		return track.Result{}, err
	}
	if !t.DryRun && !t.Remove {
		if _, err := schema.EnsureSchema(ctx, db.SQL, call.Client.Schema); err != nil {
			return track.Result{}, err
		}
	}
	return track.Run(ctx, db, namespace, t.Table, t.options())
}

func (t trackCommand) options() track.Options {
	return track.Options{
		Prefix: t.Prefix, TenantColumn: t.TenantColumn, Actor: t.Actor, Exclude: t.Exclude,
		Remove: t.Remove, DryRun: t.DryRun,
	}
}

// adoptTracked records the tables that an older binary has tracked. On MySQL, a service with the least rights cannot see
// their triggers, so it falls to the owner's commands.
func adoptTracked(ctx context.Context, db *database.DB, call *invocation) error {
	namespace, err := database.FindNamespace(ctx, db.SQL, db.Dialect, call.Client.Schema.Name)
	if err != nil {
		return err
	}
	if err := track.Adopt(ctx, db, namespace); err != nil && ctx.Err() == nil {
		call.log.WarnContext(ctx, "could not record the tables that an older binary has tracked", "error", err)
	}
	return nil
}
