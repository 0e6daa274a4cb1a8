package rabbitmq

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/answers"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

const (
	heartbeat = 30 * time.Second
	frameSize = 128 * units.KiB
)

// connection is used by one batch at a time.
type connection struct {
	target
	client  *amqp.Connection
	channel *amqp.Channel

	closes  chan *amqp.Error
	returns chan amqp.Return

	// alarm has the reason while the broker is not reading. alarms is signalled when that begins.
	alarm  atomic.Pointer[string]
	alarms chan struct{}

	// unconfirmed are the messages of the last batch, if an alarm ended the wait for them.
	unconfirmed []sent

	// returnable is how many bytes of bodies the broker has been sent and could still give back.
	returnable atomic.Int64
}

// Connect implements batch.Target.
func (t target) Connect(ctx context.Context, network broker.Network) (batch.Connection, error) {
	socket, err := batch.Dial(ctx, network, t.hostPort, t.tls)
	if err != nil {
		return nil, err
	}
	var login amqp.Authentication = &amqp.PlainAuth{Username: t.username, Password: t.password}
	if t.username == "" {
		login = &amqp.ExternalAuth{}
	}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("Waybill")
	c := &connection{target: t, alarms: make(chan struct{}, 1)}
	c.client, err = amqp.Open(answers.Screen(socket, socket, c.splitFrames), amqp.Config{
		SASL: []amqp.Authentication{login}, Vhost: t.vhost, Properties: properties,
		Heartbeat: heartbeat, FrameSize: frameSize, Locale: "en_US",
	})
	if err != nil {
		return nil, fmt.Errorf("logging in to %s: %w", t.hostPort, err)
	}
	go c.watchAlarms(c.client.NotifyBlocked(make(chan amqp.Blocking, 1)))
	if c.channel, err = c.client.Channel(); err != nil {
		return nil, err
	}
	c.closes = c.channel.NotifyClose(make(chan *amqp.Error, 1))
	// There is room for a whole batch, since the client drops a return that has to wait, and confirms the message.
	c.returns = c.channel.NotifyReturn(make(chan amqp.Return, limits.Messages))
	return c, c.channel.Confirm(false)
}

// watchAlarms ends when the client closes.
func (c *connection) watchAlarms(changes <-chan amqp.Blocking) {
	for change := range changes {
		if !change.Active {
			c.alarm.Store(nil)
			continue
		}
		c.alarm.Store(&change.Reason)
		select {
		case c.alarms <- struct{}{}:
		default:
		}
	}
}

// splitFrames passes whole frames. It stops those on which the client would panic, or gather a body without end.
func (c *connection) splitFrames(data []byte, _ bool) (int, []byte, error) {
	const (
		// A frame is its type, channel and size, its payload, and a last byte.
		headSize = 7

		// The payload of a content header has the size of the body, after two short numbers.
		contentHeader, bodySizeAt = 2, headSize + 4
		heartbeatFrame            = 8
	)
	if len(data) < headSize {
		return 0, nil, nil
	}
	kind, channel, size := data[0], binary.BigEndian.Uint16(data[1:]), binary.BigEndian.Uint32(data[3:])
	if size > frameSize || kind == heartbeatFrame && channel != 0 {
		return 0, nil, errors.New("the server does not speak AMQP 0-9-1, or requires TLS")
	}
	end := headSize + int(size) + 1
	if len(data) < end {
		return 0, nil, nil
	}
	if kind == contentHeader && end >= bodySizeAt+8 {
		bodySize := binary.BigEndian.Uint64(data[bodySizeAt:])
		if bodySize > batch.MaxBody || c.returnable.Add(-int64(bodySize)) < 0 {
			return 0, nil, answers.ErrOversized
		}
	}
	return end, data[:end], nil
}

func (c *connection) Alive(context.Context) bool {
	return !c.channel.IsClosed()
}

func (c *connection) Close() {
	_ = c.client.Close() // It may be closed already.
}
