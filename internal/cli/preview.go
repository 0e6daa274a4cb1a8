package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type previewSubscription struct {
	Subscription string `arg:"" optional:"" help:"The id or name of one to begin with. The flags replace its options."`
	Tenant       string `help:"Whose events to try."`
	AllTenants   bool   `help:"Try everybody's, as for a consumer's filter."`
	Limit        int    `placeholder:"N" help:"How many of the newest events to try, up to 100. The default is 20."`
	shapeFlags
	sampleFlags
}

func (c previewSubscription) Run(ctx context.Context, s *session) error {
	options, err := c.options(ctx, s)
	if err != nil {
		return err
	}
	preview, err := s.api.Preview(ctx, options)
	if err != nil {
		return err
	}
	if s.json {
		err = s.show(preview, nil)
	} else {
		err = s.writePreview(preview)
	}
	if slices.ContainsFunc(preview.Events, func(p wire.Previewed) bool { return p.Error != "" }) {
		return errors.New("an expression failed")
	}
	return err
}

func (c previewSubscription) options(ctx context.Context, s *session) (wire.PreviewOptions, error) {
	var base wire.Subscription
	if c.Subscription != "" {
		id, err := s.findSubscription(ctx, c.Subscription)
		if err == nil {
			base, err = s.api.GetSubscription(ctx, id)
		}
		if err != nil {
			return wire.PreviewOptions{}, err
		}
	}
	if len(c.EventTypes) > 0 {
		base.EventTypes = c.EventTypes
	}
	sample, err := c.read()
	return wire.PreviewOptions{
		Tenant: cmp.Or(c.Tenant, base.Tenant), AllTenants: c.AllTenants || base.AllTenants && c.Tenant == "",
		EventTypes: base.EventTypes, Sources: *cmp.Or(c.Sources, &base.Sources), Filter: *cmp.Or(c.Filter, &base.Filter),
		Transform: c.transform(base.Transform), Format: cmp.Or(c.Format, base.Format),
		Limit: c.Limit, Event: sample.Event, Type: sample.Type, Payload: sample.Payload,
	}, err
}

func (s *session) writePreview(preview wire.Preview) error {
	var lines []string
	taken := 0
	for _, p := range preview.Events {
		verdict := "left"
		if p.Error != "" {
			verdict = "failed"
		} else if p.Taken {
			verdict, taken = "taken", taken+1
		}
		lines = append(lines, fmt.Sprintf("%-6s  %s  %s  %s", verdict, p.ID, timeText(p.CreatedAt), p.Type))
		for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
			lines = append(lines, "        "+name+": "+p.Headers[name])
		}
		if detail := cmp.Or(p.Error, p.Body); detail != "" {
			lines = append(lines, "        "+detail)
		}
	}
	for _, line := range lines {
		if err := s.writeLine(terminal.Line(line)); err != nil {
			return err
		}
	}
	if len(preview.Events) == 0 {
		s.remark("No recent event has that tenant, source and type. Give --tenant, --all-tenants or --sources, or --payload.")
		return nil
	}
	s.remark(fmt.Sprintf("It takes %d of %d.", taken, len(preview.Events)))
	return nil
}
