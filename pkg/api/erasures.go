package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// erasingTime is how long one request erases or counts for, so that it answers before a proxy gives up.
const erasingTime = 10 * time.Second

func (s *server) addErasureRoutes() {
	erase := s.declare(forAdmin, "POST /v1/erasures", "erase", "Erase the events of a tenant or a subject, or one event")
	erase.Description = "It answers 202 if it has not finished after 10 seconds. The reaper then goes on with it."
	erase.Responses = map[string]*huma.Response{"202": jsonResponse[wire.Erasure](s, "It has not finished.")}
	register(s, erase, createErasure)
	route(s, forAdmin, "GET /v1/erasures", "list-erasures",
		"List erasures, newest first", list((*storage.Store).ListErasures, erasureOf))
	route(s, forAdmin, "GET /v1/erasures/{id}", "get-erasure",
		"See how far an erasure has got", one[idPath]((*storage.Store).GetErasure, erasureOf))
	route(s, forAdmin, "POST /v1/erasures/{id}/resume", "resume-erasure",
		"Go on with an erasure for up to 10 seconds, without waiting for the reaper", resumeErasure)
}

type erasureAnswer struct {
	Status int
	Body   wire.Erasure
}

func createErasure(ctx context.Context, in *request[*wire.ErasureOptions]) (*erasureAnswer, error) {
	body := orZero(in.Body)
	// A value that has gone missing must not widen an erasure. A subject's tenant is empty if it has none.
	isEmpty := func(label *string) bool { return label != nil && *label == "" }
	if isEmpty(body.Subject) || isEmpty(body.Event) {
		return nil, invalid("the subject or the event is empty; to erase whatever it is, leave it out")
	}
	options := byName[storage.ErasureOptions](body)
	options.Wait = erasingTime
	erasure, err := storeIn(ctx).Erase(ctx, options)
	if !erasure.Done && !options.DryRun {
		return &erasureAnswer{http.StatusAccepted, erasureOf(erasure)}, err
	}
	return &erasureAnswer{http.StatusOK, erasureOf(erasure)}, err
}

func resumeErasure(ctx context.Context, in *idPath) (wire.Erasure, error) {
	erasure, err := storeIn(ctx).ResumeErasure(ctx, in.Value, erasingTime)
	return erasureOf(erasure), err
}

func erasureOf(e storage.Erasure) wire.Erasure {
	return byName[wire.Erasure](e)
}
