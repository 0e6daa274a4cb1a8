package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	enqueueRoute = "POST /v1/queues/{queue}/jobs"
	jobPath      = "/v1/jobs/{id}"
)

func (s *server) addJobRoutes() {
	s.addEnqueueRoute()
	route(s, forReadOrEnqueue, "GET "+jobPath, "get-job", "See how a job stands, or wait for its result", s.getJob)
	action(s, forWork, "POST /v1/deliveries/{id}/progress", "set-progress", "Report how far a leased job has got", setProgress)
}

func (s *server) addEnqueueRoute() {
	op := s.declare(forEnqueue, enqueueRoute, "enqueue", "Enqueue a job, or an array of up to 1000")
	job := schemaOf[wire.NewJob](s)
	oneOrMany := &huma.Schema{OneOf: []*huma.Schema{job, {Type: huma.TypeArray, Items: job}}}
	answer := &huma.Schema{OneOf: []*huma.Schema{schemaOf[wire.Enqueued](s), schemaOf[wire.EnqueuedBatch](s)}}
	op.Parameters = []*huma.Param{{Name: "queue", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{jsonType: {Schema: oneOrMany}}}
	op.Responses = map[string]*huma.Response{
		"202":     {Description: "Committed.", Content: map[string]*huma.MediaType{jsonType: {Schema: answer}}},
		"default": s.problemResponse("Error"),
	}
	s.mount(op, http.HandlerFunc(s.enqueue))
}

// enqueueAnswer has one of its members, whose fields are the body.
type enqueueAnswer struct {
	*wire.Enqueued
	*wire.EnqueuedBatch
}

func (s *server) enqueue(w http.ResponseWriter, r *http.Request) {
	submit(s, w, r, "enqueue", s.Store.MaxPayload(), func(ctx context.Context, body []byte) (enqueueAnswer, error) {
		jobs, err := readItems(body, isArray(body), readJob)
		if err != nil {
			return enqueueAnswer{}, unreadable(err)
		}
		receipts, err := admit(s.admission, partyIn(ctx), func() ([]storage.Receipt, error) {
			return storeIn(ctx).EnqueueMany(ctx, r.PathValue("queue"), jobs)
		})
		if err != nil || isArray(body) {
			return enqueueAnswer{EnqueuedBatch: &wire.EnqueuedBatch{Jobs: slicex.Map(receipts, enqueuedOf)}}, err
		}
		return enqueueAnswer{Enqueued: new(enqueuedOf(receipts[0]))}, nil
	})
}

func readJob(text []byte) (storage.NewEvent, error) {
	var j wire.NewJob
	const hint = "a job's own data goes in payload, and a batch is a JSON array"
	if err := decodeItem(text, &j, itemWords{noun: "a job", timeField: "run_at", unknownFieldHint: hint}); err != nil {
		return storage.NewEvent{}, err
	}
	payload, err := payloadOf("a job", j.Payload, j.PayloadBase64)
	if payload == nil {
		payload = []byte("{}")
	}
	if j.PayloadBase64 == nil {
		j.ContentType = cmp.Or(j.ContentType, jsonType)
	}
	return storage.NewEvent{
		Type: j.Type, Payload: payload, ContentType: j.ContentType, Tenant: j.Tenant, Subject: j.Subject,
		Metadata: unlessNull(j.Metadata), Delay: time.Duration(j.Delay), RunAt: j.RunAt, Priority: j.Priority,
		Key: j.Key, Unique: storage.Unique(j.Unique), Replace: j.Replace,
	}, err
}

func enqueuedOf(r storage.Receipt) wire.Enqueued {
	return wire.Enqueued{ID: r.EventID.String(), Duplicate: r.Duplicate, Requeued: r.Requeued, Replaced: r.Replaced}
}

// jobQuery is a [wire.JobQuery] as the router can read it, which would take a duration for a number.
type jobQuery struct {
	ID   string `path:"id"`
	Wait string `query:"wait" doc:"How long to wait for it to finish, such as 30s, up to 5m."`
}

// getJob stops waiting when the server begins to drain, and answers with the job as it stands.
func (s *server) getJob(ctx context.Context, in *jobQuery) (wire.Job, error) {
	id, err := parsePathID(in.ID, storage.ParseEventID)
	if err != nil {
		return wire.Job{}, err
	}
	var wait wire.Duration
	if err := wait.UnmarshalText([]byte(cmp.Or(in.Wait, "0s"))); err != nil {
		return wire.Job{}, invalid("query.wait: " + err.Error())
	}
	admission := s.admission
	if wait > 0 {
		admission = s.waitAdmission
	}
	job, err := admit(admission, partyIn(ctx), func() (storage.JobStatus, error) {
		waiting, cancel := s.untilDraining(ctx)
		defer cancel()
		job, err := storeIn(ctx).WaitForJob(waiting, id, time.Duration(wait))
		if err != nil && errors.Is(context.Cause(waiting), errDraining) {
			return storeIn(ctx).GetJob(ctx, id)
		}
		return job, err
	})
	return jobOf(job), err
}

func jobOf(j storage.JobStatus) wire.Job {
	body := wire.Job{
		ID: j.EventID.String(), Queue: j.Queue, Type: j.EventType, State: string(j.State), Finished: j.State.Finished(),
		DeliveryID: j.ID.String(), Priority: j.Priority, Attempts: j.Attempts,
		CreatedAt: j.CreatedAt, DueAt: j.DueAt, FinishedAt: j.FinishedAt, Result: j.Result, Error: j.Error,
	}
	if j.Progress != (storage.JobProgress{}) {
		body.Progress = new(wire.JobProgress(j.Progress))
	}
	return body
}

func setProgress(ctx context.Context, in *idRequest[wire.ProgressReport]) error {
	lease, err := pathLease(in.ID, in.Body.Token)
	if err != nil {
		return err
	}
	return storeIn(ctx).SetProgress(ctx, lease, storage.JobProgress(in.Body.JobProgress))
}
