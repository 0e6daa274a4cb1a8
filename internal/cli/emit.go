package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type emitCommand struct {
	Type           string          `arg:"" help:"Like invoice.paid."`
	Payload        string          `arg:"" optional:"" help:"JSON. The default is {}."`
	File           string          `placeholder:"FILE" help:"Read the payload from a file, or from standard input for -."`
	ContentType    string          `help:"With this, the payload need not be JSON."`
	Tenant         string          `help:"Whose event it is."`
	Subject        string          `help:"What it is about."`
	IdempotencyKey string          `placeholder:"KEY" help:"Makes a repeat harmless."`
	Source         string          `help:"Where it comes from."`
	Actor          string          `help:"Who caused it."`
	Metadata       json.RawMessage `placeholder:"JSON" help:"A JSON object."`
}

func (c emitCommand) Run(ctx context.Context, s *session) error {
	payload, contentType, err := readPayload(c.Payload, c.File, c.ContentType)
	if err != nil {
		return err
	}
	if err := check.Metadata(c.Metadata); err != nil {
		return err
	}
	emitted, err := s.api.Emit(ctx, wire.NewEvent{
		PayloadBase64: payload, // As base64, the payload keeps its exact bytes.

		Type: c.Type, ContentType: contentType, Tenant: c.Tenant, Subject: c.Subject,
		IdempotencyKey: c.IdempotencyKey, Source: c.Source, Actor: c.Actor, Metadata: c.Metadata,
	})
	if err != nil {
		return err
	}
	return s.print(s.lastAnswer, terminal.Line(emitted.ID))
}

// readPayload returns the payload that is given as text or in a file, and its content type. Without one, it must be JSON.
func readPayload(text, file, contentType string) (payload []byte, _ string, err error) {
	switch {
	case file == "":
		payload = []byte(cmp.Or(text, "{}"))
	case text != "":
		err = errors.New("give a payload or --file, not both")
	default:
		payload, err = readInput(file, check.PayloadCeiling)
	}
	if err != nil || contentType != "" {
		return payload, contentType, err
	}
	if err := json.Unmarshal(payload, new(json.RawMessage)); err != nil {
		return nil, "", fmt.Errorf("the payload is not JSON (%w); put it in single quotes, "+
			"or say what it is with --content-type", err)
	}
	return payload, "application/json", nil
}
