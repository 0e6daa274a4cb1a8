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

// joining returns a runner for the caller's transaction.
func (s *Store) joining(caller Tx) runner {
	return func(ctx context.Context, fn func(*tx) error) error { return s.joinForWrite(ctx, caller, withClock(fn)) }
}

// joinForWrite runs an fn that reads the clock itself in the caller's transaction.
func (s *Store) joinForWrite(ctx context.Context, caller Tx, fn func(*tx) error) error {
	return s.joinForInsert(ctx, caller, func(t *tx) error {
		if err := t.TakeWriteLock(ctx); err != nil {
			return err
		}
		return fn(t)
	})
}

// joinForInsert runs an fn that reads nothing, not even the time, in the caller's transaction.
func (s *Store) joinForInsert(ctx context.Context, caller Tx, fn func(*tx) error) error {
	if caller.tx.SQL == nil && caller.tx.Pgx == nil {
		return errorf(ErrInvalid, "the transaction is nil")
	}
	if s.member != nil && caller.tx.SQL != nil {
		if err := database.CheckSingleShard(ctx, caller.tx.SQL); err != nil {
			return classify(ctx, err)
		}
	}
	queries, err := s.driver.Join(caller.tx)
	if err != nil {
		return err
	}
	t := &tx{Queries: queries, ctx: ctx, store: s, joined: true}
	switch err := fn(t); {
	case database.IsSecondShard(err):
		return errorf(ErrConflict,
			"the transaction has been rolled back, since this is on another shard than its other rows: %w", err)
	case database.Classify(err) == database.Contended:
		return fmt.Errorf("the transaction lost to another; roll it back and run it again "+
			"(on PostgreSQL at READ COMMITTED, on SQLite with BEGIN IMMEDIATE): %w", err)
	case err != nil:
		return classify(ctx, err)
	}
	s.activity.Add(t.counts) // The store never hears whether the caller commits.
	return nil
}
