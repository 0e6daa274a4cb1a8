package waybill

import (
	"context"
	"net/http"

	"github.com/waybillhq/waybill/internal/console"
	"github.com/waybillhq/waybill/internal/metrics"
	"github.com/waybillhq/waybill/internal/system"
	"github.com/waybillhq/waybill/internal/version"
	"github.com/waybillhq/waybill/pkg/api"
)

// IngestHandler returns the handler that providers post their webhooks to. It needs no token, since it checks their
// signatures. Mount it with a {source} wildcard, or under a prefix that the source's name follows:
//
//	mux.Handle("POST /hooks/{source}", client.IngestHandler(waybill.IngestOptions{}))
func (c *Client) IngestHandler(options IngestOptions) http.Handler {
	return api.NewIngest(api.Parts{Store: c.Store, Meter: c.upkeep.Meter(), Logger: c.log}, options)
}

// Handler returns the handler of the whole HTTP API and the console, as waybill serve offers it.
func (c *Client) Handler(options APIOptions) (http.Handler, error) {
	parts := api.Parts{
		Store: c.Store, Meter: c.upkeep.Meter(), System: c.systemState, Logger: c.log, Test: c.sender.Test, Metrics: c.MetricsHandler(),
	}
	if !options.DisableConsole {
		parts.Console = console.New(console.Parts{
			Store: c.Store, System: c.systemState, Logger: c.log, Test: c.sender.Test,
			Authenticate: api.NewAuthenticator(c.Store, options), AdminToken: options.AdminToken, SecretKey: c.secretKey,
		})
	}
	return api.New(parts, options)
}

// MetricsHandler returns the handler of /metrics alone, for Prometheus. It asks for no token.
func (c *Client) MetricsHandler() http.Handler {
	return metrics.Handler(metrics.Parts{Store: c.Store, Upkeep: c.upkeep, System: c.systemState, Logger: c.log})
}

func (c *Client) systemState(ctx context.Context) (system.State, error) {
	sweeps, err := c.reaper.State(ctx)
	return system.State{
		Version: version.String(), Dialect: string(c.db.Dialect), SchemaVersion: c.indexes.version, Indexes: *c.indexes.status.Load(), Sweeps: sweeps,
	}, err
}
