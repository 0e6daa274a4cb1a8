package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type eraseCommand struct {
	Tenant  *string `help:"This tenant's events. Alone, it also erases the tenant's name from what it has left behind."`
	Subject *string `help:"The events with this subject. With no tenant, it means those that have none."`
	Event   *string `placeholder:"ID" help:"The event with this id."`
	Note    string  `help:"Kept with the erasure, such as the number of the request."`
	DryRun  bool    `help:"Only count."`

	Resume string `placeholder:"ID" help:"Instead, finish this erasure, and show what it has found."`
	List   bool   `help:"Instead, list the erasures."`
}

func (eraseCommand) Help() string {
	return "All that are given must match. It cannot be undone. If it is interrupted, the reaper finishes it."
}

func (c eraseCommand) Run(ctx context.Context, s *session) (err error) {
	options := wire.ErasureOptions{Tenant: c.Tenant, Subject: c.Subject, Event: c.Event, Note: c.Note, DryRun: c.DryRun}
	var erasure wire.Erasure
	switch {
	case (c.List || c.Resume != "") && options != wire.ErasureOptions{}:
		return errors.New("--list and --resume go with no other flag")
	case c.List:
		return printList(ctx, s, s.api.ListErasures, wire.Paging{}, 0, erasureRow)
	case c.Resume != "":
		erasure, err = s.api.ResumeErasure(ctx, c.Resume)
	default:
		erasure, err = s.api.Erase(ctx, options)
	}
	for err == nil && !erasure.Done && !c.DryRun {
		s.remark(fmt.Sprintf("%s has erased %s events so far", erasure.ID, humanize.Comma(erasure.Events)))
		erasure, err = s.api.ResumeErasure(ctx, erasure.ID)
	}
	if err != nil {
		return err
	}
	if err := s.printObject(s.lastAnswer, "archives"); err != nil || s.json {
		return err
	}
	for _, file := range erasure.Archives {
		fmt.Fprintln(s.stdout, terminal.Line("still in "+file))
	}
	c.remarkOn(s, erasure)
	return nil
}

func (c eraseCommand) remarkOn(s *session, erasure wire.Erasure) {
	if erasure.Events == 0 && c.Subject != nil && c.Tenant == nil {
		s.remark("It looked only at the events that have no tenant. For a tenant's, add --tenant.")
	}
	switch {
	case !erasure.Done:
		s.remark("The count stopped after 10 seconds, so there is more.")
	case c.DryRun:
		s.remark("Nothing was changed.")
	case erasure.Subscriptions+erasure.Keys > 0:
		s.remark("The tenant still has subscriptions or keys, which keep its name. Delete and revoke them, and erase again.")
	}
}

func erasureRow(e wire.Erasure) row {
	return row{
		{"ID", e.ID}, {"BEGUN", timeText(e.CreatedAt)}, {"FINISHED", timeText(e.FinishedAt)},
		{"EVENTS", humanize.Comma(e.Events)}, {"ARCHIVE FILES", humanize.Comma(e.ArchiveFiles)}, {"NOTE", short(e.Note)},
	}
}
