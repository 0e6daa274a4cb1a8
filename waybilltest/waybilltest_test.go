package waybilltest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/job"
	"github.com/waybillhq/waybill/waybilltest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type reminder struct {
	To string
	At time.Time
}

var remind = job.Type[reminder]{Queue: "mail", Name: "remind"}

func succeed(context.Context, waybill.Claimed) error { return nil }

// spy is a test that can fail without failing the one that it is in.
type spy struct {
	testing.TB
	failure string
}

func (s *spy) Fatalf(format string, args ...any) {
	s.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func (s *spy) failureOf(step func()) string {
	s.failure = ""
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		step()
	}()
	<-ended
	return s.failure
}

func TestAssertionsPassOnWhatWasCommittedAndOtherwiseSayWhatThereIs(t *testing.T) {
	s := &spy{TB: t}
	c, ctx, ada := waybilltest.New(s, "mail"), t.Context(), reminder{"ada", time.Now()}
	for _, commits := range []bool{false, true} {
		tx, err := c.DB.BeginTx(ctx, nil)
		require.NoError(t, err)
		_, enqueueErr := remind.EnqueueTx(ctx, c.Client, waybill.SQLTx(tx), ada, job.Options{Delay: time.Hour})
		_, emitErr := c.EmitTx(ctx, waybill.SQLTx(tx), waybill.OutboxEvent{Type: "user.created", Payload: []byte(`{"id":7}`)})
		end := map[bool]func() error{false: tx.Rollback, true: tx.Commit}[commits]
		require.NoError(t, errors.Join(enqueueErr, emitErr, end()))
	}
	assert.Empty(t, s.failureOf(func() {
		waybilltest.RequireJobs(c, remind, ada)
		assert.Equal(t, waybill.Scheduled, c.RequireEnqueued("mail", "remind").Delivery.State)
		assert.Equal(t, `{"id":7}`, string(c.RequireEmitted("user.*").Payload))
		c.RequireNotEnqueued("mail", "other")
		c.RequireNotEmitted("other")
	}))
	for failure, step := range map[string]func(){
		"want [{To:bob":               func() { waybilltest.RequireJobs(c, remind, reminder{To: "bob"}) },
		"want []":                     func() { waybilltest.RequireJobs(c, remind) },
		"it has:\n\t\"remind\"":       func() { c.RequireEnqueued("mail", "other") },
		"want 0 unfinished":           func() { c.RequireNotEnqueued("mail", "*") },
		"\"user.created\" `{\"id\":7": func() { c.RequireEmitted("other") },
		"want 0 emitted":              func() { c.RequireNotEmitted("user.created") },
		"waiting for Advance":         func() { c.RunOne("mail", succeed) },
		`named "typo"`:                func() { c.RequireNotEnqueued("typo", "*") },
		"cannot go back":              func() { c.Advance(-time.Second) },
	} {
		assert.Contains(t, s.failureOf(step), failure)
	}
}

func TestTimeMovesForDelaysRetriesAndRetention(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		c := waybilltest.Open(t, db.URL, waybill.Options{}, "mail")
		receipt, err := remind.Enqueue(t.Context(), c.Client, reminder{}, job.Options{RunAt: c.Now().Add(48 * time.Hour)})
		require.NoError(t, err)
		c.Advance(47 * time.Hour)
		assert.Empty(t, c.RunAll("mail", succeed))

		for i, outcome := range []error{waybill.RetryIn(time.Hour, errors.New("down")), waybill.Snooze(time.Hour)} {
			c.Advance(time.Hour)
			runs := c.RunAll("mail", func(context.Context, waybill.Claimed) error { return outcome })
			require.Len(t, runs, 1)
			assert.Equal(t, i+1, runs[0].Claimed.Attempt)
			assert.Equal(t, outcome, runs[0].Err)
			assert.Equal(t, 1, runs[0].Delivery.Attempts)
		}
		c.Advance(time.Hour)
		done := c.RunOne("mail", succeed).Delivery
		assert.Equal(t, waybill.Completed, done.State)
		assert.WithinDuration(t, c.Now(), done.FinishedAt, 30*time.Minute)

		c.Advance(100 * 24 * time.Hour)
		_, err = c.Reap(t.Context(), waybill.ReapOptions{})
		require.NoError(t, err)
		_, err = c.GetJob(t.Context(), receipt.EventID)
		assert.ErrorIs(t, err, waybill.ErrNotFound)
	})
}

func TestEveryTickOnTheWayAddsItsJob(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		c := waybilltest.Open(t, db.URL, waybill.Options{}, "mail")
		c.Advance(c.Now().Truncate(time.Hour).Add(70 * time.Minute).Sub(c.Now()))
		_, err := c.PutSchedule(t.Context(), "digest", waybill.ScheduleOptions{Cron: "0 * * * *", Queue: "mail", Type: "digest"})
		require.NoError(t, err)
		c.Advance(30 * time.Minute)
		c.RequireNotEnqueued("mail", "digest")
		c.Advance(12 * time.Hour)
		assert.Len(t, c.Enqueued("mail", "digest"), 12)
	})
}
