// Package svix moves applications, endpoints and event types from Svix's REST API to Waybill's. See docs/svix.md.
//
// An import reads all of Svix before it writes anything, and never writes to Svix. It deletes nothing, and can be
// interrupted and repeated. A subscription is enabled only if its receiver would get what it got before.
package svix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// Options are the settings of [Import].
type Options struct {
	// Applications are ids or uids. None means all.
	Applications []string

	// DryRun only reads.
	DryRun bool

	// Progress gets a sentence after each application, from any goroutine.
	Progress func(string)
}

// importer is one run.
type importer struct {
	Options
	waybill *client.Client
	report  Report

	// These are what Waybill had at the start.
	catalogue     map[string]wire.EventType
	subscriptions inventory
}

// Import goes on after a failure that is about one thing, and reports it. After any other it returns the error, and
// the report so far.
func Import(ctx context.Context, from *Client, to *client.Client, options Options) (Report, error) {
	im := &importer{Options: options, waybill: to}
	im.report = Report{DryRun: im.DryRun, EventTypes: []EventType{}, Applications: []Application{}, Endpoints: []Endpoint{}}
	err := im.run(ctx, from)
	return im.report, err
}

func (im *importer) run(ctx context.Context, from *Client) error {
	if err := im.readCatalogue(ctx); err != nil { // It comes first, so that a wrong key does not show only after a long read.
		return fmt.Errorf("list Waybill's event types: %w", err)
	}
	account, err := from.readAccount(ctx, im.Applications, im.Progress)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if im.subscriptions, err = readInventory(ctx, im.waybill); err != nil {
		return fmt.Errorf("list Waybill's subscriptions: %w", err)
	}
	for _, t := range account.eventTypes {
		if err := im.importEventType(ctx, t); err != nil {
			return fmt.Errorf("store the event type %s: %w", t.Name, err)
		}
	}
	for i, app := range account.applications {
		if err := im.importApplication(ctx, app); err != nil {
			return fmt.Errorf("import the application %s: %w", app.ID, err)
		}
		im.Progress(fmt.Sprintf("Went through %d of %d applications in Waybill.", i+1, len(account.applications)))
	}
	if len(im.Applications) == 0 {
		im.reportStrays(account.applications)
	}
	return nil
}

// record puts an error of Waybill's API into an outcome, and returns it if the import cannot go on.
func record(outcome *Outcome, err error) error {
	if err != nil {
		outcome.fail(err)
	}
	if isRefusal(err) {
		return nil
	}
	return err
}

// isRefusal reports whether an error of Waybill's API is about the one thing that was asked for.
func isRefusal(err error) bool {
	problem, isAnswer := errors.AsType[*wire.Problem](err)
	return isAnswer && slices.Contains([]int{
		http.StatusBadRequest, http.StatusNotFound, http.StatusConflict,
		http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
	}, problem.Status)
}
