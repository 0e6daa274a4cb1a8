package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// outline is what must be the same on every dialect.
func outline(tables map[string]table) map[string][]string {
	outlines := map[string][]string{}
	for name, t := range tables {
		var columns, indexes []string
		for _, c := range t.columns {
			columns = append(columns, fmt.Sprintf("%s, not null: %t", c.name, c.notNull))
		}
		for _, i := range t.indexes {
			indexes = append(indexes, fmt.Sprintf("index %v, unique: %t", i.columns, i.unique))
		}
		slices.Sort(indexes)
		outlines[name] = slices.Concat(columns, []string{"primary key " + t.key.shape()}, indexes)
	}
	return outlines
}

func TestEveryDialectHasTheSameTablesColumnsAndIndexes(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		reference := dbtest.New(t, database.SQLite)
		mustEnsure(t, reference, Options{})
		mustEnsure(t, db, Options{})
		require.Len(t, liveTables(t, db), 23)
		require.Equal(t, outline(liveTables(t, reference)), outline(liveTables(t, db)))
	})
}

func TestIndexesAreNamedForTheirColumns(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		for name, table := range liveTables(t, db) {
			for _, i := range table.indexes {
				require.Equal(t, db.IndexName(name, strings.Join(i.columns, "_")), i.name)
			}
		}
	})
}

func TestClaimIndexHasItsExactShape(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		name := db.Pick("idx_state_queue_id_created_at_id", "idx_waybill_deliveries_state_queue_id_created_at_id", "idx_waybill_deliveries_state_queue_id_created_at_id")
		found, _ := liveTables(t, db)["waybill_deliveries"].index(name)
		require.Equal(t, index{name: name, columns: []string{"state", "queue_id", "created_at", "id"}}, found)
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

func TestFileOutsideTheGrammarIsAnError(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"DROP TABLE waybill_x;":                                            "not a CREATE TABLE",
		"CREATE TABLE waybill_x (\n  id BIGINT\n);":                        "not a column, key or constraint",
		"CREATE TABLE waybill_x (\n  id bigint\n);\nDROP TABLE waybill_y;": "not a CREATE INDEX",
	} {
		_, err := parseFile(text)
		require.ErrorContains(t, err, want)
	}
}
