// Package dbserver runs real MySQL and PostgreSQL servers on loopback, for tests, benchmarks and the fault suite.
package dbserver

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
)

// These ports are below those that the system hands out by itself. It could give one of those to any connection or
// listener before a server has bound it, or while that server restarts.
const (
	firstPort = 10_000
	portCount = 20_000
	portTries = 100
)

// FreePort returns a port on loopback on which nothing is listening.
func FreePort(ctx context.Context) (_ int, err error) {
	for range portTries {
		port := firstPort + rand.IntN(portCount)
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port in %d tries: %w", portTries, err)
}
