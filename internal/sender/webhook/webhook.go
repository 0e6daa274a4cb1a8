// Package webhook is the destination for http and https URLs: a signed POST, through the address guard.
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
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/internal/sender/netguard"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	// A response's body is read up to these, so that the connection can be used again. Its status has decided already.
	maxResponse  = 64 * units.KiB
	responseTime = time.Second

	// idleTimeout is below the 5 seconds after which common servers close a connection, perhaps as a request sets out.
	idleTimeout = 4 * time.Second

	// An HTTP/2 connection is pinged when it has been quiet for this long, and closed if it stays so for as long again.
	// That leaves a request with the default timeout time to go again on a new one.
	pingAfter = 5 * time.Second

	// maxError cuts an error short, since it can quote a whole line of what the receiver sent.
	maxError = units.KiB

	// largeBody is the size from which signing takes long enough to keep others waiting.
	largeBody = 128 * units.KiB

	// headerOverhead is the memory that a header takes beside its text.
	headerOverhead = 150
)

// Client implements destination.Destination. It uses a bare transport, so it follows no redirect and keeps no cookie.
type Client struct {
	plain   *transports
	sockets *sockets
	guard   *netguard.Guard

	// These are by a target's address. A connection that has shown one subscription's certificate is no other's.
	withTLS *lru.Cache[address, *transports]
	logins  *lru.Cache[address, *login]
}

// ParseProxy reads the proxy setting. Its error does not quote it, since it may hold a password.
func ParseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("the proxy must be a URL that starts with http://, https:// or socks5://")
	}
	return proxy, nil
}

// New returns a client that has at most so many connections, idle ones included. It must not be given more requests
// than that at once. proxy is a URL, or empty.
func New(guard *netguard.Guard, proxy string, connections int) (*Client, error) {
	c := &Client{guard: guard, sockets: &sockets{dial: guard.DialContext, limit: connections}}
	c.withTLS, _ = lru.New[address, *transports](maxWithTLS) // Only a size of zero is an error.
	c.logins, _ = lru.New[address, *login](maxLogins)
	var viaProxy func(*http.Request) (*url.URL, error)
	if proxy != "" {
		address, err := ParseProxy(proxy)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", storage.ErrInvalid, err)
		}
		viaProxy, c.sockets.dial = http.ProxyURL(address), guard.DialUnchecked // Only the proxy is ever dialled.
	}
	c.plain = c.newTransports(viaProxy, nil)
	return c, nil
}

// Close implements destination.Destination.
func (c *Client) Close() {
	for _, t := range append(c.withTLS.Values(), c.plain) {
		if t.err == nil {
			t.pooled.CloseIdleConnections()
		}
	}
}

// Send implements destination.Destination.
func (c *Client) Send(ctx context.Context, message destination.Message) destination.Result {
	via := c.transportsFor(message.Target)
	request, err := newRequest(ctx, message)
	if err := cmp.Or(err, via.err); err != nil {
		return failure(destination.Unsendable, err, 0)
	}
	if message.Target.Credentials[endpoint.OAuthTokenURL] != "" {
		return c.sendWithToken(request, message, via)
	}
	return c.send(request, message, via)
}

func (c *Client) send(request *http.Request, message destination.Message, via *transports) destination.Result {
	began := time.Now()
	response, x, err := c.roundTrip(request, message, via)
	took := max(time.Since(began), time.Microsecond)
	if err != nil {
		return failure(destination.Unanswered, err, took)
	}
	defer x.end(true)
	defer time.AfterFunc(responseTime, func() { x.cancel(nil) }).Stop()
	defer response.Body.Close()
	result := readResponse(response)
	result.Duration = took
	return result
}

func failure(outcome destination.Outcome, err error, took time.Duration) destination.Result {
	if netguard.IsShortage(err) {
		outcome = destination.Starved
	}
	return destination.Result{Outcome: outcome, Error: check.Clean(err.Error(), maxError), Duration: took}
}

// Compose returns the signed headers and the body of a message, within the tenant's share of the memory and the cores.
func Compose(ctx context.Context, m destination.Message) (header http.Header, body []byte, err error) {
	if hasLargeHeaders(m) {
		if err := m.Share.Borrow(ctx, largestHead); err != nil {
			return nil, nil, err
		}
	}
	if len(m.Event.Payload) <= largeBody {
		return compose(m)
	}
	refused := m.Share.Compute(ctx, func() { header, body, err = compose(m) })
	return header, body, cmp.Or(refused, err)
}

// hasLargeHeaders reports whether the metadata will be much as headers: one for each member, with each byte escaped.
func hasLargeHeaders(m destination.Message) bool {
	metadata := m.Event.Metadata
	return m.Target.Format == storage.FormatCloudEventBinary &&
		3*len(metadata)+headerOverhead*bytes.Count(metadata, []byte(",")) > freeBuffer
}

// roundTrip sends once more, on a new connection, if an old one turns out to be dead. A receiver may close an idle
// connection just as a request sets out, and is not at fault for that.
func (c *Client) roundTrip(request *http.Request, m destination.Message, via *transports) (*http.Response, *exchange, error) {
	ctx := request.Context()
	if via.pooled.Proxy != nil {
		if err := c.guard.CheckForProxy(ctx, request.URL.Hostname()); err != nil {
			return nil, nil, err
		}
	}
	newExchange := func() *exchange { return &exchange{sockets: c.sockets, share: m.Share, keepsLoan: hasLargeHeaders(m)} }
	x := newExchange()
	response, err := x.roundTrip(via.pooled, request)
	if err != nil && ctx.Err() == nil && !netguard.IsShortage(err) && x.wasStale(err) {
		again := *request
		if again.Body, err = request.GetBody(); err != nil {
			return nil, nil, err
		}
		x = newExchange()
		response, err = x.roundTrip(via.fresh, &again)
	}
	if err != nil {
		return nil, nil, x.describe(err)
	}
	return response, x, nil
}

// readResponse is the one place where a status is given a meaning.
func readResponse(response *http.Response) destination.Result {
	status := response.StatusCode
	result := destination.Result{Outcome: destination.Delivered, Status: status}
	wait, asksToWait := retryAfter(response.Header, time.Now())
	response.Header = nil                        // It can be large, and the body may be slow.
	if status != http.StatusSwitchingProtocols { // That body is a connection, which nothing would time out.
		// What came before an error is kept, and the error changes nothing.
		result.Response, _ = io.ReadAll(io.LimitReader(response.Body, storage.MaxExcerpt))
		_, _ = io.CopyN(io.Discard, response.Body, maxResponse)
	}
	if status/100 == 2 {
		return result
	}
	switch status {
	case http.StatusGone:
		result.Outcome = destination.Gone
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusGatewayTimeout:
		result.Outcome = destination.Overloaded
	default:
		result.Outcome = destination.Refused
	}
	if status == http.StatusServiceUnavailable && asksToWait {
		result.Outcome = destination.Overloaded
	}
	result.RetryAfter = wait
	result.Error = strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", status, http.StatusText(status)))
	if status/100 == 3 {
		result.Error += "; redirects are not followed, so change the url"
	}
	return result
}

// retryAfter reads seconds or a date, in whole seconds. It reports false for anything else.
func retryAfter(header http.Header, now time.Time) (time.Duration, bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	theirNow, _ := http.ParseTime(header.Get("Date")) // The receiver's clock may be off.
	return max(at.Sub(cmp.Or(theirNow, now.Truncate(time.Second))), 0), true
}
