package storage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestWhatVersion1WouldMisreadOfASourceOrURLWaitsForTheFence(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		createVersion1(t, db)
		f, ctx := fixture.New(t, db, db.URL, waybill.Options{}), t.Context()
		const unpadded = "whsec_YWI"
		put := func(options storage.SourceOptions) error {
			_, err := f.PutSource(ctx, "hooks", options)
			return err
		}
		hmac := func(custom storage.CustomProvider) error {
			custom.Header = "X-Sig"
			return put(storage.SourceOptions{Provider: "hmac", Custom: custom})
		}
		require.NoError(t, put(storage.SourceOptions{Provider: "stripe", Secret: unpadded}), "Stripe's is not decoded")
		subscription := f.Subscribe(storage.SubscriptionOptions{})
		try := func() []error {
			_, rotation := f.RotateSecret(ctx, subscription.ID, storage.Rotation{Secret: unpadded})
			return []error{
				rotation,
				put(storage.SourceOptions{Provider: "svix"}),
				put(storage.SourceOptions{Provider: "gitlab", Secret: unpadded}),
				put(storage.SourceOptions{Provider: "github", QueryParameters: []string{"job"}}),
				put(storage.SourceOptions{Provider: "github", QueueOptions: storage.QueueOptions{URL: "https://a.test/?b c"}}),
				put(storage.SourceOptions{Provider: "zoom"}),
				put(storage.SourceOptions{Provider: "token", Custom: storage.CustomProvider{Username: "u"}}),
				hmac(storage.CustomProvider{Signed: "{timestamp}{body}", TimestampPrefix: "t="}),
				hmac(storage.CustomProvider{Signed: "{timestamp}{body}", TimestampHeader: "T", TimestampFormat: "iso8601"}),
				hmac(storage.CustomProvider{Signed: "{url}{body}"}),
				put(storage.SourceOptions{Provider: "svix", Secret: signing.PublicKeyOf(signing.NewPrivateKey())}),
			}
		}
		for i, err := range try() {
			require.ErrorContains(t, err, "`waybill schema fence`", i)
		}
		_, err := schema.Fence(ctx, db.SQL, schema.FenceOptions{})
		require.NoError(t, err)
		for i, err := range try() {
			require.NoError(t, err, i)
		}
	})
}
