package svix

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// readers is how many applications are read at once.
const readers = 4

// account is what one token reaches in Svix. The exported fields of its parts have the names that Svix's JSON gives them.
type account struct {
	eventTypes   []eventType
	applications []application
}

type eventType struct {
	Name, Description    string
	Archived, Deprecated bool
	Schemas              map[string]json.RawMessage // By version.
	FeatureFlags         []string
	FeatureFlag          string // An older name.
}

type application struct {
	ID, UID, Name string
	throttle

	endpoints    []webhookEndpoint
	destinations []destination
	notes        []string
	err          error // Why its endpoints could not be listed.
}

// throttle is a number of messages in a second. Older servers have only the second name.
type throttle struct {
	ThrottleRate, RateLimit float64
}

func (t throttle) rate() float64 {
	return cmp.Or(t.ThrottleRate, t.RateLimit)
}

type webhookEndpoint struct {
	ID, UID, URL, Description string
	Disabled                  bool
	EventTypes                []string
	FilterTypes               []string // An older name.
	Channels                  []string
	Metadata                  map[string]string
	throttle

	// These have a route each.
	secret  struct{ Key string }
	headers struct {
		Headers   map[string]string
		Sensitive []string // The names of those whose values Svix keeps to itself.
	}
	transformation struct {
		Enabled bool
		Code    string
	}
	oauth *struct{}
	mtls  *struct{}
	ca    struct{ Cert string }

	notes []string
	err   error // Why one of its routes could not be read.
}

// destination is one of the kinds of endpoint that are not plain webhooks, such as a FIFO or a polling one.
type destination struct {
	ID, UID, Type string
}

// readAccount reads all the applications, or those that are chosen by id or uid.
func (c *Client) readAccount(ctx context.Context, chosen []string, progress func(string)) (a account, err error) {
	if a.applications, err = c.readApplications(ctx, chosen); err != nil {
		return account{}, err
	}
	if a.eventTypes, err = list[eventType](ctx, c, "/event-type", "with_content", "include_archived"); err != nil {
		return account{}, fmt.Errorf("list Svix's event types: %w", err)
	}
	var read atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i := range a.applications {
		group.Go(func() error {
			app := &a.applications[i]
			if app.err = c.readApplication(ctx, app); stopsReading(app.err) {
				return fmt.Errorf("read the application %s from Svix: %w", app.ID, app.err)
			}
			progress(fmt.Sprintf("Read %d of %d applications from Svix.", read.Add(1), len(a.applications)))
			return nil
		})
	}
	err = group.Wait()
	return a, err
}

// stopsReading tells an error that every later request would meet too from one that is about a single thing.
func stopsReading(err error) bool {
	return err != nil && slices.Contains([]int{
		0, http.StatusUnauthorized, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}, statusOf(err))
}

func (c *Client) readApplications(ctx context.Context, chosen []string) (applications []application, err error) {
	if len(chosen) == 0 {
		if applications, err = list[application](ctx, c, "/app"); err != nil {
			return nil, fmt.Errorf("list Svix's applications: %w%s", err, c.hintFor(err))
		}
	}
	for _, name := range chosen {
		var app application
		if err := c.get(ctx, "/app/"+url.PathEscape(name), &app); err != nil {
			return nil, fmt.Errorf("find the application %.260q in Svix: %w%s", name, err, c.hintFor(err))
		}
		if !slices.ContainsFunc(applications, func(other application) bool { return other.ID == app.ID }) {
			applications = append(applications, app)
		}
	}
	return applications, nil
}

// hintFor is for the first request, at which a wrong token or address shows.
func (c *Client) hintFor(err error) string {
	switch status := statusOf(err); {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "; check that the token is an API key of " + c.base
	case status >= http.StatusMultipleChoices && status <= http.StatusNotFound:
		return "; the address of Svix's API was taken to be " + c.base
	}
	return ""
}

func (c *Client) readApplication(ctx context.Context, app *application) (err error) {
	path := "/app/" + url.PathEscape(app.ID)
	if app.endpoints, err = list[webhookEndpoint](ctx, c, path+"/endpoint"); err != nil {
		return fmt.Errorf("list its endpoints: %w", err)
	}
	for i := range app.endpoints {
		e := &app.endpoints[i]
		if e.err = c.readEndpoint(ctx, path+"/endpoint/"+url.PathEscape(e.ID), e); stopsReading(e.err) {
			return e.err
		}
	}
	app.destinations, err = list[destination](ctx, c, path+"/destination")
	return optional(err, "FIFO, polling and other advanced endpoints", &app.notes)
}

func (c *Client) readEndpoint(ctx context.Context, path string, e *webhookEndpoint) error {
	if err := c.get(ctx, path+"/secret", &e.secret); err != nil {
		return fmt.Errorf("read its secret from Svix: %w", err)
	}
	if err := c.get(ctx, path+"/headers", &e.headers); err != nil {
		return fmt.Errorf("read its headers from Svix: %w", err)
	}
	for _, feature := range []struct {
		route, what string
		into        any
	}{
		{"/transformation", "a transformation", &e.transformation},
		{"/oauth", "OAuth", &e.oauth},
		{"/mtls", "a client certificate", &e.mtls},
		{"/ca", "a CA of its own", &e.ca},
	} {
		if err := optional(c.get(ctx, path+feature.route, feature.into), feature.what, &e.notes); err != nil {
			return err
		}
	}
	return nil
}

// optional takes the error of a route that not every server, plan or token has. The open-source server has none of them.
func optional(err error, what string, notes *[]string) error {
	switch status := statusOf(err); {
	case err == nil, status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return nil
	case status >= http.StatusBadRequest && status <= http.StatusForbidden:
		*notes = append(*notes, fmt.Sprintf("Svix would not say whether it has %s, so look for yourself: %v", what, err))
		return nil
	}
	return fmt.Errorf("ask Svix whether it has %s: %w", what, err)
}
