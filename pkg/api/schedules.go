package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addScheduleRoutes() {
	put := s.declare(forAdmin, "PUT /v1/schedules/{name}", "put-schedule", "Create a schedule, or replace its options")
	put.Description = "Its next tick stays as it is, unless the expression or the time zone has changed."
	put.SkipValidateBody = true // That would parse the payload.
	register(s, put, putSchedule)

	route(s, forRead, "GET /v1/schedules", "list-schedules",
		"List schedules, by name", list((*storage.Store).ListSchedules, scheduleOf))
	route(s, forRead, "GET /v1/schedules/{name}", "get-schedule",
		"Get a schedule", one[namePath]((*storage.Store).GetSchedule, scheduleOf))
	route(s, forAdmin, "POST /v1/schedules/{name}/pause", "pause-schedule",
		"Stop a schedule's ticks", one[namePath]((*storage.Store).PauseSchedule, scheduleOf))
	route(s, forAdmin, "POST /v1/schedules/{name}/resume", "resume-schedule",
		"Undo a schedule's pause, from its next tick on", one[namePath]((*storage.Store).ResumeSchedule, scheduleOf))
	route(s, forAdmin, "POST /v1/schedules/{name}/run", "run-schedule",
		"Add a schedule's job now, and leave its ticks as they are", one[namePath]((*storage.Store).RunSchedule, scheduleRunOf))
	action(s, forAdmin, "DELETE /v1/schedules/{name}", "delete-schedule",
		"Delete a schedule, and leave the jobs that it has added", removal[namePath]((*storage.Store).DeleteSchedule))
}

// scheduleBody checks its own members.
type scheduleBody struct {
	options wire.ScheduleOptions
}

// Schema implements huma.SchemaProvider.
func (scheduleBody) Schema(registry huma.Registry) *huma.Schema {
	return registry.Schema(reflect.TypeFor[wire.ScheduleOptions](), true, "")
}

func (b *scheduleBody) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&b.options)
	switch mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err); {
	case isMismatch && mismatch.Field == "":
		return errors.New("a schedule must be a JSON object")
	case isMismatch:
		return fmt.Errorf("a schedule's %s cannot be this %s", mismatch.Field, mismatch.Value)
	case err != nil:
		return fmt.Errorf("the schedule has %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func putSchedule(ctx context.Context, in *nameRequest[scheduleBody]) (*answer[wire.Schedule], error) {
	body := in.Body.options
	if body.Payload != nil && body.PayloadBase64 != nil {
		return nil, invalid("a schedule cannot have both payload and payload_base64")
	}
	schedule, err := storeIn(ctx).PutSchedule(ctx, in.Name, ToScheduleOptions(body))
	return &answer[wire.Schedule]{scheduleOf(schedule)}, err
}

// ToScheduleOptions converts a request's options, or a configuration file's, to the store's.
func ToScheduleOptions(body wire.ScheduleOptions) storage.ScheduleOptions {
	options := byName[storage.ScheduleOptions](body)
	if body.PayloadBase64 != nil {
		options.Payload = body.PayloadBase64
	}
	return options
}

func scheduleOf(s storage.Schedule) wire.Schedule {
	body := wire.Schedule{
		Name: s.Name, ScheduleOptions: byName[wire.ScheduleOptions](s.ScheduleOptions), ContentHidden: s.ContentHidden,
		NextRunAt: s.NextRunAt, Upcoming: s.Upcoming, LastRunAt: s.LastRunAt, SkippedAt: s.SkippedAt,
		SkippedReason: string(s.SkippedReason), Late: wire.Duration(s.Late), Error: s.Error,
		State: string(s.State()), CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt,
	}
	body.Paused = new(s.Paused)
	if !jsonx.Embeddable(s.Payload) {
		body.Payload, body.PayloadBase64 = nil, s.Payload
	}
	if !s.LastRunAt.IsZero() {
		body.LastJob = s.LastJob.String()
	}
	return body
}

func scheduleRunOf(receipt storage.Receipt) wire.ScheduleRun {
	return wire.ScheduleRun{ID: receipt.EventID.String()}
}
