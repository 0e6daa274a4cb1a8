package driver

import (
	"context"

	"github.com/waybillhq/waybill/internal/event/staged"
)

// Queries is every statement that the store runs. Nearly all come from the .sql files, which also document them.
//
// A query that finds at most one row still returns a slice, so that no driver's "no rows" error crosses the seam. An
// UPDATE takes the whole row, and writes the columns that its statement names.
//
// Lock queries wait for locked rows. TryLock and Walk queries lock too, but skip rows that are locked already.
type Queries interface {
	sqlcQueries

	// TakeWriteLock makes the caller's transaction the one writer, where there can be only one, before it reads.
	TakeWriteLock(ctx context.Context) error

	// Run runs a statement that sqlc does not know, such as an emitter's INSERT, as it is.
	Run(ctx context.Context, statement staged.Statement) error
}

// LineRows is the limit in ReadLines.
const LineRows = 2000

// SomeDeliveries is the limit in SomeDeliveriesOfEvents.
const SomeDeliveries = 2000

// SharedWalkRows is the limit in WalkQueues.
const SharedWalkRows = 1000

// CountedRows is the limit in CountInQueues and CountDeadInQueues.
const CountedRows = 1000
