package storage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestHistoryGoesOnlyWhenOldAndPassedAndNotNeeded(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Register(storage.ConsumerOptions{MaxAttempts: 1})
		f.Happen("dead")
		failNext(t, f, "dead")
		f.Happen(numbers(700)...)
		f.Read(600)
		f.Advance(29 * units.Day)
		f.Happen("young")
		require.Empty(t, reap(t, f))

		f.Advance(2 * units.Day)
		require.Equal(t, map[string]int64{"history": 600}, reap(t, f))
		require.Len(t, f.Read(1000), 101)
		require.Equal(t, map[string]int64{"history": 100}, reap(t, f))
		require.Equal(t, []string{"young"}, fixture.Types(f.History(storage.EventFilter{})))

		_, err := f.GetEvent(t.Context(), deadLetters(t, f)[0].EventID)
		require.NoError(t, err, "a dead letter keeps its event")
		f.Advance(60 * units.Day)
		require.Equal(t, map[string]int64{"attempts": 1, "dead_letters": 1, "events": 1, "history": 1}, reap(t, f))

		f.Happen("new")
		require.EqualValues(t, 703, f.Next(1).Events[0].Position, "positions go on after the log was empty")
	})
}

func TestEventOutlivesItsDeadLetterUntilItsOwnAge(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Retention: storage.Retention{Dead: units.Day}})
		f.Register(storage.ConsumerOptions{MaxAttempts: 1})
		f.Happen("dead")
		failNext(t, f, "dead")
		f.Advance(2 * units.Day)
		require.Equal(t, map[string]int64{"dead_letters": 1}, reap(t, f))
		f.Advance(30 * units.Day)
		require.Equal(t, map[string]int64{"history": 1}, reap(t, f))
	})
}

func TestIdleConsumerIsPassedAndThenTold(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Retention: storage.Retention{Events: units.Day, IgnoreIdle: 7 * units.Day}})
		f.Register(storage.ConsumerOptions{})
		f.Happen("a", "b")
		f.Advance(6 * units.Day)
		require.NoError(t, f.ReleaseEvents(t.Context(), f.Next(1).Lease, 0))
		f.Advance(6 * units.Day)
		require.Empty(t, reap(t, f), "it has not been silent for long enough")

		f.Advance(2 * units.Day)
		require.Equal(t, map[string]int64{"history": 2}, reap(t, f))
		require.Equal(t, storage.Batch{Missed: 2}, f.Next(10))
		f.Happen("c")
		batch := f.Next(10)
		require.Equal(t, []any{int64(2), []string{"c"}}, []any{batch.Missed, fixture.Types(batch.Events)})
		require.NoError(t, f.Ack(t.Context(), batch.Lease, storage.AckOptions{}))
		require.Zero(t, f.Cursor().Missed)
	})
}

func TestIdleConsumerThatIsComingBackKeepsItsEvents(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		options := waybill.Options{Retention: storage.Retention{Events: units.Day, IgnoreIdle: units.Day}}
		f := fixture.New(t, db, db.URL, options)
		f.Register(storage.ConsumerOptions{})
		f.Happen("a")
		f.Advance(2 * units.Day)
		var batch storage.Batch
		beside(t, f, stall(t, f, func(c *waybill.Client) (err error) {
			batch, err = c.ClaimEvents(t.Context(), consumer, storage.ClaimOptions{Max: 1})
			return err
		}), func() error {
			_, err := f.Reap(t.Context(), waybill.ReapOptions{})
			return err
		})
		require.Equal(t, []string{"a"}, fixture.Types(batch.Events))
	})
}

func TestRetentionWaitsForAConsumerThatIsRegisteringOrSeeking(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Happen("a", "b")
		f.Advance(31 * units.Day)
		for _, rewind := range []func(*waybill.Client) error{
			func(c *waybill.Client) error {
				_, err := c.PutConsumer(t.Context(), consumer, storage.ConsumerOptions{FromStart: true})
				return err
			},
			func(c *waybill.Client) error {
				_, err := c.Seek(t.Context(), consumer, 0)
				return err
			},
		} {
			require.NoError(t, behind(t, f, stall(t, f, rewind), func() error { return sweeping(t, "history")(f.Client) }))
			require.Equal(t, []string{"a", "b"}, f.Read(10))
		}
	})
}

func TestSeekBehindRetentionIsToldWhatItMissed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Happen("a", "b")
		f.Advance(31 * units.Day)
		f.Happen("c")
		f.Register(storage.ConsumerOptions{})
		require.NoError(t, behind(t, f, stall(t, f, sweeping(t, "history")), func() error {
			_, err := f.Seek(t.Context(), consumer, 0)
			return err
		}))
		batch := f.Next(10)
		require.Equal(t, []any{int64(2), []string{"c"}}, []any{batch.Missed, fixture.Types(batch.Events)})
	})
}
