package storage_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func TestSourceWithAPublicKeyVerifiesAndCannotForward(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, private := t.Context(), signing.NewPrivateKey()
		public := signing.PublicKeyOf(private)
		put := func(provider, secret, url string) error {
			_, err := f.PutSource(ctx, "hooks", storage.SourceOptions{Provider: provider, Secret: secret, QueueOptions: storage.QueueOptions{URL: url}})
			return err
		}
		receive := func(secret string) error {
			header := http.Header{}
			require.NoError(t, signing.SetStandard(header, "1", time.Now(), []byte("{}"), secret))
			inbox, err := f.Inbox(ctx, "hooks")
			require.NoError(t, err)
			_, err = inbox.Receive(ctx, header, []byte("{}"))
			return err
		}
		const url, remedy = "https://a.test/", "create a subscription with that url, and name the source in its sources"
		require.ErrorContains(t, put("discord", strings.Repeat("ab", 32), url), remedy)
		require.ErrorContains(t, put("svix", public, url), remedy)

		require.NoError(t, put("svix", ` "`+public+`" `, ""))
		require.NoError(t, receive(private))
		require.ErrorIs(t, receive(signing.NewPrivateKey()), storage.ErrBadSignature)
		require.ErrorIs(t, receive(public), storage.ErrBadSignature, "anybody can make an HMAC with a public key")
		require.ErrorContains(t, put("svix", "", url), remedy)
		require.ErrorContains(t, put("standard-webhooks", "", url), remedy)
		require.ErrorContains(t, put("github", "", ""), "which anybody may know")

		shared := signing.NewSecret()
		_, err := f.RotateSourceSecret(ctx, "hooks", storage.Rotation{Secret: shared})
		require.NoError(t, err)
		require.NoError(t, put("svix", "", url))
		require.NoError(t, receive(private))
		require.NoError(t, receive(shared))
		_, err = f.RotateSourceSecret(ctx, "hooks", storage.Rotation{Secret: public})
		require.ErrorContains(t, err, remedy)
	})
}
