package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type replayCommand struct {
	IDs []string `arg:"" optional:"" name:"id" help:"Finished deliveries, or events whose dead letters to replay."`
	deadLetterFlags
}

func (c replayCommand) Run(ctx context.Context, s *session) error {
	one := deliveryAction{verb: "replay", call: s.api.Replay, states: []string{"dead"}}
	return c.run(ctx, s, c.IDs, one, s.api.ReplayDeadLetters)
}

// deadLetterFlags choose many dead letters, in place of ids.
type deadLetterFlags struct {
	Queue string `help:"Instead, all of this queue's dead letters."`
	rangeFlags
	DiedSince moment `placeholder:"TIME" help:"Only those that died from this time on. --since and --until go by when they were created."`
}

func (f deadLetterFlags) run(
	ctx context.Context, s *session, ids []string, one deliveryAction,
	all func(context.Context, string, wire.Replay, func(wire.Progress)) (wire.Progress, error),
) error {
	switch {
	case (f.Queue == "") == (len(ids) == 0):
		return errors.New("give either ids or --queue; waybill list dead shows what there is")
	case f.Queue == "" && (f.Since.given || f.Until.given || f.DiedSince.given):
		return errors.New("--since, --until and --died-since go with --queue")
	case f.Queue == "":
		return one.run(ctx, s, ids)
	}
	queue, err := s.findQueue(ctx, f.Queue)
	if err != nil {
		return err
	}
	span := wire.Replay{Since: f.Since.time, Until: f.Until.time, DiedSince: f.DiedSince.time}
	last, err := all(ctx, queue, span, s.remarkProgress)
	if err == nil && one.verb == "discard" {
		return s.print(s.lastAnswer, "Discarded "+humanize.Comma(last.Queued)+".")
	}
	return s.showQueued(last, err)
}

type retryCommand struct {
	IDs   []string `arg:"" optional:"" name:"id" help:"Scheduled deliveries, or events whose scheduled deliveries to retry."`
	Queue string   `help:"Instead, all of this queue's that have failed. That also ends a hold."`
}

func (c retryCommand) Run(ctx context.Context, s *session) error {
	if (c.Queue == "") == (len(c.IDs) == 0) {
		return errors.New("give either ids or --queue")
	}
	if c.Queue == "" {
		return deliveryAction{verb: "retry", call: s.api.Retry, states: []string{"scheduled"}}.run(ctx, s, c.IDs)
	}
	queue, err := s.findQueue(ctx, c.Queue)
	if err != nil {
		return err
	}
	return s.showQueued(s.api.RetryQueue(ctx, queue, s.remarkProgress))
}

type cancelCommand struct {
	IDs []string `arg:"" name:"id" help:"Unfinished deliveries, or events whose unfinished deliveries to drop."`
}

func (c cancelCommand) Run(ctx context.Context, s *session) error {
	unfinished := []string{"blocked", "scheduled", "pending", "leased"}
	return deliveryAction{verb: "cancel", call: s.api.Cancel, states: unfinished}.run(ctx, s, c.IDs)
}

type discardCommand struct {
	IDs []string `arg:"" optional:"" name:"id" help:"Dead letters, or events whose dead letters to discard."`
	deadLetterFlags
}

func (c discardCommand) Run(ctx context.Context, s *session) error {
	one := deliveryAction{verb: "discard", call: s.api.Discard, states: []string{"dead"}}
	return c.run(ctx, s, c.IDs, one, s.api.DiscardDeadLetters)
}

// deliveryAction is what replay, retry, cancel or discard does to each delivery.
type deliveryAction struct {
	verb string
	call func(ctx context.Context, id string) (wire.Delivery, error)

	// states say which of an event's deliveries are meant, when an argument names an event.
	states []string
}

// run finds all the deliveries first. It then goes on after one that fails, and lists the deliveries that resulted.
func (a deliveryAction) run(ctx context.Context, s *session, arguments []string) error {
	var ids []string
	for _, argument := range arguments {
		more, err := a.find(ctx, s, argument)
		if err != nil {
			return err
		}
		ids = append(ids, more...)
	}
	var results wire.Page[item[wire.Delivery]]
	var errs []error
	for _, id := range ids {
		delivery, err := a.call(ctx, id)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		results.Items = append(results.Items, item[wire.Delivery]{value: delivery, json: s.lastAnswer})
	}
	if len(results.Items) > 0 {
		errs = append(errs, printPage(s, results, s.deliveryRows(ctx)))
	}
	return errors.Join(errs...)
}

// find returns the ids of the deliveries that an argument stands for.
func (a deliveryAction) find(ctx context.Context, s *session, argument string) (ids []string, _ error) {
	found, err := s.resolve(ctx, argument)
	if err != nil {
		return nil, err
	}
	if found.delivery != "" {
		return []string{found.delivery}, nil
	}
	for _, state := range a.states {
		page, err := client.Collect(ctx, s.api.ListDeliveries, wire.DeliveryQuery{Event: found.event, State: state}, 0)
		if err != nil {
			return nil, err
		}
		for _, delivery := range page.Items {
			ids = append(ids, delivery.ID)
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("event %s has no delivery to %s; to choose one yourself, "+
			"give its id from waybill explain", found.event, a.verb)
	}
	return slices.Compact(ids), nil
}

func (s *session) remarkProgress(progress wire.Progress) {
	s.remark(fmt.Sprintf("%s queued so far, up to %s", humanize.Comma(progress.Queued), timeText(progress.Reached)))
}

// showQueued takes the results of a backfill, or of the replay of a queue.
func (s *session) showQueued(last wire.Progress, err error) error {
	if errors.Is(err, client.ErrStopped) {
		return fmt.Errorf("%w; the same command goes on from here, and queues nothing twice", err)
	}
	if err != nil {
		return err
	}
	summary := "Queued " + humanize.Comma(last.Queued)
	if last.Skipped > 0 {
		summary += fmt.Sprintf(", and skipped %s that it had already", humanize.Comma(last.Skipped))
	}
	return s.print(s.lastAnswer, summary+".")
}
