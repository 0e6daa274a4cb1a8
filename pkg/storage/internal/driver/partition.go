package driver

import "context"

// PartitionQueries are those that only a partition of a sharded keyspace has. They are in the MySQL dialect's
// partitions.sql.
type PartitionQueries interface {
	SizeUncollected(ctx context.Context, part int64, limit int32) ([]StagedSize, error)
	LastUncollected(ctx context.Context, part int64) ([]Uncollected, error)
	CountUncollected(ctx context.Context, part int64) (int64, error)
	Collect(ctx context.Context, part int64, ids []int64) error
	DeleteCollected(ctx context.Context, part int64, ids []int64) error

	InsertParcel(ctx context.Context, home, token int64, events []byte) error
	ParcelHomes(ctx context.Context) ([]int64, error)
	OldestParcels(ctx context.Context, home int64) ([]Parcel, error)
	DeleteParcel(ctx context.Context, id, token int64) error

	InsertChange(ctx context.Context, version int64, kind, name string, detail []byte) error
	NextChange(ctx context.Context, afterVersion int64) ([]Change, error)
	DeleteChanges(ctx context.Context, lastVersion int64) error
	CopyKey(ctx context.Context, key Key) error
	CopyErasure(ctx context.Context, erasure Erasure) error

	InsertAnchor(ctx context.Context, id int64) error
	LockAnchor(ctx context.Context) ([]int64, error)
}

// Uncollected is a row of the keyspace's outbox.
type Uncollected struct {
	ID       int64
	ShardKey string
}

// OldestParcels is the most that the query of that name returns.
const OldestParcels = 16

// Parcel is a row of waybill_parcels.
type Parcel struct {
	ID, Home, Token int64
	Events          []byte
}

// Change is a row of waybill_changes.
type Change struct {
	Version    int64
	Kind, Name string
	Detail     []byte
}
