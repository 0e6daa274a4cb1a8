package mysql

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/mysql/gen"
)

// vitessAdapter runs the same queries through a vtgate.
type vitessAdapter struct {
	adapter

	// unlimited is for the statements that can change over 10,000 rows.
	unlimited *gen.Queries

	// isCallers is true of the application's transaction, whose settings are not Waybill's to change.
	isCallers bool

	// hasStreamed is set before the session is changed, since a failure can keep that from being undone.
	hasStreamed *bool
}

// Now must reach MySQL. A vtgate answers a query that names no table from its own clock, and each has another.
func (a vitessAdapter) Now(ctx context.Context) (int64, error) {
	return a.NowFromTable(ctx)
}

// streamed is for the queries that can give over 10,000 rows or 16 MiB, which a tablet refuses unless it may stream them.
func streamed[Row any](ctx context.Context, a vitessAdapter, query func() ([]Row, error)) ([]Row, error) {
	if a.isCallers {
		return query()
	}
	*a.hasStreamed = true
	if _, err := a.Exec(ctx, "SET @@workload = 'olap'"); err != nil {
		return nil, err
	}
	rows, queryErr := query()
	_, err := a.Exec(ctx, "SET @@workload = 'oltp'")
	return rows, cmp.Or(queryErr, err)
}

func (a vitessAdapter) ListStaged(ctx context.Context, limit int32) ([]int64, error) {
	return streamed(ctx, a, func() ([]int64, error) { return a.adapter.ListStaged(ctx, limit) })
}

func (a vitessAdapter) RoutesOfTenants(ctx context.Context, tenants []string) ([]driver.Route, error) {
	return streamed(ctx, a, func() ([]driver.Route, error) { return a.adapter.RoutesOfTenants(ctx, tenants) })
}

func (a vitessAdapter) TenantQueueIDs(ctx context.Context, tenant string) ([]int64, error) {
	return streamed(ctx, a, func() ([]int64, error) { return a.adapter.TenantQueueIDs(ctx, tenant) })
}

func (a vitessAdapter) TenantsWithRates(ctx context.Context) ([]driver.Tenant, error) {
	return streamed(ctx, a, func() ([]driver.Tenant, error) { return a.adapter.TenantsWithRates(ctx) })
}

func (a vitessAdapter) DeliveriesOfEvents(ctx context.Context, eventIDs []int64) ([]driver.Delivery, error) {
	return streamed(ctx, a, func() ([]driver.Delivery, error) { return a.adapter.DeliveriesOfEvents(ctx, eventIDs) })
}

func (a vitessAdapter) AttemptsOfDeliveries(ctx context.Context, deliveryIDs []int64) ([]int64, error) {
	return streamed(ctx, a, func() ([]int64, error) { return a.adapter.AttemptsOfDeliveries(ctx, deliveryIDs) })
}

func (a vitessAdapter) GetEvents(ctx context.Context, ids []int64) ([]driver.Event, error) {
	return streamed(ctx, a, func() ([]driver.Event, error) { return a.adapter.GetEvents(ctx, ids) })
}

// withoutRowLimit gives an UPDATE or a DELETE a limit that it cannot reach. A tablet would otherwise set one, and fail there.
type withoutRowLimit struct {
	gen.DBTX
}

func (db withoutRowLimit) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	return db.DBTX.ExecContext(ctx, statement+"LIMIT 9223372036854775807", args...)
}

func (a vitessAdapter) DeleteExpiredSessions(ctx context.Context, cutoff int64) (int64, error) {
	return a.unlimited.DeleteExpiredSessions(ctx, cutoff)
}

func (a vitessAdapter) DeleteExpiredForms(ctx context.Context, cutoff int64) (int64, error) {
	return a.unlimited.DeleteExpiredForms(ctx, cutoff)
}

func (a vitessAdapter) DeleteTenantSessions(ctx context.Context, tenant string) (int64, error) {
	return a.unlimited.DeleteTenantSessions(ctx, tenant)
}

func (a vitessAdapter) EraseRevokedKeys(ctx context.Context, tenant *string) error {
	return a.unlimited.EraseRevokedKeys(ctx, tenant)
}
