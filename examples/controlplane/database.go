package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/examples/controlplane/gen/mysql"
	"github.com/waybillhq/waybill/examples/controlplane/gen/postgres"
	"github.com/waybillhq/waybill/examples/controlplane/gen/sqlite"
)

// queries is what sqlc makes of queries.sql. A service with one dialect would use sqlc's type as it is.
type queries interface {
	AddPreview(ctx context.Context, pullRequest, commitSha string) error
	MarkReady(ctx context.Context, pullRequest, commitSha string) (int64, error)
	RemovePreview(ctx context.Context, pullRequest string) (int64, error)
	ListReady(ctx context.Context) ([]string, error)
}

// Package waybill has registered these drivers.
var queriesOfDriver = map[string]func(*sql.Tx) queries{
	"sqlite": func(tx *sql.Tx) queries { return sqlite.New(tx) },
	"pgx":    func(tx *sql.Tx) queries { return postgres.New(tx) },
	"mysql":  func(tx *sql.Tx) queries { return mysql.New(tx) },
}

type database struct {
	*sql.DB
	queriesIn func(*sql.Tx) queries
}

func openDatabase(driver, dsn string) (database, error) {
	queriesIn, isKnown := queriesOfDriver[driver]
	if !isKnown {
		return database{}, fmt.Errorf("the driver %q is not sqlite, pgx or mysql", driver)
	}
	db, err := sql.Open(driver, dsn)
	return database{db, queriesIn}, err
}

// transact commits what fn does through the service's queries and through Waybill, or none of it.
func (db database) transact(ctx context.Context, fn func(queries, waybill.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After a commit it does nothing.
	if err := fn(db.queriesIn(tx), waybill.SQLTx(tx)); err != nil {
		return err
	}
	return tx.Commit()
}
