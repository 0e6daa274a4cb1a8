package systemtest_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func requireSigned(t *testing.T, secret string, request fixture.Request) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	require.NoError(t, verifier.Verify(request.Body, request.Header))
}

func TestTransformationIsSignedAndLeavesTheStoredPayload(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		s := f.Subscribe(waybill.SubscriptionOptions{
			Transform: waybill.Transform{
				Body:    `{"text": "Paid " + event.payload.id}`,
				Headers: map[string]string{"X-Invoice": "event.payload.id", "X-Subject": "event.subject"},
			},
			QueueOptions: waybill.QueueOptions{URL: r.URL, RetrySchedule: []time.Duration{}},
		})
		id := f.Publish(waybill.OutboxEvent{Type: "paid", Payload: []byte(`{"id": "in_1"}`)})
		request := r.Next()
		require.Equal(t, `{"text":"Paid in_1"}`, string(request.Body))
		require.Equal(t, "in_1", request.Header.Get("X-Invoice"))
		require.NotContains(t, request.Header, "X-Subject")
		requireSigned(t, s.Secret, request)
		stored, err := f.GetEvent(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, `{"id": "in_1"}`, string(stored.Payload))

		large := strings.Repeat("a", 300_000)
		f.Publish(
			waybill.OutboxEvent{Type: "paid", Payload: []byte(`{"name": "` + large + `"}`)},
			waybill.OutboxEvent{Type: "paid", Payload: []byte(`{"id": "a\r\nX-Injected: 1"}`)},
		)
		dead := f.Await(s.ID, 2, waybill.Dead)
		require.Equal(t, "the transformation failed: its body: no such key: id", f.Attempts(dead[0].ID)[0].Error)
		require.Contains(t, f.Attempts(dead[1].ID)[0].Error, "X-Invoice must be printable ASCII")

		changed := f.Change(s.ID, waybill.SubscriptionChange{Transform: &waybill.Transform{Body: `[event.payload.name]`}})
		require.Empty(t, changed.Transform.Headers)
		_, err = f.Replay(t.Context(), dead[0].ID)
		require.NoError(t, err)
		require.Equal(t, `["`+large+`"]`, string(r.Next().Body))
	})
}

func TestEnvelopeWrapsRealAndTestEventsAlike(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		s := f.Subscribe(waybill.SubscriptionOptions{Format: waybill.FormatEnvelope, QueueOptions: waybill.QueueOptions{URL: r.URL}})
		at := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
		var last waybill.EventID
		for _, c := range []struct{ payload, contentType, want string }{
			{"plain", "text/plain", `"data":"plain"`},
			{"\xff\x00", "application/octet-stream", `"data_base64":"/wA="`},
			{`{"n": 9007199254740993}`, "", `"data":{"n": 9007199254740993}`},
		} {
			last = f.Publish(waybill.OutboxEvent{Type: "a.b", OccurredAt: at, Payload: []byte(c.payload), ContentType: c.contentType})
			request := r.Next()
			require.Equal(t, `{"type":"a.b","timestamp":"2026-01-31T12:00:00Z",`+c.want+"}", string(request.Body))
			require.Equal(t, "application/json", request.Header.Get("Content-Type"))
			requireSigned(t, s.Secret, request)
		}

		test := func(event waybill.TestEvent) string {
			attempt, err := f.TestSubscription(t.Context(), s.ID, event)
			require.NoError(t, err)
			require.Equal(t, waybill.AttemptSucceeded, attempt.Outcome, attempt.Error)
			request := r.Next()
			require.Equal(t, "true", request.Header.Get("Waybill-Test"))
			return string(request.Body)
		}
		require.Regexp(t, `^{"type":"waybill.test","timestamp":"[^"]+","data":{"test":true,`, test(waybill.TestEvent{}))
		f.Change(s.ID, waybill.SubscriptionChange{Transform: &waybill.Transform{Body: "event.payload.n"}})
		require.Equal(t, `{"type":"a.b","timestamp":"2026-01-31T12:00:00Z","data":9007199254740993}`, test(waybill.TestEvent{Event: last.String()}))
		f.Change(s.ID, waybill.SubscriptionChange{Format: new(waybill.FormatRaw)})
		require.Equal(t, `7`, test(waybill.TestEvent{Payload: []byte(`{"n": 7}`)}))
	})
}

func TestSenderDecidesWhatTheRelayCouldNot(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		s := f.Subscribe(waybill.SubscriptionOptions{
			Filter: "event.payload.list.all(n, n == 0) && event.payload.amount > 1000", Format: waybill.FormatEnvelope,
			QueueOptions: waybill.QueueOptions{URL: r.URL, Mode: waybill.Ordered},
		})
		for _, amount := range []string{"1", `"text"`, "2000"} {
			payload := fmt.Appendf(nil, `{"amount":%s,"list":[0%s]}`, amount, strings.Repeat(",0", 999))
			f.Publish(waybill.OutboxEvent{Type: "paid", Subject: "s", Payload: payload})
		}
		require.Contains(t, string(r.Next().Body), `"data":{"amount":2000,`)
		f.Await(s.ID, 1, waybill.Completed)
		require.Equal(t, waybill.AttemptFiltered, f.Attempts(f.Await(s.ID, 1, waybill.Dropped)[0].ID)[0].Outcome)
		require.Contains(t, f.Attempts(f.Await(s.ID, 1, waybill.Dead)[0].ID)[0].Error, "the filter failed")
		require.Empty(t, r.Requests)
	})
}

func TestFannedOutWebhookKeepsItsHeadersAndGetsTheSubscriptionsSignature(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		api := f.Serve()
		api.PutGitHub("").Is(http.StatusOK)
		api.Call("POST /v1/subscriptions", `{"filter": "event.payload.ref >"}`).Is(http.StatusUnprocessableEntity, "line 1, column 20")
		created := api.Call("POST /v1/subscriptions", `{"sources": ["github"], "url": "`+r.URL+`", "filter": "event.payload.ref == 'main'"}`)
		api.Webhook("push", "1", []byte(`{"ref": "dev"}`)).Is(http.StatusOK)
		api.Webhook("push", "2", []byte(`{"ref": "main"}`)).Is(http.StatusOK)
		request := r.Next()
		require.Equal(t, `{"ref": "main"}`, string(request.Body))
		require.Equal(t, "push", request.Header.Get("X-GitHub-Event"))
		require.Empty(t, request.Header.Get("X-Hub-Signature-256"))
		requireSigned(t, created.Is(http.StatusCreated).Field("secret"), request)

		api.Call("POST /v1/previews", `{"sources": ["github"], "filter": "event.payload.ref == 'dev'", "transform": {"body": "event.key"}}`).
			Is(http.StatusOK, `"taken":false`, `"taken":true,"body":"\"1\""`)
		api.Call("POST /v1/previews", `{"payload": {"n": 9007199254740993}, "transform": {"body": "event.payload.n"}}`).
			Is(http.StatusOK, `"body":"9007199254740993"`)
		cleared := api.Call("PATCH /v1/subscriptions/"+created.Field("id"), `{"filter": null, "transform": null, "metadata": null}`)
		require.NotContains(t, cleared.Is(http.StatusOK).Body, "filter")
	})
}

func TestEd25519KeySignsBesideTheSecretThatItReplaces(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		s := f.Subscribe(waybill.SubscriptionOptions{Signature: waybill.Signature{Scheme: waybill.SchemeSvix}, QueueOptions: waybill.QueueOptions{URL: r.URL}})
		require.Empty(t, s.PublicKey)
		f.Change(s.ID, waybill.SubscriptionChange{Signature: &waybill.Signature{Scheme: waybill.SchemeSvix, KeyType: waybill.KeyEd25519}})
		rotated, err := f.RotateSecret(t.Context(), s.ID, waybill.Rotation{})
		require.NoError(t, err)
		require.Empty(t, rotated.Secret, "nobody needs the private key")
		f.Happen("a")
		request := r.Next()
		requireSigned(t, s.Secret, request)

		public, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(f.Subscription(s.ID).PublicKey, "whpk_"))
		require.NoError(t, err)
		signature, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.Fields(request.Header.Get("svix-signature"))[0], "v1a,"))
		require.NoError(t, err)
		signed := request.Header.Get("svix-id") + "." + request.Header.Get("svix-timestamp") + "." + string(request.Body)
		require.True(t, ed25519.Verify(public, []byte(signed), signature))
	})
}
