package waybilltest

import (
	"time"

	"github.com/waybillhq/waybill"
)

// maxTicks bounds the moments at which one Advance stops for a schedule.
const maxTicks = 10_000

// Now is the time for this client. The application's own time.Now does not move with it.
func (c *Client) Now() time.Time {
	return time.Now().Add(c.clock.Ahead())
}

// Advance lets time pass. Delays and waits before a retry end, leases expire, and every tick of a schedule on the way
// adds its job. To apply the retention too, call Reap.
func (c *Client) Advance(d time.Duration) {
	c.t.Helper()
	if d < 0 {
		c.t.Fatalf("time cannot go back by %s", -d)
	}
	for range maxTicks {
		step := min(d, c.untilNextTick(d))
		c.clock.Advance(step)
		c.catchUp()
		if d -= step; d == 0 {
			return
		}
	}
	c.t.Fatalf("the schedules have over %d ticks in that time; advance by less, or pause them", maxTicks)
}

// untilNextTick overshoots by a little, since the database's clock may be coarser than this process's, or behind it.
func (c *Client) untilNextTick(longest time.Duration) time.Duration {
	c.t.Helper()
	schedules := all(c.t, func(page waybill.PageOptions) (waybill.Page[waybill.Schedule], error) {
		return c.ListSchedules(c.t.Context(), page)
	})
	for _, schedule := range schedules {
		if !schedule.Paused && schedule.Error == "" {
			longest = min(longest, max(schedule.NextRunAt.Sub(c.Now()), 0)+10*time.Millisecond)
		}
	}
	return longest
}

func (c *Client) catchUp() {
	c.t.Helper()
	must(c.t, c.clock.CatchUp(c.t.Context()))
}
