//go:build unix

package brokers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	_ "github.com/waybillhq/waybill/pkg/broker/kafka"
	_ "github.com/waybillhq/waybill/pkg/broker/nats"
	_ "github.com/waybillhq/waybill/pkg/broker/pubsub"
	_ "github.com/waybillhq/waybill/pkg/broker/rabbitmq"
	_ "github.com/waybillhq/waybill/pkg/broker/redis"
	_ "github.com/waybillhq/waybill/pkg/broker/sqs"
)

// shared is a server that the first test to need it starts, and that lasts until all have ended.
type shared struct {
	start func(context.Context) (*brokerserver.Server, error)

	once   sync.Once
	server *brokerserver.Server
	err    error
}

func (s *shared) get(t *testing.T) *brokerserver.Server {
	t.Helper()
	s.once.Do(func() { s.server, s.err = s.start(context.WithoutCancel(t.Context())) })
	requireInstalled(t, s.err)
	return s.server
}

// own returns what takes a server that one test has started for itself.
func own(t *testing.T) func(*brokerserver.Server, error) *brokerserver.Server {
	return func(server *brokerserver.Server, err error) *brokerserver.Server {
		t.Helper()
		requireInstalled(t, err)
		t.Cleanup(func() { require.NoError(t, server.Remove()) })
		return server
	}
}

func requireInstalled(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, dbserver.ErrNotInstalled) && os.Getenv("CI") != "true" {
		t.Skip("THIS BROKER IS NOT TESTED: ", err)
	}
	require.NoError(t, err)
}

// redisLog takes what go-redis would write to stderr.
type redisLog struct{ last atomic.Pointer[string] }

func (l *redisLog) Printf(_ context.Context, format string, args ...any) {
	l.last.Store(new(fmt.Sprintf(format, args...)))
}

func TestMain(m *testing.M) {
	before, log := goleak.IgnoreCurrent(), &redisLog{}
	redis.SetLogger(log)
	status := m.Run()
	var problems []error
	for _, s := range []*shared{sharedNATS, sharedRabbitMQ, sharedValkey, sharedRedis} {
		if s.server != nil {
			problems = append(problems, s.server.Remove())
		}
	}
	if line := log.last.Load(); line != nil {
		problems = append(problems, errors.New("go-redis has logged: "+*line))
	}
	if err := errors.Join(append(problems, goleak.Find(before))...); err != nil {
		fmt.Println(err)
		status = 1
	}
	os.Exit(status)
}
