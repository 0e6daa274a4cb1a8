package storage

import (
	"context"

	"github.com/waybillhq/waybill/internal/base/testclock"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// aheadDriver is for package waybilltest. It adds a test's clock to the two queries that read the database's.
type aheadDriver struct {
	driver.Driver
	clock *testclock.Clock
}

func (d aheadDriver) Conn(ctx context.Context, access driver.Access, pace driver.Pace) (*driver.Conn, error) {
	conn, err := d.Driver.Conn(ctx, access, pace)
	if err == nil {
		conn.Queries = aheadQueries{conn.Queries, d.clock}
	}
	return conn, err
}

func (d aheadDriver) Join(tx driver.CallerTx) (driver.Queries, error) {
	queries, err := d.Driver.Join(tx)
	return aheadQueries{queries, d.clock}, err
}

type aheadQueries struct {
	driver.Queries
	clock *testclock.Clock
}

func (q aheadQueries) Now(ctx context.Context) (int64, error) {
	now, err := q.Queries.Now(ctx)
	return now + q.clock.Ahead().Microseconds(), err
}

func (q aheadQueries) PollWork(ctx context.Context) ([]driver.Work, error) {
	work, err := q.Queries.PollWork(ctx)
	for i := range work {
		work[i].TakenAt += q.clock.Ahead().Microseconds()
	}
	return work, err
}
