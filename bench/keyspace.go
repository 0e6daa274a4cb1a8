package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/cli/workload"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/schema"
)

// keyspace is Waybill on a sharded one, with a subscription for each tenant and a spread queue.
type keyspace struct {
	client      *waybill.Client
	application *sql.DB
	receiver    *workload.Receiver
	receipts    atomic.Pointer[workload.Countdown]
	keys        atomic.Int64

	// Each shard has a network between its tablet and its MySQL, and a pool that goes past both.
	networks []*network
	servers  []*sql.DB
}

func newKeyspace(ctx context.Context, cluster *vitess.Cluster, shards []string) *keyspace {
	k := &keyspace{}
	cluster.Intercept = func(shard *vitess.Shard) int {
		n := newNetwork(ctx, shard.URL(), 0)
		k.networks = append(k.networks, n)
		return n.listener.Addr().(*net.TCPAddr).Port
	}
	check(cluster.AddKeyspace(ctx, vitess.Keyspace{Name: shardedKeyspace, Shards: shards}))
	for _, shard := range cluster.Shards(shardedKeyspace) {
		k.servers = append(k.servers, must(sql.Open("mysql", fmt.Sprintf("root@tcp(127.0.0.1:%d)/", shard.MySQL.Port))))
	}
	sharded := options
	sharded.Schema.Partitions = shardPartitions
	var vschema, tables strings.Builder
	check(schema.PrintVSchema(&vschema, schema.VSchemaOptions{Partitions: shardPartitions}))
	check(cluster.ApplyVSchema(ctx, shardedKeyspace, vschema.String()))
	check(schema.PrintTables(&tables, "mysql", schema.Options{Partitions: shardPartitions}))
	check(cluster.CreateTables(ctx, shardedKeyspace, tables.String()))
	k.client = must(waybill.Open(ctx, cluster.URL(shardedKeyspace), sharded))
	k.application = must(sql.Open("mysql", "root@tcp("+cluster.Gate.Address+")/"+shardedKeyspace+"?interpolateParams=true"))
	k.application.SetMaxOpenConns(workload.Callers)
	k.application.SetMaxIdleConns(workload.Callers)
	k.receiver = must(workload.NewReceiver(ctx, func([]byte) { k.receipts.Load().Tick() }))
	must(k.client.PutSource(ctx, queue, waybill.SourceOptions{Spread: true}))
	must(workload.Call(ctx, shardTenants, func(ctx context.Context, i int) error {
		_, _, err := k.client.CreateSubscription(ctx, waybill.SubscriptionOptions{
			Tenant: tenantName(i), Secret: k.receiver.Secret, QueueOptions: waybill.QueueOptions{URL: k.receiver.URL},
		})
		return err
	}))
	return k
}

func (k *keyspace) close() {
	err := errors.Join(k.client.Close(), k.application.Close(), k.receiver.Close())
	for i, server := range k.servers {
		err = errors.Join(err, server.Close())
		k.networks[i].close()
	}
	check(err)
}

func (k *keyspace) emitAndSend(ctx context.Context, n int) {
	k.send(ctx, n, func(ctx context.Context, tenant, key string) error {
		event := kibibyteEvent
		event.Tenant, event.Key = tenant, key
		return errorOf(k.client.Emit(ctx, event))
	})
}

func (k *keyspace) stageAndSend(ctx context.Context, n int) {
	k.stage(ctx, n, func(tenant, _ string) string { return tenant })
}

// stageElsewhereAndSend makes three events in four go home in a parcel.
func (k *keyspace) stageElsewhereAndSend(ctx context.Context, n int) {
	k.stage(ctx, n, func(_, key string) string { return key })
}

func (k *keyspace) stage(ctx context.Context, n int, shardKeyOf func(tenant, key string) string) {
	const insert = "INSERT INTO waybill_outbox (shard_key, tenant, idempotency_key, type, payload) VALUES (?, ?, ?, ?, ?)"
	k.send(ctx, n, func(ctx context.Context, tenant, key string) error {
		shardKey := shardKeyOf(tenant, key)
		return errorOf(k.application.ExecContext(ctx, insert, shardKey, tenant, key, workload.Type, string(workload.Kibibyte)))
	})
}

func (k *keyspace) send(ctx context.Context, n int, add addFunc) {
	defer workload.Run(ctx, k.client)()
	k.receipts.Store(workload.NewCountdown(n))
	k.add(ctx, n, add)
	check(k.receipts.Load().Wait(ctx))
}

func (k *keyspace) enqueueAndWork(ctx context.Context, n int) {
	k.add(ctx, n, func(ctx context.Context, _, key string) error {
		return errorOf(k.client.Enqueue(ctx, queue, waybill.NewEvent{Key: key, Payload: workload.Kibibyte}))
	})
	must(workload.Work(ctx, k.client, queue, n))
}

type addFunc func(ctx context.Context, tenant, key string) error

// add tries each event again under its key, since a shard that is the bottleneck turns some calls away.
func (k *keyspace) add(ctx context.Context, n int, add addFunc) {
	const tries = 30
	must(workload.CallFrom(ctx, shardCallers, n, func(ctx context.Context, i int) error {
		tenant, key := tenantName(i%shardTenants), strconv.FormatInt(k.keys.Add(1), 10)
		err := add(ctx, tenant, key)
		for try := 1; err != nil && try < tries; try++ {
			err = add(ctx, tenant, key)
		}
		return err
	}))
}

func (k *keyspace) idle(ctx context.Context) {
	defer workload.Run(ctx, k.client)()
	time.Sleep(10 * time.Second)
}

// count returns, by shard, what its MySQL has run and how many rows it has read or written, for each of n events.
func (k *keyspace) count(ctx context.Context, n int, load func(n int)) (statements, rows []float64) {
	read := func(pattern string) (values []int64) {
		const query = `SELECT CAST(sum(variable_value) AS SIGNED) FROM performance_schema.global_status
			WHERE variable_name LIKE ?`
		for _, server := range k.servers {
			values = append(values, number(ctx, server, query, pattern))
		}
		return values
	}
	since := func(pattern string) func() []float64 {
		before := read(pattern)
		return func() (each []float64) {
			for i, after := range read(pattern) {
				each = append(each, float64(after-before[i])/float64(n))
			}
			return each
		}
	}
	statementsSince, rowsSince := since("Questions"), since("Innodb_rows_%")
	load(n)
	return statementsSince(), rowsSince()
}

// capped returns how long a load took while each shard had only the cap, and what part of that it used.
func (k *keyspace) capped(load func()) (took time.Duration, used float64) {
	bandwidth := int64(*shardCap) * units.KiB
	for _, n := range k.networks {
		n.bandwidth.Store(bandwidth)
	}
	began := time.Now()
	load()
	took = time.Since(began)
	var passed int64
	for _, n := range k.networks {
		n.bandwidth.Store(0)
		passed += n.passed.Swap(0)
	}
	return took, float64(passed) / took.Seconds() / float64(bandwidth) / float64(len(k.networks))
}
