package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// queueStates has the worst concern of each queue that has any.
type queueStates map[string]storage.ConcernKind

// queueStates asks about the named queues only, since each page of all concerns has the server look at every queue.
func (s *session) queueStates(ctx context.Context, names []string) (queueStates, error) {
	const namesPerRequest = 50 // More could make a URL too long for a proxy.
	states := queueStates{}
	for chunk := range slices.Chunk(names, namesPerRequest) {
		concerns, err := client.Collect(ctx, s.api.ListConcerns, wire.ConcernQuery{Queue: strings.Join(chunk, " ")}, 0)
		if problem, ok := errors.AsType[*wire.Problem](err); ok && problem.Code == wire.CodeNotFound {
			break // An older server has no such route.
		}
		if err != nil {
			return nil, err
		}
		for _, c := range slices.Backward(concerns.Items) {
			states[c.Queue] = storage.ConcernKind(c.Kind)
		}
	}
	return states, nil
}

func (q queueStates) of(queue string, isDisabled, isPaused bool) string {
	return system.StateOf(isDisabled || q[queue] == storage.ConcernDisabled, isPaused, q[queue])
}

// printWithStates is printList for what has a queue, and so a state.
func printWithStates[Query, T any, P client.Paged[Query]](
	ctx context.Context, s *session, list lister[Query, T], query Query, queueOf func(T) string, rowOf func(queueStates, T) row,
) error {
	page, err := client.Collect[Query, item[T], P](ctx, withJSON(s, list), query, 0)
	var states queueStates
	if err == nil && !s.json {
		states, err = s.queueStates(ctx, slicex.Map(page.Items, func(i item[T]) string { return queueOf(i.value) }))
	}
	if err != nil {
		return err
	}
	return printPage(s, page, func(value T) row { return rowOf(states, value) })
}
