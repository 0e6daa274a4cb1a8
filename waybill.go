// Package waybill is a webhook inbox, job queue, transactional outbox and webhook sender that lives in the MySQL,
// PostgreSQL or SQLite database that an application already has.
//
// [Open] connects and brings the tables up to date. Events come in through [Client.IngestHandler] or Enqueue, and go
// out through [Client.Work] or Claim. Outbox events come in through Emit, package outbox or [Client.Track], and go
// out through [Client.Consume], ClaimEvents or CreateSubscription. [Client.Run] sends to the queues that have a URL, and
// removes what is past its retention.
//
// The methods that read and change state are those of the embedded [storage.Store].
package waybill

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/testclock"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/reaper"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/sender"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/internal/track"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Options are the settings of a [Client]. The zero value is ready to use.
type Options struct {
	// SecretKey encrypts the secrets of sources and subscriptions: 32 bytes in base64. Only webhooks need it, unless
	// payloads are encrypted too: see SetEncryption.
	SecretKey string

	// ExtraSecretKeys only decrypt. They are for changing the key: see Rekey.
	ExtraSecretKeys []string

	// Sender is how Run sends webhooks.
	Sender SenderOptions

	// Schema says where the tables are, and whether Open may change them. With its Tables, Open and Run look after the
	// application's own tables as they do after Waybill's.
	Schema SchemaOptions

	// Retention is what Run and Reap go by.
	Retention Retention

	// Archive, if it is set, gets all that the reaper removes, before it does so. See package archive.
	Archive Archive
	// TenantLimits are for each tenant that has none of its own. Give every process the same.
	TenantLimits TenantLimits

	// DisableRelay leaves relaying out of Run. A consumer's claim and a read of events still relay what they need.
	DisableRelay bool

	// DisableScheduler leaves the ticks of schedules to another process's Run.
	DisableScheduler bool

	// DisableReaper leaves retention out of Run, for when something else calls Reap.
	DisableReaper bool

	// MaxPayload is the largest body or job payload in bytes, up to 256 MiB. The default is 25 MiB.
	MaxPayload int64

	// MaxOutboxPayload is the same for outbox events. The default is 1 MiB.
	MaxOutboxPayload int64

	// MaxConnections is the size of the pool that Open makes for a URL. The default is 16.
	// On a sharded keyspace, each partition has such a pool.
	MaxConnections int

	// BeforeLogin is called for each new connection to a URL's server, that of Schema.URL too, and may change its
	// user and password. Use it for a password that rotates, or an IAM token. It has 5 seconds, and is called from
	// many goroutines.
	BeforeLogin func(ctx context.Context, login *Login) error

	// Logger is slog.Default() by default.
	Logger *slog.Logger

	// TracerProvider, such as otel.GetTracerProvider(), gets spans for accepting and relaying each event, and for each
	// attempt. Without it there are none, and trace context is only passed on.
	TracerProvider trace.TracerProvider
}

// Login is what a new connection is about to log in with.
type Login struct {
	// Address is HOST:PORT, or the path of a MySQL socket. To change it or Database has no effect.
	Address, Database string

	User, Password string
}

// withLogin returns a context in which every pool that is opened calls BeforeLogin.
func (o *Options) withLogin(ctx context.Context) context.Context {
	if o.BeforeLogin == nil {
		return ctx
	}
	return database.WithLogin(ctx, func(ctx context.Context, login *database.Login) error {
		return o.BeforeLogin(ctx, (*Login)(login))
	})
}

// Client is Waybill on one database. It is safe for concurrent use.
type Client struct {
	*storage.Store

	options   *Options // With their defaults.
	db        *database.DB
	namespace database.Namespace
	upkeep    storage.Upkeep
	reapers   *reaper.Group
	sender    *sender.Sender
	indexes   *indexes
	tracked   *track.Monitor
	log       *slog.Logger
}

// Database is what [Open] takes: a URL, or a pool that stays the application's.
//
// A URL is sqlite:PATH, postgres://..., postgresql://..., mysql://... or a go-sql-driver DSN.
type Database interface {
	string | *sql.DB | *pgxpool.Pool
}

// Open connects to a database, and adds whatever it lacks of Waybill's tables. It starts nothing in the background.
// An index that a large table lacks is left to Run. If the database cannot be reached, the error is an
// [ErrUnavailable].
func Open[D Database](ctx context.Context, db D, options Options) (*Client, error) {
	keys, err := options.check()
	if err != nil {
		return nil, err
	}
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.Schema.Logger = cmp.Or(options.Schema.Logger, options.Logger)
	ctx = options.withLogin(ctx)

	c, err := open(ctx, db, options, keys)
	if url, isURL := any(db).(string); isURL && options.Schema.Partitions > 0 && database.Classify(err).Transient() {
		return openDuringOutage(ctx, url, options, keys, err)
	}
	return c, err
}

func open[D Database](ctx context.Context, db D, options Options, keys secret.Ring) (_ *Client, err error) {
	// The schema's timeout is for all of this, connecting included.
	deadline := time.Now().Add(cmp.Or(options.Schema.Timeout, schema.DefaultTimeout))
	connecting, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	c := &Client{options: &options, log: options.Logger}
	var url string
	switch db := any(db).(type) {
	case string:
		url = db
		c.db, err = database.Open(connecting, db, cmp.Or(options.MaxConnections, database.DefaultConnections))
	case *sql.DB:
		c.db, err = database.Borrow(connecting, db)
	case *pgxpool.Pool:
		c.db, err = database.BorrowPgx(connecting, db)
	}
	if database.Classify(err).Transient() {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if err != nil {
		return nil, err
	}
	c.indexes = &indexes{db: c.db, url: url}
	asGiven := options.Schema
	partitions, err := c.openPartitions(connecting)
	if err != nil {
		return nil, errors.Join(err, c.db.Close())
	}
	if err := c.assemble(connecting, keys, partitions); err != nil {
		return nil, errors.Join(err, c.db.Close())
	}
	if err := c.ensureSchema(ctx, asGiven, deadline); err != nil {
		return nil, errors.Join(err, c.db.Close())
	}
	return c, nil
}

// check returns the secret keys, parsed.
func (o Options) check() (secret.Ring, error) {
	switch err := cmp.Or(check.PayloadLimit(o.MaxPayload), check.PayloadLimit(o.MaxOutboxPayload), o.TenantLimits.Validate()); {
	case err != nil:
		return nil, err
	case o.MaxConnections < 0 || o.Schema.Timeout < 0:
		return nil, fmt.Errorf("%w: MaxConnections and Schema.Timeout must not be negative", ErrInvalid)
	case o.SecretKey != "":
		return secret.ParseRing(append([]string{o.SecretKey}, o.ExtraSecretKeys...))
	case len(o.ExtraSecretKeys) > 0:
		return nil, fmt.Errorf("%w: ExtraSecretKeys need a SecretKey", ErrInvalid)
	}
	return nil, nil
}

// assemble makes the store and the background jobs, and starts nothing.
func (c *Client) assemble(ctx context.Context, keys secret.Ring, partitions []*database.DB) (err error) {
	if c.namespace, err = database.FindNamespace(ctx, c.db.SQL, c.db.Dialect, c.options.Schema.Name); err != nil {
		return err
	}
	c.options.Schema.Name = string(c.namespace)
	c.tracked = track.NewMonitor(c.db, c.namespace)
	clock := testclock.In(ctx)
	if clock != nil {
		clock.CatchUp = c.catchUp
	}
	c.Store, c.upkeep = storage.New(storage.Config{
		DB: c.db, Namespace: c.namespace, Partitions: partitions,
		Keys: keys, Logger: c.log, Tracer: tracing.New(c.options.TracerProvider), Clock: clock,
		MaxPayload: c.options.MaxPayload, MaxOutboxPayload: c.options.MaxOutboxPayload,
		TenantBrokers: c.options.Sender.TenantBrokers, TenantLimits: c.options.TenantLimits, Archive: c.options.Archive,
	})
	if c.reapers, err = reaper.NewGroup(c.upkeep, c.options.Retention, c.indexes.missing, c.log); err != nil {
		return err
	}
	c.sender, err = sender.New(c.upkeep, sender.Options(c.options.Sender), c.log)
	return err
}

// Close closes the pool that Open made for a URL. It leaves the application's own pool open. Call it after Work and
// Run have returned.
func (c *Client) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = c.upkeep.RecordActivity(ctx) // Only the charts would miss it.
	c.sender.Close()
	return c.db.Close()
}
