package main

import (
	"context"
	"strconv"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/database"
)

// jobKind is a way to use a queue. job makes the job of some number.
type jobKind struct {
	name    string
	options waybill.QueueOptions
	job     func(n int) waybill.NewEvent
}

var jobKinds = []jobKind{
	{name: "plain", job: func(int) waybill.NewEvent { return waybill.NewEvent{} }},
	{name: "3 priorities", job: func(n int) waybill.NewEvent { return waybill.NewEvent{Priority: 1 + n%3} }},
	{name: "2 tenants in turn", options: waybill.QueueOptions{FairTenants: true}, job: ofTenants(2)},
	{name: "1,000 tenants in turn", options: waybill.QueueOptions{FairTenants: true}, job: ofTenants(1000)},
	{name: "keys while unfinished", job: func(n int) waybill.NewEvent {
		return waybill.NewEvent{Key: strconv.Itoa(n), Unique: waybill.UniqueUnfinished}
	}},
}

func ofTenants(tenants int) func(int) waybill.NewEvent {
	return func(n int) waybill.NewEvent { return waybill.NewEvent{Tenant: strconv.Itoa(n % tenants)} }
}

// benchJobs compares each way to use a queue with the plain one, and then a claim on a long backlog with one on a short.
func benchJobs(ctx context.Context, dialect database.Dialect) {
	n := eventsOr(20_000)
	filled, worked := make([]rates, len(jobKinds)), make([]rates, len(jobKinds))
	for range min(*rounds, 3) {
		for i, kind := range jobKinds {
			fill, work := kind.measure(ctx, dialect, n)
			filled[i], worked[i] = append(filled[i], fill), append(worked[i], work)
		}
	}
	for i, kind := range jobKinds {
		report(dialect, "jobs with %-22s enqueued %s, %.2f of plain; worked off %s, %.2f of plain", kind.name+":",
			filled[i], filled[i].median()/filled[0].median(), worked[i], worked[i].median()/worked[0].median())
	}
	for _, kind := range jobKinds[1:4] {
		kind.compareBacklogs(ctx, dialect)
	}
}

func (k jobKind) measure(ctx context.Context, dialect database.Dialect, n int) (fillRate, workRate float64) {
	t := newTable(ctx, dialect)
	defer t.drop(ctx)
	fillRate = k.fill(ctx, t, n).Rate()
	t.analyze(ctx)
	return fillRate, must(workload.Work(ctx, t.client, queue, n)).Rate()
}

func (k jobKind) fill(ctx context.Context, t *table, n int) workload.Result {
	must(t.client.DeclareQueue(ctx, queue, k.options))
	began, added := time.Now(), 0
	check(workload.InBatches(n, func(size int) error {
		jobs := make([]waybill.NewEvent, size)
		for i := range jobs {
			jobs[i] = k.job(added + i)
			jobs[i].Payload = workload.Small
		}
		added += size
		return errorOf(t.client.EnqueueMany(ctx, queue, jobs))
	}))
	return workload.Result{Events: n, Took: time.Since(began)}
}

func (k jobKind) compareBacklogs(ctx context.Context, dialect database.Dialect) {
	const size = 8
	short, long := newTable(ctx, dialect), newTable(ctx, dialect)
	defer short.drop(ctx)
	defer long.drop(ctx)
	k.fill(ctx, short, 2000)
	k.fill(ctx, long, 100_000)
	took := takeTurns(200, []*table{short, long}, func(t *table) time.Duration {
		began := time.Now()
		must(t.client.Claim(ctx, queue, waybill.ClaimOptions{Max: size, Lease: time.Hour}))
		return time.Since(began)
	})
	report(dialect, "claim of %d with %-22s %.2f ms with 100,000 pending against %.2f ms with 2,000, %s",
		size, k.name+":", ms(took[1]), ms(took[0]), atMost(took[1], took[0], claimTarget))
}
