package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/pause"
	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/api"
)

type serveCommand struct{}

// Run listens before it opens the database, so that /healthz answers while the schema is being brought up to date.
func (serveCommand) Run(ctx context.Context, call *invocation) error {
	if err := call.EnsureCredentials(call.log); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", call.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	call.log.InfoContext(ctx, "listening", "address", listener.Addr().String())

	var handler atomic.Pointer[http.Handler]
	handler.Store(new(api.Starting()))
	server := newServer(call.log, func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) })

	var client *waybill.Client
	parts, running := errgroup.WithContext(ctx)
	parts.Go(func() error { return serveUntil(running, server, listener, call) })
	parts.Go(func() (err error) {
		if client, err = openPatiently(running, call); err != nil {
			return err
		}
		call.API.Draining = running.Done()
		ready, err := client.Handler(call.API)
		if err != nil {
			return err
		}
		handler.Store(&ready)
		call.log.InfoContext(ctx, "ready", "url", "http://"+listener.Addr().String())
		return client.Run(running)
	})

	err = parts.Wait()
	if client != nil {
		err = errors.Join(err, client.Close()) // Only now: requests that were draining needed it.
	} else if ctx.Err() != nil {
		err = nil // Stopped while starting.
	}
	if err == nil {
		call.log.InfoContext(ctx, "stopped")
	}
	return err
}

func newServer(log *slog.Logger, handler http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second, // A route that reads its body sets its own.
		WriteTimeout:      10 * time.Minute, // Longer than the longest wait of a claim.
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 * units.KiB,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// serveUntil serves until ctx ends, and then lets the requests in progress finish.
func serveUntil(ctx context.Context, server *http.Server, listener net.Listener, call *invocation) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), call.ShutdownTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		call.log.WarnContext(ctx, "cutting off the requests that outlasted the shutdown timeout")
		return server.Close()
	}
	return nil
}

// openPatiently waits for a database that is not up yet. The schema timeout bounds that wait and the schema's together.
func openPatiently(ctx context.Context, call *invocation) (*waybill.Client, error) {
	options := call.Client
	deadline := time.Now().Add(options.Schema.Timeout)
	backoff := pause.Backoff{First: 250 * time.Millisecond, Longest: 3 * time.Second}
	for {
		client, err := waybill.Open(ctx, call.DB, options)
		if !errors.Is(err, waybill.ErrUnavailable) || ctx.Err() != nil {
			return client, err
		}
		call.log.WarnContext(ctx, "waiting for the database", "error", err)
		waiting, cancel := context.WithDeadline(ctx, deadline)
		backoff.Wait(waiting)
		cancel()
		if options.Schema.Timeout = time.Until(deadline).Round(time.Millisecond); options.Schema.Timeout <= 0 {
			return nil, fmt.Errorf("gave up after the schema timeout of %s; check the db setting: %w", units.Duration(call.Client.Schema.Timeout), err)
		}
	}
}
