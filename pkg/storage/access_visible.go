package storage

import (
	"errors"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/internal/sender/health"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// These apply a store's view to what a query has returned.

// visible takes a query's result, and leaves out the deliveries of queues that the view does not reach. A tenant also
// sees none of an event whose type has become internal.
func (t *tx) visible(rows []driver.Delivery, err error) ([]driver.Delivery, error) {
	if err != nil || len(rows) == 0 || t.store.seesAllQueues() {
		return rows, err
	}
	var queues map[int64]driver.Queue
	var rules *catalogue
	err = t.together(func() (err error) {
		queues, err = t.queuesByID(queueIDs(rows))
		return err
	}, func() (err error) {
		rules, err = t.catalogueFor(t.store.tenant)
		return err
	})
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row driver.Delivery) bool {
		queue := queues[row.QueueID]
		return !t.store.seesQueue(queue.Name, queue.Kind, queue.Tenant)
	})
	isInternal, err := t.internalAmong(rules, eventIDs(rows), nil)
	return slices.DeleteFunc(rows, func(row driver.Delivery) bool { return isInternal[row.EventID] }), err
}

// checkVisible is for an operation that would not otherwise read the delivery.
func (t *tx) checkVisible(id DeliveryID) (err error) {
	if !t.store.seesAllQueues() {
		_, err = t.oneDelivery(id, driver.Queries.GetDeliveries)
	}
	return err
}

// visibleEvents is visible for events.
func (t *tx) visibleEvents(heads []driver.EventHead, err error) ([]driver.EventHead, error) {
	if err != nil || len(heads) == 0 || !t.store.isConfined() {
		return heads, err
	}
	rules, err := t.catalogueFor(t.store.tenant)
	heads = slices.DeleteFunc(heads, func(e driver.EventHead) bool {
		isJobOfTenant := t.store.tenant != "" && e.Position == nil // It is the application's, whomever it is for.
		return !t.store.seesTenant(e.Tenant) || isJobOfTenant || rules.isInternal(e.Type)
	})
	if err != nil || len(heads) == 0 || t.store.queues == "" {
		return heads, err
	}
	deliveries, err := t.visible(t.DeliveriesOfEvents(t.ctx, slicex.Map(heads, idOfEvent)))
	isInOwnQueue := setOf(eventIDs(deliveries))
	return slices.DeleteFunc(heads, func(e driver.EventHead) bool { return !isInOwnQueue[e.ID] }), err
}

// visibleAttempts is visible for the attempts of a queue that the view reaches.
func (t *tx) visibleAttempts(rows []driver.Attempt) ([]driver.Attempt, error) {
	hidden, err := t.hiddenAmong(slicex.Map(rows, func(row driver.Attempt) int64 { return row.DeliveryID }))
	return slices.DeleteFunc(rows, func(row driver.Attempt) bool { return hidden[row.DeliveryID] }), err
}

// hiddenAmong returns which deliveries of the view's own queues may be of internal types. That includes any that is gone.
func (t *tx) hiddenAmong(ids []int64) (map[int64]bool, error) {
	rules, err := t.catalogueFor(t.store.tenant)
	if err != nil || !rules.hidesAny() {
		return nil, err
	}
	hidden := setOf(ids)
	for chunk := range slices.Chunk(ids, MaxBatch) {
		deliveries, err := t.visible(t.GetDeliveries(t.ctx, chunk))
		if err != nil {
			return nil, err
		}
		for _, row := range deliveries {
			delete(hidden, row.ID)
		}
	}
	return hidden, nil
}

// shownQueue keeps the server's files and keys, which the reason for a hold can name, from a tenant.
func (v view) shownQueue(row driver.Queue) driver.Queue {
	if v.tenant != "" && row.HeldReason != nil {
		row.HeldReason = new(health.ForTenant(*row.HeldReason))
	}
	return row
}

// shownError takes a text that ends with an attempt's error.
func (v view) shownError(text string) string {
	if !v.seesContent() {
		text = withoutPayload(text)
	}
	if v.tenant != "" {
		return health.ErrorForTenant(text)
	}
	return text
}

// withoutPayload cuts the cause from the error of a filter or a transformation, since it can quote the payload.
func withoutPayload(text string) string {
	for _, failed := range []string{expression.FilterFailed, transformFailed} {
		if before, _, found := strings.Cut(text, failed); found {
			return before + failed
		}
	}
	return text
}

// updateQueue writes a locked row that may have come through shownQueue, and keeps the reason that the operator sees.
func (t *tx) updateQueue(row driver.Queue) error {
	if t.store.tenant != "" && row.HeldReason != nil {
		stored, err := only(t.GetQueues(t.ctx, []int64{row.ID}))
		if err != nil {
			return err
		}
		row.HeldReason = stored.HeldReason
	}
	return t.UpdateQueue(t.ctx, row)
}

// HiddenRef is the SecretRef that a tenant's key sees in place of any, since a reference names the server's files.
const HiddenRef = "hidden"

func (v view) shownSubscription(s Subscription, err error) (Subscription, error) {
	if v.tenant != "" && s.SecretRef != "" {
		s.SecretRef = HiddenRef
	}
	s.DisabledReason = v.shownError(s.DisabledReason)
	return s, err
}

// ownQueueIDs returns, in order, the ids of all the queues that a confined view reaches.
func (t *tx) ownQueueIDs() ([]int64, error) {
	if t.store.queues == "" {
		return t.TenantQueueIDs(t.ctx, t.store.tenant)
	}
	return t.idsOfQueues(strings.Fields(t.store.queues))
}

// idsOfQueues returns, in order, the ids of those of the named queues that exist and that the view reaches.
func (t *tx) idsOfQueues(names []string) (ids []int64, _ error) {
	err := t.together(slicex.Map(names, func(name string) func() error {
		return func() error {
			queue, err := t.findQueue(name)
			if err == nil {
				ids = append(ids, queue.ID)
			} else if errors.Is(err, ErrNotFound) {
				return nil
			}
			return err
		}
	})...)
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// idsAfter returns the part of some ordered ids that is after one.
func idsAfter(ids []int64, after int64) []int64 {
	at, _ := slices.BinarySearch(ids, after+1)
	return ids[at:]
}
