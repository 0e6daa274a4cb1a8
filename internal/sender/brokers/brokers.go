// Package brokers is the destination for every URL whose scheme has a [broker.Driver]. It keeps a publisher for each
// address, gives that a guarded network, and turns its errors into outcomes.
package brokers

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/internal/sender/netguard"
	"github.com/waybillhq/waybill/internal/sender/webhook"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	maxError = units.KiB

	// shortestHidden keeps a credential such as "a" from garbling an error.
	shortestHidden = 6
)

// Options are the sender's settings that concern brokers.
type Options struct {
	// AllowNetworks are the guard's exceptions. They are only for the addresses that the operator chose.
	AllowNetworks []netip.Prefix

	TenantBrokers, HasProxy bool
}

// Client implements destination.Destination.
type Client struct {
	options           Options
	operators, others *netguard.Guard
	pool              pool
}

// New returns a client that has no connection yet.
func New(options Options) *Client {
	return &Client{options: options, operators: netguard.New(options.AllowNetworks), others: netguard.NewWithoutExceptions()}
}

// Close implements destination.Destination.
func (c *Client) Close() {
	c.pool.closeIdle()
}

// Send implements destination.Destination.
func (c *Client) Send(ctx context.Context, m destination.Message) destination.Result {
	message, err := c.messageOf(ctx, m)
	if err != nil {
		return failure(destination.Unsendable, err, m.Target)
	}
	began := time.Now()
	result := destination.Result{Outcome: destination.Delivered}
	switch err := c.publish(ctx, m.Target, message); {
	case errors.Is(err, broker.ErrOverloaded):
		result = failure(destination.Overloaded, err, m.Target)
	case errors.Is(err, broker.ErrRefused):
		result = failure(destination.Refused, err, m.Target)
	case err != nil:
		result = failure(destination.Unanswered, err, m.Target)
	}
	result.Duration = max(time.Since(began), time.Microsecond)
	return result
}

func (c *Client) messageOf(ctx context.Context, m destination.Message) (broker.Message, error) {
	switch {
	case m.Target.ByOperator:
	case !c.options.TenantBrokers:
		return broker.Message{}, errors.New("this replica sends to no broker that the operator did not choose; " +
			"the setting sender.tenant_brokers allows that")
	case c.options.HasProxy:
		return broker.Message{}, errors.New("brokers are not reached through sender.proxy, so with that setting " +
			"this replica sends to none that the operator did not choose")
	}
	header, body, err := webhook.Compose(ctx, m)
	message := broker.Message{
		// The event's id keeps apart the deliveries of two databases that share a broker.
		ID:   m.Event.ID.String() + "-" + m.Lease.DeliveryID.String(),
		Type: m.Event.Type, Tenant: m.Event.Tenant, Subject: m.Event.Subject,
		Header: make(map[string]string, len(header)), Body: body,
	}
	header.Del("User-Agent")
	for name, values := range header {
		message.Header[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return message, err
}

func (c *Client) publish(ctx context.Context, target *storage.Target, message broker.Message) (err error) {
	shared, err := c.pool.acquire(target)
	if err != nil {
		return err
	}
	defer func() { c.pool.release(shared, errors.Is(err, broker.ErrBroken)) }()
	defer recoverAsBroken(&err)
	publisher, err := shared.await(ctx, func(ctx context.Context) (broker.Publisher, error) { return c.open(ctx, target) })
	if err != nil {
		return err
	}
	return publisher.Publish(ctx, message)
}

func (c *Client) open(ctx context.Context, target *storage.Target) (_ broker.Publisher, err error) {
	defer recoverAsBroken(&err)
	if err := endpoint.CheckAddress(target.URL, target.Credentials, target.ByOperator); err != nil {
		return nil, err
	}
	u, err := url.Parse(target.URL)
	if err != nil {
		return nil, err
	}
	guard, connections := c.others, othersConnections
	if target.ByOperator {
		guard, connections = c.operators, operatorsConnections
	}
	network, err := newNetwork(guard, connections, target.Credentials)
	if err != nil {
		return nil, err
	}
	driver, _ := broker.Find(u.Scheme)
	return driver.Open(ctx, broker.Address{URL: u, Credentials: target.Credentials, Trusted: target.ByOperator}, network)
}

// recoverAsBroken keeps what one broker's answer does to its client from ending the process.
func recoverAsBroken(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: its driver panicked: %v", broker.ErrBroken, cause)
	}
}

// failure hides the credentials, since a broker or its client may repeat one.
func failure(outcome destination.Outcome, err error, target *storage.Target) destination.Result {
	if netguard.IsShortage(err) {
		outcome = destination.Starved
	}
	text := err.Error()
	for name, value := range target.Credentials {
		if len(value) >= shortestHidden && name != "username" && name != "identity" {
			text = strings.ReplaceAll(text, value, "("+name+")")
		}
	}
	return destination.Result{Outcome: outcome, Error: check.Clean(text, maxError)}
}
