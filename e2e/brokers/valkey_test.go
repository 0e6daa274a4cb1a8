//go:build unix

package brokers

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

var sharedValkey = &shared{start: func(ctx context.Context) (*brokerserver.Server, error) { return brokerserver.Valkey(ctx) }}

func newValkeyStream(t *testing.T) place {
	return valkeyStreamOn(t, sharedValkey.get(t))
}

var sharedRedis = &shared{start: func(ctx context.Context) (*brokerserver.Server, error) { return brokerserver.Redis(ctx) }}

func newRedisStream(t *testing.T) place {
	return valkeyStreamOn(t, sharedRedis.get(t))
}

func valkeyClient(t *testing.T, server *brokerserver.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Address, DB: 3, Protocol: 2, ReadTimeout: dbtest.Patience})
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func valkeyStreamOn(t *testing.T, server *brokerserver.Server) place {
	client, name, text := valkeyClient(t, server), newName(), newName()
	require.NoError(t, client.Set(t.Context(), text, "no stream", 0).Err())
	base := "redis://" + server.Address + "/3?stream="
	return place{url: base + name, refusing: base + text, tooLarge: 64*units.MiB + 1, read: func() (all []stored) {
		entries, err := client.XRange(t.Context(), name, "-", "+").Result()
		require.NoError(t, err)
		for _, entry := range entries {
			header := map[string]string{}
			for name, value := range entry.Values {
				header[name] = value.(string)
			}
			all = append(all, stored{body: []byte(header["body"]), header: header})
		}
		return all
	}}
}

func TestValkeyWithAnAppendOnlyFileIsWaitedFor(t *testing.T) {
	t.Parallel()
	// This server never syncs its file until it is told to.
	server := own(t)(brokerserver.Valkey(t.Context(), "--appendonly", "yes", "--appendfsync", "no"))
	p, admin := valkeyStreamOn(t, server), valkeyClient(t, server)
	require.NoError(t, p.with("&aof=ignore").publishOnce(t, message("hasty")))

	result, _ := start(t, p.open(t, newWire(t)), message("patient"))
	dbtest.Eventually(t, "the server has it", func() bool { return len(p.read()) == 2 })
	requireWaitForSync(t, admin, result)
}

// requireWaitForSync requires that a result comes only once the server has been told to sync its file.
func requireWaitForSync(t *testing.T, admin *redis.Client, result <-chan error) {
	dbtest.Eventually(t, "the client waits or has finished", func() bool {
		return len(result) > 0 || strings.Contains(admin.Info(t.Context(), "clients").Val(), "blocked_clients:1")
	})
	require.Empty(t, result)
	require.NoError(t, admin.ConfigSet(t.Context(), "appendfsync", "always").Err())
	require.NoError(t, admin.Incr(t.Context(), "sync").Err())
	require.NoError(t, dbtest.Receive(t, result))
}

func TestRepeatThatRedisDropsWaitsUntilTheFirstIsSafe(t *testing.T) {
	t.Parallel()
	server := own(t)(brokerserver.Redis(t.Context(), "--appendonly", "yes", "--appendfsync", "no"))
	p, admin, m := valkeyStreamOn(t, server), valkeyClient(t, server), message("body")
	require.NoError(t, p.with("&aof=ignore").publishOnce(t, m))
	result, _ := start(t, p.open(t, newWire(t)), m)
	requireWaitForSync(t, admin, result)
	require.Len(t, p.read(), 1)

	require.NoError(t, p.with("&deduplicate=false").publishOnce(t, m))
	require.Len(t, p.read(), 2)
}

func TestValkeyWithNoAppendOnlyFileGetsNothingIfOneIsRequired(t *testing.T) {
	t.Parallel()
	p := newValkeyStream(t)
	err := p.with("&aof=required").publishOnce(t, message("body"))
	require.ErrorIs(t, err, broker.ErrRefused)
	require.ErrorContains(t, err, "needs appendonly yes")
	require.Empty(t, p.read())
}

func TestValkeyReplicaIsWaitedFor(t *testing.T) {
	t.Parallel()
	primary := own(t)(brokerserver.Valkey(t.Context(), "--repl-diskless-sync-delay", "0"))
	p := valkeyStreamOn(t, primary).with("&replicas=1")
	result, _ := start(t, p.open(t, newWire(t)), message("body"))
	dbtest.Eventually(t, "the primary has it", func() bool { return len(p.read()) == 1 })
	require.Empty(t, result)
	host, port, _ := net.SplitHostPort(primary.Address)
	own(t)(brokerserver.Valkey(t.Context(), "--replicaof", host, port))
	require.NoError(t, dbtest.Receive(t, result))
}

func TestValkeyLogsInAndSaysWhatIsForbidden(t *testing.T) {
	t.Parallel()
	p, user := newValkeyStream(t), newName()
	err := valkeyClient(t, sharedValkey.get(t)).ACLSetUser(t.Context(), user, "on", ">s3cret", "~*", "+xadd", "+select").Err()
	require.NoError(t, err)
	require.ErrorContains(t, p.as("username", user, "password", "wrong").publishOnce(t, message("no")), "WRONGPASS")
	p = p.as("username", user, "password", "s3cret")
	require.ErrorContains(t, p.publishOnce(t, message("no")), "allow the user WAITAOF")
	require.NoError(t, p.with("&aof=ignore").publishOnce(t, message("yes")))
	require.Equal(t, []string{"yes"}, p.bodies())
}

func TestValkeyStreamIsTrimmed(t *testing.T) {
	t.Parallel()
	p := newValkeyStream(t).with("&maxlen=10")
	publisher := p.open(t, newWire(t))
	for i := range 300 {
		require.NoError(t, publish(t, publisher, message(fmt.Sprint(i))))
	}
	require.InDelta(t, 60, len(p.read()), 50, "whole nodes of up to 100 entries are removed")
}

func TestFullValkeyIsOverloaded(t *testing.T) {
	t.Parallel()
	server := own(t)(brokerserver.Valkey(t.Context()))
	p := valkeyStreamOn(t, server)
	require.NoError(t, valkeyClient(t, server).ConfigSet(t.Context(), "maxmemory", "1").Err())
	require.ErrorIs(t, p.publishOnce(t, message("body")), broker.ErrOverloaded)
}

func TestIdleConnectionThatValkeyClosedCostsNoAttempt(t *testing.T) {
	t.Parallel()
	publisher, w := connected(t, newValkeyStream(t))
	w.breakSockets()
	time.Sleep(1100 * time.Millisecond)
	require.NoError(t, publish(t, publisher, message("next")))
}

func TestHeaderCannotReplaceTheBodyInValkey(t *testing.T) {
	t.Parallel()
	m := message("body")
	m.Header = map[string]string{"body": "forged"}
	require.ErrorIs(t, newValkeyStream(t).publishOnce(t, m), broker.ErrRefused)
}

func TestValkeyServerCannotMakeTheClientAllocateWithoutLimit(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{
		"%1\r\n$999999999999999999\r\n", "*+999999999999999\r\n", "*2\r\n$1\r\nabc*999999999999999\r\n",
		"%1\r\n+a\r\n" + strings.Repeat("*9999\r\n", 20), "+" + strings.Repeat("x", units.MiB),
	} {
		address := serve(t, func(conn net.Conn) {
			if _, err := bufio.NewReader(conn).ReadString('\n'); err == nil {
				_, _ = io.WriteString(conn, answer)
				_, _ = io.Copy(io.Discard, conn)
			}
		})
		require.ErrorContains(t, place{url: "redis://" + address + "?stream=s"}.publishOnce(t, message("body")), "far larger")
	}
}
