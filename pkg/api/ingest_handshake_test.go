package api_test

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func hexMAC(secret, signed string) string {
	return fmt.Sprintf("%x", signing.MAC([]byte(secret), signed, nil))
}

func claimedTypes(api *fixture.API, queue string) string {
	return gjson.Get(claimAll(api, queue), "deliveries.#.event.type").Raw
}

func requireEchoed(t *testing.T, answer fixture.Answer, challenge string) {
	t.Helper()
	require.Equal(t, challenge, answer.Is(http.StatusOK).Body)
	require.Equal(t, "text/plain; charset=utf-8", answer.Header.Get("Content-Type"))
	require.Equal(t, "nosniff", answer.Header.Get("X-Content-Type-Options"))
}

func TestMetasChallengeIsEchoedOnlyForItsVerifyToken(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		check := func(token, challenge string) fixture.Answer {
			query := url.Values{"hub.mode": {"subscribe"}, "hub.verify_token": {token}, "hub.challenge": {challenge}}
			return api.Send("GET /in/meta?"+query.Encode(), nil, nil)
		}
		api.Call("PUT /v1/sources/meta", `{"provider": "meta", "secret": "app"}`).Is(http.StatusOK)
		check("", "1").Is(http.StatusUnauthorized, "has no verify_token")
		put := api.Call("PUT /v1/sources/meta", `{"provider": "meta", "verify_token": " 'a+b c' "}`).Is(http.StatusOK)
		require.NotContains(t, put.Body, "token")
		api.Call("PUT /v1/sources/meta", `{"provider": "meta"}`).Is(http.StatusOK)

		requireEchoed(t, check("a+b c", "<script>1</script>"), "<script>1</script>")
		check("app", "1").Is(http.StatusUnauthorized, "is not the source's verify_token")
		check("a+b c", "").Is(http.StatusBadRequest, "empty or missing")
		check("a+b c", strings.Repeat("1", 2049)).Is(http.StatusBadRequest, "the limit is 2048")
		api.Send("GET /in/meta", nil, nil).Is(http.StatusOK, "Nothing was stored")

		const body = `{"object": "page", "entry": [{"time": 1}]}`
		header := http.Header{"X-Hub-Signature-256": {"sha256=" + hexMAC("app", body)}}
		api.Send("POST /in/meta", header, strings.NewReader(body)).Is(http.StatusOK, `"duplicate":false`)
		api.Send("POST /in/meta", header, strings.NewReader(body)).Is(http.StatusOK, `"duplicate":true`)
		require.Equal(t, `["page"]`, claimedTypes(api, "meta"))

		api.Call("PUT /v1/sources/meta", `{"provider": "github"}`).Is(http.StatusOK)
		check("a+b c", "1").Is(http.StatusOK, "Nothing was stored")
	})
}

func TestZoomsTokenIsSignedOnlyForARequestThatIsSigned(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/sources/zoom", `{"provider": "zoom", "secret": "right"}`).Is(http.StatusOK)
	now := strconv.FormatInt(time.Now().Unix(), 10)
	post := func(secret, body string) fixture.Answer {
		header := http.Header{"X-Zm-Request-Timestamp": {now}, "X-Zm-Signature": {"v0=" + hexMAC(secret, "v0:"+now+":"+body)}}
		return api.Send("POST /in/zoom", header, strings.NewReader(body))
	}
	const handshake = `{"event": "endpoint.url_validation", "payload": {"plainToken": %q}}`
	require.NotContains(t, post("wrong", fmt.Sprintf(handshake, "abc")).Is(http.StatusUnauthorized).Body, hexMAC("right", "abc"))
	post("wrong", fmt.Sprintf(handshake, "")).Is(http.StatusUnauthorized)
	post("right", fmt.Sprintf(handshake, "")).Is(http.StatusBadRequest, "plainToken is empty")
	answer := post("right", fmt.Sprintf(handshake, "abc")).Is(http.StatusOK)
	require.Equal(t, "abc "+hexMAC("right", "abc"), answer.Field("plainToken")+" "+answer.Field("encryptedToken"))

	post("right", `{"event": "meeting.started", "event_ts": 1}`).Is(http.StatusOK, `"duplicate":false`)
	require.Equal(t, `["meeting.started"]`, claimedTypes(api, "zoom"))
}

func TestDiscordsPingsAreAnsweredAndItsInteractionsPutOff(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	api.Call("PUT /v1/sources/discord", fmt.Sprintf(`{"provider": "discord", "secret": " '%x' "}`, public)).Is(http.StatusOK)
	post := func(signed, body string) fixture.Answer {
		now := strconv.FormatInt(time.Now().Unix(), 10)
		header := http.Header{"X-Signature-Timestamp": {now}, "X-Signature-Ed25519": {fmt.Sprintf("%x", ed25519.Sign(private, []byte(now+signed)))}}
		return api.Send("POST /in/discord", header, strings.NewReader(body))
	}
	for _, c := range []struct {
		body   string
		status int
		answer string
	}{
		{`{"type": 1, "id": "1"}`, http.StatusOK, `{"type":1}`},
		{`{"type": 0, "version": 1}`, http.StatusNoContent, ""},
		{`{"type": 1, "event": {"type": "ENTITLEMENT_CREATE"}}`, http.StatusNoContent, ""},
		{`{"type": 2, "id": "2"}`, http.StatusOK, `{"type":5}`},
		{`{"type": 3, "id": "3"}`, http.StatusOK, `{"type":6}`},
	} {
		post("another body", c.body).Is(http.StatusUnauthorized, "does not match")
		for range 2 {
			answer := post(c.body, c.body).Is(c.status)
			require.Equal(t, c.answer, answer.Body)
			require.Equal(t, "application/json", answer.Header.Get("Content-Type"))
		}
	}
	require.Equal(t, `["ENTITLEMENT_CREATE","application_command","message_component"]`, claimedTypes(api, "discord"))
}

func TestGraphsNotificationIsStoredAndForwardedAsItCame(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		api := f.Serve()
		api.Call("PUT /v1/sources/graph", fmt.Sprintf(
			`{"provider": "microsoft-graph", "secret": "hunter2", "url": %q}`, receiver.URL)).Is(http.StatusOK)
		const token = "Validation: Testing client application reachability <é> Request-Id: 1"
		requireEchoed(t, api.Send("POST /in/graph?validationToken="+url.QueryEscape(token), nil, nil), token)
		api.Send("POST /in/graph?validationToken=%1B%5B2J", nil, nil).Is(http.StatusBadRequest, "control character")
		api.Send("POST /in/graph?validationToken=%FF", nil, nil).Is(http.StatusBadRequest, "not valid UTF-8")

		const body = `{"value": [{"changeType": "created", "clientState": "hunter2"}]}`
		api.Send("POST /in/graph", nil, strings.NewReader(strings.Replace(body, "2", "3", 1))).Is(http.StatusUnauthorized)
		id := api.Send("POST /in/graph", nil, strings.NewReader(body)).Is(http.StatusOK).Field("id")
		require.Equal(t, body, api.Call("GET /v1/events/"+id+"/payload", "").Is(http.StatusOK).Body)
		require.Equal(t, body, string(receiver.Next().Body))
		require.Equal(t, 1, f.DB.Count(t, "waybill_events"))
	})
}

func TestMailgunsStoredSignatureBringsInNoOtherBody(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/sources/mail", `{"provider": "mailgun", "secret": "key"}`).Is(http.StatusOK)
	now := strconv.FormatInt(time.Now().Unix(), 10)
	post := func(event string) fixture.Answer {
		return api.Send("POST /in/mail", nil, strings.NewReader(fmt.Sprintf(
			`{"signature": {"timestamp": %q, "token": "t", "signature": %q}, "event-data": {"id": %[3]q, "event": %[3]q}}`, now, hexMAC("key", now+"t"), event)))
	}
	post("delivered").Is(http.StatusOK, `"duplicate":false`)
	post("complained").Is(http.StatusOK, `"duplicate":true`)
	require.Equal(t, `["delivered"]`, claimedTypes(api, "mail"))
}

func TestSenderThatWaitsForABasicChallengeGetsOne(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/sources/ci", `{"provider": "token", "secret": "open sesame", "custom": {"username": " Aladdin "}}`).
		Is(http.StatusOK, `"username":"Aladdin"`)
	refusal := api.Send("POST /in/ci", nil, strings.NewReader("{}")).Is(http.StatusUnauthorized)
	require.Equal(t, `Basic realm="ci"`, refusal.Header.Get("WWW-Authenticate"))
	api.Send("POST /in/ci", http.Header{"Authorization": {"Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ=="}}, strings.NewReader("{}")).Is(http.StatusOK)
	require.NotContains(t, claimAll(api, "ci"), "QWxh")
}
