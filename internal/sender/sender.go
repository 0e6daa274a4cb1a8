// Package sender sends the deliveries of the queues that have a URL.
//
// One loop claims for all queues and another records outcomes in batches. Each attempt has a goroutine for as long as
// it lasts, and a wait before a retry has none: it is a time in the database. A delivery keeps its slot until its
// outcome is recorded. No tenant, and no queue within it, can take more than a share of the slots and the memory that
// are free, so receivers that hang do not delay the others.
//
// The folders below have the rest: destination is the interface that an attempt goes through, webhook is HTTP, and
// brokers leads to the drivers. Both use netguard, the address guard. endpoint has the rules on URLs, headers and
// credentials, and health those on failing receivers.
package sender

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/openfiles"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/sender/brokers"
	"github.com/waybillhq/waybill/internal/sender/destination"
	"github.com/waybillhq/waybill/internal/sender/netguard"
	"github.com/waybillhq/waybill/internal/sender/webhook"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Options has the fields of waybill.SenderOptions, which documents them.
type Options struct {
	Disable         bool
	AllowNetworks   []netip.Prefix
	Proxy           string
	Concurrency     int
	MaxBytes        int64
	MaxRetryAfter   time.Duration
	DisableAfter    time.Duration
	DrainTimeout    time.Duration
	SecretResolvers map[string]SecretResolver
	TenantBrokers   bool
}

const (
	// MaxConcurrency is the highest that Options.Concurrency can be set.
	MaxConcurrency = 50_000

	// grace is how much longer than its request a lease lasts: time to find the secret before, and to record after.
	grace = 10 * time.Second

	// recordTime is the part of that which is kept for recording.
	recordTime = grace / 4

	// Options.MaxBytes is divided in eighths, among payloads and the large buffers of requests. The other half is left
	// to the garbage collector, which lets the heap grow to twice what is in use.
	payloadEighths = 3
	bufferEighths  = 1

	// lastWrites is how long shutdown waits for the database to take the last outcomes.
	lastWrites = 10 * time.Second
)

// Sender sends for one process.
type Sender struct {
	upkeep            storage.Upkeep
	options           Options
	webhooks, brokers destination.Destination
	resolvers         map[string]SecretResolver
	log               *slog.Logger

	// slots is Options.Concurrency, or as much of it as the limit on open files allows.
	slots int

	// buffers lends bytes to attempts, and tests lends slots to test events.
	buffers, tests *lender
}

// New returns a sender that is not running yet.
func New(upkeep storage.Upkeep, options Options, log *slog.Logger) (*Sender, error) {
	options, err := options.withDefaults()
	if err != nil {
		return nil, err
	}
	slots := min(options.Concurrency, openfiles.Limit()/2) // The listeners and the database need descriptors too.
	client, err := webhook.New(netguard.New(options.AllowNetworks), options.Proxy, slots+maxTests)
	if err != nil {
		return nil, err
	}
	return &Sender{
		upkeep: upkeep, options: options, slots: slots, resolvers: withBuiltIn(options.SecretResolvers), log: log,
		webhooks: client, brokers: brokers.New(brokers.Options{
			AllowNetworks: options.AllowNetworks, TenantBrokers: options.TenantBrokers, HasProxy: options.Proxy != "",
		}),
		buffers: newBuffers(options.MaxBytes / 8 * bufferEighths), tests: newLender(maxTests, testShare),
	}, nil
}

func (o Options) withDefaults() (Options, error) {
	o.Concurrency = cmp.Or(o.Concurrency, 2000)
	o.MaxBytes = cmp.Or(o.MaxBytes, 256*units.MiB)
	o.MaxRetryAfter = cmp.Or(o.MaxRetryAfter, time.Hour)
	o.DisableAfter = cmp.Or(o.DisableAfter, 5*units.Day)
	o.DrainTimeout = cmp.Or(o.DrainTimeout, 20*time.Second)
	switch {
	case o.Concurrency < 1 || o.Concurrency > MaxConcurrency:
		return o, fmt.Errorf("%w: the sender's Concurrency is %d; it must be from 1 to %d",
			storage.ErrInvalid, o.Concurrency, MaxConcurrency)
	case o.MaxBytes < 0 || min(o.MaxRetryAfter, o.DisableAfter, o.DrainTimeout) < 0:
		return o, fmt.Errorf("%w: the sender's sizes and durations must not be negative", storage.ErrInvalid)
	case o.MaxRetryAfter > storage.MaxDelay:
		return o, fmt.Errorf("%w: the longest Retry-After can be at most %s",
			storage.ErrInvalid, units.Duration(storage.MaxDelay))
	}
	return o, nil
}

// Close closes the connections to receivers that are idle.
func (s *Sender) Close() {
	s.webhooks.Close()
	s.brokers.Close()
}

// Run sends until ctx ends. It then lets the attempts in flight finish, and at the drain timeout cuts off the rest and
// gives their deliveries back at no attempt's cost.
func (s *Sender) Run(ctx context.Context) {
	if s.slots < s.options.Concurrency {
		s.log.WarnContext(ctx, "the limit on open files is too low for sender.concurrency, so fewer requests will be open "+
			"at once; raise it with ulimit -n, LimitNOFILE or --ulimit nofile",
			"limit", openfiles.Limit(), "needed", 2*s.options.Concurrency, "requests", s.slots)
	}

	// Go reads the system's roots once, and would keep the failure if it first did so with no descriptor left.
	_, _ = x509.SystemCertPool()

	// Each partition has loops of its own, and an equal part of the room, so that one which is down holds up no other.
	partitions := s.upkeep.Partitions()
	var all sync.WaitGroup
	for _, upkeep := range partitions {
		own := *s
		own.upkeep, own.slots = upkeep, max(s.slots/len(partitions), 1)
		own.options.MaxBytes /= int64(len(partitions))
		all.Go(func() { own.run(ctx) })
	}
	all.Wait()
}

func (s *Sender) run(ctx context.Context) {
	r := &run{
		Sender: s, lanes: newLanes(s.slots, s.options.MaxBytes/8*payloadEighths),
		finished: make(chan sent, s.slots), recorded: make(chan sent, s.slots),
	}
	recording, stopRecording := context.WithCancel(context.WithoutCancel(ctx))
	attempts, cutOff := context.WithCancel(recording)
	var recorder sync.WaitGroup
	defer recorder.Wait()
	defer stopRecording()
	recorder.Go(func() { r.recordOutcomes(recording) })

	r.dispatch(ctx, attempts)
	r.drain(s.options.DrainTimeout)
	cutOff()
	r.drain(lastWrites)
	if r.lanes.slots.used > 0 {
		s.log.ErrorContext(ctx, "stopping with outcomes unrecorded; those will be sent again when their leases expire",
			"leases", r.lanes.slots.used)
	}
}
