package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	_ "github.com/waybillhq/waybill/pkg/broker/nats"
)

const (
	// natsName is that of the stream and of its one subject.
	natsName = "bench"

	// barePublishers is as many as the sender has for one queue.
	barePublishers = 64

	// On PostgreSQL, it is enough to meet either.
	natsRateTarget  = 10_000
	natsRatioTarget = 2

	// natsStartTime lets the background jobs start, as the measure of HTTP does.
	natsStartTime = 50 * time.Millisecond

	natsPollInterval = 10 * time.Millisecond
)

// natsServer is a real server, which keeps its stream in files.
type natsServer struct {
	*brokerserver.Server
	jetStream jetstream.JetStream
}

// benchNATS sends events of 1 KiB from the outbox to JetStream. It takes turns with the same events sent over HTTP, and
// with a bare client that has no database.
func benchNATS(ctx context.Context, dialect database.Dialect) {
	server := natsServer{Server: must(brokerserver.NATS(ctx, ""))}
	defer func() { check(server.Remove()) }()
	client := must(nats.Connect(server.Address))
	defer client.Close()
	server.jetStream = must(jetstream.New(client, jetstream.WithDefaultTimeout(time.Minute)))

	var toNATS, toHTTP, bare rates
	n := eventsOr(sendBatches.events)
	for range *rounds {
		toNATS = append(toNATS, server.outboxRate(ctx, dialect, n))
		toHTTP = append(toHTTP, sendBatches.waybillRate(ctx, dialect, n))
		bare = append(bare, server.bareRate(ctx, n))
	}
	ratio, target := toNATS.median()/toHTTP.median(), ""
	if dialect == database.Postgres {
		target = fmt.Sprintf(", target %d a second or ratio %d: %s",
			natsRateTarget, natsRatioTarget, verdict(toNATS.median() >= natsRateTarget || ratio >= natsRatioTarget))
	}
	report(dialect, "emit in batches of 1,000 to JetStream: %s against %s over HTTP, ratio %.2f%s", toNATS, toHTTP, ratio, target)
	report(dialect, "a bare client with %d publishers: %s", barePublishers, bare)
}

func (s natsServer) outboxRate(ctx context.Context, dialect database.Dialect, n int) float64 {
	t := newTable(ctx, dialect)
	defer t.drop(ctx)
	t.subscribe(ctx, "", workload.Type, "nats://"+s.Address+"?subject="+natsName)
	defer workload.Run(ctx, t.client)()
	pause.For(ctx, natsStartTime)
	batch := slices.Repeat([]waybill.OutboxEvent{kibibyteEvent}, workload.Batch)
	return s.rateOf(ctx, n, func() error {
		return workload.InBatches(n, func(size int) error { return errorOf(t.client.Emit(ctx, batch[:size]...)) })
	})
}

func (s natsServer) bareRate(ctx context.Context, n int) float64 {
	return s.rateOf(ctx, n, func() error {
		return errorOf(workload.CallFrom(ctx, barePublishers, n, func(ctx context.Context, number int) error {
			return errorOf(s.jetStream.Publish(ctx, natsName, workload.Kibibyte, jetstream.WithMsgID(strconv.Itoa(number))))
		}))
	})
}

// rateOf times send until a new stream has n messages. The stream drops repeats, so each event counts once.
func (s natsServer) rateOf(ctx context.Context, n int, send func() error) float64 {
	stream := must(s.jetStream.CreateStream(ctx, jetstream.StreamConfig{Name: natsName}))
	defer func() { check(s.jetStream.DeleteStream(context.WithoutCancel(ctx), natsName)) }()
	began := time.Now()
	check(send())
	for stored, grewAt := uint64(0), time.Now(); ; pause.For(ctx, natsPollInterval) {
		switch now := must(stream.Info(ctx)).State.Msgs; {
		case now >= uint64(n):
			return workload.Result{Events: n, Took: time.Since(began)}.Rate()
		case now > stored:
			stored, grewAt = now, time.Now()
		case time.Since(grewAt) > time.Minute:
			check(fmt.Errorf("the stream has %d of %d messages, and has had no more for a minute", stored, n))
		}
	}
}
