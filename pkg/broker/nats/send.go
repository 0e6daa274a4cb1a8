package nats

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/address"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

type connection struct {
	subject   address.Route
	client    *nats.Conn
	jetStream jetstream.JetStream

	mu      sync.Mutex
	waiting map[*request]struct{}
}

// request is a message that waits for its acknowledgement.
type request struct {
	subject string
	deny    context.CancelCauseFunc
}

func (c *connection) Send(ctx context.Context, entries []*batch.Entry) error {
	for _, entry := range entries {
		entry.Answer(c.publish(ctx, entry.Message))
	}
	return nil
}

func (c *connection) publish(ctx context.Context, m broker.Message) error {
	message, err := c.encode(m)
	if err != nil {
		return err
	}
	ctx, deny := context.WithCancelCause(ctx)
	defer deny(nil)
	defer c.watch(&request{subject: message.Subject, deny: deny})()
	_, err = c.jetStream.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return c.explain(err, message.Subject)
}

func (c *connection) encode(m broker.Message) (*nats.Msg, error) {
	message := &nats.Msg{Subject: c.subject.For(m), Data: m.Body, Header: make(nats.Header, len(m.Header)+2)}
	if len(message.Subject) > maxSubject {
		return nil, batch.TooLarge("its NATS subject", len(message.Subject), maxSubject)
	}
	for name, value := range headers.Of(m) {
		switch {
		case strings.HasPrefix(name, "nats-"):
			return nil, headers.Refusal(name, "has a name that is kept for instructions to the server")
		case strings.ContainsAny(value, "\r\n"):
			return nil, headers.Refusal(name, "has a line break")
		}
		message.Header.Set(name, value)
	}
	message.Header.Set(jetstream.MsgIDHeader, m.ID)
	return message, nil
}

func (c *connection) explain(err error, subject string) error {
	answer, isAnswer := errors.AsType[*jetstream.APIError](err)
	switch {
	case err == nil:
		return nil
	case isAnswer && (answer.Code == http.StatusServiceUnavailable || answer.Code == http.StatusTooManyRequests):
		return fmt.Errorf("%w: %s", broker.ErrOverloaded, answer.Description)
	case isAnswer:
		return fmt.Errorf("%w: %s", broker.ErrRefused, answer.Description)
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("%w: no JetStream stream takes the subject %s", broker.ErrRefused, subject)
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

// watch lets hear find a request, until stop is called.
func (c *connection) watch(r *request) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[r] = struct{}{}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, r)
	}
}

// hear takes the errors that a server sends apart from any answer. A message that it forbids gets no answer, so without
// this the attempt would time out and not say why.
func (c *connection) hear(client *nats.Conn, _ *nats.Subscription, err error) {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return
	}
	if strings.Contains(err.Error(), "Subscription to") {
		// No acknowledgement can come on this connection, and the server says so only once.
		defer client.Close()
		c.deny(func(*request) bool { return true }, err)
		return
	}
	c.deny(func(r *request) bool { return strings.Contains(err.Error(), strconv.Quote(r.subject)) }, err)
}

func (c *connection) deny(isMeant func(*request) bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for r := range c.waiting {
		if isMeant(r) {
			r.deny(fmt.Errorf("%w: %w", broker.ErrRefused, err))
		}
	}
}

func (c *connection) Alive(context.Context) bool {
	return c.client.IsConnected()
}

func (c *connection) Close() {
	c.client.Close()
}
