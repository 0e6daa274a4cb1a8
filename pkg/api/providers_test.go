package api_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

const formType = "application/x-www-form-urlencoded"

// claimAll returns what a queue has, as text.
func claimAll(api *fixture.API, queue string) string {
	return api.Call("POST /v1/queues/"+queue+"/claim", `{"max": 100}`).Is(http.StatusOK).Body
}

func TestFormGivesTheSameEventAsJSONAndKeepsItsBytes(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		api.PutGitHub(`, "subject_paths": ["repository.id"], "type_suffix_path": "action"`).Is(http.StatusOK)
		post := func(contentType, body string) string {
			header := fixture.GitHubHeaders("issues", "", []byte(body))
			header.Set("Content-Type", contentType)
			return api.Send("POST /in/github", header, strings.NewReader(body)).Is(http.StatusOK).Field("id")
		}
		const payload = `{"action": "opened", "repository": {"id": 7}, "title": "é + 100% &payload=1&"}`
		form := url.Values{"payload": {payload}}.Encode()
		for _, request := range [][2]string{
			{"application/json", payload}, {formType, form}, {formType + "; charset=UTF-8", "a=b&" + form},
			{formType, payload},
		} {
			route := "GET /v1/events/" + post(request[0], request[1])
			api.Call(route, "").Is(http.StatusOK, `"type":"issues.opened"`, `"subject":"7"`, `"payload":`+payload+"}")
			api.Call(route+"?format=base64", "").
				Is(http.StatusOK, base64.StdEncoding.EncodeToString([]byte(request[1])))
			require.Equal(t, request[1], api.Call(route+"/payload", "").Body)
		}
		for _, request := range [][2]string{
			{"text/plain", form}, {formType, "payload=not+JSON"}, {formType, "payload=%"}, {formType, "a=1"},
		} {
			api.Call("GET /v1/events/"+post(request[0], request[1]), "").
				Is(http.StatusOK, `"type":"issues"`, `"payload_base64"`)
		}
	})
}

func TestSlackGetsTheAnswersThatItNeeds(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		api.Call("PUT /v1/sources/slack", `{"provider": "slack", "secret": "right"}`).Is(http.StatusOK)
		slack, _ := provider.Find("slack")
		post := func(secret, contentType, body string) fixture.Answer {
			header := http.Header{"Content-Type": {contentType}}
			require.NoError(t, slack.Sign(header, []byte(body), secret))
			return api.Send("POST /in/slack", header, strings.NewReader(body))
		}
		const handshake = `{"type": "url_verification", "challenge": "a\"b"}`
		post("wrong", "application/json", handshake).Is(http.StatusUnauthorized)
		require.JSONEq(t, `{"challenge": "a\"b"}`, post("right", "application/json", handshake).Is(http.StatusOK).Body)
		post("right", "application/json", strings.Replace(handshake, `"a`, `"`+strings.Repeat("a", 2048), 1)).
			Is(http.StatusBadRequest, "the limit is 2048")
		require.Empty(t, post("wrong", formType, "ssl_check=1&token=x").Is(http.StatusOK).Body)
		post("wrong", formType, "command=%2Fa").Is(http.StatusUnauthorized)
		require.JSONEq(t, `{"deliveries": []}`, claimAll(api, "slack"))

		const event = `{"type": "event_callback", "event_id": "Ev1", ` +
			`"event": {"type": "message", "text": "&ssl_check=1&command=x&"}}`
		post("right", formType, event).Is(http.StatusOK, `"duplicate":false`)
		post("right", "application/json", event).Is(http.StatusOK, `"duplicate":true`)
		post("right", "application/json", `{"type": "app_rate_limited"}`).Is(http.StatusOK)
		for _, form := range []string{
			"command=%2Fa&text=ssl_check%3D1", url.Values{"payload": {`{"type": "block_actions"}`}}.Encode(),
		} {
			require.Empty(t, post("right", formType, form).Is(http.StatusOK).Body, "Slack would show it to the user")
		}
		var claimed struct{ Deliveries []fixture.Claimed }
		require.NoError(t, json.Unmarshal([]byte(claimAll(api, "slack")), &claimed))
		var types []string
		for _, delivery := range claimed.Deliveries {
			types = append(types, delivery.Event.Type)
		}
		require.Equal(t, []string{"message", "app_rate_limited", "slash_command", "block_actions"}, types)
	})
}

func TestTokensAreNeitherStoredNorShown(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		header := http.Header{
			"X-Gitlab-Token": {"hunter2"}, "Authorization": {"Bearer hunter2"}, "X-Key": {"hunter2"},
			"X-Gitlab-Event": {"Push Hook"}, "Idempotency-Key": {"k"},
		}
		const labels = `"id_header": "Idempotency-Key", "type_header": "X-Gitlab-Event"`
		for name, options := range map[string]string{
			"gitlab": `"provider": "gitlab", "secret": "hunter2"`,
			"bearer": `"provider": "token", "secret": "hunter2", "custom": {` + labels + `}`,
			"key":    `"provider": "token", "secret": "hunter2", "custom": {"header": "X-Key", ` + labels + `}`,
			"open":   `"provider": "none", "custom": {` + labels + `}`,
		} {
			require.NotContains(t, api.Call("PUT /v1/sources/"+name, "{"+options+"}").Is(http.StatusOK).Body, "hunter2")
			id := api.Send("POST /in/"+name, header, nil).Is(http.StatusOK).Field("id")
			event := api.Call("GET /v1/events/"+id, "").
				Is(http.StatusOK, `"type":"Push Hook"`, `"idempotency_key":"k"`, `"x-gitlab-event"`)
			require.NotContains(t, event.Body, "hunter2", name)
		}
	})
}

func TestSourceShowsItsFormatAndItsRotation(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		const custom = `"custom":{"header":"X-Sig","prefix":"v1=","algorithm":"sha512","encoding":"base64",` +
			`"signed":"{id}{timestamp}{body}",` +
			`"timestamp_header":"X-Time","id_path":"id","type_header":"X-Type"}`
		api.Call("PUT /v1/sources/own", `{"provider": "hmac", "secret": "a", "tolerance": "90s", `+custom+`}`).
			Is(http.StatusOK)
		require.NotContains(t, api.Call("GET /v1/sources/own", "").
			Is(http.StatusOK, custom, `"tolerance":"1m30s"`).Body, "previous_secret")

		api.Call("POST /v1/sources/github/rotate", `{}`).Is(http.StatusUnprocessableEntity, "secret")
		api.Call("POST /v1/sources/github/rotate", ``).Is(http.StatusBadRequest)
		api.Call("POST /v1/sources/missing/rotate", `{"secret": "new"}`).Is(http.StatusNotFound)
		api.Call("POST /v1/sources/github/rotate", `{"secret": "new"}`).
			Is(http.StatusOK, `"previous_secret_expires_at"`)
		api.Webhook("push", "", nil).Is(http.StatusOK)
		api.Call("POST /v1/sources/github/rotate", `{"secret": "new", "overlap": "0s"}`).Is(http.StatusOK)
		api.Webhook("push", "", nil).Is(http.StatusUnauthorized)
		api.PutGitHub(`, "secret_overlap": "1h"`).Is(http.StatusOK, `"previous_secret_expires_at"`)
	})
}

func TestRefusalIsLoggedWithTheDeliveryID(t *testing.T) {
	log := &dbtest.Log{}
	api := onSQLite(t, waybill.Options{Logger: log.Logger()}, waybill.APIOptions{})
	api.Send("POST /in/github", fixture.GitHubHeaders("push", "guid-1", nil), strings.NewReader("changed")).
		Is(http.StatusUnauthorized)
	api.Send("POST /in/typo", fixture.GitHubHeaders("push", "guid-2", nil), nil).Is(http.StatusNotFound)
	api.Webhook("push", strings.Repeat("k", 5000), nil).Is(http.StatusBadRequest)
	api.Call("PUT /v1/sources/stripe", `{"provider": "stripe", "secret": "whsec_1"}`).Is(http.StatusOK)
	api.Send("POST /in/stripe", nil, strings.NewReader(`{"id": "evt_1", "type": "a"}`)).Is(http.StatusUnauthorized)
	for _, want := range []string{
		"source=github delivery_id=guid-1 status=401", "source=typo delivery_id=guid-2 status=404",
		"=" + strings.Repeat("k", 128) + " ",
		"source=stripe delivery_id=evt_1 status=401", `there is no source named \"typo\"`,
	} {
		require.Contains(t, log.String(), want)
	}
}

// A second source with the same options stands for the receiver's verifier.
func TestEveryProvidersForwardedWebhookIsTakenAsItsOwn(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		secret := signing.NewSecret()
		receive := func(name string, options waybill.SourceOptions, address string, header http.Header, body []byte) waybill.Event {
			_, err := f.PutSource(t.Context(), name, options)
			require.NoError(t, err, name)
			inbox, err := f.Inbox(t.Context(), name)
			require.NoError(t, err, name)
			receipt, err := inbox.ReceiveRequest(t.Context(), storage.WebhookRequest{URL: address, Header: header, Body: body})
			require.NoError(t, err, name)
			event, err := f.GetEvent(t.Context(), receipt.EventID)
			require.NoError(t, err, name)
			return event
		}
		for _, name := range provider.Names() {
			options := waybill.SourceOptions{Provider: name, Secret: secret}
			body, want := []byte(`payload=%7B%22id%22%3A%221%22%2C%22event_id%22%3A%221%22%7D`), "1"
			header := http.Header{"Content-Type": {formType}}
			for _, field := range []string{
				"Webhook-Id", "X-Id", "X-GitHub-Event", "X-GitHub-Delivery", "X-Gitlab-Event", "X-Shopify-Topic",
				"X-Shopify-Webhook-Id", "X-Event-Key", "X-Request-UUID", "X-Gitea-Event", "X-Gitea-Delivery", "Linear-Delivery",
				"I-Twilio-Idempotency-Token",
			} {
				header.Set(field, "1")
			}
			switch name {
			case "discord", "sendgrid": // A public key cannot sign.
				continue
			case "mailgun":
				body = []byte("timestamp=0&token=1&signature=0")
			case "microsoft-graph":
				body, want = []byte(`{"value": [{"clientState": "`+secret+`"}]}`), ""
			case "hubspot":
				want = ""
			case "meta", "zoom":
				want = fmt.Sprintf("sha256:%x", sha256.Sum256(body))
			case "hmac":
				options.Custom.Header, options.Custom.TimestampHeader = "X-Sig", "X-Time"
				options.Custom.Signed = "{id}{timestamp}{body}"
				fallthrough
			case "token", "none":
				options.Custom.IDHeader = "X-Id"
			}
			p, _ := provider.Find(name)
			signer := p.With(provider.Options{Custom: provider.Custom(options.Custom)})
			sent := &provider.Outgoing{URL: &url.URL{Scheme: "https", Host: "a.test", Path: "/in"}, Header: header, Body: body}
			require.NoError(t, signer.SignOutgoing(sent, secret))
			forwarding := options
			forwarding.URL = receiver.URL + "/hook"
			first := receive(name, forwarding, "https://a.test/in", header, sent.Body)
			require.Equal(t, want, first.Key, name)

			if name == "none" {
				options, want = waybill.SourceOptions{Provider: "standard-webhooks", Secret: secret}, first.ID.String()
			}
			request := receiver.Next()
			second := receive(name+"-receiver", options, forwarding.URL, request.Header, request.Body)
			require.Equal(t, []any{want, formType}, []any{second.Key, second.ContentType}, name)
			if name != "mailgun" { // Its body has the time.
				require.Equal(t, body, second.Payload, name)
			}
		}
	})
}
