package storage

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// DeliveryID identifies a delivery. It is never used again, even after the delivery is removed.
type DeliveryID int64

// ParseDeliveryID reads what [DeliveryID.String] wrote.
func ParseDeliveryID(text string) (DeliveryID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id < 1 {
		return 0, errorf(ErrInvalid, "%.60q is not a delivery id", text)
	}
	return DeliveryID(id), nil
}

func (id DeliveryID) String() string {
	return strconv.FormatInt(int64(id), 10)
}

// Delivery is one event on its way through one queue.
type Delivery struct {
	ID    DeliveryID
	Queue string
	State State

	// QueueDeleted is true if the queue has been deleted. A dropped delivery of any other queue was cancelled.
	QueueDeleted bool

	EventID      EventID
	EventType    string
	EventSubject string

	// Attempts counts the claims, less those that were released or snoozed.
	Attempts int

	// Priority is that of a job, or 0.
	Priority int

	CreatedAt time.Time

	// DueAt is when a scheduled delivery becomes pending, or when a lease expires. Otherwise it is zero.
	DueAt time.Time

	// FinishedAt is zero until the delivery is finished.
	FinishedAt time.Time

	// ReplayOf is the delivery whose place this one took, and ReplayedBy the one that took its place. Either can be
	// zero.
	ReplayOf, ReplayedBy DeliveryID

	// HeldReason is its queue's, while it is unfinished.
	HeldReason string

	// Discarded is true of a dead letter that was taken off the list without a replay.
	Discarded bool
	// Erased is true if its event has been, so that it cannot be replayed.
	Erased bool
}

// GetDelivery returns one delivery.
func (s *Store) GetDelivery(ctx context.Context, id DeliveryID) (Delivery, error) {
	s = s.homeOfID(int64(id))
	return result(ctx, s.read, func(t *tx) (Delivery, error) { return t.describeOne(id) })
}

// Discard takes a dead letter off the list of dead letters. It stays dead, and can still be replayed until its
// retention ends.
func (s *Store) Discard(ctx context.Context, id DeliveryID) (Delivery, error) {
	return s.changeDelivery(ctx, id, func(t *tx, row driver.Delivery) error {
		if State(row.State) != Dead {
			return errorf(ErrConflict, "delivery %s is %s; only a dead letter can be discarded", id, row.State)
		}
		if row.DeadLetterIn == nil {
			return nil
		}
		if err := t.DiscardDeadLetters(t.ctx, []int64{row.ID}); err != nil {
			return err
		}
		return t.auditDelivery("delivery.discard", row)
	})
}

// changeDelivery locks a delivery for change, and returns it as it is afterwards.
func (s *Store) changeDelivery(
	ctx context.Context, id DeliveryID, change func(*tx, driver.Delivery) error,
) (Delivery, error) {
	s = s.homeOfID(int64(id))
	return result(ctx, s.write, func(t *tx) (Delivery, error) {
		row, err := t.oneDelivery(id, driver.Queries.LockDeliveries)
		if err != nil {
			return Delivery{}, err
		}
		if err := change(t, row); err != nil {
			return Delivery{}, err
		}
		return t.describeOne(id)
	})
}

// deliveryQuery is one of the queries that read or lock deliveries by id.
type deliveryQuery func(q driver.Queries, ctx context.Context, ids []int64) ([]driver.Delivery, error)

func (t *tx) oneDelivery(id DeliveryID, query deliveryQuery) (driver.Delivery, error) {
	rows, err := t.visible(query(t.Queries, t.ctx, []int64{int64(id)}))
	if err == nil && len(rows) == 0 {
		err = noSuchDelivery(id)
	}
	return only(rows, err)
}

func noSuchDelivery(id DeliveryID) error {
	return errorf(ErrNotFound, "there is no delivery %s; it may be past its retention", id)
}

func (t *tx) describeOne(id DeliveryID) (Delivery, error) {
	row, err := t.oneDelivery(id, driver.Queries.GetDeliveries)
	if err != nil {
		return Delivery{}, err
	}
	described, err := t.describe([]driver.Delivery{row})
	if err == nil && len(described) == 0 {
		err = noSuchDelivery(id)
	}
	return only(described, err)
}

// describe adds what each delivery's queue and event say. It leaves out any that the reaper removes meanwhile.
func (t *tx) describe(rows []driver.Delivery) ([]Delivery, error) {
	queues, err := t.queuesByID(queueIDs(rows))
	if err != nil {
		return nil, err
	}
	events, err := t.eventHeadsOf(rows)
	deliveries := make([]Delivery, 0, len(rows))
	for _, row := range rows {
		if event, found := events[row.EventID]; found {
			deliveries = append(deliveries, deliveryFrom(row, queues[row.QueueID], event))
		}
	}
	return deliveries, err
}

func deliveryFrom(row driver.Delivery, queue driver.Queue, event driver.EventHead) Delivery {
	d := Delivery{
		ID:           DeliveryID(row.ID),
		Queue:        queue.Name,
		State:        State(row.State),
		QueueDeleted: isDeleted(queue),
		EventID:      EventID(event.PublicID),
		EventType:    event.Type,
		EventSubject: event.Subject,
		Erased:       event.ErasedAt != nil,
		Discarded:    State(row.State) == Dead && row.ReplayedBy == nil && row.DeadLetterIn == nil,
		Attempts:     int(row.Attempts),
		Priority:     priorityOf(row.Lane),
		ReplayOf:     DeliveryID(valueOf(row.ReplayOf)),
		ReplayedBy:   DeliveryID(valueOf(row.ReplayedBy)),
		CreatedAt:    timeAt(row.CreatedAt),
	}
	if d.State == Scheduled || d.State == Leased {
		d.DueAt = timeAt(row.DueAt)
	} else if d.State.Finished() {
		d.FinishedAt = timeAt(row.DueAt)
	}
	if now := time.Now().UTC(); d.State == Dropped && d.FinishedAt.After(now) { // It still keeps its place.
		d.FinishedAt = now
	}
	if !d.State.Finished() {
		d.HeldReason = valueOf(queue.HeldReason)
	}
	return d
}

func deliveryIDs(rows []driver.Delivery) []int64 {
	return slicex.Map(rows, func(row driver.Delivery) int64 { return row.ID })
}

func eventIDs(rows []driver.Delivery) []int64 {
	return slicex.Map(rows, func(row driver.Delivery) int64 { return row.EventID })
}

// queueIDs has each id once, in order.
func queueIDs(rows []driver.Delivery) []int64 {
	ids := slicex.Map(rows, func(row driver.Delivery) int64 { return row.QueueID })
	slices.Sort(ids)
	return slices.Compact(ids)
}

func byDeliveryID(a, b driver.Delivery) int {
	return cmp.Compare(a.ID, b.ID)
}

func isFinished(row driver.Delivery) bool {
	return State(row.State).Finished()
}

func isIn(state State) func(driver.Delivery) bool {
	return func(row driver.Delivery) bool { return State(row.State) == state }
}
