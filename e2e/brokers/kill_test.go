//go:build unix

package brokers

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

func TestKilledNATSLosesAndRepeatsNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		server := own(t)(brokerserver.NATS(t.Context(), ""))
		p := natsStreamOn(t, server, jetstream.StreamConfig{Duplicates: time.Hour})
		require.Zero(t, killUnderLoad(t, db, server, p, 3))
	})
}

func TestKilledValkeyLosesNothing(t *testing.T) {
	t.Parallel()
	server := own(t)(brokerserver.Valkey(t.Context(), "--appendonly", "yes", "--appendfsync", "always"))
	killUnderLoad(t, dbtest.New(t, database.SQLite), server, valkeyStreamOn(t, server).with("&aof=required"), 3)
}

func TestKilledRabbitMQLosesNothing(t *testing.T) {
	killUnderLoad(t, dbtest.New(t, database.SQLite), sharedRabbitMQ.get(t), newRabbitQueue(t), 1)
}

// killUnderLoad kills a server in the midst of an ordered queue's backlog, so many times, and then requires that it has
// every event in order. It returns the number of repeats.
func killUnderLoad(t *testing.T, db *dbtest.DB, server *brokerserver.Server, p place, kills int) (repeats int) {
	const backlog, subjects = 1000, 100
	f := sending(t, db)
	// The waits add up to longer than a server may take to start.
	schedule := make([]time.Duration, 100)
	for i := range schedule {
		schedule[i] = time.Duration(i+1) * 100 * time.Millisecond
	}
	subscribe(f, p, waybill.QueueOptions{Mode: waybill.Ordered, RetrySchedule: schedule})
	var sent []waybill.OutboxEvent
	emit := func(n int) {
		events := numbered(len(sent), n, subjects)
		_, err := f.Emit(t.Context(), events...)
		require.NoError(t, err)
		sent = append(sent, events...)
	}
	completed := func() int { return db.Count(t, "waybill_deliveries WHERE state = 'completed'") }
	failures := func() int { return db.Count(t, "waybill_attempts WHERE outcome = 'failed'") }
	for range kills {
		emit(backlog)
		awaitProgress(t, completed, len(sent)-backlog*4/5)
		before := failures()
		server.Kill()
		emit(subjects) // These meet the dead server even if the sender has outrun this test.
		awaitProgress(t, failures, before+1)
		require.NoError(t, server.Start(context.WithoutCancel(t.Context())))
	}
	awaitProgress(t, completed, len(sent))
	got := p.read()
	requireAllInOrder(t, sent, got)
	t.Logf("%d events, %d failed attempts, %d repeats", len(sent), failures(), len(got)-len(sent))
	return len(got) - len(sent)
}

// awaitProgress waits until a count has reached a goal, for as long as it keeps growing.
func awaitProgress(t *testing.T, count func() int, goal int) {
	for reached := count(); reached < goal; reached = count() {
		dbtest.Eventually(t, "the count grows", func() bool { return count() > reached })
	}
}
