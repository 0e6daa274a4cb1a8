package waybill

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/pkg/schema"
)

// indexes brings a client's schema up to date, and then keeps track of the indexes that it still lacks.
type indexes struct {
	db *database.DB

	// url is empty for the application's own pool.
	url string

	options schema.Options
	version int64
	status  atomic.Pointer[schema.BuildStatus]

	// application does the same for the application's own tables, if it has given any.
	application *indexes
}

// ensureSchema brings Waybill's tables up to date, and then the application's, both before the deadline.
func (c *Client) ensureSchema(ctx context.Context, asGiven schema.Options, deadline time.Time) error {
	timeLeft := func() time.Duration { return max(time.Until(deadline).Round(100*time.Millisecond), time.Millisecond) }
	c.options.Schema.Tables, c.options.Schema.Timeout = nil, timeLeft()
	if err := c.indexes.ensure(ctx, c.options.Schema); err != nil || asGiven.Tables == nil {
		return err
	}
	asGiven.Timeout = timeLeft()
	c.indexes.application = &indexes{db: c.db, url: c.indexes.url}
	return c.indexes.application.ensure(ctx, asGiven)
}

func (x *indexes) ensure(ctx context.Context, options schema.Options) error {
	x.options = options
	report, err := schema.EnsureSchema(ctx, x.db.SQL, options)
	if options.Tables == nil {
		x.version, x.db.Unfenced = report.DatabaseVersion, report.Fence == fence.NotRaised
	}
	x.status.Store(&schema.BuildStatus{Missing: report.MissingIndexes})
	return err
}

func (x *indexes) missing() []schema.Index {
	return x.status.Load().Missing
}

// build is a step of Run. Once nothing is missing, it only waits for the end.
func (x *indexes) build(ctx context.Context) error {
	if len(x.missing()) == 0 {
		<-ctx.Done()
		return nil
	}
	pool := x.db.SQL
	if x.url != "" && x.options.URL == "" && !x.options.VerifyOnly { // A build holds a connection for as long as it takes.
		own, err := database.Open(ctx, x.url, database.SchemaConnections)
		if err != nil {
			return err
		}
		defer own.Close()
		pool = own.SQL
	}
	return schema.BuildIndexes(ctx, pool, x.options, func(status schema.BuildStatus) { x.status.Store(&status) })
}

// refresh is for a client that does not call Run.
func (x *indexes) refresh(ctx context.Context) error {
	status := *x.status.Load()
	if len(status.Missing) == 0 {
		return nil
	}
	report, err := schema.Plan(ctx, x.db.SQL, x.options)
	if err != nil {
		return err
	}
	status.Missing = report.MissingIndexes
	x.status.Store(&status)
	return nil
}
