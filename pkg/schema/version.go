package schema

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// Version goes up with each release that changes the files. A test holds it to the records in testdata/released.
const Version = fence.Version

const metaTable = "waybill_meta"

// versions are a schema's own version, and the oldest that a binary may have. In a release, oldest is the value that
// its fence records.
type versions struct {
	version, oldest int64
}

// release is what one binary knows of the schema, or else what an application's files say.
type release struct {
	versions
	model.Schema
	drainTime time.Duration

	// application is true for an application's tables, which have no versions.
	application bool

	// partitions is how many the keyspace has, if these are the tables of one.
	partitions partition.Count
}

func thisRelease(dialect database.Dialect) (*release, error) {
	defined, err := readFolder(files, dialect, setting{})
	return &release{versions: versions{Version, fence.Level}, Schema: defined, drainTime: fence.DrainTime}, err
}

func (r *release) table(name string) (table, bool) {
	return model.Find(r.Tables, func(t table) bool { return t.Name == name })
}

// metaRow is one row of waybill_meta.
type metaRow struct {
	name  string
	value int64
}

func (v versions) rows() []metaRow {
	return []metaRow{{fence.VersionRow, v.version}, {fence.OldestRow, v.oldest}}
}

// raiseRows returns one statement that records some rows, and lowers none that is there.
func raiseRows(w ddlWriter, rows ...metaRow) string {
	var values, cases []string
	for _, row := range rows {
		values = append(values, fmt.Sprintf("'%s', %d", row.name, row.value))
		cases = append(cases, fmt.Sprintf("WHEN m.name = '%s' AND m.value < %[2]d THEN %[2]d", row.name, row.value))
	}
	return w.upsert(metaTable, newRows{"name, value", values}, "value = CASE "+strings.Join(cases, " ")+" ELSE m.value END")
}

// readVersions gives 0 for each row that is missing.
func (l *live) readVersions(ctx context.Context, conn *sql.Conn, namespace database.Namespace) error {
	valueOf := func(name string) string {
		return fmt.Sprintf("coalesce((SELECT value FROM %s WHERE name = '%s'), 0)", metaTable, name)
	}
	query := "SELECT " + valueOf(fence.VersionRow) + ", " + valueOf(fence.OldestRow) + ", " + valueOf(fence.RaisedRow)
	err := conn.QueryRowContext(ctx, namespace.Qualify(query)).Scan(&l.version, &l.oldest, &l.fence)
	if database.Classify(err) == database.Denied {
		return fmt.Errorf("%w; grant this role SELECT on Waybill's tables", err)
	}
	return err
}
