package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

type sourceOptionsJSON struct {
	Provider      string           `json:"provider,omitempty" doc:"github. A source with none takes no webhooks, and is a queue for jobs from Go."`
	Secret        string           `json:"secret,omitempty" writeOnly:"true" doc:"Shared with the provider. If it is left out, the stored one is kept."`
	Delay         units.Duration   `json:"delay,omitempty" doc:"How long each webhook is held back."`
	Mode          string           `json:"mode,omitempty" doc:"parallel"`
	RetrySchedule []units.Duration `json:"retry_schedule,omitempty" doc:"The wait after each failed attempt. n waits give n + 1 attempts."`
	Paused        *bool            `json:"paused,omitempty" doc:"If it is left out, the queue stays as it is."`

	// These are known so that they can be refused by name.
	URL         json.RawMessage `json:"url,omitempty" hidden:"true"`
	Timeout     json.RawMessage `json:"timeout,omitempty" hidden:"true"`
	MaxInFlight json.RawMessage `json:"max_in_flight,omitempty" hidden:"true"`
	RateLimit   json.RawMessage `json:"rate_limit,omitempty" hidden:"true"`
	MaxAge      json.RawMessage `json:"max_age,omitempty" hidden:"true"`
}

type sourceJSON struct {
	Name          string           `json:"name"`
	Provider      string           `json:"provider,omitempty"`
	Path          string           `json:"path,omitempty" doc:"Where the provider should post."`
	Delay         units.Duration   `json:"delay,omitempty"`
	Mode          string           `json:"mode"`
	Paused        bool             `json:"paused"`
	RetrySchedule []units.Duration `json:"retry_schedule" nullable:"false"`
	CreatedAt     time.Time        `json:"created_at"`
	UpdatedAt     time.Time        `json:"updated_at"`
}

func (s *server) addSourceRoutes() {
	route(s, "PUT /v1/sources/{name}", "put-source", "Create a source and its queue, or replace their options",
		func(ctx context.Context, in *namedRequest[sourceOptionsJSON]) (sourceJSON, error) {
			if err := in.Body.refuseUnsupported(); err != nil {
				return sourceJSON{}, err
			}
			source, err := s.store.PutSource(ctx, in.Name, in.Body.options())
			return sourceOf(source), err
		})
	route(s, "GET /v1/sources", "list-sources", "List sources",
		func(ctx context.Context, in *pageQuery) (pageJSON[sourceJSON], error) {
			page, err := s.store.ListSources(ctx, in.options())
			return pageOf(page, sourceOf), err
		})
	route(s, "GET /v1/sources/{name}", "get-source", "Get a source",
		func(ctx context.Context, in *namePath) (sourceJSON, error) {
			source, err := s.store.GetSource(ctx, in.Name)
			return sourceOf(source), err
		})
	action(s, "DELETE /v1/sources/{name}", "delete-source", "Delete a source and its queue, and drop the unfinished deliveries",
		func(ctx context.Context, in *namePath) error {
			return s.store.DeleteSource(ctx, in.Name)
		})
}

func (o sourceOptionsJSON) refuseUnsupported() error {
	if o.Mode != "" && o.Mode != parallel {
		return newProblem(http.StatusUnprocessableEntity, fmt.Sprintf("the mode %.40q is not supported by this version; the only mode is %s", o.Mode, parallel))
	}
	for name, value := range map[string]json.RawMessage{
		"url": o.URL, "timeout": o.Timeout, "max_in_flight": o.MaxInFlight, "rate_limit": o.RateLimit, "max_age": o.MaxAge,
	} {
		if value != nil && string(value) != "null" {
			return newProblem(http.StatusUnprocessableEntity, "the option "+name+" is not supported by this version")
		}
	}
	return nil
}

func (o sourceOptionsJSON) options() storage.SourceOptions {
	options := storage.SourceOptions{Provider: o.Provider, Secret: o.Secret, Delay: time.Duration(o.Delay)}
	options.Paused = o.Paused
	if o.RetrySchedule != nil {
		options.RetrySchedule = slicex.Map(o.RetrySchedule, func(wait units.Duration) time.Duration { return time.Duration(wait) })
	}
	return options
}

func sourceOf(source storage.Source) sourceJSON {
	q := queueOf(source.Queue)
	body := sourceJSON{
		Name: q.Name, Provider: source.Provider, Delay: units.Duration(source.Delay),
		Mode: q.Mode, Paused: q.Paused, RetrySchedule: q.RetrySchedule, CreatedAt: q.CreatedAt, UpdatedAt: q.UpdatedAt,
	}
	if source.Provider != "" {
		body.Path = "/in/" + source.Name
	}
	return body
}
