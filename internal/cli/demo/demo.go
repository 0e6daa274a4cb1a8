// Package demo makes sample traffic for waybill demo: a shop that gets webhooks from GitHub and Stripe, and sends its
// own to customers, some of whose receivers fail. Every request stays on loopback.
package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

// Network is the one that the sender must be allowed, to reach the receiver.
var Network = netip.MustParsePrefix("127.0.0.1/32")

// Tenant is the customer whose receivers fail, so that its portal has something to show.
const Tenant = "globex"

// Demo is a shop that has been set up.
type Demo struct {
	client   *waybill.Client
	url      string
	secret   string
	receiver net.Listener
}

// Prepare creates the sources, subscriptions, consumers and a schedule. url is where the client's handler is served.
func Prepare(ctx context.Context, client *waybill.Client, url string) (*Demo, error) {
	receiver, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Demo{client: client, url: url, secret: signing.NewSecret(), receiver: receiver}
	if err := d.declare(ctx); err != nil {
		return nil, errors.Join(err, receiver.Close())
	}
	return d, nil
}

func (d *Demo) declare(ctx context.Context) error {
	quick := []time.Duration{time.Second, 3 * time.Second, 10 * time.Second}
	to := func(path string) string { return "http://" + d.receiver.Addr().String() + path }
	for name, options := range map[string]waybill.SourceOptions{
		"github": {TypeSuffixPath: "action", SubjectPaths: []string{"repository.full_name"}},
		"stripe": {SubjectPaths: []string{"data.object.id"}},
	} {
		options.Provider, options.Secret, options.RetrySchedule = name, d.secret, quick
		if _, err := d.client.PutSource(ctx, name, options); err != nil {
			return err
		}
	}
	if err := d.declareTypes(ctx); err != nil {
		return err
	}
	orders := []string{"order.*"}
	for _, options := range []waybill.SubscriptionOptions{
		{Tenant: "acme", Name: "acme-production", QueueOptions: waybill.QueueOptions{URL: to("/steady")}},
		{Tenant: "acme", Name: "acme-staging", EventTypes: []string{"invoice.*"},
			QueueOptions: waybill.QueueOptions{URL: to("/steady"), Paused: new(true)}},
		{Tenant: Tenant, Name: "globex-orders", EventTypes: orders,
			QueueOptions: waybill.QueueOptions{URL: to("/flaky"), Mode: waybill.Ordered, RetrySchedule: quick}},
		{Tenant: Tenant, Name: "globex-billing", EventTypes: []string{"invoice.paid"},
			QueueOptions: waybill.QueueOptions{URL: to("/broken"), RetrySchedule: quick[:2]}},
		{Tenant: "initech", Name: "initech-crm", EventTypes: orders,
			QueueOptions: waybill.QueueOptions{URL: to("/steady"), RateLimit: 1}},
	} {
		if _, err := d.client.DeclareSubscription(ctx, options); err != nil {
			return err
		}
	}
	for _, name := range []string{"search-index", "warehouse"} {
		if _, err := d.client.PutConsumer(ctx, name, waybill.ConsumerOptions{EventTypes: orders}); err != nil {
			return err
		}
	}
	if _, err := d.client.DeclareQueue(ctx, "reports", waybill.QueueOptions{RetrySchedule: quick}); err != nil {
		return err
	}
	_, err := d.client.PutSchedule(ctx, "sales-report", waybill.ScheduleOptions{
		Cron: "* * * * *", Timezone: "Europe/Berlin", Queue: "reports",
		Type: "report.build", Payload: []byte(`{"format": "pdf"}`),
	})
	return err
}

// Run makes traffic, and works on it, until ctx ends.
func (d *Demo) Run(ctx context.Context) error {
	receiver := &http.Server{Handler: http.HandlerFunc(receive), ReadHeaderTimeout: time.Second}
	parts, running := errgroup.WithContext(ctx)
	context.AfterFunc(running, func() { _ = receiver.Close() })
	parts.Go(func() error { return receiver.Serve(d.receiver) })
	parts.Go(func() error { return d.makeTraffic(running) })
	for _, queue := range []string{"github", "stripe", "reports"} {
		parts.Go(func() error { return d.client.Work(running, queue, work, waybill.WorkOptions{}) })
	}
	for consumer, rest := range map[string]time.Duration{"search-index": 0, "warehouse": 20 * time.Second} {
		parts.Go(func() error {
			return d.client.Consume(running, consumer, func(context.Context, waybill.Batch) error {
				pause.For(running, rest)
				return nil
			}, waybill.ConsumeOptions{})
		})
	}
	err := parts.Wait()
	if ctx.Err() == nil {
		return fmt.Errorf("the demo's traffic stopped: %w", err)
	}
	return nil
}

func work(context.Context, waybill.Claimed) error {
	if rand.N(25) == 0 {
		return errors.New("the deploy service timed out")
	}
	return nil
}

// receive is the customers' endpoints. The flaky one fails most requests for 30 seconds in every two minutes.
func receive(w http.ResponseWriter, r *http.Request) {
	pause.For(r.Context(), 5*time.Millisecond+rand.N(80*time.Millisecond))
	failureRate := 0.15
	if time.Now().Unix()%120 < 30 {
		failureRate = 0.8
	}
	switch {
	case r.URL.Path == "/broken":
		http.Error(w, `{"error": "relation \"invoices\" does not exist"}`, http.StatusInternalServerError)
	case r.URL.Path == "/flaky" && rand.Float64() < failureRate:
		http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, `{"received": true}`)
	}
}
