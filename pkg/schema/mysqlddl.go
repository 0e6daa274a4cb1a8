package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
)

// Each ALTER TABLE states its algorithm, so that the server refuses the change rather than copy the table.
const inPlace = ", ALGORITHM=INPLACE, LOCK=NONE"

const (
	lockMetadata = "the table's metadata, for a moment"
	lockCopy     = "writes, while the table is copied"
)

func mysqlDDL(t table, lock string, statements ...string) DDL {
	return DDL{Statements: slices.Concat(t.Session, statements), Lock: lock}
}

func (s *mysqlServer) alter(tableName, clause string) string {
	return "ALTER TABLE " + s.qualified(tableName) + " " + clause
}

// instantly makes a change to the table's definition alone.
func (s *mysqlServer) instantly(t table, clause string) DDL {
	ddl := mysqlDDL(t, lockMetadata, s.alter(t.Name, clause)+", ALGORITHM=INSTANT")
	ddl.rebuild = s.alter(t.Name, clause) + inPlace
	return ddl
}

// byCopy makes a change for which the server has no online way.
func (s *mysqlServer) byCopy(t table, clauses ...string) DDL {
	ddl := mysqlDDL(t, lockCopy, slicex.Map(clauses, func(clause string) string { return s.alter(t.Name, clause) })...)
	ddl.blocks = true
	return ddl
}

func (*mysqlServer) createTable(t table, statements []string) DDL {
	return mysqlDDL(t, lockNone, statements...)
}

func (*mysqlServer) createObject(o model.Object) DDL {
	if o.RunsQuery { // It may call a function that writes.
		return DDL{}
	}
	if o.Table != "" {
		return DDL{Statements: o.Create, Lock: lockMetadata}
	}
	return DDL{Statements: o.Create, Lock: lockNone}
}

// unrepeatable matches a default with which the server adds no column, since a replica would fill it otherwise.
var unrepeatable = regexp.MustCompile(`\b(UUID|UUID_SHORT|RAND|RANDOM_BYTES|SYSDATE|USER|CURRENT_USER)\(`)

func (s *mysqlServer) addColumn(want, have table, c column) DDL {
	where := ""
	if s.application {
		where = position(want, have, c)
	}
	clause, name := model.Words("ADD COLUMN", c.SQL, where), model.Quote("`", c.Name)
	switch {
	case c.Counter != "": // It must be a key from the start.
		key, _ := model.Find(append([]index{want.Key}, want.Indexes...), func(i index) bool {
			return len(i.Parts) > 0 && want.SameName(i.Parts[0].Column, c.Name)
		})
		return DDL{byHand: "run this, which copies the table: " + s.alter(want.Name, clause+", ADD "+key.SQL)}
	case c.Rewrites && unrepeatable.MatchString(c.Default):
		ddl := s.byCopy(want, model.Words("ADD COLUMN", name, c.Type, where), "MODIFY COLUMN "+c.SQL)
		sets := []string{name + " = " + c.Default}
		for _, other := range have.Columns {
			if strings.Contains(other.Extra, "ON UPDATE") { // It keeps its value only if it is given one.
				sets = append(sets, fmt.Sprintf("%s = %[1]s", model.Quote("`", other.Name)))
			}
		}
		fill := "UPDATE " + s.qualified(want.Name) + " SET " + strings.Join(sets, ", ")
		steps := slices.Insert(slices.Clone(ddl.Statements), len(ddl.Statements)-1, fill)
		ddl.needsEmpty, ddl.byHand = true, "run this, which fires any UPDATE trigger for each row: "+strings.Join(steps, "; ")
		return ddl
	case c.Rewrites || needsCopy(want, have, c):
		return s.byCopy(want, clause)
	case c.NotNull && !c.Filled(): // The table is empty, and yet the server has no instant way for some types.
		return s.byCopy(want, clause)
	}
	ddl := s.instantly(want, clause)
	if s.application && !have.Large { // Its table may be of any kind, and the server knows the best way that is left.
		ddl.rebuild = s.alter(want.Name, clause)
	}
	return ddl
}

// needsCopy reports whether a table has an old engine, a full-text index, or a virtual column that a new one would go in
// front of. An index on an expression has such a column, hidden at the end.
func needsCopy(want, have table, c column) bool {
	isVirtual := func(c column) bool { return c.Generated != "" && !c.Stored }
	isFullText := func(i index) bool { return strings.HasPrefix(i.Extra, "FULLTEXT") }
	mayHaveHadOne := !have.Large && slices.ContainsFunc(want.Indexes, isFullText) // A dropped one counts, and cannot be seen.
	if !isInnoDB(have) || slices.ContainsFunc(have.Indexes, isFullText) || mayHaveHadOne {
		return true
	}
	if !isVirtual(c) {
		return false
	}
	at := slices.IndexFunc(want.Columns, func(other column) bool { return other.Name == c.Name })
	existsAsVirtual := func(later column) bool {
		found, _ := have.Column(later.Name)
		return isVirtual(found)
	}
	return slices.ContainsFunc(have.Indexes, index.HasExpression) || slices.ContainsFunc(want.Columns[at+1:], existsAsVirtual)
}

func isInnoDB(t table) bool {
	engine, named := t.Trait("engine")
	return !named || engine.Value == "innodb"
}

// position puts a new column where a new table would have it, unless that is at the end.
func position(want, have table, c column) string {
	at := slices.IndexFunc(want.Columns, func(other column) bool { return other.Name == c.Name })
	exists := func(other column) bool {
		_, found := have.Column(other.Name)
		return found
	}
	if !slices.ContainsFunc(want.Columns[at+1:], exists) {
		return ""
	}
	for _, before := range slices.Backward(want.Columns[:at]) {
		if exists(before) {
			return "AFTER " + model.Quote("`", before.Name)
		}
	}
	return "FIRST"
}

func (s *mysqlServer) addConstraint(want, _ table, c model.Constraint) DDL {
	ddl := s.byCopy(want, "ADD "+c.SQL)
	ddl.byHand = "run this, which blocks writes while it copies the table: " + strings.Join(ddl.Statements, "; ")
	return ddl
}

func (s *mysqlServer) addIndex(t table, i index, _ string, large bool) DDL {
	if i.Blocks || !isInnoDB(t) {
		ddl := s.byCopy(t, "ADD "+i.SQL)
		ddl.clause = "ADD " + i.SQL
		ddl.byHand = "use waybill schema apply --spirit, or run this, which blocks writes: " + pasteable(ddl)
		return ddl
	}
	ddl := mysqlDDL(t, "the table's metadata, for a moment at each end, and replicas lag", s.alter(t.Name, "ADD "+i.SQL)+inPlace)
	ddl.online, ddl.clause = large, "ADD "+i.SQL
	return ddl
}

func (*mysqlServer) adoptIndex(table, index, string) DDL   { return DDL{} }
func (*mysqlServer) addValue(_, _ model.Object, _ int) DDL { return DDL{} }

func (s *mysqlServer) widenEnum(t table, c column) DDL {
	return s.instantly(t, "MODIFY COLUMN "+c.SQL)
}

func (s *mysqlServer) retireColumn(tableName, name string) DDL {
	ddl := s.instantly(table{Name: tableName}, "DROP COLUMN "+name)
	ddl.probe = s.alter(tableName, fmt.Sprintf("RENAME COLUMN %s TO %[1]s%s", name, inPlace))
	return ddl
}

func (*mysqlServer) changeRows(statements ...string) DDL {
	return DDL{Statements: statements, Lock: lockNone}
}

func (*mysqlServer) upsert(tableName string, rows newRows, update string) string {
	update = strings.ReplaceAll(update, "m.", "")
	return fmt.Sprintf("INSERT INTO %s %s ON DUPLICATE KEY UPDATE %s", tableName, rows, update)
}

func (*mysqlServer) qualified(name string) string {
	return quoteIfOdd("`", name)
}

func (s *mysqlServer) dropColumn(tableName, name string) string {
	return s.alter(tableName, "DROP COLUMN "+model.Quote("`", name)+inPlace)
}

func (s *mysqlServer) dropIndex(tableName string, i index) string {
	return s.alter(tableName, "DROP KEY "+s.qualified(i.Name)+inPlace)
}

func (s *mysqlServer) dropConstraint(tableName string, c model.Constraint) string {
	if c.IsForeignKey() {
		return s.alter(tableName, "DROP FOREIGN KEY "+s.qualified(c.Name))
	}
	return s.alter(tableName, "DROP CHECK "+s.qualified(c.Name))
}

func (s *mysqlServer) restoreColumn(want, have table, c column) string {
	clause := "MODIFY COLUMN " + c.SQL
	if present, _ := have.Column(c.Name); (present.Generated != "" && !present.Stored) != (c.Generated != "" && !c.Stored) {
		clause = "DROP COLUMN " + model.Quote("`", c.Name) + ", ADD COLUMN " + c.SQL // MODIFY cannot do that.
	}
	return "run this, which may copy the table: " + s.alter(want.Name, clause)
}

// restoreLinked takes the keys away meanwhile, since MySQL lets their two ends differ at no moment.
func (s *mysqlServer) restoreLinked(l linked) string {
	var drops, changes, adds []string
	for _, key := range l.keys {
		drops, adds = append(drops, s.dropConstraint(key.table, key.item)), append(adds, s.alter(key.table, "ADD "+key.item.SQL))
	}
	for _, c := range l.columns {
		changes = append(changes, s.alter(c.table, "MODIFY COLUMN "+c.item.SQL))
	}
	return "stop writes and run all of this, which copies the tables and lacks their foreign keys until its end: " +
		strings.Join(slices.Concat(drops, changes, adds), "; ")
}

func (s *mysqlServer) restoreFiller(want, have table, c column) string {
	return s.restoreColumn(want, have, c)
}

func (s *mysqlServer) restoreKey(want, have table) string {
	return "remove any duplicates and run this, which copies the table: " + s.alter(want.Name, replaceKey(
		model.If(len(have.Key.Parts) > 0, "DROP PRIMARY KEY"), model.If(len(want.Key.Parts) > 0, "ADD "+want.Key.SQL)))
}

func (s *mysqlServer) restoreIndex(want, have table, i, present index) string {
	visible := func(i index) index {
		i.Extra = strings.TrimSpace(strings.TrimSuffix(i.Extra, "INVISIBLE"))
		return i
	}
	if s.application && have.SameIndex(visible(present), visible(i)) { // The server would take a DROP and an ADD for no change.
		state := model.If(strings.HasSuffix(i.Extra, "INVISIBLE"), "IN") + "VISIBLE"
		return toRun(s.alter(want.Name, "ALTER INDEX "+s.qualified(present.Name)+" "+state))
	}
	if s.application { // A foreign key may need one or the other at every moment.
		return toRun(s.alter(want.Name, "DROP KEY "+s.qualified(present.Name)+", ADD "+i.SQL))
	}
	return toRun(s.dropIndex(want.Name, present), s.addIndex(want, i, "", true).Statements[0])
}

func (s *mysqlServer) restoreConstraint(want, _ table, c, present model.Constraint) string {
	return "run this, which blocks writes while it copies the table: " +
		s.dropConstraint(want.Name, present) + "; " + s.alter(want.Name, "ADD "+c.SQL)
}

func (s *mysqlServer) restoreTrait(want, _ table, trait model.Trait) string {
	return "run this, which may copy the table: " + s.alter(want.Name, cmp.Or(oneLine(trait.Set), "REMOVE PARTITIONING"))
}

func (s *mysqlServer) restoreComment(t table, c column) string {
	if c.Name == "" {
		return s.alter(t.Name, "COMMENT = "+model.Quote("'", strings.ReplaceAll(t.Comment, `\`, `\\`)))
	}
	return s.alter(t.Name, "MODIFY COLUMN "+c.SQL)
}

func (s *mysqlServer) restoreObject(o, _ model.Object) string {
	if o.Kind == "table" {
		return o.Create[0]
	}
	return "DROP " + strings.ToUpper(o.Kind) + " IF EXISTS " + s.qualified(o.Name) + ";\n" + mysqlddl.ForClient(o.Create[0])
}
