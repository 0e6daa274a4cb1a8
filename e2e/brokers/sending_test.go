//go:build unix

package brokers

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

const signingSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// eachRoute runs a test with the sender going: for NATS on every dialect, and for the other kinds on SQLite.
func eachRoute(t *testing.T, test func(*testing.T, *fixture.Fixture, kind)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			dialects := []database.Dialect{database.SQLite}
			if k.name == "nats" {
				dialects = dbtest.Dialects
			}
			dbtest.On(t, dialects, func(t *testing.T, db *dbtest.DB) { test(t, sending(t, db), k) })
		})
	}
}

func sending(t *testing.T, db *dbtest.DB) *fixture.Fixture {
	sender := waybill.SenderOptions{AllowNetworks: fixture.Loopback, DrainTimeout: time.Millisecond}
	f := fixture.New(t, db, db.URL, waybill.Options{Sender: sender})
	fixture.Run(t, f.Client)
	return f
}

// subscribe returns the id of a subscription that takes every tenant's events.
func subscribe(f *fixture.Fixture, p place, options waybill.QueueOptions) string {
	options.URL, options.Timeout = p.url, dbtest.Patience
	return f.Subscribe(waybill.SubscriptionOptions{
		AllTenants: true, Secret: signingSecret, Credentials: p.credentials, QueueOptions: options,
	}).ID
}

func TestEventReachesTheBrokerSignedAndLabelled(t *testing.T) {
	eachRoute(t, func(t *testing.T, f *fixture.Fixture, k kind) {
		p := k.create(t)
		id := subscribe(f, p, waybill.QueueOptions{})
		event := f.Publish(waybill.OutboxEvent{Type: "invoice.paid", Tenant: "acme", Subject: "inv-1", Payload: []byte(`{"id": 42}`)})
		delivery := f.Await(id, 1, waybill.Completed)[0]

		got := p.read()[0]
		require.Equal(t, `{"id": 42}`, string(got.body))
		require.Subset(t, got.header, map[string]string{
			"webhook-id": event.String(), "waybill-event-type": "invoice.paid", "waybill-tenant": "acme", "waybill-subject": "inv-1",
			"content-type": "application/json", "waybill-attempt": "1",
		})
		if k.hasOrderingKey {
			require.Equal(t, "inv-1", got.orderingKey)
		}
		header := http.Header{}
		for name, value := range got.header {
			header.Set(name, value)
		}
		verifier, err := standardwebhooks.NewWebhook(signingSecret)
		require.NoError(t, err)
		require.NoError(t, verifier.Verify(got.body, header))

		attempts := f.Attempts(delivery.ID)
		require.Len(t, attempts, 1)
		require.Equal(t, waybill.AttemptSucceeded, attempts[0].Outcome)
		require.Positive(t, attempts[0].Duration)
	})
}

func TestRefusedDeliveryIsRetriedDiesAndIsReplayedUnderANewID(t *testing.T) {
	eachRoute(t, func(t *testing.T, f *fixture.Fixture, k kind) {
		p := k.create(t)
		id := subscribe(f, place{url: p.refusing, credentials: p.credentials}, waybill.QueueOptions{RetrySchedule: []time.Duration{time.Millisecond}})
		f.Publish(waybill.OutboxEvent{Type: "invoice.paid", Payload: []byte("{}")})
		dead := f.Await(id, 1, waybill.Dead)[0]
		attempts := f.Attempts(dead.ID)
		require.Len(t, attempts, 2)
		for _, attempt := range attempts {
			require.Equal(t, waybill.AttemptFailed, attempt.Outcome)
			require.Contains(t, attempt.Error, "the broker refused the message: ")
		}

		f.Change(id, waybill.SubscriptionChange{URL: &p.url})
		replayed, err := f.Replay(t.Context(), dead.ID)
		require.NoError(t, err)
		f.Await(id, 1, waybill.Completed)
		_, err = f.Replay(t.Context(), replayed.ID)
		require.NoError(t, err)
		f.Await(id, 2, waybill.Completed)
		all := p.read()
		require.Len(t, all, 2, "the broker does not take a replay for a repeat")
		require.NotEqual(t, all[0].header[idHeader], all[1].header[idHeader])
		require.Equal(t, all[0].header["webhook-id"], all[1].header["webhook-id"])
	})
}

// lossyConn loses what the server sends, and closes, if the client has just written a marked message.
type lossyConn struct {
	net.Conn
	losses *atomic.Int64
	isDeaf *atomic.Bool
}

func (c lossyConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if strings.Contains(string(buffer[:n]), "unlucky") && c.losses.Add(-1) >= 0 {
		c.isDeaf.Store(true)
	}
	return n, err
}

func (c lossyConn) Write(buffer []byte) (int, error) {
	if c.isDeaf.Load() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(buffer)
}

func TestRetryAfterALostAcknowledgementHasTheSameID(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, _ *fixture.Receiver) {
		for want, p := range map[int]place{1: newNATSStream(t), 2: newValkeyStream(t)} {
			var losses atomic.Int64
			losses.Store(1)
			p.url = dbtest.NewLink(t, *p.parsed(t), func(c net.Conn) net.Conn { return lossyConn{c, &losses, new(atomic.Bool)} }).URL
			id := subscribe(f, p, waybill.QueueOptions{RetrySchedule: []time.Duration{time.Millisecond}})
			f.Publish(waybill.OutboxEvent{Type: "invoice.paid", Payload: []byte(`"unlucky"`)})
			require.Len(t, f.Attempts(f.Await(id, 1, waybill.Completed)[0].ID), 2)
			all := p.read()
			require.Len(t, all, want)
			require.Equal(t, all[0].header[idHeader], all[want-1].header[idHeader])
		}
	})
}

// numbered returns events whose payloads count from first, over so many subjects.
func numbered(first, n, subjects int) (events []waybill.OutboxEvent) {
	for i := first; i < first+n; i++ {
		events = append(events, waybill.OutboxEvent{Type: "step", Subject: fmt.Sprint("s", i%subjects), Payload: fmt.Append(nil, i)})
	}
	return events
}

// requireAllInOrder allows a message to be repeated only before the next of its subject.
func requireAllInOrder(t *testing.T, sent []waybill.OutboxEvent, got []stored) {
	want, have := map[string][]string{}, map[string][]string{}
	for _, event := range sent {
		want[event.Subject] = append(want[event.Subject], string(event.Payload))
	}
	for _, s := range got {
		have[s.header["waybill-subject"]] = append(have[s.header["waybill-subject"]], string(s.body))
	}
	for subject := range want {
		require.Equal(t, want[subject], slices.Compact(have[subject]), subject)
	}
}

func TestOrderedQueueKeepsEachSubjectsOrder(t *testing.T) {
	eachRoute(t, func(t *testing.T, f *fixture.Fixture, k kind) {
		p, events := k.create(t), numbered(0, 200, 10)
		id := subscribe(f, p, waybill.QueueOptions{Mode: waybill.Ordered})
		f.Publish(events...)
		f.Await(id, len(events), waybill.Completed)
		require.Len(t, p.read(), len(events))
		requireAllInOrder(t, events, p.read())
	})
}

func TestTestOfASubscriptionSaysWhatTheBrokerDid(t *testing.T) {
	eachRoute(t, func(t *testing.T, f *fixture.Fixture, k kind) {
		p := k.secure(t)
		p.credentials = merged(p.credentials, "tls_ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate().Leaf.Raw})))
		id := subscribe(f, p, waybill.QueueOptions{})
		for range 2 {
			attempt, err := f.TestSubscription(t.Context(), id, waybill.TestEvent{Payload: []byte(`{"n":1}`)})
			require.NoError(t, err)
			require.Equal(t, waybill.AttemptSucceeded, attempt.Outcome, attempt.Error)
		}
		require.Equal(t, []string{`{"n":1}`, `{"n":1}`}, p.bodies())

		p = k.create(t)
		p.url = p.refusing
		attempt, err := f.TestSubscription(t.Context(), subscribe(f, p, waybill.QueueOptions{}), waybill.TestEvent{})
		require.NoError(t, err)
		require.Equal(t, waybill.AttemptFailed, attempt.Outcome)
		require.Contains(t, attempt.Error, "the broker refused the message")
	})
}

func merged(credentials map[string]string, name, value string) map[string]string {
	all := map[string]string{name: value}
	maps.Copy(all, credentials)
	return all
}

// countingListener counts the connections that reach it.
type countingListener struct {
	net.Listener
	accepted *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	l.accepted.Add(1)
	return conn, err
}

func TestGuardRefusesABrokerThatABrokerNames(t *testing.T) {
	fixture.EachSending(t, func(t *testing.T, f *fixture.Fixture, _ *fixture.Receiver) {
		forbidden, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0")
		if err != nil {
			t.Skip("this machine has no second loopback address: ", err)
		}
		var listeners int
		var reached atomic.Int64
		cluster := newKafka(t, 1, kafkaMaxMessage, kfake.ListenFn(func(network, address string) (net.Listener, error) {
			if listeners++; listeners == 2 {
				return countingListener{forbidden, &reached}, nil
			}
			return new(net.ListenConfig).Listen(t.Context(), network, address)
		}))
		require.NoError(t, cluster.MoveTopicPartition(kafkaTopic, 0, 1))
		id := subscribe(f, kafkaTopicOn(t, cluster), waybill.QueueOptions{RetrySchedule: []time.Duration{}})
		f.Publish(waybill.OutboxEvent{Type: "invoice.paid"})
		require.Contains(t, f.Attempts(f.Await(id, 1, waybill.Dead)[0].ID)[0].Error, "the address guard refused 127.0.0.2")
		require.Zero(t, reached.Load())
	})
}

func TestConnectionOfAnAttemptThatTimedOutIsReset(t *testing.T) {
	t.Parallel()
	f, endings := sending(t, dbtest.New(t, database.SQLite)), make(chan error, 1)
	silent := serve(t, func(conn net.Conn) {
		_, err := io.Copy(io.Discard, conn)
		select {
		case endings <- err:
		default:
		}
	})
	id := f.SubscribeURL(waybill.QueueOptions{URL: "redis://" + silent + "?stream=s", Timeout: time.Second}).ID
	// On a busy machine an attempt can end before it has connected.
	dbtest.Eventually(t, "a connection is reset", func() bool {
		attempt, err := f.TestSubscription(t.Context(), id, waybill.TestEvent{})
		require.NoError(t, err)
		require.Contains(t, attempt.Error, "no answer within the timeout")
		return len(endings) > 0 && errors.Is(<-endings, syscall.ECONNRESET)
	})
}

func TestLoginInAURLIsUsedAndNotShown(t *testing.T) {
	t.Parallel()
	f, p := sending(t, dbtest.New(t, database.SQLite)), newRabbitQueue(t)
	id := subscribe(f, place{url: strings.Replace(p.url, "//", "//guest:guest@", 1)}, waybill.QueueOptions{})
	require.Equal(t, p.url, f.Subscription(id).Queue.URL)
	f.Publish(waybill.OutboxEvent{Type: "invoice.paid"})
	f.Await(id, 1, waybill.Completed)
	require.Len(t, p.read(), 1)
}
