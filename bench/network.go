package main

import (
	"context"
	"flag"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
)

var delay = flag.Duration("delay", time.Millisecond, "what is added each way where the database is across a network")

// network is a proxy to a database that delays what passes, and counts round trips.
type network struct {
	// url leads to the database through it.
	url string

	listener net.Listener
	delay    time.Duration

	// trips counts the times that a client has sent again after an answer.
	trips atomic.Int64

	// bandwidth, unless it is 0, is how many bytes pass in a second, on all connections and both ways together.
	bandwidth, passed atomic.Int64

	mu        sync.Mutex
	busyUntil time.Time
}

func newNetwork(ctx context.Context, databaseURL string, delay time.Duration) *network {
	address := must(url.Parse(databaseURL))
	server := address.Host
	n := &network{listener: must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")), delay: delay}
	address.Host = n.listener.Addr().String()
	n.url = address.String()
	go func() {
		for client, err := n.listener.Accept(); err == nil; client, err = n.listener.Accept() {
			go n.carry(ctx, client, server)
		}
	}()
	return n
}

func (n *network) close() {
	check(n.listener.Close())
}

// carry ends when either side closes. A side that fails is closed, and its peer reports that.
func (n *network) carry(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	var answered atomic.Bool
	answered.Store(true)
	go func() {
		defer server.Close()
		n.pass(server, client, func() {
			if answered.Swap(false) {
				n.trips.Add(1)
			}
		})
	}()
	n.pass(client, server, func() { answered.Store(true) })
}

// whenFreeAfter queues some bytes behind those that are waiting for the bandwidth, and returns when they have passed.
func (n *network) whenFreeAfter(size int) time.Time {
	now, bandwidth := time.Now(), n.bandwidth.Load()
	if bandwidth == 0 {
		return now
	}
	n.passed.Add(int64(size))
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.busyUntil.Before(now) {
		n.busyUntil = now
	}
	n.busyUntil = n.busyUntil.Add(time.Duration(size) * time.Second / time.Duration(bandwidth))
	return n.busyUntil
}

// pass delays each chunk from when it was read, so that a long message is late only once.
func (n *network) pass(to io.Writer, from io.Reader, onChunk func()) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	inTransit := make(chan chunk, 1024)
	go func() {
		defer close(inTransit)
		buffer := make([]byte, 256*units.KiB)
		for size, err := from.Read(buffer); err == nil; size, err = from.Read(buffer) {
			onChunk()
			inTransit <- chunk{append([]byte(nil), buffer[:size]...), n.whenFreeAfter(size).Add(n.delay)}
		}
	}()
	clock, err := newAlarm()
	if err != nil {
		return
	}
	defer clock.Close()
	for next := range inTransit {
		if clock.sleep(time.Until(next.due)) != nil {
			return
		}
		_, _ = to.Write(next.data)
	}
}
