// Package multirow holds the INSERT statements of many rows for MySQL and SQLite, which sqlc cannot generate.
// adaptgen derives them from PostgreSQL's, and this file has those that need more than to be run.
package multirow

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Inserter supplies those statements to an adapter.
type Inserter struct {
	Exec func(ctx context.Context, query string, args ...any) (sql.Result, error)
	Find func(ctx context.Context, publicIDs [][]byte) ([]driver.EventHead, error)

	// OnTakenKey is how the dialect turns an INSERT into an update, in a table whose only unique key is the primary one.
	OnTakenKey string
}

// InsertEvents implements driver.Queries.
//
// It lets the statement fail on a taken id, and then goes row by row. INSERT IGNORE would hide real errors, and the
// row count of ON DUPLICATE KEY UPDATE depends on the connection's clientFoundRows.
func (in Inserter) InsertEvents(ctx context.Context, events []driver.Event) ([]driver.EventHead, error) {
	statement, args := statementOfInsertEvents(events)
	result, err := in.Exec(ctx, statement, args...)
	switch {
	case database.Classify(err) == database.Violation:
		return in.insertSingly(ctx, events)
	case err != nil:
		return nil, err
	case len(events) > 1:
		return in.Find(ctx, slicex.Map(events, func(e driver.Event) []byte { return e.PublicID }))
	}
	if rows, err := result.RowsAffected(); err != nil || rows == 0 { // A trigger skipped it, so the last id is another row's.
		return nil, err
	}
	id, err := result.LastInsertId()
	e := events[0]
	head := driver.EventHead{
		ID: id, PublicID: e.PublicID, Position: e.Position, Type: e.Type, Tenant: e.Tenant, Subject: e.Subject,
	}
	return []driver.EventHead{head}, err
}

func (in Inserter) insertSingly(ctx context.Context, events []driver.Event) ([]driver.EventHead, error) {
	if len(events) == 1 {
		return nil, nil // This is the one whose id is taken.
	}
	var inserted []driver.EventHead
	for i := range events {
		head, err := in.InsertEvents(ctx, events[i:i+1])
		if err != nil {
			return nil, err
		}
		inserted = append(inserted, head...)
	}
	return inserted, nil
}

// JoinSubjects implements driver.Queries.
func (in Inserter) JoinSubjects(ctx context.Context, subjects []driver.Subject) error {
	statement, args := statementOfJoinSubjects(subjects)
	_, err := in.Exec(ctx, statement+" "+in.OnTakenKey+" joins = joins + 1", args...)
	return err
}

// EnsureJobKeys implements driver.Queries.
func (in Inserter) EnsureJobKeys(ctx context.Context, keys []driver.JobKey) error {
	statement, args := statementOfEnsureJobKeys(keys)
	_, err := in.Exec(ctx, statement+" "+in.OnTakenKey+" delivery_id = delivery_id", args...)
	return err
}

// Run implements driver.Queries.
func (in Inserter) Run(ctx context.Context, statement staged.Statement) error {
	_, err := in.Exec(ctx, statement.SQL, statement.Args...)
	return err
}

// values needs at least one row.
func values(into string, rows [][]any) (statement string, args []any) {
	tuple := "(?" + strings.Repeat(",?", len(rows[0])-1) + ")"
	return "INSERT INTO " + into + " VALUES " + tuple + strings.Repeat(","+tuple, len(rows)-1), slices.Concat(rows...)
}
