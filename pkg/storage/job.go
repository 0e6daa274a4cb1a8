package storage

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// JobStatus is how a job stands.
type JobStatus struct {
	// Delivery is its latest, if it has been replayed.
	Delivery

	// Progress is the last that was reported by any attempt.
	Progress JobProgress

	// Result is what it was completed with, or nil.
	Result json.RawMessage

	// Error is that of its last failed attempt, unless it has been completed.
	Error string
}

// GetJob returns how a job stands, by the id in its [Receipt]. A webhook is a job of its source's queue too.
func (s *Store) GetJob(ctx context.Context, id EventID) (JobStatus, error) {
	s, err := s.findEvent(ctx, id)
	if err != nil {
		return JobStatus{}, err
	}
	return result(ctx, s.read, func(t *tx) (JobStatus, error) {
		row, err := t.deliveryOfJob(id)
		if err != nil {
			return JobStatus{}, err
		}
		return t.statusOfJob(row)
	})
}

// WaitForJob is GetJob once the job has finished, in whatever state, or once wait has passed. It notices the end within
// half a second, and sooner for a short job.
func (s *Store) WaitForJob(ctx context.Context, id EventID, wait time.Duration) (JobStatus, error) {
	if err := checkDuration("wait", wait, 0, maxWait); err != nil {
		return JobStatus{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	job, err := s.GetJob(ctx, id)
	if err != nil || job.State.Finished() || wait == 0 {
		return job, err
	}
	// Meanwhile, each look reads one row.
	s = s.homeOfID(int64(job.ID))
	for backoff := (pause.Backoff{First: 10 * time.Millisecond, Longest: 400 * time.Millisecond}); backoff.Wait(waiting); {
		rows, err := result(ctx, s.read, func(t *tx) ([]driver.Delivery, error) {
			return t.GetDeliveries(t.ctx, []int64{int64(job.ID)})
		})
		if err != nil {
			return JobStatus{}, err
		}
		if len(rows) == 0 || isFinished(rows[0]) {
			break
		}
	}
	return s.GetJob(ctx, id)
}

// deliveryOfJob leaves out the copies that subscriptions get.
func (t *tx) deliveryOfJob(id EventID) (driver.Delivery, error) {
	events, err := t.FindEvents(t.ctx, [][]byte{id[:]})
	if err != nil {
		return driver.Delivery{}, err
	}
	if len(events) == 0 || events[0].Position != nil {
		return driver.Delivery{}, noSuchJob(id)
	}
	rows, err := t.visible(t.DeliveriesOfEvents(t.ctx, []int64{events[0].ID}))
	if err != nil {
		return driver.Delivery{}, err
	}
	queues, err := t.queuesByID(queueIDs(rows))
	if err != nil {
		return driver.Delivery{}, err
	}
	own := slicex.Filter(rows, func(row driver.Delivery) bool { return queues[row.QueueID].Kind == kindSource })
	if len(own) == 0 {
		return driver.Delivery{}, noSuchJob(id)
	}
	return slices.MaxFunc(own, byDeliveryID), nil
}

func noSuchJob(id EventID) error {
	return errorf(ErrNotFound, "there is no job %s; its transaction may not have committed, or it may be past its retention", id)
}

// statusOfJob reads the report after the delivery, so a job that it shows as completed has its result.
func (t *tx) statusOfJob(row driver.Delivery) (job JobStatus, _ error) {
	described, err := t.describe([]driver.Delivery{row})
	if err != nil {
		return job, err
	}
	if len(described) == 0 {
		return job, noSuchDelivery(DeliveryID(row.ID))
	}
	job.Delivery = described[0]
	if job.State != Completed {
		if job.Error, err = t.lastError(row.ID); err != nil {
			return job, err
		}
	}
	reports, err := t.GetReports(t.ctx, []int64{row.ID})
	if err != nil || len(reports) == 0 {
		return job, err
	}
	job.Progress, err = decodeOptions[JobProgress](reports[0].Progress)
	if !t.store.seesContent() {
		job.Progress.Message = ""
	} else if job.State == Completed && len(reports[0].Result) > 0 {
		job.Result = reports[0].Result
	}
	return job, err
}

func (t *tx) lastError(deliveryID int64) (string, error) {
	attempts, err := t.ListAttempts(t.ctx, deliveryID)
	if len(attempts) == 0 {
		return "", err
	}
	return t.store.shownError(attempts[len(attempts)-1].Error), err
}
