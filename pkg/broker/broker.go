// Package broker lets a subscription send to a message broker, or to anything else that is not an HTTP endpoint.
//
// The scheme of the subscription's URL chooses a [Driver]. A program has the drivers whose packages it imports:
//
//	import _ "github.com/waybillhq/waybill/pkg/broker/nats"
//
// A driver only connects and publishes. Retries, order, limits, dead letters, replay and the attempt log are the
// sender's, and the same as for HTTP. To add a driver of your own, call [Register].
package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
)

// Driver is one kind of broker.
type Driver struct {
	// Schemes are those of its URLs, in lower case.
	Schemes []string

	// Credentials are the names that a subscription may give, besides tls_ca, tls_cert and tls_key. A user and a password
	// in the URL arrive as "username" and "password".
	Credentials []string

	// Check says what is wrong with an address, when a subscription is saved and before each Open. It does no I/O. Its
	// error is shown to whoever saves, and must not quote a credential.
	Check func(Address) error

	// Open connects, or prepares to. ctx bounds only the call. The publisher serves all of a tenant's subscriptions that
	// have this address, until it has been idle for a while or has returned an [ErrBroken].
	Open func(ctx context.Context, to Address, network Network) (Publisher, error)
}

// Address is where a subscription sends, and as whom.
type Address struct {
	// URL has no user or password.
	URL *url.URL

	// Credentials are values, and never the names of files, commands or variables.
	Credentials map[string]string

	// Trusted is true if the operator chose the address for a subscription that has no tenant. Only then may a driver use
	// anything of the machine's, such as its cloud identity.
	Trusted bool
}

// Network is how a driver must make every connection, also to the servers that a broker names.
type Network struct {
	// Dial goes through the address guard. It refuses any network but TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	// TLS has the subscription's own CA and client certificate, if it has any. It is never nil, and has no ServerName.
	TLS *tls.Config

	// HTTP uses both, follows no redirect, and cuts an answer short at 1 MiB.
	HTTP *http.Client
}

// Publisher sends to one address.
type Publisher interface {
	// Publish returns nil only once the broker has durably taken the message, and gives up when ctx ends. It is called
	// from many goroutines, whose messages it may batch: two that must keep their order never come at the same time.
	//
	// An error is a failed attempt, and goes into the attempt log. It counts as no answer, and so narrows the flow, unless it
	// wraps [ErrRefused] or [ErrOverloaded].
	Publish(ctx context.Context, message Message) error

	// Close is called once, when no Publish is under way. It must not wait for the broker.
	Close()
}

// Message is one attempt at one delivery. Its contents must not be changed.
type Message struct {
	// ID is the delivery's own, for the broker to recognise a repeat by. It is the same on each retry, and new on a replay.
	// It has at most 64 letters, digits, dashes and underscores.
	ID string

	// Type, Tenant and Subject are the event's. A Subject that is not empty is the ordering key.
	Type, Tenant, Subject string

	// Header is what an HTTP request would have: the content type, the labels, the signature and any extra headers.
	// The names are in lower case.
	Header map[string]string

	Body []byte
}

// The errors that a publisher can wrap.
var (
	// ErrRefused says that the broker answered, and did not take this message.
	ErrRefused = errors.New("the broker refused the message")

	// ErrOverloaded says that the broker asks for less. The queue is held for a second.
	ErrOverloaded = errors.New("the broker is overloaded")

	// ErrBroken says that the publisher is of no more use. The next attempt opens another.
	ErrBroken = errors.New("the connection to the broker is lost")
)

var registry = struct {
	sync.RWMutex
	byScheme map[string]Driver
}{byScheme: map[string]Driver{}}

// Register adds a driver for the whole program. Call it before waybill.Open, as in an init function. It panics if a
// scheme is taken.
func Register(driver Driver) {
	registry.Lock()
	defer registry.Unlock()
	for _, scheme := range driver.Schemes {
		if _, taken := registry.byScheme[scheme]; taken || scheme == "http" || scheme == "https" {
			panic("broker: the scheme " + scheme + " has a driver already")
		}
		registry.byScheme[scheme] = driver
	}
}

// Find returns the driver of a scheme.
func Find(scheme string) (Driver, bool) {
	registry.RLock()
	defer registry.RUnlock()
	driver, found := registry.byScheme[scheme]
	return driver, found
}

// Schemes lists those that have a driver, in order.
func Schemes() []string {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Sorted(maps.Keys(registry.byScheme))
}
