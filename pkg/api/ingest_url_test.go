package api_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// postAsSquare signs for one URL, and posts to a path that a proxy may have made of it.
func postAsSquare(api *fixture.API, signedURL, path string) fixture.Answer {
	signature := base64.StdEncoding.EncodeToString(signing.MAC([]byte("key"), signedURL+"{}", nil))
	return api.Send("POST "+path, http.Header{"X-Square-Hmacsha256-Signature": {signature}}, strings.NewReader("{}"))
}

func TestSignedURLIsTheRequestsOwnIfNothingElseIsSet(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/sources/pos", `{"provider": "square", "secret": "key"}`).Is(http.StatusOK)
	postAsSquare(api, api.URL+"/in/pos", "/in/pos").Is(http.StatusOK)
	postAsSquare(api, api.URL+"/in/pos/?a=%2f", "/in/pos/?a=%2f").Is(http.StatusOK)
	postAsSquare(api, strings.Replace(api.URL, "http", "https", 1)+"/in/pos", "/in/pos").Is(http.StatusOK)
	postAsSquare(api, api.URL+"/in/pos?a=1", "/in/pos?a=2").Is(http.StatusUnauthorized)
	postAsSquare(api, "https://a.example/in/pos", "/in/pos").Is(http.StatusUnauthorized, api.URL+"/in/pos", "set public_url")
}

func TestSignedURLBehindAProxyIsThePublicOneOrTheSources(t *testing.T) {
	t.Parallel()
	client := fixture.Open(t, dbtest.New(t, database.SQLite).URL, waybill.Options{})
	api := fixture.Serve(t, client, waybill.APIOptions{PublicURL: "https://a.example/i"})
	api.Call("PUT /v1/sources/pos", `{"provider": "square", "secret": "key"}`).Is(http.StatusOK)
	postAsSquare(api, "https://a.example/i/in/pos?a=1", "/i/in/pos?a=1").Is(http.StatusOK)
	postAsSquare(api, "https://a.example/i/in/pos/", "/in/pos/").Is(http.StatusOK)
	postAsSquare(api, api.URL+"/in/pos", "/in/pos").Is(http.StatusUnauthorized, "https://a.example/i/in/pos")

	api.Call("PUT /v1/sources/pos", `{"provider": "square", "signed_url": " 'https://hooks.example/square' "}`).
		Is(http.StatusOK, `"webhook_url":"https://hooks.example/square"`)
	postAsSquare(api, "https://hooks.example/square?a=1", "/in/pos?a=1").Is(http.StatusOK)
	postAsSquare(api, "https://a.example/i/in/pos", "/in/pos").Is(http.StatusUnauthorized)
	for options, want := range map[string]string{
		`{"provider": "square", "signed_url": "hooks.example"}`:     "signed_url: the url must start with https://",
		`{"provider": "square", "signed_url": "https://a.test/?a"}`: "can have no query",
		`{"provider": "github", "signed_url": "https://a.test/"}`:   "does not sign the URL",
	} {
		api.Call("PUT /v1/sources/pos", options).Is(http.StatusUnprocessableEntity, want)
	}
}

func TestTwilioGetsEmptyTwiMLAndIsToldToUsePOST(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	api.Call("PUT /v1/sources/sms", `{"provider": "twilio", "secret": "key"}`).Is(http.StatusOK)
	address, err := url.Parse(api.URL + "/in/sms")
	require.NoError(t, err)
	twilio, _ := provider.Find("twilio")
	hook := &provider.Outgoing{URL: address, Header: http.Header{"Content-Type": {formType}}, Body: []byte("SmsStatus=received")}
	require.NoError(t, twilio.SignOutgoing(hook, "key"))
	answer := api.Send("POST /in/sms", hook.Header, strings.NewReader(string(hook.Body))).Is(http.StatusOK, "<Response/>")
	require.Equal(t, "text/xml; charset=utf-8", answer.Header.Get("Content-Type"))
	require.Equal(t, `["message.received"]`, claimedTypes(api, "sms"))
	api.Send("GET /in/sms?SmsStatus=received", hook.Header, nil).Is(http.StatusBadRequest, "by POST")
}
