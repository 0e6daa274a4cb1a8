package storage

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/event/staged"
)

// versionCheck remembers until when this process may act without reading the database's oldest version again.
type versionCheck struct {
	validUntil atomic.Pointer[time.Time]
}

// record takes the oldest version that may run, from a read that began at readAt.
func (v *versionCheck) record(oldest int64, readAt time.Time) error {
	if err := fence.CheckOldest(oldest, fence.Version); err != nil {
		v.validUntil.Store(nil)
		return errorf(ErrUnavailable, "%w", err) // A client should try again, and reach a newer replica.
	}
	v.validUntil.Store(new(readAt.Add(fence.RecheckInterval)))
	return nil
}

// withVersionCheck stops a transaction if the fence has been raised past this binary. That takes a query once a second
// at most, and none in a process that calls Run, since the watcher's query reads the version too.
func withVersionCheck(fn func(*tx) error) func(*tx) error {
	return func(t *tx) error {
		check := &t.store.version
		if t.joined { // What it reads may come from an old snapshot, and must not let Waybill's own transactions go on.
			check = &t.store.joinedVersion
		}
		if now := time.Now(); !now.Before(valueOf(check.validUntil.Load())) {
			oldest, err := t.counter(fence.OldestRow)
			if err != nil {
				return err
			}
			if err := check.record(oldest, now); err != nil {
				return err
			}
		}
		return fn(t)
	}
}

// requireFence refuses a feature that a binary older than version would ignore or erase, until none can be running.
// Call it in the transaction that first stores the feature.
func (t *tx) requireFence(feature string, version int64) error {
	raised, err := t.counter(fence.RaisedRow)
	if err != nil {
		return err
	}
	if raised < version {
		return errorf(ErrConflict, "%s cannot be used while an older Waybill may run on this database; "+
			"upgrade every process, and then run `%s`, after which there is no rolling back", feature, fence.Command)
	}
	return nil
}

// requireFenceFor is requireFence for those of version 2's features that are in use.
func (t *tx) requireFenceFor(isInUse map[string]bool) error {
	for _, feature := range slices.Sorted(maps.Keys(isInUse)) {
		if isInUse[feature] {
			return t.requireFence(feature, 2)
		}
	}
	return nil
}

// Version 1 reads two columns that later versions derive from others, and that raising the fence drops. Until then
// these statements keep them true. Later versions take a tombstone's updated_at for the time of its deletion, so if
// version 1 deleted the queue, the first statement copies deleted_at there.
const (
	mirrorDeletedAt = "UPDATE waybill_queues SET deleted_at = coalesce(deleted_at, updated_at), " +
		"updated_at = coalesce(deleted_at, updated_at) WHERE id = %d"
	mirrorEnabled = "UPDATE waybill_subscriptions SET enabled = (disabled_at IS NULL) WHERE queue_id = %d"
)

// mirrorForVersion1 must follow another statement on the same table. That holds the table against the fence's ALTER,
// so the column cannot go between the check and the UPDATE.
func (t *tx) mirrorForVersion1(statement string, queueID int64) error {
	if !t.store.db.Unfenced {
		return nil
	}
	oldest, err := t.counter(fence.OldestRow) // It is 0 if a migration tool made the tables, and recorded no version.
	if err != nil || oldest > 1 {
		return err
	}
	return t.Run(t.ctx, staged.Statement{SQL: t.store.namespace.Qualify(fmt.Sprintf(statement, queueID))})
}
