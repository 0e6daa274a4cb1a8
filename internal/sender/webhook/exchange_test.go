package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/netguard"
	"github.com/waybillhq/waybill/pkg/storage"
)

// rig is a client and a receiver on loopback. The receiver answers with the body that it got, unless a path has a
// handler of its own.
type rig struct {
	*http.ServeMux
	client *Client
	server *httptest.Server
	share  *share

	requests atomic.Int64

	// swallowed gets a value when the client writes to a connection that has been silenced.
	swallowed chan struct{}

	mu    sync.Mutex
	wires []*wire
}

// wire is the client's end of a connection.
type wire struct {
	net.Conn
	swallowed      chan struct{}
	silent, closed atomic.Bool
}

func (w *wire) Write(p []byte) (int, error) {
	if !w.silent.Load() {
		return w.Conn.Write(p)
	}
	select {
	case w.swallowed <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (w *wire) Close() error {
	w.closed.Store(true)
	return w.Conn.Close()
}

// share lends without limit, unless it has a refusal.
type share struct {
	refusal  error
	borrowed atomic.Int64
}

func (s *share) Borrow(_ context.Context, bytes int64) error {
	s.borrowed.Add(bytes)
	return s.refusal
}

func (*share) Return() {}

func (*share) Compute(_ context.Context, work func()) error {
	work()
	return nil
}

func newRig(t *testing.T, http2 bool, connections int) *rig {
	r := &rig{ServeMux: http.NewServeMux(), share: &share{}, swallowed: make(chan struct{}, 1)}
	r.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		_, _ = w.Write(body)
	})
	r.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		assert.Equal(t, http2, request.ProtoMajor == 2)
		r.ServeHTTP(w, request)
	}))
	r.server.EnableHTTP2, r.server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	r.server.StartTLS()
	t.Cleanup(func() {
		r.server.CloseClientConnections()
		r.server.Close()
	})

	var err error
	r.client, err = New(&netguard.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, Dial: r.dial}, "", connections)
	require.NoError(t, err)
	t.Cleanup(r.client.Close)
	roots := x509.NewCertPool()
	roots.AddCert(r.server.Certificate())
	for _, transport := range []*http.Transport{r.client.plain.pooled, r.client.plain.fresh} {
		transport.TLSClientConfig, transport.IdleConnTimeout = &tls.Config{RootCAs: roots}, time.Hour
	}
	return r
}

func eachProtocol(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, newRig(t, false, 10)) })
	t.Run("HTTP2", func(t *testing.T) { test(t, newRig(t, true, 10)) })
}

// dial leads every port to the receiver.
func (r *rig) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, r.server.Listener.Addr().String())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wires = append(r.wires, &wire{Conn: conn, swallowed: r.swallowed})
	return r.wires[len(r.wires)-1], nil
}

func (r *rig) openWires() (open []*wire) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.wires {
		if !w.closed.Load() {
			open = append(open, w)
		}
	}
	return open
}

func (r *rig) silence() {
	for _, w := range r.openWires() {
		w.silent.Store(true)
	}
}

func (r *rig) post(ctx context.Context, path string) destination.Result {
	return r.postTo(ctx, r.server.URL+path, "hello")
}

func (r *rig) postTo(ctx context.Context, url, body string) destination.Result {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return r.client.Send(ctx, destination.Message{
		Claimed: storage.Claimed{Event: storage.Event{Payload: []byte(body)}}, Secrets: []string{"whsec_AAAA"}, Share: r.share,
		Target: &storage.Target{URL: url, Signature: storage.Signature{Scheme: storage.SchemeStandard}},
	})
}

func (r *rig) deliver(t *testing.T, path string) {
	t.Helper()
	result := r.post(t.Context(), path)
	require.Equal(t, destination.Delivered, result.Outcome, result.Error)
}

// hangUp makes the receiver close its connections on each of so many requests, once it has read them.
func (r *rig) hangUp(path string, times int64) {
	var seen atomic.Int64
	r.HandleFunc(path, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if seen.Add(1) <= times {
			r.server.CloseClientConnections()
		}
		_, _ = w.Write(body)
	})
}

// answerRaw makes an HTTP/1 receiver write some text, and close the connection.
func (r *rig) answerRaw(t *testing.T, path, text string) {
	r.HandleFunc(path, func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
			_, _ = io.WriteString(conn, text)
			_ = conn.Close()
		}
	})
}

func TestRequestGoesOnceMoreWhenAReusedConnectionCloses(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r *rig) {
		r.hangUp("/once", 1)
		r.deliver(t, "/")
		result := r.post(t.Context(), "/once")
		require.Equal(t, destination.Delivered, result.Outcome, result.Error)
		require.Equal(t, "hello", string(result.Response))
		require.EqualValues(t, 3, r.requests.Load())
	})
}

func TestNewConnectionThatClosesIsAFailureInWords(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r *rig) {
		r.hangUp("/always", 100)
		result := r.post(t.Context(), "/always")
		require.Equal(t, destination.Unanswered, result.Outcome)
		require.Regexp(t, "closed the connection without answering|broke before the receiver answered", result.Error)
		require.EqualValues(t, 1, r.requests.Load())

		r.deliver(t, "/")
		require.Equal(t, destination.Unanswered, r.post(t.Context(), "/always").Outcome)
		require.EqualValues(t, 4, r.requests.Load(), "there is only one more try")
	})
}

func TestRequestThatWasAnsweredInPartOrResetDoesNotGoAgain(t *testing.T) {
	r := newRig(t, false, 10)
	r.answerRaw(t, "/part", "HTTP/1.1 200 OK\r\n")
	r.deliver(t, "/")
	require.Contains(t, r.post(t.Context(), "/part").Error, "began an answer that cannot be read")
	require.EqualValues(t, 2, r.requests.Load())

	r = newRig(t, true, 10)
	r.HandleFunc("/reset", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r.deliver(t, "/")
	require.Contains(t, r.post(t.Context(), "/reset").Error, "reset the request")
	require.EqualValues(t, 2, r.requests.Load())
}

func TestPingFindsASilentConnectionWithinTheAttempt(t *testing.T) {
	r := newRig(t, true, 10)
	r.client.plain.pooled.HTTP2.SendPingTimeout, r.client.plain.pooled.HTTP2.PingTimeout = time.Second, time.Second
	r.deliver(t, "/")
	r.silence()
	r.deliver(t, "/")
}

func TestSilentConnectionsCostOneAttemptHoweverShortTheTimeout(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r *rig) {
		const pooled = 4
		var arrived, posting sync.WaitGroup
		arrived.Add(pooled)
		r.HandleFunc("/together", func(http.ResponseWriter, *http.Request) {
			arrived.Done()
			arrived.Wait()
		})
		r.deliver(t, "/")
		for range pooled {
			posting.Go(func() { assert.Empty(t, r.post(t.Context(), "/together").Error) })
		}
		posting.Wait()
		r.silence()

		ctx, timeOut := context.WithCancel(t.Context())
		defer timeOut()
		go func() {
			<-r.swallowed
			timeOut()
		}()
		require.Equal(t, destination.Unanswered, r.post(ctx, "/").Outcome)
		for _, w := range r.openWires() {
			require.False(t, w.silent.Load())
		}
		r.deliver(t, "/")
	})
}

func TestIdleConnectionsMakeWayForNewOnes(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		r := newRig(t, http2, 3)
		for port := range 8 {
			require.Empty(t, r.postTo(t.Context(), fmt.Sprint("https://127.0.0.1:", 1000+port), "").Error)
			require.LessOrEqual(t, len(r.openWires()), 3)
		}
	}
}

func TestHugeOrEndlessHeadIsAFailureWithAShortError(t *testing.T) {
	eachProtocol(t, func(t *testing.T, r *rig) {
		r.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
			for i := range 200 {
				w.Header().Set(fmt.Sprint("X-", i), strings.Repeat("x", units.KiB))
			}
		})
		r.HandleFunc("/hints", func(w http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			w.Header().Set("Link", strings.Repeat("x", units.KiB))
			for i := 0; i < 1000 && request.Context().Err() == nil; i++ {
				w.WriteHeader(http.StatusEarlyHints)
			}
		})
		for _, path := range []string{"/huge", "/hints"} {
			require.Equal(t, destination.Unanswered, r.post(t.Context(), path).Outcome, path)
		}
		r.deliver(t, "/")
	})

	r := newRig(t, false, 10)
	r.answerRaw(t, "/junk", strings.Repeat("\x01", 50*units.KiB)+"\r\n")
	result := r.post(t.Context(), "/junk")
	require.Contains(t, result.Error, "malformed")
	require.LessOrEqual(t, len(result.Error), maxError)
}

func TestLargeBuffersAreBorrowedAndARefusalCostsNoAttempt(t *testing.T) {
	r := newRig(t, false, 10)
	r.answerRaw(t, "/long", "HTTP/1.1 200 OK\r\n"+strings.Repeat("a: b\r\n", 5000)+"\r\n")
	r.deliver(t, "/long")
	require.EqualValues(t, largestHead, r.share.borrowed.Load())
	r.share.refusal = destination.ErrShortage
	require.Equal(t, destination.Starved, r.post(t.Context(), "/long").Outcome)

	r = newRig(t, true, 10)
	r.share.refusal = destination.ErrShortage
	require.Equal(t, destination.Starved, r.postTo(t.Context(), r.server.URL, strings.Repeat("x", units.MiB)).Outcome)
	require.Zero(t, r.requests.Load())
	r.deliver(t, "/")
}
