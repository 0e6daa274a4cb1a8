package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

// committed stands for the search of events, so that a test can choose their times. It has them in the order of their ids.
type committed []wire.Summary

func (c *committed) add(id string, at time.Time) {
	*c = append(*c, wire.Summary{ID: id, CreatedAt: at})
}

func (c *committed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const pageSize = 7
	since, _ := time.Parse(time.RFC3339, r.FormValue("since"))
	until, _ := time.Parse(time.RFC3339, r.FormValue("until"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	before, err := strconv.Atoi(r.FormValue("cursor"))
	if err != nil {
		before = len(*c)
	}
	var page wire.Page[wire.Summary]
	for i, event := range slices.Backward((*c)[:before]) {
		if len(page.Items) == min(limit, pageSize) {
			page.Next = strconv.Itoa(i + 1)
			break
		}
		if !event.CreatedAt.Before(since) && (until.IsZero() || event.CreatedAt.Before(until)) {
			page.Items = append(page.Items, event)
		}
	}
	_ = json.NewEncoder(w).Encode(page)
}

// followFake returns a follower, and a function that polls until it has caught up and returns the ids that it found.
func followFake(t *testing.T, events *committed) (*follower, func() []string) {
	call := &invocation{stderr: t.Output()}
	f := newFollower(call.newSession("http://waybill", "token", inProcess{events}), wire.SearchQuery{}, listenLateness)
	return f, func() (ids []string) {
		for found := -1; len(ids) > found || len(f.stops) > 0; {
			found = len(ids)
			require.NoError(t, f.poll(t.Context(), func(event item[wire.Summary]) error {
				ids = append(ids, event.value.ID)
				return nil
			}))
		}
		return ids
	}
}

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func TestBacklogOfManyWindowsComesWholeAndInOrder(t *testing.T) {
	t.Parallel()
	for _, step := range []time.Duration{0, time.Microsecond, time.Second, time.Hour} {
		events, want := &committed{}, []string{}
		for i := range 200 {
			want = append(want, fmt.Sprint(i))
			events.add(want[i], noon.Add(time.Duration(i/3)*step))
		}
		f, catchUp := followFake(t, events)
		f.window = 10
		require.Equal(t, want, catchUp(), step)
		f.settledAt = time.Time{}
		require.Empty(t, catchUp(), step)
	}
}

func TestEventThatCommitsLateIsFoundBeforeThePositionPassesIt(t *testing.T) {
	t.Parallel()
	events := &committed{}
	f, catchUp := followFake(t, events)
	events.add("first", noon)
	require.Equal(t, []string{"first"}, catchUp())

	events.add("a little late", noon.Add(-2*time.Second))
	events.add("very late", noon.Add(-100*time.Second))
	events.add("next", noon.Add(time.Hour))
	found := catchUp()
	f.settledAt = time.Time{}
	require.ElementsMatch(t, []string{"a little late", "very late", "next"}, append(found, catchUp()...))
	require.Equal(t, position{noon.Add(time.Hour - listenLateness), map[string]time.Time{"next": noon.Add(time.Hour)}}, f.position)
}
