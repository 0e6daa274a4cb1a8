package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// The common settings are changed in the first partition, in a transaction that leaves a numbered note of what it has changed.
// Each other partition goes through the notes in order, and copies the present state of what they name. It reads that while it
// holds its own counter, so no copy can replace a newer one.

const (
	// lastChange is a counter in waybill_meta. The first partition has the number of its last note there, and each other that
	// of the last that it has copied.
	lastChange = "common_version"

	// repairInterval is how soon a process finishes the copies that a crash or an outage has left.
	repairInterval = time.Second
)

// The kinds of note. They are part of the stored format.
const (
	changedQueue   = "queue"
	changedType    = "event_type"
	changedKey     = "key"
	changedSetting = "setting"
	changedErasure = "erasure"
)

// hasCopies is true of each partition but the first. It must take what that has accepted, even if it is then over a limit until
// it has copied a later change.
func (s *Store) hasCopies() bool {
	return s.number() != partition.First
}

// noteAct leaves a note if an act has changed a common setting. No change can do without an entry in the audit log, so none can
// forget this.
func (t *tx) noteAct(a act) error {
	if slices.Contains([]string{"key.create", "subscription.create", "subscription.rotate"}, a.action) {
		t.hasMadeSecret = true
	}
	switch noun, verb, _ := strings.Cut(a.action, "."); noun {
	case kindSource, kindSubscription, kindConsumer, changedQueue:
		if a.tenant == "" && slices.Contains([]string{"create", "update", "rotate", "pause", "resume", "delete"}, verb) {
			return t.noteChange(changedQueue, a.target, nil)
		}
	case changedType, changedKey, changedSetting:
		return t.noteChange(noun, a.target, nil)
	}
	return nil
}

func (t *tx) noteChange(kind, name string, detail []byte) error {
	if t.store.member == nil || t.store.hasCopies() {
		return nil
	}
	version, err := t.lockCounter(lastChange)
	if err != nil {
		return err
	}
	if err := t.SetCounter(t.ctx, version+1, lastChange); err != nil {
		return err
	}
	t.hasChangedCommon = true
	return t.conn.Partition.InsertChange(t.ctx, version+1, kind, name, detail)
}

// noteErasure takes a new one whole, since the first partition forgets whose events it erases as soon as it has finished.
func (t *tx) noteErasure(row driver.Erasure) error {
	detail, err := json.Marshal(row)
	if err != nil {
		return err
	}
	return t.noteChange(changedErasure, erasureID(row), detail)
}

var errNotCopied = errors.New("the change is stored, but does not hold in every partition until this one has it")

// copyEverywhere follows the commit of a change.
func (k sharded) copyEverywhere(ctx context.Context) error {
	err := forEach(k.store.all(), func(p *Store) error {
		if err := p.checkUp(); err != nil {
			return err
		}
		return p.copyChanges(ctx)
	})
	if err != nil {
		return errorf(ErrUnavailable, "%w: %w", errNotCopied, err)
	}
	return nil
}

// Repair waits a while, copies the changes that any partition lacks, and deletes the notes that all have passed. A partition
// that is down is no error of this job's.
func (u Upkeep) Repair(ctx context.Context) error {
	if !pause.For(ctx, repairInterval) {
		return nil
	}
	first := u.store.first()
	oldest, err := result(ctx, first.read, func(t *tx) ([]driver.Change, error) { return t.conn.Partition.NextChange(t.ctx, 0) })
	if err != nil || len(oldest) == 0 {
		return ignoring(ErrUnavailable, err)
	}
	all := u.store.all()
	err = forEach(thoseUp(all), func(p *Store) error { return p.copyChanges(ctx) })
	passed := slices.Min(slicex.Map(all, func(p *Store) int64 { return p.member.copied.Load() }))
	if err == nil && passed >= oldest[0].Version {
		err = first.write(ctx, func(t *tx) error { return t.conn.Partition.DeleteChanges(t.ctx, passed) })
	}
	return ignoring(ErrUnavailable, err)
}

// copyChanges returns nil once a partition has all that the first had at the start of the call.
func (s *Store) copyChanges(ctx context.Context) error {
	first, p := s.whole().first(), s.unconfined()
	latest, err := result(ctx, first.read, func(t *tx) (int64, error) { return t.counter(lastChange) })
	if err != nil || s.member.copied.Load() >= latest {
		return err
	}
	copied, err := result(ctx, p.read, func(t *tx) (int64, error) { return t.counter(lastChange) })
	for err == nil && copied < latest {
		copied, err = result(ctx, p.write, func(t *tx) (int64, error) { return t.copyNext(first, latest) })
	}
	if err == nil {
		s.member.copied.Store(copied)
		s.catalogues.expire()
		s.payloadForm.validUntil.Store(nil)
	}
	return err
}

// copyNext returns the number of the last change that the partition then has.
func (t *tx) copyNext(first *Store, latest int64) (int64, error) {
	copied, err := t.lockCounter(lastChange)
	if err != nil || copied >= latest {
		return copied, err
	}
	next, err := result(t.ctx, first.read, func(from *tx) ([]driver.Change, error) {
		return from.conn.Partition.NextChange(from.ctx, copied)
	})
	if err != nil {
		return 0, err
	}
	if len(next) == 0 || next[0].Version != copied+1 {
		return 0, fmt.Errorf("partition %d lacks change %d to the common settings, of which there is no note any more; "+
			"its shard may have been restored to an earlier time than the others", t.store.number(), copied+1)
	}
	if err := t.copy(first, next[0]); err != nil {
		return 0, fmt.Errorf("copy the %s %s: %w", next[0].Kind, next[0].Name, err)
	}
	return next[0].Version, t.SetCounter(t.ctx, next[0].Version, lastChange)
}

func (t *tx) copy(first *Store, change driver.Change) error {
	switch change.Kind {
	case changedQueue:
		start, err := decodeOptions[consumerStart](change.Detail)
		if err != nil {
			return err
		}
		return t.copyQueue(first, change.Name, start)
	case changedType:
		return t.copyEventType(first, change.Name)
	case changedKey:
		key, err := result(t.ctx, first.read, func(from *tx) (driver.Key, error) { return from.keyWithID(change.Name) })
		if err != nil {
			return ignoring(ErrNotFound, err)
		}
		return t.conn.Partition.CopyKey(t.ctx, key)
	case changedSetting:
		return t.copySwitch(first, change.Name)
	case changedErasure:
		erasure, err := decodeOptions[driver.Erasure](change.Detail)
		if err != nil {
			return err
		}
		return t.conn.Partition.CopyErasure(t.ctx, erasure)
	}
	return errors.New("this version does not know that kind of setting")
}

func (t *tx) copyEventType(first *Store, name string) error {
	original, err := result(t.ctx, first.read, func(from *tx) (driver.EventType, error) { return from.findEventType(name) })
	exists := err == nil
	if ignoring(ErrNotFound, err) != nil {
		return err
	}
	if err := t.DeleteEventType(t.ctx, name); err != nil {
		return err
	}
	if exists {
		if err := t.InsertEventType(t.ctx, name, original.CreatedAt); err != nil {
			return err
		}
		if err := t.UpdateEventType(t.ctx, original); err != nil {
			return err
		}
	}
	return t.outdateCatalogue()
}

func (t *tx) copySwitch(first *Store, name string) error {
	for _, sw := range []dbSwitch{compressionSwitch, encryptionSwitch, unlistedSwitch, archiveSwitch} {
		if sw.name != name {
			continue
		}
		value, err := result(t.ctx, first.read, func(from *tx) (int64, error) { return from.counter(sw.counter) })
		if err != nil {
			return err
		}
		if err := t.EnsureCounter(t.ctx, sw.counter); err != nil {
			return err
		}
		return sw.store(t, value)
	}
	return nil
}
