package storage

import (
	"context"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// jobFeatures are those that a queue's jobs have ever used. They are on the queue's row, which accepting and claiming
// read anyway, so a queue that has used none runs no statement for them. The bits are part of the stored format.
type jobFeatures int64

const (
	usesPriorities jobFeatures = 1 << iota
	usesUnfinishedKeys
	usesTenants
)

func featuresOf(queue driver.Queue) jobFeatures {
	return jobFeatures(queue.JobFeatures)
}

func (f jobFeatures) has(wanted jobFeatures) bool {
	return f&wanted == wanted
}

func (a arrival) features() (f jobFeatures) {
	if a.priority != 0 {
		f |= usesPriorities
	}
	if a.holdsKey {
		f |= usesUnfinishedKeys
	}
	if a.event.Tenant != "" {
		f |= usesTenants
	}
	return f
}

// noteFeatures changes the queue's row only for the first job that uses a feature.
func (t *tx) noteFeatures(queue driver.Queue, batch arrivals) error {
	var wanted jobFeatures
	for _, a := range batch {
		wanted |= a.features()
	}
	if featuresOf(queue).has(wanted) {
		return nil
	}
	if t.joined && t.store.db.Dialect != database.SQLite && t.addFeaturesApart(queue.ID, wanted) == nil {
		return nil
	}
	return t.addFeatures(queue.ID, wanted)
}

// addFeaturesApart uses a transaction of its own, since the caller's would hold the queue's row against everybody until it
// ends. It gives up soon, because the callers may have all the pool's connections.
func (t *tx) addFeaturesApart(queueID int64, wanted jobFeatures) error {
	ctx, cancel := context.WithTimeout(t.ctx, apartTimeout)
	defer cancel()
	return t.store.write(ctx, func(own *tx) error { return own.addFeatures(queueID, wanted) })
}

const apartTimeout = 3 * time.Second

func (t *tx) addFeatures(queueID int64, wanted jobFeatures) error {
	err := t.requireFenceFor(map[string]bool{
		"a priority": wanted.has(usesPriorities), "a job's tenant": wanted.has(usesTenants),
		"a key that is unique while its job is unfinished": wanted.has(usesUnfinishedKeys),
	})
	if err != nil {
		return err
	}
	locked, err := only(t.LockQueues(t.ctx, []int64{queueID}))
	if err != nil {
		return err
	}
	return t.SetJobFeatures(t.ctx, int64(featuresOf(locked)|wanted), queueID)
}

// anyJobHasTenant reads every queue.
func (t *tx) anyJobHasTenant() (bool, error) {
	inUse, err := t.JobFeaturesInUse(t.ctx)
	return slices.ContainsFunc(inUse, func(f int64) bool { return jobFeatures(f).has(usesTenants) }), err
}
