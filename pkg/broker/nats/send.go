package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

// connection is used by several batches at once.
type connection struct {
	subject address.Route
	client  *nats.Conn
	inbox   *inbox
	closed  chan struct{}
}

// Send writes all of the entries, and then waits until the inbox has answered them.
func (c *connection) Send(ctx context.Context, entries []*batch.Entry) error {
	answered := make(chan struct{}, len(entries))
	for _, entry := range entries {
		message, err := c.encode(entry.Message)
		message.Reply = c.inbox.expect(request{entry: entry, subject: message.Subject, answered: answered})
		if err == nil {
			err = c.client.PublishMsg(message)
		}
		if err != nil {
			c.inbox.answer(message.Reply, c.explain(err))
		}
	}
	for range entries {
		select {
		case <-answered:
		case <-c.closed:
			return c.explain(nats.ErrConnectionClosed)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// encode returns a message even with an error.
func (c *connection) encode(m broker.Message) (*nats.Msg, error) {
	message := &nats.Msg{Subject: c.subject.For(m), Data: m.Body, Header: make(nats.Header, len(m.Header)+2)}
	if len(message.Subject) > maxSubject {
		return message, batch.TooLarge("its NATS subject", len(message.Subject), maxSubject)
	}
	for name, value := range headers.Of(m) {
		switch {
		case strings.HasPrefix(name, "nats-"):
			return message, headers.Refusal(name, "has a name that is kept for instructions to the server")
		case strings.ContainsAny(value, "\r\n"):
			return message, headers.Refusal(name, "has a line break")
		}
		message.Header.Set(name, value)
	}
	message.Header.Set(jetstream.MsgIDHeader, m.ID)
	return message, nil
}

func (c *connection) explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w: with its headers it is over the limit of %s, which is the server's max_payload",
			broker.ErrRefused, units.Size(c.client.MaxPayload()))
	case errors.Is(err, nats.ErrBadHeaderMsg):
		return fmt.Errorf("%w: a header has a name that NATS does not allow", broker.ErrRefused)
	case errors.Is(err, nats.ErrConnectionClosed) && c.client.LastError() != nil:
		return fmt.Errorf("%w: %w", err, c.client.LastError())
	}
	return err
}

func (c *connection) Alive(context.Context) bool {
	return c.client.IsConnected()
}

func (c *connection) Close() {
	c.client.Close()
}
