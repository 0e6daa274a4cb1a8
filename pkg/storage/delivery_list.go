package storage

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// DeliveryFilter chooses deliveries. A field that is zero matches all.
type DeliveryFilter struct {
	// Queue may name a deleted queue, as long as no other has taken its name.
	Queue string

	// State, if it is Dead, leaves out the dead letters that have been replayed or discarded.
	State State

	EventID EventID
	// SkipDeleted leaves out the deliveries of queues that have been deleted, unless Queue names one.
	SkipDeleted bool
	// NewestFirst reverses the order. It needs a Queue, and no EventID.
	NewestFirst bool

	PageOptions
}

// ListDeliveries lists deliveries queue by queue, oldest first. It is not a snapshot: a delivery that changes state
// during the call can be missed. A page can be short and still have a Next.
func (s *Store) ListDeliveries(ctx context.Context, filter DeliveryFilter) (Page[Delivery], error) {
	if s.isSharded() {
		return sharded{s}.ListDeliveries(ctx, filter)
	}
	l, err := newListing(filter)
	if err != nil {
		return Page[Delivery]{}, err
	}
	return result(ctx, s.read, func(t *tx) (page Page[Delivery], _ error) {
		rows, resume, err := l.read(t)
		if err != nil {
			return page, err
		}
		if slices.SortFunc(rows, inListOrder); l.NewestFirst {
			slices.Reverse(rows)
		}
		rows = slices.CompactFunc(rows, func(a, b driver.Delivery) bool { return a.ID == b.ID })
		cut := cutPage(rows, l.limit, func(row driver.Delivery) string { return positionOf(row).String() })
		if rows, err = t.visible(cut.Items, nil); err != nil {
			return page, err
		}
		page.Next = cmp.Or(cut.Next, resume)
		page.Items, err = t.describe(rows)
		return page, err
	})
}

// listPosition is where a delivery is in the list, which has the order of the claim's index.
type listPosition struct {
	queueID, createdAt, id int64
}

const cursorFormat = "%x.%x.%x"

func positionOf(row driver.Delivery) listPosition {
	return listPosition{row.QueueID, row.CreatedAt, row.ID}
}

func (p listPosition) String() string {
	return fmt.Sprintf(cursorFormat, p.queueID, p.createdAt, p.id)
}

func (p listPosition) compare(to listPosition) int {
	return cmp.Or(cmp.Compare(p.queueID, to.queueID), cmp.Compare(p.createdAt, to.createdAt), cmp.Compare(p.id, to.id))
}

func inListOrder(a, b driver.Delivery) int {
	return positionOf(a).compare(positionOf(b))
}

// listing is a checked DeliveryFilter.
type listing struct {
	DeliveryFilter
	limit     int32
	after     listPosition
	lastQueue int64
}

func newListing(filter DeliveryFilter) (l listing, err error) {
	l = listing{DeliveryFilter: filter, lastQueue: math.MaxInt64}
	if filter.State != "" && !slices.Contains(allStates, filter.State) {
		return l, errorf(ErrInvalid, "%.40q is not a state; the states are %v", filter.State, allStates)
	}
	if filter.NewestFirst && (filter.Queue == "" || filter.EventID != EventID{}) {
		return l, errorf(ErrInvalid, "only the deliveries of one queue can be listed newest first")
	}
	if filter.Cursor != "" {
		_, err := fmt.Sscanf(filter.Cursor, cursorFormat, &l.after.queueID, &l.after.createdAt, &l.after.id)
		if err != nil || l.after.String() != filter.Cursor {
			return l, errBadCursor
		}
	}
	l.limit, err = filter.limit()
	return l, err
}

// read returns, in any order, the deliveries of the page and at least one more if there is one. If it stops before it
// knows, it also returns the cursor from which to go on.
func (l listing) read(t *tx) (rows []driver.Delivery, resume string, err error) {
	if l.Queue != "" {
		queue, err := t.findLatestQueue(l.Queue)
		if err != nil {
			return nil, "", err
		}
		if l.NewestFirst {
			rows, err = l.readNewest(t, queue.ID)
			return rows, "", err
		}
		l = l.within(queue.ID)
	}
	switch {
	case l.EventID != EventID{}:
		rows, err = t.visible(l.readEvent(t))
	case l.Queue == "" && t.store.isConfined():
		return l.readOwnQueues(t)
	case l.Queue == "" && l.SkipDeleted:
		return l.readLiveQueues(t)
	default:
		rows, err = l.readRange(t)
	}
	return rows, "", err
}

func (l listing) within(queueID int64) listing {
	l.lastQueue = queueID
	if l.after.queueID < queueID {
		l.after = listPosition{queueID: queueID}
	}
	return l
}

// maxListSteps bounds the queues that one call reads one by one.
const maxListSteps = 50

// states returns those that are listed.
func (l listing) states() []State {
	if l.State != "" {
		return []State{l.State}
	}
	return allStates
}

// readOwnQueues takes a confined view's queues one by one, since others lie between them in the index.
func (l listing) readOwnQueues(t *tx) (all []driver.Delivery, resume string, _ error) {
	ids, err := t.ownQueueIDs()
	if err != nil {
		return nil, "", err
	}
	ids = idsAfter(ids, l.after.queueID-1)
	for steps := 0; len(ids) > 0 && len(all) <= int(l.limit); steps++ {
		if ids, err = l.skipEmpty(t, ids); err != nil || len(ids) == 0 {
			return all, "", err
		}
		if steps == maxListSteps {
			return all, listPosition{queueID: ids[0]}.String(), nil
		}
		rows, err := l.within(ids[0]).readRange(t)
		if err != nil {
			return nil, "", err
		}
		all, ids = append(all, rows...), ids[1:]
	}
	return all, "", nil
}

// skipEmpty returns the ids from the first queue that has a delivery in the list's state.
func (l listing) skipEmpty(t *tx, ids []int64) ([]int64, error) {
	if l.State == "" {
		return ids, nil
	}
	for chunk := range slices.Chunk(ids, MaxBatch) {
		counts, err := t.countInQueues(l.State, chunk)
		if err != nil {
			return nil, err
		}
		if len(counts) > 0 {
			return idsAfter(ids, counts[0].QueueID-1), nil
		}
	}
	return nil, nil
}

// readLiveQueues reads again from the next queue whenever it meets a deleted one.
func (l listing) readLiveQueues(t *tx) (all []driver.Delivery, resume string, _ error) {
	for range maxListSteps {
		rows, err := l.readRange(t)
		if err != nil {
			return nil, "", err
		}
		slices.SortFunc(rows, inListOrder)
		rows = rows[:min(len(rows), int(l.limit)+1)]
		queues, err := t.queuesByID(queueIDs(rows))
		at := slices.IndexFunc(rows, func(row driver.Delivery) bool { return isDeleted(queues[row.QueueID]) })
		if err != nil || at < 0 {
			return append(all, rows...), "", err
		}
		all, l.after = append(all, rows[:at]...), listPosition{queueID: rows[at].QueueID + 1}
	}
	return all, l.after.String(), nil
}

// readNewest is readRange for one queue, backwards.
func (l listing) readNewest(t *tx, queueID int64) (all []driver.Delivery, _ error) {
	before := cmp.Or(l.after, listPosition{createdAt: math.MaxInt64})
	if l.State == Dead {
		return t.NewestDeadLetters(t.ctx, &queueID, before.createdAt, before.id, l.limit+1)
	}
	for _, state := range l.states() {
		rows, err := t.NewestDeliveries(t.ctx, driver.NewestPage{
			State: string(state), QueueID: queueID, BeforeTime: before.createdAt, BeforeID: before.id, Limit: l.limit + 1,
		})
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// readRange walks the claim's index once for each state. One query over several would have to sort them all.
func (l listing) readRange(t *tx) (all []driver.Delivery, _ error) {
	if l.State == Dead {
		return t.ListDeadLetters(t.ctx, driver.DeadLetterPage{
			AfterQueue: &l.after.queueID, AfterTime: l.after.createdAt, AfterID: l.after.id,
			LastQueue: &l.lastQueue, Limit: l.limit + 1,
		})
	}
	for _, state := range l.states() {
		rows, err := t.ListDeliveries(t.ctx, driver.DeliveryPage{
			AfterQueue: l.after.queueID, AfterTime: l.after.createdAt, AfterID: l.after.id,
			State: string(state), LastQueue: l.lastQueue, Limit: l.limit + 1,
		})
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

func (l listing) readEvent(t *tx) ([]driver.Delivery, error) {
	events, err := t.FindEvents(t.ctx, [][]byte{l.EventID[:]})
	if err != nil || len(events) == 0 {
		return nil, err
	}
	rows, err := t.DeliveriesOfEvents(t.ctx, []int64{events[0].ID})
	return slices.DeleteFunc(rows, func(row driver.Delivery) bool {
		inState := l.State == "" || State(row.State) == l.State
		if l.State == Dead {
			inState = row.DeadLetterIn != nil
		}
		return !inState || positionOf(row).compare(l.after) <= 0 || row.QueueID > l.lastQueue
	}), err
}
