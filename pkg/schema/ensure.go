package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

const (
	lockPoll = 100 * time.Millisecond

	// indexLockWait is how long a start waits for the lock when it lacks only indexes that it can do without.
	indexLockWait = 2 * time.Second
)

// EnsureSchema adds whatever table, column or unique index the database lacks, and the other indexes of small tables.
// Any number of processes may call it at once. Its report has what is left, for [BuildIndexes].
func EnsureSchema(ctx context.Context, db *sql.DB, options Options) (Report, error) {
	options, err := options.withDefaults()
	if err != nil {
		return Report{}, err
	}
	bounded, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	r, err := start(bounded, db, options)
	if err != nil {
		return Report{}, err
	}
	defer r.close()

	c := r.newConvergence()
	report, err := c.converge(bounded)
	if err != nil {
		outOfTime := ctx.Err() == nil && (bounded.Err() != nil || time.Now().After(c.deadline))
		if !outOfTime {
			return Report{}, err
		}
		report = c.lastPlan // Waybill can start if this lacks only plain indexes.
		if len(report.Changes) == 0 || report.Changes[0].Class == Required {
			return Report{}, c.timeoutError(ctx)
		}
	}
	if fatal, found := model.Find(report.Drifts, func(d Drift) bool { return d.Fatal }); found {
		if report.application {
			return Report{}, check.Errorf(ErrIncomplete, "%s", fatal)
		}
		return Report{}, errors.New(fatal.String())
	}
	r.warn(ctx, report)
	return report, nil
}

// convergence plans and makes one change after another, until none is due.
type convergence struct {
	*run
	began, deadline time.Time

	// manual is true for an operator's command. That may copy a large table, and leaves large unique indexes to Apply.
	manual bool

	// These leave indexes for somebody else to build.
	skipIndexes, skipPlainIndexes bool

	// drained is true once older processes have had time to stop, which the fence's last step requires.
	drained bool

	// phase and pending are what it is doing, for the error at the timeout.
	phase   string
	pending Change

	lastPlan Report
	added    []Change
	backoff  pause.Backoff

	// seenDone has the changes that a plan under the lock no longer listed. If the caller's own pool still lists one,
	// its role cannot see the new object.
	seenDone map[string]bool
}

var errTimedOut = errors.New("timed out")

func (r *run) newConvergence() *convergence {
	return &convergence{
		run: r, began: time.Now(), deadline: time.Now().Add(r.Timeout), skipPlainIndexes: r.VerifyOnly,
		phase: "inspect", seenDone: map[string]bool{},
		backoff: pause.Backoff{First: ddlLockWait, Longest: 3 * ddlLockWait},
	}
}

// convergeManually is converge for an operator's command.
func (c *convergence) convergeManually(ctx context.Context) (Report, error) {
	c.manual = true
	report, err := c.converge(ctx)
	if errors.Is(err, errTimedOut) {
		return report, c.timeoutError(ctx)
	}
	return report, err
}

// converge returns a report in which no change is due, whether this process made them or another.
func (c *convergence) converge(ctx context.Context) (Report, error) {
	for {
		report, err := c.plan(ctx)
		if err != nil {
			return report, err
		}
		c.lastPlan = report
		due := c.due(report)
		switch {
		case report.refusal != "":
			return report, errors.New(report.refusal)
		case len(due) == 0:
			if len(c.added) > 0 && c.added[0].kind != fenceStep {
				c.Logger.InfoContext(ctx, "schema updated", "added", describeChanges(c.added))
			}
			return report, nil
		case c.VerifyOnly:
			return report, check.Errorf(ErrIncomplete, "the database lacks %s; "+
				"run waybill schema apply with a role that may change the schema", describeChanges(due))
		case c.seenDone[due[0].What]:
			return report, fmt.Errorf("%s has been added, and this role cannot see it; %s",
				due[0].What, grantTableRights(report.application))
		case time.Now().After(c.deadline) && due[0].Class == Required:
			return report, errTimedOut
		}
		if err := c.step(ctx, due[0]); err != nil {
			if c.pending.Class == Required || ctx.Err() != nil {
				return report, err
			}
			c.Logger.WarnContext(ctx, "leaving the missing indexes for later", "error", err)
			c.skipPlainIndexes = true
		}
	}
}

// due returns the changes that this call has yet to make.
func (c *convergence) due(report Report) []Change {
	skipsUnique := slices.ContainsFunc(report.Changes, func(x Change) bool { return x.kind == uniqueIndex && c.skips(x) })
	return slices.DeleteFunc(slices.Clone(report.Changes), func(change Change) bool {
		return c.skips(change) || (skipsUnique && change.kind == newConstraint) // A constraint may need that index.
	})
}

func (c *convergence) skips(change Change) bool {
	switch change.kind {
	case newVersion:
		return c.VerifyOnly
	case uniqueIndex:
		return c.skipIndexes || (c.manual && change.large)
	case plainIndex:
		return c.skipIndexes || c.skipPlainIndexes || change.large || change.Building
	default:
		return change.wait > 0 && !c.drained
	}
}

// step makes the next change or, if another process is at work, waits a little.
func (c *convergence) step(ctx context.Context, next Change) error {
	c.pending = next
	err := c.openDirect(ctx)
	if err != nil {
		return err
	}
	var locked bool
	switch {
	case next.Building: // Somebody else is, so there is only the wait below.
	case next.online:
		c.phase = "apply"
		locked, err = c.buildWithRetries(ctx, next)
	default:
		locked, err = c.withLock(ctx, c.lockFor(schemaLock, next), func(conn lockedConn) error { return c.applyBatch(ctx, conn) })
	}
	if locked || err != nil {
		return err
	}
	if c.phase != "lock" {
		c.phase = "lock"
		c.Logger.InfoContext(ctx, "waiting for another process to change the schema")
	}
	if next.kind == plainIndex && time.Since(c.began) > indexLockWait {
		c.skipPlainIndexes = true
	}
	pause.For(ctx, lockPoll)
	return nil
}

// applyBatch plans again under the lock, since its last holder may have done some or all of the work.
func (c *convergence) applyBatch(ctx context.Context, conn lockedConn) error {
	report, err := c.planOn(ctx, conn)
	if err != nil {
		return err
	}
	_, stillPending := model.Find(report.Changes, func(change Change) bool { return change.What == c.pending.What })
	c.seenDone[c.pending.What] = !stillPending
	batch := firstBatch(c.due(report))
	if len(batch) > 0 && c.lockFor(schemaLock, batch[0]) != conn.lock {
		return nil
	}
	for _, change := range batch {
		c.phase, c.pending = "apply", change
		if err := c.apply(ctx, conn, change); err != nil {
			return c.afterFailure(ctx, conn, change, err)
		}
	}
	c.added = append(c.added, batch...)
	c.backoff.Reset()
	return nil
}

// firstBatch returns the leading changes that can share one hold of the lock. Those that lock no table in use can. Any
// other goes alone, so that no table stays locked during the wait for another. The exception is the steps of the fence,
// which have to be atomic.
func firstBatch(due []Change) []Change {
	for n, c := range due {
		joins := n == 0 || c.joinsPrevious || (c.locksNothing() && due[0].locksNothing())
		if n > 0 && due[0].kind == newValue && c.kind != newValue { // A value cannot be used until it is committed.
			joins = false
		}
		if !joins || c.online || c.Building {
			return due[:n]
		}
	}
	return due
}

func (c *convergence) apply(ctx context.Context, conn lockedConn, change Change) error {
	if c.manual {
		c.Logger.InfoContext(ctx, change.activity())
	}
	err := c.execute(ctx, conn, change, change.Statements...)
	if database.Classify(err) != database.NotInstant || change.rebuild == "" {
		return err
	}
	if change.large && !c.manual {
		return fmt.Errorf("%w; the server would have to copy the table, which has %s, so that is left to you: "+
			"run waybill schema apply, or %s, and then start again", err, change.size(), quoted(change.rebuild))
	}
	c.Logger.WarnContext(ctx, "the server cannot change a column instantly, so it will copy the table"+
		model.If(strings.HasSuffix(change.rebuild, inPlace), "; writes go on meanwhile"),
		"table", change.Table, "size", change.size())
	return c.execute(ctx, conn, change, change.rebuild)
}

// afterFailure returns nil if the change is to be tried again.
func (c *convergence) afterFailure(ctx context.Context, conn lockedConn, change Change, cause error) error {
	if ctx.Err() != nil || !isBlocked(cause) || change.Class != Required {
		return cause
	}
	if err := c.server.undo(ctx, conn.Conn); err != nil {
		return cause
	}
	if c.stopBuildOn(ctx, conn.Conn, change) {
		c.Logger.WarnContext(ctx, "stopped the build of an index, to make way for a required change; "+
			"it will be built again", "change", change.What)
		return nil
	}
	blockers := c.describeBlockers(ctx, conn.Conn, change)
	c.Logger.WarnContext(ctx, "a schema change is waiting", "change", change.What, "for", blockers)
	c.backoff.Wait(ctx) // Under the lock, or another replica would try the change and stall live queries again.
	return nil
}

// stopBuildOn ends Waybill's own build of an index on a table, because an index can wait and a starting fleet cannot.
func (c *convergence) stopBuildOn(ctx context.Context, conn *sql.Conn, change Change) (stopped bool) {
	builder, err := c.server.holder(ctx, conn, c.lockFor(buildLock, change))
	if err != nil || builder.id == 0 || (!c.release.application && !strings.Contains(builder.statement, change.Table)) {
		return false
	}
	return database.ExecAll(ctx, conn, c.server.killStatement(builder.id)) == nil
}

func isBlocked(err error) bool {
	fault := database.Classify(err)
	return fault == database.LockTimeout || fault == database.Contended
}
