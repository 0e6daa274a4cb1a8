package storage

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Tx is the application's own transaction, on the database that holds Waybill's tables. The store runs statements in
// it, and never commits it, rolls it back, retries it or changes its settings.
type Tx struct {
	tx driver.CallerTx
}

// SQLTx wraps a database/sql transaction.
func SQLTx(tx *sql.Tx) Tx {
	return Tx{driver.CallerTx{SQL: tx}}
}

// PgxTx wraps a pgx transaction.
func PgxTx(tx pgx.Tx) Tx {
	return Tx{driver.CallerTx{Pgx: tx}}
}

// runner runs fn in Waybill's own transaction or in the caller's.
type runner func(ctx context.Context, fn func(*tx) error) error

// joining returns a runner for the caller's transaction.
func (s *Store) joining(caller Tx) runner {
	return func(ctx context.Context, fn func(*tx) error) error { return s.join(ctx, caller, fn) }
}

// join runs fn in the caller's transaction.
func (s *Store) join(ctx context.Context, caller Tx, fn func(*tx) error) error {
	return s.joinBlind(ctx, caller, func(t *tx) error {
		if err := t.TakeWriteLock(ctx); err != nil {
			return err
		}
		return withClock(fn)(t)
	})
}

// joinBlind is join for an fn that reads nothing, not even the time.
func (s *Store) joinBlind(ctx context.Context, caller Tx, fn func(*tx) error) (err error) {
	if caller.tx.SQL == nil && caller.tx.Pgx == nil {
		return errorf(ErrInvalid, "the transaction is nil")
	}
	t := &tx{ctx: ctx, store: s, joined: true}
	if t.Queries, err = s.driver.Join(caller.tx); err == nil {
		err = fn(t)
	}
	switch {
	case err == nil:
		s.count(t.news)
		return nil
	case database.Classify(err) == database.Contended:
		return fmt.Errorf("the transaction lost to another; roll it back and run it again "+
			"(on PostgreSQL at READ COMMITTED, on SQLite with BEGIN IMMEDIATE): %w", err)
	}
	return explain(ctx, err)
}
