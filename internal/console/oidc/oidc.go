// Package oidc logs operators in through OpenID Connect, with the authorization code flow and PKCE.
package oidc

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Options are those of waybill.OIDCOptions.
type Options struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	GroupsClaim                    string
	Groups                         map[storage.Scope][]string
}

// Validate checks the options without asking the provider.
func (o Options) Validate(publicURL string) error {
	issuer, err := url.Parse(o.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && issuer.Scheme != "http":
		return errors.New("OIDC needs an issuer like https://login.example.com")
	case o.ClientID == "":
		return errors.New("OIDC needs a client id")
	case publicURL == "":
		return errors.New("OIDC needs the public URL, which is where the provider sends the browser back to")
	case len(o.Groups[storage.ScopeAdmin])+len(o.Groups[storage.ScopeRead])+len(o.Groups[storage.ScopeInspect]) == 0:
		return errors.New("OIDC needs a group for the scope admin, read or inspect, or nobody could log in")
	}
	return nil
}

// Provider is an identity provider. It is first asked when somebody logs in, so that Waybill starts while it is down.
type Provider struct {
	options    Options
	callback   string
	client     *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

// New takes the URL to which the provider sends the browser back.
func New(options Options, callback string) *Provider {
	return &Provider{options: options, callback: callback, client: &http.Client{Timeout: 10 * time.Second}}
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := p.discovered.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.options.Issuer); err != nil {
			return nil, nil, check.Errorf(storage.ErrUnavailable, "the identity provider cannot be reached: %w", err)
		}
		p.discovered.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: p.options.ClientID, ClientSecret: p.options.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: p.callback, Scopes: append([]string{oidc.ScopeOpenID, "profile", "email"}, p.options.Scopes...),
	}, nil
}

// derive gives a flow's state, nonce and verifier from its one secret, which only the browser's cookie has.
func derive(secret, purpose string) string {
	return base64.RawURLEncoding.EncodeToString(signing.MAC([]byte(secret), "oidc "+purpose, nil))
}

// Begin returns the address to send the browser to. The secret must be random.
func (p *Provider) Begin(ctx context.Context, secret string) (string, error) {
	_, config, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	challenge := oauth2.S256ChallengeOption(derive(secret, "verifier"))
	return config.AuthCodeURL(derive(secret, "state"), oidc.Nonce(derive(secret, "nonce")), challenge), nil
}

// Finish checks the query with which the browser has come back, and returns who it is. With an error, the key still has
// its ID if the person is known.
func (p *Provider) Finish(ctx context.Context, secret string, answer url.Values) (storage.Key, error) {
	if secret == "" || !hmac.Equal([]byte(answer.Get("state")), []byte(derive(secret, "state"))) {
		return storage.Key{}, refused("this login was begun in another browser, or too long ago; try again")
	}
	if answer.Has("error") {
		return storage.Key{}, refused("the identity provider answered %.60q", answer.Get("error"))
	}
	provider, config, err := p.discover(ctx)
	if err != nil {
		return storage.Key{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(derive(secret, "verifier")))
	if rejection, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return storage.Key{}, refused("the identity provider did not take the code: %s %.60q",
			rejection.Response.Status, rejection.ErrorCode)
	} else if err != nil {
		return storage.Key{}, check.Errorf(storage.ErrUnavailable, "the identity provider cannot be reached: %w", err)
	}
	signed, _ := tokens.Extra("id_token").(string) // Verify refuses an empty one.
	token, err := provider.Verifier(&oidc.Config{ClientID: p.options.ClientID}).Verify(ctx, signed)
	if err != nil {
		return storage.Key{}, refused("the ID token is not valid: %w", err)
	}
	if token.Nonce != derive(secret, "nonce") || token.Subject == "" {
		return storage.Key{}, refused("the ID token is not for this login")
	}
	var claims json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return storage.Key{}, refused("the ID token cannot be read: %w", err)
	}
	return p.keyOf(token.Subject, gjson.ParseBytes(claims))
}

func refused(format string, args ...any) error {
	return check.Errorf(storage.ErrBadToken, format, args...)
}

func (p *Provider) keyOf(subject string, claims gjson.Result) (storage.Key, error) {
	name := cmp.Or(claims.Get("email").Str, claims.Get("preferred_username").Str, claims.Get("name").Str)
	key := storage.Key{ID: check.Clean("oidc:"+subject, check.MaxLabel), Name: check.Clean(name, check.MaxLabel)}
	claim := cmp.Or(p.options.GroupsClaim, "groups")
	groups := claims.Get(gjson.Escape(claim)) // A claim's own name can have dots, as a URL does.
	if !groups.Exists() {
		groups = claims.Get(claim)
	}
	for _, scope := range slices.Sorted(maps.Keys(p.options.Groups)) {
		isMapped := func(group gjson.Result) bool { return slices.Contains(p.options.Groups[scope], group.String()) }
		if slices.ContainsFunc(groups.Array(), isMapped) {
			key.Scopes = append(key.Scopes, scope)
		}
	}
	switch {
	case !groups.Exists():
		return key, check.Errorf(storage.ErrForbidden, "the ID token has no claim %q to list your groups", claim)
	case len(key.Scopes) == 0:
		return key, check.Errorf(storage.ErrForbidden, "you are in none of the groups that may use this console")
	}
	return key, nil
}
