package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/event/cloudevent"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

const (
	// maxHangUps is how often a receiver may hang up on one event. It may be restarting, or the event may crash it.
	maxHangUps = 5

	// maxShownAnswer is the most bytes that are shown of an answer that is no success.
	maxShownAnswer = 200
)

// localReceiver is the developer's own handler, to which listen posts.
type localReceiver struct {
	url    *url.URL
	signer provider.Local
	client *http.Client
	remark func(string)
}

// outcome is what became of one event. It has a Status or an Error.
type outcome struct {
	Status       int    `json:"status,omitempty"`
	Error        string `json:"error,omitempty"`
	Answer       string `json:"answer,omitempty"`
	Milliseconds int64  `json:"milliseconds"`
}

func newLocalReceiver(address string, timeout time.Duration, remark func(string)) (*localReceiver, error) {
	address = paste.Value(address)
	first, _, _ := strings.Cut(address, "/")
	if _, err := strconv.ParseUint(first, 10, 16); err == nil {
		address = "localhost:" + address
	}
	if !strings.HasSuffix(first, ":") { // It has no scheme.
		address = "http://" + address
	}
	if err := endpoint.CheckHTTP(address); err != nil {
		return nil, fmt.Errorf("--forward-to: %w", err)
	}
	if timeout < time.Millisecond || timeout > units.Day {
		return nil, errors.New("--timeout must be from 1ms to 24h")
	}
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	endpoint.Escape(target)
	return &localReceiver{url: target, remark: remark, client: &http.Client{
		// A handler that reloads drops its connections, and a request on one of those would look like a crash.
		Transport:     &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // Providers follow none.
	}}, nil
}

// address leaves out the query, which may hold a token.
func (r *localReceiver) address() string {
	return r.url.Scheme + "://" + r.url.Host + r.url.EscapedPath()
}

// post sends an event until there is an answer. It waits for as long as the receiver cannot be reached.
func (r *localReceiver) post(ctx context.Context, event wire.Event) outcome {
	backoff := pause.Backoff{First: 250 * time.Millisecond, Longest: 2 * time.Second}
	hangUps, isWaiting := 0, false
	for {
		request, err := r.newRequest(ctx, event, hangUps+1)
		if err != nil {
			return outcome{Error: "it cannot be signed: " + err.Error()}
		}
		result, err := r.send(request)
		switch cause, isNetwork := errors.AsType[*net.OpError](err); {
		case err == nil || ctx.Err() != nil:
			return result
		case isNetwork && cause.Op == "dial":
			if !isWaiting {
				r.remark(fmt.Sprintf("Waiting for %s: %v", r.address(), cause.Err))
			}
			isWaiting = true
		case errors.Is(err, context.DeadlineExceeded):
			result.Error = "no answer within --timeout"
			return result
		default:
			if hangUps++; hangUps == maxHangUps {
				result.Error = errors.Unwrap(err).Error() // The outer error only repeats the URL.
				return result
			}
		}
		backoff.Wait(ctx)
	}
}

func (r *localReceiver) send(request *http.Request) (outcome, error) {
	began := time.Now()
	response, err := r.client.Do(request)
	if err != nil {
		return outcome{Milliseconds: time.Since(began).Milliseconds()}, err
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64*units.KiB)) // The status stands even if the body breaks off.
	result := outcome{Status: response.StatusCode, Milliseconds: time.Since(began).Milliseconds()}
	if result.Status >= http.StatusMultipleChoices {
		words := strings.Join(strings.Fields(response.Header.Get("Location")+" "+string(answer)), " ")
		result.Answer = strings.ToValidUTF8(words[:min(len(words), maxShownAnswer)], "")
	}
	return result, nil
}

// newRequest has what a source with a url would send: Waybill's labels, and over them the provider's own headers.
func (r *localReceiver) newRequest(ctx context.Context, event wire.Event, attempt int) (*http.Request, error) {
	out := &provider.Outgoing{URL: new(*r.url), Header: http.Header{}, Body: event.PayloadBase64}
	endpoint.AddQuery(out.URL, event.Query)
	contentType := event.ContentType
	if !endpoint.IsHeaderValue(contentType) {
		contentType = "application/octet-stream"
	}
	for name, value := range map[string]string{
		"Content-Type": contentType, "User-Agent": "Waybill", signing.IDHeader: event.ID,
		"Waybill-Event-Id": event.ID, "Waybill-Attempt": strconv.Itoa(attempt),
		"Waybill-Event-Type": cloudevent.Escape(event.Type), "Waybill-Subject": cloudevent.Escape(event.Subject),
	} {
		if value != "" {
			out.Header.Set(name, value)
		}
	}
	for name, value := range event.Headers {
		out.Header.Set(name, value)
	}
	if err := r.signer.Sign(out); err != nil {
		return nil, err
	}
	return out.NewRequest(ctx)
}
