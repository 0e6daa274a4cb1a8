package storage_test

import (
	"encoding/base64"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

var nextPayloadKey = base64.StdEncoding.EncodeToString([]byte(strings.Repeat("n", 32)))

func payloadsOfEvents(events []storage.Event) []string {
	return slicex.Map(events, func(e storage.Event) string { return string(e.Payload) })
}

func TestEncryptedPayloadIsInNoTableAndComesBackTheSameByEveryRoute(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		ctx, receiver := t.Context(), fixture.NewReceiver(t)
		f := fixture.New(t, db, db.URL, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}})
		require.NoError(t, f.SetEncryption(ctx, true))
		payloads := []string{`{"a": "` + planted + `"}`, "\x01\x00\xff" + planted, "", strings.Repeat(planted, 30_000)}
		f.Register(storage.ConsumerOptions{})
		f.SubscribeURL(storage.QueueOptions{URL: receiver.URL})
		filtered := f.Subscribe(storage.SubscriptionOptions{EventTypes: []string{"sql"}, Filter: `event.payload.a == "` + strings.ToLower(planted) + `".upperAscii()`})

		f.Add(payloads...)
		tx := db.Begin(t)
		require.NoError(t, withoutValue(f.EnqueueTx(ctx, storage.SQLTx(tx), queue, storage.NewEvent{Payload: []byte(payloads[0]), Metadata: []byte(`{"a":1}`)})))
		require.NoError(t, tx.Commit())
		db.Exec(t, "INSERT INTO waybill_outbox (type, payload) VALUES ('sql', ?)", payloads[0])
		var last storage.EventID
		for _, payload := range payloads[1:] {
			last = f.Publish(waybill.OutboxEvent{Type: "go", Payload: []byte(payload)})
		}
		require.NoError(t, withoutValue(f.PutSource(ctx, "github", storage.SourceOptions{Provider: "github", Secret: fixture.GitHubSecret})))
		inbox, err := f.Inbox(ctx, "github")
		require.NoError(t, err)
		webhook, err := inbox.Receive(ctx, fixture.GitHubHeaders("issues", "1", []byte(payloads[0])), []byte(payloads[0]))
		require.NoError(t, err)

		require.Empty(t, db.Search(t, planted))
		require.Zero(t, db.Count(t, "waybill_events WHERE length(payload) > 1000"), "it is compressed first")
		require.Equal(t, append(payloads[:4:4], payloads[0]), fixture.Payloads(f.Take(10)))
		require.Equal(t, payloads, payloadsOfEvents(f.Next(10).Events))
		require.Equal(t, payloads, payloadsOfEvents(f.History(storage.EventFilter{})))
		for id, want := range map[storage.EventID]string{last: payloads[3], webhook.EventID: payloads[0]} {
			event, err := f.GetEvent(ctx, id)
			require.NoError(t, err)
			require.Equal(t, want, string(event.Payload))
		}
		claimed, err := f.Claim(ctx, filtered.ID, storage.ClaimOptions{Max: 10})
		require.NoError(t, err)
		require.Equal(t, payloads[:1], fixture.Payloads(claimed))
		fixture.Run(t, f.Client)
		require.ElementsMatch(t, payloads, slicex.Map(payloads, func(string) string { return string(receiver.Next().Body) }))
	})
}

func TestRekeyEncryptsOldPayloadsAndFreesTheOldKey(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		payloads := append(numbers(520), planted, string(compressible))
		f.Add(payloads...)
		f.Put(storage.NewEvent{Subject: "erased"})
		erase(t, f, storage.ErasureOptions{Subject: "erased"})
		rekey := func(client *waybill.Client) storage.Rekeyed {
			done, err := client.Rekey(ctx)
			require.NoError(t, err)
			return done
		}
		require.Zero(t, rekey(f.Client), "encryption is off")
		require.NoError(t, f.SetEncryption(ctx, true))
		require.Equal(t, storage.Rekeyed{Payloads: len(payloads)}, rekey(f.Client))
		require.Empty(t, f.DB.Search(t, planted))
		require.Equal(t, 1, f.DB.Count(t, "waybill_audit WHERE action = 'payloads.rekey'"))

		require.NoError(t, f.SetEncryption(ctx, false))
		f.Add(bystander)
		next := fixture.New(t, f.DB, f.DB.URL, waybill.Options{SecretKey: nextPayloadKey})
		require.Len(t, rekey(next.Client).Unreadable, 100)
		both := fixture.Open(t, f.DB.URL, waybill.Options{SecretKey: nextPayloadKey, ExtraSecretKeys: []string{fixture.SecretKey}})
		require.Equal(t, storage.Rekeyed{Payloads: len(payloads)}, rekey(both))
		require.Zero(t, rekey(both))
		require.NotEmpty(t, f.DB.Search(t, bystander))
		require.Equal(t, append(payloads, bystander), fixture.Payloads(next.Take(1000)))
	})
}

func TestProcessWithoutTheKeyStoresNoPayloadAndLosesNone(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := t.Context()
		require.NoError(t, f.SetEncryption(ctx, true))
		f.Register(storage.ConsumerOptions{})
		f.Add(planted)
		id := f.Publish(waybill.OutboxEvent{Type: "first", Payload: []byte(planted)})
		keyless, err := waybill.Open(ctx, f.DB.URL, waybill.Options{Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		defer keyless.Close()

		require.ErrorIs(t, keyless.SetEncryption(ctx, true), storage.ErrInvalid)
		require.ErrorContains(t, withoutValue(keyless.Enqueue(ctx, queue, storage.NewEvent{Payload: []byte(planted)})), "without the key")
		require.ErrorContains(t, withoutValue(keyless.GetEvent(ctx, id)), "it is encrypted")
		require.ErrorContains(t, withoutValue(keyless.Claim(ctx, queue, storage.ClaimOptions{Max: 1, Lease: time.Hour})), "it is encrypted")
		require.ErrorContains(t, withoutValue(keyless.ClaimEvents(ctx, fixture.Consumer, storage.ClaimOptions{Max: 1, Lease: time.Hour})), "it is encrypted")
		require.NoError(t, withoutValue(keyless.Emit(ctx, waybill.OutboxEvent{Type: "second", Payload: []byte(planted)})), "it waits for a relay that has the key")

		require.Equal(t, planted, string(f.TakeOne().Event.Payload))
		require.Equal(t, []string{planted, planted}, payloadsOfEvents(f.Next(10).Events))
		require.Empty(t, f.DB.Search(t, planted))
	})
}

func TestPayloadThatWasCopiedFromAnotherEventIsRefused(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		require.NoError(t, f.SetEncryption(t.Context(), true))
		f.Publish(waybill.OutboxEvent{Type: "a", Payload: []byte("1")})
		id := f.Publish(waybill.OutboxEvent{Type: "b", Payload: []byte("2")})
		f.DB.Exec(t, "UPDATE waybill_events SET payload = ?", dbtest.Value[[]byte](t, f.DB, "SELECT payload FROM waybill_events WHERE position = 1"))
		require.ErrorContains(t, withoutValue(f.GetEvent(t.Context(), id)), "was stored for something else")
	})
}
