// Package origin carries, in a context, the way by which a change has come. The audit log records it.
package origin

import (
	"cmp"
	"context"
	"net"
)

// The ways.
const (
	API           = "api"
	Console       = "console"
	Portal        = "portal"
	CLI           = "cli"
	Configuration = "configuration"
	Program       = "program" // A Go program's own call, which is also what a context without an origin stands for.
)

// CLIAgent is the User-Agent of a command that goes through a server.
const CLIAgent = "waybill-cli"

// Origin is where a request came from.
type Origin struct {
	Via string
	// Address is the peer's IP address, which behind a proxy is the proxy's.
	Address string
	// User is who runs a command that opens the database itself, and so needs no key.
	User string
}

type contextKey struct{}

// With returns a context that has the origin.
func With(ctx context.Context, o Origin) context.Context {
	return context.WithValue(ctx, contextKey{}, o)
}

// WithPeer is With for a request from a HOST:PORT.
func WithPeer(ctx context.Context, via, peer string) context.Context {
	host, _, _ := net.SplitHostPort(peer) // A socket's peer has none.
	return With(ctx, Origin{Via: via, Address: host})
}

// From returns the context's origin.
func From(ctx context.Context) Origin {
	o, _ := ctx.Value(contextKey{}).(Origin)
	return cmp.Or(o, Origin{Via: Program})
}
