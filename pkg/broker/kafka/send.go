package kafka

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

const (
	// The client tries a record again so often, which is enough to follow a partition to its new leader.
	retries   = 3
	retryWait = 250 * time.Millisecond

	maxAnswer = 4 * units.MiB
)

type connection struct {
	client *kgo.Client

	// isInDoubt is set once a record has failed that may yet be in a socket's buffer.
	isInDoubt atomic.Bool

	// dialError is that of this batch's last dial that failed. The client may report only that it has given up.
	dialError atomic.Pointer[error]
}

// Connect implements batch.Target. The client dials when it has something to send.
func (t target) Connect(_ context.Context, network broker.Network) (batch.Connection, error) {
	c := &connection{}
	dial := func(ctx context.Context, _, hostPort string) (net.Conn, error) {
		socket, err := batch.Dial(ctx, network, hostPort, t.tls)
		if err != nil {
			c.dialError.Store(&err)
		}
		return socket, err
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(t.hostPort), kgo.Dialer(dial), kgo.ClientID("waybill"), kgo.DisableClientMetrics(),
		kgo.DefaultProduceTopic(t.topic), kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0),
		// Without the first, the client would try for ever a record whose answer was lost.
		kgo.AllowIdempotentProduceCancellation(), kgo.RecordRetries(retries), kgo.UnknownTopicRetries(1), kgo.RequestRetries(1),
		kgo.RetryBackoffFn(func(int) time.Duration { return retryWait }), kgo.MetadataMinAge(retryWait),
		kgo.ProducerBatchMaxBytes(batch.MaxBody + units.MiB), kgo.BrokerMaxReadBytes(maxAnswer), kgo.FetchMaxBytes(maxAnswer),
	}
	if t.login != nil {
		options = append(options, kgo.SASL(t.login))
	}
	var err error
	c.client, err = kgo.NewClient(options...)
	return c, err
}

// Send answers each entry as its partition does.
func (c *connection) Send(ctx context.Context, entries []*batch.Entry) error {
	c.dialError.Store(nil)
	answered := make(chan struct{}, len(entries))
	for _, entry := range entries {
		c.client.Produce(ctx, encode(entry.Message), func(_ *kgo.Record, err error) {
			entry.Answer(c.explain(err))
			answered <- struct{}{}
		})
	}
	for range entries {
		select {
		case <-answered:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func encode(m broker.Message) *kgo.Record {
	record := &kgo.Record{Value: m.Body, Headers: make([]kgo.RecordHeader, 0, len(m.Header)+1)}
	if m.Body == nil {
		record.Value = []byte{} // A null value would tell a compacted topic to delete the key.
	}
	if m.Subject != "" {
		record.Key = []byte(m.Subject)
	}
	for name, value := range headers.Of(m) {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
	}
	return record
}

func (c *connection) explain(err error) error {
	if err == nil {
		return nil
	}
	answer, isAnswer := errors.AsType[*kerr.Error](err)
	switch answer {
	case kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.CorruptMessage:
		return batch.Collective(fmt.Errorf("%w: %w", broker.ErrRefused, err))
	case kerr.NotEnoughReplicas, kerr.NotEnoughReplicasAfterAppend, kerr.ThrottlingQuotaExceeded:
		return fmt.Errorf("%w: %w", broker.ErrOverloaded, err)
	}
	if isAnswer && (!answer.Retriable || answer == kerr.UnknownTopicOrPartition) {
		return fmt.Errorf("%w: %w", broker.ErrRefused, err)
	}
	c.isInDoubt.Store(true)
	if cause := c.dialError.Load(); cause != nil && !errors.Is(err, *cause) {
		return fmt.Errorf("%w: %w", err, *cause)
	}
	return err
}

func (c *connection) Alive(context.Context) bool {
	return !c.isInDoubt.Load()
}

func (c *connection) Close() {
	c.client.Close()
}
