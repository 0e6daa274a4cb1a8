package webhook

import (
	"crypto/sha256"
	"crypto/tls"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/storage"
)

type address = [sha256.Size]byte

// These bound the two caches.
const (
	maxWithTLS = 1000
	maxLogins  = 10_000
)

func cached[T any](cache *lru.Cache[address, *T], key address, create func() *T) *T {
	if value, found := cache.Get(key); found {
		return value
	}
	value := create()
	if first, found, _ := cache.PeekOrAdd(key, value); found {
		return first
	}
	return value
}

// transports are two alike: pooled keeps its connections for later requests, and fresh makes a new one for each.
type transports struct {
	pooled, fresh *http.Transport

	// err is why there are none.
	err error
}

func (c *Client) newTransports(proxy func(*http.Request) (*url.URL, error), config *tls.Config) *transports {
	t := &transports{pooled: newTransport(c.sockets), fresh: newTransport(c.sockets)}
	t.pooled.Proxy, t.pooled.TLSClientConfig = proxy, config.Clone()
	t.fresh.Proxy, t.fresh.TLSClientConfig, t.fresh.DisableKeepAlives = proxy, config.Clone(), true
	return t
}

func (c *Client) transportsFor(target *storage.Target) *transports {
	if target.Credentials[endpoint.TLSCA] == "" && target.Credentials[endpoint.TLSCert] == "" {
		return c.plain
	}
	return cached(c.withTLS, target.Address, func() *transports {
		config, err := endpoint.TLSConfig(target.Credentials)
		if err != nil {
			return &transports{err: err}
		}
		return c.newTransports(c.plain.pooled.Proxy, config)
	})
}

func newTransport(through *sockets) *http.Transport {
	connections := through.limit
	return &http.Transport{
		DialContext:            through.DialContext,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		TLSHandshakeTimeout:    30 * time.Second,
		MaxResponseHeaderBytes: maxResponse,
		MaxIdleConns:           connections,
		MaxIdleConnsPerHost:    connections,
		IdleConnTimeout:        idleTimeout,
		HTTP2: &http.HTTP2Config{
			SendPingTimeout: pingAfter, PingTimeout: pingAfter,
			// By default a receiver could fill megabytes of buffers with each answer.
			MaxReadFrameSize: 16 * units.KiB, MaxReceiveBufferPerStream: maxResponse,
		},
	}
}
