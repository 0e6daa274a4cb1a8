package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// outline is what must be the same on every dialect.
func outline(tables map[string]table) map[string][]string {
	outlines := map[string][]string{}
	for name, t := range tables {
		var columns, indexes []string
		for _, c := range t.Columns {
			columns = append(columns, fmt.Sprintf("%s, not null: %t", c.Name, c.NotNull))
		}
		for _, i := range t.Indexes {
			indexes = append(indexes, fmt.Sprintf("index %v, unique: %t", i.Columns(), i.Unique))
		}
		slices.Sort(indexes)
		outlines[name] = slices.Concat(columns, []string{"primary key " + t.Key.Shape()}, indexes)
	}
	return outlines
}

func TestEveryDialectHasTheSameTablesColumnsAndIndexes(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		reference := dbtest.New(t, database.SQLite)
		mustEnsure(t, reference, Options{})
		mustEnsure(t, db, Options{})
		require.Contains(t, liveTables(t, db), metaTable)
		require.Equal(t, outline(liveTables(t, reference)), outline(liveTables(t, db)))
	})
}

func TestIndexesAreNamedForTheirColumns(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		for name, table := range liveTables(t, db) {
			for _, i := range table.Indexes {
				require.Equal(t, db.IndexName(name, strings.Join(i.Columns(), "_")), i.Name)
			}
		}
	})
}

func TestClaimIndexHasItsExactShape(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		name := db.Pick("idx_state_queue_id_created_at_id", "idx_waybill_deliveries_state_queue_id_created_at_id", "idx_waybill_deliveries_state_queue_id_created_at_id")
		found, _ := liveTables(t, db)["waybill_deliveries"].Index(name)
		require.Equal(t, "(state, queue_id, created_at, id)", found.Shape())
	})
}

// Online schema tools refuse, or slow down on, tables without these traits.
func TestMySQLTablesSuitOnlineSchemaTools(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		const columns = "information_schema.columns WHERE table_schema = DATABASE() AND "
		require.Equal(t, len(liveTables(t, db)), db.Count(t, columns+"column_key = 'PRI' AND data_type IN ('bigint', 'binary', 'varbinary')"))
		require.Zero(t, db.Count(t, columns+"data_type IN ('enum', 'set', 'json')"))
		require.Zero(t, db.Count(t, "information_schema.referential_constraints WHERE constraint_schema = DATABASE()"))
	})
}

// Waybill's statements get their schema by a pattern, and its plan has no place for anything but tables and indexes.
func TestOwnFilesDefineOnlyPlainTablesAndNamedIndexes(t *testing.T) {
	t.Parallel()
	for _, dialect := range dbtest.Dialects {
		own, err := thisRelease(dialect)
		require.NoError(t, err)
		require.Empty(t, own.Objects)
		require.Empty(t, own.Skipped)
		for _, table := range own.Tables {
			require.Equal(t, fmt.Sprintf("%s/%s.sql", dialect, strings.TrimPrefix(table.Name, "waybill_")), table.Place.File)
			require.False(t, slices.ContainsFunc(table.Constraints, model.Constraint.IsForeignKey), table.Name)
			require.False(t, slices.ContainsFunc(table.Indexes, func(i index) bool { return i.Name == "" }), table.Name)
		}
	}
}
