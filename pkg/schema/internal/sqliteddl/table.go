package sqliteddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// table is one that is being read. Its body is head, which ends with the last column, and then tail.
type table struct {
	model.Table
	head, tail string
}

func newTable(s statement, n *ast.CreateTableStmt) *table {
	t := &table{Table: model.Table{Name: n.Name.Name.Name, Place: s.place(), IgnoresCase: true, Create: []string{s.sql()}}}
	columnsEnd := n.Columns[len(n.Columns)-1].End()
	t.head, t.tail = s.Text(n.Name.End(), columnsEnd), strings.TrimSuffix(s.Text(columnsEnd, n.End()), ";")
	for _, c := range n.Columns {
		t.addColumn(s, c)
	}
	for _, c := range n.Constraints {
		t.addConstraint(s, c)
	}
	var options []string
	for _, o := range n.Options {
		options = append(options, model.Words(model.If(o.Without, "WITHOUT"), strings.ToUpper(o.Name.Name)))
	}
	t.Traits = []model.Trait{{Name: "kind", Value: cmp.Or(strings.Join(model.Sorted(options), ", "), "ordinary")}}
	return t
}

// synonyms are the names that mean the same to SQLite, which keeps each as it was written, and to a reader.
var synonyms = map[string]string{
	"int": "integer", "int4": "integer", "int2": "smallint", "int8": "bigint", "bool": "boolean", "decimal": "numeric",
	"character": "char", "character varying": "varchar", "double": "real", "double precision": "real", "float": "real",
}

func (t *table) finish() model.Table {
	t.Body = t.head + t.tail
	for n, c := range t.Columns {
		name, size, sized := strings.Cut(c.Type, "(")
		if isKey := len(t.Key.Parts) == 1 && t.Key.Parts[0].Column == c.Name; !isKey { // There, INTEGER alone means the row id.
			t.Columns[n].Type = cmp.Or(synonyms[name], name) + model.If(sized, "("+size)
		}
	}
	return t.Table
}

func (t *table) addColumn(s statement, n *ast.ColumnDef) {
	c := model.Column{Name: n.Name.Name, Place: s.at(n), Collation: "binary"}
	words := []string{s.text(n.Name)}
	if n.Type != nil {
		c.Type = strings.ToLower(n.Type.Name) + strings.ReplaceAll(model.List(n.Type.Args), " ", "")
		words = append(words, s.text(n.Type))
	}
	refers := false
	for _, k := range n.Constraints {
		t.readOption(s, &c, k)
		refers = refers || k.Kind == ast.ColumnReferences
		if k.Kind != ast.ColumnUnique && k.Kind != ast.ColumnPrimaryKey && k.Kind != ast.ColumnCheck {
			words = append(words, s.text(k))
		}
	}
	c.Rewrites = c.Rewrites || c.Stored || (refers && c.Default != "")
	c.SQL = model.OneLine(strings.Join(words, " "))
	t.Columns = append(t.Columns, c)
}

func (t *table) readOption(s statement, c *model.Column, k *ast.ColumnConstraint) {
	own := []model.Part{{Column: c.Name, Extra: model.If(k.Order == ast.SortDesc, "DESC")}}
	inline := model.Constraint{Name: nameOf(k.Name), Place: s.at(k)}
	switch k.Kind {
	case ast.ColumnNotNull:
		c.NotNull = true
	case ast.ColumnPrimaryKey:
		t.Key = model.Index{Parts: own, Place: s.at(k)}
		c.Counter = model.If(k.AutoIncrement, "AUTOINCREMENT")
	case ast.ColumnUnique:
		t.addUnique(s.at(k), own, model.Quote(`"`, c.Name), k.OnConflict)
	case ast.ColumnCheck:
		inline.Check, inline.Columns, inline.SQL = expression(k.Expr), columnsIn(k.Expr), model.OneLine(s.text(k))
		t.Constraints = append(t.Constraints, inline)
	case ast.ColumnReferences:
		inline.Columns, inline.InColumn = []string{c.Name}, true
		inline.Target, inline.Extra = reference(k.References, k.Deferrable)
		t.Constraints = append(t.Constraints, inline)
	case ast.ColumnDeferrable:
		if last := len(t.Constraints) - 1; last >= 0 && t.Constraints[last].IsForeignKey() {
			t.Constraints[last].Extra = model.Words(t.Constraints[last].Extra, deferral(k.Deferrable))
		}
	case ast.ColumnDefault:
		if c.Default = expression(k.Expr); c.Default == "null" {
			c.Default = ""
		}
		c.Rewrites = !isConstant(k.Expr)
	case ast.ColumnCollate:
		c.Collation = strings.ToLower(k.Collation.Name)
	case ast.ColumnGenerated:
		c.Generated, c.Stored = expression(k.Expr), strings.EqualFold(nameOf(k.GeneratedKind), "stored")
	}
}

func (t *table) addConstraint(s statement, k *ast.TableConstraint) {
	c := model.Constraint{Name: nameOf(k.Name), Place: s.at(k)}
	switch k.Kind {
	case ast.TablePrimaryKey:
		t.Key = model.Index{Parts: t.parts(k.Columns), Place: s.at(k)}
		for n, column := range t.Columns {
			if k.AutoIncrement && t.SameName(column.Name, t.Key.Parts[0].Column) {
				t.Columns[n].Counter = "AUTOINCREMENT"
			}
		}
	case ast.TableUnique:
		t.addUnique(s.at(k), t.parts(k.Columns), s.Text(k.Columns[0].Pos(), k.Columns[len(k.Columns)-1].End()), k.OnConflict)
	case ast.TableCheck:
		c.Check, c.Columns, c.SQL = expression(k.Expr), columnsIn(k.Expr), model.OneLine(s.text(k))
		t.Constraints = append(t.Constraints, c)
	case ast.TableForeignKey:
		c.Columns = names(k.FKColumns)
		c.Target, c.Extra = reference(k.References, k.Deferrable)
		if len(c.Columns) == 1 {
			target := make([]string, len(c.Target.Columns))
			for n, name := range c.Target.Columns {
				target[n] = model.Quote(`"`, name)
			}
			c.SQL = model.Words(model.If(c.Name != "", "CONSTRAINT "+model.Quote(`"`, c.Name)),
				"REFERENCES", model.Quote(`"`, c.Target.Table), model.List(target), c.Extra)
		}
		t.Constraints = append(t.Constraints, c)
	}
}

// addUnique records a UNIQUE constraint. A table that exists can get only an index in its place, and that has no way to
// say what a conflict does.
func (t *table) addUnique(at model.Place, parts []model.Part, columns string, onConflict ast.ConflictAction) {
	i := model.Index{Place: at, Unique: true, Parts: parts}
	name := t.Name + "_" + strings.Join(slicex.Map(parts, func(p model.Part) string { return p.Column }), "_")
	conflicts := map[ast.ConflictAction]string{
		ast.ConflictRollback: "ROLLBACK", ast.ConflictFail: "FAIL", ast.ConflictIgnore: "IGNORE", ast.ConflictReplace: "REPLACE",
	}
	if action, special := conflicts[onConflict]; special {
		i.Extra = "ON CONFLICT " + action
	} else {
		i.SQL = model.Words("CREATE UNIQUE INDEX", model.Quote(`"`, name+"_key"), "ON", model.Quote(`"`, t.Name),
			"("+model.OneLine(columns)+")")
	}
	t.Indexes = append(t.Indexes, i)
}

func (t *table) parts(terms []*ast.OrderingTerm) []model.Part {
	parts := make([]model.Part, len(terms))
	for n, term := range terms {
		expr, collation := unbracketed(term.Expr), ""
		if collated, ok := expr.(*ast.CollateExpr); ok {
			expr, collation = unbracketed(collated.X), strings.ToLower(collated.Name.Name)
		}
		if c, isColumn := t.Column(nameIn(expr)); isColumn {
			parts[n].Column = c.Name
			collation = model.If(collation != c.Collation, collation)
		} else if parts[n].Column = nameIn(expr); parts[n].Column == "" {
			parts[n].Expr = expression(expr)
		}
		parts[n].Extra = model.Words(model.If(collation != "", "COLLATE "+collation),
			model.If(term.Order == ast.SortDesc, "DESC"))
	}
	return parts
}

func reference(n *ast.ForeignKeyClause, deferrable *ast.DeferClause) (model.Target, string) {
	actions := map[ast.ForeignKeyAction]string{
		ast.FKSetNull: "SET NULL", ast.FKSetDefault: "SET DEFAULT", ast.FKCascade: "CASCADE", ast.FKRestrict: "RESTRICT",
	}
	var rules []string
	for _, arg := range n.Args {
		if action, acts := actions[arg.Action]; acts && arg.Match == nil {
			rules = append(rules, "ON "+strings.ToUpper(arg.Event)+" "+action)
		}
	}
	slices.Sort(rules)
	return model.Target{Table: n.Table.Name, Columns: names(n.Columns)}, model.Words(append(rules, deferral(deferrable))...)
}

func deferral(n *ast.DeferClause) string {
	return model.If(n != nil && !n.Not && n.InitiallyDeferred, "DEFERRABLE INITIALLY DEFERRED")
}

func names(columns []*ast.IndexedColumn) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name.Name)
	}
	return names
}

func nameOf(n *ast.Ident) string {
	if n == nil {
		return ""
	}
	return n.Name
}
