package waybill

import (
	"context"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/track"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// TrackOptions are the settings of [Client.Track]. The zero value is ready to use.
type TrackOptions struct {
	// Prefix starts the events' types. The default is the table's name. It cannot be waybill, which is reserved.
	Prefix string

	// TenantColumn holds each row's tenant.
	TenantColumn string

	// Actor is an SQL expression for who made the change. In it, NEW.column is a column of the row, even a deleted one.
	// It is run as it is, with the rights of the role that calls Track, so it must not come from a user.
	Actor string

	// Exclude names columns to leave out. A change to those alone emits nothing.
	Exclude []string

	// Remove stops tracking. It also ends the record of a table that has been dropped, or has lost its triggers.
	Remove bool

	// DryRun only returns the SQL.
	DryRun bool
}

// Tracked is what [Client.Track] did, or would do.
type Tracked struct {
	// Statements can be empty if there was nothing to change.
	Statements []string

	// Warnings are for whoever maintains the table.
	Warnings []string
}

// Track installs triggers on an application's table that emit PREFIX.created, .updated and .deleted, with
// {"table": ..., "row": {...}} as the payload and TABLE/KEY as the subject. It tracks the columns that the table has
// now, and replaces any tracking that was there, so call it again after the table changes.
//
// On PostgreSQL the table may be written as SCHEMA.TABLE.
func (c *Client) Track(ctx context.Context, table string, options TrackOptions) (Tracked, error) {
	result, err := track.Run(ctx, c.db, c.namespace, table, track.Options(options))
	if err == nil && !options.DryRun && len(result.Statements) > 0 {
		if err := c.RecordAction(ctx, track.Options(options).Action(), table); err != nil {
			c.log.WarnContext(ctx, "the change was made, but cannot be recorded in the audit log", "error", err)
		}
	}
	return Tracked(result), err
}

// adoptTracked records the tables that an older binary has tracked. If it fails, the status and each scrape try again.
func (c *Client) adoptTracked(ctx context.Context) {
	if err := track.Adopt(ctx, c.db, c.namespace); err != nil && ctx.Err() == nil {
		c.log.WarnContext(ctx, "could not look for tables that an older binary has tracked", "error", err)
	}
}

// describeTracking puts the worst first, so that the limit leaves out the tables that are well.
func describeTracking(tables []system.TrackedTable) []wire.TrackedTable {
	slices.SortStableFunc(tables, func(a, b system.TrackedTable) int {
		return slices.Index(system.TrackedStates, a.State) - slices.Index(system.TrackedStates, b.State)
	})
	return slicex.Map(tables[:min(len(tables), storage.MaxBatch)], func(t system.TrackedTable) wire.TrackedTable {
		return wire.TrackedTable{
			Table: t.Table, State: string(t.State), Problems: t.Problems, Detail: t.Detail, Remedy: t.Remedy,
		}
	})
}
