package schema

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// This file only explains things to people, so a query that fails here makes a message vaguer and stops nothing.

const (
	diagnosisTime    = 3 * time.Second
	progressInterval = 5 * time.Second
)

// timeoutError says where a convergence had got to, what is in its way now, and what to do.
func (c *convergence) timeoutError(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTime)
	defer cancel()
	problem := "the database did not describe its tables in time; look for a session that has locked one of them"
	if statements := c.pending.Statements; len(statements) > 0 {
		namesTable := func(statement string) bool { return strings.Contains(statement, c.pending.Table) }
		statement := quoted(statements[max(slices.IndexFunc(statements, namesTable), 0)])
		obstacle := "a database that no longer answers"
		_ = c.withConn(ctx, c.ddlPool(), func(conn *sql.Conn) error {
			obstacle = c.describeObstacle(ctx, conn)
			return nil
		})
		problem = fmt.Sprintf("to %s, %s was waiting for %s, and then start again",
			c.pending.goal(), statement, obstacle)
	}
	return fmt.Errorf("the schema was not ready within its timeout of %s, in the phase %s: %s",
		units.Duration(c.Timeout), c.phase, problem)
}

func quoted(statement string) string {
	statement = oneLine(statement)
	if len(statement) > 200 {
		statement = statement[:200] + "..."
	}
	return "`" + statement + "`"
}

func (c *convergence) describeObstacle(ctx context.Context, conn *sql.Conn) string {
	l := schemaLock
	if c.pending.online {
		l = buildLock
	}
	l = c.lockFor(l, c.pending)
	blockers, _ := c.server.blockers(ctx, conn, c.pending.Table, c.lockFor(schemaLock, c.pending))
	holder, _ := c.server.holder(ctx, conn, l)
	switch {
	case len(blockers) > 0: // They are described below.
	case c.phase == "lock" && holder.id != 0:
		return fmt.Sprintf("the %s lock, which %s holds; let it finish or end it with `%s`",
			l.purpose, holder, c.server.killStatement(holder.id))
	case c.phase == "lock":
		return "the schema lock, which another process holds; let it finish or stop it"
	case c.pending.online:
		return "its own work, or for a transaction that was open; " +
			"run waybill schema apply, which lets a build take as long as it needs"
	}
	return c.describeBlockers(ctx, conn, c.pending)
}

// describeBlockers says who holds a table, and what to do about it.
func (r *run) describeBlockers(ctx context.Context, conn *sql.Conn, c Change) string {
	tableName := cmp.Or(c.Table, "a table")
	if r.onVitess {
		if m, found, _ := migrationOf(ctx, conn, c.Table); found {
			return fmt.Sprintf("a migration that would undo the change (%s); let it finish or cancel it", m)
		}
	}
	blockers, err := r.server.blockers(ctx, conn, c.Table, r.lockFor(schemaLock, c))
	switch {
	case err != nil:
		return fmt.Sprintf("an open transaction that holds %s, which this role cannot name (%v); find it and end it",
			tableName, err)
	case len(blockers) == 0:
		return "a transaction that held " + tableName + ", and has ended; raise the timeout if this happens again"
	}
	return fmt.Sprintf("%s, which is held by %s; commit that transaction or end it with `%s`",
		tableName, strings.Join(slicex.Map(blockers, session.String), " and "), r.server.killStatement(blockers[0].id))
}

// showProgress logs what a session is doing, until stop is called.
func (r *run) showProgress(ctx context.Context, c Change, id int64) (stop func()) {
	began := time.Now()
	return repeat(ctx, ddlLockWait+time.Second/2, progressInterval, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, diagnosisTime)
		defer cancel()
		var progress string
		_ = r.withConn(ctx, r.ddlPool(), func(conn *sql.Conn) (err error) {
			progress, err = r.server.progress(ctx, conn, id)
			return err
		})
		elapsed := time.Since(began).Round(time.Second)
		r.Logger.InfoContext(ctx, "still "+c.activity(), "elapsed", elapsed, "progress", progress)
	})
}

// warn names each index that Waybill is running without, and each object that is not as it should be.
func (r *run) warn(ctx context.Context, report Report) {
	for _, d := range report.Drifts {
		r.Logger.WarnContext(ctx, "the schema differs from "+report.definition(), "problem", d.Problem, "remedy", d.Remedy)
	}
	places := map[string][]string{}
	for _, s := range report.Skipped {
		places[s.Why] = append(places[s.Why], s.Place)
	}
	for _, why := range slices.Sorted(maps.Keys(places)) { // A dump can have hundreds of one kind.
		r.Logger.WarnContext(ctx, "a part of the files is left to you, and waybill schema plan prints its SQL",
			"why", why, "at", terminal.FirstFew(places[why], 4))
	}
	for _, c := range report.Changes {
		if c.kind != plainIndex {
			continue
		}
		remedy := "wait: one replica builds it in the background, or logs why it cannot"
		if !r.mayBuild(c) {
			remedy = "run waybill schema apply, or the SQL that waybill schema plan prints"
		}
		effect := "; some queries are slow" + model.If(!report.application, ", and sweeps that need it wait")
		r.Logger.WarnContext(ctx, "running without "+c.What+effect, "size", c.size(), "remedy", remedy)
	}
}
