package waybill

import (
	"net/http"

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
	return api.New(c.Store, c.TestSubscription, options, c.log)
}
