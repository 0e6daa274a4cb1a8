package vendors

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mailgun/mailgun-go/v5"
	"github.com/mailgun/mailgun-go/v5/mtypes"
	"github.com/sendgrid/sendgrid-go/helpers/eventwebhook"
	"github.com/stretchr/testify/require"
	twilio "github.com/twilio/twilio-go/client"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// None of these libraries can sign. Each judges both what a test sends to Waybill and what Waybill forwards.

func TestTwiliosLibraryAcceptsWhatWaybillTakesAndForwards(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		options := waybill.SourceOptions{Provider: "twilio", Secret: vendorSecret, QueryParameters: []string{"job"}}
		options.URL = receiver.URL + "/sms?own=a b"
		_, err := f.PutSource(t.Context(), "sms", options)
		require.NoError(t, err)
		api := fixture.Serve(t, f.Client, waybill.APIOptions{PublicURL: "https://a.example/waybill"})
		addresses := make(chan string, 1)
		receiver.AnswerWith(func(_ http.ResponseWriter, r *http.Request) { addresses <- receiver.URL + r.RequestURI })
		library := twilio.NewRequestValidator(vendorSecret)
		signer, _ := provider.Find("twilio")

		for contentType, body := range map[string]string{
			"application/x-www-form-urlencoded": "To=%2B1800&Body=caf%C3%A9+%26+tea&Reason=a&ReasonEnded=b&Empty=", "application/json": `[{"type": "a"}]`,
		} {
			address, err := url.Parse("https://a.example:443/waybill/in/sms?job=1%2F2&dropped=1")
			require.NoError(t, err)
			sent := &provider.Outgoing{URL: address, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
			require.NoError(t, signer.SignOutgoing(sent, vendorSecret))
			require.True(t, library.ValidateBody(address.String(), sent.Body, sent.Header.Get("X-Twilio-Signature")))
			api.Send("POST /in/sms?"+address.RawQuery, sent.Header, strings.NewReader(body)).Is(http.StatusOK)

			got, forwardedTo := receiver.Next(), dbtest.Receive(t, addresses)
			require.Equal(t, body, string(got.Body))
			require.Contains(t, forwardedTo, "/sms?own=a%20b&job=1%2F2")
			require.True(t, library.ValidateBody(forwardedTo, got.Body, got.Header.Get("X-Twilio-Signature")))
		}
	})
}

func TestMailgunsLibraryAcceptsWhatWaybillTakesAndForwards(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		verified := func(secret string, body []byte) (payload mtypes.WebhookPayload) {
			require.NoError(t, json.Unmarshal(body, &payload))
			library := mailgun.NewMailgun("")
			library.SetWebhookSigningKey(secret)
			ok, err := library.VerifyWebhookSignature(payload.Signature)
			require.NoError(t, err)
			require.True(t, ok)
			return payload
		}
		post := vendorSource(t, f, receiver, "mailgun")
		vendorRotate(t, f, "mailgun")
		then := strconv.FormatInt(time.Now().Add(-vendorAge).Unix(), 10)
		body := fmt.Sprintf(`{"signature": {"timestamp": %q, "token": "abc", "signature": "%x"}, "event-data": {"event":  "delivered"}}`,
			then, signing.MAC([]byte(vendorSecret), then+"abc", nil))
		sent := verified(vendorSecret, []byte(body))
		post(http.Header{"Content-Type": {"application/json"}}, body).Is(http.StatusOK)

		forwarded := verified(vendorNewSecret, receiver.Next().Body)
		require.Equal(t, sent.EventData, forwarded.EventData)
		require.Greater(t, forwarded.Signature.TimeStamp, then)
	})
}

func TestSendGridsLibraryAcceptsWhatListenSignsAndWaybillTakes(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		signer, _ := provider.Find("sendgrid")
		local, err := signer.LocalFromSeed([]byte("seed"))
		require.NoError(t, err)
		const body = `[{"event": "delivered"}]` + "\r\n"
		sent := &provider.Outgoing{URL: &url.URL{}, Header: http.Header{}, Body: []byte(body)}
		require.NoError(t, local.Sign(sent))

		key, err := eventwebhook.ConvertPublicKeyBase64ToECDSA(local.PublicKey)
		require.NoError(t, err)
		ok, err := eventwebhook.VerifySignature(key, sent.Body,
			sent.Header.Get(eventwebhook.VerificationHTTPHeader), sent.Header.Get(eventwebhook.TimestampHTTPHeader))
		require.NoError(t, err)
		require.True(t, ok)

		_, err = f.PutSource(t.Context(), "mail", waybill.SourceOptions{Provider: "sendgrid", Secret: local.PublicKey})
		require.NoError(t, err)
		api := f.Serve()
		api.Send("POST /in/mail", sent.Header, strings.NewReader(strings.TrimSpace(body))).Is(http.StatusUnauthorized)
		api.Send("POST /in/mail", sent.Header, strings.NewReader(body)).Is(http.StatusOK, `"duplicate":false`)
	})
}
