package nats

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/answers"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

const (
	// The client must have timeouts of its own. This one is so long that the attempt's always comes first.
	never = 24 * time.Hour

	pingInterval = 20 * time.Second

	// maxSizeDigits keeps what an answer may announce under 100 kB.
	maxSizeDigits = 5
)

// Connect implements batch.Target.
func (t target) Connect(ctx context.Context, network broker.Network) (batch.Connection, error) {
	socket, err := t.dial(ctx, network)
	if err != nil {
		return nil, err
	}
	c := &connection{subject: t.subject, inbox: newInbox(), closed: make(chan struct{})}
	options := nats.Options{
		Servers: []string{"nats://" + t.hostPort}, Name: "Waybill",
		CustomDialer: dialled{socket}, SkipHostLookup: true, IgnoreDiscoveredServers: true,
		Timeout: never, PingInterval: pingInterval,
		AsyncErrorCB: c.inbox.hear, ClosedCB: func(*nats.Conn) { close(c.closed) },
		User: t.username, Password: t.password, Token: t.token,
	}
	if t.key != nil {
		options.SignatureCB = t.key.Sign
		if t.jwt != "" {
			options.UserJWT = func() (string, error) { return t.jwt, nil }
		} else if options.Nkey, err = t.key.PublicKey(); err != nil {
			return nil, err
		}
	}
	if c.client, err = options.Connect(); err != nil {
		return nil, err
	}
	// The round trip brings any refusal of the inbox before a message is sent that could not be acknowledged.
	_, err = c.client.Subscribe(c.inbox.prefix+"*", c.inbox.receive)
	if err == nil {
		err = c.client.FlushTimeout(never)
	}
	if err = cmp.Or(c.client.LastError(), err); err != nil {
		c.client.Close()
		return nil, err
	}
	return c, nil
}

// dial returns a socket that is ready for the client. A server greets before TLS begins, and the client would begin it
// out of the screen's sight, so that is done here and the greeting is read to the client again.
func (t target) dial(ctx context.Context, network broker.Network) (net.Conn, error) {
	socket, err := batch.Dial(ctx, network, t.hostPort, t.tlsFirst)
	if err != nil {
		return nil, err
	}
	greeting, err := bufio.NewReader(io.LimitReader(socket, answers.MaxPiece)).ReadBytes('\n')
	if err != nil {
		return nil, fmt.Errorf("no greeting from %s: %w", t.hostPort, err)
	}
	var info struct {
		TLSRequired  bool `json:"tls_required"`
		TLSAvailable bool `json:"tls_available"`
	}
	switch text, isInfo := bytes.CutPrefix(greeting, []byte("INFO ")); {
	case !isInfo || json.Unmarshal(text, &info) != nil:
		return nil, fmt.Errorf("%s is not a NATS server", t.hostPort)
	case info.TLSRequired && !t.tls:
		return nil, fmt.Errorf("the server requires TLS, so the url must start with %s://", form.Secure)
	case !t.tls || t.tlsFirst:
	case !info.TLSRequired && !info.TLSAvailable:
		return nil, errors.New("the server does not offer TLS")
	default:
		if socket, err = batch.StartTLS(ctx, network, socket, t.hostPort); err != nil {
			return nil, err
		}
	}
	return answers.Screen(socket, io.MultiReader(bytes.NewReader(greeting), socket), answers.Lines(isOversized)), nil
}

// isOversized reports whether a line begins a message, and has a long number that could be its size.
func isOversized(line []byte) bool {
	if !bytes.ContainsAny(line[:1], "MmHh") {
		return false
	}
	for field := range bytes.FieldsSeq(line) {
		if len(field)-len(bytes.TrimLeft(field, "0123456789")) > maxSizeDigits {
			return true
		}
	}
	return false
}

// dialled gives the client the one socket that it may have.
type dialled struct{ socket net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) {
	return d.socket, nil
}

func (dialled) SkipTLSHandshake() bool {
	return true
}
