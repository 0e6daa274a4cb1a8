package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/base/version"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/telemetry/otlp"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, call *invocation) error {
	if err := call.EnsureCredentials(call.log); err != nil {
		return err
	}
	return serve(ctx, call, func(context.Context, *waybill.Client, string) error { return nil })
}

// serve listens before it opens the database, so that /healthz answers while the schema is being brought up to date.
// It runs onReady beside the service, with the URL of the main address.
func serve(ctx context.Context, call *invocation, onReady func(context.Context, *waybill.Client, string) error) error {
	ctx = origin.With(ctx, origin.Origin{Via: origin.Configuration}) // Each request has an origin of its own.
	ports, err := openPorts(ctx, call)
	if err != nil {
		return err
	}
	limitClients(ctx, call, ports)
	provider, flushSpans := otlp.Start(ctx, call.log)
	call.Client.TracerProvider = provider
	var client *waybill.Client
	var ready atomic.Bool
	serving, stop := outlastSignal(ctx, call, &ready)
	defer stop()
	parts, running := errgroup.WithContext(serving)
	go limitGarbage(serving)
	for _, p := range ports {
		parts.Go(func() error { return p.serveUntil(running, call) })
	}
	parts.Go(func() (err error) {
		if client, err = openWithRetries(running, call); err != nil {
			return err
		}
		ready.Store(true)
		for _, p := range ports {
			p.routes.Stopping, p.routes.Draining = ctx.Done(), running.Done()
			handler, err := client.Handler(p.routes)
			if err != nil {
				return err
			}
			p.handler.Store(&handler)
		}
		call.log.InfoContext(ctx, "ready", "url", cmp.Or(call.API.PublicURL, ports[0].url()),
			"roles", strings.Join(call.Roles, ","), "version", version.String())
		parts.Go(func() error { return onReady(running, client, ports[0].url()) })
		return client.Run(running)
	})

	err = parts.Wait()
	if client != nil {
		err = errors.Join(err, client.Close()) // The requests that were draining needed it until now.
	} else if ctx.Err() != nil {
		err = nil // A signal during startup is not a failure.
	}
	flushSpans()
	if err == nil {
		call.log.InfoContext(ctx, "stopped")
	}
	return err
}

// openPorts returns the main one first.
func openPorts(ctx context.Context, call *invocation) ([]*port, error) {
	main := &port{setting: "listen", routes: call.API}
	if err := main.open(ctx, call.Listen, call.TLS, call.log); err != nil {
		return nil, err
	}
	if call.IngestListen == "" || call.API.DisableIngest {
		return []*port{main}, nil
	}
	main.routes.DisableIngest = true
	routes := waybill.APIOptions{Ingest: call.API.Ingest, DisableV1: true, DisableConsole: true, DisableMetrics: true}
	routes.PublicURL = call.API.PublicURL
	ingest := &port{setting: "ingest-listen", routes: routes}
	if err := ingest.open(ctx, call.IngestListen, cmp.Or(call.IngestTLS, call.TLS), call.log); err != nil {
		return nil, errors.Join(err, main.listener.Close())
	}
	return []*port{main, ingest}, nil
}

// openWithRetries waits for a database that is not up yet. The schema timeout bounds that wait and the changes to the
// schema together.
func openWithRetries(ctx context.Context, call *invocation) (*waybill.Client, error) {
	options := call.Client
	deadline := time.Now().Add(options.Schema.Timeout)
	backoff := pause.Backoff{First: 250 * time.Millisecond, Longest: 3 * time.Second}
	for {
		client, err := openAndDeclare(ctx, call, options)
		if !errors.Is(err, waybill.ErrUnavailable) || ctx.Err() != nil {
			return client, err
		}
		call.log.WarnContext(ctx, "waiting for the database", "error", err)
		waiting, cancel := context.WithDeadline(ctx, deadline)
		backoff.Wait(waiting)
		cancel()
		options.Schema.Timeout = time.Until(deadline).Round(time.Millisecond)
		if options.Schema.Timeout <= 0 {
			return nil, fmt.Errorf("gave up after the schema timeout of %s; check the db setting: %w",
				units.Duration(call.Client.Schema.Timeout), err)
		}
	}
}

func openAndDeclare(ctx context.Context, call *invocation, options waybill.Options) (*waybill.Client, error) {
	client, err := waybill.Open(ctx, call.DB, options)
	if err != nil {
		return nil, err
	}
	if err = call.ApplySwitches(ctx, client); err == nil {
		err = call.Declared.Apply(ctx, client, call.log)
	}
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return client, nil
}
