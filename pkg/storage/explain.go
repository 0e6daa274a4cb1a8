package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/explain"
	"github.com/waybillhq/waybill/internal/expression"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Explanation says in plain words where an event is, and why. The words may change between releases; each [Reason]
// stays.
type Explanation struct {
	Event   Event
	Summary string

	// Fates has one entry for each delivery, for each consumer that takes the event, and for each subscription that
	// does not. What needs attention comes first.
	Fates []Fate

	// More is true if there were over 100 deliveries, consumers or subscriptions, and some are left out.
	More bool
}

// Fate is what became of an event in one queue.
type Fate struct {
	// Queue is the name of the source or consumer, or the subscription's id. Label is what to call it: a subscription's
	// name, if it has one.
	Queue, Label string

	Kind QueueKind

	Reason Reason
	Text   string

	// Delivery is nil if there is none.
	Delivery *Delivery
	Attempts []Attempt
}

// Reason is a Fate in a word. Besides these, it can be a [State] other than pending.
type Reason string

// The reasons.
const (
	ReasonPaused      Reason = "paused"
	ReasonHeld        Reason = "held" // By the sender, for the receiver's sake or for want of a secret.
	ReasonRateLimited Reason = "rate_limited"
	ReasonAtCapacity  Reason = "at_capacity" // The queue has as many in flight as it may.
	ReasonWaiting     Reason = "waiting"     // For a worker, the sender or a consumer.
	ReasonReplayed    Reason = "replayed"
	ReasonPassed      Reason = "passed" // A consumer's cursor is beyond it.
	ReasonNotMatched  Reason = "not_matched"
)

const maxFates = 100

// Explain takes an event's id, a provider's delivery id, an idempotency key or a delivery's id, and explains each event
// that it could mean. tenant is that of an idempotency key. If there is no such event, the [ErrNotFound] says what may
// have happened.
func (s *Store) Explain(ctx context.Context, id, tenant string) ([]Explanation, error) {
	if s.isSharded() {
		return sharded{s}.Explain(ctx, id, tenant)
	}
	id = strings.TrimSpace(id)
	if id == "" {
		return nil, errorf(ErrInvalid, "there is no id to explain")
	}
	err := cmp.Or(s.confine(&tenant), check.Text("id", id, check.MaxLabel), check.Text("tenant", tenant, check.MaxLabel))
	if err != nil {
		return nil, err
	}
	s.relayCommitted(ctx)
	return result(ctx, s.readNow, func(t *tx) (explanations []Explanation, _ error) {
		heads, err := t.locate(id, tenant)
		if err != nil {
			return nil, err
		}
		if err := t.reserveEvents(slicex.Map(heads, idOfEvent)); err != nil {
			return nil, err
		}
		events, err := t.loadEvents(slicex.Map(heads, idOfEvent))
		for _, head := range heads {
			if event, found := events[head.ID]; found {
				x := explainer{tx: t, head: head, Explanation: Explanation{Event: event}}
				if err := x.run(); err != nil {
					return nil, err
				}
				explanations = append(explanations, x.Explanation)
			}
		}
		if err == nil && len(explanations) == 0 {
			err = t.whyUnknown(id)
		}
		return explanations, err
	})
}

// explainer gathers the facts about one event, which package explain puts into words.
type explainer struct {
	*tx
	Explanation
	head      driver.EventHead
	catalogue *catalogue

	// hasDelivery has the queues that the event has a delivery in.
	hasDelivery map[int64]bool

	// These are for the filters.
	variable *expression.Event
	stopAt   time.Time
}

func (x *explainer) event() explain.Event {
	routed := x.catalogue.routed(driver.LogEntry{
		Type: x.Event.Type, Tenant: x.Event.Tenant, Source: x.Event.Source, ErasedAt: x.head.ErasedAt,
	})
	routed.Inbound = x.Event.Position == 0
	return explain.Event{Event: routed, Position: x.Event.Position, CreatedAt: x.Event.CreatedAt, ErasedAt: x.Event.ErasedAt}
}

func (x *explainer) run() (err error) {
	if x.catalogue, err = x.catalogueFor(x.Event.Tenant); err != nil {
		return err
	}
	rows, err := x.SomeDeliveriesOfEvents(x.ctx, []int64{x.head.ID})
	allRead := len(rows) < driver.SomeDeliveries
	if rows, err = x.visible(rows, err); err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b driver.Delivery) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), cmp.Compare(a.ID, b.ID))
	})
	x.hasDelivery = setOf(queueIDs(rows))
	x.Summary, x.More = x.event().Summary(countStates(rows)), len(rows) > maxFates || !allRead
	if err := x.addDeliveries(rows[:min(len(rows), maxFates)]); err != nil {
		return err
	}
	if !x.store.isConfined() && x.Event.Position != 0 {
		if err := x.addConsumers(); err != nil {
			return err
		}
	}
	if x.store.queues != "" {
		return nil
	}
	if !allRead {
		return nil // A subscription that seems to have no delivery may have one.
	}
	return x.addUnmatched()
}

// filterFacts says what a filter makes of the event now. It knows nothing once the explanation has taken long enough.
func (x *explainer) filterFacts(filter []byte) explain.Filter {
	if len(filter) == 0 || isErased(x.Event) {
		return explain.Filter{}
	}
	if x.Event.ContentHidden {
		return explain.Filter{Text: string(filter), Unknown: true}
	}
	if x.variable == nil {
		x.variable, x.stopAt = x.Event.variable(), time.Now().Add(decidingTime)
	} else if time.Now().After(x.stopAt) {
		return explain.Filter{Text: string(filter), Unknown: true}
	}
	taken, err := expression.Takes(string(filter), x.variable)
	return explain.Filter{Text: string(filter), Leaves: !taken, Err: err}
}

// urgency is lowest for what most needs attention.
func urgency(row driver.Delivery) int {
	switch state := State(row.State); {
	case row.ReplayedBy != nil:
		return 3
	case state == Dead:
		return 0
	case !state.Finished():
		return 1
	}
	return 2
}

// countStates leaves out the deliveries that were replayed.
func countStates(rows []driver.Delivery) (counts []explain.StateCount) {
	for _, state := range allStates {
		n := 0
		for _, row := range rows {
			if State(row.State) == state && row.ReplayedBy == nil {
				n++
			}
		}
		if n > 0 {
			counts = append(counts, explain.StateCount{State: string(state), N: n})
		}
	}
	return counts
}

func (x *explainer) addDeliveries(rows []driver.Delivery) error {
	queues, err := x.queuesByID(queueIDs(rows))
	if err != nil || len(rows) == 0 {
		return err
	}
	subscriptions, err := x.subscriptionsOf(queueIDs(rows))
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := x.addDelivery(row, subscriptionRows{queues[row.QueueID], subscriptions[row.QueueID]}); err != nil {
			return err
		}
	}
	return nil
}

// addDelivery takes the delivery's queue and, if it has one, its subscription.
func (x *explainer) addDelivery(row driver.Delivery, r subscriptionRows) error {
	queue, err := queueFrom(r.queue)
	if err != nil {
		return err
	}
	records, err := x.ListAttempts(x.ctx, row.ID)
	if err != nil {
		return err
	}
	delivery, attempts := deliveryFrom(row, r.queue, x.head), slicex.Map(records, x.store.attemptFrom)
	facts := explain.Delivery{
		State: row.State, Subject: x.head.Subject, Attempts: delivery.Attempts, ReplayedBy: valueOf(row.ReplayedBy),
		Discarded: delivery.Discarded, Undecided: row.FilterID != nil, At: timeAt(row.DueAt), Now: timeAt(x.now),
		Answers: slicex.Map(attempts, func(a Attempt) explain.Answer {
			return explain.Answer{
				Succeeded: a.Outcome == AttemptSucceeded, Filtered: a.Outcome == AttemptFiltered,
				Status: a.Status, Error: a.Error,
			}
		}),
		Queue: explain.Queue{
			Deleted: isDeleted(r.queue), Paused: queue.Paused, HasDestination: hasDestination(r.queue),
			Retries: len(queue.RetrySchedule), MaxInFlight: int64(queue.MaxInFlight), RateLimit: queue.RateLimit,
			NextClaimAt: timeOrZero(r.queue.NextClaimAt), HeldUntil: queue.HeldUntil, HeldReason: queue.HeldReason,
			DisabledReason: x.store.shownError(valueOf(r.DisabledReason)),
		},
	}
	if delivery.State == Pending && queue.MaxInFlight > 0 {
		facts.Queue.InFlight, err = x.CountInState(x.ctx, string(Leased), row.QueueID, maxQueueCount)
	} else if delivery.State == Blocked {
		facts.Ahead, err = x.aheadOf(row)
	}
	reason, text := facts.Explain()
	x.Fates = append(x.Fates, Fate{
		Queue: queue.Name, Label: cmp.Or(valueOf(r.Name), queue.Name), Kind: queue.Kind, Reason: Reason(reason),
		Text: text, Delivery: &delivery, Attempts: attempts,
	})
	return err
}

// aheadOf returns nil if the delivery that blocked another has just finished.
func (x *explainer) aheadOf(blocked driver.Delivery) (*explain.Ahead, error) {
	heads, err := x.FirstInLines(x.ctx, 0, [][]byte{blocked.SubjectKey})
	if err != nil || len(heads) == 0 || heads[0].ID == blocked.ID {
		return nil, err
	}
	first, err := x.describeOne(DeliveryID(heads[0].ID))
	if errors.Is(err, ErrNotFound) || err == nil && first.State.Finished() {
		return nil, nil
	}
	return &explain.Ahead{EventID: first.EventID.String(), State: string(first.State), DueAt: first.DueAt}, err
}

func (x *explainer) addConsumers() error {
	rows, err := x.AllConsumers(x.ctx)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row driver.Consumer) bool {
		types, _ := routing.Decode(row.EventTypes) // A consumer whose types cannot be read is listed.
		return x.hasDelivery[row.QueueID] || !types.Match(x.Event.Type)
	})
	rows, x.More = rows[:min(len(rows), maxFates)], x.More || len(rows) > maxFates
	queues, err := x.queuesByID(slicex.Map(rows, func(row driver.Consumer) int64 { return row.QueueID }))
	for _, row := range rows {
		queue := queues[row.QueueID]
		facts := explain.Consumer{
			Position: row.Position, Paused: queue.Paused, Attempts: int(row.Attempts), LastError: valueOf(row.LastError),
			SeenAt: timeAt(row.SeenAt), CreatedAt: timeAt(queue.CreatedAt),
		}
		if row.LeaseToken != 0 && row.DueAt > x.now {
			facts.HeldThrough = row.HandedPosition
		}
		facts.Filter = x.filterFacts(row.ContentFilter)
		reason, text := facts.Explain(x.event())
		x.Fates = append(x.Fates, Fate{
			Queue: queue.Name, Label: queue.Name, Kind: ConsumerQueue, Reason: Reason(reason), Text: text,
		})
	}
	return err
}

// candidates returns the subscriptions of an outbox event's tenant and then those to all tenants, or those of its source.
func (x *explainer) candidates() (rows []driver.Subscription, _ error) {
	if x.Event.Position == 0 {
		source, err := x.findQueue(x.Event.Source)
		if errors.Is(err, ErrNotFound) {
			return nil, nil
		}
		f, decodeErr := decodeOptions[fanOut](source.FanOut)
		if err := cmp.Or(err, decodeErr); err != nil || len(f.Queues) == 0 {
			return nil, err
		}
		rows, err = x.GetSubscriptions(x.ctx, f.Queues)
		slices.SortFunc(rows, func(a, b driver.Subscription) int { return cmp.Compare(a.QueueID, b.QueueID) })
		return rows, err
	}
	for _, tenant := range slices.Compact([]string{x.Event.Tenant, ""}) {
		if !x.store.seesTenant(tenant) {
			continue
		}
		some, err := x.ListTenantSubscriptions(x.ctx, tenant, 0, maxFates+1)
		if err != nil {
			return nil, err
		}
		rows, x.More = append(rows, some[:min(len(some), maxFates)]...), x.More || len(some) > maxFates
	}
	return rows, nil
}

func (x *explainer) addUnmatched() error {
	rows, err := x.candidates()
	if err != nil || len(rows) == 0 {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row driver.Subscription) bool { return x.hasDelivery[row.QueueID] })
	queues, err := x.queuesByID(slicex.Map(rows, queueOfSubscription))
	for _, row := range rows {
		rule, err := ruleOf(row)
		if err != nil {
			return err
		}
		queue := queues[row.QueueID]
		facts := explain.Subscription{Rule: rule, CreatedAt: timeAt(queue.CreatedAt), DisabledAt: timeOrZero(row.DisabledAt)}
		facts.Filter = x.filterFacts(row.ContentFilter)
		x.Fates = append(x.Fates, Fate{
			Queue: queue.Name, Label: cmp.Or(valueOf(row.Name), queue.Name), Kind: SubscriptionQueue,
			Reason: ReasonNotMatched, Text: facts.Explain(x.event()),
		})
	}
	return err
}
