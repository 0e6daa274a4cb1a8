package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/pause"
)

const (
	lockPoll = 100 * time.Millisecond

	// indexPatience is how long a start waits for the lock when all that is missing is indexes that it can do without.
	indexPatience = 2 * time.Second
)

// EnsureSchema adds whatever table, column or unique index the database lacks, and the other indexes of small tables. Any
// number of processes may call it at once. Its report has what is left, for [BuildIndexes].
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
	c := r.newConvergence()
	report, err := c.converge(bounded)
	if err != nil && ctx.Err() == nil && (bounded.Err() != nil || time.Now().After(c.giveUp)) {
		err = c.timedOut(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	for _, d := range report.Drifts {
		r.log.WarnContext(ctx, "the schema differs from Waybill's", "problem", d.Problem, "remedy", d.Remedy)
	}
	r.warnOfMissing(ctx, report)
	return report, nil
}

// convergence makes the changes that belong to startup.
type convergence struct {
	*run
	began, giveUp time.Time

	// byHand is true for an operator's command, which may copy a large table, and leaves all indexes for later.
	byHand bool

	// phase and pending are what it is doing, for the error at the timeout.
	phase   string
	pending Change

	added     []Change
	postponed map[string]bool
	backoff   pause.Backoff
}

var errTimedOut = errors.New("timed out")

func (r *run) newConvergence() *convergence {
	return &convergence{
		run: r, began: time.Now(), giveUp: time.Now().Add(r.Timeout), phase: "inspect", postponed: map[string]bool{},
		backoff: pause.Backoff{First: ddlLockWait, Longest: 3 * ddlLockWait},
	}
}

// converge returns a report with none of startup's changes left, whether this process made them or another.
func (c *convergence) converge(ctx context.Context) (Report, error) {
	for {
		report, err := c.plan(ctx)
		if err != nil {
			return report, err
		}
		if fatal, found := find(report.Drifts, func(d Drift) bool { return d.Fatal }); found {
			return report, errors.New(fatal.String())
		}
		due := c.due(report)
		switch {
		case len(due) == 0:
			if len(c.added) > 0 {
				c.log.InfoContext(ctx, "schema updated", "added", names(c.added))
			}
			return report, nil
		case c.VerifyOnly:
			return report, fmt.Errorf("the database lacks %s; run waybill schema apply with a role that may change the schema", names(due))
		case slices.ContainsFunc(c.added, func(added Change) bool { return added.What == due[0].What }):
			return report, fmt.Errorf("the database still lacks %s after it was added; check that this role may see it", due[0].What)
		case time.Now().After(c.giveUp):
			return report, errTimedOut
		}
		if err := c.step(ctx, due[0]); err != nil {
			return report, err
		}
	}
}

// due returns the changes that this call has yet to make.
func (c *convergence) due(report Report) []Change {
	return slices.DeleteFunc(slices.Clone(report.Changes), func(change Change) bool {
		switch {
		case change.kind == newVersion:
			return c.VerifyOnly
		case change.kind == plainIndex:
			return change.large || change.Building || c.postponed[change.What] || c.VerifyOnly || c.byHand
		}
		return change.kind == uniqueIndex && c.byHand
	})
}

// step makes the next change, or waits a little.
func (c *convergence) step(ctx context.Context, next Change) (err error) {
	c.pending = next
	var locked bool
	switch {
	case next.Building:
	case next.online:
		c.phase = "apply"
		if locked, err = c.build(ctx, next.What); isBlocked(err) {
			locked, err = true, nil
			c.backoff.Wait(ctx)
		}
	default:
		locked, err = c.holding(ctx, schemaLock, func(h holder) error { return c.applyNext(ctx, h) })
	}
	if locked || err != nil {
		return err
	}
	if c.phase != "lock" {
		c.phase = "lock"
		c.log.InfoContext(ctx, "waiting for another process to change the schema")
	}
	c.postponed[next.What] = time.Since(c.began) > indexPatience
	pause.For(ctx, lockPoll)
	return nil
}

// applyNext makes the changes that lock no table in use, or else one that does, so that no table is held while another
// is waited for.
func (c *convergence) applyNext(ctx context.Context, h holder) error {
	report, err := c.planOn(ctx, h.conn) // The last holder may have done some or all of it.
	if err != nil {
		return err
	}
	due := c.due(report)
	locksNothing := func(change Change) bool { return change.kind == newTable || change.kind == newVersion }
	n := 0
	for n < len(due) && !due[n].online && !due[n].Building && (n == 0 || locksNothing(due[n]) && locksNothing(due[0])) {
		n++
	}
	for _, change := range due[:n] {
		c.phase, c.pending = "apply", change
		if err := c.apply(ctx, h, change); err != nil {
			return c.afterFailure(ctx, h, change, err)
		}
	}
	c.added = append(c.added, due[:n]...)
	c.backoff.Reset()
	return nil
}

func (c *convergence) apply(ctx context.Context, h holder, change Change) error {
	if c.byHand {
		c.log.InfoContext(ctx, "adding "+change.What)
	}
	err := c.execute(ctx, h, change.What, change.Statements)
	if database.Classify(err) != database.NotInstant || change.rebuild == "" {
		return err
	}
	if change.large && !c.byHand {
		return fmt.Errorf("%w; the server would have to copy the table, which has %s, so that is left to you: "+
			"run waybill schema apply, or %s, and then start again", err, change.size(), quoted(change.rebuild))
	}
	c.log.WarnContext(ctx, "the server cannot add a column instantly, so it will copy the table; writes go on meanwhile",
		"table", change.Table, "size", change.size())
	return c.execute(ctx, h, change.What, []string{change.rebuild})
}

// afterFailure returns nil if the change is to be tried again, or left for later.
func (c *convergence) afterFailure(ctx context.Context, h holder, change Change, cause error) error {
	if ctx.Err() != nil || !isBlocked(cause) && change.Class == Required || c.server.undo(ctx, h.conn) != nil {
		return cause
	}
	if change.Class != Required {
		c.log.WarnContext(ctx, "starting without an index", "error", cause)
		c.postponed[change.What] = true
		return nil
	}
	// An index can be built later, and a fleet cannot start later.
	builder, err := c.server.holder(ctx, h.conn, buildLock)
	if err == nil && strings.Contains(builder.statement, change.Table) && execAll(ctx, h.conn, c.server.ending(builder.id)) == nil {
		c.log.WarnContext(ctx, "stopped the build of an index, to make way for a required change; it will be built again", "change", change.What)
		return nil
	}
	c.log.WarnContext(ctx, "a schema change is waiting", "change", change.What, "for", c.obstacle(ctx, h.conn, change.Table))
	c.backoff.Wait(ctx) // Under the lock, or another replica would hold the live queries up in its turn.
	return nil
}

func isBlocked(err error) bool {
	fault := database.Classify(err)
	return fault == database.LockTimeout || fault == database.Contended
}
