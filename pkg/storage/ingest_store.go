package storage

import (
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// statementBytes bounds the payloads in one INSERT, well below MySQL's max_allowed_packet.
	statementBytes = units.MiB

	// oneStatementBytes bounds those that are stored in one statement with their deliveries.
	oneStatementBytes = 2 * units.MiB
)

// storeEvents stores events, and then their deliveries in order. Each addition has the index of its event as its eventID.
// It returns the events that it passed over because their ids are taken, and which get no delivery.
func (t *tx) storeEvents(events []driver.Event, additions []addition) (passedOver []driver.Event, _ error) {
	for i := range events {
		events[i].CreatedAt, events[i].Size = t.now, eventSize(events[i])
	}
	if err := t.toStoredForm(events); err != nil {
		return nil, err
	}
	bytes := slicex.Sum(events, eventSize)
	// A subject is always locked after an event's id, or two transactions that share both could deadlock.
	// A lane's row needs its delivery's id.
	needsMore := slices.ContainsFunc(additions, func(a addition) bool { return a.joinsLine() || a.lane != nil })
	canUseOneStatement := t.conn != nil && t.conn.InsertWithDeliveries != nil && len(events) > 0 &&
		bytes <= oneStatementBytes && len(additions) <= relayDeliveries && !needsMore
	if canUseOneStatement {
		return nil, t.addWith(additions, func(rows []driver.NewDelivery) error {
			return t.conn.InsertWithDeliveries(t.ctx, events, rows)
		})
	}

	inserted, err := t.insertEvents(events)
	if err != nil {
		return nil, err
	}
	kept := make([]addition, 0, len(additions))
	for _, a := range additions {
		if id, isNew := inserted[EventID(events[a.eventID].PublicID)]; isNew {
			a.eventID = id
			kept = append(kept, a)
		}
	}
	for _, event := range events {
		if _, isNew := inserted[EventID(event.PublicID)]; !isNew {
			passedOver = append(passedOver, event)
		}
	}
	return passedOver, t.add(kept)
}

// insertEvents returns the row id of each event that it stored.
func (t *tx) insertEvents(rows []driver.Event) (map[EventID]int64, error) {
	inserted := make(map[EventID]int64, len(rows))
	for len(rows) > 0 {
		chunk := withinBudget(rows, statementBytes, eventSize)
		rows = rows[len(chunk):]
		heads, err := t.InsertEvents(t.ctx, chunk)
		if err != nil {
			return nil, err
		}
		for _, head := range heads {
			inserted[EventID(head.PublicID)] = head.ID
		}
	}
	return inserted, nil
}

func publicIDOf(event driver.Event) []byte {
	return event.PublicID
}
