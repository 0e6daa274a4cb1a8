package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

func sqliteDDL(statements ...string) DDL {
	return DDL{Statements: statements, Lock: "all writes, while it runs"}
}

func (sqliteServer) createTable(_ table, statements []string) DDL {
	return sqliteDDL(statements...)
}

func (sqliteServer) createObject(o model.Object) DDL {
	return sqliteDDL(o.Create...)
}

// addColumn also adds the constraints that the column is the last to complete, since SQLite has no other way to.
func (s sqliteServer) addColumn(want, have table, c column) DDL {
	definition, needsEmpty := c.SQL, c.Rewrites
	for _, k := range want.Constraints {
		if carrier(want, have, k) == c.Name && !k.InColumn {
			definition += " " + k.SQL
			needsEmpty = needsEmpty || (k.IsForeignKey() && c.Default != "")
		}
	}
	ddl := sqliteDDL(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", s.qualified(want.Name), definition))
	ddl.needsEmpty, ddl.byHand = needsEmpty, model.If(needsEmpty, s.copyTable(want, have))
	ddl.blocks = c.NotNull && c.Generated != "" // SQLite checks each row.
	return ddl
}

// carrier returns the new column with which a constraint can be added, if there is one.
func carrier(want, have table, k model.Constraint) (name string) {
	isNamesake := func(other model.Constraint) bool { return k.Name != "" && have.SameName(other.Name, k.Name) }
	if (k.SQL == "" && !k.InColumn) || slices.ContainsFunc(have.Constraints, isNamesake) {
		return ""
	}
	if have.Large && !k.IsForeignKey() { // SQLite would read each row for a CHECK.
		return ""
	}
	for _, c := range want.Columns {
		_, exists := have.Column(c.Name)
		if !exists && slices.ContainsFunc(k.Columns, func(used string) bool { return want.SameName(used, c.Name) }) {
			name = c.Name
		}
	}
	return name
}

func (s sqliteServer) addConstraint(want, have table, c model.Constraint) DDL {
	return DDL{withColumn: carrier(want, have, c) != "", byHand: s.copyTable(want, have)}
}

func (sqliteServer) addIndex(_ table, i index, _ string, _ bool) DDL {
	if i.SQL == "" {
		return DDL{}
	}
	return sqliteDDL(i.SQL)
}

func (sqliteServer) adoptIndex(table, index, string) DDL            { return DDL{} }
func (sqliteServer) addValue(_, _ model.Object, _ int) DDL          { return DDL{} }
func (sqliteServer) widenEnum(table, column) DDL                    { return DDL{} }
func (sqliteServer) dropConstraint(string, model.Constraint) string { return "" }
func (sqliteServer) restoreComment(table, column) string            { return "" }

func (s sqliteServer) retireColumn(tableName, name string) DDL {
	return s.changeRows(s.dropColumn(tableName, name))
}

func (sqliteServer) changeRows(statements ...string) DDL {
	ddl := sqliteDDL(statements...)
	ddl.Transaction = true
	return ddl
}

func (sqliteServer) upsert(tableName string, rows newRows, update string) string {
	return fmt.Sprintf("INSERT INTO %s AS m %s ON CONFLICT (name) DO UPDATE SET %s", tableName, rows, update)
}

func (sqliteServer) qualified(name string) string {
	return quoteIfOdd(`"`, name)
}

func (s sqliteServer) dropColumn(tableName, name string) string {
	return fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s", s.qualified(tableName), model.Quote(`"`, name))
}

// dropIndex has no statement for a UNIQUE constraint, which goes only with its table.
func (s sqliteServer) dropIndex(_ string, i index) string {
	return model.If(i.Name != "", "DROP INDEX "+s.qualified(i.Name))
}

// copyTable is how SQLite changes anything that ALTER TABLE cannot.
func (s sqliteServer) copyTable(want, have table) string {
	var kept, lost, changed []string
	for _, c := range have.Columns {
		switch same, wanted := want.Column(c.Name); {
		case !wanted || (same.Generated != "" && c.Generated == ""):
			lost = append(lost, c.Name)
		case same.Generated == "":
			kept = append(kept, model.Quote(`"`, c.Name))
			if mayChangeValues(have, same, c) {
				changed = append(changed, c.Name)
			}
		}
	}
	name, scratch, columns := s.qualified(want.Name), s.qualified(want.Name+"_new"), strings.Join(kept, ", ")
	statements := []string{
		"PRAGMA foreign_keys = OFF", "PRAGMA legacy_alter_table = ON", "BEGIN",
		"CREATE TABLE " + scratch + " " + model.OneLine(want.Body),
		fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", scratch, columns, name),
	}
	counts := func(c column) bool { return c.Counter != "" }
	if slices.ContainsFunc(want.Columns, counts) && slices.ContainsFunc(have.Columns, counts) {
		from, to := model.Quote("'", want.Name), model.Quote("'", want.Name+"_new")
		statements = append(statements, "DELETE FROM sqlite_sequence WHERE name = "+to, // A deleted row's id stays used.
			fmt.Sprintf("UPDATE sqlite_sequence SET name = %s WHERE name = %s COLLATE NOCASE", to, from))
	}
	statements = append(statements, "DROP TABLE "+name, "ALTER TABLE "+scratch+" RENAME TO "+name)
	for _, i := range want.Indexes {
		if i.Name != "" {
			statements = append(statements, i.SQL)
		}
	}
	if slices.ContainsFunc(want.Constraints, model.Constraint.IsForeignKey) {
		statements = append(statements, refuseOrphans(want.Name)...)
	}
	return fmt.Sprintf("run this with sqlite3 -bail, which copies the table without its triggers%s%s: %s; COMMIT",
		model.If(len(lost) > 0, ", discards the values of the columns "+model.List(lost)),
		model.If(len(changed) > 0, ", and may convert the values of "+model.List(changed)), strings.Join(statements, "; "))
}

// refuseOrphans rolls a transaction back if a table breaks a foreign key. The pragma alone would only list the rows.
func refuseOrphans(tableName string) []string {
	return []string{
		"CREATE TEMP TABLE waybill_orphans (n integer CONSTRAINT every_row_has_its_parent CHECK (n = 0))",
		"INSERT OR ROLLBACK INTO waybill_orphans SELECT count(*) FROM pragma_foreign_key_check(" +
			model.Quote("'", tableName) + ")",
		"DROP TABLE temp.waybill_orphans",
	}
}

func (sqliteServer) restoreLinked(linked) string { return "" }

func (s sqliteServer) restoreColumn(want, have table, c column) string {
	if s.application {
		return s.copyTable(want, have)
	}
	definition := model.Words(c.SQL, model.If(c.Counter != "", "PRIMARY KEY "+c.Counter))
	return fmt.Sprintf("copy %s into a new table that defines it as: %s", want.Name, definition)
}

func (s sqliteServer) restoreFiller(want, have table, c column) string {
	return s.restoreColumn(want, have, c)
}

func (s sqliteServer) restoreKey(want, have table) string {
	if s.application {
		return s.copyTable(want, have)
	}
	return fmt.Sprintf("copy %s, without duplicates, into a new table as waybill schema print defines it", want.Name)
}

func (s sqliteServer) restoreIndex(want, have table, i, present index) string {
	if present.Name == "" || i.SQL == "" {
		return s.copyTable(want, have)
	}
	return toRun(s.dropIndex(want.Name, present), i.SQL)
}

func (s sqliteServer) restoreConstraint(want, have table, _, _ model.Constraint) string {
	return s.copyTable(want, have)
}

func (s sqliteServer) restoreTrait(want, have table, _ model.Trait) string {
	return s.copyTable(want, have)
}

func (s sqliteServer) restoreObject(o, _ model.Object) string {
	return strings.Join(append([]string{"DROP " + strings.ToUpper(o.Kind) + " " + s.qualified(o.Name)}, o.Create...), "; ")
}
