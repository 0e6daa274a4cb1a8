package schema

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/fence"
)

// FenceOptions are the settings of [Fence].
type FenceOptions struct {
	Options

	// DryRun changes nothing, and returns the steps that are left as the report's changes.
	DryRun bool
}

// Fence shuts out the binaries that would ignore or erase this one's features, which may then be used. Those that are
// running stop acting, and none starts again, so there is no rolling back afterwards. A new database needs no call.
//
// It goes ahead whatever VerifyOnly says, but adds no tables: if one is missing, the error is an [ErrIncomplete]. The
// timeout bounds only the waits for other transactions. After an error, call it again to finish.
func Fence(ctx context.Context, db *sql.DB, options FenceOptions) (Report, error) {
	options.VerifyOnly, options.Tables = false, nil
	r, err := start(ctx, db, options.Options)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	report, err := r.plan(ctx)
	if err != nil {
		return Report{}, err
	}
	lacking := slicex.Filter(report.Changes, func(c Change) bool { return c.kind <= uniqueIndex })
	if len(lacking) > 0 {
		return Report{}, check.Errorf(ErrIncomplete, "the database lacks %s; run waybill schema apply first",
			describeChanges(lacking))
	}

	r.planner = planFence
	if options.DryRun {
		return r.plan(ctx)
	}
	report, err = r.newConvergence().convergeManually(ctx)
	if err != nil || len(report.Changes) == 0 {
		return report, err
	}
	r.Logger.InfoContext(ctx, "waiting for older processes to end their last transactions", "wait", r.release.drainTime)
	if !pause.For(ctx, r.release.drainTime) {
		return report, ctx.Err()
	}
	last := r.newConvergence()
	last.drained = true
	return last.convergeManually(ctx)
}

// planFence lists the steps that are left. It goes only by what the database has, so an interrupted run can resume.
func planFence(wanted *release, have live, w ddlWriter) Report {
	p := newPlanner(wanted, have, w)
	step := func(what, tableName string, ddl DDL) *Change {
		c := p.add(fenceStep, what, have.tables[tableName], ddl)
		c.joinsPrevious = len(p.Changes) > 1
		return c
	}

	// This step comes first, because a start of version 1 would add the dropped columns again.
	if have.oldest < wanted.oldest {
		for _, r := range have.retiredColumns() {
			if probe := w.retireColumn(r.table, r.name).probe; probe != "" {
				ddl := DDL{Statements: []string{probe}, Lock: lockMetadata}
				step("check that "+r.table+" can be altered", r.table, ddl)
			}
		}
		what := fmt.Sprintf("keep binaries before version %d from starting", wanted.oldest)
		step(what, metaTable, w.changeRows(raiseRows(w, wanted.rows()...)))
	}
	for _, r := range have.retiredColumns() {
		if r.preserve != "" {
			step("copy what "+r.String()+" holds", r.table, w.changeRows(r.preserve))
		}
		step("drop "+r.String()+", without which version 1 fails", r.table, w.retireColumn(r.table, r.name))
	}
	if have.fence < firstToRecheck {
		stop := append(stopVersion1(w), raiseRows(w, metaRow{fence.RaisedRow, firstToRecheck}))
		step("stop the relay and the reaper of version 1, and record that", metaTable, w.changeRows(stop...))
	}

	// A later version stops by itself, and needs only the time to do so.
	if max(have.fence, firstToRecheck) < wanted.oldest {
		raised := raiseRows(w, metaRow{fence.RaisedRow, wanted.oldest})
		last := step(fmt.Sprintf("allow the features of version %d", wanted.oldest), metaTable, w.changeRows(raised))
		last.wait, last.joinsPrevious = wanted.drainTime, false
	}
	return p.Report
}
