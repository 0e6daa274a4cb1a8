package api

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

const parallel = "parallel"

type queueJSON struct {
	Name          string           `json:"name"`
	Mode          string           `json:"mode"`
	Paused        bool             `json:"paused"`
	RetrySchedule []units.Duration `json:"retry_schedule" nullable:"false"`
	CreatedAt     time.Time        `json:"created_at"`
	UpdatedAt     time.Time        `json:"updated_at"`
}

type queuePath struct {
	Queue string `path:"queue"`
}

func (s *server) addQueueRoutes() {
	answerWith := func(do func(context.Context, string) (storage.Queue, error)) func(context.Context, *queuePath) (queueJSON, error) {
		return func(ctx context.Context, in *queuePath) (queueJSON, error) {
			queue, err := do(ctx, in.Queue)
			return queueOf(queue), err
		}
	}
	route(s, "GET /v1/queues", "list-queues", "List queues",
		func(ctx context.Context, in *pageQuery) (pageJSON[queueJSON], error) {
			page, err := s.store.ListQueues(ctx, in.options())
			return pageOf(page, queueOf), err
		})
	route(s, "GET /v1/queues/{queue}", "get-queue", "Get a queue", answerWith(s.store.GetQueue))
	route(s, "POST /v1/queues/{queue}/pause", "pause-queue", "Keep taking events, and give none to claims", answerWith(s.store.PauseQueue))
	route(s, "POST /v1/queues/{queue}/resume", "resume-queue", "Undo a pause", answerWith(s.store.ResumeQueue))
	action(s, "DELETE /v1/queues/{queue}", "delete-queue", "Delete a queue and its source or consumer, and drop the unfinished deliveries",
		func(ctx context.Context, in *queuePath) error {
			return s.store.DeleteQueue(ctx, in.Queue)
		})
}

func queueOf(queue storage.Queue) queueJSON {
	return queueJSON{
		Name:          queue.Name,
		Mode:          parallel,
		Paused:        queue.Paused,
		RetrySchedule: slicex.Map(queue.RetrySchedule, func(wait time.Duration) units.Duration { return units.Duration(wait) }),
		CreatedAt:     queue.CreatedAt,
		UpdatedAt:     queue.UpdatedAt,
	}
}
