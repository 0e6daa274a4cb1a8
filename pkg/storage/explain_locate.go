package storage

import (
	"github.com/waybillhq/waybill/internal/event/eventid"
	"github.com/waybillhq/waybill/internal/explain"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

const (
	// maxSourcePages bounds the sources in which a provider's delivery id is looked for.
	maxSourcePages = 10

	// maxLocated bounds the events that one id can stand for, as when a provider posts to several sources.
	maxLocated = 10
)

// locate returns the events that an id could mean. The id of an event with a key is derived from that key, so each
// guess is one lookup, and keys need no index.
func (t *tx) locate(id, tenant string) ([]driver.EventHead, error) {
	keyed := eventid.New(eventid.Outbox, id, tenant)
	guesses := [][]byte{keyed[:]}
	if parsed, err := ParseEventID(id); err == nil {
		guesses = append(guesses, parsed[:])
	}
	found, err := t.FindEvents(t.ctx, guesses)
	if err == nil && t.store.tenant == "" {
		found, err = t.appendFromSources(found, tenant, id)
	}
	found, err = t.visibleEvents(found, err)
	if err != nil || len(found) > 0 {
		return found[:min(len(found), maxLocated)], err
	}
	// A small number may be both a provider's id and one of Waybill's own deliveries, so this comes last.
	number, _ := ParseDeliveryID(id)
	deliveries, err := t.visible(t.GetDeliveries(t.ctx, []int64{int64(number)}))
	if err != nil || len(deliveries) == 0 {
		return nil, err
	}
	return t.GetEventHeads(t.ctx, eventIDs(deliveries))
}

// appendFromSources adds the webhooks and jobs that have a key, in any source.
func (t *tx) appendFromSources(found []driver.EventHead, tenant, key string) ([]driver.EventHead, error) {
	options := PageOptions{Limit: MaxBatch}
	for range maxSourcePages {
		page, err := t.pageOfQueues(kindSource, options)
		if err != nil || len(page.Items) == 0 {
			return found, err
		}
		var guesses [][]byte
		for _, queue := range page.Items {
			guesses = append(guesses, new(sourceEventID(queue.Name, "", key))[:])
			if tenant != "" {
				guesses = append(guesses, new(sourceEventID(queue.Name, tenant, key))[:])
			}
		}
		events, err := t.FindEvents(t.ctx, guesses)
		found, options.Cursor = append(found, events...), page.Next
		if err != nil || page.Next == "" {
			return found, err
		}
	}
	return found, nil
}

// errWasRejected is the kind of an event that is not there because the relay has set it aside.
var errWasRejected = errorf(ErrNotFound, "the event was set aside")

func (t *tx) whyUnknown(id string) error {
	if t.store.isConfined() {
		return errorf(ErrNotFound, "%s", explain.UnknownToTenant(id))
	}
	rejected, err := t.LatestRejected(t.ctx)
	if err != nil {
		return err
	}
	for _, row := range rejected {
		if valueOf(row.IdempotencyKey) == id {
			number := t.store.number().Base() + row.ID
			return errorf(errWasRejected, "%s", explain.Rejected(id, number, timeAt(row.RejectedAt), row.Reason))
		}
	}
	return errorf(ErrNotFound, "%s", explain.Unknown(id))
}
