package batch

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync"

	"github.com/waybillhq/waybill/pkg/broker"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// sockets are those that one client has dialled, so that they can be cut whatever the client is doing.
type sockets struct {
	guarded dialFunc

	mu    sync.Mutex
	open  map[*socket]struct{}
	isCut bool
}

type socket struct {
	net.Conn
	owner *sockets
}

func newSockets(guarded dialFunc) *sockets {
	return &sockets{guarded: guarded, open: map[*socket]struct{}{}}
}

func (s *sockets) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := s.guarded(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isCut {
		_ = conn.Close() // Nothing has been written.
		return nil, net.ErrClosed
	}
	tracked := &socket{Conn: conn, owner: s}
	s.open[tracked] = struct{}{}
	return tracked, nil
}

func (s *socket) Close() error {
	s.owner.mu.Lock()
	delete(s.owner.open, s)
	s.owner.mu.Unlock()
	return s.Conn.Close()
}

// cut resets the sockets, so that the kernel drops what it has not yet sent, and refuses any more.
func (s *sockets) cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isCut = true
	for socket := range s.open {
		// Either call fails only if the socket is of no use already.
		if tcp, ok := socket.Conn.(interface{ SetLinger(int) error }); ok {
			_ = tcp.SetLinger(0)
		}
		_ = socket.Conn.Close()
	}
	clear(s.open)
}

// Dial connects to a host and port, with TLS or without.
func Dial(ctx context.Context, network broker.Network, hostPort string, withTLS bool) (net.Conn, error) {
	conn, err := network.Dial(ctx, "tcp", hostPort)
	if err != nil || !withTLS {
		return conn, err
	}
	return StartTLS(ctx, network, conn, hostPort)
}

// StartTLS shakes hands on a connection to a host and port, and closes it if that fails.
func StartTLS(ctx context.Context, network broker.Network, conn net.Conn, hostPort string) (net.Conn, error) {
	config := network.TLS.Clone()
	config.ServerName, _, _ = net.SplitHostPort(hostPort) // It has been dialled.
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // The handshake's error says more.
		return nil, fmt.Errorf("TLS with %s: %w", hostPort, err)
	}
	return secured, nil
}
