package svix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

const (
	pageSize       = "250" // The most that Svix allows.
	maxAnswer      = 64 * units.MiB
	requestTimeout = time.Minute

	// A request is tried more often while Svix is only asking for patience.
	maxTries          = 4
	maxThrottledTries = 12
	longestWait       = time.Minute
)

// regions are those of Svix's cloud. Its tokens end in a dot and one of them.
var regions = []string{"au", "ca", "eu", "in", "us"}

// Client reads from Svix's REST API. It is safe for concurrent use.
type Client struct {
	base, token string
	http        http.Client
}

// NewClient returns a client of the server at baseURL or, if that is empty, of the region that the token names.
func NewClient(baseURL, token string) (*Client, error) {
	token = paste.Value(strings.TrimPrefix(paste.Value(token), "Bearer "))
	if token == "" || strings.Contains(token, " ") || !endpoint.IsHeaderValue(token) {
		return nil, errors.New("the Svix token must be one word of printable ASCII")
	}
	base, err := serverOf(paste.Value(baseURL), token)
	if err != nil {
		return nil, err
	}
	client := &Client{base: base, token: token}
	client.http.Timeout = requestTimeout
	client.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client, nil
}

// serverOf has no default for a token without a region, which is most likely that of a server of one's own.
func serverOf(baseURL, token string) (string, error) {
	if baseURL == "" {
		dot := strings.LastIndex(token, ".")
		if region := token[dot+1:]; dot >= 0 && slices.Contains(regions, region) {
			return "https://api." + region + ".svix.com", nil
		}
		return "", errors.New("the Svix token names no region, so give the server's address with --svix-url")
	}
	u, err := url.Parse(baseURL)
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if !isHTTP || u.User != nil || strings.ContainsAny(baseURL, "?#") {
		return "", errors.New("the Svix URL must look like https://api.eu.svix.com or http://localhost:8071, " +
			"with no user, query or fragment")
	}
	return strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/api/v1"), nil
}

// statusError is an answer other than a success.
type statusError struct {
	status     int
	detail     string
	retryAfter *time.Duration
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the answer was %d %s", e.status, http.StatusText(e.status))
	if e.detail != "" {
		text += " (" + e.detail + ")"
	}
	return text
}

// statusOf returns 0 for an error that is not an answer.
func statusOf(err error) int {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.status
	}
	return 0
}

// get decodes the answer to a path below /api/v1.
func (c *Client) get(ctx context.Context, path string, into any) error {
	backoff := pause.Backoff{First: 250 * time.Millisecond, Longest: longestWait}
	for try := 1; ; try++ {
		body, err := c.getOnce(ctx, path)
		if err == nil {
			return c.decode(body, into)
		}
		if try >= triesFor(err) || !wait(ctx, err, &backoff) {
			return err
		}
	}
}

func triesFor(err error) int {
	switch status := statusOf(err); {
	case status == http.StatusTooManyRequests:
		return maxThrottledTries
	case status == 0, status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return maxTries
	}
	return 1
}

// wait reports whether ctx is still alive.
func wait(ctx context.Context, err error, backoff *pause.Backoff) bool {
	if answer, ok := errors.AsType[*statusError](err); ok && answer.retryAfter != nil {
		return pause.For(ctx, min(*answer.retryAfter, longestWait))
	}
	return backoff.Wait(ctx)
}

// getOnce returns up to one byte more than maxAnswer.
func (c *Client) getOnce(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/api/v1"+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Accept": {"application/json"}}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", c.base, errors.Unwrap(err)) // The outer error only repeats the URL.
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if response.StatusCode == http.StatusOK {
		return body, err
	}
	return nil, c.errorOf(response, body)
}

func (c *Client) errorOf(response *http.Response, body []byte) *statusError {
	var problem struct{ Detail string }
	_ = json.Unmarshal(body, &problem) // A proxy's error may be HTML.
	detail := terminal.Cut(strings.ReplaceAll(problem.Detail, c.token, "the token"), 200)
	answer := &statusError{status: response.StatusCode, detail: detail}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		answer.retryAfter = new(time.Duration(seconds) * time.Second)
	}
	return answer
}

func (c *Client) decode(body []byte, into any) error {
	if len(body) > maxAnswer {
		return fmt.Errorf("the answer is over the limit of %s", units.Size(maxAnswer))
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the answer is not one of Svix's; check that %s is the address of its API: %w", c.base, err)
	}
	return nil
}

// list follows a list's pages to its end.
func list[T any](ctx context.Context, c *Client, path string, flags ...string) (items []T, _ error) {
	query := url.Values{"limit": {pageSize}, "order": {"ascending"}}
	for _, flag := range flags {
		query.Set(flag, "true")
	}
	seen := map[string]bool{"": true}
	for {
		var page struct {
			Data     []T
			Iterator string
			Done     bool
		}
		if err := c.get(ctx, path+"?"+query.Encode(), &page); err != nil {
			return nil, err
		}
		if items = append(items, page.Data...); page.Done {
			return items, nil
		}
		if seen[page.Iterator] {
			return nil, fmt.Errorf("the list neither ends nor goes on; check that %s is the address of Svix's API", c.base)
		}
		seen[page.Iterator] = true
		query.Set("iterator", page.Iterator)
	}
}
