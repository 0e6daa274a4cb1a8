package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

const (
	// probeSpacing bounds the writes that anybody can cause through /readyz, which takes no token.
	probeSpacing = 100 * time.Millisecond

	// probeTimeout outlasts beginTimeout, so that a probe notices stalled connections and drops them.
	probeTimeout = beginTimeout + time.Second

	// probeBytes is more than MySQL's types blob and text hold.
	probeBytes = 65 << 10

	// probeName is the source and the type of a probe's event.
	probeName = "waybill.probe"
)

// errRollBack ends a transaction that has done all that it was meant to.
var errRollBack = errors.New("roll back")

// prober is what CheckWritable remembers.
type prober struct {
	// next is the probe that has yet to begin, which new callers join.
	next singleflight.Group

	// turn is held by the probe that is running, and guards the time at which the last began.
	turn  sync.Mutex
	began time.Time

	// commitFailed is true from any commit of this process that fails until a probe has committed.
	commitFailed atomic.Bool
}

// CheckWritable returns nil if a webhook can be stored now. It stores one with its delivery, and rolls that back, which
// uses up an id of each and leaves nothing else. It locks no row that anybody else wants.
//
// Callers that ask at the same time share one probe, and probes are 100 ms apart. No answer is older than its call.
func (s *Store) CheckWritable(ctx context.Context) error {
	if s.isSharded() {
		return sharded{s}.inAny(ctx, (*Store).CheckWritable)
	}
	// The probe does not end with its caller. One who hung up could otherwise break a connection with every request.
	run := func() (any, error) { return nil, s.probeInTurn(context.WithoutCancel(ctx)) }
	select {
	case answer := <-s.prober.next.DoChan(probeName, run):
		return answer.Err
	case <-ctx.Done():
		return classify(ctx, ctx.Err())
	}
}

func (s *Store) probeInTurn(ctx context.Context) error {
	p := &s.prober
	p.turn.Lock()
	defer p.turn.Unlock()
	time.Sleep(time.Until(p.began.Add(probeSpacing)))
	p.next.Forget(probeName)
	p.began = time.Now()

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := s.probe(ctx)
	if err != nil && !database.Classify(err).Transient() {
		s.db.DropIdle() // A session keeps the settings that it began with, so only a new one would see a remedy.
	}
	return err
}

// probe commits if a commit has failed, as on a full disk, since a rollback cannot show that this is over. It then has
// a payload too, because an empty row may fit where no webhook does.
func (s *Store) probe(ctx context.Context) error {
	var payload []byte
	mustCommit := s.prober.commitFailed.Swap(false)
	if mustCommit {
		payload = s.probePayload()
	}
	err := s.write(ctx, func(t *tx) error {
		rows, err := t.storeProbe(payload)
		if err != nil {
			return err
		}
		// A rollback would not remove them from a MySQL table whose engine has no transactions. A failure to delete
		// stops no webhook, so it only rules out the commit.
		if deleted := t.deleteProbe(rows) == nil; !deleted || !mustCommit {
			return errRollBack
		}
		t.changes, t.counts = wakeup.Changes{}, activity.Counts{}
		return nil
	})
	if err == nil || errors.Is(err, errRollBack) {
		return nil
	}
	if mustCommit {
		s.prober.commitFailed.Store(true)
	}
	return err
}

// probePayload has every byte, to show one that is converted or wrongly escaped. It is too long for a small column, and
// does not compress.
func (s *Store) probePayload() []byte {
	payload := make([]byte, min(probeBytes, s.maxPayload))
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(payload) // It never fails.
	return payload
}

// storeProbe runs the statements of a webhook that has a key and a subject. Its queue has the id 0 and no row, so
// nobody would claim its delivery.
func (t *tx) storeProbe(payload []byte) ([]driver.Delivery, error) {
	if _, err := t.FindSource(t.ctx, new(probeName)); err != nil {
		return nil, err
	}
	if _, err := t.FindQueue(t.ctx, new(probeName)); err != nil {
		return nil, err
	}
	return t.acceptProbe(driver.Queue{Name: probeName, Mode: new(string(Ordered))}, payload)
}

// acceptProbe stores one event, and returns its one delivery. It reads that back, since a trigger, a policy or an
// engine can drop a row without an error.
func (t *tx) acceptProbe(queue driver.Queue, payload []byte) ([]driver.Delivery, error) {
	a, err := t.store.prepare(probeName, NewEvent{Key: rand.Text(), Subject: rand.Text(), Payload: payload})
	if err != nil {
		return nil, err
	}
	if _, err := t.acceptInto(queue, arrivals{a}, nil); err != nil {
		return nil, err
	}
	events, err := t.FindEvents(t.ctx, [][]byte{a.event.PublicID})
	switch {
	case err != nil:
		return nil, err
	case len(events) == 0:
		return nil, notKept("waybill_events")
	case events[0].ID == 0:
		return nil, errors.New("waybill_events gives its rows no ids, so only the first could be stored")
	}
	rows, err := t.DeliveriesOfEvents(t.ctx, slicex.Map(events, idOfEvent))
	// After a bad restore, an old delivery can refer to the same event id.
	rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool { return row.QueueID != queue.ID })
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, notKept("waybill_deliveries")
	case rows[0].ID == 0:
		return nil, errors.New("waybill_deliveries gives its rows no ids, so only the first could be stored")
	}
	return rows, nil
}

func notKept(table string) error {
	return fmt.Errorf("%s took a new row without an error, and does not have it", table)
}

func (t *tx) deleteProbe(rows []driver.Delivery) error {
	if err := t.DeleteDeliveries(t.ctx, deliveryIDs(rows)); err != nil {
		return err
	}
	if err := t.DeleteSubjects(t.ctx, [][]byte{rows[0].SubjectKey}); err != nil {
		return err
	}
	deleted, err := t.DeleteUnusedEvents(t.ctx, new(int64(0)), []int64{rows[0].EventID})
	if err == nil && deleted == 0 {
		return errors.New("the probe's event was not deleted")
	}
	return err
}
