package mysqlddl

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/mysql"
	"github.com/sqlc-dev/marino/parser"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// table is one that is being read.
type table struct {
	model.Table
	lines      []line
	head, tail string
	options    []*ast.TableOption
	collation  string
	timeZone   string

	// whole is the CREATE TABLE as it was written, until another statement adds to it.
	whole string
}

// line is a column, a key or a constraint of a CREATE TABLE.
type line struct {
	place model.Place
	sql   string
}

func newTable(s span, name string) *table {
	head, items, tail := s.bracketed()
	t := &table{Table: model.Table{Name: name, Place: s.place(), IgnoresCase: true}, head: head.sql(), tail: tail.sql()}
	for _, item := range items {
		t.add(item.place(), item.sql())
	}
	t.whole = s.sql()
	return t
}

func (t *table) add(at model.Place, sql string) {
	t.lines, t.whole = append(t.lines, line{at, model.OneLine(sql)}), ""
}

// alter reports whether a clause of ALTER TABLE is one that only completes a definition.
func (t *table) alter(clause span, spec *ast.AlterTableSpec) bool {
	definition := clause.after(alterVerb)
	definition.end -= len(position.FindString(definition.masked()))
	switch spec.Tp {
	case ast.AlterTableAddConstraint:
		t.add(clause.place(), definition.sql())
	case ast.AlterTableAddColumns:
		items := []span{definition}
		if strings.HasPrefix(definition.sql(), "(") {
			_, items, _ = definition.bracketed()
		}
		for _, item := range items {
			t.add(item.place(), item.sql())
		}
		return t.move(spec.Position)
	case ast.AlterTableModifyColumn: // phpMyAdmin adds AUTO_INCREMENT in this way.
		at := t.lineOf(spec.NewColumns[0].Name.Name.O)
		if at < 0 || (spec.Position != nil && spec.Position.Tp != ast.ColumnPositionNone) {
			return false
		}
		t.lines[at], t.whole = line{clause.place(), model.OneLine(definition.sql())}, ""
	case ast.AlterTableOption:
		t.options, t.whole = append(t.options, spec.Options...), ""
		t.tail = model.Words(clause.sql(), t.tail)
	case ast.AlterTableDisableKeys, ast.AlterTableEnableKeys, ast.AlterTableAlgorithm, ast.AlterTableLock:
	default:
		return false
	}
	return true
}

// move puts the last line where FIRST or AFTER says.
func (t *table) move(to *ast.ColumnPosition) bool {
	if to == nil || to.Tp == ast.ColumnPositionNone {
		return true
	}
	at, last := 0, len(t.lines)-1
	if to.Tp == ast.ColumnPositionAfter {
		if at = t.lineOf(to.RelativeColumn.Name.O) + 1; at == 0 || at > last {
			return false
		}
	}
	t.lines = slices.Insert(t.lines[:last:last], at, t.lines[last])
	return true
}

func (t *table) lineOf(column string) int {
	p := parser.New()
	return slices.IndexFunc(t.lines, func(l line) bool {
		n, err := parseLine(p, l.sql)
		return err == nil && len(n.Cols) == 1 && strings.EqualFold(n.Cols[0].Name.Name.O, column)
	})
}

func parseLine(p *parser.Parser, sql string) (*ast.CreateTableStmt, error) {
	node, err := p.ParseOneStmt("CREATE TABLE t ("+sql+")", "", "")
	if n, ok := node.(*ast.CreateTableStmt); ok {
		return n, nil
	}
	return nil, cmp.Or(err, errors.New("it is not a column, a key or a constraint"))
}

func (r *reader) finish(t *table) (model.Table, error) {
	t.readOptions(r.Server)
	var all, unlinked []string
	for _, l := range t.lines {
		n, err := parseLine(r.parser, l.sql)
		if err != nil {
			return model.Table{}, l.place.Errorf("%w", err)
		}
		all = append(all, l.sql)
		if rest := r.readLine(t, l, n); rest != "" {
			unlinked = append(unlinked, rest)
		}
	}
	t.settleKeys()
	t.Session = t.session()
	create := func(lines []string) string {
		return model.Words(t.head+" (\n    "+strings.Join(lines, ",\n    ")+"\n)", t.tail)
	}
	t.Create, t.Unlinked = []string{cmp.Or(t.whole, create(all))}, []string{create(unlinked)}
	return t.Table, nil
}

// readLine returns the line without any foreign key.
func (r *reader) readLine(t *table, l line, n *ast.CreateTableStmt) (unlinked string) {
	for _, c := range n.Cols {
		return r.addColumn(t, l, c)
	}
	for _, k := range n.Constraints {
		t.addConstraint(l, k)
		if k.Tp == ast.ConstraintForeignKey {
			return ""
		}
	}
	return l.sql
}

func (t *table) readOptions(server Server) {
	var charset, collation string
	for _, o := range t.options {
		switch o.Tp {
		case ast.TableOptionCharset:
			charset = o.StrValue
		case ast.TableOptionCollate:
			collation = o.StrValue
		case ast.TableOptionComment:
			t.Comment = o.StrValue
		case ast.TableOptionEngine:
			engine := strings.ToLower(o.StrValue)
			t.Traits = append(t.Traits, model.Trait{Name: "engine", Value: engine, Set: "ENGINE = " + engine})
		}
	}
	t.collation = collationOf(charset, collation)
	if full := server.withDefault(t.collation); full != "" {
		charset, _, _ = strings.Cut(full, "_")
		set := "CHARACTER SET " + charset + " COLLATE " + full
		t.Traits = append(t.Traits, model.Trait{Name: "collation", Value: full, Set: set})
	}
	t.Traits = append(t.Traits, model.Trait{Name: "partitioning", Value: "none"})
	if clause := partitioning.FindStringSubmatch(t.tail); clause != nil {
		t.Traits[len(t.Traits)-1] = model.Trait{
			Name: "partitioning", Value: "by " + strings.ToLower(clause[1]), Set: clause[0],
			Detail: Body(afterPartitionKey.ReplaceAllString(clause[0], "")),
		}
	}
}

var afterPartitionKey = regexp.MustCompile(`(?is)(\(\s*PARTITION|\bPARTITIONS|\bSUBPARTITION)\b.*`)

var partitioning = regexp.MustCompile(`(?is)\bPARTITION\s+BY\s+(?:LINEAR\s+)?(RANGE|LIST|HASH|KEY)\b.*`)

func (t *table) addConstraint(l line, k *ast.Constraint) {
	i := model.Index{Name: k.Name, Place: l.place, Parts: parts(k.Keys), SQL: l.sql}
	i.Blocks = i.HasExpression()
	switch k.Tp {
	case ast.ConstraintPrimaryKey:
		t.Key = i
		return
	case ast.ConstraintForeignKey:
		c := foreignKey(l, i.Columns(), k.Refer)
		c.Name = model.If(namedConstraint.MatchString(l.sql), k.Name) // Otherwise the name is that of its index.
		t.Constraints = append(t.Constraints, c)
		return
	case ast.ConstraintCheck:
		t.Constraints = append(t.Constraints, check(l, k.Name, k.Expr, k.Enforced))
		return
	case ast.ConstraintUniq, ast.ConstraintUniqKey, ast.ConstraintUniqIndex:
		i.Unique = true
	case ast.ConstraintFulltext:
		i.Extra, i.Blocks = "FULLTEXT", true
	case ast.ConstraintSpatial:
		i.Extra, i.Blocks = "SPATIAL", true
	}
	if o := k.Option; o != nil {
		i.Extra = model.Words(i.Extra, model.If(o.ParserName.L != "", "WITH PARSER "+o.ParserName.L),
			model.If(o.Visibility == ast.IndexVisibilityInvisible, "INVISIBLE"))
	}
	if name := indexName.FindStringSubmatch(l.sql); name != nil { // The parser prefers the constraint's, unlike the server.
		i.Name = strings.Trim(name[1], "`")
	}
	t.Indexes = append(t.Indexes, i)
}

var (
	namedConstraint = regexp.MustCompile(`(?i)^CONSTRAINT\s*\S+\s*FOREIGN\b`)
	indexName       = regexp.MustCompile(`(?i)^CONSTRAINT\s*\S+\s*UNIQUE (?:KEY|INDEX) ([^\s(]+) ?\(`)
)

func parts(keys []*ast.IndexPartSpecification) []model.Part {
	parts := make([]model.Part, len(keys))
	for n, k := range keys {
		if k.Expr != nil {
			parts[n].Expr = expression(k.Expr)
		} else {
			parts[n].Column = k.Column.Name.O
		}
		parts[n].Extra = model.Words(model.If(k.Length > 0, size(k.Length)), model.If(k.Desc, "DESC"))
	}
	return parts
}

func check(l line, name string, expr ast.ExprNode, enforced bool) model.Constraint {
	return model.Constraint{
		Name: name, Place: l.place, SQL: l.sql, Check: expression(expr), Columns: columnsIn(expr),
		Extra: model.If(!enforced, "NOT ENFORCED"),
	}
}

func foreignKey(l line, columns []string, to *ast.ReferenceDef) model.Constraint {
	action := func(event string, o ast.ReferOptionType) string { // To InnoDB, RESTRICT and NO ACTION are the default.
		acts := o != ast.ReferOptionNoOption && o != ast.ReferOptionRestrict && o != ast.ReferOptionNoAction
		return model.If(acts, event+o.String())
	}
	return model.Constraint{
		Place: l.place, SQL: l.sql, Columns: columns,
		Target: model.Target{Table: to.Table.Name.O, Columns: model.Index{Parts: parts(to.IndexPartSpecifications)}.Columns()},
		Extra:  model.Words(action("ON DELETE ", to.OnDelete.ReferOpt), action("ON UPDATE ", to.OnUpdate.ReferOpt)),
	}
}

// settleKeys does what the server does once it has seen all the lines.
func (t *table) settleKeys() {
	for n, c := range t.Columns {
		inKey := slices.ContainsFunc(t.Key.Parts, func(p model.Part) bool { return t.SameName(p.Column, c.Name) })
		t.Columns[n].NotNull = c.NotNull || inKey
	}
	for _, i := range append([]model.Index{t.Key}, t.Indexes...) {
		for n, p := range i.Parts { // A prefix as long as its column is none.
			c, _ := t.Column(p.Column)
			if length, rest, _ := strings.Cut(p.Extra, " "); strings.HasSuffix(c.Type, length) && strings.HasPrefix(length, "(") {
				i.Parts[n].Extra = rest
			}
		}
	}
}

// ReadLive reads what SHOW CREATE TABLE prints. A line that the parser does not know is no reason to stop, since it may
// be anybody's addition: a column then keeps its text as its type, and anything else is left out.
func ReadLive(name, sql string, server Server) model.Table {
	r := &reader{parser: parser.New()}
	if strings.HasPrefix(sql, `CREATE TABLE "`) {
		r.parser.SetSQLMode(mysql.ModeANSIQuotes)
	}
	t := newTable(span{newScript(model.File{Text: sql}), 0, len(sql)}, name)
	options, _, _ := strings.Cut(t.tail, "\n") // Partitions are on the lines after.
	if node, err := r.parser.ParseOneStmt("CREATE TABLE t (a int) "+options, "", ""); err == nil {
		if n, ok := node.(*ast.CreateTableStmt); ok {
			t.options = n.Options
		}
	}
	t.readOptions(server)
	for _, l := range t.lines {
		if n, err := parseLine(r.parser, l.sql); err == nil {
			r.readLine(t, l, n)
		} else if column, rest, ok := strings.Cut(strings.TrimPrefix(l.sql, "`"), "` "); ok && l.sql[0] == '`' {
			t.Columns = append(t.Columns, model.Column{Name: column, Type: rest})
		}
	}
	for n, i := range t.Indexes {
		t.Indexes[n].Implicit = !i.Unique && slices.ContainsFunc(t.Constraints, func(c model.Constraint) bool {
			return c.IsForeignKey() && slices.Equal(c.Columns, i.Columns()) && (i.Name == c.Name || i.Name == c.Columns[0])
		})
	}
	return t.Table
}
