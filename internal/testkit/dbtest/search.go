package dbtest

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Dump returns every value of every table, by "table.column". The server says which tables there are.
func (db *DB) Dump(t testing.TB) map[string][]string {
	t.Helper()
	tables, err := texts(t.Context(), db.SQL, db.tablesQuery())
	require.NoError(t, err)
	dump := map[string][]string{}
	for _, table := range tables {
		db.dumpTable(t, table, dump)
	}
	for _, values := range dump {
		slices.Sort(values)
	}
	return dump
}

func (db *DB) tablesQuery() string {
	return db.Pick(
		"SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
		"SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
		"SELECT name FROM sqlite_schema WHERE type = 'table'")
}

func (db *DB) dumpTable(t testing.TB, table string, dump map[string][]string) {
	rows, err := db.SQL.QueryContext(t.Context(), "SELECT * FROM "+table)
	require.NoError(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(t, err)
	values, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		into[i] = &values[i]
	}
	for rows.Next() {
		require.NoError(t, rows.Scan(into...))
		for i, column := range columns {
			dump[table+"."+column] = append(dump[table+"."+column], values[i].String)
		}
	}
	require.NoError(t, rows.Err())
}

// Search returns, in order, each "table.column" that holds some text.
func (db *DB) Search(t testing.TB, text string) (found []string) {
	t.Helper()
	for column, values := range db.Dump(t) {
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, text) }) {
			found = append(found, column)
		}
	}
	slices.Sort(found)
	return found
}
