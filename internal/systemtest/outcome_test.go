package systemtest_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

// hang is a handler that never answers.
func hang(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
}

func TestEveryAttemptIsLoggedOnceWhateverTheAnswer(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		elsewhere := fixture.NewReceiver(t)
		endless := func(status int) http.HandlerFunc {
			return func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(status)
				for err := error(nil); err == nil; {
					_, err = w.Write(bytes.Repeat([]byte{0, 0xff}, 4096))
				}
			}
		}
		excerpt := string(bytes.Repeat([]byte{0, 0xff}, storage.MaxExcerpt/2))
		s := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{}})
		for _, c := range []struct {
			answer          http.HandlerFunc
			status          int
			error, response string
		}{
			{endless(200), 200, "", excerpt},
			{endless(500), 500, "answered 500 Internal Server Error", excerpt},
			{func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
			}, 307, "not followed", ""},
			{func(w http.ResponseWriter, r *http.Request) {
				_, _ = w.Write([]byte("and then nothing"))
				_ = http.NewResponseController(w).Flush()
				hang(w, r)
			}, 200, "", "and then nothing"},
			{func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 0, "closed the connection without answering", ""},
			{nil, 0, "no answer within the timeout of 50ms", ""},
		} {
			if receiver.AnswerWith(c.answer); c.answer == nil {
				receiver.AnswerWith(hang)
				f.Change(s.ID, waybill.SubscriptionChange{Timeout: new(50 * time.Millisecond)})
			}
			f.Happen("a")
			var last waybill.Delivery
			dbtest.Eventually(t, "it is finished", func() bool {
				all := f.In(s.ID, "")
				last = slices.MaxFunc(all, func(a, b waybill.Delivery) int { return int(a.ID - b.ID) })
				return last.State.Finished()
			})
			attempts := f.Attempts(last.ID)
			require.Len(t, attempts, 1)
			require.Equal(t, c.error == "", last.State == waybill.Completed)
			require.Equal(t, c.error == "", attempts[0].Outcome == waybill.AttemptSucceeded)
			require.Equal(t, c.status, attempts[0].Status)
			require.Contains(t, attempts[0].Error, c.error)
			require.Equal(t, c.response, string(attempts[0].Response))
			require.Positive(t, attempts[0].Duration)
		}
		require.Empty(t, elsewhere.Requests)
	})
}

func TestRetryAfterIsHonouredUpToACapAndOverloadHoldsTheQueue(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{10 * time.Minute}})
		waitAfter := func(status int, retryAfter string) time.Duration {
			receiver.Answer(status, "Retry-After", retryAfter)
			n := len(f.In(s.ID, waybill.Scheduled))
			f.Happen("a")
			d := f.Await(s.ID, n+1, waybill.Scheduled)[n]
			return d.DueAt.Sub(f.Attempts(d.ID)[0].EndedAt)
		}
		require.InDelta(t, 11, waitAfter(http.StatusInternalServerError, "1").Minutes(), 1, "the schedule's wait, with its jitter")
		require.Equal(t, time.Hour, waitAfter(http.StatusInternalServerError, "99999999999999"))
		require.Empty(t, f.Subscription(s.ID).Queue.HeldReason)
		require.Equal(t, 30*time.Minute, waitAfter(http.StatusTooManyRequests, "1800"))

		// Another subscription shows when the sender has been past the next event.
		queue := f.Subscription(s.ID).Queue
		require.Contains(t, queue.HeldReason, "429")
		require.WithinDuration(t, time.Now().Add(30*time.Minute), queue.HeldUntil, 5*time.Minute)
		receiver.Answer(http.StatusOK)
		witness := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL})
		f.Happen("held")
		f.Await(witness.ID, 1, waybill.Completed)
		require.Equal(t, waybill.Counts{Pending: 1, Scheduled: 3}, f.Counts(s.ID))

		moved := fixture.NewReceiver(t)
		require.Empty(t, f.Change(s.ID, waybill.SubscriptionChange{URL: &moved.URL}).Queue.HeldReason)
		require.Equal(t, "held", moved.Next().Header.Get("Waybill-Event-Type"), "what is waiting goes to the new url")
	})
}

func TestUnavailableWithRetryAfterHoldsTheQueue(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL})
		receiver.Answer(http.StatusServiceUnavailable, "Retry-After", "1800")
		f.Happen("a")
		f.Await(s.ID, 1, waybill.Scheduled)
		queue := f.Subscription(s.ID).Queue
		require.Contains(t, queue.HeldReason, "503")
		require.WithinDuration(t, time.Now().Add(30*time.Minute), queue.HeldUntil, 5*time.Minute)
	})
}

func TestGoneDisablesAndEnablingResumesAndSaysWhatWasMissed(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		operator := fixture.NewReceiver(t)
		f.Subscribe(waybill.SubscriptionOptions{AllTenants: true, EventTypes: []string{"waybill.*"}, QueueOptions: waybill.QueueOptions{URL: operator.URL}})
		s := f.Subscribe(waybill.SubscriptionOptions{Tenant: "acme", QueueOptions: waybill.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{0}}})
		receiver.Answer(http.StatusGone)
		f.Publish(waybill.OutboxEvent{Type: "first", Tenant: "acme"})
		notice := operator.Next()
		require.Equal(t, "waybill.subscription.disabled acme", notice.Header.Get("Waybill-Event-Type")+" "+notice.Header.Get("Waybill-Tenant"))
		require.Contains(t, string(notice.Body), `"data":{"queue":"`+s.ID+`","reason":"the receiver answered 410 Gone","tenant":"acme","url":"`+receiver.URL+`"}`)
		s = f.Subscription(s.ID)
		require.False(t, s.Enabled)
		require.True(t, s.Queue.Paused)
		require.Contains(t, s.DisabledReason, "410")

		f.Publish(waybill.OutboxEvent{Type: "missed", Tenant: "acme"}, waybill.OutboxEvent{Type: "not its own"})
		require.Equal(t, waybill.Counts{Pending: 1}, f.Counts(s.ID))
		require.Len(t, receiver.Requests, 1)
		receiver.Answer(http.StatusOK)
		s = f.Change(s.ID, waybill.SubscriptionChange{Enabled: new(true)})
		require.Equal(t, 1, s.Missed.Events)
		require.Empty(t, s.DisabledReason)
		require.Equal(t, "first", f.Await(s.ID, 1, waybill.Completed)[0].EventType)
		require.Contains(t, string(operator.Next().Body), `"missed_since"`)
	})
}

func TestFiveDaysOfNothingButFailureDisable(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{}})
		after := func(days, status int) waybill.Subscription {
			f.Advance(time.Duration(days) * units.Day)
			receiver.Answer(status)
			f.Happen("a")
			dbtest.Eventually(t, "it is finished", func() bool {
				return !slices.ContainsFunc(f.In(s.ID, ""), func(d waybill.Delivery) bool { return !d.State.Finished() })
			})
			return f.Subscription(s.ID)
		}
		require.NotZero(t, after(0, 500).FailingSince)
		require.Zero(t, after(4, 200).FailingSince)
		require.True(t, after(2, 500).Enabled)
		require.True(t, after(6, 500).Enabled, "two failures far apart are not a run")
		require.True(t, after(4, 500).Enabled)
		s = after(2, 500)
		require.False(t, s.Enabled)
		require.True(t, s.Queue.Paused)
		require.Contains(t, s.DisabledReason, "every request has failed for 5d")
		require.Len(t, f.History(waybill.EventFilter{Type: "waybill.subscription.disabled"}), 1)
	})
}

func TestDeadLetterEmitsOneNoticeAndNeverLoops(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		receiver.Answer(http.StatusInternalServerError)
		s := f.Subscribe(waybill.SubscriptionOptions{
			EventTypes: []string{"a", "waybill.*"}, QueueOptions: waybill.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{}},
		})
		f.Dead(waybill.NewEvent{}) // A job is nobody's webhook.
		f.Happen("a")
		dead := f.Await(s.ID, 2, waybill.Dead)
		notices := f.History(waybill.EventFilter{Type: "waybill.*"})
		require.Equal(t, []string{"waybill.delivery.dead"}, fixture.Types(notices))
		require.Contains(t, string(notices[0].Payload), `"delivery_id":"`+dead[0].ID.String()+`","event_id":"`+dead[0].EventID.String())
	})
}

func TestReceiverThatHangsDelaysNoOtherAndShutdownCostsItNoAttempt(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		hanging, healthy := fixture.NewReceiver(t), fixture.NewReceiver(t)
		hanging.AnswerWith(hang)
		f := fixture.New(t, db, db.URL, waybill.Options{})
		var stuck []string
		for range 5 {
			options := waybill.QueueOptions{URL: hanging.URL, Timeout: 5 * time.Minute}
			stuck = append(stuck, f.Subscribe(waybill.SubscriptionOptions{EventTypes: []string{"slow"}, QueueOptions: options}).ID)
		}
		s := f.Subscribe(waybill.SubscriptionOptions{EventTypes: []string{"fast"}, QueueOptions: waybill.QueueOptions{URL: healthy.URL}})
		f.Happen(slices.Repeat([]string{"slow"}, 120)...)
		f.Advance(time.Hour) // The sender starts later, so only its tour can find these.

		stop := fixture.Run(t, fixture.Open(t, db.URL, waybill.Options{Sender: waybill.SenderOptions{
			AllowNetworks: fixture.Loopback, Concurrency: 24, DrainTimeout: time.Millisecond,
		}}))
		for _, id := range stuck {
			dbtest.Eventually(t, "it has requests in flight", func() bool { return f.Counts(id).Leased > 0 })
		}
		f.Happen(slices.Repeat([]string{"fast"}, 10)...)
		f.Await(s.ID, 10, waybill.Completed)

		stop()
		require.Equal(t, 600, db.Count(t, "waybill_deliveries WHERE state = 'pending' AND attempts = 0"))
		require.Equal(t, 10, db.Count(t, "waybill_attempts"))
	})
}

func TestLargePayloadsToReceiversThatHangLeaveMemoryForAnotherTenant(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		hanging, healthy := fixture.NewReceiver(t), fixture.NewReceiver(t)
		hanging.AnswerWith(hang)
		f := fixture.New(t, db, db.URL, waybill.Options{Sender: waybill.SenderOptions{
			AllowNetworks: fixture.Loopback, MaxBytes: 4 * units.MiB, DrainTimeout: time.Millisecond,
		}})
		fixture.Run(t, f.Client)
		const receivers = 12 // A copy for each would fill the memory.
		for range receivers {
			f.Subscribe(waybill.SubscriptionOptions{Tenant: "loud", QueueOptions: waybill.QueueOptions{URL: hanging.URL, Timeout: 5 * time.Minute}})
		}
		body := bytes.Repeat([]byte("x"), 400*units.KiB)
		f.Publish(slices.Repeat([]waybill.OutboxEvent{{Type: "a", Tenant: "loud", Payload: body}}, 5)...)
		for range receivers {
			require.Len(t, hanging.Next().Body, len(body))
		}

		s := f.Subscribe(waybill.SubscriptionOptions{Tenant: "quiet", QueueOptions: waybill.QueueOptions{URL: healthy.URL}})
		body = []byte(`"` + strings.Repeat("y", 200*units.KiB) + `"`)
		event := waybill.OutboxEvent{Type: "a", Tenant: "quiet", Payload: body, ContentType: "application/json"}
		f.Publish(event)
		require.True(t, bytes.Equal(body, healthy.Next().Body))
		f.Change(s.ID, waybill.SubscriptionChange{Format: new(waybill.FormatCloudEventStructured)})
		f.Publish(event)
		wrapped := healthy.Next()
		require.NoError(t, verify(t, s.Secret, wrapped))
		require.Contains(t, wrapped.Header.Get("Content-Type"), "cloudevents+json")
		require.True(t, bytes.Contains(wrapped.Body, append([]byte(`"data":`), body...)))
		require.Empty(t, hanging.Requests, "the tenant's share holds one such event")
	})
}

func TestSenderKeepsToMaxInFlightAndFinishesWhatADisabledSubscriptionAccepted(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		fixture.Run(t, fixture.Open(t, f.DB.URL, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}}))
		gate := make(chan struct{})
		receiver.AnswerWith(func(_ http.ResponseWriter, r *http.Request) {
			select {
			case <-gate:
			case <-r.Context().Done():
			}
		})
		s := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL, MaxInFlight: 2, Timeout: time.Minute, Paused: new(true)})
		f.Happen("a", "b", "c", "d", "e", "f")
		require.Equal(t, waybill.Counts{Pending: 6}, f.Counts(s.ID))
		f.Change(s.ID, waybill.SubscriptionChange{Enabled: new(false), Paused: new(false)})
		receiver.Next()
		for range 5 {
			receiver.Next()
			require.Equal(t, 2, f.Counts(s.ID).Leased)
			gate <- struct{}{}
		}
		close(gate)
		f.Await(s.ID, 6, waybill.Completed)
	})
}

func TestLockedQueueHoldsUpOnlyItsOwnOutcomes(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		gone, healthy := fixture.NewReceiver(t), fixture.NewReceiver(t)
		gone.Answer(http.StatusGone)
		f := fixture.New(t, db, db.URL, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}})
		a := f.Subscribe(waybill.SubscriptionOptions{EventTypes: []string{"a"}, QueueOptions: waybill.QueueOptions{URL: gone.URL, Timeout: time.Minute}})
		b := f.Subscribe(waybill.SubscriptionOptions{EventTypes: []string{"b"}, QueueOptions: waybill.QueueOptions{URL: healthy.URL, MaxLoggedAttempts: 2}})
		frozen := db.Begin(t)
		_, err := frozen.ExecContext(t.Context(), db.Bind("UPDATE waybill_queues SET updated_at = 1 WHERE live_name = ?"), a.ID)
		require.NoError(t, err)

		fixture.Run(t, f.Client)
		f.Happen("a")
		gone.Next()
		f.Happen(slices.Repeat([]string{"b"}, 20)...)
		f.Await(b.ID, 20, waybill.Completed)
		require.Equal(t, 2, db.Count(t, "waybill_attempts"))
		require.Equal(t, waybill.Counts{Leased: 1}, f.Counts(a.ID))

		require.NoError(t, frozen.Rollback())
		dbtest.Eventually(t, "it is disabled", func() bool { return !f.Subscription(a.ID).Enabled })
		require.Empty(t, gone.Requests)
	})
}

func TestResumeByAProcessThatDoesNotSendIsNoticed(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		other := fixture.New(t, f.DB, f.DB.URL, waybill.Options{})
		s := other.SubscribeURL(waybill.QueueOptions{URL: receiver.URL, Paused: new(true)})
		other.Happen("a")
		f.Advance(time.Hour)
		_, err := other.ResumeQueue(t.Context(), s.ID)
		require.NoError(t, err)
		f.Await(s.ID, 1, waybill.Completed)
	})
}
