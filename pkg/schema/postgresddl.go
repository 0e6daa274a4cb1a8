package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/postgresddl"
)

const lockExclusive = "reads and writes, for a moment"

var limitLockWait = fmt.Sprintf("SET LOCAL lock_timeout = %d", ddlLockWait.Milliseconds())

// inTransaction is a change that is quick once it has its lock.
func (s *postgresServer) inTransaction(lock string, statements ...string) DDL {
	return DDL{Statements: slices.Concat([]string{limitLockWait}, s.usePath("LOCAL"), statements), Transaction: true, Lock: lock}
}

// forSession makes a statement work outside a transaction.
func forSession(statement string) string {
	if setting, isLocal := strings.CutPrefix(statement, "SET LOCAL "); isLocal {
		return "SET " + setting
	}
	return statement
}

// usePath makes the names in an application's statements mean the same in any session. scope is LOCAL or SESSION.
func (s *postgresServer) usePath(scope string) []string {
	if s.searchPath == "" {
		return nil
	}
	return []string{"SET " + scope + " search_path = " + s.searchPath}
}

// place puts the namespace into one of Waybill's own statements, which are known well enough to need no search path.
func (s *postgresServer) place(statement string) string {
	if s.application {
		return statement
	}
	return s.namespace.Qualify(statement)
}

func (s *postgresServer) alter(tableName, clause string) string {
	return "ALTER TABLE " + s.qualified(tableName) + " " + clause
}

// script is some statements as a remedy has them.
func (s *postgresServer) script(statements ...string) string {
	return strings.Join(slices.Concat(s.usePath("SESSION"), statements), "; ")
}

// createTable revokes on Waybill's own in the transaction that creates, so there is no moment at which an outsider has a right.
func (s *postgresServer) createTable(t table, create []string) DDL {
	if s.application {
		return s.inTransaction(lockNone, create...)
	}
	var statements []string
	if !s.namespaceExists && s.namespace != "" {
		statements = []string{
			"CREATE SCHEMA IF NOT EXISTS " + s.namespace.Quoted(),
			fmt.Sprintf("REVOKE ALL ON SCHEMA %s FROM %s", s.namespace.Quoted(), s.outsiders),
		}
	}
	own := []string{create[0], fmt.Sprintf("REVOKE ALL ON TABLE %s FROM %s", t.Name, s.outsiders)}
	for _, c := range t.Columns {
		if c.Counter != "" {
			own = append(own, fmt.Sprintf("REVOKE ALL ON SEQUENCE %s_%s_seq FROM %s", t.Name, c.Name, s.outsiders))
		}
	}
	return s.inTransaction(lockNone, append(statements, slicex.Map(append(own, create[1:]...), s.place)...)...)
}

func (s *postgresServer) createObject(o model.Object) DDL {
	switch {
	case o.RunsQuery && (o.Kind == "table" || s.usesVolatile(o)):
		return DDL{}
	case o.Kind == "function": // Its body may name tables that come later.
		return s.inTransaction(lockNone, slices.Concat([]string{"SET LOCAL check_function_bodies = off"}, o.Create)...)
	case o.Table != "":
		return s.inTransaction(lockExclusive, o.Create...)
	}
	return s.inTransaction(lockNone, o.Create...)
}

func (s *postgresServer) addColumn(want, _ table, c column) DDL {
	ddl := s.inTransaction(lockExclusive, slices.Concat([]string{s.alter(want.Name, "ADD COLUMN "+c.SQL)}, c.After)...)
	isVolatile := func(name string) bool { return s.volatile["function "+name] || s.volatile["type "+name] }
	if c.Rewrites || slices.ContainsFunc(c.Uses, isVolatile) {
		ddl.blocks, ddl.Lock = true, "reads and writes, while the table is rewritten"
	}
	return ddl
}

func (s *postgresServer) addConstraint(want, _ table, c model.Constraint) DDL {
	ddl := s.inTransaction("reads and writes, while its rows are checked", s.alter(want.Name, "ADD "+c.SQL))
	ddl.blocks, ddl.byHand = !c.Unvalidated, "run this, which blocks nothing for long: "+s.script(s.addInTwoSteps(want, c)...)
	return ddl
}

// addInTwoSteps checks the old rows only after it has let go of the table. That needs a name.
func (s *postgresServer) addInTwoSteps(t table, c model.Constraint) []string {
	if c.Unvalidated {
		return []string{s.alter(t.Name, "ADD "+c.SQL)}
	}
	name := model.Quote(`"`, postgresddl.ConstraintName(t, c))
	return []string{
		s.alter(t.Name, model.Words("ADD", model.If(c.Name == "", "CONSTRAINT "+name), c.SQL, "NOT VALID")),
		s.alter(t.Name, "VALIDATE CONSTRAINT "+name),
	}
}

func (s *postgresServer) retireColumn(tableName, name string) DDL {
	return s.inTransaction(lockExclusive, s.dropColumn(tableName, name))
}

// addIndex does not build a small index concurrently, since that waits for every old transaction in the database. It
// does not use REINDEX either, which leaves one more invalid index behind each time that it is interrupted.
func (s *postgresServer) addIndex(t table, i index, leftover string, large bool) DDL {
	create, lock := s.place(i.SQL), "writes, while it is built"
	if large && !i.Blocks {
		statements := s.usePath("SESSION")
		if leftover != "" {
			statements = append(statements, s.dropIndex(t.Name, index{Name: leftover}))
		}
		statements = append(statements, strings.Replace(create, "INDEX", "INDEX CONCURRENTLY", 1))
		return DDL{Statements: statements, Lock: "other schema changes and vacuum, but no reads or writes", online: true}
	}
	var statements []string
	if leftover != "" {
		statements = []string{"DROP INDEX " + s.beside(t.Name, leftover)}
	}
	if i.Clause != "" {
		create = s.alter(t.Name, "ADD "+i.Clause)
	}
	if leftover != "" || i.Clause != "" {
		lock = "reads and " + lock
	}
	ddl := s.inTransaction(lock, append(statements, create)...)
	ddl.blocks = i.Blocks
	return ddl
}

func (s *postgresServer) adoptIndex(t table, i index, name string) DDL {
	if i.Clause == "" || i.Blocks {
		return DDL{}
	}
	own := postgresddl.KeyName(t, i)
	clause := fmt.Sprintf("ADD CONSTRAINT %s UNIQUE USING INDEX %s", model.Quote(`"`, own), model.Quote(`"`, cmp.Or(name, own)))
	return s.inTransaction(lockExclusive, s.alter(t.Name, model.Words(clause, i.Deferral)))
}

func (s *postgresServer) addValue(want, have model.Object, n int) DDL {
	statement := "ALTER TYPE " + want.Signature + " ADD VALUE " + model.Quote("'", want.Values[n])
	if next, ok := model.Find(want.Values[n+1:], func(value string) bool { return slices.Contains(have.Values, value) }); ok {
		statement += " BEFORE " + model.Quote("'", next)
	}
	return s.inTransaction(lockNone, statement)
}

func (*postgresServer) widenEnum(table, column) DDL { return DDL{} }

func (s *postgresServer) changeRows(statements ...string) DDL {
	return s.inTransaction(lockNone, slicex.Map(statements, s.place)...)
}

func (*postgresServer) upsert(tableName string, rows newRows, update string) string {
	return sqliteServer{}.upsert(tableName, rows, update) // SQLite took the syntax from PostgreSQL.
}

func (s *postgresServer) dropColumn(tableName, name string) string {
	return s.alter(tableName, "DROP COLUMN "+model.Quote(`"`, name))
}

func (s *postgresServer) dropIndex(tableName string, i index) string {
	if i.Clause != "" {
		return s.dropConstraint(tableName, model.Constraint{Name: i.Name})
	}
	return model.Words("DROP INDEX", model.If(!i.Blocks, "CONCURRENTLY"), s.beside(tableName, i.Name))
}

func (s *postgresServer) dropConstraint(tableName string, c model.Constraint) string {
	return s.alter(tableName, "DROP CONSTRAINT "+quoteIfOdd(`"`, c.Name))
}

func (s *postgresServer) qualified(name string) string {
	if t, ok := s.elsewhere[name]; ok {
		return s.beside(name, t.LocalName())
	}
	return s.beside(name, name)
}

// beside writes a name that is in a table's schema.
func (s *postgresServer) beside(tableName, name string) string {
	namespace := cmp.Or(s.elsewhere[tableName].Namespace, string(s.namespace))
	return model.If(namespace != "", model.Quote(`"`, namespace)+".") + quoteIfOdd(`"`, name)
}

// Any type converts to these without being told how, and a cast to one would cut a long value short without a word.
var sizedType = regexp.MustCompile(`^(text|(var)?char|(var)?bit|"?bpchar)\b`)

func (s *postgresServer) restoreColumn(want, have table, c column) string {
	name := s.columnName(c)
	present, _ := have.Column(c.Name)
	var clauses []string
	if !have.SameType(present, c) || !have.SameCollation(present, c) {
		converts := s.application && !sizedType.MatchString(c.Type) && c.Generated == ""
		clauses = append(clauses, model.Words("ALTER COLUMN", name, "TYPE", c.Type,
			model.If(c.Collation != "default", "COLLATE "+model.Quote(`"`, c.Collation)),
			model.If(converts, "USING "+name+"::"+c.Type)))
		if s.application && present.Default != "" && c.Counter == "" { // USING does not convert a default.
			clauses = slices.Insert(clauses, 0, "ALTER COLUMN "+name+" DROP DEFAULT")
			if c.Default != "" {
				clauses = append(clauses, "ALTER COLUMN "+name+" SET DEFAULT "+c.Default)
			}
		}
	}
	clauses = append(clauses, "ALTER COLUMN "+name+map[bool]string{true: " SET", false: " DROP"}[c.NotNull]+" NOT NULL")
	return "run this, which may rewrite the table: " + s.script(s.alter(want.Name, strings.Join(clauses, ", ")))
}

// columnName needs no quotes in Waybill's own tables.
func (s *postgresServer) columnName(c column) string {
	if s.application {
		return model.Quote(`"`, c.Name)
	}
	return c.Name
}

func (s *postgresServer) restoreFiller(want, have table, c column) string {
	present, _ := have.Column(c.Name)
	var statements []string
	change := func(clause string) {
		statements = append(statements, s.alter(want.Name, "ALTER COLUMN "+s.columnName(c)+" "+clause))
	}
	switch {
	case c.Generated != "":
		return "run this, which rewrites the table and drops the column's indexes: " +
			s.atomically(s.dropColumn(want.Name, c.Name), s.alter(want.Name, "ADD COLUMN "+c.SQL))
	case present.Generated != "":
		change("DROP EXPRESSION")
	case present.Counter != "" && strings.HasSuffix(c.Counter, " AS IDENTITY"):
		change("SET " + strings.TrimSuffix(c.Counter, " AS IDENTITY"))
		return toRun(s.script(statements...))
	case present.Counter != "":
		change("DROP IDENTITY")
	case present.Default != "" && c.Default == "":
		change("DROP DEFAULT")
	}
	sequence := s.beside(want.Name, want.LocalName()+"_"+c.Name+"_seq")
	switch {
	case c.Counter == model.Serial:
		statements = append(statements, fmt.Sprintf("CREATE SEQUENCE %s AS %s OWNED BY %s.%s",
			sequence, c.Type, s.qualified(want.Name), s.columnName(c)))
		change("SET DEFAULT nextval(" + model.Quote("'", sequence) + ")")
	case c.Counter != "":
		change("ADD " + c.Counter)
	case c.Default != "":
		change("SET DEFAULT " + c.Default)
	}
	if c.Counter != "" && s.application {
		statements = append(statements, fmt.Sprintf("SELECT setval(pg_get_serial_sequence(%s, %s), max(%s)) FROM %s",
			model.Quote("'", s.qualified(want.Name)), model.Quote("'", c.Name), s.columnName(c), s.qualified(want.Name)))
	}
	return toRun(s.script(statements...))
}

func (s *postgresServer) restoreKey(want, have table) string {
	clauses := replaceKey(model.If(len(have.Key.Parts) > 0, "DROP CONSTRAINT "+quoteIfOdd(`"`, have.Key.Name)),
		model.If(len(want.Key.Parts) > 0, "ADD "+want.Key.Clause))
	return "remove any duplicates and run this, which blocks reads and writes: " + s.alter(want.Name, clauses)
}

func (s *postgresServer) restoreIndex(want, _ table, i, present index) string {
	add := s.addIndex(want, i, "", i.Clause == "").Statements
	return toRun(s.script(s.dropIndex(want.Name, present), add[len(add)-1]))
}

func (s *postgresServer) restoreConstraint(want, have table, c, present model.Constraint) string {
	if have.SameConstraint(present, c) {
		return toRun(s.alter(want.Name, "VALIDATE CONSTRAINT "+model.Quote(`"`, present.Name)))
	}
	return toRun(s.script(slices.Concat([]string{s.dropConstraint(want.Name, present)}, s.addInTwoSteps(want, c))...))
}

func (s *postgresServer) restoreTrait(want, have table, trait model.Trait) string {
	if trait.Name == postgresddl.ParentTrait {
		return "run this, which blocks the tables while it checks the rows: " + s.atomically(s.changeParent(want, have)...)
	}
	if trait.Set == "" {
		return "rename the table, create it again and copy its rows: " + s.script(want.Create...)
	}
	return toRun(s.alter(want.Name, trait.Set))
}

func (s *postgresServer) changeParent(want, have table) (statements []string) {
	if have.Bound != "" {
		statements = append(statements, s.alter(have.Parent, "DETACH PARTITION "+s.qualified(have.Name)))
	} else if have.Parent != "" {
		statements = append(statements, s.alter(have.Name, "NO INHERIT "+s.qualified(have.Parent)))
	}
	if want.Bound != "" {
		statements = append(statements, s.alter(want.Parent, "ATTACH PARTITION "+s.qualified(want.Name)+" "+want.Bound))
	} else if want.Parent != "" {
		statements = append(statements, s.alter(want.Name, "INHERIT "+s.qualified(want.Parent)))
	}
	return statements
}

// atomically is a script that must not stop halfway.
func (s *postgresServer) atomically(statements ...string) string {
	return s.script(slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})...)
}

func (*postgresServer) restoreLinked(linked) string { return "" }

func (s *postgresServer) restoreComment(t table, c column) string {
	if c.Name == "" {
		return "COMMENT ON TABLE " + s.qualified(t.Name) + " IS " + model.Quote("'", t.Comment)
	}
	return "COMMENT ON COLUMN " + s.qualified(t.Name) + "." + s.columnName(c) + " IS " + model.Quote("'", c.Comment)
}

var replaceable = regexp.MustCompile(`(?i)^CREATE\s+(?:OR\s+REPLACE\s+)?(FUNCTION|PROCEDURE|AGGREGATE|VIEW|TRIGGER|RULE)\b`)

func (s *postgresServer) restoreObject(want, have model.Object) string {
	if have.Drop != "" && (!have.SameHeading(want) || !replaceable.MatchString(want.Create[0])) {
		return s.atomically(append([]string{have.Drop}, want.Create...)...)
	}
	return s.script(append([]string{replaceable.ReplaceAllString(want.Create[0], "CREATE OR REPLACE $1")}, want.Create[1:]...)...)
}
