package storage

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/base/testclock"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/telemetry/activity"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/groupcommit"
	"github.com/waybillhq/waybill/pkg/storage/internal/mysql"
	"github.com/waybillhq/waybill/pkg/storage/internal/postgres"
	"github.com/waybillhq/waybill/pkg/storage/internal/sqlite"
	"github.com/waybillhq/waybill/pkg/storage/internal/wakeup"
)

// Store is Waybill's tables in one database. It is safe for concurrent use, also by many processes.
type Store struct {
	*shared
	view
	// key is what [Store.As] was given. It is whom the audit log names. A pointer keeps Store comparable.
	key *Key
}

// shared is what all views of a store have in common.
type shared struct {
	db         *database.DB
	namespace  database.Namespace
	driver     driver.Driver
	keys       secret.Ring
	maxPayload int64
	writer     staged.Writer
	log        *slog.Logger
	clock      *testclock.Clock
	wakeups    *wakeup.Hub
	activity   *activity.Recorder
	tracer     tracing.Tracer

	accepts      *groupcommit.Groups[groupKey, *acceptance]
	emits        *groupcommit.Groups[groupKey, []staged.Row]
	inboxLookups *groupcommit.Groups[groupKey, **Inbox]
	keyLookups   *groupcommit.Groups[groupKey, *keyLookup]
	keyTouches   *groupcommit.Groups[groupKey, int64]

	version, joinedVersion versionCheck

	relay     *relay
	bookmarks bookmarks
	turns     turns
	prober    prober

	payloadForm payloadForm
	catalogues  catalogueCache
	throttle    *throttle
	archive     Archive

	// archiveIsDown is true from a failed upload until the next that works.
	archiveIsDown atomic.Bool

	tenantBrokers bool
	tenantLimits  TenantLimits

	// previews has the tenants that have one under way.
	previews sync.Map

	// nextPromotion is when a claim should promote even if it finds plenty.
	nextPromotion atomic.Pointer[time.Time]

	// oldURLsErased is true once this process has seen no tombstone that has a URL.
	oldURLsErased atomic.Bool

	// keyspace is set if this is a whole sharded keyspace, and member if it is a partition of one.
	keyspace *keyspace
	member   *member
}

// Config is what waybill.Open has found out and checked.
type Config struct {
	DB        *database.DB
	Namespace database.Namespace

	// Partitions are the pools of a sharded keyspace.
	Partitions []*database.DB

	// Keys is empty if the store is not to hold secrets.
	Keys secret.Ring

	MaxPayload, MaxOutboxPayload int64
	Logger                       *slog.Logger
	Tracer                       tracing.Tracer

	// TenantBrokers lets tenants' subscriptions, and keys other than the operator's, send to brokers.
	TenantBrokers bool
	TenantLimits  TenantLimits
	Archive       Archive

	// Clock is nil, except under package waybilltest.
	Clock *testclock.Clock
}

// Upkeep is the part of a store that Waybill's background jobs use. Applications have no way to get one.
type Upkeep struct {
	store *Store
}

// vitessGroupPatience allows for a transaction's statements going one by one from the vtgate, through a tablet, to MySQL.
const vitessGroupPatience = 100 * time.Millisecond

// New is for waybill.Open alone: its Config is made of internal types.
func New(config Config) (*Store, Upkeep) {
	s := &Store{shared: &shared{
		db: config.DB, namespace: config.Namespace, keys: config.Keys, log: config.Logger,
		clock: config.Clock, tracer: config.Tracer,
		tenantBrokers: config.TenantBrokers, tenantLimits: config.TenantLimits, archive: config.Archive,
		throttle: newThrottle(), catalogues: catalogueCache{lookups: groupcommit.New[groupKey, **catalogue](isOutage)},
		maxPayload: cmp.Or(config.MaxPayload, DefaultMaxPayload),
		writer: staged.Writer{
			Dialect: string(config.DB.Dialect), Schema: string(config.Namespace),
			MaxPayload: cmp.Or(config.MaxOutboxPayload, staged.DefaultMaxPayload),
		},
		wakeups: wakeup.NewHub(), activity: activity.NewRecorder(), relay: newRelay(),
		accepts:      groupcommit.New[groupKey, *acceptance](isOutage),
		emits:        groupcommit.New[groupKey, []staged.Row](isOutage),
		inboxLookups: groupcommit.New[groupKey, **Inbox](isOutage),
		keyLookups:   groupcommit.New[groupKey, *keyLookup](isOutage),
		keyTouches:   groupcommit.New[groupKey, int64](isOutage),
	}}
	s.nextPromotion.Store(&time.Time{})
	switch config.DB.Dialect {
	case database.MySQL:
		s.driver = mysql.New(config.DB)
	case database.Postgres:
		s.driver = postgres.New(config.DB, config.Namespace)
	case database.SQLite:
		s.driver = sqlite.New(config.DB)
	}
	if config.DB.Vitess {
		s.accepts.Patience, s.emits.Patience = vitessGroupPatience, vitessGroupPatience
	}
	if config.Clock != nil {
		s.driver = aheadDriver{s.driver, config.Clock}
	}
	if len(config.Partitions) > 0 {
		s.addPartitions(config)
	}
	return s, Upkeep{s}
}

// MaxPayload is the size of the largest payload of a job or a webhook.
func (s *Store) MaxPayload() int64 {
	return s.maxPayload
}

// Ping checks that the database answers and that the tables are there. It writes nothing: see
// [Store.CheckWritable] for that.
func (s *Store) Ping(ctx context.Context) error {
	if s.isSharded() {
		return sharded{s}.inAny(ctx, (*Store).Ping)
	}
	return s.read(ctx, func(t *tx) error {
		_, err := t.GetQueues(t.ctx, []int64{0})
		return err
	})
}

// groupKey is what callers must have in common to share a transaction.
type groupKey struct {
	view
	name string
}

// sharedRead lets callers that ask the same at the same time share one read. It never returns an answer that was read
// before it was called, so it is no cache.
func sharedRead[Answer any](
	ctx context.Context, s *Store, lookups *groupcommit.Groups[groupKey, *Answer], name string,
	read func(*tx) (Answer, error),
) (answer Answer, _ error) {
	readForAll := func(ctx context.Context, askers []*Answer) error {
		found, err := result(ctx, s.read, read)
		for _, asker := range askers {
			*asker = found
		}
		return err
	}
	err := lookups.Do(ctx, groupKey{s.view, name}, &answer, groupcommit.Size{}, readForAll)
	return answer, classify(ctx, err)
}
