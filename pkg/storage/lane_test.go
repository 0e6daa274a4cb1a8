package storage_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func withPriority(payload string, priority int) waybill.NewEvent {
	return waybill.NewEvent{Payload: []byte(payload), Priority: priority}
}

// addFor enqueues n jobs of a tenant, whose payloads are its name and a number.
func addFor(t *testing.T, f *fixture.Fixture, tenant string, n int) {
	jobs := make([]waybill.NewEvent, n)
	for i := range jobs {
		jobs[i] = waybill.NewEvent{Tenant: tenant, Payload: fmt.Appendf(nil, "%s%d", tenant, i)}
	}
	for chunk := range slices.Chunk(jobs, 1000) {
		_, err := f.EnqueueMany(t.Context(), fixture.Queue, chunk)
		require.NoError(t, err)
	}
}

func countByTenant(claimed []waybill.Claimed) map[string]int {
	counts := map[string]int{}
	for _, c := range claimed {
		counts[c.Event.Tenant]++
	}
	return counts
}

func takeSingly(f *fixture.Fixture, n int) (claimed []waybill.Claimed) {
	for range n {
		claimed = append(claimed, f.Take(1)...)
	}
	return claimed
}

// requireLanesAreExact checks that waybill_lanes has the pending deliveries that have a lane, and no others.
func requireLanesAreExact(t *testing.T, db *dbtest.DB) {
	t.Helper()
	wanted := db.Count(t, "waybill_deliveries WHERE state = 'pending' AND lane IS NOT NULL")
	require.Equal(t, wanted, db.Count(t, "waybill_lanes"))
	require.Equal(t, wanted, db.Count(t, `waybill_lanes l JOIN waybill_deliveries d
		ON d.id = l.delivery_id AND d.lane = l.lane AND d.queue_id = l.queue_id AND d.state = 'pending'`))
}

func TestHigherPrioritiesGoFirstAndEqualOnesInOrder(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("plain1", "plain2")
		for _, job := range []waybill.NewEvent{withPriority("low", 1), withPriority("top1", 10), withPriority("top2", 10), withPriority("mid", 5)} {
			f.Put(job)
		}
		first := f.Take(3)
		assert.Equal(t, []string{"top1", "top2", "mid"}, fixture.Payloads(first))
		assert.Equal(t, 10, f.Get(first[0].Lease.DeliveryID).Priority)
		assert.Equal(t, []string{"low", "plain1"}, fixture.Payloads(f.Take(2)))
		assert.Equal(t, []string{"plain2"}, fixture.Payloads(f.Take(5)))
		assert.Zero(t, f.DB.Count(t, "waybill_lanes"))
	})
}

func TestAPriorityLastsThroughDelaysRetriesAndReplays(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("old1", "old2", "old3")
		f.Put(waybill.NewEvent{Payload: []byte("urgent"), Priority: 2, Delay: time.Minute})
		next := func() waybill.Lease {
			t.Helper()
			f.Advance(time.Minute)
			var claimed []waybill.Claimed
			dbtest.Eventually(t, "the urgent job is first", func() bool { // A claim that finds plenty promotes at intervals.
				claimed = f.Take(1)
				if string(claimed[0].Event.Payload) == "urgent" {
					return true
				}
				require.Empty(t, f.DB.Count(t, "waybill_lanes"))
				require.NoError(t, f.Release(t.Context(), claimed[0].Lease))
				return false
			})
			return claimed[0].Lease
		}
		require.NoError(t, f.Release(t.Context(), next()))
		require.NoError(t, f.Fail(t.Context(), waybill.Failure{Lease: next()}))
		last := next()
		require.NoError(t, f.Fail(t.Context(), waybill.Failure{Lease: last, Permanent: true}))
		replayed, err := f.Replay(t.Context(), last.DeliveryID)
		require.NoError(t, err)
		assert.Equal(t, 2, replayed.Priority)
		assert.Equal(t, replayed.ID, next().DeliveryID)
	})
}

func TestAPriorityDoesNotBreakASubjectsOrder(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.InMode(waybill.Ordered)
		f.Put(waybill.NewEvent{Payload: []byte("first"), Subject: "s"})
		f.Add("other")
		f.Put(waybill.NewEvent{Payload: []byte("second"), Subject: "s", Priority: 3})
		first := f.Take(1)
		require.Equal(t, []string{"first"}, fixture.Payloads(first))
		require.NoError(t, f.Complete(t.Context(), first[0].Lease))
		assert.Equal(t, []string{"second", "other"}, fixture.Payloads(f.Take(2)))
	})
}

func TestOneTenantsBacklogDoesNotHoldUpAnother(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(waybill.QueueOptions{FairTenants: true})
		addFor(t, f, "big", 3000)
		addFor(t, f, "mid", 100)
		addFor(t, f, "", 2)
		assert.Equal(t, map[string]int{"big": 2, "mid": 2, "": 2}, countByTenant(takeSingly(f, 6)))

		claimed := f.Take(40)
		assert.Equal(t, map[string]int{"big": 20, "mid": 20}, countByTenant(claimed))
		big := slices.DeleteFunc(fixture.Payloads(claimed), func(p string) bool { return !strings.HasPrefix(p, "big") })
		assert.Equal(t, []string{"big2", "big3", "big4"}, big[:3])

		assert.Equal(t, map[string]int{"big": 922, "mid": 78}, countByTenant(f.Take(1000)))
		f.Put(waybill.NewEvent{Tenant: "big", Priority: 1, Payload: []byte("urgent")})
		assert.Equal(t, "urgent", fixture.Payloads(f.Take(8))[0])
		requireLanesAreExact(t, f.DB)
	})
}

func TestManyTenantsEachGetATurnInOneRound(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(waybill.QueueOptions{FairTenants: true})
		for i := range 20 {
			addFor(t, f, fmt.Sprint("t", i), 10)
		}
		var claimed []waybill.Claimed
		for range 5 {
			claimed = append(claimed, f.Take(4)...)
		}
		assert.Len(t, countByTenant(claimed), 20)
	})
}

func TestATenantThatAByteBudgetCutsOffKeepsItsTurn(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(waybill.QueueOptions{FairTenants: true})
		addFor(t, f, "a", 10)
		addFor(t, f, "b", 10)
		var claimed []waybill.Claimed
		for range 6 {
			one, err := f.Claim(t.Context(), fixture.Queue, waybill.ClaimOptions{Max: 4, MaxBytes: 1})
			require.NoError(t, err)
			claimed = append(claimed, one...)
		}
		assert.Equal(t, map[string]int{"a": 3, "b": 3}, countByTenant(claimed))
	})
}

func TestWhatWasWaitingBeforeTenantsTookTurnsSharesOne(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		addFor(t, f, "old", 50)
		f.Declare(waybill.QueueOptions{FairTenants: true})
		addFor(t, f, "new", 50)
		assert.Equal(t, map[string]int{"old": 5, "new": 5}, countByTenant(takeSingly(f, 10)))

		f.Declare(waybill.QueueOptions{})
		assert.Len(t, f.Take(1000), 90)
		assert.Zero(t, f.DB.Count(t, "waybill_lanes"))
	})
}

func TestASubscriptionToAllTenantsCanTakeThemInTurn(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		id := f.Subscribe(waybill.SubscriptionOptions{AllTenants: true}).ID
		f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "early"})
		f.Change(id, waybill.SubscriptionChange{FairTenants: new(true)})
		f.Publish(slices.Repeat([]waybill.OutboxEvent{{Type: "a", Tenant: "big"}}, 50)...)
		f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "small"})
		f.History(waybill.EventFilter{})
		claimed, err := f.Claim(t.Context(), id, waybill.ClaimOptions{Max: 3})
		require.NoError(t, err)
		assert.Equal(t, map[string]int{"early": 1, "big": 1, "small": 1}, countByTenant(claimed))
	})
}

func TestTheSenderGoesByPriority(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		f.Add("plain")
		f.Put(withPriority("low", 1))
		f.Put(withPriority("high", 2))
		_, err := f.PutSource(t.Context(), fixture.Queue, waybill.SourceOptions{
			Secret: "whsec_" + fixture.SecretKey, QueueOptions: waybill.QueueOptions{URL: receiver.URL, MaxInFlight: 1},
		})
		require.NoError(t, err)
		for _, want := range []string{"high", "low", "plain"} {
			assert.Equal(t, want, string(receiver.Next().Body))
		}
		assert.Zero(t, f.DB.Count(t, "waybill_lanes"))
	})
}

func TestAnOverdueJobIsNotHandedOutBehindAnUrgentOne(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(waybill.QueueOptions{MaxAge: time.Hour})
		f.Put(withPriority("overdue", 1))
		f.Advance(2 * time.Hour)
		f.Put(withPriority("urgent", 2))
		assert.Equal(t, []string{"urgent"}, fixture.Payloads(f.Take(5)))
		assert.Zero(t, f.DB.Count(t, "waybill_lanes"))
	})
}

func TestConcurrentClaimsOnLanesHandOutEachJobOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Declare(waybill.QueueOptions{FairTenants: true})
		for _, tenant := range []string{"a", "b", "c"} {
			addFor(t, f, tenant, 100)
		}
		var mu sync.Mutex
		var claimers sync.WaitGroup
		seen := map[string]int{}
		for range 4 {
			claimers.Go(func() {
				for {
					claimed, err := f.Claim(t.Context(), fixture.Queue, waybill.ClaimOptions{Max: 9, Lease: time.Hour})
					if !assert.NoError(t, err) || len(claimed) == 0 {
						return
					}
					mu.Lock()
					for _, payload := range fixture.Payloads(claimed) {
						seen[payload]++
					}
					mu.Unlock()
				}
			})
		}
		claimers.Wait()
		assert.Len(t, seen, 300)
		assert.Equal(t, 1, slices.Max(slices.Collect(maps.Values(seen))))
	})
}

func TestLanesFollowEveryChangeOfState(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		random, ctx := rand.New(rand.NewPCG(1, 2)), t.Context()
		f.InMode(waybill.Latest)
		f.Declare(waybill.QueueOptions{FairTenants: true, RetrySchedule: []time.Duration{time.Minute}})
		anyIn := func(state waybill.State, change func(waybill.DeliveryID) (waybill.Delivery, error)) {
			if all := slices.DeleteFunc(f.List(state), func(d waybill.Delivery) bool { return d.ReplayedBy != 0 }); len(all) > 0 {
				_, err := change(all[random.IntN(len(all))].ID)
				require.NoError(t, err)
			}
		}
		for range 150 {
			switch random.IntN(9) {
			case 0, 1, 2, 3:
				job := waybill.NewEvent{
					Tenant: fmt.Sprint(random.IntN(2)), Subject: []string{"", "a", "b"}[random.IntN(3)], Priority: random.IntN(3),
					Delay: time.Duration(random.IntN(2)) * time.Minute, Type: fmt.Sprint(random.IntN(2)),
				}
				if random.IntN(2) == 0 {
					job.Key, job.Unique, job.Replace = "k", waybill.UniqueUnfinished, random.IntN(2) == 0
				}
				f.Put(job)
			case 4, 5:
				for _, c := range f.Take(3) {
					require.NoError(t, []func() error{
						func() error { return f.Complete(ctx, c.Lease) },
						func() error { return f.Release(ctx, c.Lease) },
						func() error { return f.Fail(ctx, waybill.Failure{Lease: c.Lease}) },
					}[random.IntN(3)]())
				}
			case 6:
				anyIn(waybill.Pending, func(id waybill.DeliveryID) (waybill.Delivery, error) { return f.Cancel(ctx, id) })
			case 7:
				anyIn(waybill.Completed, func(id waybill.DeliveryID) (waybill.Delivery, error) { return f.Replay(ctx, id) })
			case 8:
				f.Advance(time.Minute)
			}
			requireLanesAreExact(t, f.DB)
		}
		f.Add("still pending when its queue is deleted")
		require.NoError(t, f.DeleteQueue(ctx, fixture.Queue))
		f.Reaped(waybill.ReapOptions{})
		assert.Zero(t, f.DB.Count(t, "waybill_lanes"))
	})
}

func TestAQueueWithNoPrioritiesOrTurnsWritesNoLanes(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "DROP TABLE waybill_lanes")
		f.DB.Exec(t, "DROP TABLE waybill_job_keys")
		f.DB.Exec(t, "DROP TABLE waybill_reports")
		f.Put(waybill.NewEvent{Key: "k", Tenant: "acme"})
		require.NoError(t, f.Release(t.Context(), f.TakeOne().Lease))
		require.NoError(t, f.Complete(t.Context(), f.TakeOne().Lease))
	})
}
