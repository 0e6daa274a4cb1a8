package sender

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/pkg/storage"
)

// run is one call of Run.
type run struct {
	*Sender
	lanes lanes

	// A delivery goes to finished after its attempt, and to recorded after its outcome is stored. Each has room for
	// every delivery in flight, so that nobody blocks.
	finished, recorded chan sent

	// quick counts the attempts in flight to receivers that have been answering quickly.
	quick atomic.Int64
}

// sent is a delivery whose attempt is over.
type sent struct {
	destination.Result
	target  *storage.Target
	lease   storage.Lease
	payload *payload
}

// dispatch claims whenever a queue has work and room, until ctx ends. The attempts that it starts have their own
// context.
func (r *run) dispatch(ctx, attempts context.Context) {
	backoff := newBackoff()
	for ctx.Err() == nil {
		r.lanes.markReady(r.upkeep.TakeLeads())
		for len(r.recorded) > 0 {
			r.lanes.finish(<-r.recorded)
		}
		wants, idleFor := r.lanes.wants(time.Now())
		if len(wants) == 0 {
			select {
			case s := <-r.recorded:
				r.lanes.finish(s)
			case <-r.upkeep.LeadsReady():
			case <-time.After(idleFor):
			case <-ctx.Done():
			}
			continue
		}
		turns, err := r.upkeep.ClaimForSender(ctx, storage.Room{Wants: wants, Budget: &r.lanes, Grace: grace})
		r.lanes.Reset()
		if err == nil {
			backoff.Reset()
		} else if ctx.Err() == nil {
			r.upkeep.Meter().JobFailed("sender")
			r.log.ErrorContext(ctx, "the sender cannot claim; trying again", "error", err)
			backoff.Wait(ctx)
		}
		for i, turn := range turns {
			l, payloads := r.lanes.begin(wants[i].QueueID, turn, time.Now())
			r.start(attempts, turn, l, payloads)
		}
	}
}

// start gives each claimed delivery a goroutine. They resolve their secrets once between them.
func (r *run) start(ctx context.Context, turn storage.Turn, l *lane, payloads []*payload) {
	if len(turn.Claimed) == 0 {
		return
	}
	target := turn.Target // The goroutines must not keep the turn, which has every one's event.
	secrets := sync.OnceValues(func() ([]string, error) { return r.secretsOf(ctx, target) })
	gate, isQuick, account := l.gate, l.prefetch > 0, r.lanes.accountOf(l)
	if isQuick {
		r.quick.Add(int64(len(turn.Claimed)))
	}
	for i, claimed := range turn.Claimed {
		claimed.Event = storage.Event{} // The payload has it, perhaps from an earlier claim.
		message, p := destination.Message{Claimed: claimed, Target: target}, payloads[i]
		go func() {
			s := sent{target: target, lease: message.Lease, payload: p}
			s.Result = gate.pass(func() destination.Result { return r.deliver(ctx, account, message, p, secrets) })
			if s.Outcome.Attempted() {
				r.upkeep.Meter().Sent(s.Status, s.Outcome == destination.Delivered, s.Duration)
			}
			if isQuick {
				r.quick.Add(-1)
			}
			r.finished <- s
		}()
	}
}

// drain waits for the deliveries in flight to be recorded.
func (r *run) drain(longest time.Duration) {
	for timeout := time.After(longest); r.lanes.slots.used > 0; {
		select {
		case s := <-r.recorded:
			r.lanes.finish(s)
		case <-timeout:
			return
		}
	}
}

func newBackoff() *pause.Backoff {
	return &pause.Backoff{First: 100 * time.Millisecond, Longest: 3 * time.Second}
}
