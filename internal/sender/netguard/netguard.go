// Package netguard keeps requests to users' URLs out of the network that Waybill runs in.
//
// It resolves a name itself and dials the addresses that pass, so the address that was checked is the address that is
// dialled, however the host was spelled and whatever DNS says a moment later.
package netguard

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// dialTimeout bounds a dial, which can outlive the request that began it.
	dialTimeout = 30 * time.Second

	// tryNextAfter is how long an address has to answer if there is another to try.
	tryNextAfter = 3 * time.Second
)

// Guard dials only public addresses, and those that it is told to allow.
type Guard struct {
	Allow []netip.Prefix

	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)

	// hasNoExceptions is true if no setting could make it dial an address that is not public.
	hasNoExceptions bool

	// ranOutAt is when this process was last seen to have no file descriptor left.
	ranOutAt atomic.Pointer[time.Time]
}

// New returns a guard on the machine's own resolver and network.
func New(allow []netip.Prefix) *Guard {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return &Guard{Allow: allow, Lookup: net.DefaultResolver.LookupNetIP, Dial: dialer.DialContext}
}

// NewWithoutExceptions returns one for the connections to which sender.allow_networks does not apply.
func NewWithoutExceptions() *Guard {
	g := New(nil)
	g.hasNoExceptions = true
	return g
}

// DialContext is for an http.Transport.
func (g *Guard) DialContext(ctx context.Context, network, hostPort string) (conn net.Conn, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	all, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	permitted := slices.DeleteFunc(slices.Clone(all), func(address netip.Addr) bool { return !g.Permits(address) })
	if len(permitted) == 0 {
		return nil, g.refusal(all[0])
	}
	var first error
	for i, address := range permitted {
		patience := tryNextAfter
		if i == len(permitted)-1 {
			patience = dialTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, patience)
		conn, err = g.DialUnchecked(attempt, network, net.JoinHostPort(address.Unmap().String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
		if first == nil || IsShortage(err) { // That address might have answered.
			first = err
		}
	}
	return nil, first
}

// CheckForProxy refuses a host that is known here to have an address that is not permitted. It can do no more, since a
// proxy resolves the name for itself. A name that does not resolve here is left to the proxy.
func (g *Guard) CheckForProxy(ctx context.Context, host string) error {
	ctx, cancel := context.WithTimeout(ctx, tryNextAfter)
	defer cancel()
	all, err := g.resolve(ctx, host)
	if IsShortage(err) {
		return err
	}
	if i := slices.IndexFunc(all, func(address netip.Addr) bool { return !g.Permits(address) }); i >= 0 {
		return g.refusal(all[i])
	}
	return nil
}

// resolve returns at least one address, or an error.
func (g *Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	all, err := g.Lookup(ctx, "ip", host)
	if err != nil {
		return nil, g.explainLookup(err)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("the host %s has no address", host)
	}
	return all, nil
}

func (g *Guard) refusal(address netip.Addr) error {
	if g.hasNoExceptions {
		return fmt.Errorf("the address guard refused %s, which is not a public address; "+
			"only the operator's own brokers can be on a private network", address.Unmap())
	}
	return fmt.Errorf("the address guard refused %s, which is not a public address; "+
		"an operator can allow its network with the setting sender.allow_networks", address.Unmap())
}
