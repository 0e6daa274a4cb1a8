package mysql

import (
	"context"
	"database/sql"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/mysql/gen"
)

// rewritten changes the text of each statement, before any value is in it.
type rewritten struct {
	db      gen.DBTX
	rewrite func(statement string) string
}

func (r rewritten) ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error) {
	return r.db.ExecContext(ctx, r.rewrite(statement), args...)
}

func (r rewritten) QueryContext(ctx context.Context, query string, args ...any) (gen.Rows, error) {
	return r.db.QueryContext(ctx, r.rewrite(query), args...)
}

func (r rewritten) QueryRowContext(ctx context.Context, query string, args ...any) gen.Row {
	return r.db.QueryRowContext(ctx, r.rewrite(query), args...)
}

// partitionAdapter implements driver.PartitionQueries.
type partitionAdapter struct {
	vitessAdapter
}

func (a partitionAdapter) SizeUncollected(ctx context.Context, part int64, limit int32) ([]driver.StagedSize, error) {
	rows, err := a.Queries.SizeUncollected(ctx, part, limit)
	return slicex.Map(rows, func(row *gen.SizeUncollectedRow) driver.StagedSize {
		return driver.StagedSize{ID: row.ID, Size: row.Size}
	}), err
}

func (a partitionAdapter) LastUncollected(ctx context.Context, part int64) ([]driver.Uncollected, error) {
	rows, err := a.Queries.LastUncollected(ctx, part)
	return slicex.Map(rows, func(row *gen.LastUncollectedRow) driver.Uncollected { return driver.Uncollected(*row) }), err
}

func (a partitionAdapter) OldestParcels(ctx context.Context, home int64) ([]driver.Parcel, error) {
	rows, err := streamed(ctx, a.vitessAdapter, func() ([]*gen.WaybillParcel, error) {
		return a.Queries.OldestParcels(ctx, home)
	})
	return slicex.Map(rows, func(row *gen.WaybillParcel) driver.Parcel { return driver.Parcel(*row) }), err
}

func (a partitionAdapter) NextChange(ctx context.Context, afterVersion int64) ([]driver.Change, error) {
	rows, err := a.Queries.NextChange(ctx, afterVersion)
	return slicex.Map(rows, func(row *gen.WaybillChange) driver.Change { return driver.Change(*row) }), err
}

func (a partitionAdapter) CopyKey(ctx context.Context, key driver.Key) error {
	return a.Queries.CopyKey(ctx, gen.CopyKeyParams(key))
}

func (a partitionAdapter) CopyErasure(ctx context.Context, erasure driver.Erasure) error {
	return a.Queries.CopyErasure(ctx, gen.CopyErasureParams(erasure))
}
