package storage_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func receive(t *testing.T, client *waybill.Client, header http.Header, body string) (storage.Receipt, error) {
	t.Helper()
	inbox, err := client.Inbox(t.Context(), queue)
	if err != nil {
		return storage.Receipt{}, err
	}
	return inbox.Receive(t.Context(), header, []byte(body))
}

func putGitHub(t *testing.T, f *fixture.Fixture, options storage.SourceOptions) {
	t.Helper()
	options.Provider = "github"
	_, err := f.PutSource(t.Context(), queue, options)
	require.NoError(t, err)
}

func TestWebhookIsStoredWithTheProvidersHeadersOnly(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putGitHub(t, f, storage.SourceOptions{Secret: fixture.GitHubSecret, Delay: time.Hour})
		header := fixture.GitHubHeaders("push", "guid-1", []byte("{}"))
		kept := header.Clone()
		kept.Del("Content-Type")
		header.Set("Authorization", "Basic from-a-proxy")
		header.Set("Cookie", "session=1")

		_, err := receive(t, f.Client, header, "{ }")
		require.ErrorIs(t, err, storage.ErrBadSignature)
		receipt, err := receive(t, f.Client, header, "{}")
		require.NoError(t, err)

		require.Empty(t, f.Take(1), "the source has a delay")
		f.Advance(time.Hour)
		event := f.TakeOne().Event
		require.Equal(t, storage.Event{
			ID: receipt.EventID, Type: "push", Key: "guid-1", Source: queue, ContentType: "application/json",
			Headers: kept, Payload: []byte("{}"), CreatedAt: event.CreatedAt,
		}, event)
	})
}

func TestSecretIsEncryptedAndKeptWhenLeftOut(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		putGitHub(t, f, storage.SourceOptions{Secret: fixture.GitHubSecret})
		require.NotContains(t, dbtest.Value[string](t, f.DB, "SELECT secret FROM waybill_sources"), "Secret")

		putGitHub(t, f, storage.SourceOptions{})
		header := fixture.GitHubHeaders("push", "1", nil)
		_, err := receive(t, f.Client, header, "")
		require.NoError(t, err)

		otherKey := fixture.Open(t, f.DB.URL, waybill.Options{SecretKey: secret.GenerateKey()})
		_, err = receive(t, otherKey, header, "")
		require.ErrorContains(t, err, "it was encrypted with secret key")

		putGitHub(t, f, storage.SourceOptions{Secret: "changed"})
		_, err = receive(t, f.Client, header, "")
		require.ErrorIs(t, err, storage.ErrBadSignature)
	})
}

func TestInvalidSourceIsRefusedAndNotCreated(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for want, options := range map[string]storage.SourceOptions{
			`provider "paypal" is not one that this version supports: bitbucket`: {Provider: "paypal", Secret: "s"},
			"custom format needs a provider":                                     {Tolerance: time.Minute},
			"takes no tolerance":                                                 {Provider: "github", Secret: "s", Tolerance: time.Minute},
			"takes no id_path":                                                   {Provider: "stripe", Secret: "s", Custom: storage.CustomProvider{IDPath: "id"}},
			"the overlap is 31d":                                                 {Provider: "github", Secret: "s", SecretOverlap: 31 * 24 * time.Hour},
			"a token travels in a header":                                        {Provider: "token", Secret: "s\nt"},
			"none checks no secret":                                              {Provider: "none", Secret: "s"},
			"nothing is sent unsigned":                                           {Provider: "none", QueueOptions: storage.QueueOptions{URL: "http://127.0.0.1:1"}},
			"whsec_ and then":                                                    {Provider: "none", Secret: "s", QueueOptions: storage.QueueOptions{URL: "http://127.0.0.1:1"}},
			"a github source needs a secret":                                     {Provider: "github"},
			"needs a provider":                                                   {Secret: "s"},
			"has 101 waits":                                                      {QueueOptions: storage.QueueOptions{RetrySchedule: make([]time.Duration, 101)}},
			"wait in the retry schedule is -1s":                                  {QueueOptions: storage.QueueOptions{RetrySchedule: []time.Duration{0, -time.Second}}},
		} {
			_, err := f.PutSource(t.Context(), "new", options)
			require.ErrorIs(t, err, storage.ErrInvalid)
			require.ErrorContains(t, err, want)
		}
		for _, name := range []string{"", "a/b", "..", "a b", "é", "a\n", strings.Repeat("n", 129)} {
			_, err := f.DeclareQueue(t.Context(), name, storage.QueueOptions{})
			require.ErrorIs(t, err, storage.ErrInvalid, name)
		}
		require.Equal(t, 1, f.DB.Count(t, "waybill_queues"))
	})
}

func TestJobQueueHasNoRouteAndWebhookSourceCannotLoseIts(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		_, err := f.Inbox(t.Context(), queue)
		require.ErrorIs(t, err, storage.ErrNotFound)

		putGitHub(t, f, storage.SourceOptions{Secret: "s"})
		_, err = f.DeclareQueue(t.Context(), queue, storage.QueueOptions{})
		require.ErrorIs(t, err, storage.ErrConflict)
		source, err := f.GetSource(t.Context(), queue)
		require.NoError(t, err)
		require.Equal(t, "github", source.Provider)
	})
}
