// Package outbox records events in the application's own transaction: they exist if and only if it commits.
//
// It is all that an application needs in order to emit. It links no SQLite and no HTTP server, opens no connection, and
// needs no right but INSERT on waybill_outbox. Another process, such as waybill serve, creates that table and reads it.
//
// An emit is a plain INSERT that reads nothing, so it never waits for Waybill or for another emitter.
package outbox

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/staged"
)

// Event is something that happened. Only its type is required.
type Event struct {
	// Type is what consumers and subscriptions select events by, such as "invoice.paid".
	Type string

	// Payload is any bytes. Nil means {}.
	Payload []byte

	// ContentType is application/json by default if the payload is JSON.
	ContentType string

	// Tenant names the customer whose event it is.
	Tenant string

	// Subject names what the event is about, such as "invoices/42".
	Subject string

	// Key makes repeats harmless for as long as the first event is retained. A repeat within the tenant gets the
	// first event's id, and makes no second event.
	Key string

	// KeyPerSource makes the key unique only within Source, as a CloudEvent's id is.
	KeyPerSource bool

	// Source names where it happened, and Actor who did it.
	Source string
	Actor  string

	// OccurredAt is when it happened. It is kept to the microsecond.
	OccurredAt time.Time

	// Metadata is a JSON object, for such things as an API version, previous values or trace context.
	Metadata json.RawMessage

	// ShardKey puts the event on the shard of the transaction's other rows, in a sharded Vitess keyspace. It is their
	// sharding key, of up to 255 bytes, with a number in decimal. Without [Options.Sharded] it is ignored.
	ShardKey string
}

// Dialect is a kind of database.
type Dialect string

// The dialects.
const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// The kinds of error for events that are refused before any SQL runs. They are the same as package waybill's.
var (
	// ErrInvalid is an event that breaks a rule or a limit.
	ErrInvalid = check.ErrInvalid

	// ErrTooLarge is a payload over the limit. It is also an ErrInvalid.
	ErrTooLarge = check.ErrTooLarge
)

// Options are the settings of an [Emitter].
type Options struct {
	// Dialect is required, since finding it out would mean running a query in the caller's transaction.
	Dialect Dialect

	// Schema is the PostgreSQL schema or MySQL database of waybill_outbox, if the connection's default is another.
	Schema string

	// MaxPayload is the largest payload in bytes, up to 256 MiB. The default is 1 MiB.
	MaxPayload int64

	// Sharded must be true for a sharded Vitess keyspace, and for nothing else. Each event then needs a ShardKey.
	Sharded bool
}

// Emitter writes events. It holds no connection, and is safe for concurrent use.
type Emitter struct {
	writer staged.Writer
}

// New returns an emitter.
func New(options Options) (*Emitter, error) {
	if d := options.Dialect; d != MySQL && d != Postgres && d != SQLite {
		return nil, check.Errorf(ErrInvalid, "the dialect %q is not %s, %s or %s", d, MySQL, Postgres, SQLite)
	}
	if options.Sharded && options.Dialect != MySQL {
		return nil, check.Errorf(ErrInvalid, "Sharded is only for Vitess, whose dialect is %s", MySQL)
	}
	if err := check.PayloadLimit(options.MaxPayload); err != nil {
		return nil, err
	}
	return &Emitter{staged.Writer{
		Dialect: string(options.Dialect), Schema: options.Schema, Sharded: options.Sharded,
		MaxPayload: cmp.Or(options.MaxPayload, staged.DefaultMaxPayload),
	}}, nil
}

// SQLTx is a *sql.Tx, or anything that stands for one, such as GORM's tx.Statement.ConnPool or sqlc's DBTX.
type SQLTx interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// PgxTx is a pgx.Tx, or anything that stands for one.
type PgxTx interface {
	Exec(ctx context.Context, query string, args ...any) (pgconn.CommandTag, error)
}

// Emit records up to 1,000 events in order, and returns their ids. After an [ErrInvalid] nothing was written and the
// transaction is still usable. After any other error, roll it back.
func (e *Emitter) Emit(ctx context.Context, tx SQLTx, events ...Event) ([]ID, error) {
	return e.emit(ctx, events, func(s staged.Statement) error {
		_, err := tx.ExecContext(ctx, s.SQL, s.Args...)
		return err
	})
}

// EmitPgx is Emit for pgx.
func (e *Emitter) EmitPgx(ctx context.Context, tx PgxTx, events ...Event) ([]ID, error) {
	return e.emit(ctx, events, func(s staged.Statement) error {
		_, err := tx.Exec(ctx, s.SQL, s.Args...)
		return err
	})
}

func (e *Emitter) emit(ctx context.Context, events []Event, exec func(staged.Statement) error) ([]ID, error) {
	rows, err := e.writer.Prepare(ctx, slicex.Map(events, func(e Event) staged.Event { return staged.Event(e) }))
	if err != nil {
		return nil, err
	}
	for _, statement := range e.writer.Statements(rows) {
		if err := exec(statement); err != nil {
			return nil, fmt.Errorf("insert into waybill_outbox: %w", err)
		}
	}
	return slicex.Map(rows, func(row staged.Row) ID { return row.ID }), nil
}
