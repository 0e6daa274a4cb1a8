package storage

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// This file puts BEGIN and COMMIT around a transaction, and lets its statements share round trips.
//
// On a connection with a pipeline, a statement that has no answer is sent with the next one that has, and its error is
// reported there. The rules need not know whether there is one: without it, the same statements run one by one.

// frame is what a transaction knows of its connection. It is empty for the caller's transaction.
type frame struct {
	conn *driver.Conn

	// stallTimer gives the connection up, unless the clock has been read by then.
	stallTimer *time.Timer

	// opensWithLocks is true if that can take long on a healthy connection, since locks are sent with the clock's query.
	opensWithLocks bool

	// commitsWithWrites sends the last statements with the COMMIT, where a cancellation no longer stops them.
	commitsWithWrites bool

	// afterCommit, if there is a pipeline, reads in the commit's round trip.
	afterCommit func()
}

func (f frame) pipeline() driver.Pipeline {
	if f.conn == nil {
		return nil
	}
	return f.conn.Pipeline
}

// together runs steps that do not need each other's results. Their statements keep the order of the steps, as far as
// each step's first query.
func (t *tx) together(steps ...func() error) error {
	if p := t.pipeline(); p != nil && len(steps) > 1 {
		return p.Together(t.ctx, steps)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// readClockAnd sets t.now, together with steps that do not need it.
func (t *tx) readClockAnd(steps ...func() error) error {
	return t.together(append([]func() error{t.readClock}, steps...)...)
}

func (t *tx) readClock() (err error) {
	if t.now, err = t.Now(t.ctx); t.stallTimer != nil {
		t.stallTimer.Stop()
	}
	return err
}

// flush waits until every statement so far has run.
func (t *tx) flush() error {
	if p := t.pipeline(); p != nil {
		return p.Flush(t.ctx)
	}
	return nil
}

// run runs fn on the connection, and releases that. inDoubt is true if a commit failed, and so may have happened.
func (t *tx) run(access driver.Access, fn func(*tx) error) (inDoubt bool, err error) {
	reusable := false // It stays false after a panic.
	defer func() {
		t.conn.Release(!reusable || database.Classify(err) == database.Stale || err != nil && valueOf(t.conn.MustEndWell))
	}()

	if len(t.conn.Begin) == 0 {
		err = t.runAlone(access, fn)
		reusable = true
		return false, err
	}
	ctx, stalled := context.WithCancelCause(t.ctx)
	defer stalled(nil)
	t.ctx, t.stallTimer = ctx, time.AfterFunc(beginTimeout, func() { stalled(database.ErrStalled) })
	defer t.stallTimer.Stop()

	err = t.runUncommitted(fn)
	if err != nil && errors.Is(context.Cause(ctx), database.ErrStalled) {
		t.resetPipeline()
		return false, database.ErrStalled
	}
	if err != nil {
		reusable = t.rollBack() == nil
		return false, err
	}
	reusable, err = t.commit(access)
	if isRefusal(err) {
		reusable = t.rollBack() == nil
		return false, err
	}
	return err != nil && access.Commits(), err
}

// mayPassStepwise reports whether a failure could be the pipeline's. Only a statement that goes alone can pass over a row
// whose key is taken, and only a BEGIN that goes alone tells a stalled connection from a wait for a lock.
func (t *tx) mayPassStepwise(err error) bool {
	mayHaveWaited := t.opensWithLocks && errors.Is(err, database.ErrStalled)
	return t.pipeline() != nil && (database.Classify(err) == database.Violation || mayHaveWaited)
}

// isRefusal reports whether a healthy server has refused a commit, or a statement that was sent with it.
func isRefusal(err error) bool {
	fault := database.Classify(err)
	return fault == database.Violation || fault == database.Contended || fault == database.LockTimeout
}

// runAlone is for statements that each commit themselves.
func (t *tx) runAlone(access driver.Access, fn func(*tx) error) error {
	if access == driver.OneInsert { // A cancellation must not cut it off at once.
		ctx, cancel := lingering(t.ctx)
		defer cancel()
		t.ctx = ctx
	}
	defer t.resetPipeline()
	if err := fn(t); err != nil {
		return err
	}
	return t.flush()
}

func (t *tx) runUncommitted(fn func(*tx) error) error {
	if err := t.frameWith(t.conn.Begin...); err != nil {
		return err
	}
	if t.pipeline() == nil {
		t.stallTimer.Stop()
	}
	if err := fn(t); err != nil || t.commitsWithWrites {
		return err
	}
	return t.flush()
}

// frameWith runs statements that begin or end the transaction.
func (t *tx) frameWith(statements ...string) (err error) {
	if t.pipeline() == nil {
		return t.conn.ExecAll(t.ctx, statements...)
	}
	for _, statement := range statements {
		err = t.pipeline().Defer(statement, nil)
	}
	return err
}

func (t *tx) rollBack() error {
	ctx, cancel := detached(t.ctx)
	defer cancel()
	t.resetPipeline()
	return t.conn.ExecAll(ctx, slices.Concat([]string{"ROLLBACK"}, t.conn.Restore)...)
}

func (t *tx) resetPipeline() {
	if p := t.pipeline(); p != nil {
		p.Reset()
	}
}

// commit goes on after the caller's context has ended, since its outcome must be known.
func (t *tx) commit(access driver.Access) (reusable bool, err error) {
	if access != driver.TentativeWrite {
		timeout := endTimeout
		if deadline, _ := t.ctx.Deadline(); t.commitsWithWrites {
			timeout = max(timeout, time.Until(deadline))
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), timeout)
		defer cancel()
		t.ctx = ctx
	}
	if t.pipeline() == nil {
		err = t.frameWith("COMMIT")
		return err == nil && t.frameWith(t.conn.Restore...) == nil, err
	}
	defer t.resetPipeline()
	if err := t.frameWith(slices.Concat([]string{"COMMIT"}, t.conn.Restore)...); err != nil {
		return false, err
	}
	if t.afterCommit == nil {
		err = t.flush()
		return err == nil, err
	}
	// The clock's answer shows that the commit has succeeded, whatever becomes of the read.
	err = t.together(func() error { _, err := t.Now(t.ctx); return err }, func() error { t.afterCommit(); return nil })
	return t.flush() == nil, err
}
