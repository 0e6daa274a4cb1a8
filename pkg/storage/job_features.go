package storage

import (
	"slices"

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
	err := t.requireFenceFor(map[string]bool{
		"a priority": wanted.has(usesPriorities), "a job's tenant": wanted.has(usesTenants),
		"a key that is unique while its job is unfinished": wanted.has(usesUnfinishedKeys),
	})
	if err != nil {
		return err
	}
	locked, err := only(t.LockQueues(t.ctx, []int64{queue.ID}))
	if err != nil {
		return err
	}
	return t.SetJobFeatures(t.ctx, int64(featuresOf(locked)|wanted), queue.ID)
}

// anyJobHasTenant reads every queue.
func (t *tx) anyJobHasTenant() (bool, error) {
	inUse, err := t.JobFeaturesInUse(t.ctx)
	return slices.ContainsFunc(inUse, func(f int64) bool { return jobFeatures(f).has(usesTenants) }), err
}
