package systemtest_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/google/go-github/v93/github"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// These tests are about what a request looks like. outcome_test.go is about what its answer leads to.

// verify asks the Standard Webhooks project's own library.
func verify(t *testing.T, secret string, request fixture.Request) error {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	return verifier.Verify(request.Body, request.Header)
}

func asHTTP(t *testing.T, request fixture.Request) *http.Request {
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(request.Body))
	r.Header = request.Header
	return r
}

func TestRequestIsTheStoredBytesSignedAsStandardWebhooks(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.Subscribe(waybill.SubscriptionOptions{
			Tenant: "acme", Headers: map[string]string{"Authorization": "Bearer abc"},
			QueueOptions: waybill.QueueOptions{URL: receiver.URL + "/hook", RetrySchedule: []time.Duration{0}},
		})
		for name, body := range fixture.AwkwardBodies {
			id := f.Publish(waybill.OutboxEvent{Type: "a.b", Tenant: "acme", Payload: []byte(body), ContentType: "application/json"})
			request := receiver.Next()
			require.Equal(t, body, string(request.Body), name)
			require.NoError(t, verify(t, s.Secret, request), name)
			require.Equal(t, id.String(), request.Header.Get("Webhook-Id"))
		}
		f.Await(s.ID, len(fixture.AwkwardBodies), waybill.Completed)

		receiver.Answer(http.StatusInternalServerError)
		id := f.Publish(waybill.OutboxEvent{Type: "é\r\nX: y", Tenant: "acme", Subject: "a b", ContentType: "x\r\nY: z", Payload: []byte("{ }")})
		dead := f.Await(s.ID, 1, waybill.Dead)[0]
		receiver.Answer(http.StatusNoContent)
		_, err := f.Replay(t.Context(), dead.ID)
		require.NoError(t, err)
		for _, attempt := range []string{"1", "2", "1"} {
			request := receiver.Next()
			require.NoError(t, verify(t, s.Secret, request))
			require.Equal(t, "/hook{ }", request.Path+string(request.Body))
			for name, want := range map[string]string{
				"Webhook-Id": id.String(), "Waybill-Event-Type": "%C3%A9%0D%0AX:%20y", "Waybill-Subject": "a%20b", "Waybill-Tenant": "acme",
				"Waybill-Attempt": attempt, "Authorization": "Bearer abc", "Content-Type": "application/octet-stream", "X": "",
			} {
				require.Equal(t, want, request.Header.Get(name), name)
			}
		}
	})
}

func TestEitherSecretVerifiesDuringARotation(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		old := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL})
		fresh, err := f.RotateSecret(t.Context(), old.ID, waybill.Rotation{})
		require.NoError(t, err)
		require.WithinDuration(t, time.Now().Add(units.Day), fresh.PreviousSecretExpiresAt, time.Hour)
		f.Happen("a")
		request := receiver.Next()
		require.NoError(t, errors.Join(verify(t, old.Secret, request), verify(t, fresh.Secret, request)))

		f.Await(old.ID, 1, waybill.Completed)
		f.Advance(units.Day)
		f.Happen("a")
		request = receiver.Next()
		require.NoError(t, verify(t, fresh.Secret, request))
		require.Error(t, verify(t, old.Secret, request))
	})
}

func TestCloudEventsAndHexSignaturesAreReadByTheirOwnLibraries(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.SubscribeURL(waybill.QueueOptions{URL: receiver.URL})
		event := waybill.OutboxEvent{Type: "push", Subject: "a/1", Payload: []byte(`{"n":1}`), Metadata: json.RawMessage(`{"tries":3,"note":"Euro € 😀"}`)}
		for _, format := range []waybill.Format{waybill.FormatCloudEventStructured, waybill.FormatCloudEventBinary} {
			f.Change(s.ID, waybill.SubscriptionChange{Format: &format})
			id := f.Publish(event)
			request := receiver.Next()
			require.NoError(t, verify(t, s.Secret, request))
			read, err := binding.ToEvent(t.Context(), cehttp.NewMessageFromHttpRequest(asHTTP(t, request)))
			require.NoError(t, err)
			require.NoError(t, read.Validate())
			require.Equal(t, []string{id.String(), "push", "a/1", `{"n":1}`}, []string{read.ID(), read.Type(), read.Subject(), string(read.Data())})
			if format == waybill.FormatCloudEventBinary {
				require.Equal(t, "3 Euro%20%E2%82%AC%20%F0%9F%98%80", request.Header.Get("Ce-Tries")+" "+request.Header.Get("Ce-Note"))
			}
		}

		f.Change(s.ID, waybill.SubscriptionChange{
			Format: new(waybill.FormatRaw), Signature: &waybill.Signature{Scheme: waybill.SchemeHex, IDHeader: "X-GitHub-Delivery", TypeHeader: "X-GitHub-Event"},
		})
		_, err := f.RotateSecret(t.Context(), s.ID, waybill.Rotation{Secret: "plain text"})
		require.NoError(t, err)
		id := f.Publish(event)
		request := receiver.Next()
		_, err = github.ValidatePayload(asHTTP(t, request), []byte(s.Secret))
		require.NoError(t, err)
		require.NoError(t, github.ValidateSignature(request.Header.Get("X-Hub-Signature-256-Next"), request.Body, []byte("plain text")))
		require.Equal(t, id.String()+"push", github.DeliveryID(asHTTP(t, request))+github.WebHookType(asHTTP(t, request)))

		_, err = f.UpdateSubscription(t.Context(), s.ID, waybill.SubscriptionChange{Signature: &waybill.Signature{}})
		require.ErrorContains(t, err, "does not suit that scheme")
	})
}

func TestForwardedWebhookVerifiesAsTheProvidersOwn(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		receive := func(options waybill.SourceOptions, header http.Header, body []byte) fixture.Request {
			options.URL = receiver.URL
			_, err := f.PutSource(t.Context(), options.Provider, options)
			require.NoError(t, err)
			inbox, err := f.Inbox(t.Context(), options.Provider)
			require.NoError(t, err)
			_, err = inbox.Receive(t.Context(), header, body)
			require.NoError(t, err)
			return receiver.Next()
		}
		body := []byte(`{"action": "opened", "type": "a.b", "number": 7, "repository": {"id": 9007199254740993}}`)
		header := fixture.GitHubHeaders("pull_request", "d1", body)
		header.Set("Authorization", "a proxy's")
		request := asHTTP(t, receive(waybill.SourceOptions{
			Provider: "github", Secret: fixture.GitHubSecret, SubjectPaths: []string{"repository.id", "issue.number|number"}, TypeSuffixPath: "action",
		}, header, body))
		payload, err := github.ValidatePayload(request, []byte(fixture.GitHubSecret))
		require.NoError(t, err)
		parsed, err := github.ParseWebHook(github.WebHookType(request), payload)
		require.NoError(t, err)
		require.Equal(t, 7, parsed.(*github.PullRequestEvent).GetNumber())
		for name, want := range map[string]string{
			"X-GitHub-Delivery": "d1", "Authorization": "", "Waybill-Event-Type": "pull_request.opened", "Waybill-Subject": "9007199254740993/7",
		} {
			require.Equal(t, want, request.Header.Get(name), name)
		}

		// A signature with a time in it would be too old by a later attempt.
		key, then := signing.NewSecret(), time.Now().Add(-4*time.Minute)
		signer, err := standardwebhooks.NewWebhook(key)
		require.NoError(t, err)
		signature, err := signer.Sign("msg_1", then, body)
		require.NoError(t, err)
		header = http.Header{"Webhook-Id": {"msg_1"}, "Webhook-Timestamp": {strconv.FormatInt(then.Unix(), 10)}, "Webhook-Signature": {signature}}
		forwarded := receive(waybill.SourceOptions{Provider: "standard-webhooks", Secret: key}, header, body)
		require.NoError(t, verify(t, key, forwarded))
		require.Equal(t, "msg_1 a.b", forwarded.Header.Get("Webhook-Id")+" "+forwarded.Header.Get("Waybill-Event-Type"))
		require.Greater(t, forwarded.Header.Get("Webhook-Timestamp"), header.Get("Webhook-Timestamp"))

		_, err = f.DeclareQueue(t.Context(), fixture.Queue, waybill.QueueOptions{URL: receiver.URL})
		require.ErrorContains(t, err, "needs a secret")
		_, err = f.PutSource(t.Context(), fixture.Queue, waybill.SourceOptions{Secret: key, QueueOptions: waybill.QueueOptions{URL: receiver.URL}})
		require.NoError(t, err)
		f.Add("a job")
		require.NoError(t, verify(t, key, receiver.Next()))
	})
}

type vault struct {
	secret atomic.Pointer[string]
}

func (v *vault) ResolveSecret(_ context.Context, name string) (string, error) {
	if secret := v.secret.Load(); secret != nil {
		return *secret, nil
	}
	return "", errors.New(name + " is sealed")
}

func TestUnreadableSecretHoldsTheDeliveryAndSaysWhy(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		receiver, v, key := fixture.NewReceiver(t), &vault{}, signing.NewSecret()
		file := filepath.Join(t.TempDir(), "secret")
		f := fixture.New(t, db, db.URL, waybill.Options{})
		fixture.Run(t, fixture.Open(t, db.URL, waybill.Options{SecretKey: secret.GenerateKey(), Sender: waybill.SenderOptions{
			AllowNetworks: fixture.Loopback, SecretResolvers: map[string]waybill.SecretResolver{"vault": v},
		}}))
		ids := map[string]string{}
		reasons := map[string]string{
			"": "encrypted with secret key", "vault:hooks": "hooks is sealed", "file:" + file: "no such file",
			"env:WAYBILL_TEST_UNSET": "is not set", "env:PATH": "padded base64", "other:x": "no resolver",
		}
		for ref := range reasons {
			ids[ref] = f.Subscribe(waybill.SubscriptionOptions{SecretRef: ref, QueueOptions: waybill.QueueOptions{URL: receiver.URL}}).ID
		}
		f.Happen("a")
		for ref, reason := range reasons {
			var held []waybill.Delivery
			dbtest.Eventually(t, "it is held", func() bool {
				held = f.In(ids[ref], waybill.Pending)
				return len(held) == 1 && held[0].HeldReason != ""
			})
			require.Contains(t, held[0].HeldReason, reason)
			require.Zero(t, held[0].Attempts)
		}
		require.Empty(t, receiver.Requests)

		v.secret.Store(&key)
		require.NoError(t, os.WriteFile(file, []byte(key+"\r\n"), 0o600))
		for _, ref := range []string{"vault:hooks", "file:" + file} {
			require.NoError(t, verify(t, key, receiver.Next()))
			require.Equal(t, 1, f.Await(ids[ref], 1, waybill.Completed)[0].Attempts)
			require.Empty(t, f.Subscription(ids[ref]).Queue.HeldReason)
		}
	})
}

func TestTestEventGoesAtOnceAndTellsItsOutcome(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		s := f.Subscribe(waybill.SubscriptionOptions{
			EventTypes: []string{"other"}, Disabled: true, QueueOptions: waybill.QueueOptions{URL: receiver.URL, Paused: new(true)},
		})
		receiver.AnswerWith(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusGone) })
		attempt, err := f.TestSubscription(t.Context(), s.ID, waybill.TestEvent{})
		require.NoError(t, err)
		require.Equal(t, waybill.AttemptFailed, attempt.Outcome)
		require.Equal(t, "410 no\n", strconv.Itoa(attempt.Status)+" "+string(attempt.Response))
		require.NoError(t, verify(t, s.Secret, receiver.Next()))
		require.Empty(t, f.Subscription(s.ID).DisabledReason)

		guarded := fixture.Open(t, f.DB.URL, waybill.Options{})
		attempt, err = guarded.TestSubscription(t.Context(), s.ID, waybill.TestEvent{})
		require.NoError(t, err)
		require.Contains(t, attempt.Error, "the address guard refused 127.0.0.1", "it is on by default")
		require.Empty(t, receiver.Requests)
	})
}
