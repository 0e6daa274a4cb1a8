package provider

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

const (
	twilioURL  = "https://mycompany.com/myapp.php"
	twilioForm = "CallSid=CA1234567890ABCDE&Digits=1234&From=%2B14158675309&To=%2B18005551212&Caller=%2B14158675309"
	twilioJSON = `{"property": "value", "boolean": true}`
	twilioHash = "bodySHA256=0a1ff7634d9ab3b95db5c9a2dfe9416e41502b283a80c7cf19632632f96e6620"

	sendgridKey  = "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE83T4O/n84iotIvIW4mdBgQ/7dAfSmpqIM8kF9mN1flpVKS3GRqe62gw+2fNNRaINXvVpiglSI8eNEc6wEA3F+g=="
	sendgridBody = `[{"email":"hello@world.com","event":"dropped","reason":"Bounced Address",` +
		`"sg_event_id":"ZHJvcC0xMDk5NDkxOS1MUnpYbF9OSFN0T0doUTRrb2ZTbV9BLTA",` +
		`"sg_message_id":"LRzXl_NHStOGhQ4kofSm_A.filterdrecv-p3mdw1-756b745b58-kmzbl-18-5F5FC76C-9.0",` +
		`"smtp-id":"<LRzXl_NHStOGhQ4kofSm_A@ismtpd0039p1iad1.sendgrid.net>","timestamp":1600112492}]` + "\r\n"

	paddleBody = `{"data":{"id":"pri_01hsdn96k2hxjzsq5yerecdj9j","name":null,"status":"active","quantity":{"maximum":999999,"minimum":1},` +
		`"tax_mode":"account_setting","product_id":"pro_01hsdn8qp7yydry3x1yeg6a9rv","unit_price":{"amount":"1000","currency_code":"USD"},` +
		`"custom_data":null,"description":"testing","import_meta":null,"trial_period":null,"billing_cycle":{"interval":"month","frequency":1},` +
		`"unit_price_overrides":[]},"event_id":"evt_01hsdn97563968dy0szkmgjwh3","event_type":"price.created",` +
		`"occurred_at":"2024-03-20T10:07:35.590857Z","notification_id":"ntf_01hsdn977e920kbgzt6r6c9rqc"}`

	squareBody = `{"merchant_id":"MLEFBHHSJGVHD","type":"webhooks.test_notification","event_id":"ac3ac95b-f97d-458c-a6e6-18981597e05f",` +
		`"created_at":"2022-07-13T20:30:59.037339943Z","data":{"type":"webhooks","id":"bc368e64-01aa-407e-b46e-3231809b1129"}}`

	hubspotBody = `[{"eventId":531833541,"subscriptionId":3923621,"portalId":48807704,"appId":16111050,"occurredAt":1752613920733,` +
		`"subscriptionType":"contact.creation","attemptNumber":0,"objectId":138017612137,"changeFlag":"CREATED","changeSource":"CRM_UI",` +
		`"sourceId":"userId:76023669"}]`

	svixPublicKey = "whpk_1SiA4o9hyqTCpIqC5V9HUakiiaeACeqfZTInDBbOir4="
)

var seed = bytes.Repeat([]byte{0xff}, 32)

func incoming(address, body string, pairs ...string) Incoming {
	address, query, _ := strings.Cut(address, "?")
	return Incoming{URL: address, Query: query, Body: []byte(body), Header: headers(pairs...)}
}

func outgoing(t testing.TB, address, body string, pairs ...string) *Outgoing {
	u, err := url.Parse(address)
	require.NoError(t, err)
	return &Outgoing{URL: u, Body: []byte(body), Header: headers(pairs...)}
}

func (o *Outgoing) received() Incoming {
	in := incoming(o.address(), string(o.Body))
	in.Header = o.Header
	return in
}

func hexMAC(secret, signed string) string {
	return fmt.Sprintf("%x", signing.MAC([]byte(secret), signed, nil))
}

// The vectors are from the tests of the vendors' libraries, but for HubSpot's and Atlassian's, which are from their documentation.
func TestVendorsVectorsVerifyAndAreLabelled(t *testing.T) {
	twilioRequest := func(address, body, signature string) Incoming {
		return incoming(address, body, "Content-Type", formType, twilioHeader, signature)
	}
	const query = "?foo=1&bar=2"
	ed25519Request := incoming("", `{"test": 2432232314}`, "webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp", "1614265330",
		"webhook-signature", "v1,AAAA v1a,! v1a,hnO3f9T8Ytu9HwrXslvumlUpqtNVqkhqw/enGzPCXe5BdqzCInXqYXFymVJaA7AZdpXwVLPo3mNl8EM+m7TBAg==")
	sendgridRequest := incoming("", sendgridBody, sendgridTimestamp, "1600112502",
		sendgridSignature, "MEUCIGHQVtGj+Y3LkG9fLcxf3qfI10QysgDWmMOVmxG0u6ZUAiEAyBiXDWzM+uOe5W0JuG+luQAbPIqHh89M15TluLtEZtM=")
	pem := "-----BEGIN PUBLIC KEY-----\r\n" + sendgridKey[:64] + "\n" + sendgridKey[64:] + "\n-----END PUBLIC KEY-----\n"

	for i, v := range []struct {
		provider, secret string
		in               Incoming
		want             Labels
	}{
		{"twilio", "12345", twilioRequest(twilioURL+query, twilioForm, "RSOYDt4T1cUTdK1PDd93/VVr8B8="), Labels{}},
		{"twilio", "12345", twilioRequest("http://mycompany.com:1234/myapp.php"+query, twilioForm, "RSOYDt4T1cUTdK1PDd93/VVr8B8="), Labels{}},
		{"twilio", "12345", twilioRequest(twilioURL+query, twilioForm, "kvajT1Ptam85bY51eRf/AJRuM3w="), Labels{}}, // With :443.
		{"twilio", "12345", twilioRequest(twilioURL+query, "Sid=CA123&SidAccount=AC123&Digits=5678&Digits=1234&Digits=1234",
			"IK+Dwps556ElfBT0I3Rgjkr1wJU="), Labels{}},
		{"twilio", "12345", twilioRequest(twilioURL+query+"&"+twilioHash, twilioJSON, "a9nBmqA0ju/hNViExpshrM61xv4="), Labels{}},
		{"sendgrid", sendgridKey, sendgridRequest, Labels{DeliveryID: digestID([]byte(sendgridBody))}},
		{"sendgrid", pem, sendgridRequest, Labels{DeliveryID: digestID([]byte(sendgridBody))}},
		{"paddle", "pdl_ntfset_01hsdn8d43dt7mezr1ef2jtbaw_hKkRiCGyyRhbFwIUuqiTBgI7gnWoV0Gr",
			incoming("", paddleBody, "Paddle-Signature", "ts=1710929255;h1=6c05ef8fa83c44d751be6d259ec955ce5638e2c54095bf128e408e2fce1589c8"),
			Labels{Type: "price.created", DeliveryID: "evt_01hsdn97563968dy0szkmgjwh3"}},
		{"square", "Ibxx_5AKakO-3qeNVR61Dw", incoming("https://webhook.site/679a4f3a-dcfa-49ee-bac5-9d0edad886b9", squareBody,
			"x-square-hmacsha256-signature", "GF4YkrJgGBDZ9NIYbNXBnMzqb2HoL4RW/S6vkZ9/2N4="),
			Labels{Type: "webhooks.test_notification", DeliveryID: "ac3ac95b-f97d-458c-a6e6-18981597e05f"}},
		{"hubspot", "cfc68c0b-4b4e-4ef8-b764-95350e4ea479", incoming("https://webhook.site/335453f5-94b3-49d9-b684-a55354d4b8df", hubspotBody,
			"X-HubSpot-Signature-v3", "gbj1XPRvUt0noT7i7fXfTzOD4sLzQmf0VT28ZYq0EYg=", "X-HubSpot-Request-Timestamp", "1752613922216"), Labels{}},
		{"bitbucket", "It's a Secret to Everybody", incoming("", "Hello World!", "X-Event-Key", "repo:push", "X-Request-UUID", "1", "X-Request-Id", "2",
			"X-Hub-Signature", "sha256=a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9"), Labels{Type: "repo:push", DeliveryID: "1"}},
		{"standard-webhooks", svixPublicKey, ed25519Request, Labels{DeliveryID: "msg_p5jXN8AQM9LWM0D4loKWxJek"}},
		{"svix", `"` + svixPublicKey + `"`, ed25519Request, Labels{DeliveryID: "msg_p5jXN8AQM9LWM0D4loKWxJek"}},
	} {
		t.Run(fmt.Sprint(i, v.provider), func(t *testing.T) {
			p := providers[v.provider].With(Options{Tolerance: forever})
			if p.CheckSecret != nil {
				require.NoError(t, p.CheckSecret(v.secret))
			}
			require.NoError(t, p.VerifyIncoming(v.in, v.secret))
			labels, err := p.Describe(v.in.Header, v.in.Body, Paths{})
			require.NoError(t, err)
			require.Equal(t, v.want, labels)

			changed := v.in
			changed.Body = append(bytes.Clone(v.in.Body), '1')
			require.ErrorContains(t, p.VerifyIncoming(changed, v.secret), "does not match")
			changed = v.in
			changed.URL += "/"
			require.Equal(t, p.SignsURL, p.VerifyIncoming(changed, v.secret) != nil)
			if p = providers[v.provider]; p.tolerance != 0 {
				require.ErrorContains(t, p.VerifyIncoming(v.in, v.secret), "is not within")
			}
		})
	}
}

// anyBody suits every provider, also those that have their proof in it.
const anyBody = `{"webhookTimestamp": 1, "signature": {"timestamp": "1", "token": "t", "signature": ""}, "value": [{"clientState": ""}]}`

func TestEveryProviderVerifiesWhatItsStandInSignsAndNothingElse(t *testing.T) {
	for name, p := range providers {
		if name == "hmac" {
			p = p.With(Options{Custom: timedHMAC})
		}
		local, err := p.LocalFromSeed(seed)
		require.NoError(t, err, name)
		other, err := p.LocalFromSeed(make([]byte, 32))
		require.NoError(t, err, name)
		key, otherKey := nonEmpty(local.Secret, local.PublicKey)[0], nonEmpty(other.Secret, other.PublicKey)[0]
		if p.CheckSecret != nil {
			require.NoError(t, p.CheckSecret(key), name)
		}

		body := []byte(anyBody)
		o := outgoing(t, "http://localhost:3000/a%20b?c=d%40e", "", "Webhook-Id", "1")
		o.Body = body
		require.NoError(t, local.Sign(o), name)
		require.Equal(t, anyBody, string(body), "%s wrote to the stored bytes", name)
		require.Equal(t, name == "linear" || name == "mailgun" || name == "microsoft-graph", string(o.Body) != anyBody, name)
		require.NoError(t, p.VerifyIncoming(o.received(), key), name)
		require.NoError(t, p.VerifyIncoming(o.received(), otherKey, key), name)
		if !p.Open {
			err := p.VerifyIncoming(o.received(), otherKey)
			require.ErrorContains(t, err, "does not match", name)
			require.NotContains(t, err.Error(), otherKey, name)
			require.Error(t, p.VerifyIncoming(incoming(o.address(), anyBody), key), name)
		}
	}
}

func TestPublicKeyIsNeverTheKeyOfAnHMAC(t *testing.T) {
	key, err := signing.StandardKey(svixPublicKey)
	require.NoError(t, err, "it can be read as base64")
	at := unix(0)
	header := headers("Webhook-Id", "1", "Webhook-Timestamp", at, "Webhook-Signature", signing.Standard(key, "1", at, nil))
	require.ErrorContains(t, standard.Verify(header, nil, svixPublicKey), "no v1a signature")

	require.ErrorContains(t, standard.Sign(header, nil, svixPublicKey), "cannot sign")
	require.NoError(t, standard.Sign(header, nil, rightSecret, svixPublicKey))
	require.Len(t, strings.Fields(header.Get("Webhook-Signature")), 1)
}

func TestSecretOfTheWrongKindIsNamedAsThat(t *testing.T) {
	private := signing.NewPrivateKey()
	for want, c := range map[string][2]string{
		"sender's private key": {"svix", private}, "base64 of 32 bytes": {"svix", "whpk_AAAA"}, "cannot sign": {"none", svixPublicKey},
		"32-byte seed": {"none", "whsk_AAAA"}, "64 hex digits": {"discord", sendgridKey}, "not an API key": {"sendgrid", "SG.abc"},
	} {
		require.ErrorContains(t, providers[c[0]].CheckSecret(c[1]), want)
	}
	for want, c := range map[string][2]string{
		"give its private key": {"svix", svixPublicKey}, "whsk_$(": {"discord", strings.Repeat("ab", 32)}, "PKCS #8": {"sendgrid", sendgridKey},
		"padded base64": {"svix", "pass word"},
	} {
		_, err := providers[c[0]].LocalFromSecret(c[1])
		require.ErrorContains(t, err, want)
	}
}

func TestStandInSignsWithTheKindsOfKeyThatTheSenderUsed(t *testing.T) {
	local, err := svix.LocalFromSeed(seed)
	require.NoError(t, err)
	for kept, want := range map[string][2]bool{"": {true, false}, "v1,a": {true, false}, "v1a,a": {false, true}, "v1a,a v1,a": {true, true}} {
		o := outgoing(t, "", "{}", "Svix-Id", "1", "Svix-Timestamp", "1", "Svix-Signature", kept)
		require.NoError(t, local.Sign(o))
		require.Equal(t, want, [2]bool{svix.Verify(o.Header, o.Body, local.Secret) == nil, svix.Verify(o.Header, o.Body, local.PublicKey) == nil}, kept)
	}
}

func TestTwilioLeavesNoBodyUnsigned(t *testing.T) {
	o := outgoing(t, twilioURL, "")
	require.NoError(t, twilio.SignOutgoing(o, "s"))
	in := o.received()
	for body, want := range map[string]string{
		twilioJSON: "does not match", "a=%": "not a well-formed form", strings.Repeat("&", 1000): "the limit is 1000",
	} {
		in.Body = []byte(body)
		require.ErrorContains(t, twilio.VerifyIncoming(in, "s"), want)
	}

	o = outgoing(t, twilioURL, twilioJSON, "Content-Type", jsonType)
	require.NoError(t, twilio.SignOutgoing(o, "12345"))
	require.Equal(t, twilioHash+" y77kIzt2vzLz71DgmJGsen2scGs=", o.URL.RawQuery+" "+o.Header.Get(twilioHeader), "Twilio's own vector")
}

func TestTwiliosTypeIsItsEventOrAStatus(t *testing.T) {
	for body, want := range map[string]string{
		"EventType=onMessageAdded&SmsStatus=x": "onMessageAdded", "SmsStatus=sent&MessageStatus=delivered": "message.delivered",
		"SmsStatus=received": "message.received", "CallStatus=ringing": "call.ringing", "CallStatus=%00": "", "a=b": "",
	} {
		labels, err := twilio.Describe(headers("Content-Type", formType, "I-Twilio-Idempotency-Token", "1"), []byte(body), Paths{})
		require.NoError(t, err)
		require.Equal(t, Labels{Type: want, DeliveryID: "1"}, labels)
	}
}

func TestHubSpotsOlderSignaturesAreMadeAnewAndNeverKept(t *testing.T) {
	const secret = "yyyyyyyy-yyyy-yyyy-yyyy-yyyyyyyyyyyy"
	const batch = `[{"eventId":1,"subscriptionId":12345,"portalId":62515,"occurredAt":1564113600000,"subscriptionType":"contact.creation",` +
		`"attemptNumber":0,"objectId":123,"changeSource":"CRM","changeFlag":"NEW","appId":54321}]`
	for version, v := range map[string][2]string{ // From the tests of HubSpot's library.
		"v1": {batch, "232db2615f3d666fe21a8ec971ac7b5402d33b9a925784df3ca654d05f4817de"},
		"v2": {`{"example_field":"example_value"}`, "9569219f8ba981ffa6f6f16aa0f48637d35d728c7e4d93d0d52efaa512af7900"},
	} {
		o := outgoing(t, "https://www.example.com/webhook_uri", v[0], "X-HubSpot-Signature-Version", version)
		require.NoError(t, hubspot.SignOutgoing(o, secret))
		require.Equal(t, v[1], o.Header.Get("X-HubSpot-Signature"))
		require.Empty(t, hubspot.KeepHeaders(o.Header).Get("X-HubSpot-Signature"))
		o.Header.Del(hubspotFormat.Header)
		require.ErrorContains(t, hubspot.VerifyIncoming(o.received(), secret), "is missing")
	}

	o := outgoing(t, "https://a.test/?to=a@b%20c", "[]")
	require.NoError(t, hubspotFormat.signHMAC(o, []string{secret}))
	in := o.received()
	in.Query = "to=a%40b%20c"
	require.NoError(t, hubspot.VerifyIncoming(in, secret), "only some escapes are undone")
}

func TestGiteaSignsAFormsPayloadAndRenewsEachOfItsSignatures(t *testing.T) {
	const payload = `{"a": "b&c"}`
	form, right := url.Values{"payload": {payload}}.Encode(), hexMAC("s", payload)
	require.NoError(t, gitea.VerifyIncoming(incoming("", payload, "X-Gitea-Signature", right), "s"))
	require.NoError(t, gitea.VerifyIncoming(incoming("", form, "Content-Type", formType, "X-Gitea-Signature", right), "s"))
	require.ErrorContains(t, gitea.VerifyIncoming(incoming("", form+"&payload=1", "Content-Type", formType, "X-Gitea-Signature", right), "s"), "more fields")

	o := outgoing(t, "", form, "Content-Type", formType, "X-Gogs-Signature", "stale", "X-Hub-Signature-256", "stale")
	require.NoError(t, gitea.SignOutgoing(o, "s"))
	require.Equal(t, headers("Content-Type", formType, "X-Gitea-Signature", right, "X-Gogs-Signature", right, "X-Hub-Signature-256", "sha256="+right), o.Header)
	require.Equal(t, form, string(o.Body))
}

func TestLinearsTimeIsInItsBodyAndIsRenewedThere(t *testing.T) {
	verify := func(body string) error {
		return linear.VerifyIncoming(incoming("", body, "Linear-Signature", hexMAC("s", body)), "s")
	}
	const shape = `{"data": {"webhookTimestamp": 7}, "webhookTimestamp": %s }`
	require.NoError(t, verify(fmt.Sprintf(shape, unix(-4*time.Minute)+"000")))
	require.NoError(t, verify("{}"))
	old := fmt.Sprintf(shape, unix(-6*time.Minute)+"000")
	require.ErrorContains(t, verify(old), "the time in the webhookTimestamp field is not within 5m")

	o := outgoing(t, "", old, "Linear-Timestamp", "1")
	require.NoError(t, linear.SignOutgoing(o, "s"))
	require.Equal(t, fmt.Sprintf(shape, o.Header.Get("Linear-Timestamp")), string(o.Body))
	require.NoError(t, linear.VerifyIncoming(o.received(), "s"))
}

func TestMailgunsProofIsReadAndRenewedInEachKindOfBody(t *testing.T) {
	part := func(name, value string) string {
		return "--B\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\n" + value + "\r\n"
	}
	for contentType, shape := range map[string]string{
		jsonType: `{"event-data": {"token": "x"}, "signature": {"timestamp": "TIME", "token": "abc", "signature": "SUM"}}`,
		"":       `{"signature": {"signature": "SUM", "token": "abc", "timestamp": TIME}}`,
		formType: "body-plain=token%3Dx&signature=SUM&token=abc&timestamp=TIME",
		"multipart/form-data; boundary=B": part(`"token"; filename="a"`, "x") + part("body-plain", "name=token\r\n\r\nx") +
			part(`"timestamp"`, "TIME") + part(`"token"`, "abc") + part(`"signature"`, "SUM") + "--B--\r\n",
	} {
		signed := func(at string) Incoming {
			return incoming("", strings.NewReplacer("TIME", at, "SUM", hexMAC("s", at+"abc")).Replace(shape), "Content-Type", contentType)
		}
		in := signed(unix(-8 * time.Hour))
		require.NoError(t, mailgun.VerifyIncoming(in, "s"), contentType)
		require.ErrorContains(t, mailgun.VerifyIncoming(in, "other"), "does not match")
		require.ErrorContains(t, mailgun.VerifyIncoming(signed(unix(-25*time.Hour)), "s"), "not within")
		labels, err := mailgun.Describe(in.Header, in.Body, Paths{})
		require.NoError(t, err)
		require.Equal(t, "abc", labels.DeliveryID)

		o := outgoing(t, "", string(in.Body), "Content-Type", contentType)
		require.NoError(t, mailgun.SignOutgoing(o, "s"))
		proof, err := readMailgun(o.request())
		require.NoError(t, err)
		require.Equal(t, string(signed(proof.timestamp.value).Body), string(o.Body))
		require.NoError(t, mailgun.With(Options{Tolerance: time.Minute}).VerifyIncoming(o.received(), "s"))
	}

	at := unix(0)
	ofSubaccount := fmt.Sprintf(`{"signature": {"timestamp": %q, "token": "a", "signature": "00", "parent-signature": %q}}`, at, hexMAC("s", at+"a"))
	require.NoError(t, mailgun.Verify(nil, []byte(ofSubaccount), "s"))
	require.ErrorContains(t, mailgun.Sign(http.Header{}, []byte("{}"), "s"), "is missing from the body")
}

func TestGraphNeedsTheSecretInEveryNotificationAndIsSignedWithThePresentOne(t *testing.T) {
	const shape = `{"value": [{"clientState": %q, "id": "s"},` + "\n" + `{"clientState":%q}]}`
	verify := func(body string) error { return graph.Verify(nil, []byte(body), `s"`, "old") }
	require.NoError(t, verify(fmt.Sprintf(shape, `s"`, "old")))
	require.ErrorContains(t, verify(fmt.Sprintf(shape, `s"`, "s")), "does not match")
	require.ErrorContains(t, verify(`{"value": [{"clientState": "old"}, {}]}`), "is missing")
	for _, body := range []string{"", "{}", `{"value": []}`, `{"value": {"a": {"clientState": "old"}}}`} {
		require.ErrorIs(t, verify(body), errNoNotifications)
	}

	o := outgoing(t, "", fmt.Sprintf(shape, `s"`, "old"))
	require.NoError(t, graph.SignOutgoing(o, `s"`, "old"))
	require.Equal(t, fmt.Sprintf(shape, `s"`, `s"`), string(o.Body))
}

func TestZoomsAnswerIsMadeOnlyWithTheSecretThatSignedTheRequest(t *testing.T) {
	const body = `{"event": "endpoint.url_validation", "payload": {"plainToken": "qgg8vlvZRS6UYooatFL8Aw"}}`
	at := unix(0)
	in := incoming("", body, "x-zm-request-timestamp", at, "x-zm-signature", "v0="+hexMAC("old", "v0:"+at+":"+body))
	reply, err := zoom.Reply(in, "new", "old")
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"plainToken": "qgg8vlvZRS6UYooatFL8Aw", "encryptedToken": %q}`, hexMAC("old", "qgg8vlvZRS6UYooatFL8Aw")), string(reply.Body))

	reply, err = zoom.Reply(in, "new")
	require.NoError(t, err)
	require.Empty(t, reply.Body)
	require.False(t, reply.Unsigned)
}

func TestProxysRequestIDIsNotTakenForBitbuckets(t *testing.T) {
	require.Equal(t, "1", AnyHeaderID(headers("X-Request-Id", "proxy's", "X-GitHub-Delivery", "1")))
}

func TestPublicKeyUnderWhichAnybodyCanSignIsRefused(t *testing.T) {
	require.Error(t, discord.CheckSecret(strings.Repeat("0", 64)))
	require.Error(t, standard.CheckSecret("whpk_"+strings.Repeat("A", 43)))
}

func TestWebhookThatGiteaSendsByGetIsRefused(t *testing.T) {
	_, err := gitea.ReplyToGet(incoming("", "", "X-Gitea-Signature", "00"))
	require.ErrorContains(t, err, "choose that method in Gitea")
}
