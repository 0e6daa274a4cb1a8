// Package vendors checks Waybill's signatures against the vendors' own libraries. make test-vendors runs it.
package vendors

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

const (
	vendorSecret    = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	vendorNewSecret = "whsec_plJ3nmyCDGBKInavdOK15jsl"

	// vendorAge is within the sources' tolerance and beyond the libraries', so they verify only what was signed anew.
	vendorAge = 30 * time.Minute
)

// vendorSource creates a forwarding source, named as its provider is, and returns a function that posts to it.
func vendorSource(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver, provider string) func(http.Header, string) fixture.Answer {
	t.Helper()
	options := waybill.SourceOptions{Provider: provider, Secret: vendorSecret, Tolerance: time.Hour}
	options.URL = receiver.URL
	_, err := f.PutSource(t.Context(), provider, options)
	require.NoError(t, err)
	server := httptest.NewServer(f.IngestHandler(waybill.IngestOptions{}))
	t.Cleanup(server.Close)
	api := fixture.NewAPI(t, server.URL)
	return func(header http.Header, body string) fixture.Answer {
		return api.Send("POST /"+provider, header, strings.NewReader(body))
	}
}

func vendorRotate(t *testing.T, f *fixture.Fixture, source string) {
	t.Helper()
	_, err := f.RotateSourceSecret(t.Context(), source, waybill.Rotation{Secret: vendorNewSecret})
	require.NoError(t, err)
}

func TestStripesLibrarySignsForWaybillAndVerifiesWhatItForwards(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		post := vendorSource(t, f, receiver, "stripe")
		send := func(id, secret string, age time.Duration) fixture.Answer {
			body := fmt.Sprintf(`{"id": %q, "object": "event", "api_version": %q, "type": "invoice.paid"}`, id, stripe.APIVersion)
			signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(body), Secret: secret, Timestamp: time.Now().Add(-age)})
			return post(http.Header{"Stripe-Signature": {signed.Header}}, body)
		}
		forwarded := func(id string, secrets ...string) {
			request := receiver.Next()
			require.Equal(t, "invoice.paid", request.Header.Get("Waybill-Event-Type"))
			for _, secret := range secrets {
				event, err := webhook.ConstructEvent(request.Body, request.Header.Get("Stripe-Signature"), secret)
				require.NoError(t, err)
				require.Equal(t, id, event.ID)
			}
		}
		send("evt_1", vendorNewSecret, 0).Is(http.StatusUnauthorized, "does not match")
		send("evt_1", vendorSecret, 2*time.Hour).Is(http.StatusUnauthorized, "not within 1h")
		send("evt_1", vendorSecret, vendorAge).Is(http.StatusOK, `"duplicate":false`)
		forwarded("evt_1", vendorSecret)

		vendorRotate(t, f, "stripe")
		send("evt_1", vendorNewSecret, 0).Is(http.StatusOK, `"duplicate":true`)
		send("evt_2", vendorSecret, 0).Is(http.StatusOK, `"duplicate":false`)
		forwarded("evt_2", vendorSecret, vendorNewSecret)
	})
}

func TestStandardWebhooksLibrarySignsForWaybillAndVerifiesWhatItForwards(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		const body = `{"type": "a.b"}`
		library, err := standardwebhooks.NewWebhook(vendorSecret)
		require.NoError(t, err)
		newLibrary, err := standardwebhooks.NewWebhook(vendorNewSecret)
		require.NoError(t, err)
		for provider, prefix := range map[string]string{"standard-webhooks": "Webhook-", "gitlab": "Webhook-", "svix": "Svix-"} {
			post := vendorSource(t, f, receiver, provider)
			vendorRotate(t, f, provider)
			then := time.Now().Add(-vendorAge)
			signature, err := library.Sign("msg_1", then, []byte(body))
			require.NoError(t, err)
			header := http.Header{
				prefix + "Id": {"msg_1"}, prefix + "Timestamp": {strconv.FormatInt(then.Unix(), 10)}, prefix + "Signature": {signature}, "X-Gitlab-Event": {"a.b"},
			}
			post(header, body+" ").Is(http.StatusUnauthorized, "does not match")
			post(header, body).Is(http.StatusOK)

			request := receiver.Next()
			require.NoError(t, library.Verify(request.Body, request.Header), provider)
			require.NoError(t, newLibrary.Verify(request.Body, request.Header), provider)
			require.Equal(t, "msg_1 a.b", request.Header.Get(prefix+"Id")+" "+request.Header.Get("Waybill-Event-Type"))
			for _, part := range []string{"Id", "Timestamp", "Signature"} {
				require.Equal(t, request.Header.Get("Webhook-"+part), request.Header.Get(prefix+part))
			}
		}
	})
}

// Slack's library cannot sign, so this signs as Slack's documentation says.
func TestSlacksLibraryVerifiesAndParsesWhatWaybillForwards(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		post := vendorSource(t, f, receiver, "slack")
		forward := func(contentType, body string) *http.Request {
			timestamp := strconv.FormatInt(time.Now().Add(-vendorAge).Unix(), 10)
			mac := hmac.New(sha256.New, []byte(vendorSecret))
			mac.Write([]byte("v0:" + timestamp + ":" + body))
			post(http.Header{
				"Content-Type": {contentType}, "X-Slack-Request-Timestamp": {timestamp}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))},
			}, body).Is(http.StatusOK)

			got := receiver.Next()
			require.Equal(t, body, string(got.Body))
			verifier, err := slack.NewSecretsVerifier(got.Header, vendorSecret)
			require.NoError(t, err)
			_, err = verifier.Write(got.Body)
			require.NoError(t, err)
			require.NoError(t, verifier.Ensure())
			request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(got.Body))
			request.Header = got.Header
			return request
		}
		const form, mention = "application/x-www-form-urlencoded", `{"type": "event_callback", "event_id": "Ev1", "event": {"type": "app_mention"}}`
		event, err := slackevents.ParseEvent([]byte(mention), slackevents.OptionNoVerifyToken())
		require.NoError(t, err)
		require.Equal(t, event.InnerEvent.Type, forward("application/json", mention).Header.Get("Waybill-Event-Type"))

		command, err := slack.SlashCommandParse(forward(form, "command=%2Fship&text=a+b"))
		require.NoError(t, err)
		require.Equal(t, "/ship a b", command.Command+" "+command.Text)

		interaction, err := slack.InteractionCallbackParse(forward(form, url.Values{"payload": {`{"type": "shortcut"}`}}.Encode()))
		require.NoError(t, err)
		require.Equal(t, slack.InteractionTypeShortcut, interaction.Type)
	})
}
