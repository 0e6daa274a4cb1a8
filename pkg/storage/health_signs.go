package storage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// signs are what the rule on health knows of one queue. A time is 0 if there is no such thing.
type signs struct {
	queue driver.Queue

	disabledAt, deadSince int64
	// readySince is when the oldest work that could be done now became so.
	readySince int64

	// The rest are set only if the latest attempt failed.
	isFailing             bool
	lastError             string
	lastSuccess, retrying int64
}

// readSigns probes some queues in one query, and reads more only of those that may have something wrong.
func (t *tx) readSigns(ids []int64) ([]*signs, error) {
	probes, err := t.ProbeQueues(t.ctx, ids)
	probes = slices.DeleteFunc(probes, func(p driver.Probe) bool {
		isLate := p.PendingSince != 0 && t.now-p.PendingSince > LagAllowance.Microseconds()
		isStopped := p.PendingSince != 0 && (p.Paused || p.HeldReason != nil)
		hasFailed := p.DisabledAt != 0 || p.DeadSince != 0 || p.FailedAttempt != 0
		return p.LiveName == nil || p.Kind != kindConsumer && !hasFailed && !isLate && !isStopped
	})
	if err != nil || len(probes) == 0 {
		return nil, err
	}
	queues, err := t.queuesByID(slicex.Map(probes, func(p driver.Probe) int64 { return p.ID }))
	if err != nil {
		return nil, err
	}
	byQueue := map[int64]*signs{}
	var failedAttempts, consumers []int64
	for _, p := range probes {
		queue := queues[p.ID]
		if !t.store.seesQueue(queue.Name, queue.Kind, queue.Tenant) {
			continue
		}
		byQueue[p.ID] = &signs{queue: queue, disabledAt: p.DisabledAt, deadSince: p.DeadSince, readySince: p.PendingSince}
		if queue.Kind == kindConsumer {
			consumers = append(consumers, p.ID)
		} else if p.FailedAttempt != 0 {
			failedAttempts = append(failedAttempts, p.FailedAttempt)
		}
	}
	if err := t.readFailures(failedAttempts, byQueue); err != nil {
		return nil, err
	}
	return slices.Collect(maps.Values(byQueue)), t.readCursors(consumers, byQueue)
}

// readFailures takes queues' latest attempts, which failed. A worker's successes leave no record, so it also looks at
// when each queue last completed a delivery.
func (t *tx) readFailures(attemptIDs []int64, byQueue map[int64]*signs) error {
	attempts, err := t.attemptsByID(attemptIDs)
	if err != nil || len(attempts) == 0 {
		return err
	}
	probes, probesErr := t.ProbeFailingQueues(t.ctx, slicex.Map(attempts, func(a driver.Attempt) int64 { return a.QueueID }))
	deliveries, err := t.GetDeliveries(t.ctx, slicex.Map(attempts, func(a driver.Attempt) int64 { return a.DeliveryID }))
	hidden, hiddenErr := t.hiddenAmong(slices.Concat(
		slicex.Map(attempts, func(a driver.Attempt) int64 { return a.DeliveryID }),
		slicex.Map(probes, func(p driver.FailureProbe) int64 { return p.Retrying })))
	probeOf, deliveryOf := slicex.ByKey(probes, func(p driver.FailureProbe) int64 { return p.ID }), deliveriesByID(deliveries)
	for _, attempt := range attempts {
		s, probe := byQueue[attempt.QueueID], probeOf[attempt.QueueID]
		s.lastError, s.lastSuccess, s.retrying = attempt.Error, probe.CompletedAt, probe.Retrying
		if hidden[s.retrying] {
			s.retrying = 0
		}
		if d := deliveryOf[DeliveryID(attempt.DeliveryID)]; hidden[attempt.DeliveryID] {
			s.lastError = ""
		} else if s.retrying == 0 && d != nil && !State(d.State).Finished() {
			s.retrying = d.ID
		}
		s.isFailing = s.retrying != 0 && probe.CompletedAt <= attempt.CreatedAt
	}
	return cmp.Or(probesErr, err, hiddenErr)
}

// readCursors puts consumers in the terms of other queues. Their work is the events after their cursors. A run of
// failures began when the queue was last updated: see noteFirstFailure.
func (t *tx) readCursors(ids []int64, byQueue map[int64]*signs) error {
	if len(ids) == 0 {
		return nil
	}
	rows, err := t.GetConsumers(t.ctx, ids)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(rows, defaultPageLimit) {
		err := t.together(slicex.Map(chunk, func(row driver.Consumer) func() error {
			return func() error {
				next, err := t.ReadLog(t.ctx, &row.Position, 1)
				if s := byQueue[row.QueueID]; len(next) > 0 {
					s.readySince, s.lastSuccess = next[0].CreatedAt, max(next[0].CreatedAt, s.queue.UpdatedAt)
					s.isFailing, s.lastError = row.Attempts > 0, valueOf(row.LastError)
				}
				return err
			}
		})...)
		if err != nil {
			return err
		}
	}
	return nil
}
