package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

const (
	maxToken = 8 * units.KiB

	// tokenRest is how long a token server is left alone after it has failed, or has replaced a token that was refused. A
	// receiver that refuses every token thus does not cause a request to that server for each attempt.
	tokenRest = time.Second
)

// login is one address's OAuth2 client credentials, with the token that they last got.
type login struct {
	config *clientcredentials.Config

	// turn guards the rest, and makes attempts share one request for a token.
	turn      *semaphore.Weighted
	token     *oauth2.Token
	err       error
	fetchedAt time.Time

	// wasRenewed is true if the token replaced one that was refused.
	wasRenewed bool
}

func newLogin(credentials map[string]string) *login {
	config := &clientcredentials.Config{
		TokenURL: credentials[endpoint.OAuthTokenURL], ClientID: credentials[endpoint.OAuthClientID],
		ClientSecret: credentials[endpoint.OAuthClientSecret], Scopes: paste.Words(credentials[endpoint.OAuthScopes]),
	}
	if audience := credentials[endpoint.OAuthAudience]; audience != "" {
		config.EndpointParams = url.Values{"audience": {audience}}
	}
	return &login{config: config, turn: semaphore.NewWeighted(1)}
}

// sendWithToken is send with a bearer token. After a 401 it sends once more, if it can get another token.
func (c *Client) sendWithToken(request *http.Request, m destination.Message, via *transports) destination.Result {
	l := cached(c.logins, m.Target.Address, func() *login { return newLogin(m.Target.Credentials) })
	client := &http.Client{
		Transport:     tokenTransport{c, destination.Message{Target: m.Target, Share: m.Share}, via},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	ctx, began := context.WithValue(request.Context(), oauth2.HTTPClient, client), time.Now()
	var result destination.Result
	var refused *oauth2.Token
	for range 2 {
		token, err := l.get(ctx, refused)
		if err != nil {
			return tokenFailure(err, time.Since(began))
		}
		if token == refused {
			break
		}
		attempt := request.Clone(request.Context())
		attempt.Body, _ = request.GetBody() // The body is bytes in memory.
		attempt.Header.Set("Authorization", "Bearer "+token.AccessToken)
		if result = c.send(attempt, m, via); result.Status != http.StatusUnauthorized {
			break
		}
		refused = token
	}
	return result
}

// get returns a token that has not expired, and that is not the refused one unless that is new.
func (l *login) get(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, error) {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer l.turn.Release(1)
	isResting := time.Since(l.fetchedAt) < tokenRest && (refused == nil || l.err != nil || l.wasRenewed)
	if isResting || l.token.Valid() && l.token != refused {
		return l.token, l.err
	}
	token, err := l.config.Token(ctx)
	if err == nil && (len(token.AccessToken) > maxToken || !endpoint.IsHeaderValue(token.AccessToken)) {
		err = fmt.Errorf("the token is not printable ASCII of at most %s", units.Size(maxToken))
	}
	if ctx.Err() != nil { // Another attempt may have more time.
		return nil, cmp.Or(err, ctx.Err())
	}
	l.token, l.err, l.fetchedAt, l.wasRenewed = nil, err, time.Now(), refused != nil
	if err == nil {
		l.token = &oauth2.Token{AccessToken: token.AccessToken, Expiry: token.Expiry} // The rest of the answer can be large.
	}
	return l.token, l.err
}

// tokenFailure leaves out the server's own words, which may repeat what it was sent.
func tokenFailure(err error, took time.Duration) destination.Result {
	outcome := destination.Unanswered
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		outcome = destination.Refused
		err = fmt.Errorf("its server answered %d %.60s", answer.Response.StatusCode, answer.ErrorCode)
	} else if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err // The URL is a credential.
	}
	return failure(outcome, fmt.Errorf("no OAuth2 token could be had: %w", err), took)
}

// tokenTransport makes a request for a token as a webhook's is made: through the guard, and within the same limits.
type tokenTransport struct {
	client  *Client
	message destination.Message
	via     *transports
}

func (t tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, x, err := t.client.roundTrip(request, t.message, t.via)
	if err != nil {
		return nil, err
	}
	defer x.end(true)
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if err != nil {
		return nil, err
	}
	answer := *response
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return &answer, nil
}
