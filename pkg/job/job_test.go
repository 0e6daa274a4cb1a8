package job_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/job"
	"github.com/waybillhq/waybill/waybilltest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

type mail struct {
	To string `json:"to"`
}

var (
	send   = job.Type[mail]{Queue: fixture.Queue, Name: "mail.send"}
	length = job.WithResult[string, int]{Queue: fixture.Queue, Name: "length"}
)

func TestACallerWaitsForTheResultOfATypedJob(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE notes (n integer)")
		router := job.NewRouter(f.Client)
		length.Handle(router, func(ctx context.Context, j job.Job[string]) (int, error) {
			switch {
			case j.Args == "":
				return 0, waybill.Permanent(errors.New("nothing to measure"))
			case j.Attempt == 1:
				return -1, waybill.RetryIn(0, errors.New("not yet"))
			case j.Args == "plain":
				return len(j.Args), j.SetProgress(ctx, waybill.JobProgress{Done: 1})
			}
			tx := f.DB.Begin(t)
			_, err := tx.ExecContext(ctx, "INSERT INTO notes VALUES (1)")
			return -1, errors.Join(err, length.CompleteTx(ctx, j, waybill.SQLTx(tx), len(j.Args)), tx.Commit())
		})
		ctx, stop := context.WithTimeout(t.Context(), dbtest.Patience)
		worked := dbtest.Go(func() error { return f.Work(ctx, fixture.Queue, router.Run, waybill.WorkOptions{}) })
		call := func(text string) (int, error) {
			receipt, err := length.Enqueue(ctx, f.Client, text, job.Options{})
			require.NoError(t, err)
			return length.Wait(ctx, f.Client, receipt.EventID)
		}
		for _, text := range []string{"plain", "in a transaction"} {
			n, err := call(text)
			require.NoError(t, err)
			assert.Len(t, text, n)
		}
		_, err := call("")
		failed, isFailed := errors.AsType[*job.FailedError](err)
		require.True(t, isFailed, err)
		assert.Equal(t, waybill.Dead, failed.Job.State)
		assert.ErrorContains(t, err, "is dead: nothing to measure")
		stop()
		assert.NoError(t, dbtest.Receive(t, worked))
		assert.Equal(t, 1, f.DB.Count(t, "notes"))
	})
}

func TestTheRouterPrefersANameAndThenTheLongestPattern(t *testing.T) {
	c := waybilltest.New(t, fixture.Queue)
	router := job.NewRouter(c.Client)
	var chosen string
	for _, name := range []string{"*", "a.*", "a.b.*", "a.b"} {
		job.Type[struct{}]{Name: name}.Handle(router, func(context.Context, job.Job[struct{}]) error {
			chosen = name
			return nil
		})
	}
	for jobType, want := range map[string]string{"a.b": "a.b", "a.b.c.d": "a.b.*", "a.c": "a.*", "a": "*", "ab.c": "*", ".": "*"} {
		_, err := c.Enqueue(t.Context(), fixture.Queue, waybill.NewEvent{Type: jobType})
		require.NoError(t, err)
		require.NoError(t, c.RunOne(fixture.Queue, router.Run).Err)
		assert.Equal(t, want, chosen, jobType)
	}
	assert.PanicsWithValue(t, `job: the type "a.b" has two handlers`, func() { job.Type[int]{Name: "a.b"}.Handle(router, nil) })
	_, err := job.Type[int]{Queue: fixture.Queue, Name: "a.*"}.Enqueue(t.Context(), c.Client, 1, job.Options{})
	assert.ErrorIs(t, err, waybill.ErrInvalid)
}

func TestAnUnknownTypeIsRetriedAndABadPayloadIsNot(t *testing.T) {
	c := waybilltest.New(t, fixture.Queue)
	router := job.NewRouter(c.Client)
	send.Handle(router, func(context.Context, job.Job[mail]) error { return nil })
	for _, want := range []struct {
		job   waybill.NewEvent
		state waybill.State
		cause string
	}{
		{waybill.NewEvent{Type: "newer"}, waybill.Scheduled, `no handler for the type "newer"`},
		{waybill.NewEvent{Type: send.Name, Payload: []byte(`{"to": 1}`)}, waybill.Dead, "does not fit job_test.mail"},
		{waybill.NewEvent{Type: send.Name, Payload: []byte(`{`)}, waybill.Dead, "is not JSON"},
	} {
		_, err := c.Enqueue(t.Context(), fixture.Queue, want.job)
		require.NoError(t, err)
		run := c.RunOne(fixture.Queue, router.Run)
		assert.Equal(t, want.state, run.Delivery.State)
		assert.ErrorContains(t, run.Err, want.cause)
	}
}

func TestMiddlewareWrapsInOrderAndCanStillFailAJobThatHasAResult(t *testing.T) {
	c := waybilltest.New(t, fixture.Queue)
	var calls []string
	named := func(name string, verdict error) job.Middleware {
		return func(next waybill.Handler) waybill.Handler {
			return func(ctx context.Context, claimed waybill.Claimed) error {
				calls = append(calls, name)
				return errors.Join(next(ctx, claimed), verdict)
			}
		}
	}
	router := job.NewRouter(c.Client, named("outer", errors.New("vetoed")), named("inner", nil))
	length.Handle(router, func(context.Context, job.Job[string]) (int, error) { return 1, nil })
	_, err := length.Enqueue(t.Context(), c.Client, "a", job.Options{})
	require.NoError(t, err)
	assert.Equal(t, waybill.Scheduled, c.RunOne(fixture.Queue, router.Run).Delivery.State)
	assert.Equal(t, []string{"outer", "inner"}, calls)
}

func TestEachTypeHasItsOwnTimeout(t *testing.T) {
	c := waybilltest.New(t, fixture.Queue)
	router := job.NewRouter(c.Client)
	slow := job.Type[int]{Queue: fixture.Queue, Name: "slow", Timeout: time.Millisecond, Priority: 1}
	slow.Handle(router, func(ctx context.Context, _ job.Job[int]) error {
		<-ctx.Done()
		return ctx.Err()
	})
	send.Handle(router, func(ctx context.Context, _ job.Job[mail]) error {
		_, hasDeadline := ctx.Deadline()
		assert.False(t, hasDeadline)
		return nil
	})
	_, sendErr := send.Enqueue(t.Context(), c.Client, mail{}, job.Options{})
	_, slowErr := slow.Enqueue(t.Context(), c.Client, 1, job.Options{})
	require.NoError(t, errors.Join(sendErr, slowErr))
	runs := c.RunAll(fixture.Queue, router.Run)
	require.Len(t, runs, 2)
	assert.EqualError(t, runs[0].Err, "the job has timed out after 1ms: context deadline exceeded")
	assert.Equal(t, waybill.Scheduled, runs[0].Delivery.State)
	assert.NoError(t, runs[1].Err)
}

func TestAResultThatCannotBeStoredMakesADeadLetterThatSaysWhy(t *testing.T) {
	c := waybilltest.New(t, fixture.Queue)
	router := job.NewRouter(c.Client)
	huge, odd := job.WithResult[int, string]{Queue: fixture.Queue, Name: "huge"}, job.WithResult[int, float64]{Queue: fixture.Queue, Name: "odd"}
	huge.Handle(router, func(context.Context, job.Job[int]) (string, error) { return strings.Repeat("x", 70_000), nil })
	odd.Handle(router, func(context.Context, job.Job[int]) (float64, error) { return math.NaN(), nil })
	for cause, jobType := range map[string]job.Type[int]{"the limit is 64": huge.Type(), "cannot be JSON": odd.Type()} {
		_, err := jobType.Enqueue(t.Context(), c.Client, 1, job.Options{})
		require.NoError(t, err)
		run := c.RunOne(fixture.Queue, router.Run)
		assert.Equal(t, waybill.Dead, run.Delivery.State)
		assert.ErrorContains(t, run.Err, cause)
	}
}
