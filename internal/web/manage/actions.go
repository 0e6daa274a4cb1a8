package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/form"
	"github.com/waybillhq/waybill/pkg/storage"
)

func pause(r *web.Request, store *storage.Store) (web.Outcome, error) {
	name := r.PathValue("name")
	if r.PostFormValue("paused") == "true" {
		_, err := store.PauseQueue(r.Context(), name)
		return web.Says("It is paused. New events wait until you resume it."), err
	}
	if _, err := store.ResumeQueue(r.Context(), name); err != nil || !system.IsSubscriptionID(name) {
		return web.Says("It is resumed."), err
	}
	s, err := store.GetSubscription(r.Context(), name)
	if !s.Enabled {
		const text = "What was waiting is on its way. It is still disabled, and takes no new events."
		return web.Outcome{Text: text, Tone: "warn"}, err
	}
	return web.Says("It is resumed."), err
}

func enable(r *web.Request, store *storage.Store) (web.Outcome, error) {
	enabled := r.PostFormValue("enabled") == "true"
	_, err := store.UpdateSubscription(r.Context(), r.PathValue("name"), storage.SubscriptionChange{Enabled: &enabled})
	if enabled {
		return web.Says("It is enabled, and takes new events."), err
	}
	return web.Says("It is disabled, and takes no new events."), err
}

func unsubscribe(list string) web.Action {
	return func(r *web.Request, store *storage.Store) (web.Outcome, error) {
		outcome := web.Outcome{Target: r.Path(list), Text: web.Sentence(r.Site.Reword("the subscription is deleted"))}
		return outcome, store.DeleteSubscription(r.Context(), r.PathValue("name"))
	}
}

// bulkTime is how long one request works on many deliveries, so that it answers before a proxy gives up.
const bulkTime = 15 * time.Second

type (
	reporter = func(storage.Progress)
	bulkWork func(ctx context.Context, onProgress reporter) (storage.Progress, error)
)

// inBulk runs work that can be interrupted and run again, and says after a label how many deliveries it has dealt with.
func inBulk(r *web.Request, label string, work bulkWork) (web.Outcome, error) {
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	began := time.Now()
	progress, err := work(ctx, func(storage.Progress) { // A timeout could strike within a batch, and the count be wrong.
		if time.Since(began) > bulkTime {
			stop()
		}
	})
	text := label + ": " + humanize.Comma(progress.Queued) + "."
	if err != nil && ctx.Err() != nil {
		return web.Outcome{Text: text + " There are more, so do this again to go on.", Tone: "warn"}, nil
	}
	return web.Says(text), err
}

// sendInBulk is inBulk for work that sends deliveries of the queue that the address names.
func sendInBulk(r *web.Request, label string, work bulkWork) (web.Outcome, error) {
	outcome, err := inBulk(r, label, work)
	return notePause(r, r.PathValue("name"), outcome), err
}

// notePause corrects an outcome that has something being sent, if its queue is paused.
func notePause(r *web.Request, queue string, outcome web.Outcome) web.Outcome {
	if q, err := r.Store.GetQueue(r.Context(), queue); err == nil && q.Paused {
		outcome.Text += " But nothing is sent while it is paused or disabled, so resume or recover it."
		outcome.Tone = "warn"
	}
	return outcome
}

func recoverFromOutage(r *web.Request, store *storage.Store) (web.Outcome, error) {
	outcome, err := inBulk(r, "On their way", func(ctx context.Context, onProgress reporter) (storage.Progress, error) {
		return store.Recover(ctx, r.PathValue("name"), onProgress)
	})
	if outcome.Tone == "" {
		outcome.Text = "It is enabled, and all that it missed is being sent. " + outcome.Text
	}
	return outcome, err
}

func retryAll(r *web.Request, store *storage.Store) (web.Outcome, error) {
	return sendInBulk(r, "Being retried now", func(ctx context.Context, onProgress reporter) (storage.Progress, error) {
		return store.RetryQueue(ctx, r.PathValue("name"), onProgress)
	})
}

func replayAll(r *web.Request, store *storage.Store) (web.Outcome, error) {
	outcome, err := allDeadLetters(r, r.Site.Reword("Replayed"), store.ReplayDeadLetters)
	return notePause(r, r.PathValue("name"), outcome), err
}

func discardAll(r *web.Request, store *storage.Store) (web.Outcome, error) {
	return allDeadLetters(r, r.Site.Reword("Discarded"), store.DiscardDeadLetters)
}

func allDeadLetters(
	r *web.Request, label string, change func(context.Context, string, storage.ReplayOptions) (storage.Progress, error),
) (web.Outcome, error) {
	since, err := form.Since.Parse(r.PostFormValue("since"))
	if err != nil {
		return web.Outcome{}, form.Mistake("since", "%w", err)
	}
	return inBulk(r, label, func(ctx context.Context, onProgress reporter) (storage.Progress, error) {
		return change(ctx, r.PathValue("name"), storage.ReplayOptions{DiedSince: since, OnProgress: onProgress})
	})
}

// deliveryChange is one of the buttons under a selection of deliveries.
type deliveryChange struct {
	label string
	sends bool
	run   func(context.Context, storage.DeliveryID) (storage.Delivery, error)
	// isDone, if it is set, finds a delivery for which run would succeed and change nothing.
	isDone func(storage.Delivery) bool
}

func isUnderWay(d storage.Delivery) bool   { return d.State != storage.Scheduled }
func isOffTheList(d storage.Delivery) bool { return d.Discarded || d.ReplayedBy != 0 }

// changeDeliveries skips any that somebody else has dealt with since the page was shown, and counts them apart.
func changeDeliveries(r *web.Request, store *storage.Store) (web.Outcome, error) {
	ids := r.PostForm["id"]
	change, known := map[string]deliveryChange{
		"replay":  {"Replayed", true, store.Replay, nil},
		"cancel":  {"Cancelled", false, store.Cancel, nil},
		"retry":   {"Being retried now", true, store.Retry, isUnderWay},
		"discard": {"Discarded", false, store.Discard, isOffTheList},
	}[r.PostFormValue("do")]
	switch {
	case !known || len(ids) > web.PageSize:
		return web.Outcome{}, check.Errorf(storage.ErrInvalid, "choose an action, and up to %d deliveries", web.PageSize)
	case len(ids) == 0:
		return web.Outcome{Text: "Nothing was selected.", Tone: "warn"}, nil
	}
	var done, missing int
	var lastQueue string
	for _, text := range ids {
		id, _ := storage.ParseDeliveryID(text) // No delivery has the id 0.
		switch changed, err := change.apply(r.Context(), store, id); {
		case err == nil:
			done, lastQueue = done+1, changed.Queue
		case errors.Is(err, storage.ErrNotFound):
			if missing++; missing == len(ids) {
				return web.Outcome{}, err
			}
		case !errors.Is(err, storage.ErrConflict):
			return web.Outcome{}, err
		}
	}
	outcome := web.Says(fmt.Sprintf("%s: %d.", r.Site.Reword(change.label), done))
	if skipped := len(ids) - done; skipped > 0 {
		outcome.Text += fmt.Sprintf(" Skipped, since they have changed meanwhile: %d.", skipped)
		outcome.Tone = "warn"
	}
	if change.sends && done > 0 {
		outcome = notePause(r, lastQueue, outcome)
	}
	return outcome, nil
}

func (c deliveryChange) apply(ctx context.Context, store *storage.Store, id storage.DeliveryID) (storage.Delivery, error) {
	if c.isDone != nil {
		if delivery, err := store.GetDelivery(ctx, id); err != nil || c.isDone(delivery) {
			return delivery, cmp.Or(err, storage.ErrConflict)
		}
	}
	return c.run(ctx, id)
}
