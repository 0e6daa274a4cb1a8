package storage

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Attempt is the record of a request that the sender made, or of any attempt that failed.
type Attempt struct {
	DeliveryID DeliveryID
	Number     int
	Outcome    Outcome
	Error      string

	// Status is the response's, or 0 if there was none.
	Status int

	// Duration is how long the request took, or 0 if none was made.
	Duration time.Duration

	// Response is the first [MaxExcerpt] bytes of the response's body.
	Response []byte

	EndedAt time.Time
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	AttemptSucceeded Outcome = "succeeded" // The receiver answered with a 2xx, or the broker acknowledged it.
	AttemptFailed    Outcome = "failed"    // Its holder said so.
	AttemptExpired   Outcome = "expired"   // Its holder said nothing before the lease ended.
	AttemptOverdue   Outcome = "overdue"   // None was made: the delivery had reached its queue's MaxAge.

	// AttemptFiltered is of a delivery that was dropped. Its filter could not be decided when it was made, and has not
	// taken its event. Or it is a tenant's, and its type has since become internal.
	AttemptFiltered Outcome = "filtered"
)

// ListAttempts returns the records of a delivery's attempts that are still retained, oldest first.
func (s *Store) ListAttempts(ctx context.Context, id DeliveryID) ([]Attempt, error) {
	s = s.homeOfID(int64(id))
	return result(ctx, s.read, func(t *tx) ([]Attempt, error) {
		if err := t.checkVisible(id); err != nil {
			return nil, err
		}
		rows, err := t.ListAttempts(t.ctx, int64(id))
		return slicex.Map(rows, s.attemptFrom), err
	})
}

// ListQueueAttempts lists the records of a queue's attempts, newest first.
func (s *Store) ListQueueAttempts(ctx context.Context, queue string, options PageOptions) (Page[Attempt], error) {
	if s.isSharded() {
		return sharded{s}.ListQueueAttempts(ctx, queue, options)
	}
	limit, before, err := options.numbered()
	if err != nil {
		return Page[Attempt]{}, err
	}
	rows, err := result(ctx, s.read, func(t *tx) (page Page[driver.Attempt], _ error) {
		row, err := t.findQueue(queue)
		if err != nil {
			return page, err
		}
		rows, err := t.AttemptsOfQueue(t.ctx, row.ID, cmp.Or(before, math.MaxInt64), limit+1)
		if err != nil {
			return page, err
		}
		page = cutNumberedPage(rows, limit, idOfAttempt)
		page.Items, err = t.visibleAttempts(page.Items)
		return page, err
	})
	return mapPage(rows, s.attemptFrom), err
}

// SuccessRate is how the latest requests to a queue's URL have gone.
type SuccessRate struct {
	// Requests is up to 200.
	Requests, Succeeded int
}

// SuccessRate counts the latest attempts of a queue that has a URL.
func (s *Store) SuccessRate(ctx context.Context, queue string) (SuccessRate, error) {
	if s.isSharded() {
		return sharded{s}.SuccessRate(ctx, queue)
	}
	return result(ctx, s.read, func(t *tx) (rate SuccessRate, _ error) {
		row, err := t.findQueue(queue)
		if err != nil || !hasDestination(row) {
			return rate, err
		}
		outcomes, err := t.RecentOutcomes(t.ctx, row.ID)
		for _, outcome := range outcomes {
			if Outcome(outcome) == AttemptSucceeded {
				rate.Succeeded++
			}
			if Outcome(outcome) == AttemptSucceeded || Outcome(outcome) == AttemptFailed {
				rate.Requests++
			}
		}
		return rate, err
	})
}

func idOfAttempt(row driver.Attempt) int64 {
	return row.ID
}

// logAttempts records the current attempt of each delivery, and then trims the logs of the queues that limit theirs.
func (t *tx) logAttempts(
	rows []driver.Delivery, queues map[int64]driver.Queue, attemptOf func(driver.Delivery) Attempt,
) error {
	if len(rows) == 0 {
		return nil
	}
	err := t.InsertAttempts(t.ctx, slicex.Map(rows, func(row driver.Delivery) driver.Attempt {
		a := attemptOf(row)
		return driver.Attempt{
			DeliveryID: row.ID, QueueID: row.QueueID, Number: row.Attempts, CreatedAt: t.now,
			Outcome: string(a.Outcome), Error: check.Clean(a.Error, maxError), Response: a.Response,
			Status: orNull(int64(a.Status)), Duration: orNull(a.Duration.Microseconds()),
		}
	}))
	if err != nil {
		return err
	}
	var trims []func() error
	for _, id := range queueIDs(rows) {
		if queues[id].MaxLoggedAttempts != nil {
			trims = append(trims, func() error { return t.trimAttempts(queues[id]) })
		}
	}
	return t.together(trims...)
}

// trimAttempts removes more than one transaction adds, so a log that was long when its limit was set catches up.
func (t *tx) trimAttempts(queue driver.Queue) error {
	keep := int32(min(*queue.MaxLoggedAttempts, maxQueueCount)) //nolint:gosec // Bounded on this line.
	ids, err := t.ExcessAttempts(t.ctx, queue.ID, keep)
	if err != nil || len(ids) == 0 {
		return err
	}
	ids, err = t.TryLockAttempts(t.ctx, ids) // Another process may be trimming the same ones.
	if err != nil || len(ids) == 0 {
		return err
	}
	_, err = t.DeleteAttempts(t.ctx, ids)
	return err
}

func (v view) attemptFrom(row driver.Attempt) Attempt {
	attempt := Attempt{
		DeliveryID: DeliveryID(row.DeliveryID), Number: int(row.Number), Outcome: Outcome(row.Outcome),
		Error:  v.shownError(row.Error),
		Status: int(valueOf(row.Status)), Duration: durationOf(valueOf(row.Duration)), EndedAt: timeAt(row.CreatedAt),
	}
	if len(row.Response) > 0 && v.seesContent() { // Drivers differ on whether an empty value is nil.
		attempt.Response = row.Response
	}
	return attempt
}
