package cli

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

const (
	pollInterval = 500 * time.Millisecond

	// pollOverlap is how far each poll goes back over the one before, to find the events that committed late.
	pollOverlap = 3 * time.Second

	// settleInterval is how often a poll goes back further, to the position, and then moves that on.
	settleInterval = 15 * time.Second

	// firstTimeout ends a call that a dead network would leave hanging. It doubles each time that it does.
	firstTimeout = 20 * time.Second
)

// position is how far a follower has come. It goes by the events' own times, so this machine's clock does not matter.
type position struct {
	// settled is the time before which no event is still to be handled.
	settled time.Time

	// handled has the creation times of those that have been handled since, by id.
	handled map[string]time.Time
}

// follower finds each new event once, oldest first. It only reads, through the search for events.
type follower struct {
	*session
	position
	query wire.SearchQuery

	// lateness is how long after its creation time an event may commit, and still be found.
	lateness time.Duration

	// window is about the most events that are held at once.
	window int

	// onSettled, if it is set, is called when the position has moved on.
	onSettled func() error

	// reached is the time up to which the last poll read, and settledAt is when one last went back to the position.
	reached, settledAt time.Time

	// stops are the times at which a backlog is split into windows, with the earliest last.
	stops []time.Time
}

func newFollower(s *session, query wire.SearchQuery, lateness time.Duration) *follower {
	return &follower{
		session: s, query: query, lateness: lateness, window: 10 * check.MaxBatch,
		position: position{handled: map[string]time.Time{}},
	}
}

// follow runs until the context ends, which is no error. An event counts as handled once handle has returned nil.
func (f *follower) follow(ctx context.Context, handle func(item[wire.Summary]) error) error {
	for {
		err := f.poll(ctx, handle)
		if err == nil && len(f.stops) == 0 {
			pause.For(ctx, pollInterval)
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Any error is from the interruption.
		}
		if err != nil {
			return err
		}
	}
}

func (f *follower) poll(ctx context.Context, handle func(item[wire.Summary]) error) error {
	newest, err := retrying(ctx, f.session, f.newestTime)
	if err != nil {
		return err
	}
	query, settles := f.query, time.Since(f.settledAt) > settleInterval || f.lateness <= pollOverlap
	query.Since = f.settled
	if !settles {
		query.Since = later(f.settled, f.reached.Add(-pollOverlap))
	}
	events, until, err := f.readOldest(ctx, query)
	if err != nil {
		return err
	}
	for _, event := range slices.Backward(events) {
		if err := handle(event); err != nil {
			return err
		}
		f.handled[event.value.ID] = event.value.CreatedAt
	}
	if until.IsZero() {
		until = newest
	}
	f.reached = later(f.reached, until)
	if settles {
		return f.settle(until.Add(-f.lateness))
	}
	return nil
}

func (f *follower) settle(at time.Time) error {
	f.settledAt = time.Now()
	if !at.After(f.settled) {
		return nil
	}
	f.settled = at
	maps.DeleteFunc(f.handled, func(_ string, created time.Time) bool { return created.Before(at) })
	if f.onSettled == nil {
		return nil
	}
	return f.onSettled()
}

// newestTime ignores the filters, so that the position moves on while no event matches. It is zero if there is no event.
func (f *follower) newestTime(ctx context.Context) (time.Time, error) {
	page, err := client.Collect(ctx, f.api.SearchEvents, wire.SearchQuery{}, 1)
	if len(page.Items) == 0 {
		return time.Time{}, err
	}
	return page.Items[0].CreatedAt, nil
}

// readOldest returns, newest first, the unhandled events before until. That is zero if they are all that there are.
//
// The search lists the newest first, so a backlog is read twice: once to find where to split it, and then by windows.
func (f *follower) readOldest(
	ctx context.Context, query wire.SearchQuery,
) (events []item[wire.Summary], until time.Time, err error) {
	if len(f.stops) == 0 {
		err = f.eachUnhandled(ctx, query, func(event item[wire.Summary]) {
			if events = append(events, event); len(events) > f.window {
				// The stop is just after this event, so that no window is empty even if many have the same time.
				f.stops, events = append(f.stops, event.value.CreatedAt.Add(time.Microsecond)), nil
			}
		})
		if err != nil || len(f.stops) == 0 {
			return events, time.Time{}, err
		}
	}
	last := len(f.stops) - 1
	query.Until, f.stops, events = f.stops[last], f.stops[:last], nil
	err = f.eachUnhandled(ctx, query, func(event item[wire.Summary]) { events = append(events, event) })
	return events, query.Until, err
}

func (f *follower) eachUnhandled(ctx context.Context, query wire.SearchQuery, visit func(item[wire.Summary])) error {
	query.Limit = check.MaxBatch
	for {
		page, err := retrying(ctx, f.session, func(ctx context.Context) (wire.Page[item[wire.Summary]], error) {
			return withJSON(f.session, f.api.SearchEvents)(ctx, query)
		})
		if err != nil {
			return err
		}
		for _, event := range page.Items {
			if _, handled := f.handled[event.value.ID]; !handled {
				visit(event)
			}
		}
		if query.Cursor = page.Next; query.Cursor == "" {
			return nil
		}
	}
}

// retrying makes a call to the API until it succeeds or is refused, however long an outage lasts.
func retrying[T any](ctx context.Context, s *session, call func(context.Context) (T, error)) (T, error) {
	backoff, timeout, reported := pause.Backoff{First: pollInterval, Longest: 3 * time.Second}, firstTimeout, ""
	for {
		limited, cancel := context.WithTimeout(ctx, timeout)
		answer, err := call(limited)
		cancel()
		if err == nil && reported != "" {
			s.remark("The server answers again.")
		}
		if err == nil || isRefusal(err) || ctx.Err() != nil {
			return answer, err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			timeout *= 2
			http.DefaultClient.CloseIdleConnections() // HTTP/2 would try the dead one again.
		}
		if err.Error() != reported {
			reported = err.Error()
			s.remark("Trying again: " + reported)
		}
		if !backoff.Wait(ctx) {
			return answer, ctx.Err()
		}
	}
}

// isRefusal reports whether an error will not pass. One with no code is a proxy's, which may answer 404 in an outage.
func isRefusal(err error) bool {
	problem, ok := errors.AsType[*wire.Problem](err)
	return ok && problem.Code != "" && problem.Status < http.StatusInternalServerError &&
		problem.Status != http.StatusRequestTimeout && problem.Status != http.StatusTooManyRequests
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
