//go:build unix

package brokers

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

const idHeader = "waybill-message-id"

// kind is a kind of broker.
type kind struct {
	name string

	// create makes an empty stream, queue or topic. secure makes one that is reached with TLS.
	create, secure func(*testing.T) place

	hasOrderingKey, dropsRepeats bool
}

var kinds = []kind{
	{name: "rabbitmq", create: newRabbitQueue, secure: behindTLS("amqps", newRabbitQueue)},
	{name: "nats", create: newNATSStream, secure: newSecureNATSStream, dropsRepeats: true},
	{name: "valkey", create: newValkeyStream, secure: behindTLS("rediss", newValkeyStream)},
	{name: "redis", create: newRedisStream, secure: behindTLS("rediss", newRedisStream), dropsRepeats: true},
	{name: "kafka", create: newKafkaTopic, secure: newSecureKafkaTopic, hasOrderingKey: true},
	{name: "sqs", create: newFIFOQueue, secure: behindTLS("sqs", newFIFOQueue), hasOrderingKey: true, dropsRepeats: true},
	{name: "pubsub", create: newPubSubTopic, secure: behindTLS("pubsub", newPubSubTopic, "h2"), hasOrderingKey: true},
}

func eachKind(t *testing.T, test func(*testing.T, kind)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			test(t, k)
		})
	}
}

// place is a stream, queue or topic of one test's own.
type place struct {
	url         string
	credentials map[string]string

	// refusing is a URL on the same server that takes no message.
	refusing string

	// tooLarge is the size of a body that it does not take.
	tooLarge int

	// read returns all that it has ever taken, in order, as a consumer would get it.
	read func() []stored
}

type stored struct {
	body        []byte
	header      map[string]string
	orderingKey string
}

func (p place) bodies() []string {
	return slicex.Map(p.read(), func(s stored) string { return string(s.body) })
}

// with returns the place with more at the end of its URL.
func (p place) with(parameters string) place {
	p.url += parameters
	return p
}

// as returns the place with other credentials, which are given as names and values.
func (p place) as(credentials ...string) place {
	p.credentials = map[string]string{}
	for i := 0; i < len(credentials); i += 2 {
		p.credentials[credentials[i]] = credentials[i+1]
	}
	return p
}

func (p place) parsed(t *testing.T) *url.URL {
	u, err := url.Parse(p.url)
	require.NoError(t, err)
	return u
}

// open returns a publisher that is closed when the test ends.
func (p place) open(t *testing.T, w *wire) broker.Publisher {
	publisher := p.openUnclosed(t, w)
	t.Cleanup(publisher.Close)
	return publisher
}

func (p place) openUnclosed(t *testing.T, w *wire) broker.Publisher {
	to := broker.Address{URL: p.parsed(t), Credentials: p.credentials}
	driver, found := broker.Find(to.URL.Scheme)
	require.True(t, found)
	require.NoError(t, driver.Check(to))
	publisher, err := driver.Open(t.Context(), to, w.network)
	require.NoError(t, err)
	return publisher
}

// publishOnce sends a message with a publisher of its own.
func (p place) publishOnce(t *testing.T, m broker.Message) error {
	return publish(t, p.open(t, newWire(t)), m)
}

func publish(t *testing.T, publisher broker.Publisher, m broker.Message) error {
	ctx, cancel := context.WithTimeout(t.Context(), dbtest.Patience)
	defer cancel()
	return publisher.Publish(ctx, m)
}

// start publishes in the background. giveUp ends its context.
func start(t *testing.T, publisher broker.Publisher, m broker.Message) (result <-chan error, giveUp func()) {
	ctx, cancel := context.WithCancel(t.Context())
	return dbtest.Go(func() error { return publisher.Publish(ctx, m) }), cancel
}

func message(body string) broker.Message {
	return broker.Message{ID: rand.Text(), Type: "invoice.paid", Subject: "invoice-1", Body: []byte(body)}
}

func newName() string {
	return "t" + strings.ToLower(rand.Text())
}

// noise is text of so many bytes that does not compress.
func noise(size int) string {
	raw := make([]byte, size)
	_, _ = rand.Read(raw) // It never fails.
	return base64.StdEncoding.EncodeToString(raw)[:size]
}
