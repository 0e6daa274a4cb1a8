package storage

import (
	"cmp"
	"encoding/json"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A queue is copied by its name, since each partition gives it an id of its own. What the partition's own work has left on its
// rows stays: a hold, a run of failures, a cursor, and the gaps in which a subscription has missed events.

// consumerStart is the detail of a new consumer's note. Only that note makes its copies, since no other says where they begin.
type consumerStart struct {
	CreatedAt int64 `json:"created_at"`
	FromStart bool  `json:"from_start"`
}

func (t *tx) noteNewConsumer(queue driver.Queue, fromStart bool) error {
	detail, err := json.Marshal(consumerStart{queue.CreatedAt, fromStart})
	if err != nil || queue.CreatedAt != t.now {
		return err
	}
	return t.noteChange(changedQueue, queue.Name, detail)
}

// original is a common queue with what feeds it, as the first partition has it. Its queue's id is 0 if it has been deleted.
type original struct {
	queue        driver.Queue
	source       driver.Source
	subscription driver.Subscription
	consumer     driver.Consumer
}

// readOriginal locks the queue, so that it gets no URL with the secrets that were meant for another.
func (t *tx) readOriginal(name string) (o original, err error) {
	if o.queue, err = t.lockQueue(name); err != nil {
		return original{}, ignoring(ErrNotFound, err)
	}
	switch ids := []int64{o.queue.ID}; o.queue.Kind {
	case kindSource:
		o.source, err = only(t.GetSources(t.ctx, ids))
	case kindSubscription:
		o.subscription, err = only(t.GetSubscriptions(t.ctx, ids))
	default:
		o.consumer, err = only(t.GetConsumers(t.ctx, ids))
	}
	return o, err
}

func (t *tx) copyQueue(first *Store, name string, start consumerStart) error {
	o, err := result(t.ctx, first.write, func(from *tx) (original, error) { return from.readOriginal(name) })
	if err != nil || o.queue.Tenant != "" {
		return err
	}
	queue, err := t.lockQueue(name)
	exists := err == nil && queue.CreatedAt == o.queue.CreatedAt
	if err == nil && !exists { // The original has been deleted, and perhaps made anew.
		err = t.bury(queue)
	}
	if err := ignoring(ErrNotFound, err); err != nil || o.queue.ID == 0 {
		return err
	}
	if o.queue.Kind == kindConsumer && !exists && start.CreatedAt != o.queue.CreatedAt {
		return nil
	}
	fresh := driver.NewQueue{
		Name: name, LiveName: &name, Kind: o.queue.Kind, Mode: o.queue.Mode, CreatedAt: o.queue.CreatedAt, UpdatedAt: t.now,
	}
	if err := t.EnsureQueue(t.ctx, fresh); err != nil {
		return err
	}
	switch o.queue.Kind {
	case kindSource:
		return t.copySource(o)
	case kindSubscription:
		return t.copySubscription(first, o)
	}
	return t.copyConsumer(o, start.FromStart)
}

// copyOptions saves a locked queue with those of its original.
func (t *tx) copyOptions(queue *driver.Queue, from driver.Queue, paused *bool) error {
	options, err := queueOptionsOf(from)
	if err != nil {
		return err
	}
	options.Paused = paused
	if err := t.setQueueOptions(queue, options); err != nil {
		return err
	}
	queue.HeldUntil = nil // What has changed may have been the reason.
	return t.saveQueue(queue)
}

func (t *tx) copySource(o original) error {
	r, err := t.ensureSource(o.queue.Name, "")
	wanted, fanErr := decodeOptions[fanOut](o.queue.FanOut)
	if err := cmp.Or(err, fanErr); err != nil {
		return err
	}
	if err := t.changeFanOut(&r.queue, func(f *fanOut) { f.Only, f.Spread = wanted.Only, wanted.Spread }); err != nil {
		return err
	}
	r.Source, r.QueueID = o.source, r.queue.ID
	if err := r.update(t); err != nil {
		return err
	}
	return t.copyOptions(&r.queue, o.queue, &o.queue.Paused)
}

func (t *tx) copyConsumer(o original, fromStart bool) error {
	r, err := t.ensureConsumer(o.queue.Name, fromStart)
	if err != nil {
		return err
	}
	if err := consumerOptionsOf(o.consumer).applyTo(&r.Consumer); err != nil {
		return err
	}
	r.SeenAt = max(r.SeenAt, o.queue.CreatedAt)
	if err := t.UpdateConsumer(t.ctx, r.Consumer); err != nil {
		return err
	}
	return t.copyOptions(&r.queue, o.queue, &o.queue.Paused)
}

func (t *tx) copySubscription(first *Store, o original) error {
	r, err := t.ensureCopyOfSubscription(o)
	if err != nil {
		return err
	}
	if err := t.copySources(first, &r, o); err != nil {
		return err
	}
	gaps, _ := decodeOptions[gapHistory](r.Options) // The original must be able to mend a column that cannot be read.
	own, from := &r.Subscription, o.subscription
	if own.Options, err = encodeOptions(from.Options, gaps); err != nil {
		return err
	}
	own.Name, own.AllTenants, own.CreatedBy = from.Name, from.AllTenants, from.CreatedBy
	own.EventTypes, own.ContentFilter = from.EventTypes, from.ContentFilter
	own.Headers, own.Credentials = from.Headers, from.Credentials
	r.setSecrets((&subscriptionRows{o.queue, from}).secrets())
	if valueOf(r.queue.URL) != valueOf(o.queue.URL) {
		own.FailingSince, own.FailedAt = nil, nil
	}
	enabled, paused := new(from.DisabledAt == nil), &o.queue.Paused
	if own.DisabledReason != nil || from.DisabledReason != nil { // A sender's verdict holds only in its own partition.
		enabled, paused = nil, nil
	}
	if _, err := t.reroute(&r, SubscriptionOptions{}, enabled); err != nil {
		return err
	}
	if err := r.update(t); err != nil {
		return err
	}
	return t.copyOptions(&r.queue, o.queue, paused)
}

func (t *tx) ensureCopyOfSubscription(o original) (subscriptionRows, error) {
	queue, err := t.lockQueue(o.queue.Name)
	if err != nil {
		return subscriptionRows{}, err
	}
	rows, err := t.GetSubscriptions(t.ctx, []int64{queue.ID})
	if err == nil && len(rows) == 0 {
		return subscriptionRows{queue, driver.Subscription{QueueID: queue.ID}}, t.InsertSubscription(t.ctx, "", queue.ID)
	}
	row, err := only(rows, err)
	return subscriptionRows{queue, row}, err
}

// copySources copies those first, since the note of one that has changed again can come after its subscription's.
func (t *tx) copySources(first *Store, r *subscriptionRows, o original) error {
	names, err := decodeOptions[[]string](o.subscription.Sources)
	if err != nil {
		return err
	}
	if err := t.setSources(r, nil); err != nil {
		return err
	}
	for _, name := range names {
		if err := t.copyQueue(first, name, consumerStart{}); err != nil {
			return err
		}
	}
	return t.setSources(r, names)
}
