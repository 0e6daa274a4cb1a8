package storage

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// UpkeepOf returns what New returned beside s.
func UpkeepOf(s *Store) Upkeep {
	return Upkeep{s}
}

// ActivityAt is Activity at a later time, when the present step has ended.
func ActivityAt(ctx context.Context, s *Store, span time.Duration, now time.Time) ([]Activity, error) {
	return s.activityAt(ctx, span, now)
}

// UseBookmarks does what a slow walk would, for each queue that s has claimed from.
func UseBookmarks(s *Store, rest time.Duration) {
	s.bookmarks.mu.Lock()
	defer s.bookmarks.mu.Unlock()
	for id, mark := range s.bookmarks.byQueue {
		mark.until = time.Now().Add(rest)
		s.bookmarks.byQueue[id] = mark
	}
}

// ForgetEmits makes the next emit of s a lone one, which may try a direct pass.
func ForgetEmits(s *Store) {
	s.relay.stream, s.relay.stageUntil = emitStream{}, time.Time{}
}

// RequireFence is what a feature of some version asks before it is first stored.
func RequireFence(ctx context.Context, s *Store, feature string, version int64) error {
	return s.write(ctx, func(t *tx) error { return t.requireFence(feature, version) })
}

// LongestTransaction is the most time from a transaction's beginning to the end of its commit.
var LongestTransaction = timeToStore(check.PayloadCeiling) + endTimeout

// BeforeRead makes s call hook before each of its reads. Its statements go stepwise, so that no read goes with a commit.
func BeforeRead(s *Store, hook func()) {
	s.driver = readHooked{s.driver, hook}
}

type readHooked struct {
	driver.Driver
	hook func()
}

func (h readHooked) Conn(ctx context.Context, access driver.Access, _ driver.Pace) (*driver.Conn, error) {
	if access == driver.Read {
		h.hook()
	}
	return h.Driver.Conn(ctx, access, driver.Stepwise)
}

// BeforeCommit makes s call hook before each of its write transactions commits. The statements and the server stay
// real: the hook only holds a transaction open at the point where it has all its locks.
func BeforeCommit(s *Store, hook func()) {
	s.driver = hooked{s.driver, hook}
}

type hooked struct {
	driver.Driver
	hook func()
}

func (h hooked) Conn(ctx context.Context, access driver.Access, pace driver.Pace) (*driver.Conn, error) {
	conn, err := h.Driver.Conn(ctx, access, pace)
	if err != nil || access == driver.Read {
		return conn, err
	}
	exec := conn.Exec
	conn.Exec = func(ctx context.Context, statement string) error {
		if statement == "COMMIT" {
			h.hook()
			ctx = context.WithoutCancel(ctx) // The hook may have outlasted the time for a commit.
		}
		return exec(ctx, statement)
	}
	if conn.Pipeline != nil {
		conn.Pipeline = &hookedPipeline{Pipeline: conn.Pipeline, hook: h.hook}
	}
	return conn, nil
}

// hookedPipeline runs the statements that would go with the commit before it calls the hook.
type hookedPipeline struct {
	driver.Pipeline
	hook         func()
	isCommitting bool
}

func (p *hookedPipeline) Defer(statement string, args []any) error {
	if statement == "COMMIT" && p.Pipeline.Flush(context.Background()) == nil {
		p.hook()
		p.isCommitting = true
	}
	return p.Pipeline.Defer(statement, args)
}

func (p *hookedPipeline) Flush(ctx context.Context) error {
	return p.Pipeline.Flush(p.outlasting(ctx))
}

func (p *hookedPipeline) Together(ctx context.Context, steps []func() error) error {
	return p.Pipeline.Together(p.outlasting(ctx), steps)
}

func (p *hookedPipeline) outlasting(ctx context.Context) context.Context {
	if p.isCommitting {
		return context.WithoutCancel(ctx)
	}
	return ctx
}

// BeforeWrite makes s call hook before each of its write transactions begins.
func BeforeWrite(s *Store, hook func()) {
	s.driver = writeHooked{s.driver, hook}
}

type writeHooked struct {
	driver.Driver
	hook func()
}

func (h writeHooked) Conn(ctx context.Context, access driver.Access, pace driver.Pace) (*driver.Conn, error) {
	if access != driver.Read {
		h.hook()
	}
	return h.Driver.Conn(ctx, access, pace)
}

// IsGlancing reports whether the watcher would look again sooner than it does when nothing is going on.
func IsGlancing(w *Watcher) bool {
	return w.hasTraffic()
}

// Glance is one of those quick looks.
func Glance(ctx context.Context, w *Watcher) error {
	return w.store.read(ctx, w.glance)
}

// TouchKeys notes the use of some keys, as a group of requests does.
func TouchKeys(ctx context.Context, s *Store, ids ...int64) error {
	return s.touchKeys(ctx, ids)
}
