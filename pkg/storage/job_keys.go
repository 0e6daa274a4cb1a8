package storage

import (
	"bytes"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A key that is unique only while its job is unfinished cannot be its event's id, since many events have it in turn. It
// has a row in waybill_job_keys instead, which names its latest job, the holder. Whoever enqueues locks that row, and
// looks at the holder's delivery. Whoever settles a delivery never touches it.
//
// The jobs of a key also form a line, as those of a subject do, so one that replaces a running job waits for it.

// Unique says for how long a job's key is taken.
type Unique string

// The choices.
const (
	// UniqueRetained is the default. The key is taken for as long as its job is stored, finished or not.
	UniqueRetained Unique = "retained"

	// UniqueUnfinished frees the key as soon as its job is completed, dead or cancelled.
	UniqueUnfinished Unique = "unfinished"
)

// subjectOfKey stands for a key wherever a subject is wanted. No real subject has a NUL.
func subjectOfKey(key string) string {
	return "\x00" + key
}

func keyHashOf(queueID int64, tenant, key string) subjectKey {
	return subjectKeyOf(queueID, tenant, subjectOfKey(key))
}

func keysByHash(rows []driver.JobKey) map[subjectKey]driver.JobKey {
	return slicex.ByKey(rows, func(row driver.JobKey) subjectKey { return subjectKey(row.KeyHash) })
}

// keyPlan is what the keys of one batch mean for it. The zero value is for a batch that has no such keys.
type keyPlan struct {
	// kept has, for each arrival that is not to be stored, the job that has its key.
	kept map[EventID]EventID

	// replaces has, for each arrival that replaces, the job that had its key.
	replaces map[EventID]EventID

	// holders has the keys that pass to one of the arrivals.
	holders map[subjectKey]EventID

	// deliveries are those of the jobs above, once they are known.
	deliveries map[EventID]int64
}

// planKeys locks the batch's keys, and goes through its arrivals in order.
func (t *tx) planKeys(queue driver.Queue, batch arrivals) (keyPlan, error) {
	if !slices.ContainsFunc(batch, func(a arrival) bool { return a.holdsKey }) {
		return keyPlan{}, nil
	}
	batch = slicex.Filter(batch, func(a arrival) bool { return a.holdsKey })
	keyOf := func(a arrival) subjectKey { return keyHashOf(queue.ID, a.event.Tenant, a.event.IdempotencyKey) }
	stored, err := t.lockKeys(slicex.Map(batch, keyOf))
	if err != nil {
		return keyPlan{}, err
	}
	var toKeep []int64
	for _, a := range batch {
		if holder, found := stored[keyOf(a)]; found && !a.replaces {
			toKeep = append(toKeep, holder.DeliveryID)
		}
	}
	hasFinished, err := t.finishedAmong(toKeep)
	if err != nil {
		return keyPlan{}, err
	}

	plan := keyPlan{map[EventID]EventID{}, map[EventID]EventID{}, map[subjectKey]EventID{}, map[EventID]int64{}}
	for _, a := range batch {
		key := keyOf(a)
		holder, isHeld := plan.holders[key]
		if row, found := stored[key]; found && !isHeld {
			holder, isHeld = EventID(row.PublicID), !hasFinished[row.DeliveryID]
			plan.deliveries[holder] = row.DeliveryID
		}
		if isHeld && !a.replaces {
			plan.kept[a.id] = holder
			continue
		}
		if isHeld {
			plan.replaces[a.id] = holder
		}
		plan.holders[key] = a.id
	}
	return plan, nil
}

// lockKeys creates or locks the keys' rows, and returns those that have a holder.
func (t *tx) lockKeys(keys []subjectKey) (map[subjectKey]driver.JobKey, error) {
	// In order, two batches that share keys wait for each other instead of deadlocking.
	hashes := slicex.Map(keys, func(key subjectKey) []byte { return key[:] })
	slices.SortFunc(hashes, bytes.Compare)
	hashes = slices.CompactFunc(hashes, bytes.Equal)
	var nobody EventID
	blank := slicex.Map(hashes, func(hash []byte) driver.JobKey { return driver.JobKey{KeyHash: hash, PublicID: nobody[:]} })
	if err := t.EnsureJobKeys(t.ctx, blank); err != nil {
		return nil, err
	}
	rows, err := t.LockJobKeys(t.ctx, hashes)
	return keysByHash(slices.DeleteFunc(rows, func(row driver.JobKey) bool { return row.DeliveryID == 0 })), err
}

// finishedAmong locks those that are waiting if the transaction is the caller's. Its snapshot may be old, and a job that is
// kept must not begin before the caller's writes are there for it to see.
func (t *tx) finishedAmong(ids []int64) (map[int64]bool, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := t.GetDeliveries(t.ctx, ids)
	if err == nil && t.joined {
		var locked []driver.Delivery
		locked, err = t.tryLockHolders(ids, rows)
		rows = append(rows, locked...)
	}
	return setOf(deliveryIDs(slicex.Filter(rows, isFinished))), err
}

// passKeys comes after the arrivals have been stored. It returns those that have taken the place of a waiting job.
func (t *tx) passKeys(queue driver.Queue, plan keyPlan) (replaced map[EventID]bool, _ error) {
	if len(plan.holders) == 0 {
		return nil, nil
	}
	if err := t.findNewDeliveries(queue, plan); err != nil {
		return nil, err
	}
	for key, job := range plan.holders {
		row := driver.JobKey{KeyHash: key[:], PublicID: job[:], DeliveryID: plan.deliveries[job]}
		if err := t.SetJobKey(t.ctx, row); err != nil {
			return nil, err
		}
	}
	var older []int64
	for _, job := range plan.replaces {
		older = append(older, plan.deliveries[job])
	}
	isSuperseded, err := t.supersedeWaiting(older)
	replaced = map[EventID]bool{}
	for id, job := range plan.replaces {
		replaced[id] = isSuperseded[plan.deliveries[job]]
	}
	return replaced, err
}

// findNewDeliveries fills in those of the jobs that this transaction has stored.
func (t *tx) findNewDeliveries(queue driver.Queue, plan keyPlan) error {
	var unknown [][]byte
	for _, job := range slices.AppendSeq(slices.Collect(maps.Values(plan.holders)), maps.Values(plan.replaces)) {
		if plan.deliveries[job] == 0 {
			unknown = append(unknown, job[:])
		}
	}
	events, err := t.FindEvents(t.ctx, unknown)
	if err != nil {
		return err
	}
	rows, err := t.DeliveriesOfEvents(t.ctx, slicex.Map(events, idOfEvent))
	eventsByID := slicex.ByKey(events, idOfEvent)
	for _, row := range rows {
		if row.QueueID == queue.ID {
			plan.deliveries[EventID(eventsByID[row.EventID].PublicID)] = row.ID
		}
	}
	return err
}

// tryLockHolders locks the deliveries that were seen waiting, or are too new to be seen, and returns them as they are now.
//
// It leaves a running one alone, since a lock would keep its heartbeat out. It waits for none: one that is locked is being
// claimed or completed, and its handler may be about to enqueue the same key.
func (t *tx) tryLockHolders(ids []int64, seen []driver.Delivery) ([]driver.Delivery, error) {
	pastWaiting := slicex.Filter(seen, func(row driver.Delivery) bool { return !State(row.State).waiting() })
	isPastWaiting := setOf(deliveryIDs(pastWaiting))
	if ids = slicex.Filter(ids, func(id int64) bool { return !isPastWaiting[id] }); len(ids) == 0 {
		return nil, nil
	}
	// While the line is locked, whoever settles the delivery ahead leaves a mark, and does not wait to unblock one of these.
	if blocked := slicex.Filter(seen, isIn(Blocked)); len(blocked) > 0 {
		if _, err := t.TryLockSubjects(t.ctx, lineKeysOf(blocked)); err != nil {
			return nil, err
		}
	}
	return t.TryLockDeliveries(t.ctx, ids)
}

// deleteKeysOf is for finished deliveries that are being removed.
func (t *tx) deleteKeysOf(deliveryIDs []int64) error {
	hashes, err := t.JobKeysOfDeliveries(t.ctx, deliveryIDs)
	if err != nil || len(hashes) == 0 {
		return err
	}
	return t.DeleteJobKeys(t.ctx, slices.Max(deliveryIDs), hashes)
}
