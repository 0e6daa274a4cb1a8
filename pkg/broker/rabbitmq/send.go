package rabbitmq

import (
	"context"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

// sent is a message that waits for its confirmation.
type sent struct {
	entry        *batch.Entry
	confirmation *amqp.DeferredConfirmation
}

// Send writes all of the entries, and then waits for their confirmations.
func (c *connection) Send(ctx context.Context, entries []*batch.Entry) error {
	// Nothing is written during an alarm, or before what the last one held up has been confirmed.
	if err := c.awaitConfirmations(ctx); err != nil {
		return err
	}
	if err := c.alarmError(); err != nil {
		return err
	}
	c.returnable.Store(0)
	for _, entry := range entries {
		key, message, err := c.encode(entry.Message)
		if err != nil {
			entry.Answer(err)
			continue
		}
		c.returnable.Add(int64(len(message.Body)))
		const mandatory, immediate = true, false
		confirmation, err := c.channel.PublishWithDeferredConfirm(c.exchange, key, mandatory, immediate, message)
		if err != nil {
			// The channel has closed, but those ahead may have been confirmed.
			if err := c.awaitConfirmations(ctx); err != nil {
				return err
			}
			return c.closure(ctx)
		}
		c.unconfirmed = append(c.unconfirmed, sent{entry, confirmation})
	}
	return c.awaitConfirmations(ctx)
}

func (c *connection) encode(m broker.Message) (routingKey string, message amqp.Publishing, _ error) {
	routingKey = c.routingKey.For(m)
	if len(routingKey) > maxName {
		return "", message, batch.TooLarge("its routing key", len(routingKey), maxName)
	}
	message = amqp.Publishing{
		DeliveryMode: amqp.Persistent, MessageId: m.ID, Body: m.Body, Headers: make(amqp.Table, len(m.Header)+1),
		Type: ifShort(m.Type), ContentType: ifShort(m.Header["content-type"]),
	}
	for name, value := range headers.Of(m) {
		if len(name) > maxName {
			return "", message, batch.TooLarge("the name of one of its headers", len(name), maxName)
		}
		message.Headers[name] = value
	}
	return routingKey, message, nil
}

// ifShort leaves out a property that is too long. The headers have it all the same.
func ifShort(property string) string {
	if len(property) > maxName {
		return ""
	}
	return property
}

// awaitConfirmations answers the unconfirmed messages, unless an alarm or the end of the channel comes first.
func (c *connection) awaitConfirmations(ctx context.Context) error {
	for len(c.unconfirmed) > 0 {
		next := c.unconfirmed[0]
		if err := c.await(ctx, next.confirmation); err != nil {
			return err
		}
		c.answerReturns() // A message is returned before it is confirmed, and only its first answer counts.
		switch {
		case next.confirmation.Acked():
			next.entry.Answer(nil)
		case c.channel.IsClosed():
			return c.closure(ctx)
		default:
			next.entry.Answer(fmt.Errorf("%w: a queue is full or unavailable, and rejected the message", broker.ErrOverloaded))
		}
		c.unconfirmed = c.unconfirmed[1:]
	}
	c.unconfirmed = nil
	return nil
}

func (c *connection) await(ctx context.Context, confirmation *amqp.DeferredConfirmation) error {
	for {
		select {
		case <-confirmation.Done():
			return nil
		default:
		}
		if err := c.alarmError(); err != nil {
			return err
		}
		select {
		case <-confirmation.Done():
		case <-c.alarms:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *connection) alarmError() error {
	if reason := c.alarm.Load(); reason != nil {
		return fmt.Errorf("%w: it has blocked publishers: %s", broker.ErrOverloaded, *reason)
	}
	return nil
}

func (c *connection) answerReturns() {
	for len(c.returns) > 0 {
		returned := <-c.returns
		for _, message := range c.unconfirmed {
			if message.entry.ID == returned.MessageId {
				message.entry.Answer(fmt.Errorf("%w: no queue takes the routing key %q: %s",
					broker.ErrRefused, returned.RoutingKey, returned.ReplyText))
			}
		}
	}
}

// closure waits to learn why the channel has closed. The broker closes it for one message that is too large or not
// permitted, and does not say which.
func (c *connection) closure(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case reason := <-c.closes:
		switch {
		case reason == nil:
			return errors.New("the connection to RabbitMQ has closed")
		case !reason.Server || !reason.Recover:
			return fmt.Errorf("the connection to RabbitMQ has closed: %s", reason.Reason)
		case reason.Code == amqp.NotFound:
			return fmt.Errorf("%w: %s", broker.ErrRefused, reason.Reason)
		}
		return batch.Collective(fmt.Errorf("%w: %s", broker.ErrRefused, reason.Reason))
	}
}
