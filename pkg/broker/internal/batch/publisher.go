package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/broker"
	"github.com/waybillhq/waybill/pkg/broker/internal/headers"
)

const (
	// gatherTime is how long a batch that is not full waits for the one ahead, if it need not.
	gatherTime = 10 * time.Millisecond

	// MaxBody and maxHeaders bound a message to any broker. Most brokers take less.
	MaxBody    = 64 * units.MiB
	maxHeaders = 60 * units.KiB
)

var errUnanswered = errors.New("the broker's answer leaves this message out")

// publisher implements broker.Publisher.
type publisher struct {
	limits Limits
	links  *links

	// turns has an element for each batch that is under way.
	turns chan struct{}

	mu sync.Mutex

	// newest has the last unfinished batch of each subject, or of the empty one if subjects may share a batch.
	newest map[string]*batch
}

func newPublisher(target Target, network broker.Network, limits Limits) *publisher {
	return &publisher{
		limits: limits, links: &links{target: target, network: network},
		turns: make(chan struct{}, limits.AtOnce), newest: map[string]*batch{},
	}
}

func (p *publisher) Publish(ctx context.Context, message broker.Message) error {
	headerBytes := headers.Size(message)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(message.Body) > MaxBody:
		return TooLarge("its body", len(message.Body), MaxBody)
	case headerBytes > maxHeaders:
		return TooLarge("its set of headers", headerBytes, maxHeaders)
	}
	size := len(message.Body) + headerBytes
	entry := p.join(message, size, p.limits)
	err := entry.await(ctx)
	if _, isCollective := errors.AsType[collectiveError](err); isCollective && entry.hadCompany() && ctx.Err() == nil {
		return p.join(message, size, Limits{Messages: 1}).await(ctx)
	}
	return err
}

// TooLarge refuses a message because a part of it is over a limit.
func TooLarge(part string, size, limit int) error {
	return fmt.Errorf("%w: %s has %s, and the limit is %s", broker.ErrRefused, part, units.Size(size), units.Size(limit))
}

// join adds a message to the newest batch, or starts another.
func (p *publisher) join(message broker.Message, size int, limits Limits) *Entry {
	key := ""
	if p.limits.BySubject {
		key = message.Subject
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var ahead <-chan struct{}
	if newest := p.newest[key]; newest != nil {
		if entry := newest.add(message, size, limits); entry != nil {
			return entry
		}
		ahead = newest.done
	}
	ctx, abandon := context.WithCancel(context.Background())
	b := &batch{sealed: make(chan struct{}), done: make(chan struct{}), abandon: abandon}
	entry := b.add(message, size, limits)
	p.newest[key] = b
	go func() {
		defer abandon()
		b.gather(ahead)
		err := cmp.Or(p.send(ctx, b), errUnanswered)
		p.forget(key, b)
		for _, entry := range b.take() {
			entry.Answer(err)
		}
	}()
	return entry
}

// gather lets messages join while the batch ahead is under way. With none ahead there is no wait.
func (b *batch) gather(ahead <-chan struct{}) {
	if ahead == nil {
		return
	}
	select {
	case <-ahead:
	case <-b.sealed:
	case <-time.After(gatherTime):
	}
}

// send waits for a turn and a connection. Messages can join the batch until it has both.
func (p *publisher) send(ctx context.Context, b *batch) error {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return p.links.use(ctx, func(connection Connection) error {
		if entries := b.take(); len(entries) > 0 {
			return connection.Send(ctx, entries)
		}
		return nil
	})
}

func (p *publisher) forget(key string, b *batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.newest[key] == b {
		delete(p.newest, key)
	}
	close(b.done)
}

func (p *publisher) Close() {
	p.links.close()
}
