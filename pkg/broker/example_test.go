package broker_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/pkg/broker"
)

// printer stands for a client of your own broker.
type printer struct{ channel string }

func (p printer) Publish(_ context.Context, m broker.Message) error {
	_, err := fmt.Printf("%s: %s %s\n", p.channel, m.Type, m.Body)
	return err
}

func (printer) Close() {}

func init() {
	broker.Register(broker.Driver{
		Schemes: []string{"print"},
		Check: func(to broker.Address) error {
			if to.URL.Query().Get("channel") == "" {
				return errors.New("the url needs the parameter channel")
			}
			return nil
		},
		Open: func(_ context.Context, to broker.Address, _ broker.Network) (broker.Publisher, error) {
			return printer{channel: to.URL.Query().Get("channel")}, nil // A real one would connect with the network's Dial.
		},
	})
}

// Register a driver of your own, and send a subscription's events to it.
func Example() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)
	options := waybill.Options{SecretKey: "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="}
	client := must(waybill.Open(ctx, "sqlite:"+filepath.Join(folder, "waybill.db"), options))
	defer client.Close()

	subscription, _, err := client.CreateSubscription(ctx, waybill.SubscriptionOptions{
		QueueOptions: waybill.QueueOptions{URL: "print://office?channel=billing"},
	})
	if err != nil {
		log.Panic(err)
	}
	attempt := must(client.TestSubscription(ctx, subscription.ID, waybill.TestEvent{Type: "invoice.paid", Payload: []byte(`{"id":42}`)}))
	fmt.Println(attempt.Outcome)
	// Output:
	// billing: invoice.paid {"id":42}
	// succeeded
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
