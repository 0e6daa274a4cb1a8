// Package client calls Waybill's HTTP API. It links no database driver.
//
// Each operation in openapi.json has a method of the same name, which takes and returns the types of package [wire]. An
// answer that is not a success becomes a [*wire.Problem]. Its status is 409 for a call with the token of a lease that
// is lost. None of those methods retries its request.
//
// [Client.Work] and [Client.Consume] run handlers as package waybill does, and ride out outages.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// These bound what is read from a server that may not be Waybill. An answer fits the largest payload in base64.
const (
	maxAnswer  = 2 * check.PayloadCeiling
	maxProblem = check.MaxMetadata
)

// Options are the settings of [New].
type Options struct {
	// Token is an API key or the admin token.
	Token string

	// HTTPClient makes the requests. The default has no timeout, since a claim can wait for minutes.
	HTTPClient *http.Client

	// OnAnswer, if it is set, gets the text of each successful JSON answer and of each line of progress before that is
	// decoded. It shows what the types leave out, such as the members that a newer server has added.
	OnAnswer func(json.RawMessage)
}

// Client makes requests to one server with one token. It is safe for concurrent use.
type Client struct {
	base, token string
	http        http.Client
	onAnswer    func(json.RawMessage)
}

// New returns a client of the server at a URL such as http://127.0.0.1:8470. Whatever its HTTP client says, it follows
// no redirect, which could take the token elsewhere.
func New(baseURL string, options Options) *Client {
	c := &Client{base: strings.TrimSuffix(baseURL, "/"), token: options.Token, onAnswer: options.OnAnswer}
	if options.HTTPClient != nil {
		c.http = *options.HTTPClient
	}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// request is a call that is yet to be made. If err is set, it fails with that.
type request struct {
	method, path string
	query        url.Values
	header       http.Header // If it is set, it replaces the token and the JSON content type.
	body         []byte
	err          error
}

// to begins a request to a route that has no wildcard.
func to(route string) request {
	method, path, _ := strings.Cut(route, " ")
	return request{method: method, path: path, query: url.Values{}}
}

// at begins a request to a route in which {} stands for a name or an id.
func at(route, name string) request {
	r := to(strings.Replace(route, "{}", url.PathEscape(name), 1))
	if strings.Trim(name, ".") == "" { // The router would take it for another path.
		r.err = check.Errorf(check.ErrInvalid, "%q is not a name or an id", name)
	}
	return r
}

// with adds a body, which is one of the types of package wire.
func (r request) with(body any) request {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // A payload is stored as it is sent.
	if err := encoder.Encode(body); err != nil {
		r.err = err
	}
	r.body = text.Bytes()
	return r
}

// open returns a successful response, whose body the caller closes.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	if r.err != nil {
		return nil, r.err
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, check.Errorf(check.ErrInvalid, "%w", err)
	}
	if req.URL.Host == "" {
		return nil, check.Errorf(check.ErrInvalid, "cannot reach %q: a URL looks like http://127.0.0.1:8470", c.base)
	}
	req.URL.RawQuery = r.query.Encode()
	req.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}}
	if r.header != nil {
		req.Header = r.header
	}
	response, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", c.base, errors.Unwrap(err)) // The outer error only repeats the URL.
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	problem := &wire.Problem{}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProblem)).Decode(problem) // A proxy's error may be HTML.
	problem.Status = response.StatusCode
	problem.Detail = cmp.Or(problem.Detail, c.base+" answered "+response.Status)
	return nil, problem
}

// fetch decodes a successful answer into a pointer, and returns its status.
func (c *Client) fetch(ctx context.Context, r request, into any) (status int, _ error) {
	response, err := c.open(ctx, r)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil || response.StatusCode == http.StatusNoContent {
		return response.StatusCode, err
	}
	return response.StatusCode, c.decode(bytes.TrimSpace(text), into)
}

func (c *Client) decode(text []byte, into any) error {
	if !json.Valid(text) {
		return fmt.Errorf("the answer from %s is not JSON; check that it is Waybill's address", c.base)
	}
	if c.onAnswer != nil {
		c.onAnswer(text)
	}
	return json.Unmarshal(text, into)
}

// call makes a request that answers with JSON.
func call[Answer any](ctx context.Context, c *Client, r request) (answer Answer, _ error) {
	_, err := c.fetch(ctx, r, &answer)
	return answer, err
}

// do makes a request whose answer is only its status.
func (c *Client) do(ctx context.Context, r request) error {
	_, err := c.fetch(ctx, r, &struct{}{})
	return err
}

// download makes a request that answers with bytes of any type.
func (c *Client) download(ctx context.Context, r request) (io.ReadCloser, error) {
	response, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
