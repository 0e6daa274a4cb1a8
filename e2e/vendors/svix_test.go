package vendors

import (
	"net/http"
	"net/url"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	svixsdk "github.com/svix/svix-webhooks/go"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/cli/svix"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/svixtest"
	"github.com/waybillhq/waybill/pkg/api/client"
)

func TestSvixsLibraryVerifiesWhatAnImportedEndpointIsSent(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, receiver *fixture.Receiver) {
		endpoint := &svixtest.Endpoint{ID: svixtest.ID("ep", 1), URL: receiver.URL, Channels: []string{"eu"}}
		server := svixtest.New(t, &svixtest.App{ID: svixtest.ID("app", 1), UID: "acme", Endpoints: []*svixtest.Endpoint{endpoint}})
		address, err := url.Parse(server.URL)
		require.NoError(t, err)
		theirs, err := svixsdk.New(svixtest.Token, &svixsdk.SvixOptions{ServerUrl: address})
		require.NoError(t, err)
		from, err := svix.NewClient(server.URL, svixtest.Token)
		require.NoError(t, err)
		to := client.New(f.Serve().URL, client.Options{Token: fixture.AdminToken})

		var secrets []string // A receiver has whichever Svix's own client was told.
		for _, key := range []string{vendorSecret, "whsec_plJ3nmyCDGBKInavdOK15jslplJ3nmyC"} {
			endpoint.Secret = key
			secret, err := theirs.Endpoint.GetSecret(t.Context(), "acme", endpoint.ID)
			require.NoError(t, err)
			secrets = append(secrets, secret.Key)
			_, err = svix.Import(t.Context(), from, to, svix.Options{Progress: func(string) {}})
			require.NoError(t, err)

			const payload = `{"id": 42}`
			f.Publish(waybill.OutboxEvent{Tenant: "acme", Type: "invoice.paid", Payload: []byte(payload), Metadata: []byte(`{"channels": ["eu"]}`)})
			request := receiver.Next()
			require.Equal(t, payload, string(request.Body))
			svixOnly := http.Header{} // The library would otherwise fall back on the standard names.
			for _, name := range []string{"Svix-Id", "Svix-Timestamp", "Svix-Signature"} {
				svixOnly[name] = request.Header[name]
			}
			for _, secret := range secrets {
				verifier, err := svixsdk.NewWebhook(secret)
				require.NoError(t, err)
				require.NoError(t, verifier.Verify(request.Body, svixOnly))
				require.Error(t, verifier.Verify(append(request.Body, ' '), svixOnly))
				standard, err := standardwebhooks.NewWebhook(secret)
				require.NoError(t, err)
				require.NoError(t, standard.Verify(request.Body, request.Header))
			}
		}
	})
}
