//go:build unix

package brokers

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

const pubSubTopic = "projects/shop/topics/events"

func newPubSubTopic(t *testing.T) place {
	return pubSubTopicBehind(t, func(context.Context, *pubsubpb.PublishRequest) error { return nil })
}

// pubSubTopicBehind serves pstest's topic after a check of each request. pstest itself lets ordering keys mix.
func pubSubTopicBehind(t *testing.T, check func(context.Context, *pubsubpb.PublishRequest) error) place {
	fake := pstest.NewServerWithAddress("127.0.0.1:0")
	t.Cleanup(func() { require.NoError(t, fake.Close()) })
	_, err := fake.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: pubSubTopic})
	require.NoError(t, err)

	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, r any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		request := r.(*pubsubpb.PublishRequest)
		for _, m := range request.GetMessages() {
			if m.GetOrderingKey() != request.GetMessages()[0].GetOrderingKey() {
				return nil, status.Error(codes.FailedPrecondition, "a request has several ordering keys")
			}
		}
		if err := check(ctx, request); err != nil {
			return nil, err
		}
		return next(ctx, r)
	}))
	pubsubpb.RegisterPublisherServer(server, &fake.GServer)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(listener) }() // It ends with Stop.
	t.Cleanup(server.Stop)

	url := "pubsub+http://" + listener.Addr().String() + "/" + pubSubTopic
	return place{url: url, refusing: url + "-missing", tooLarge: 10_000_000, read: func() []stored {
		return slicex.Map(fake.Messages(), func(m *pstest.Message) stored {
			return stored{body: m.Data, header: m.Attributes, orderingKey: m.OrderingKey}
		})
	}}
}

func TestPubSubRefusesOnlyTheMessageThatIsInvalid(t *testing.T) {
	t.Parallel()
	p := pubSubTopicBehind(t, func(_ context.Context, request *pubsubpb.PublishRequest) error {
		for _, m := range request.GetMessages() {
			switch string(m.GetData()) {
			case "invalid":
				return status.Error(codes.InvalidArgument, "it does not fit the schema")
			case "excess":
				return status.Error(codes.ResourceExhausted, "over the quota")
			}
		}
		return nil
	})
	publisher, results := p.open(t, newWire(t)), map[string]<-chan error{}
	for i := range 50 {
		body := strings.Replace(fmt.Sprint(i), "25", "invalid", 1)
		results[body], _ = start(t, publisher, message(body))
	}
	for body, result := range results {
		require.ErrorIs(t, dbtest.Receive(t, result), map[string]error{"invalid": broker.ErrRefused}[body])
	}
	require.Len(t, p.read(), 49)
	require.ErrorIs(t, publish(t, publisher, message("excess")), broker.ErrOverloaded)
}

func TestHeadersBeyondPubSubsLimitsAreRefused(t *testing.T) {
	t.Parallel()
	many := map[string]string{}
	for i := range 100 {
		many[fmt.Sprint("h", i)] = "value"
	}
	p, m := newPubSubTopic(t), message("body")
	for why, header := range map[string]map[string]string{
		"Google keeps": {"google-id": "1"}, "limit of 1024": {"x": noise(1025)}, "not UTF-8": {"x": "\xff"}, "101 headers": many,
	} {
		m.Header = header
		err := p.publishOnce(t, m)
		require.ErrorIs(t, err, broker.ErrRefused)
		require.ErrorContains(t, err, why)
	}
}

// verifiedClaims returns those of a JWT that the key has signed, or else nothing.
func verifiedClaims(token string, key *rsa.PublicKey) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	if rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) != nil {
		return ""
	}
	return string(claims)
}

// The wire leads Google's name to a proxy on loopback, whose certificate it trusts.
func TestServiceAccountSignsItsOwnTokenAndAsksNobody(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	p := pubSubTopicBehind(t, func(ctx context.Context, _ *pubsubpb.PublishRequest) error {
		token := strings.TrimPrefix(strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ""), "Bearer ")
		if !strings.Contains(verifiedClaims(token, &key.PublicKey), `"iss":"waybill@shop.example"`) {
			return status.Error(codes.Unauthenticated, "no good token")
		}
		return nil
	})
	const google = "pubsub.googleapis.com"
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{google}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	proxy := proxyTLS(t, p.parsed(t).Host, tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, "h2")
	w := newWire(t)
	w.network.TLS.RootCAs.AddCert(leaf)
	w.redirect = func(address string) string { return strings.Replace(address, google+":443", proxy, 1) }

	asked := make(chan struct{}, 10)
	file, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "waybill@shop.example",
		"token_uri":   "http://" + serve(t, func(net.Conn) { asked <- struct{}{} }),
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	require.NoError(t, err)
	require.ErrorContains(t, p.publishOnce(t, message("anonymous")), "no good token")
	p.url = "pubsub://" + google + "/" + pubSubTopic
	require.NoError(t, publish(t, p.as("service_account_key", string(file)).open(t, w), message("signed")))
	require.Equal(t, []string{"signed"}, p.bodies())
	require.Empty(t, asked)
}
