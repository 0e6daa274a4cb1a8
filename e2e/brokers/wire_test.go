//go:build unix

package brokers

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

var errGuarded = errors.New("the test's guard refused the address")

// wire is a broker.Network that reaches only 127.0.0.1, and whose sockets a test can hold up or close.
type wire struct {
	network broker.Network

	// redirect, if it is not nil, chooses the address to dial.
	redirect func(address string) string

	reads, writes valve

	mu      sync.Mutex
	sockets map[*wireSocket]struct{}
}

func newWire(t *testing.T) *wire {
	w := &wire{sockets: map[*wireSocket]struct{}{}}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(certificate().Leaf)
	transport := &http.Transport{DialContext: w.dial, TLSClientConfig: config}
	t.Cleanup(transport.CloseIdleConnections)
	w.network = broker.Network{Dial: w.dial, TLS: config, HTTP: &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	return w
}

func (w *wire) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if w.redirect != nil {
		address = w.redirect(address)
	}
	if !strings.HasPrefix(address, "127.0.0.1:") {
		return nil, errGuarded
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	socket := &wireSocket{Conn: conn, wire: w, closed: make(chan struct{})}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sockets[socket] = struct{}{}
	return socket, nil
}

func (w *wire) openSockets() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.sockets)
}

// breakSockets closes the sockets behind their clients' backs.
func (w *wire) breakSockets() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for socket := range w.sockets {
		_ = socket.Conn.Close()
	}
}

type wireSocket struct {
	net.Conn
	wire   *wire
	closed chan struct{}
}

func (s *wireSocket) Read(buffer []byte) (int, error) {
	n, err := s.Conn.Read(buffer)
	if !s.wire.reads.pass(s.closed) {
		return 0, net.ErrClosed
	}
	return n, err
}

func (s *wireSocket) Write(buffer []byte) (int, error) {
	s.wire.reads.notice(buffer)
	s.wire.writes.notice(buffer)
	if !s.wire.writes.pass(s.closed) {
		return 0, net.ErrClosed
	}
	return s.Conn.Write(buffer)
}

func (s *wireSocket) Close() error {
	s.wire.mu.Lock()
	defer s.wire.mu.Unlock()
	if _, isOpen := s.wire.sockets[s]; isOpen {
		delete(s.wire.sockets, s)
		close(s.closed)
	}
	return s.Conn.Close()
}

// valve holds up one direction of a wire while it is shut.
type valve struct {
	// marker, if it is not nil, is the text whose writing shuts the valve.
	marker atomic.Pointer[string]
	opened atomic.Pointer[chan struct{}]
	held   atomic.Int64
}

func (v *valve) shut() {
	v.opened.Store(new(make(chan struct{})))
}

// shutAt shuts the valve only when a message is written, and so lets by any ping that comes first.
func (v *valve) shutAt(body string) {
	v.marker.Store(&body)
}

func (v *valve) notice(written []byte) {
	if marker := v.marker.Load(); marker != nil && bytes.Contains(written, []byte(*marker)) && v.marker.CompareAndSwap(marker, nil) {
		v.shut()
	}
}

func (v *valve) open() {
	close(*v.opened.Swap(nil))
}

func (v *valve) pass(closed <-chan struct{}) bool {
	opened := v.opened.Load()
	if opened == nil {
		return true
	}
	v.held.Add(1)
	defer v.held.Add(-1)
	select {
	case <-*opened:
		return true
	case <-closed:
		return false
	}
}

func (v *valve) awaitHeld(t *testing.T) {
	dbtest.Eventually(t, "a socket is held up", func() bool { return v.held.Load() > 0 })
}

// certificate is for 127.0.0.1 and example.com, and is its own CA.
var certificate = sync.OnceValue(func() tls.Certificate {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	c := server.TLS.Certificates[0]
	c.Leaf = server.Certificate()
	return c
})

// serve handles each connection to a listener of its own until the test ends, and returns the address.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var handling sync.WaitGroup
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		handling.Wait()
	})
	handling.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			handling.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	return listener.Addr().String()
}

// behindTLS puts a proxy that speaks TLS before a place.
func behindTLS(scheme string, create func(*testing.T) place, protocols ...string) func(*testing.T) place {
	return func(t *testing.T) place {
		p := create(t)
		u := p.parsed(t)
		u.Scheme, u.Host = scheme, proxyTLS(t, u.Host, certificate(), protocols...)
		p.url = u.String()
		return p
	}
}

func proxyTLS(t *testing.T, target string, certificate tls.Certificate, protocols ...string) string {
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: protocols}
	return serve(t, func(conn net.Conn) {
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target)
		if err != nil {
			return
		}
		client := tls.Server(conn, config)
		var copying sync.WaitGroup
		for _, pair := range [][2]net.Conn{{client, server}, {server, client}} {
			copying.Go(func() {
				_, _ = io.Copy(pair[0], pair[1]) // Either side learns of a failure from the closed connection.
				_ = pair[0].Close()
			})
		}
		copying.Wait()
	})
}
