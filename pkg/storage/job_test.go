package storage_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestAJobRunsAtItsTime(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		at := time.Now().Add(time.Hour).Truncate(time.Second)
		assert.Equal(t, at.UTC(), statusOf(t, f, f.Put(waybill.NewEvent{RunAt: at})).DueAt)
		past := f.Put(waybill.NewEvent{RunAt: at.AddDate(-400, 0, 0)})
		assert.Equal(t, past.EventID, f.TakeOne().Event.ID)
	})
}

func TestAJobsOptionsThatMakeNoSenseAreRefusedByName(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for cause, job := range map[string]waybill.NewEvent{
			"the priority is -1": {Priority: -1}, "the priority is 11": {Priority: 11},
			"both a delay and a time": {Delay: time.Second, RunAt: time.Now()},
			"at most 365d from now":   {RunAt: time.Now().AddDate(400, 0, 0)},
			"needs a key":             {Unique: waybill.UniqueUnfinished},
			`unique is "forever"`:     {Key: "k", Unique: "forever"},
			"can replace another":     {Key: "k", Replace: true},
			"the tenant contains":     {Tenant: "a\x00"},
		} {
			_, err := f.Enqueue(t.Context(), fixture.Queue, job)
			assert.ErrorIs(t, err, waybill.ErrInvalid)
			assert.ErrorContains(t, err, cause)
		}
	})
}

func TestACallerSeesProgressAndWaitsForTheResult(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, receipt := t.Context(), f.Put(waybill.NewEvent{})
		require.NoError(t, f.Fail(ctx, waybill.Failure{Lease: f.TakeOne().Lease, Error: "busy", RetryIn: new(time.Duration(0))}))
		lease := f.TakeOne().Lease
		progress := waybill.JobProgress{Done: 2, Total: 5, Message: "<rows> é"}
		require.NoError(t, f.SetProgress(ctx, lease, waybill.JobProgress{Done: 1}))
		require.NoError(t, f.SetProgress(ctx, lease, progress))
		job, err := f.WaitForJob(ctx, receipt.EventID, 30*time.Millisecond)
		require.NoError(t, err)
		assert.Equal(t, waybill.JobStatus{Delivery: f.Get(lease.DeliveryID), Progress: progress, Error: "busy"}, job)

		waited := dbtest.Go(func() waybill.JobStatus {
			job, err := f.WaitForJob(ctx, receipt.EventID, 5*time.Minute)
			assert.NoError(t, err)
			return job
		})
		result := json.RawMessage(`{"n": 12345678901234567890}`)
		require.NoError(t, f.CompleteWith(ctx, lease, result))
		assert.Equal(t, waybill.JobStatus{Delivery: f.Get(lease.DeliveryID), Progress: progress, Result: result}, dbtest.Receive(t, waited))

		assert.ErrorIs(t, f.CompleteWith(ctx, lease, json.RawMessage(`2`)), waybill.ErrAlreadyCompleted)
		assert.ErrorIs(t, f.SetProgress(ctx, lease, waybill.JobProgress{}), waybill.ErrAlreadyCompleted)
		assert.Equal(t, result, statusOf(t, f, receipt).Result)

		f.Advance(1000 * 24 * time.Hour)
		f.Reaped(waybill.ReapOptions{})
		assert.Zero(t, f.DB.Count(t, "waybill_reports"))
		_, err = f.GetJob(ctx, receipt.EventID)
		assert.ErrorIs(t, err, waybill.ErrNotFound)
	})
}

func TestAResultCommitsWithTheCallersTransaction(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		receipt := f.Put(waybill.NewEvent{})
		lease, tx := f.TakeOne().Lease, f.DB.Begin(t)
		require.NoError(t, f.CompleteWithTx(t.Context(), waybill.SQLTx(tx), lease, json.RawMessage(`1`)))
		require.NoError(t, tx.Rollback())
		assert.Zero(t, f.DB.Count(t, "waybill_reports"))
		tx = f.DB.Begin(t)
		require.NoError(t, f.CompleteWithTx(t.Context(), waybill.SQLTx(tx), lease, json.RawMessage(`2`)))
		require.NoError(t, tx.Commit())
		assert.Equal(t, "2", string(statusOf(t, f, receipt).Result))
	})
}

func TestReportsAreBoundedAndNeedTheLease(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, lease := t.Context(), f.Held()
		text := func(size int) json.RawMessage { return json.RawMessage(`"` + strings.Repeat("x", size-2) + `"`) }
		assert.ErrorIs(t, f.CompleteWith(ctx, lease, text(storage.MaxResult+1)), waybill.ErrTooLarge)
		assert.ErrorContains(t, f.CompleteWith(ctx, lease, json.RawMessage(`{`)), "not JSON")
		assert.ErrorContains(t, f.SetProgress(ctx, lease, waybill.JobProgress{Done: -1}), "negative")
		assert.ErrorContains(t, f.SetProgress(ctx, lease, waybill.JobProgress{Message: string(text(1025))}), "the limit is 1024")
		stale := waybill.Lease{DeliveryID: lease.DeliveryID, Token: "1"}
		assert.ErrorIs(t, f.SetProgress(ctx, stale, waybill.JobProgress{Done: 1}), waybill.ErrLeaseLost)
		assert.ErrorIs(t, f.CompleteWith(ctx, stale, text(5)), waybill.ErrLeaseLost)
		assert.Zero(t, f.DB.Count(t, "waybill_reports"))
		assert.NoError(t, f.CompleteWith(ctx, lease, text(storage.MaxResult)))
	})
}

func TestATenantsKeyDoesNotSeeTheJobsThatAreForIt(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, id := t.Context(), f.Put(waybill.NewEvent{Tenant: "acme", Key: "k"}).EventID
		acme, err := f.As(waybill.Key{Tenant: "acme", Scopes: []waybill.Scope{waybill.ScopeAdmin}})
		require.NoError(t, err)
		_, eventErr := acme.GetEvent(ctx, id)
		_, jobErr := acme.GetJob(ctx, id)
		_, explainErr := acme.Explain(ctx, id.String(), "")
		for _, err := range []error{eventErr, jobErr, explainErr} {
			assert.ErrorIs(t, err, waybill.ErrNotFound)
		}
		found, err := acme.SearchEvents(ctx, waybill.EventSearch{})
		require.NoError(t, err)
		assert.Empty(t, found.Items)

		explained, err := f.Explain(ctx, "k", "acme")
		require.NoError(t, err)
		assert.Len(t, explained, 1)
	})
}

func TestErasingATenantErasesItsJobsWithTheirReports(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		f.Put(waybill.NewEvent{Tenant: "acme", Subject: "s", Payload: []byte("personal")})
		lease := f.TakeOne().Lease
		require.NoError(t, f.SetProgress(ctx, lease, waybill.JobProgress{Message: "personal"}))
		require.NoError(t, f.CompleteWith(ctx, lease, json.RawMessage(`"personal"`)))
		f.Put(waybill.NewEvent{Tenant: "acme", Key: "personal", Unique: waybill.UniqueUnfinished, Priority: 1})
		f.Put(waybill.NewEvent{Tenant: "globex", Subject: "s", Payload: []byte("stays")})

		for _, erasure := range []waybill.ErasureOptions{{Subject: "s"}, {Tenant: "acme"}} {
			_, err := f.Erase(ctx, erasure)
			require.NoError(t, err)
		}
		assert.Empty(t, f.DB.Search(t, "personal"))
		assert.Equal(t, "stays", string(f.TakeOne().Event.Payload))
	})
}

func TestWhatAnOlderBinaryWouldGetWrongAboutJobsNeedsTheFence(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, lease := t.Context(), f.Held()
		f.DB.Exec(t, "DELETE FROM waybill_meta WHERE name = 'schema_fence'")
		_, err := f.DeclareQueue(ctx, fixture.Queue, waybill.QueueOptions{FairTenants: true})
		errs := []error{err, f.SetProgress(ctx, lease, waybill.JobProgress{Done: 1}), f.CompleteWith(ctx, lease, json.RawMessage(`1`))}
		for _, job := range []waybill.NewEvent{{Priority: 1}, {Tenant: "acme"}, keeping("")} {
			_, err := f.Enqueue(ctx, fixture.Queue, job)
			errs = append(errs, err)
		}
		for _, err := range errs {
			assert.ErrorContains(t, err, "waybill schema fence")
		}
		f.Put(waybill.NewEvent{RunAt: time.Now()})
		assert.NoError(t, f.CompleteWith(ctx, lease, nil))
	})
}
