package redis

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/batch"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

const (
	// bodyField has the body. Each header is a field beside it.
	bodyField = "body"

	// askAgainAfter is how long a server is believed that says whether it has an append-only file.
	askAgainAfter = 10 * time.Second
)

// Send adds the entries in one pipeline, at whose end one command waits until they are all as safe as they must be.
func (c *connection) Send(ctx context.Context, entries []*batch.Entry) error {
	c.answerBytes = 0
	defer func() { c.usedAt = time.Now() }()
	if err := c.askAboutAOF(ctx); err != nil {
		return err
	}
	pipeline := c.client.Pipeline()
	adds := make(map[*batch.Entry]*redis.StringCmd, len(entries))
	for _, entry := range entries {
		if _, taken := entry.Header[bodyField]; taken {
			entry.Answer(headers.Refusal(bodyField, "has the name of the field for the body"))
			continue
		}
		adds[entry] = pipeline.XAdd(ctx, c.encode(entry.Message))
	}
	wait := c.addWait(ctx, pipeline)
	if _, err := pipeline.Exec(ctx); err != nil && !isAnswer(err) {
		return explain(err)
	}
	notSafe := c.judgeWait(wait)
	for entry, add := range adds {
		if id, err := add.Result(); err != nil {
			entry.Answer(explain(err))
		} else if id != "" {
			entry.Answer(notSafe)
		}
	}
	return nil
}

func (c *connection) encode(m broker.Message) *redis.XAddArgs {
	fields := make([]any, 0, 2*len(m.Header)+4)
	fields = append(fields, bodyField, m.Body)
	for name, value := range headers.Of(m) {
		fields = append(fields, name, value)
	}
	add := &redis.XAddArgs{Stream: c.stream, MaxLen: int64(c.maxLength), Approx: true, Values: fields}
	if c.deduplicates {
		add.ProducerID, add.IdempotentID = "waybill", m.ID
	}
	return add
}

// askAboutAOF comes before anything is added, so that a server that cannot do as the URL demands gets no message.
func (c *connection) askAboutAOF(ctx context.Context) error {
	if c.aof == aofIgnored || time.Since(c.askedAt) < askAgainAfter {
		return nil
	}
	err := c.client.Do(ctx, "waitaof", 1, 0, 1).Err()
	hasNone := isAnswer(err) &&
		(strings.Contains(err.Error(), "appendonly is disabled") || strings.Contains(err.Error(), "unknown command"))
	switch {
	case hasNone && c.aof == aofRequired:
		return fmt.Errorf("%w: aof=required needs appendonly yes, on Redis 7.2 or Valkey: %w", broker.ErrRefused, err)
	case redis.IsPermissionError(err):
		return fmt.Errorf("%w: allow the user WAITAOF, or add aof=ignore to the url: %w", broker.ErrRefused, err)
	case err != nil && !hasNone:
		return explain(err)
	}
	c.hasAOF, c.askedAt = !hasNone, time.Now()
	return nil
}

// addWait returns nil if there is nothing to wait for. The command has no timeout but the attempts'.
func (c *connection) addWait(ctx context.Context, pipeline redis.Pipeliner) *redis.Cmd {
	switch {
	case c.hasAOF:
		return pipeline.Do(ctx, "waitaof", 1, c.replicas, 0)
	case c.replicas > 0:
		return pipeline.Do(ctx, "wait", c.replicas, 0)
	}
	return nil
}

// judgeWait reads the counts too, since an operator or a failover can end a wait early without an error.
func (c *connection) judgeWait(wait *redis.Cmd) error {
	if wait == nil {
		return nil
	}
	if err := wait.Err(); err != nil {
		c.askedAt = time.Time{}
		return explain(err)
	}
	if c.hasAOF {
		if counts, err := wait.Int64Slice(); err == nil && len(counts) == 2 && counts[0] > 0 && counts[1] >= int64(c.replicas) {
			return nil
		}
	} else if count, err := wait.Int(); err == nil && count >= c.replicas {
		return nil
	}
	return fmt.Errorf("%w: %s ended before the message was safe", broker.ErrRefused, strings.ToUpper(wait.Name()))
}

func explain(err error) error {
	if !isAnswer(err) {
		return fmt.Errorf("the connection to the server failed: %w", err)
	}
	switch code, _, _ := strings.Cut(err.Error(), " "); code {
	case "OOM", "LOADING", "BUSY", "TRYAGAIN", "NOREPLICAS":
		return fmt.Errorf("%w: %w", broker.ErrOverloaded, err)
	case "MOVED", "ASK":
		return fmt.Errorf("%w: a cluster's redirects are not followed, so name the stream's node: %w", broker.ErrRefused, err)
	}
	return fmt.Errorf("%w: %w", broker.ErrRefused, err)
}
