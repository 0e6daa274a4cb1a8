package storage

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// In the modes Ordered and Latest, the deliveries that have one subject key form a line, in the order of their ids.
// All but the first are blocked. The subject's row exists for as long as the line does, and is the line's lock.
//
// To review a line is to bring it up to date after one of its deliveries has changed: a finished one leaves it, and the
// next is unblocked. Whoever adds to a line waits for its lock. Whoever settles a delivery must not wait, so if the
// lock is taken, or the transaction is the caller's, it marks the delivery and the promoter reviews the line later.

// subjectKey is part of the stored format.
type subjectKey [16]byte

func subjectKeyOf(queueID int64, tenant, subject string) subjectKey {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%s", queueID, tenant, subject))
	return subjectKey(sum[:])
}

// joinLines locks the lines of new deliveries, and blocks each delivery that has another ahead of it. It returns the
// keys of the lines in which something may now be superseded.
func (t *tx) joinLines(additions []addition, rows []driver.NewDelivery) (toSupersede [][]byte, _ error) {
	var subjects []driver.Subject
	for i, a := range additions {
		if a.joinsLine() {
			key := subjectKeyOf(a.queueID, a.tenant, a.subject)
			rows[i].SubjectKey = key[:]
			subjects = append(subjects, driver.Subject{SubjectKey: key[:], Latest: a.mode == Latest})
		}
	}
	if len(subjects) == 0 {
		return nil, nil
	}
	occupied, err := t.lockLines(subjects)
	if err != nil {
		return nil, err
	}
	for i, a := range additions {
		row := &rows[i]
		if row.SubjectKey == nil {
			continue
		}
		if !occupied[subjectKey(row.SubjectKey)] {
			occupied[subjectKey(row.SubjectKey)] = true
			continue
		}
		row.State = string(Blocked)
		switch {
		case a.mode != Latest || a.replayOf != nil || a.filterID != nil: // It supersedes nothing.
		case t.joined: // What the caller's transaction reads of the line could be from an old snapshot.
			row.ReviewAt = &t.now
		default:
			toSupersede = append(toSupersede, row.SubjectKey)
		}
	}
	return toSupersede, nil
}

// lockLines creates or locks the subjects' rows, and returns which of the lines were there already.
func (t *tx) lockLines(subjects []driver.Subject) (map[subjectKey]bool, error) {
	// In key order, two batches that share subjects wait for each other instead of deadlocking.
	byKey := func(a, b driver.Subject) int { return bytes.Compare(a.SubjectKey, b.SubjectKey) }
	slices.SortFunc(subjects, byKey)
	subjects = slices.CompactFunc(subjects, func(a, b driver.Subject) bool { return byKey(a, b) == 0 })
	if err := t.JoinSubjects(t.ctx, subjects); err != nil {
		return nil, err
	}
	// This transaction has just written each row, so it sees the latest version at any isolation level.
	subjects, err := t.GetSubjects(t.ctx, keysOf(subjects))
	occupied := make(map[subjectKey]bool, len(subjects))
	for _, subject := range subjects {
		occupied[subjectKey(subject.SubjectKey)] = subject.Joins > 0
	}
	return occupied, err
}

// reviewMarked is the promoter's part. It returns how many marks it has dealt with.
func (t *tx) reviewMarked() (int, error) {
	rows, err := t.WalkReviews(t.ctx, &t.now, MaxBatch)
	if err != nil {
		return 0, err
	}
	skipped, err := t.review(rows)
	return len(rows) - len(skipped), err
}

// review brings up to date the lines of locked deliveries that have finished, or gone back to waiting. It returns those
// whose line somebody else has locked.
func (t *tx) review(rows []driver.Delivery) (skipped []driver.Delivery, _ error) {
	if len(rows) == 0 {
		return nil, nil
	}
	subjects, err := t.TryLockSubjects(t.ctx, lineKeysOf(rows))
	if err != nil || len(subjects) == 0 {
		return rows, err
	}
	locked := slicex.ByKey(subjects, func(s driver.Subject) subjectKey { return subjectKey(s.SubjectKey) })
	var finished, toUnmark []int64
	var toSupersede [][]byte
	for _, row := range rows {
		subject, isLocked := locked[subjectKey(row.SubjectKey)]
		switch {
		case !isLocked:
			skipped = append(skipped, row)
		case State(row.State).Finished():
			finished = append(finished, row.ID)
		default:
			if subject.Latest {
				toSupersede = append(toSupersede, row.SubjectKey)
			}
			if row.ReviewAt != nil {
				toUnmark = append(toUnmark, row.ID)
			}
		}
	}
	if len(finished) > 0 {
		if err := t.LeaveLines(t.ctx, finished); err != nil {
			return nil, err
		}
	}
	if len(toUnmark) > 0 {
		if err := t.SetReview(t.ctx, nil, toUnmark); err != nil {
			return nil, err
		}
	}
	return skipped, t.advanceLines(keysOf(subjects), toSupersede, beforeLines(rows))
}

// beforeLines returns an id that is below all in the deliveries' lines. One that has been claimed was the first of its
// line. To search from there spares the dead index entries of all that went before it.
func beforeLines(rows []driver.Delivery) int64 {
	id := int64(math.MaxInt64)
	for _, row := range rows {
		if row.Attempts == 0 {
			return 0
		}
		id = min(id, row.ID-1)
	}
	return id
}

// reviewOrMark is for deliveries that this transaction has just moved.
func (t *tx) reviewOrMark(rows []driver.Delivery) (err error) {
	if !t.joined {
		rows, err = t.review(rows)
	}
	if err != nil || len(rows) == 0 {
		return err
	}
	return t.SetReview(t.ctx, &t.now, deliveryIDs(rows))
}

// advanceLines supersedes in some of the locked lines. It then unblocks the first delivery of each line, and removes
// the lines that are empty. The lines have no id up to afterID.
func (t *tx) advanceLines(keys, toSupersede [][]byte, afterID int64) error {
	if err := t.supersede(toSupersede); err != nil {
		return err
	}
	firsts, err := t.FirstInLines(t.ctx, afterID, keys)
	if err != nil {
		return err
	}
	hasFirst := slicex.ByKey(firsts, func(row driver.Delivery) subjectKey { return subjectKey(row.SubjectKey) })
	empty := slicex.Filter(keys, func(key []byte) bool { return hasFirst[subjectKey(key)].ID == 0 })
	if len(empty) > 0 {
		if err := t.DeleteSubjects(t.ctx, empty); err != nil {
			return err
		}
	}
	// One that is not blocked must be left alone, since a handler's transaction may hold it for long.
	blocked := slicex.Filter(firsts, isIn(Blocked))
	if len(blocked) == 0 {
		return nil
	}
	for _, row := range blocked {
		t.notePending(row.QueueID, place{row.CreatedAt, row.ID}, row.SubjectKey)
	}
	if err := t.UnblockDeliveries(t.ctx, t.now, t.now, deliveryIDs(blocked)); err != nil {
		return err
	}
	return t.enterLanesOfUnblocked(blocked)
}

func lineKeysOf(rows []driver.Delivery) [][]byte {
	return slicex.Map(rows, func(row driver.Delivery) []byte { return row.SubjectKey })
}

func keysOf(subjects []driver.Subject) [][]byte {
	return slicex.Map(subjects, func(s driver.Subject) []byte { return s.SubjectKey })
}
