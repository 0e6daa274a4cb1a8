package redis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/answers"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
)

const (
	// A connection that has been idle for this long is pinged before it is used, since the server may have closed it.
	pingAfter = time.Second

	// An answer may announce under 10,000 bytes or members, and the answers to one batch may have maxAnswers in all.
	maxSizeDigits = 4
	maxAnswers    = units.MiB

	// memberSize is what the client allocates for each member that an answer announces.
	memberSize = 16
)

// connection is used by one batch at a time.
type connection struct {
	target
	client *redis.Client

	isClosed atomic.Bool
	usedAt   time.Time

	// answerBytes counts what the client has had to keep of the answers to this batch.
	answerBytes int

	// deduplicates is true if each entry goes with an id that the server remembers.
	deduplicates bool

	// hasAOF is what the server said at askedAt.
	hasAOF  bool
	askedAt time.Time
}

// Connect implements batch.Target.
func (t target) Connect(ctx context.Context, network broker.Network) (batch.Connection, error) {
	socket, err := batch.Dial(ctx, network, t.hostPort, t.tls)
	if err != nil {
		return nil, err
	}
	c := &connection{target: t}
	socket = watchedSocket{Conn: answers.Screen(socket, socket, answers.Lines(c.isOversized)), isClosed: &c.isClosed}
	c.client = redis.NewClient(&redis.Options{
		Addr: t.hostPort, Username: t.username, Password: t.password, DB: t.database,
		// The client has this one socket, and cannot dial. A dial of its own that failed would be logged to stderr, and
		// a new socket between XADD and WAITAOF would have nothing to wait for.
		Dialer:   func(context.Context, string, string) (net.Conn, error) { return socket, nil },
		PoolSize: 1, PipelinePoolSize: -1, ConnMaxIdleTime: -1, MaxRetries: -1, ReadTimeout: -1, WriteTimeout: -1,
		Protocol: 2, DisableIdentity: true,
		MaintNotificationsConfig: &maintnotifications.Config{
			Mode: maintnotifications.ModeDisabled, EndpointType: maintnotifications.EndpointTypeNone, // Or it looks the host up.
		},
	})
	hello, err := c.client.Do(ctx, "hello", 2).Slice()
	if err != nil && (!isAnswer(err) || c.isClosed.Load()) { // A server may not know the command, and still take entries.
		c.Close()
		return nil, explain(err)
	}
	c.deduplicates = t.mayDeduplicate && hasIdempotentAdd(hello)
	return c, nil
}

// hasIdempotentAdd reads an answer to HELLO. XADD has had IDMP since Redis 8.6, and Valkey does not have it.
func hasIdempotentAdd(hello []any) bool {
	about := map[string]string{}
	for i := 0; i+1 < len(hello); i += 2 {
		about[fmt.Sprint(hello[i])] = fmt.Sprint(hello[i+1])
	}
	var major, minor int
	_, err := fmt.Sscanf(about["version"], "%d.%d", &major, &minor)
	return err == nil && about["server"] == "redis" && (major > 8 || major == 8 && minor >= 6)
}

// watchedSocket notes that the client has closed it, as the client does after any failure but a plain refusal.
type watchedSocket struct {
	net.Conn
	isClosed *atomic.Bool
}

func (s watchedSocket) Close() error {
	s.isClosed.Store(true)
	return s.Conn.Close()
}

// isOversized looks at the end of a line, since a string whose length was given may come before the next answer in it.
func (c *connection) isOversized(line []byte) bool {
	text := bytes.TrimRight(line, "\r\n")
	before := bytes.TrimRight(text, "0123456789")
	digits := text[len(before):]
	before = bytes.TrimSuffix(before, []byte("+"))
	c.answerBytes += len(line)
	if len(before) > 0 && bytes.ContainsAny(before[len(before)-1:], "$=!*~>%|") {
		if len(digits) > maxSizeDigits {
			return true
		}
		size := 0
		for _, digit := range digits {
			size = 10*size + int(digit-'0')
		}
		c.answerBytes += memberSize * size
	}
	return c.answerBytes > maxAnswers
}

func (c *connection) Alive(ctx context.Context) bool {
	if !c.isClosed.Load() && time.Since(c.usedAt) > pingAfter {
		c.answerBytes = 0
		if err := c.client.Ping(ctx).Err(); err != nil && !isAnswer(err) {
			return false
		}
	}
	return !c.isClosed.Load()
}

// isAnswer reports whether an error is the server's own word.
func isAnswer(err error) bool {
	_, is := errors.AsType[redis.Error](err)
	return is
}

func (c *connection) Close() {
	_ = c.client.Close() // Its socket may be closed already.
}
