package api

import (
	"context"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addStatusRoutes() {
	route(s, forRead, "GET /v1/status", "status",
		"See what needs attention, where work is waiting, and how the schema and the reaper stand", s.overview)
	route(s, forReadOrSubscriptions, "GET /v1/concerns", "list-concerns",
		"List what needs attention, the worst first", listConcerns)
	route(s, forRead, "GET /v1/activity", "activity", "Get the numbers behind the console's charts", activity)
}

func (s *server) overview(ctx context.Context, _ *struct{}) (wire.Overview, error) {
	status, err := storeIn(ctx).Status(ctx)
	if err != nil {
		return wire.Overview{}, err
	}
	health, err := storeIn(ctx).Health(ctx, storage.HealthOptions{})
	if err != nil {
		return wire.Overview{}, err
	}
	shown := status.Queues[:min(len(status.Queues), storage.MaxBatch)]
	body := wire.Overview{
		Total: backlogOf(storage.QueueBacklog{Backlog: status.Total}), Queues: slicex.Map(shown, backlogOf),
		Partial: status.Partial || health.Partial || len(shown) < len(status.Queues),
		Staged:  status.Staged, Rejected: status.Rejected,
		Concerns: slicex.Map(health.Items, concernOf), ConcernCounts: map[string]int{},
	}
	for kind, n := range health.Counts {
		body.ConcernCounts[string(kind)] = n
	}
	if storeIn(ctx).IsConfined() {
		return body, nil
	}
	state, err := s.System(ctx)
	body.System = &state
	return body, err
}

func listConcerns(ctx context.Context, in *wire.ConcernQuery) (wire.Page[wire.Concern], error) {
	options := storage.HealthOptions{Queues: strings.Fields(in.Queue), PageOptions: pageOptions(in.Paging)}
	health, err := storeIn(ctx).Health(ctx, options)
	return pageOf(health.Page, concernOf), err
}

func concernOf(c storage.Concern) wire.Concern {
	body := byName[wire.Concern](c)
	body.Remedy = system.Remedy(c)
	return body
}

func backlogOf(b storage.QueueBacklog) wire.Backlog {
	return wire.Backlog{
		Queue: b.Queue.Name, Tenant: b.Queue.Tenant, Paused: b.Queue.Paused, HeldReason: b.Queue.HeldReason,
		Counts: wire.Counts(b.Counts), AtLeast: byName[[]string](b.AtLeast), OldestWaitSeconds: b.OldestWait.Seconds(),
	}
}

type activityQuery struct {
	Span string `query:"span" enum:"15m,3h,24h" default:"15m"`
}

func activity(ctx context.Context, in *activityQuery) (wire.Activity, error) {
	span, _ := time.ParseDuration(in.Span) // The enum has let through only spans that parse.
	steps, err := storeIn(ctx).Activity(ctx, span)
	if err != nil {
		return wire.Activity{}, err
	}
	return wire.Activity{Step: wire.Duration(steps[0].Step), Steps: slicex.Map(steps, stepOf)}, nil
}

func stepOf(a storage.Activity) wire.Step {
	return wire.Step{
		Start: a.Start, Accepted: a.Accepted, Completed: a.Completed, Failed: a.Failed, Dead: a.Dead,
		OldestWaitSeconds: a.OldestWait.Seconds(),
	}
}
