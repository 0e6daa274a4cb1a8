package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
)

// ApplyOptions are the settings of [Apply].
type ApplyOptions struct {
	Options

	// Tool, if it is set, builds MySQL's indexes instead of the server. It gets one ALTER TABLE for each table, with no
	// ALGORITHM or LOCK, and the same text each time.
	Tool func(ctx context.Context, statement string) error
}

// Apply makes every change that [Plan] reports, however long that takes, whatever VerifyOnly and ManualIndexes say. The
// timeout bounds only the waits for other transactions. It returns a new plan, which may still have drifts.
func Apply(ctx context.Context, db *sql.DB, options ApplyOptions) (Report, error) {
	options.VerifyOnly, options.ManualIndexes = false, false
	r, err := start(ctx, db, options.Options)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	if options.Tool != nil && r.dialect != database.MySQL {
		return Report{}, fmt.Errorf("an outside tool can build indexes only on MySQL, and the database is %s",
			r.dialect)
	}
	if options.Tool != nil && r.onVitess {
		return Report{}, errors.New("an outside tool cannot build indexes on Vitess, which has its own migrations")
	}
	c := r.newConvergence()
	r.hasTool, c.skipIndexes = options.Tool != nil, options.Tool != nil
	report, err := c.convergeManually(ctx)
	if err != nil {
		return report, err
	}

	// Only indexes are left, and the constraints that wait for them.
	for waiting := false; len(report.Changes) > 0; {
		next := report.Changes[0]
		built, err := r.applyIndex(ctx, next, options)
		if err != nil {
			return report, err
		}
		c.deadline = time.Now().Add(r.Timeout)
		if report, err = c.convergeManually(ctx); err != nil {
			return report, err
		}
		if _, missing := report.toBuild(next.What); built && missing {
			return report, fmt.Errorf("the database still lacks %s, although its build reported no error", next.What)
		}
		if !built && !waiting {
			r.Logger.InfoContext(ctx, "waiting for another process to finish building", "pending", next.What)
		}
		waiting = !built
		if waiting {
			pause.For(ctx, buildPoll/4)
		}
	}
	return report, nil
}

// applyIndex builds nothing while another process is building.
func (r *run) applyIndex(ctx context.Context, c Change, options ApplyOptions) (built bool, err error) {
	if c.Building {
		return false, nil
	}
	if options.Tool == nil {
		return r.buildWithRetries(ctx, c)
	}
	return r.withBuildLock(ctx, c, func(conn lockedConn) error { // The lock keeps replicas from building beside the tool.
		report, err := r.planOn(ctx, conn)
		if err != nil {
			return err
		}
		var clauses []string
		for _, other := range report.Changes {
			if other.Table == c.Table && other.clause != "" { // The table is copied once for them all.
				clauses = append(clauses, other.clause)
			}
		}
		if len(clauses) == 0 {
			return nil
		}
		// The tool would kill a session that holds its table.
		if err := database.ExecAll(ctx, conn.Conn, r.server.manners().end...); err != nil {
			return err
		}
		statement := "ALTER TABLE " + r.server.qualified(c.Table) + " " + strings.Join(clauses, ", ")
		r.Logger.InfoContext(ctx, "handing over", "statement", statement, "size", c.size())
		defer conn.keepAlive(ctx)()
		return options.Tool(ctx, statement)
	})
}
