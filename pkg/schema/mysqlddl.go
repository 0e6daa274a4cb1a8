package schema

import (
	"fmt"
)

// Each ALTER TABLE states its algorithm, so that the server refuses the change rather than copy the table.
const inPlace = ", ALGORITHM=INPLACE, LOCK=NONE"

func (mysqlServer) createTable(t table) DDL {
	return DDL{Statements: []string{t.create}, Lock: lockNone}
}

func (mysqlServer) addColumn(t table, c column) DDL {
	add := fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", t.name, c.sql)
	return DDL{Statements: []string{add + ", ALGORITHM=INSTANT"}, Lock: "the table's metadata, for a moment", rebuild: add + inPlace}
}

func (mysqlServer) addIndex(t table, i index, large bool) DDL {
	return DDL{
		Statements: []string{fmt.Sprintf("ALTER TABLE %s ADD %s%s", t.name, i.sql, inPlace)},
		Lock:       "the table's metadata, for a moment at each end, and replicas lag",
		online:     large, clause: "ADD " + i.sql,
	}
}

func (mysqlServer) recordVersions(v versions) DDL {
	raise := fmt.Sprintf(" ON DUPLICATE KEY UPDATE value = GREATEST(value, IF(name = '%s', %d, %d))", versionName, v.version, v.oldest)
	return DDL{Statements: []string{v.insert() + raise}, Lock: lockNone}
}

func (mysqlServer) dropTable(name string) string {
	return "DROP TABLE " + quoteIfOdd("`", name)
}

func (mysqlServer) dropColumn(tableName, name string) string {
	return fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s%s", tableName, quote("`", name), inPlace)
}

func (mysqlServer) dropIndex(tableName, name string) string {
	return fmt.Sprintf("ALTER TABLE %s DROP KEY %s%s", tableName, quoteIfOdd("`", name), inPlace)
}

func (mysqlServer) restoreColumn(t table, c column) string {
	return fmt.Sprintf("run this, which may copy the table: ALTER TABLE %s MODIFY COLUMN %s", t.name, c.sql)
}

func (mysqlServer) restoreKey(t table, present index) string {
	drop := ""
	if len(present.columns) > 0 {
		drop = "DROP PRIMARY KEY, "
	}
	return fmt.Sprintf("remove any duplicates and run this, which copies the table: ALTER TABLE %s %sADD PRIMARY KEY %s", t.name, drop, t.key.shape())
}
