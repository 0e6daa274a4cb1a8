package waybill

import (
	"context"
	"net/netip"
	"time"

	"github.com/waybillhq/waybill/internal/sender"
)

// SenderOptions are the settings of the sender, which [Client.Run] runs. The zero value is ready to use.
// On a sharded keyspace, Concurrency and MaxBytes are divided evenly among the partitions.
type SenderOptions struct {
	// Disable leaves sending to other processes.
	Disable bool

	// AllowNetworks may be sent to although they are private, loopback or otherwise not public.
	AllowNetworks []netip.Prefix

	// Proxy is an http, https or socks5 URL through which every request goes. The environment's proxy is never used.
	Proxy string

	// Concurrency is the most requests that this process has open, up to 50,000. It also bounds the connections,
	// idle ones included. The default is 2,000. The sender never takes more than half of the limit on open files,
	// and warns if that is less.
	Concurrency int

	// MaxBytes is the memory for the payloads and large buffers of those, half of which is left to the garbage
	// collector. Each tenant has a share of it. The default is 256 MiB.
	MaxBytes int64

	// MaxRetryAfter caps what a receiver can ask for in a Retry-After header. The default is an hour.
	MaxRetryAfter time.Duration

	// DisableAfter is how long a subscription may do nothing but fail, or Forever. The default is 5 days.
	DisableAfter time.Duration

	// DrainTimeout is how long requests may go on after shutdown begins. The default is 20s.
	DrainTimeout time.Duration

	// SecretResolvers find the secrets of references, by scheme: "vault" for "vault:hooks/acme". The schemes env and file
	// are built in, and a nil entry turns one off.
	SecretResolvers map[string]SecretResolver

	// TenantBrokers lets subscriptions that have a tenant, and keys that are no admin's, send to brokers. Those must have
	// public addresses, whatever AllowNetworks says. Set it in every process.
	TenantBrokers bool
}

// SecretResolver finds the secrets that subscriptions refer to, as in a vault. Its one method is:
//
//	ResolveSecret(ctx context.Context, name string) (string, error)
//
// It gets what follows the scheme and its colon, and has 5 seconds. It is called for each batch of requests, from many
// goroutines, so it should cache. After an error the subscription's deliveries are held, with that error as the reason.
type SecretResolver = sender.SecretResolver

// TestSubscription sends one event to a subscription now, whatever its filter, limits and state, and returns how that
// went. A request that fails is an Attempt that says why, and not an error. Nothing is stored or retried.
// A tenant can have 8 tests under way in a process. One more waits for a second, and is then an [ErrUnavailable].
func (c *Client) TestSubscription(ctx context.Context, id string, event TestEvent) (Attempt, error) {
	return c.sender.Test(ctx, c.Store, id, event)
}
