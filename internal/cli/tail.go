package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type tailCommand struct {
	eventFlags
	Lines uint16 `short:"n" default:"10" help:"How many earlier events to begin with, up to 1,000."`
}

func (c tailCommand) Run(ctx context.Context, s *session) error {
	f := newFollower(s, c.query(), pollOverlap)
	newest, err := f.newestTime(ctx)
	if err != nil {
		return err
	}
	if !newest.IsZero() {
		f.settled = newest.Add(-pollOverlap)
	}
	if err := c.writeEarlier(ctx, f); err != nil {
		return err
	}
	return f.follow(ctx, s.writeSummary)
}

// writeEarlier reads only one page, because a rare type must not be searched for through all of history.
func (c tailCommand) writeEarlier(ctx context.Context, f *follower) error {
	query := f.query
	query.Limit = min(max(int(c.Lines), 1), check.MaxBatch) // With -n 0, one event is read only to learn where to begin.
	page, err := withJSON(f.session, f.api.SearchEvents)(ctx, query)
	if err != nil || len(page.Items) == 0 {
		return err
	}
	f.settled = later(f.settled, page.Items[len(page.Items)-1].value.CreatedAt)
	for _, event := range slices.Backward(page.Items) {
		f.handled[event.value.ID] = event.value.CreatedAt
		if c.Lines == 0 {
			continue
		}
		if err := f.writeSummary(event); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) writeSummary(event item[wire.Summary]) error {
	texts := slicex.Map(eventRow(event.value), func(c cell) string { return cmp.Or(c.text, "-") })
	return s.print(event.json, terminal.Line(strings.Join(texts, "  ")))
}
