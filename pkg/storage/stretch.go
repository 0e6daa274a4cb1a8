package storage

import (
	"math"
	"slices"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// stretchRows bounds the backlog behind which a row that commits late can have to wait.
const stretchRows = 20 * MaxBatch

// stretch is what the relay reads next of the staged rows.
//
// A pass normally begins at the start of the table, and so crosses every deleted row that the server has yet to remove. Under
// an old snapshot that is all of them. When there is a backlog, one such read therefore lists the ids for the next passes too. They
// take no row that is not on the list, since what must precede it may be behind them.
type stretch struct {
	ids []int64

	// backlog is true if the last pass had to leave rows.
	backlog bool
}

// read returns up to limit rows in order. If listed is true, there may be others however few it returns.
func (s *stretch) read(t *tx, limit int32) (rows []driver.StagedSize, listed bool, err error) {
	if len(s.ids) == 0 && s.backlog {
		if s.ids, err = t.ListStaged(t.ctx, stretchRows); err != nil {
			return nil, false, err
		}
	}
	if s.backlog = false; len(s.ids) == 0 {
		rows, err = t.SizeStaged(t.ctx, math.MinInt64, math.MaxInt64, limit)
		return rows, false, err
	}
	rows, err = t.SizeStaged(t.ctx, s.ids[0], s.ids[len(s.ids)-1], limit)
	rows = slices.DeleteFunc(rows, func(row driver.StagedSize) bool {
		_, isListed := slices.BinarySearch(s.ids, row.ID)
		return !isListed
	})
	if len(rows) == 0 { // Other processes have had them.
		s.ids = nil
	}
	return rows, true, err
}

// pass notes the last row that a pass took.
func (s *stretch) pass(id int64, backlog bool) {
	if at, isListed := slices.BinarySearch(s.ids, id); isListed {
		s.ids = s.ids[at+1:]
	}
	s.backlog = backlog
}
