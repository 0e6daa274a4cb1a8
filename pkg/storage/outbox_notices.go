package storage

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// The types of the outbox events that Waybill itself emits.
const (
	deadNotice      = routing.ReservedPrefix + "delivery.dead"
	disabledNotice  = routing.ReservedPrefix + "subscription.disabled"
	enabledNotice   = routing.ReservedPrefix + "subscription.enabled"
	failingNotice   = routing.ReservedPrefix + "subscription.failing"
	recoveredNotice = routing.ReservedPrefix + "subscription.recovered"
)

// notice is the payload of one of them.
type notice struct {
	queue driver.Queue

	Type      string     `json:"type"`
	Timestamp time.Time  `json:"timestamp"`
	Data      noticeData `json:"data"`
}

type noticeData struct {
	Queue  string `json:"queue"`
	Reason string `json:"reason,omitempty"`

	Tenant       string    `json:"tenant,omitempty"`
	Name         string    `json:"name,omitempty"`
	URL          string    `json:"url,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`

	DeliveryID string `json:"delivery_id,omitempty"`
	EventID    string `json:"event_id,omitempty"`
	EventType  string `json:"event_type,omitempty"`
	Attempts   int64  `json:"attempts,omitempty"`

	MissedSince time.Time `json:"missed_since,omitzero"`
	MissedUntil time.Time `json:"missed_until,omitzero"`
}

// emitNotices emits in the transaction that makes the notices true.
func (t *tx) emitNotices(notices ...notice) error {
	writer := t.store.writer
	writer.MaxPayload = staged.DefaultMaxPayload // The operator's limit is for applications.
	for chunk := range slices.Chunk(notices, MaxBatch) {
		events := make([]staged.Event, len(chunk))
		for i, n := range chunk {
			n.Timestamp, n.Data.Queue = timeAt(t.now), n.queue.Name
			payload, err := json.Marshal(n)
			if err != nil {
				return err
			}
			events[i] = staged.Event{Type: n.Type, Tenant: n.queue.Tenant, Subject: n.queue.Name, Payload: payload}
		}
		rows, err := writer.Prepare(t.ctx, events)
		if err != nil {
			return err
		}
		if err := t.stage(writer.Statements(rows)); err != nil {
			return err
		}
	}
	return nil
}

// emitSubscriptionNotice adds what a mail to the customer needs. It leaves out the URL's query, where tokens usually are.
func (t *tx) emitSubscriptionNotice(r subscriptionRows, noticeType string, data noticeData) error {
	data.Tenant, data.Name = r.Tenant, valueOf(r.Name)
	data.URL, _, _ = strings.Cut(valueOf(r.queue.URL), "?")
	return t.emitNotices(notice{queue: r.queue, Type: noticeType, Data: data})
}

// emitDeadNotices announces new dead letters of subscriptions, and of sources that forward. A notice that dies causes
// no other, or a failing subscription to them would feed itself for ever.
func (t *tx) emitDeadNotices(
	dead []driver.Delivery, queues map[int64]driver.Queue, attemptOf func(driver.Delivery) Attempt,
) error {
	dead = slices.DeleteFunc(slices.Clone(dead), func(row driver.Delivery) bool {
		return queues[row.QueueID].Kind != kindSubscription && !hasDestination(queues[row.QueueID])
	})
	events, err := t.eventHeadsOf(dead)
	if err != nil {
		return err
	}
	var notices []notice
	for _, row := range dead {
		if event := events[row.EventID]; !strings.HasPrefix(event.Type, routing.ReservedPrefix) {
			notices = append(notices, notice{queue: queues[row.QueueID], Type: deadNotice, Data: noticeData{
				DeliveryID: DeliveryID(row.ID).String(), EventID: EventID(event.PublicID).String(), EventType: event.Type,
				Attempts: row.Attempts, Reason: check.Clean(attemptOf(row).Error, maxReason),
			}})
		}
	}
	return t.emitNotices(notices...)
}
