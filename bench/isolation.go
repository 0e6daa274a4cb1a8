package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
)

const (
	hangingEndpoints = 100
	dueToEach        = 1000
	isolationTarget  = 250 * time.Millisecond

	// The probes outlast the default timeout, so they also meet the moment at which all the hung requests fail.
	probes        = 1000
	probeInterval = 20 * time.Millisecond
)

// benchIsolation times events from Emit to a healthy receiver, first alone and then beside receivers that hang.
func benchIsolation(ctx context.Context, dialect database.Dialect) error {
	var hung atomic.Int64
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that its client has gone.
		hung.Add(1)
		<-r.Context().Done()
	}))
	defer hanging.Close()
	latencies := make(chan time.Duration, probes)
	healthy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if emitted, err := time.Parse(time.RFC3339Nano, string(body)); err == nil {
			latencies <- time.Since(emitted)
		}
	}))
	defer healthy.Close()

	return withTables(ctx, dialect, 1, func(tables []*table) error {
		t := tables[0]
		defer runClient(ctx, t.client)()
		if err := t.subscribe(ctx, "", "probe", healthy.URL); err != nil {
			return err
		}
		alone, err := t.probe(ctx, probes/4, latencies)
		if err != nil {
			return err
		}
		if err := t.swamp(ctx, hanging.URL); err != nil {
			return err
		}
		beside, err := t.probe(ctx, probes, latencies)
		if err != nil {
			return err
		}
		p99 := percentile(beside, 99)
		fmt.Printf("%-8s healthy endpoint beside 100,000 due to 100 that hang (%d requests hung): p50 %.1f ms, p99 %.1f ms against %.1f and %.1f ms alone, target p99 %s: %s\n",
			dialect, hung.Load(), milliseconds(median(beside)), milliseconds(p99), milliseconds(median(alone)), milliseconds(percentile(alone, 99)),
			isolationTarget, verdict(p99 < isolationTarget))
		return nil
	})
}

func (t *table) subscribe(ctx context.Context, tenant, eventType, url string) error {
	_, _, err := t.client.CreateSubscription(ctx, waybill.SubscriptionOptions{
		Tenant: tenant, EventTypes: []string{eventType}, QueueOptions: waybill.QueueOptions{URL: url},
	})
	return err
}

// swamp returns once the deliveries to the endpoints that hang are all due.
func (t *table) swamp(ctx context.Context, url string) error {
	for i := range hangingEndpoints {
		if err := t.subscribe(ctx, "", "slow", fmt.Sprint(url, "/", i)); err != nil {
			return err
		}
	}
	ids, err := t.client.Emit(ctx, slices.Repeat([]waybill.OutboxEvent{{Type: "slow"}}, dueToEach)...)
	for err == nil {
		if _, err = t.client.GetEvent(ctx, ids[len(ids)-1]); !errors.Is(err, waybill.ErrNotFound) {
			break
		}
		err = nil
	}
	return err
}

// probe emits at a steady rate, without waiting for what went before.
func (t *table) probe(ctx context.Context, n int, latencies <-chan time.Duration) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(n)*probeInterval+time.Minute)
	defer cancel()
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	failed := make(chan error, n)
	var samples []time.Duration
	for sent := 0; len(samples) < n; {
		select {
		case <-ticker.C:
			if sent++; sent == n {
				ticker.Stop()
			}
			go func() {
				event := waybill.OutboxEvent{Type: "probe", Payload: []byte(time.Now().Format(time.RFC3339Nano))}
				if _, err := t.client.Emit(ctx, event); err != nil {
					failed <- err
				}
			}()
		case latency := <-latencies:
			samples = append(samples, latency)
		case err := <-failed:
			return nil, err
		case <-ctx.Done():
			return nil, fmt.Errorf("only %d of %d events arrived: %w", len(samples), n, ctx.Err())
		}
	}
	return samples, nil
}
