//go:build unix

package brokers

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

var sharedNATS = &shared{start: func(ctx context.Context) (*brokerserver.Server, error) { return brokerserver.NATS(ctx, "") }}

func newNATSStream(t *testing.T) place {
	return natsStreamOn(t, sharedNATS.get(t), jetstream.StreamConfig{})
}

// natsStreamOn gives each message's NATS subject as its ordering key.
func natsStreamOn(t *testing.T, server *brokerserver.Server, config jetstream.StreamConfig, options ...nats.Option) place {
	connect := func() jetstream.JetStream {
		client, err := nats.Connect(server.Address, append(options, nats.NoReconnect(), nats.Timeout(dbtest.Patience))...)
		require.NoError(t, err)
		js, err := jetstream.New(client, jetstream.WithDefaultTimeout(dbtest.Patience))
		require.NoError(t, err)
		return js
	}
	config.Name = newName()
	config.Subjects = []string{config.Name + ".>"}
	js := connect()
	defer js.Conn().Close()
	_, err := js.CreateStream(t.Context(), config)
	require.NoError(t, err)
	base := "nats://" + server.Address + "?subject="
	return place{
		url: base + config.Name + ".{tenant}.{subject}.{type}", refusing: base + newName(), tooLarge: units.MiB,
		read: func() []stored {
			js := connect()
			defer js.Conn().Close()
			return readNATS(t, js, config.Name)
		},
	}
}

func readNATS(t *testing.T, js jetstream.JetStream, name string) (all []stored) {
	stream, err := js.Stream(t.Context(), name)
	require.NoError(t, err)
	for sequence := range stream.CachedInfo().State.LastSeq {
		m, err := stream.GetMsg(t.Context(), sequence+1)
		require.NoError(t, err)
		header := map[string]string{}
		for name := range m.Header {
			header[name] = m.Header.Get(name)
		}
		all = append(all, stored{body: m.Data, header: header, orderingKey: m.Subject})
	}
	return all
}

func newSecureNATSStream(t *testing.T) place {
	key, err := x509.MarshalPKCS8PrivateKey(certificate().PrivateKey)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate().Leaf.Raw})
	require.NoError(t, os.WriteFile(file, append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	server := own(t)(brokerserver.NATS(t.Context(), fmt.Sprintf("tls { cert_file: %[1]q, key_file: %[1]q, timeout: 60 }", file)))
	p := natsStreamOn(t, server, jetstream.StreamConfig{}, nats.Secure(newWire(t).network.TLS))
	p.url = strings.Replace(p.url, "nats://", "nats+tls://", 1)
	return p
}

func TestNATSSubjectHasTheLabelsEscaped(t *testing.T) {
	t.Parallel()
	p, m := newNATSStream(t), message("body")
	m.Subject = "a.b *"
	require.NoError(t, p.publishOnce(t, m))
	_, route, _ := strings.Cut(p.read()[0].orderingKey, ".")
	require.Equal(t, "%.a%2Eb%20%2A.invoice.paid", route)
}

func TestNATSNeverFallsBackToPlainText(t *testing.T) {
	t.Parallel()
	plain, secure := newNATSStream(t), newSecureNATSStream(t)
	plain.url = strings.Replace(plain.url, "nats://", "nats+tls://", 1)
	require.ErrorContains(t, plain.publishOnce(t, message("body")), "does not offer TLS")
	secure.url = strings.Replace(secure.url, "nats+tls://", "nats://", 1)
	require.ErrorContains(t, secure.publishOnce(t, message("body")), "must start with nats+tls://")
}

func TestNATSCanBeginWithTLS(t *testing.T) {
	t.Parallel()
	p := behindTLS("nats+tls", newNATSStream)(t).with("&tls_first=true")
	require.NoError(t, p.publishOnce(t, message("body")))
	require.Equal(t, []string{"body"}, p.bodies())
}

func TestNATSLogsInAndSaysWhatIsForbidden(t *testing.T) {
	t.Parallel()
	key, err := nkeys.CreateUser()
	require.NoError(t, err)
	public, _ := key.PublicKey()
	seed, _ := key.Seed()
	server := own(t)(brokerserver.NATS(t.Context(), fmt.Sprintf(`authorization { timeout: 60, users: [
		{user: admin, password: s3cret}, {nkey: %s},
		{user: limited, password: s3cret, permissions: {publish: {deny: "*.*.*.secret"}}},
		{user: deaf, password: s3cret, permissions: {subscribe: {deny: ">"}}}]}`, public)))
	p := natsStreamOn(t, server, jetstream.StreamConfig{}, nats.UserInfo("admin", "s3cret"))

	require.ErrorContains(t, p.as("username", "admin", "password", "wrong").publishOnce(t, message("no")), "Authorization Violation")
	require.NoError(t, p.as("nkey_seed", string(seed)).publishOnce(t, message("by key")))

	limited, secret := p.as("username", "limited", "password", "s3cret").open(t, newWire(t)), message("no")
	secret.Type = "secret"
	forbidden, _ := start(t, limited, secret)
	require.NoError(t, publish(t, limited, message("by password")))
	require.ErrorContains(t, dbtest.Receive(t, forbidden), "Permissions Violation for Publish")
	require.Equal(t, []string{"by key", "by password"}, p.bodies())

	deaf := p.as("username", "deaf", "password", "s3cret").open(t, newWire(t))
	for range 2 {
		require.ErrorContains(t, publish(t, deaf, message("unheard")), "Permissions Violation for Subscription")
	}
	require.Len(t, p.read(), 2)
}

func TestNATSTakesAToken(t *testing.T) {
	t.Parallel()
	server := own(t)(brokerserver.NATS(t.Context(), "authorization { timeout: 60, token: s3cret }"))
	p := natsStreamOn(t, server, jetstream.StreamConfig{}, nats.Token("s3cret"))
	require.ErrorContains(t, p.publishOnce(t, message("no")), "Authorization Violation")
	require.NoError(t, p.as("token", "s3cret").publishOnce(t, message("yes")))
}

func TestAnswerThatIsNotJetStreamsIsNoAcknowledgement(t *testing.T) {
	t.Parallel()
	p := newNATSStream(t)
	p.url = p.refusing
	client, err := nats.Connect(sharedNATS.get(t).Address, nats.Timeout(dbtest.Patience))
	require.NoError(t, err)
	defer client.Close()
	_, err = client.Subscribe(p.parsed(t).Query().Get("subject"), func(m *nats.Msg) { _ = m.Respond(m.Data) })
	require.NoError(t, err)
	require.NoError(t, client.FlushTimeout(dbtest.Patience))
	for _, answer := range []string{"", "ok", "{}"} {
		require.ErrorContains(t, p.publishOnce(t, message(answer)), "something other than JetStream")
	}
}

func TestFullNATSStreamIsOverloaded(t *testing.T) {
	t.Parallel()
	p := natsStreamOn(t, sharedNATS.get(t), jetstream.StreamConfig{MaxMsgs: 1, Discard: jetstream.DiscardNew})
	publisher, _ := connected(t, p)
	require.ErrorIs(t, publish(t, publisher, message("second")), broker.ErrOverloaded)
}

func TestHeaderCannotInstructNATS(t *testing.T) {
	t.Parallel()
	p, m := newNATSStream(t), message("body")
	for _, header := range []map[string]string{{"nats-rollup": "all"}, {"x-a": "b\r\nNats-Rollup: all"}, {"x:a": "b"}} {
		m.Header = header
		require.ErrorIs(t, p.publishOnce(t, m), broker.ErrRefused)
	}
	require.Empty(t, p.read())
}

// scriptedNATS greets, and writes an answer whenever a line of the client's begins with its key.
func scriptedNATS(t *testing.T, info string, answers map[string]string) place {
	address := serve(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "INFO "+info+"\r\n")
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			verb, _, _ := strings.Cut(lines.Text(), " ")
			_, _ = io.WriteString(conn, answers[verb])
		}
	})
	return place{url: "nats://" + address + "?subject=events"}
}

func TestNATSServerCannotMakeTheClientAllocateWithoutLimit(t *testing.T) {
	t.Parallel()
	p := scriptedNATS(t, `{"headers": true, "max_payload": 1000}`,
		map[string]string{"PING": "PONG\r\n", "HPUB": "MSG x 1 999999999999999999\r\nabc"})
	require.ErrorContains(t, p.publishOnce(t, message("body")), "far larger")
}

func TestServersThatNATSNamesAreNotDialled(t *testing.T) {
	t.Parallel()
	named := newNATSStream(t)
	p := scriptedNATS(t, fmt.Sprintf(`{"headers": true, "max_payload": 1000, "connect_urls": [%q]}`, named.parsed(t).Host),
		map[string]string{"PING": "-ERR 'go elsewhere'\r\n"})
	p.url = strings.Replace(named.url, named.parsed(t).Host, p.parsed(t).Host, 1)
	require.ErrorContains(t, p.publishOnce(t, message("body")), "go elsewhere")
	require.Empty(t, named.read())
}

func TestNATSIsShownTheJWTAndItsKeysSignature(t *testing.T) {
	t.Parallel()
	key, err := nkeys.CreateUser()
	require.NoError(t, err)
	seed, _ := key.Seed()
	signature, _ := key.Sign([]byte("challenge"))
	logins := make(chan string, 1)
	address := serve(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, `INFO {"nonce": "challenge"}`+"\r\n")
		login, _ := bufio.NewReader(conn).ReadString('\n')
		logins <- login
	})
	p := place{url: "nats://" + address + "?subject=events"}.as("jwt", "a.b.c", "nkey_seed", string(seed))
	require.Error(t, p.publishOnce(t, message("body")))
	login := dbtest.Receive(t, logins)
	require.Contains(t, login, `"jwt":"a.b.c"`)
	require.Contains(t, login, base64.RawURLEncoding.EncodeToString(signature))
}
