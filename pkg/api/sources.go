package api

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/api/internal/members"
	"github.com/waybillhq/waybill/pkg/storage"
)

type sourceOptionsJSON struct {
	Provider       string         `json:"provider,omitempty" doc:"github or standard-webhooks. A source with none takes no webhooks, and is a queue for jobs from Go."`
	Secret         string         `json:"secret,omitempty" writeOnly:"true" doc:"Shared with the provider. If it is left out, the stored one is kept."`
	Delay          units.Duration `json:"delay,omitempty" doc:"How long each webhook is held back."`
	SubjectPaths   []string       `json:"subject_paths,omitempty" doc:"Places in the body, like repository.id. Their values, joined by slashes, are the subject."`
	TypeSuffixPath string         `json:"type_suffix_path,omitempty" doc:"A place in the body, like action, whose value is appended to the type."`
	members.QueueOptions
}

type sourceJSON struct {
	Name           string         `json:"name"`
	Provider       string         `json:"provider,omitempty"`
	Path           string         `json:"path,omitempty" doc:"Where the provider should post."`
	Delay          units.Duration `json:"delay,omitempty"`
	SubjectPaths   []string       `json:"subject_paths,omitempty"`
	TypeSuffixPath string         `json:"type_suffix_path,omitempty"`
	members.QueueState
}

func (s *server) addSourceRoutes() {
	route(s, "PUT /v1/sources/{name}", "put-source", "Create a source and its queue, or replace their options",
		func(ctx context.Context, in *namedRequest[sourceOptionsJSON]) (sourceJSON, error) {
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

func (o sourceOptionsJSON) options() storage.SourceOptions {
	return storage.SourceOptions{
		Provider: o.Provider, Secret: o.Secret, Delay: time.Duration(o.Delay),
		SubjectPaths: o.SubjectPaths, TypeSuffixPath: o.TypeSuffixPath, QueueOptions: queueOptionsOf(o.QueueOptions),
	}
}

func sourceOf(source storage.Source) sourceJSON {
	body := sourceJSON{
		Name: source.Name, Provider: source.Provider, Delay: units.Duration(source.Delay),
		SubjectPaths: source.SubjectPaths, TypeSuffixPath: source.TypeSuffixPath, QueueState: stateOf(source.Queue),
	}
	if source.Provider != "" {
		body.Path = "/in/" + source.Name
	}
	return body
}
