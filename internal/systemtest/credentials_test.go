package systemtest_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func oauthAt(url string) map[string]string {
	return map[string]string{
		"oauth2_token_url": url, "oauth2_client_id": "waybill", "oauth2_client_secret": "hunter22",
		"oauth2_scopes": "read, write", "oauth2_audience": "hooks",
	}
}

func sendTest(t *testing.T, f *fixture.Fixture, id string) waybill.Attempt {
	t.Helper()
	attempt, err := f.TestSubscription(t.Context(), id, waybill.TestEvent{})
	require.NoError(t, err)
	return attempt
}

func TestOAuthTokenIsSharedAndRenewedAfterA401(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		var issued, valid atomic.Int64
		tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			id, password, _ := request.BasicAuth()
			assert.Equal(t, "waybill hunter22 client_credentials read write hooks", strings.Join([]string{
				id, password, request.FormValue("grant_type"), request.FormValue("scope"), request.FormValue("audience"),
			}, " "))
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token": "t%d", "token_type": "bearer", "expires_in": 3600}`, issued.Add(1))
		}))
		t.Cleanup(tokens.Close)
		r.AnswerWith(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Authorization") != fmt.Sprint("Bearer t", valid.Load()) {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		s := f.Subscribe(waybill.SubscriptionOptions{
			Credentials: oauthAt(tokens.URL), QueueOptions: waybill.QueueOptions{URL: r.URL, RetrySchedule: []time.Duration{}},
		})
		require.Len(t, s.CredentialNames, 5)
		require.NotContains(t, string(dbtest.Value[[]byte](t, f.DB, "SELECT credentials FROM waybill_subscriptions")), "hunter22")

		for round := range 2 {
			valid.Add(1)
			f.Happen(strings.Fields(strings.Repeat("a ", 20))...)
			f.Await(s.ID, 20*(round+1), waybill.Completed)
			require.EqualValues(t, round+1, issued.Load())
		}
		valid.Store(-1)
		require.Equal(t, http.StatusUnauthorized, sendTest(t, f, s.ID).Status)
	})
}

func TestTokenServerIsBehindTheGuardAndItsWordsAreNotRepeated(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, r *fixture.Receiver) {
		r.AnswerWith(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_client", "error_description": "hunter22 is wrong"}`)
		})
		options := waybill.SubscriptionOptions{Credentials: oauthAt(r.URL + "/token"), QueueOptions: waybill.QueueOptions{URL: r.URL}}
		id := f.Subscribe(options).ID
		require.Equal(t, "no OAuth2 token could be had: its server answered 400 invalid_client", sendTest(t, f, id).Error)

		guarded := fixture.New(t, f.DB, f.DB.URL, waybill.Options{})
		require.Regexp(t, "^no OAuth2 token could be had: the address guard refused", sendTest(t, guarded, id).Error)
	})
}

func TestClientCertificateAndOwnCAAreOneSubscriptionsAlone(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, _ *fixture.Receiver) {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		require.NoError(t, err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		require.NoError(t, err)
		text := func(kind string, der []byte) string {
			return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
		}

		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if len(request.TLS.PeerCertificates) == 0 {
				w.WriteHeader(http.StatusForbidden)
			}
		}))
		server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		with := func(credentials map[string]string) waybill.Attempt {
			return sendTest(t, f, f.Subscribe(waybill.SubscriptionOptions{Credentials: credentials, QueueOptions: waybill.QueueOptions{URL: server.URL}}).ID)
		}
		ca := text("CERTIFICATE", server.Certificate().Raw)
		asInAVariable := strings.ReplaceAll(text("PRIVATE KEY", key), "\n", `\n`)
		require.Equal(t, http.StatusOK, with(map[string]string{"tls_ca": ca, "tls_cert": text("CERTIFICATE", certificate), "tls_key": asInAVariable}).Status)
		require.Equal(t, http.StatusForbidden, with(map[string]string{"tls_ca": ca}).Status)
		require.Contains(t, with(nil).Error, "unknown authority")
	})
}

func TestCredentialsAreCheckedKeptFromANewURLAndRekeyed(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, to := t.Context(), waybill.QueueOptions{URL: "https://a.test/"}
		for want, options := range map[string]waybill.SubscriptionOptions{
			"did you mean oauth2_client_id?":  {Credentials: map[string]string{"oauth_client_id": "a"}, QueueOptions: to},
			"needs the credential":            {Credentials: map[string]string{"oauth2_client_id": "a"}, QueueOptions: to},
			"not a file's name":               {Credentials: map[string]string{"tls_ca": "/etc/ca.pem"}, QueueOptions: to},
			"must be the PEM texts":           {Credentials: map[string]string{"tls_key": "key"}, QueueOptions: to},
			"oauth2_token_url: the url must":  {Credentials: oauthAt("file:///etc/passwd"), QueueOptions: to},
			"credentials need a url":          {Credentials: oauthAt(to.URL)},
			"set twice, since OAuth2 sets it": {Credentials: oauthAt(to.URL), Headers: map[string]string{"authorization": "a"}, QueueOptions: to},
		} {
			_, _, err := f.CreateSubscription(ctx, options)
			require.ErrorIs(t, err, waybill.ErrInvalid)
			require.ErrorContains(t, err, want)
		}

		options := waybill.SubscriptionOptions{
			Tenant: "acme", Name: "n", Description: "d", Metadata: map[string]string{"a": "1", "b": "2"}, Credentials: oauthAt(to.URL), QueueOptions: to,
		}
		id := f.Subscribe(options).ID
		_, created, err := f.CreateSubscription(ctx, options)
		require.NoError(t, err)
		require.False(t, created)
		options.Credentials["oauth2_client_secret"], options.Metadata = "another", map[string]string{"b": "3"}
		declared, err := f.DeclareSubscription(ctx, options)
		require.NoError(t, err)
		require.Equal(t, options.Metadata, declared.Metadata)

		acme, err := f.As(waybill.Key{Tenant: "acme", Scopes: []waybill.Scope{waybill.ScopeAdmin}})
		require.NoError(t, err)
		_, err = acme.UpdateSubscription(ctx, id, waybill.SubscriptionChange{URL: new("https://b.test/")})
		require.ErrorIs(t, err, waybill.ErrForbidden)

		next := fixture.Open(t, f.DB.URL, waybill.Options{SecretKey: secret.GenerateKey(), ExtraSecretKeys: []string{fixture.SecretKey}})
		rekeyed, err := next.Rekey(ctx)
		require.NoError(t, err)
		require.Equal(t, 2, rekeyed.Secrets)
	})
}
