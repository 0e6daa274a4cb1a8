package api

import (
	"context"

	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (s *server) addQueueRoutes() {
	route(s, forRead, "GET /v1/queues", "list-queues",
		"List queues", list((*storage.Store).ListQueues, queueOf))
	route(s, forRead, "GET /v1/queues/{queue}", "get-queue",
		"Get a queue", one[queuePath]((*storage.Store).GetQueue, queueOf))
	route(s, forRead, "GET /v1/queues/{queue}/counts", "count-deliveries",
		"Count a queue's unfinished deliveries and dead letters, each up to 10,000",
		one[queuePath]((*storage.Store).CountDeliveries, func(c storage.Counts) wire.Counts { return wire.Counts(c) }))
	route(s, forRead, "GET /v1/queues/{queue}/attempts", "list-attempts",
		"List a queue's attempts, newest first", listAttempts)
	route(s, forSubscriptions, "POST /v1/queues/{queue}/pause", "pause-queue",
		"Make a queue hand nothing out, while it still takes events",
		one[queuePath]((*storage.Store).PauseQueue, queueOf))
	route(s, forSubscriptions, "POST /v1/queues/{queue}/resume", "resume-queue",
		"Undo a pause, and end a hold", one[queuePath]((*storage.Store).ResumeQueue, queueOf))
	bulk(s, forSubscriptions, "POST /v1/queues/{queue}/replay", "replay-dead-letters",
		"Replay a queue's dead letters in a time range", onDeadLetters((*storage.Store).ReplayDeadLetters))
	bulk(s, forSubscriptions, "POST /v1/queues/{queue}/discard", "discard-dead-letters",
		"Take a queue's dead letters in a time range off the list", onDeadLetters((*storage.Store).DiscardDeadLetters))
	bulk(s, forSubscriptions, "POST /v1/queues/{queue}/retry", "retry-queue",
		"Retry now all that has failed and is waiting, and end a hold", retryQueue)
	route(s, forRead, "GET /v1/queues/{queue}/success", "success-rate",
		"Count how many of the latest requests to a queue's URL succeeded",
		one[queuePath]((*storage.Store).SuccessRate, func(r storage.SuccessRate) wire.SuccessRate { return wire.SuccessRate(r) }))
	action(s, forAdmin, "DELETE /v1/queues/{queue}", "delete-queue",
		"Delete a queue and whatever feeds it, and drop the unfinished deliveries",
		removal[queuePath]((*storage.Store).DeleteQueue))
}

func listAttempts(ctx context.Context, in *wire.AttemptQuery) (wire.Page[wire.Attempt], error) {
	return fillPage(in.Paging, attemptOf, func(part storage.PageOptions) (storage.Page[storage.Attempt], error) {
		return storeIn(ctx).ListQueueAttempts(ctx, in.Queue, part)
	})
}

// onDeadLetters makes a handler of a method of the store that changes many.
func onDeadLetters(
	method func(*storage.Store, context.Context, string, storage.ReplayOptions) (storage.Progress, error),
) func(context.Context, *queueRequest[*wire.Replay], progressFunc) (storage.Progress, error) {
	return func(ctx context.Context, in *queueRequest[*wire.Replay], report progressFunc) (storage.Progress, error) {
		options := byName[storage.ReplayOptions](orZero(in.Body))
		options.OnProgress = report
		return method(storeIn(ctx), ctx, in.Queue, options)
	}
}

func retryQueue(ctx context.Context, in *queuePath, report progressFunc) (storage.Progress, error) {
	return storeIn(ctx).RetryQueue(ctx, in.Value, report)
}

func queueOf(queue storage.Queue) wire.Queue {
	body := byName[wire.Queue](queue)
	body.Paused = new(queue.Paused) // An answer has it even when it is false.
	return body
}
