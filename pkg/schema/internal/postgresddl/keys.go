package postgresddl

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

var indexHead = regexp.MustCompile(`(?i)^CREATE\s+(UNIQUE\s+)?INDEX\b(\s+CONCURRENTLY\b)?(\s+IF\s+NOT\s+EXISTS\b)?\s*`)

func (r *reader) createIndex(s statement, n *ast.IndexStmt) error {
	if !n.GetRelation().GetInh() { // An index on ONLY a partitioned table would be invalid until each partition had its own.
		n.Relation.Inh = true
		s.sql = r.index(n)
	}
	rest := model.OneLine(indexHead.ReplaceAllString(s.sql, ""))
	s.sql = model.Words("CREATE", model.If(n.GetUnique(), "UNIQUE"), "INDEX", rest)
	name := r.relation(n.GetRelation())
	t := r.table(name)
	if r.live {
		t = r.tables[0]
	}
	if t == nil {
		return r.indexObject(s, n)
	}
	for _, other := range r.tables {
		if first, taken := other.Index(n.GetIdxname()); taken && other.Namespace == t.Namespace {
			if n.GetIfNotExists() {
				return nil
			}
			return model.DefinedTwice(s.place, "index "+first.Name, first.Place)
		}
	}
	i := r.readIndex(t, n)
	i.Place, i.SQL = s.place, s.sql
	t.Indexes = append(t.Indexes, i)
	r.complete(s, t, n)
	return nil
}

func (r *reader) readIndex(t *table, n *ast.IndexStmt) model.Index {
	i := model.Index{Name: n.GetIdxname(), Unique: n.GetUnique(), Where: r.expression(n.GetWhereClause()), Blocks: t.Partitioned}
	for _, element := range n.GetIndexParams() {
		i.Parts = append(i.Parts, r.part(t, element.GetIndexElem()))
	}
	var included []string
	for _, element := range n.GetIndexIncludingParams() {
		included = append(included, element.GetIndexElem().GetName())
	}
	method := cmp.Or(n.GetAccessMethod(), "btree")
	i.Extra = model.Words(model.If(method != "btree", "USING "+method),
		model.If(len(included) > 0, "INCLUDE "+model.List(included)), model.If(n.GetNullsNotDistinct(), "NULLS NOT DISTINCT"))
	return i
}

func (r *reader) part(t *table, n *ast.IndexElem) model.Part {
	p := model.Part{Column: n.GetName(), Class: lastWord(n.GetOpclass())}
	expr, collation := n.GetExpr(), lastWord(n.GetCollation())
	if collated := expr.GetCollateClause(); collated != nil {
		expr, collation = collated.GetArg(), cmp.Or(collation, lastWord(collated.GetCollname()))
	}
	if cast := expr.GetTypeCast(); cast != nil { // A cast to a column's own type is none.
		c := t.column(lastWord(cast.GetArg().GetColumnRef().GetFields()))
		if c != nil && c.node.GetTypeName() != nil && r.typeName(c.node.GetTypeName()) == r.typeName(cast.GetTypeName()) {
			expr = cast.GetArg()
		}
	}
	if reference := expr.GetColumnRef(); reference != nil {
		p.Column = lastWord(reference.GetFields())
	} else {
		p.Expr = r.expression(expr)
	}
	descending := n.GetOrdering() == ast.SortByDir_SORTBY_DESC
	p.Extra = model.Words(model.If(collation != "", "COLLATE "+model.Quote(`"`, collation)), model.If(descending, "DESC"),
		model.If(!descending && n.GetNullsOrdering() == ast.SortByNulls_SORTBY_NULLS_FIRST, "NULLS FIRST"),
		model.If(descending && n.GetNullsOrdering() == ast.SortByNulls_SORTBY_NULLS_LAST, "NULLS LAST"))
	return p
}

// withoutOwnCollation leaves out what the catalog does: a collation that the part would have anyway.
func withoutOwnCollation(t model.Table, p model.Part) string {
	c, _ := t.Column(p.Column)
	return strings.TrimSpace(strings.TrimPrefix(p.Extra, "COLLATE "+model.Quote(`"`, cmp.Or(c.Collation, "default"))))
}

// addConstraint reports false if the constraint is to use an index that the table lacks.
func (r *reader) addConstraint(s statement, t *table, k *ast.Constraint) bool {
	at := s.at(k.GetLocation())
	switch k.GetContype() {
	case ast.ConstrType_CONSTR_NOTNULL:
		if c := t.column(lastWord(k.GetKeys())); c != nil {
			c.setNotNull()
		}
	case ast.ConstrType_CONSTR_CHECK, ast.ConstrType_CONSTR_FOREIGN:
		c := r.constraint(k)
		c.Place = at
		t.Constraints = append(t.Constraints, c)
	default:
		i, found := r.key(t, k)
		if i.Place = at; k.GetContype() == ast.ConstrType_CONSTR_PRIMARY {
			i.Unique = false // The model does not say so of a primary key.
			t.Key = i
		} else {
			t.Indexes = append(t.Indexes, i)
		}
		return found
	}
	return true
}

// key reads a constraint that has an index.
func (r *reader) key(t *table, k *ast.Constraint) (i model.Index, found bool) {
	if name := k.GetIndexname(); name != "" {
		i, found = t.Index(name)
		t.Indexes = slices.DeleteFunc(t.Indexes, func(other model.Index) bool { return other.Name == name })
		i.Name = cmp.Or(k.GetConname(), name)
		return i, found
	}
	columns := func(names []*ast.Node) (elements []*ast.Node) {
		for _, name := range words(names) {
			elements = append(elements, &ast.Node{Node: &ast.Node_IndexElem{IndexElem: &ast.IndexElem{Name: name}}})
		}
		return elements
	}
	n := &ast.IndexStmt{
		Idxname: k.GetConname(), Relation: t.relation, AccessMethod: k.GetAccessMethod(), WhereClause: k.GetWhereClause(),
		Unique: len(k.GetExclusions()) == 0, NullsNotDistinct: k.GetNullsNotDistinct(), Options: k.GetOptions(),
		IndexParams: columns(k.GetKeys()), IndexIncludingParams: columns(k.GetIncluding()),
	}
	var operators []string
	for _, exclusion := range k.GetExclusions() {
		pair := exclusion.GetList().GetItems()
		n.IndexParams = append(n.IndexParams, pair[0])
		operators = append(operators, lastWord(pair[1].GetList().GetItems()))
	}
	i = r.readIndex(t, n)
	i.Clause, i.Blocks = r.line(constraintNode(k)), i.Blocks || !n.Unique || k.GetWithoutOverlaps()
	i.Extra = model.Words(i.Extra, model.If(len(operators) > 0, "EXCLUDE WITH "+model.List(operators)))
	i.Deferral = deferral(k)
	if !i.Blocks && k.GetContype() == ast.ConstrType_CONSTR_UNIQUE {
		n.Idxname = KeyName(t.Table, i)
		i.SQL = r.index(n)
	}
	return i, true
}

// KeyName is the name of a UNIQUE constraint, or else the one that the server would give it.
func KeyName(t model.Table, i model.Index) string {
	return cmp.Or(i.Name, chooseName(t.LocalName(), i.Columns(), "key"))
}

// ConstraintName is the same for a CHECK or a foreign key.
func ConstraintName(t model.Table, c model.Constraint) string {
	if c.IsForeignKey() {
		return cmp.Or(c.Name, chooseName(t.LocalName(), c.Columns, "fkey"))
	}
	return cmp.Or(c.Name, chooseName(t.LocalName(), c.Columns, "check"))
}

func chooseName(table string, columns []string, suffix string) string {
	const longest = 63
	middle := strings.Join(columns, "_")
	for len(table+"_"+middle+"_"+suffix) > longest {
		if len(table) > len(middle) {
			table = table[:len(table)-1]
		} else {
			middle = middle[:len(middle)-1]
		}
	}
	return strings.ToValidUTF8(table+"_"+middle+"_"+suffix, "")
}

func deferral(k *ast.Constraint) string {
	deferred := k.GetInitdeferred()
	return model.Words(model.If(k.GetDeferrable() || deferred, "DEFERRABLE"), model.If(deferred, "INITIALLY DEFERRED"))
}

// constraint reads a CHECK or a foreign key.
func (r *reader) constraint(k *ast.Constraint) model.Constraint {
	c := model.Constraint{Name: k.GetConname(), SQL: r.line(constraintNode(k)), Unvalidated: k.GetSkipValidation()}
	enforcement := model.If(!k.GetIsEnforced(), "NOT ENFORCED")
	if k.GetContype() == ast.ConstrType_CONSTR_CHECK {
		c.Check, c.Extra = r.expression(k.GetRawExpr()), model.Words(model.If(k.GetIsNoInherit(), "NO INHERIT"), enforcement)
		walk(k.GetRawExpr(), func(n proto.Message) {
			if reference, ok := n.(*ast.ColumnRef); ok {
				c.Columns = append(c.Columns, lastWord(reference.GetFields()))
			}
		})
		c.Columns = model.Sorted(c.Columns)
		return c
	}
	action := func(event, letter string) string {
		actions := map[string]string{"r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
		return model.If(actions[letter] != "", event+actions[letter])
	}
	c.Columns, c.Target = words(k.GetFkAttrs()), model.Target{Table: r.relation(k.GetPktable()), Columns: words(k.GetPkAttrs())}
	c.Extra = model.Words(model.If(k.GetFkMatchtype() == "f", "MATCH FULL"), action("ON UPDATE ", k.GetFkUpdAction()),
		action("ON DELETE ", k.GetFkDelAction()), model.List(words(k.GetFkDelSetCols())), deferral(k), enforcement)
	return c
}
