package storage

import (
	"time"

	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A consumer's filter is evaluated in full by its own claims, which hold no lock but the consumer's.

// searchWithFilter is logScan.run for a consumer that has a filter.
//
// An event on which the filter fails becomes a dead letter. That must happen once, so only while nothing has been found,
// since the cursor then moves past the event in this transaction.
func (c *eventClaim) searchWithFilter(t *tx, row *driver.Consumer, search *logScan) error {
	// To load the events is the cost. It loads more of them each time that the filter has taken none.
	candidates := *search
	candidates.limit, candidates.bytes = min(2*search.limit<<min(2*c.fruitless, 10), MaxBatch), DefaultClaimBytes
	if err := candidates.run(); err != nil {
		return err
	}
	if err := reserveFor(t, candidates.found, entrySize); err != nil {
		return err
	}
	events, err := t.loadEvents(entryIDs(candidates.found))
	if err != nil {
		return err
	}
	began := time.Now()
	for i, entry := range candidates.found {
		if i > 0 && time.Since(began) > decidingTime {
			return nil
		}
		taken, failure := expression.Takes(string(row.ContentFilter), events[entry.ID].variable())
		switch {
		case failure != nil && len(search.found) > 0, taken && !search.hasRoomFor(entry):
			return nil
		case failure != nil:
			err = t.addDeadLetter(row.QueueID, entry, 1, func(t *tx, letter []driver.Delivery) error {
				return t.failAll(letter, Failure{Error: failure.Error(), Permanent: true}, AttemptFailed)
			})
		case taken:
			search.take(entry)
		}
		if err != nil {
			return err
		}
		search.position = *entry.Position
	}
	search.position, search.ended = candidates.position, candidates.ended
	if len(search.found) == 0 && !search.ended {
		c.fruitless++
	}
	return nil
}
