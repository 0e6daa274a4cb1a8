//go:build unix

package brokers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

const rabbitMaxMessage = 512 * units.KiB

// A node takes long to start, so the tests that disturb it use this one too, and do not run in parallel.
var sharedRabbitMQ = &shared{start: func(ctx context.Context) (*brokerserver.Server, error) {
	return brokerserver.RabbitMQ(ctx, fmt.Sprintf("max_message_size = %d\nhandshake_timeout = 60000", rabbitMaxMessage))
}}

func withRabbit(t *testing.T, use func(*amqp.Channel)) {
	client, err := amqp.Dial("amqp://guest:guest@" + sharedRabbitMQ.get(t).Address)
	require.NoError(t, err)
	defer client.Close()
	channel, err := client.Channel()
	require.NoError(t, err)
	use(channel)
}

func newRabbitQueue(t *testing.T) place {
	return rabbitQueueWith(t, nil)
}

// rabbitQueueWith makes a durable queue, which also gets from amq.topic what is routed as NAME.invoice.*.
func rabbitQueueWith(t *testing.T, arguments amqp.Table) place {
	name, base := newName(), "amqp://"+sharedRabbitMQ.get(t).Address
	withRabbit(t, func(channel *amqp.Channel) {
		_, err := channel.QueueDeclare(name, true, false, false, false, arguments)
		require.NoError(t, err)
		require.NoError(t, channel.QueueBind(name, name+".invoice.*", "amq.topic", false, nil))
	})
	var all []stored
	p := place{url: base + "?queue=" + name, refusing: base + "?exchange=" + name, tooLarge: rabbitMaxMessage + 1}
	p.read = func() []stored {
		withRabbit(t, func(channel *amqp.Channel) { all = append(all, drainRabbit(t, channel, name)...) })
		return all
	}
	return p.as("username", "guest", "password", "guest")
}

func drainRabbit(t *testing.T, channel *amqp.Channel, queue string) (all []stored) {
	for {
		m, found, err := channel.Get(queue, true)
		require.NoError(t, err)
		if !found {
			return all
		}
		header := map[string]string{}
		for name, value := range m.Headers {
			header[name] = fmt.Sprint(value)
		}
		require.Equal(t, amqp.Persistent, m.DeliveryMode)
		require.Equal(t, header[idHeader], m.MessageId)
		require.Equal(t, header["content-type"], m.ContentType)
		all = append(all, stored{body: m.Body, header: header})
	}
}

func TestRabbitMQRefusesOnlyTheMessagesThatNoQueueTakes(t *testing.T) {
	t.Parallel()
	p := newRabbitQueue(t)
	p.url = strings.Replace(p.url, "queue=", "exchange=amq.topic&routing_key=", 1) + ".{type}"
	publisher := p.open(t, newWire(t))
	results := make([]<-chan error, 600)
	for i := range results {
		m := message("routed")
		if i%3 > 0 {
			m.Type, m.Body = "user.created", []byte("unrouted")
		}
		results[i], _ = start(t, publisher, m)
	}
	for i, result := range results {
		if err := dbtest.Receive(t, result); i%3 > 0 {
			require.ErrorIs(t, err, broker.ErrRefused)
			require.ErrorContains(t, err, "no queue takes the routing key")
		} else {
			require.NoError(t, err)
		}
	}
	require.Len(t, p.read(), 200)

	long := message("unsent")
	long.Type = strings.Repeat("x", 255)
	require.ErrorContains(t, publish(t, publisher, long), "its routing key has")
}

func TestFullRabbitMQQueueIsOverloaded(t *testing.T) {
	t.Parallel()
	publisher, _ := connected(t, rabbitQueueWith(t, amqp.Table{"x-max-length": 1, "x-overflow": "reject-publish"}))
	require.ErrorIs(t, publish(t, publisher, message("second")), broker.ErrOverloaded)
}

func TestRabbitMQSaysWhyItLetsNobodyIn(t *testing.T) {
	t.Parallel()
	p := newRabbitQueue(t)
	require.ErrorContains(t, p.as("username", "guest", "password", "wrong").publishOnce(t, message("no")), "username or password")
	p.url = strings.Replace(p.url, "?", "/elsewhere?", 1)
	require.ErrorContains(t, p.publishOnce(t, message("no")), "vhost")
}

func TestRabbitMQIsOverloadedDuringAnAlarmAndKeepsTheOrder(t *testing.T) {
	p := newRabbitQueue(t)
	publisher, _ := connected(t, p)
	setWatermark := func(share string) {
		require.NoError(t, sharedRabbitMQ.get(t).Run(context.WithoutCancel(t.Context()), "rabbitmqctl", "set_vm_memory_high_watermark", share))
	}
	setWatermark("0")
	held := message("held")
	dbtest.Eventually(t, "the broker blocks", func() bool { return errors.Is(publish(t, publisher, held), broker.ErrOverloaded) })
	err := publish(t, publisher, message("unsent"))
	setWatermark("0.6")
	require.ErrorContains(t, err, "low on memory")
	dbtest.Eventually(t, "the broker reads again", func() bool { return publish(t, publisher, held) == nil })
	require.NoError(t, publish(t, publisher, message("last")))
	require.Regexp(t, `^first( held)+ last$`, strings.Join(p.bodies(), " "))
}

func TestRabbitMQServerCannotCrashTheClient(t *testing.T) {
	t.Parallel()
	for _, frame := range []string{
		"\x08\x00\x01\x00\x00\x00\x00\xce", // A heartbeat on a channel.
		"\x02\x00\x01\x00\x00\x00\x0e\x00\x3c\x00\x00\x00\x00\x00\x00\x00\x10\x00\x00\x00\x00\xce", // A body that was never sent.
	} {
		p, w := newRabbitQueue(t), newWire(t)
		clients := make(chan net.Conn, 10)
		proxy := serve(t, func(client net.Conn) {
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", sharedRabbitMQ.server.Address)
			if err != nil {
				return
			}
			defer server.Close()
			clients <- client
			go func() { _, _ = io.Copy(client, server) }()
			_, _ = io.Copy(server, client)
		})
		w.redirect = func(string) string { return proxy }
		publisher := p.open(t, w)
		require.NoError(t, publish(t, publisher, message("first")))
		_, err := io.WriteString(dbtest.Receive(t, clients), frame)
		require.NoError(t, err)
		dbtest.Eventually(t, "the client hangs up", func() bool { return w.openSockets() == 0 })
		require.NoError(t, publish(t, publisher, message("next")))
	}
}
