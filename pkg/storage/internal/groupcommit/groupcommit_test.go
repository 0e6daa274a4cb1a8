package groupcommit

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/check"
)

// callers use groups whose transactions each take 5 ms of the test's own clock.
type callers struct {
	*Groups[string, int]
	sync.WaitGroup

	noting  sync.Mutex
	runs    [][]int
	results map[int]error
}

// call makes one call, whose member's number is spoiled if it is negative.
func (c *callers) call(ctx context.Context, member int, size Size) {
	err := c.Do(ctx, "", member, size, func(ctx context.Context, members []int) error {
		c.noting.Lock()
		c.runs = append(c.runs, slices.Sorted(slices.Values(members)))
		c.noting.Unlock()
		if time.Sleep(5 * time.Millisecond); slices.Min(members) < 0 {
			return check.ErrInvalid
		}
		return ctx.Err()
	})
	c.noting.Lock()
	defer c.noting.Unlock()
	c.results[member] = err
}

// behindOne has member 0 set out alone, and the others come while it is under way.
func behindOne(t *testing.T, others func(*callers)) *callers {
	c := &callers{Groups: New[string, int](func(error) bool { return false }), results: map[int]error{}}
	synctest.Test(t, func(t *testing.T) {
		c.Go(func() { c.call(t.Context(), 0, Size{}) })
		synctest.Wait()
		others(c)
		c.Wait()
		time.Sleep(time.Second)
		c.mu.Lock()
		defer c.mu.Unlock()
		assert.Empty(t, c.lines, "an idle key is forgotten")
	})
	return c
}

func TestBusyCallersSettleIntoOneGroup(t *testing.T) {
	c := behindOne(t, func(c *callers) {
		for member := 1; member <= 3; member++ {
			c.Go(func() {
				time.Sleep(time.Duration(member/3) * 6 * time.Millisecond) // The third misses the others' first group.
				for range 3 - member/3 {
					c.call(context.Background(), member, Size{})
				}
			})
		}
	})
	require.Equal(t, [][]int{{0}, {1, 2}, {1, 2, 3}, {1, 2, 3}}, c.runs)
}

func TestGroupGathersMembersUntilItsPatienceEnds(t *testing.T) {
	for patience, want := range map[time.Duration][][]int{time.Millisecond: {{0}, {1}, {2}}, time.Second: {{0}, {1, 2}}} {
		c := behindOne(t, func(c *callers) {
			c.Patience = patience
			for member := 1; member <= 2; member++ {
				c.Go(func() { c.call(context.Background(), member, Size{}) })
				time.Sleep(2 * time.Millisecond)
			}
		})
		require.Equal(t, want, c.runs)
	}
}

func TestOneMembersFaultOrCancellationFailsNoOther(t *testing.T) {
	c := behindOne(t, func(c *callers) {
		c.Go(func() { c.call(context.Background(), 1, Size{}) })
		c.Go(func() { c.call(context.Background(), -1, Size{}) })
	})
	require.Equal(t, map[int]error{0: nil, 1: nil, -1: check.ErrInvalid}, c.results)

	c = behindOne(t, func(c *callers) {
		c.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), 7*time.Millisecond)
			defer cancel()
			c.call(ctx, 1, Size{})
		})
		synctest.Wait() // It is the one that runs the group.
		c.Go(func() { c.call(context.Background(), 2, Size{}) })
	})
	require.Equal(t, [][]int{{0}, {1, 2}, {2}}, c.runs)
	require.ErrorIs(t, c.results[1], context.DeadlineExceeded)
	require.NoError(t, errors.Join(c.results[0], c.results[2]))
}

func TestGroupKeepsToTheLimitsOfATransaction(t *testing.T) {
	for _, size := range []Size{{Rows: check.MaxBatch / 4}, {Bytes: MaxBytes / 4}} {
		c := behindOne(t, func(c *callers) {
			for member := 1; member <= 6; member++ {
				c.Go(func() { c.call(context.Background(), member, size) })
				synctest.Wait()
			}
		})
		require.Equal(t, [][]int{{0}, {1, 2, 3, 4}, {5, 6}}, c.runs)
	}
}
