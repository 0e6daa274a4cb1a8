package storage

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// tryPatience keeps a partition that has just gone down from holding up a claim on the others.
const tryPatience = 5 * time.Second

// roaming is one claim that waits in all partitions at once.
type roaming struct {
	queue    string
	try      func(context.Context, *Store) (wakeup.Try, error)
	deadline time.Time
	stop     context.CancelFunc

	// turns has an item for each try that is under way.
	turns chan struct{}

	mu                  sync.Mutex
	hasFound, hasAnswer bool
	failure, outage     error
}

// roam calls try, in up to width partitions at a time, until one has something or the time is up. Tries that are under way
// then finish, so at most width find anything. It fails only if none has, and for an outage only if none has answered.
func (k sharded) roam(
	ctx context.Context, queue string, wait time.Duration, width int, try func(context.Context, *Store) (wakeup.Try, error),
) error {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	r := &roaming{queue: queue, try: try, deadline: time.Now().Add(wait), stop: stop, turns: make(chan struct{}, width)}
	var waits sync.WaitGroup
	for p := range k.store.from(k.store.randomPartition()) {
		waits.Go(func() { r.waitIn(ctx, waiting, p) })
	}
	waits.Wait()
	switch {
	case r.hasFound:
		return nil
	case r.failure != nil:
		return r.failure
	case ctx.Err() != nil:
		return ctx.Err()
	case !r.hasAnswer:
		return r.outage
	}
	return nil
}

func (r *roaming) waitIn(ctx, waiting context.Context, p *Store) {
	try := func() (wakeup.Try, error) { return r.tryIn(ctx, p) }
	for {
		err := p.checkUp()
		if err == nil {
			err = p.wakeups.Claims.Wait(waiting, max(time.Until(r.deadline), 0), try)
		}
		if err == nil || waiting.Err() != nil {
			return
		}
		r.mu.Lock()
		r.outage = err
		r.mu.Unlock()
		if time.Until(r.deadline) < wakeup.PollInterval || !pause.For(waiting, wakeup.PollInterval) {
			return
		}
	}
}

func (r *roaming) tryIn(ctx context.Context, p *Store) (wakeup.Try, error) {
	r.turns <- struct{}{}
	defer func() { <-r.turns }()
	if r.isOver() {
		return wakeup.Try{}, context.Canceled
	}
	if p.member.stalls.isResting(r.queue) {
		return wakeup.Try{}, p.stalled()
	}
	bounded, cancel := context.WithTimeout(ctx, tryPatience)
	defer cancel()
	try, err := r.try(bounded, p)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		p.member.stalls.note(r.queue)
		return try, p.stalled()
	}
	isBehind := errors.Is(err, ErrNotFound) && p.hasCopies() // It may have yet to copy a new queue.
	if !isBehind && !errors.Is(err, ErrUnavailable) {
		r.noteAnswer(try.Found, err)
	}
	return try, err
}

func (r *roaming) isOver() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hasFound || r.failure != nil
}

func (r *roaming) noteAnswer(found bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasAnswer = true
	switch {
	case err != nil:
		r.failure = err
		r.stop()
	case found:
		r.hasFound = true
		r.stop()
	}
}
