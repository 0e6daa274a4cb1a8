// Package batch is the publisher that all of Waybill's drivers share. It gathers messages that come at the same time
// into batches, and keeps a connection for them. A driver says how to connect, and how to send one batch.
//
// It keeps these rules for every driver:
//
//   - A caller waits for nothing but its answer and its own context.
//   - A message whose caller has left is not handed to the driver.
//   - A batch goes on for as long as any of its callers waits.
//   - A connection on which a batch was abandoned gets no further batch. It is cut once nobody waits on it, so that
//     nothing in a client's buffers can go out later.
package batch

import (
	"context"

	"github.com/waybillhq/waybill/pkg/broker"
)

// Target is an address that a driver has read and found good.
type Target interface {
	// Connect returns a connection that outlives ctx. If ctx ends first, whatever it has dialled is cut.
	Connect(ctx context.Context, network broker.Network) (Connection, error)
}

// Connection is a client of a broker.
type Connection interface {
	// Send answers each entry. Those that it does not answer get its error. It returns when ctx ends, which is
	// when nobody waits any more.
	Send(ctx context.Context, entries []*Entry) error

	// Alive reports whether a connection that has been used can take another batch.
	Alive(ctx context.Context) bool

	// Close frees the client, once no other call is under way. It may wait for the broker, since its sockets are cut in any case.
	Close()
}

// Limits shape a driver's batches.
type Limits struct {
	// Messages and Bytes bound one batch. A message of more bytes than that goes alone.
	Messages, Bytes int

	// AtOnce is how many batches may be under way. With one, no message can overtake another on its way out.
	AtOnce int

	// BySubject keeps messages of different subjects in different batches.
	BySubject bool
}

// Driver describes a driver whose addresses are read by parse.
func Driver[T Target](schemes, credentials []string, limits Limits, parse func(broker.Address) (T, error)) broker.Driver {
	return broker.Driver{
		Schemes: schemes, Credentials: credentials,
		Check: func(to broker.Address) error {
			_, err := parse(to)
			return err
		},
		Open: func(_ context.Context, to broker.Address, network broker.Network) (broker.Publisher, error) {
			target, err := parse(to)
			if err != nil {
				return nil, err
			}
			return newPublisher(target, network, limits), nil
		},
	}
}
