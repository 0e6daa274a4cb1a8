// Package groupcommit lets callers that come at the same time share a transaction, and so its round trips and its flush
// to disk. A caller that finds nobody ahead goes at once. Those that come meanwhile form the next group, and the first
// of them runs it. No goroutine runs in the background.
//
// Sharing changes no result. Nobody returns before the commit, a group begins after all its calls have, and if one
// member's input, lock or cancellation fails it, each of the others goes again alone.
package groupcommit

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
)

const (
	// MaxBytes bounds a group, as check.MaxBatch does in rows.
	MaxBytes = units.MiB

	// linger is the longest that a group waits for the callers of the one ahead to come back with more. Without it,
	// busy callers would settle into two groups that take turns, and need twice the transactions.
	linger = time.Millisecond
)

// Size is how much of a transaction a member takes.
type Size struct {
	Rows  int
	Bytes int64
}

// Groups forms groups of the members that have the same key.
type Groups[Key comparable, Member any] struct {
	// Patience is the longest that a group waits for the one ahead, which may be stuck behind a lock. If transactions take
	// longer than this anyway, groups overlap and stay small. Set it before the first call.
	Patience time.Duration

	isOutage func(error) bool

	mu    sync.Mutex
	lines map[Key]*line[Member]
}

// New returns groups with no members. isOutage tells the errors that a member would get alone too.
func New[Key comparable, Member any](isOutage func(error) bool) *Groups[Key, Member] {
	return &Groups[Key, Member]{Patience: 10 * time.Millisecond, isOutage: isOutage, lines: map[Key]*line[Member]{}}
}

// line is the groups of one key, which run one after another.
type line[Member any] struct {
	newest *group[Member]

	// lingering is the last group to end, for as long as the next one waits for its callers to come back.
	lingering *group[Member]
}

type group[Member any] struct {
	line    *line[Member]
	members []Member
	size    Size
	closed  bool // It takes no more members.

	ctx    context.Context //nolint:containedctx // It is no one member's, and ends when any member's does.
	cancel context.CancelFunc

	done chan struct{}
	err  error

	// released is closed when the next group need not wait any longer. away counts the callers that it waits for.
	released chan struct{}
	away     int
}

// errAbandoned is what the others get if the member that ran their group panicked.
var errAbandoned = errors.New("the group was abandoned")

// Do calls run for a group that member is in, and returns its error. Any member's run must do for all.
func (g *Groups[Key, Member]) Do(
	ctx context.Context, key Key, member Member, size Size, run func(context.Context, []Member) error,
) error {
	if size.Rows > check.MaxBatch/4 || size.Bytes > MaxBytes/4 || ctx.Err() != nil {
		return run(ctx, []Member{member})
	}
	own, ahead, isFirst := g.join(ctx, key, member, size)
	defer context.AfterFunc(ctx, own.cancel)()
	if isFirst {
		g.lead(key, own, ahead, run)
	}
	<-own.done // Even after ctx has ended, since the group is reading the member's payload.

	cancelled := errors.Is(own.err, context.Canceled)
	switch {
	case cancelled && ctx.Err() != nil:
		return ctx.Err()
	case own.err == nil || len(own.members) == 1:
		return own.err
	case !cancelled && g.isOutage(own.err):
		return own.err
	}
	return run(ctx, []Member{member})
}

func (g *Groups[Key, Member]) join(
	ctx context.Context, key Key, member Member, size Size,
) (own, ahead *group[Member], isFirst bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lines[key] == nil {
		g.lines[key] = &line[Member]{}
	}
	l := g.lines[key]
	own = l.newest
	if own == nil || !own.hasRoomFor(size) {
		own = &group[Member]{line: l, done: make(chan struct{}), released: make(chan struct{}), err: errAbandoned}
		//nolint:gosec // The group keeps cancel, and its members call it.
		own.ctx, own.cancel = context.WithCancel(context.WithoutCancel(ctx))
		ahead, l.newest, isFirst = l.newest, own, true
	}
	own.members = append(own.members, member)
	own.size = Size{own.size.Rows + size.Rows, own.size.Bytes + size.Bytes}
	if l.lingering != nil {
		l.lingering.away--
		if l.lingering.away == 0 {
			g.release(key, l.lingering)
		}
	}
	return own, ahead, isFirst
}

func (g *group[Member]) hasRoomFor(more Size) bool {
	return !g.closed && g.size.Rows+more.Rows <= check.MaxBatch && g.size.Bytes+more.Bytes <= MaxBytes
}

// lead waits for the group ahead, while others join, and then runs the group.
func (g *Groups[Key, Member]) lead(key Key, own, ahead *group[Member], run func(context.Context, []Member) error) {
	defer g.end(key, own)
	if ahead != nil {
		select {
		case <-ahead.released:
		case <-time.After(g.Patience):
		}
	}
	g.mu.Lock()
	own.closed = true
	g.mu.Unlock()
	own.err = run(own.ctx, own.members)
}

func (g *Groups[Key, Member]) end(key Key, own *group[Member]) {
	defer close(own.done)
	own.cancel()
	g.mu.Lock()
	defer g.mu.Unlock()
	l := own.line
	if len(own.members) == 1 || l.lingering != nil {
		g.release(key, own)
		return
	}
	l.lingering, own.away = own, len(own.members)
	time.AfterFunc(linger, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if l.lingering == own {
			g.release(key, own)
		}
	})
}

// release lets the next group go. It forgets a line that has none, since anybody on the internet can make up a key.
func (g *Groups[Key, Member]) release(key Key, ended *group[Member]) {
	l := ended.line
	close(ended.released)
	if l.lingering == ended {
		l.lingering = nil
	}
	if l.newest == ended {
		delete(g.lines, key)
	}
}
