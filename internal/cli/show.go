package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type showCommand struct {
	ID      string `arg:"" help:"An event's id, a provider's delivery id or a delivery's id."`
	Payload bool   `help:"Write only the event's payload. Unless it goes to a terminal, that is byte for byte."`
}

func (c showCommand) Run(ctx context.Context, s *session) error {
	found, err := s.resolve(ctx, c.ID)
	if err != nil {
		return err
	}
	if found.delivery != "" {
		delivery, err := s.api.GetDelivery(ctx, found.delivery)
		if err != nil {
			return err
		}
		if !c.Payload {
			return s.printDelivery(delivery)
		}
		found.event = delivery.EventID
	}
	if c.Payload {
		return s.copyPayload(ctx, found.event)
	}
	event, err := s.api.GetEvent(ctx, found.event, "")
	if err != nil {
		return err
	}
	if err := s.printObject(s.lastAnswer, "payload", "payload_base64"); err != nil || s.json {
		return err
	}
	return s.writeLine("\n" + terminal.Block(payloadText(event)))
}

func payloadText(event wire.Event) string {
	var payload bytes.Buffer
	switch {
	case !event.ErasedAt.IsZero():
		return "The event has been erased, so it has no payload."
	case event.ContentHidden:
		return "The payload is hidden; to see it, use a key with the scope read."
	case json.Indent(&payload, event.Payload, "", "  ") != nil:
		return "The payload is not JSON; add --payload to get it."
	}
	return payload.String()
}

func (s *session) printDelivery(delivery wire.Delivery) error {
	if err := s.printObject(s.lastAnswer, "attempt_log"); err != nil || s.json || len(delivery.AttemptLog) == 0 {
		return err
	}
	fmt.Fprintln(s.stdout)
	return s.writeTable(slicex.Map(delivery.AttemptLog, attemptRow))
}

func (s *session) copyPayload(ctx context.Context, id string) error {
	body, err := s.api.GetPayload(ctx, id)
	if err != nil {
		return err
	}
	defer body.Close()
	if file, ok := s.stdout.(*os.File); !ok || !isatty.IsTerminal(file.Fd()) {
		_, err = io.Copy(s.stdout, body)
		return err
	}
	payload, err := io.ReadAll(body)
	fmt.Fprintln(s.stdout, terminal.Block(string(payload)))
	return err
}
