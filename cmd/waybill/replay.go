package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill/internal/apiclient"
	"github.com/waybillhq/waybill/pkg/storage"
)

type replayCommand struct {
	IDs   []string `arg:"" optional:"" name:"id" help:"Finished deliveries, or events whose dead letters to replay."`
	Queue string   `help:"Instead, replay this queue's dead letters."`
	rangeFlags
}

func (c replayCommand) Run(ctx context.Context, s *session) error {
	switch {
	case (c.Queue == "") == (len(c.IDs) == 0):
		return errors.New("give either ids or --queue; waybill list dead shows what there is")
	case c.Queue != "":
		return s.bulk(ctx, apiclient.With(apiclient.To("POST /v1/queues/{}/replay", c.Queue), c.rangeFlags))
	case c.rangeFlags != rangeFlags{}:
		return errors.New("--since and --until go with --queue")
	}
	var ids []string
	for _, id := range c.IDs {
		if _, err := storage.ParseDeliveryID(id); err == nil {
			ids = append(ids, id)
			continue
		}
		dead, _, err := s.api.List(ctx, apiclient.To("GET /v1/deliveries").Where("event", cmp.Or(id, "none")).Where("state", "dead"), 0)
		if err != nil || len(dead) == 0 {
			return cmp.Or(err, fmt.Errorf("event %s has no dead letter; to send it again even so, give a delivery's id from waybill explain", id))
		}
		for _, delivery := range dead {
			ids = append(ids, delivery.Get("id").Str)
		}
	}
	return s.onDeliveries(ctx, "replay", ids)
}

type cancelCommand struct {
	IDs []string `arg:"" name:"id" help:"Unfinished deliveries."`
}

func (c cancelCommand) Run(ctx context.Context, s *session) error {
	return s.onDeliveries(ctx, "cancel", c.IDs)
}

type discardCommand struct {
	IDs []string `arg:"" name:"id" help:"Dead letters."`
}

func (c discardCommand) Run(ctx context.Context, s *session) error {
	return s.onDeliveries(ctx, "discard", c.IDs)
}

// onDeliveries goes on after one that fails, and lists the deliveries that resulted.
func (s *session) onDeliveries(ctx context.Context, verb string, ids []string) (err error) {
	var results []gjson.Result
	for _, id := range ids {
		result, failure := s.api.Do(ctx, apiclient.To("POST /v1/deliveries/{}/{}", id, verb))
		if err = errors.Join(err, failure); failure == nil {
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return err
	}
	return errors.Join(err, s.printList(results, "", deliveryColumns))
}

// bulk follows a request that answers with lines of progress.
func (s *session) bulk(ctx context.Context, request apiclient.Request) error {
	body, err := s.api.Open(ctx, request)
	if err != nil {
		return err
	}
	defer body.Close()
	var last gjson.Result
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		if last = gjson.Parse(lines.Text()); !last.Get("done").Bool() {
			s.remark(fmt.Sprintf("%s queued so far, up to %s", humanize.Comma(last.Get("queued").Int()), timeOf(last.Get("reached"))))
		}
	}
	if !last.Get("done").Bool() {
		cause := cmp.Or(ctx.Err(), lines.Err(), errors.New(cmp.Or(last.Get("error").Str, "the answer was cut short")))
		return fmt.Errorf("stopped: %w; the same command goes on from here, and queues nothing twice", cause)
	}
	return s.print(last, func() error {
		fmt.Fprintf(s.stdout, "Queued %s", humanize.Comma(last.Get("queued").Int()))
		if skipped := last.Get("skipped").Int(); skipped > 0 {
			fmt.Fprintf(s.stdout, ", and skipped %s that it had already", humanize.Comma(skipped))
		}
		_, err := fmt.Fprintln(s.stdout, ".")
		return err
	})
}
