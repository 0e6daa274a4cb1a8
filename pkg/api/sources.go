package api

import (
	"cmp"
	"context"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addSourceRoutes() {
	route(s, forAdmin, "PUT /v1/sources/{name}", "put-source",
		"Create a source and its queue, or replace their options", s.putSource)
	route(s, forRead, "GET /v1/sources", "list-sources",
		"List sources", list((*storage.Store).ListSources, s.sourceOf))
	route(s, forRead, "GET /v1/sources/{name}", "get-source",
		"Get a source", one[namePath]((*storage.Store).GetSource, s.sourceOf))
	route(s, forAdmin, "POST /v1/sources/{name}/rotate", "rotate-source-secret",
		"Give a source a new secret", s.rotateSourceSecret)
	action(s, forAdmin, "DELETE /v1/sources/{name}", "delete-source",
		"Delete a source and its queue, and drop the unfinished deliveries",
		removal[namePath]((*storage.Store).DeleteSource))
}

func (s *server) putSource(ctx context.Context, in *nameRequest[wire.SourceOptions]) (wire.Source, error) {
	source, err := storeIn(ctx).PutSource(ctx, in.Name, ToSourceOptions(in.Body))
	return s.sourceOf(source), err
}

func (s *server) rotateSourceSecret(ctx context.Context, in *nameRequest[wire.SourceRotation]) (wire.Source, error) {
	source, err := storeIn(ctx).RotateSourceSecret(ctx, in.Name, byName[storage.Rotation](in.Body))
	return s.sourceOf(source), err
}

func (s *server) sourceOf(source storage.Source) wire.Source {
	body := byName[wire.Source](source)
	body.QueueState = queueOf(source.Queue).QueueState
	if source.Provider != "" {
		body.Path = "/in/" + source.Name
	}
	if body.Path != "" && s.options.PublicURL != "" && !s.options.DisableIngest {
		body.WebhookURL = s.options.PublicURL + body.Path
	}
	body.WebhookURL = cmp.Or(source.SignedURL, body.WebhookURL)
	return body
}
