package nats

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

// inbox gives each of a connection's messages its acknowledgement, in whatever order those come. The client's own
// asynchronous publishing would never let go of a message that the server forbids.
type inbox struct {
	prefix string

	mu      sync.Mutex
	count   int
	byReply map[string]request
}

// request is a message that waits for its acknowledgement.
type request struct {
	entry   *batch.Entry
	subject string

	// answered has room for a signal from each message of the batch.
	answered chan<- struct{}
}

func newInbox() *inbox {
	return &inbox{prefix: nats.NewInbox() + ".", byReply: map[string]request{}}
}

// expect returns the subject on which the request is to be answered.
func (in *inbox) expect(r request) (reply string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.count++
	reply = in.prefix + strconv.Itoa(in.count)
	in.byReply[reply] = r
	return reply
}

// take reports false if the request has been answered already.
func (in *inbox) take(reply string) (request, bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	r, found := in.byReply[reply]
	delete(in.byReply, reply)
	return r, found
}

func (r request) answer(err error) {
	r.entry.Answer(err)
	r.answered <- struct{}{}
}

func (in *inbox) answer(reply string, err error) {
	if r, found := in.take(reply); found {
		r.answer(err)
	}
}

func (in *inbox) receive(reply *nats.Msg) {
	if r, found := in.take(reply.Subject); found {
		r.answer(readAcknowledgement(reply, r.subject))
	}
}

func readAcknowledgement(reply *nats.Msg, subject string) error {
	var ack struct {
		jetstream.PubAck
		Error *jetstream.APIError `json:"error"`
	}
	switch err := json.Unmarshal(reply.Data, &ack); {
	case reply.Header.Get("Status") == "503": // Nothing at all listens there.
		return fmt.Errorf("%w: no JetStream stream takes the subject %s", broker.ErrRefused, subject)
	case err != nil || ack.Error == nil && ack.Stream == "":
		return fmt.Errorf("%w: something other than JetStream answers on the subject %s", broker.ErrRefused, subject)
	case ack.Error == nil:
		return nil
	case ack.Error.Code == http.StatusServiceUnavailable || ack.Error.Code == http.StatusTooManyRequests:
		return fmt.Errorf("%w: %s", broker.ErrOverloaded, ack.Error.Description)
	}
	return fmt.Errorf("%w: %s", broker.ErrRefused, ack.Error.Description)
}

// hear takes the errors that a server sends apart from any answer. A message that it forbids gets no answer, so without
// this the attempt would time out and not say why.
func (in *inbox) hear(client *nats.Conn, _ *nats.Subscription, err error) {
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return
	}
	if strings.Contains(err.Error(), "Subscription to") {
		client.Close() // No acknowledgement can come on this connection.
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	for reply, r := range in.byReply {
		if strings.Contains(err.Error(), strconv.Quote(r.subject)) {
			delete(in.byReply, reply)
			r.answer(fmt.Errorf("%w: %w", broker.ErrRefused, err))
		}
	}
}
