package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Rehearse does the store's daily work in one transaction, and rolls that back: it makes a source, and stores, claims,
// fails and completes its webhooks, and then emits and relays an event. An error names the step that failed.
//
// It returns, by table, an id that the database gave to a new row, even after an error. It holds the relay's lock for
// its last step. Every table must have transactions, or the work would stay.
func (u Upkeep) Rehearse(ctx context.Context) (newIDs map[string]int64, _ error) {
	r := &rehearsal{newIDs: map[string]int64{}}
	steps := []struct {
		name string
		run  func(*tx) error
	}{
		{"create a source", r.createSource},
		{"store a webhook", r.accept},
		{"claim a delivery", r.claim},
		{"record a failed attempt", r.fail},
		{"complete a delivery", r.complete},
		{"store a second webhook", r.accept}, // Only this one meets a unique index that is not Waybill's.
		{"remove a delivery", r.remove},
		{"emit an event", r.emit},
		{"relay an event", r.relay},
	}
	var violation error // A second try takes other ids, and would hide that one was in use.
	err := u.store.write(ctx, func(t *tx) error {
		for _, step := range steps {
			if err := cmp.Or(step.run(t), t.flush()); err != nil {
				err = fmt.Errorf("cannot %s: %w", step.name, err)
				if database.Classify(err) == database.Violation {
					violation = err
				}
				return err
			}
		}
		return errRollBack
	})
	if errors.Is(err, errRollBack) {
		return r.newIDs, violation
	}
	return r.newIDs, err
}

// RehearseCommit adds a row, removes it and commits. A server may take every statement and then fail or hang at the
// commit, as when it waits for a standby that is not there. The row's table generates no ids, so none is used up.
func (u Upkeep) RehearseCommit(ctx context.Context) error {
	key := subjectKeyOf(0, "", rand.Text())
	return u.store.write(ctx, func(t *tx) error {
		if err := t.JoinSubjects(t.ctx, []driver.Subject{{SubjectKey: key[:]}}); err != nil {
			return err
		}
		return t.DeleteSubjects(t.ctx, [][]byte{key[:]})
	})
}

// rehearsal is what the steps of Rehearse pass on to each other.
type rehearsal struct {
	newIDs map[string]int64

	queue    driver.Queue
	delivery []driver.Delivery
	stagedID int64
}

func (r *rehearsal) createSource(t *tx) error {
	source, err := t.ensureSource(probeName+"."+rand.Text(), Ordered)
	if err != nil {
		return err
	}
	r.queue, r.newIDs["waybill_queues"] = source.queue, source.queue.ID
	_, err = t.saveSource(source, "source.update")
	return err
}

func (r *rehearsal) accept(t *tx) (err error) {
	if r.delivery, err = t.acceptProbe(r.queue, t.store.probePayload()); err != nil {
		return err
	}
	r.newIDs["waybill_events"], r.newIDs["waybill_deliveries"] = r.delivery[0].EventID, r.delivery[0].ID
	return nil
}

func (r *rehearsal) claim(t *tx) error {
	found, err := t.selectPending(r.queue, 1, fromHead)
	if err != nil {
		return err
	}
	if len(found.candidates) == 0 {
		return errors.New("a delivery that was just stored is not pending")
	}
	ids := candidateIDs(found.candidates)
	if err := t.LeaseDeliveries(t.ctx, newToken(), t.after(DefaultLease), ids); err != nil {
		return err
	}
	events, err := t.loadEvents(eventsOfCandidates(found.candidates))
	if err != nil {
		return err
	}
	if !bytes.Equal(events[found.candidates[0].EventID].Payload, t.store.probePayload()) {
		return errors.New("its payload came back with other bytes than it was stored with")
	}
	return r.expect(t, Leased)
}

func (r *rehearsal) fail(t *tx) error {
	if err := t.failAll(r.delivery, Failure{Error: probeName}, AttemptFailed); err != nil {
		return err
	}
	return r.expect(t, Scheduled)
}

func (r *rehearsal) complete(t *tx) error {
	if err := t.complete(r.delivery); err != nil {
		return err
	}
	return r.expect(t, Completed)
}

func (r *rehearsal) remove(t *tx) error {
	return t.deleteProbe(r.delivery)
}

// expect reads the delivery again, since a policy or a trigger can skip an UPDATE without an error.
func (r *rehearsal) expect(t *tx, state State) (err error) {
	if r.delivery, err = t.LockDeliveries(t.ctx, deliveryIDs(r.delivery)); err != nil {
		return err
	}
	if len(r.delivery) == 0 || State(r.delivery[0].State) != state {
		return errors.New("waybill_deliveries took an update without an error, and does not have it")
	}
	return nil
}

func (r *rehearsal) emit(t *tx) error {
	rows, err := t.store.writer.Prepare(t.ctx, []staged.Event{{Type: "probe", Payload: t.store.probePayload()}})
	if err != nil {
		return err
	}
	if err := t.stage(t.store.writer.Statements(rows)); err != nil {
		return err
	}
	last, err := t.LastStaged(t.ctx)
	if err == nil && len(last) == 0 {
		return notKept("waybill_outbox")
	}
	r.stagedID, err = only(last, err)
	return err
}

// relay takes only the newest staged row, however long the backlog. If that is somebody else's, it serves as well.
func (r *rehearsal) relay(t *tx) error {
	pass := relayPass{
		maxPayload: t.store.writer.MaxPayload, readAhead: readAhead{ids: []int64{r.stagedID}}, routes: &routeCache{},
	}
	return pass.run(t, 1)
}
