package storage

import (
	"math"
	"slices"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// readAheadRows bounds the backlog behind which a row that commits late can have to wait.
const readAheadRows = 20 * MaxBatch

// readAheadLife is less than a reshard takes, after which an emptied outbox can give out the same ids again.
const readAheadLife = 10 * time.Second

// readAhead is the list of staged rows that the relay's next passes take.
//
// A pass normally begins at the start of the table, and so crosses every deleted row that the server has yet to remove.
// Under an old snapshot that is all of them. When there is a backlog, one such read therefore lists the ids for the
// next passes too. They take no row that is not on the list, since an event that must precede it may have a lower id.
type readAhead struct {
	ids      []int64
	listedAt time.Time

	// backlog is true if the last pass had to leave rows.
	backlog bool
}

// next returns up to limit rows in order. If they are from the list, there may be others however few it returns.
func (r *readAhead) next(t *tx, limit int32) (rows []driver.StagedSize, fromList bool, err error) {
	if len(r.ids) > 0 && time.Since(r.listedAt) > readAheadLife {
		r.ids = nil
	}
	if len(r.ids) == 0 && r.backlog {
		r.listedAt = time.Now()
		if r.ids, err = t.ListStaged(t.ctx, readAheadRows); err != nil {
			return nil, false, err
		}
	}
	r.backlog = false
	if len(r.ids) == 0 {
		rows, err = t.SizeStaged(t.ctx, math.MinInt64, math.MaxInt64, limit)
		return rows, false, err
	}
	rows, err = t.SizeStaged(t.ctx, r.ids[0], r.ids[len(r.ids)-1], limit)
	rows = slices.DeleteFunc(rows, func(row driver.StagedSize) bool {
		_, isListed := slices.BinarySearch(r.ids, row.ID)
		return !isListed
	})
	if len(rows) == 0 { // Other processes have taken them.
		r.ids = nil
	}
	return rows, true, err
}

// advance notes the last row that a pass took.
func (r *readAhead) advance(id int64, backlog bool) {
	if at, isListed := slices.BinarySearch(r.ids, id); isListed {
		r.ids = r.ids[at+1:]
	}
	r.backlog = backlog
}
