package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"
)

// Options are the settings of this package's functions. The zero value is ready to use.
type Options struct {
	// Tables, if it is set, defines the application's own tables, and the call then concerns those and not Waybill's.
	// It has a folder of .sql files for each dialect in use, named mysql, postgres or sqlite, which may be within other
	// folders, as after go:embed. Given to waybill.Open, it adds the application's tables to Waybill's.
	Tables fs.FS

	// Name is the PostgreSQL schema for the tables, which is created if it is missing. By default they go where the
	// connection's search_path puts them. On MySQL and SQLite it must be empty.
	Name string

	// Partitions must be set for a sharded Vitess keyspace, and for nothing else. It is a power of two, up to 256, and can
	// never be changed. The keyspace can have at most so many shards.
	Partitions int

	// URL leads to the same database, and is opened only to change it. Behind a pooler in transaction mode, make it a
	// direct one. It can also be that of a role with more rights.
	URL string

	// VerifyOnly changes nothing. A missing table, column or unique index is then an [ErrIncomplete].
	VerifyOnly bool

	// ManualIndexes leaves the indexes of large tables to the operator.
	ManualIndexes bool

	// LargeTable is the most rows that a table has for its indexes to be built at startup. The default is 50,000.
	// A table of over 64 MiB is large too.
	LargeTable int

	// Timeout bounds the whole of EnsureSchema, waiting for the lock included. The default is 5 minutes.
	Timeout time.Duration

	// Logger receives each change and each warning. The default is slog.Default().
	Logger *slog.Logger

	// release stands in for this binary's, in tests of an older and a newer one.
	release *release
}

// ErrIncomplete is a database that lacks a required change under [Options.VerifyOnly], or that lacks a column which cannot
// be added safely.
var ErrIncomplete = errors.New("the schema is incomplete")

// DefaultTimeout is the default of [Options.Timeout].
const DefaultTimeout = 5 * time.Minute

func (o Options) withDefaults() (Options, error) {
	if o.Timeout < 0 || o.LargeTable < 0 {
		return o, fmt.Errorf("the schema's timeout and size of a large table must not be negative; they are %s and %d",
			o.Timeout, o.LargeTable)
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.LargeTable = cmp.Or(o.LargeTable, 50_000)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o, nil
}
