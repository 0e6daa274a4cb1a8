package waybill

import (
	"net/http"

	"github.com/waybillhq/waybill/internal/metrics"
	"github.com/waybillhq/waybill/pkg/api"
)

// IngestHandler returns the handler that providers post their webhooks to. It needs no token, since it checks their
// signatures. Mount it with a {source} wildcard, or under a prefix that the source's name follows:
//
//	mux.Handle("POST /hooks/{source}", client.IngestHandler(waybill.IngestOptions{}))
func (c *Client) IngestHandler(options IngestOptions) http.Handler {
	return api.NewIngest(c.Store, options, c.log)
}

// Handler returns the handler of the whole HTTP API, as waybill serve offers it.
func (c *Client) Handler(options APIOptions) (http.Handler, error) {
	return api.New(api.Parts{Store: c.Store, Test: c.TestSubscription, Metrics: c.MetricsHandler(), Logger: c.log}, options)
}

// MetricsHandler returns the handler of /metrics alone, for Prometheus. It asks for no token.
func (c *Client) MetricsHandler() http.Handler {
	return metrics.Handler(func() metrics.State {
		return metrics.State{SchemaVersion: c.indexes.version, Indexes: *c.indexes.status.Load(), SweepsWaiting: c.reaper.Waiting()}
	})
}
