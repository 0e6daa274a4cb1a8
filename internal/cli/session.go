package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/api/client"
)

// session is an invocation with a client of the API. It makes one call at a time.
type session struct {
	*invocation
	api *client.Client

	// lastAnswer is the JSON of the last call that succeeded and had any, as the server sent it.
	lastAnswer json.RawMessage
}

// connect goes to the server if one is set. Otherwise it opens the database, for which it needs no token.
func (call *invocation) connect(ctx context.Context) (_ *session, err error) {
	if call.Server != "" {
		token := cmp.Or(call.Token, call.API.AdminToken)
		if token == "" {
			return nil, errors.New("a server needs a token; set WAYBILL_TOKEN to an API key or the admin token")
		}
		return call.newSession(call.Server, token, asCLI{http.DefaultTransport}), nil
	}
	if err := call.LoadSecretKey(); err != nil {
		return nil, err
	}
	call.Client.Logger = call.logFrom(slog.LevelWarn)
	if call.local, err = call.openInstalled(ctx); err != nil {
		return nil, err
	}
	adminToken := rand.Text()
	portalURL := cmp.Or(call.API.Portal.URL, call.API.PublicURL, call.listenURL())
	handler, err := call.local.Handler(waybill.APIOptions{
		AdminToken: adminToken, DisableConsole: true, DisableMetrics: true,
		PublicURL: call.API.PublicURL, DisableIngest: call.IngestListen != "", // These decide a source's webhook_url.
		DisablePortal: true, Portal: &waybill.PortalOptions{URL: portalURL},
	})
	if err != nil {
		return nil, err
	}
	token := call.Token
	if token == "" || call.IsAdminToken(token) {
		token = adminToken
	}
	return call.newSession("http://waybill", token, inProcess{handler}), nil
}

// listenURL is where a serve with the same settings would be found from this machine.
func (call *invocation) listenURL() string {
	host, port, _ := net.SplitHostPort(call.Listen) // It has been checked.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	if call.TLS.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// asCLI lets the server's audit log tell a command from another client.
type asCLI struct {
	next http.RoundTripper
}

func (t asCLI) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", origin.CLIAgent)
	return t.next.RoundTrip(request)
}

func (call *invocation) newSession(url, token string, transport http.RoundTripper) *session {
	s := &session{invocation: call}
	s.api = client.New(url, client.Options{
		Token:      token,
		HTTPClient: &http.Client{Transport: transport},
		OnAnswer:   func(answer json.RawMessage) { s.lastAnswer = answer },
	})
	return s
}

// checkSecretKey must come before a call that encrypts something. The replicas could not read what a command had
// stored under another key than theirs.
func (s *session) checkSecretKey(ctx context.Context) error {
	if s.local == nil || s.Client.SecretKey == "" {
		return nil
	}
	found, err := s.local.CheckSecrets(ctx)
	if err != nil {
		return err
	}
	if found.Readable == 0 && len(found.Unreadable) > 0 {
		return errors.New("WAYBILL_SECRET_KEY opens none of the stored secrets, so it is not the replicas' key; " +
			"use theirs or, if the old key is lost, go through a replica with --server")
	}
	return nil
}
