package brokers

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/internal/sender/netguard"
	"github.com/waybillhq/waybill/pkg/broker"
)

const (
	// These bound the connections of one publisher, since a broker can name any number of others.
	operatorsConnections = 256
	othersConnections    = 8

	maxAnswer = units.MiB
	maxHead   = 64 * units.KiB
)

func newNetwork(guard *netguard.Guard, connections int, credentials map[string]string) (broker.Network, error) {
	config, err := endpoint.TLSConfig(credentials)
	if err != nil {
		return broker.Network{}, err
	}
	places := semaphore.NewWeighted(int64(connections))
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(network, "tcp") {
			return nil, fmt.Errorf("a broker is reached over TCP, and not over %s", network)
		}
		if !places.TryAcquire(1) {
			return nil, fmt.Errorf("a broker may take %d connections, and this one needs more", connections)
		}
		conn, err := guard.DialContext(ctx, network, address)
		if err != nil {
			places.Release(1)
			return nil, err
		}
		return countedConn{conn, sync.OnceFunc(func() { places.Release(1) })}, nil
	}
	transport := &http.Transport{
		DialContext: dial, TLSClientConfig: config.Clone(), TLSHandshakeTimeout: 30 * time.Second,
		MaxConnsPerHost: connections / 2, MaxIdleConnsPerHost: connections / 2, IdleConnTimeout: 4 * time.Second,
		MaxResponseHeaderBytes: maxHead, DisableCompression: true,
	}
	return broker.Network{Dial: dial, TLS: config, HTTP: &http.Client{
		Transport:     shortAnswers{transport},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

type countedConn struct {
	net.Conn
	release func()
}

func (c countedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// SetLinger lets a driver reset the connection, so that the kernel drops a message whose attempt has failed.
func (c countedConn) SetLinger(seconds int) error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.SetLinger(seconds)
	}
	return nil
}

type shortAnswers struct {
	*http.Transport
}

func (t shortAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswer)
	}
	return response, err
}
