package waybill

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema"
)

// indexes brings a client's schema up to date, and then keeps track of the indexes that it still lacks.
type indexes struct {
	db *database.DB

	// url is empty for the application's own pool.
	url, schemaURL string

	options schema.Options
	version int64
	status  atomic.Pointer[schema.BuildStatus]
}

func (x *indexes) ensure(ctx context.Context, options schema.Options) error {
	x.options = options
	var report schema.Report
	var err error
	if x.schemaURL == "" || options.VerifyOnly {
		report, err = schema.EnsureSchema(ctx, x.db.SQL, options)
	} else {
		report, err = x.ensureElsewhere(ctx)
	}
	x.version = report.DatabaseVersion
	x.status.Store(&schema.BuildStatus{Missing: report.MissingIndexes})
	return err
}

// ensureElsewhere connects to the schema's URL only if there is something to change, so an ordinary start does not
// depend on it.
func (x *indexes) ensureElsewhere(ctx context.Context) (schema.Report, error) {
	deadline := time.Now().Add(x.options.Timeout)
	bounded, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	report, err := schema.Plan(bounded, x.db.SQL, x.options)
	if err != nil {
		return report, err
	}
	isDue := func(c schema.Change) bool { return c.Class != schema.LargeIndex }
	if !slices.ContainsFunc(report.Changes, isDue) {
		return schema.EnsureSchema(ctx, x.db.SQL, x.options) // For its warnings.
	}
	err = x.withPool(bounded, func(db *sql.DB) error {
		options := x.options
		options.Timeout = max(time.Until(deadline).Round(time.Millisecond), time.Millisecond)
		_, err := schema.EnsureSchema(ctx, db, options)
		return err
	})
	if err == nil {
		report, err = schema.Plan(ctx, x.db.SQL, x.options)
	}
	if err == nil && slices.ContainsFunc(report.Changes, func(c schema.Change) bool { return c.Class == schema.Required }) {
		err = fmt.Errorf("the schema was changed through its own URL, and the database still lacks %s; "+
			"make both URLs lead to one database, and grant this role its rights on the tables", report.Changes[0].What)
	}
	return report, err
}

// withPool opens a pool for schema changes if it has a URL, since a build holds a connection for as long as it takes.
func (x *indexes) withPool(ctx context.Context, use func(*sql.DB) error) error {
	url := cmp.Or(x.schemaURL, x.url)
	if url == "" {
		return use(x.db.SQL)
	}
	db, err := database.Open(ctx, url, database.SchemaConnections)
	if err != nil {
		return unavailableIfTransient(err)
	}
	defer db.Close()
	return use(db.SQL)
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
	build := func(db *sql.DB) error {
		return schema.BuildIndexes(ctx, db, x.options, func(status schema.BuildStatus) { x.status.Store(&status) })
	}
	if x.options.VerifyOnly {
		return build(x.db.SQL) // It only watches.
	}
	return x.withPool(ctx, build)
}

// refresh is for a client that does not call Run.
func (x *indexes) refresh(ctx context.Context) error {
	status := *x.status.Load()
	if len(status.Missing) == 0 {
		return nil
	}
	report, err := schema.Plan(ctx, x.db.SQL, x.options)
	if status.Missing = report.MissingIndexes; err == nil {
		x.status.Store(&status)
	}
	return err
}
