package sender

import (
	"context"
	"fmt"
	"sync"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// An event up to this size never waits for memory. The slots bound what those add up to.
	tinyEvent = 16 * units.KiB

	// metadataGrowth is the most that metadata grows when it is escaped as a CloudEvent's attribute.
	metadataGrowth = 7
)

// payloadKey is what deliveries must have in common to share a payload.
type payloadKey struct {
	owner owner
	event storage.EventRef

	// wrapped is the format that the event is in, or empty if it is as it came.
	wrapped storage.Format
}

// payload is one event in memory, for all of an owner's deliveries that are in flight with it.
type payload struct {
	key     payloadKey
	cost    int64
	holders int

	// The first attempt to need the event loads and wraps it.
	once  sync.Once
	event storage.Event
	err   error
}

// get returns the event, with the body that is to be sent as its payload.
func (p *payload) get(ctx context.Context, upkeep storage.Upkeep, a *account) (storage.Event, error) {
	p.once.Do(func() { p.err = p.prepare(ctx, upkeep, a) })
	return p.event, p.err
}

func (p *payload) prepare(ctx context.Context, upkeep storage.Upkeep, a *account) (err error) {
	if p.key.event.IsLarge() {
		ctx, cancel := context.WithTimeout(ctx, grace-recordTime)
		defer cancel()
		if err = a.loading.Acquire(ctx, 1); err == nil {
			defer a.loading.Release(1)
			p.event, err = upkeep.LoadEvent(ctx, p.key.event)
		}
		if err != nil {
			return fmt.Errorf("%w: its payload cannot be loaded: %w", destination.ErrShortage, err)
		}
	}
	if p.key.wrapped != "" {
		p.event, _, err = (&storage.Target{Format: p.key.wrapped}).Shape(p.event)
	}
	return err
}

// payloads shares the memory for events among owners. Only the dispatcher uses it.
type payloads struct {
	bytes shares
	byKey map[payloadKey]*payload
}

func newPayloads(size int64) payloads {
	return payloads{bytes: newShares(size, byteShare), byKey: map[payloadKey]*payload{}}
}

// costOf counts no event as more than half of the memory. One that is larger still is thus sent, though never beside
// another such, and does not stop the rest.
func (ps *payloads) costOf(key payloadKey, metadata int) int64 {
	cost := key.event.Size
	if key.wrapped != "" {
		cost += cost/3 + int64(metadata)*metadataGrowth // Base64 adds a third.
	}
	return min(cost, ps.bytes.size/2)
}

// fits reports whether there is room to hold an event. Large ones leave a quarter of their owner's share to the small,
// and receivers that are not known to answer leave an eighth of it, and of the whole, to those that are.
func (ps *payloads) fits(key payloadKey, answering bool) bool {
	if key.event.Size <= tinyEvent || ps.byKey[key] != nil {
		return true
	}
	cost := ps.costOf(key, 0)
	limit, held := ps.bytes.room(key.owner)
	isScarce := ps.bytes.free()-cost < ps.bytes.size/reserve
	if !isScarce && held <= limit/reserve {
		return true // It may be larger than the share.
	}
	if isScarce && !answering && (held > 0 || key.event.IsLarge()) {
		return false
	}
	room := limit - held
	if key.event.IsLarge() {
		room -= limit / 4
	}
	if !answering {
		room -= limit / reserve
	}
	return cost <= room
}

// hold returns the payload for a key, which is the given event unless it is held already.
func (ps *payloads) hold(key payloadKey, event storage.Event) *payload {
	p := ps.byKey[key]
	if p == nil {
		p = &payload{key: key, cost: ps.costOf(key, len(event.Metadata)), event: event}
		ps.byKey[key] = p
		ps.bytes.add(key.owner, p.cost)
	}
	p.holders++
	return p
}

func (ps *payloads) release(p *payload) {
	if p.holders--; p.holders == 0 {
		delete(ps.byKey, p.key)
		ps.bytes.add(p.key.owner, -p.cost)
	}
}
