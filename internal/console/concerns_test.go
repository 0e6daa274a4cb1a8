package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/webtest"
)

func TestFailureShowsAtOnceWithItsNameItsErrorAndItsRemedy(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		admin := logIn(t, f.Serve().URL, fixture.AdminToken)
		slow := waybill.QueueOptions{URL: receiver.URL, RetrySchedule: []time.Duration{time.Hour}}
		s := f.Subscribe(waybill.SubscriptionOptions{Name: "production", Tenant: "acme", QueueOptions: slow})
		admin.Get("/console/").Shows(ok, "Nothing needs attention.")

		receiver.Answer(http.StatusInternalServerError)
		f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "acme"})
		f.Await(s.ID, 1, waybill.Scheduled)
		page := admin.Get("/console/").Shows(ok, "production subscription of acme failing", "answered 500")
		receiver.Answer(ok)
		page.Follow("Mend the receiver or the URL, and then retry now.").Press("Retry now").Shows(ok, "Being retried now: 1.")
		f.Await(s.ID, 1, waybill.Completed)
		admin.Get("/console/").Shows(ok, "Nothing needs attention.")

		receiver.Answer(http.StatusGone)
		f.Publish(waybill.OutboxEvent{Type: "b", Tenant: "acme"})
		dbtest.Eventually(t, "it is disabled", func() bool { return !f.Subscription(s.ID).Enabled })
		f.Publish(waybill.OutboxEvent{Type: "missed", Tenant: "acme"})
		receiver.Answer(ok)
		page = admin.Get("/console/").Follow("production").Shows(ok, "It is disabled")
		require.NotContains(t, page.Text(), "Resume")
		page.Press("Enable").Shows(ok, "It missed events").Press("Send them, and its dead letters")
		f.Await(s.ID, 3, waybill.Completed)
		require.NotContains(t, page.Reload().Shows(ok, "production active").Text(), "It missed events")
	})
}

func TestFailingConsumersPageShowsItsPlaceAndItsError(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		f.Register(waybill.ConsumerOptions{})
		f.Happen("a", "b", "c")
		require.NoError(t, f.FailEvents(t.Context(), waybill.BatchFailure{Lease: f.Next(1).Lease, Error: "the ledger is closed"}))
		page := admin.Get("/console/").Follow(fixture.Consumer).Shows(ok, "billing failing", "The ledger is closed.", "Behind by 3 events")
		require.NotContains(t, page.Text(), "never")
	})
}

func TestListsReachEveryQueueAndEveryDeadLetter(t *testing.T) {
	asAdmin(t, func(t *testing.T, f *fixture.Fixture, admin *webtest.Visitor) {
		var last waybill.Subscription
		for i := range 52 {
			last = f.Subscribe(waybill.SubscriptionOptions{Tenant: "acme", Name: fmt.Sprint("e", i)})
		}
		f.Publish(waybill.OutboxEvent{Type: "a", Tenant: "acme"})
		second := admin.Get("/console/queues?busy=1").Follow("Next page")
		require.Equal(t, 2, strings.Count(second.Text(), "subscription of acme"))
		require.Equal(t, 50, strings.Count(second.Follow("Previous page").Text(), "subscription of acme"))

		kill := func(queue string, n int) {
			claimed, err := f.Claim(t.Context(), queue, waybill.ClaimOptions{Max: n})
			require.NoError(t, err)
			_, err = f.FailMany(t.Context(), slicex.Map(claimed, func(c waybill.Claimed) waybill.Failure { return waybill.Failure{Lease: c.Lease, Permanent: true} }))
			require.NoError(t, err)
		}
		f.Add(make([]string, 52)...)
		f.Advance(3 * time.Hour)
		kill(last.ID, 1)
		acme, _ := logInWith(t, f, f.Serve().URL, "acme", waybill.ScopeAdmin)
		acme.Get("/console/").Shows(ok, "Dead 1 ")
		acme.Get("/console/dead").Shows(ok, "e51 of acme").Press("Replay", "since", "1h").Shows(ok, "Replayed: 1.")

		kill(fixture.Queue, 52)
		cleared := admin.Get("/console/dead").Follow("Next page").Follow("Select all").Press("Discard selected")
		require.Equal(t, 50, strings.Count(cleared.Shows(ok, "Discarded: 2.").HTML, `type="checkbox"`))
		require.NoError(t, f.DeleteSource(t.Context(), fixture.Queue))
		admin.Get("/console/dead").Shows(ok, "No dead letters")
	})
}
