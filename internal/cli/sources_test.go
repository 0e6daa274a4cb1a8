package cli

import (
	"net/http"
	"testing"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestSourcesFormatAndHandshakeAreSetByFlags(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api := f.Serve()
		o := operator{t, []string{"WAYBILL_SERVER=" + api.URL, "WAYBILL_TOKEN=" + fixture.AdminToken}}
		o.sees("sources put a --provider hmac --secret s --custom-header X-Sig --custom-signed {url}{timestamp}{body} "+
			"--custom-timestamp-prefix ts= --custom-separator ; --custom-timestamp-format iso8601 --signed-url https://a.test/a",
			"custom.timestamp_prefix ts=", "custom.separator ;", "custom.timestamp_format iso8601", "webhook_url https://a.test/a")
		o.sees("sources put b --provider token --secret s --custom-username me --spread", "custom.username me", "spread true")
		o.sees("sources put c --provider meta --secret s --verify-token v")
		api.Send("GET /in/c?hub.mode=subscribe&hub.verify_token=v&hub.challenge=1234", nil, nil).Is(http.StatusOK, "1234")
	})
}
