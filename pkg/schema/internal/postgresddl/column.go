package postgresddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// column is one that is being read. Its node has no keys or constraints, and takes in what later statements say of it.
type column struct {
	model.Column
	node *ast.ColumnDef
}

func (t *table) column(name string) *column {
	c, _ := model.Find(t.columns, func(c *column) bool { return c.Name == name })
	return c
}

func (r *reader) addColumn(s statement, t *table, n *ast.ColumnDef) {
	c := &column{Column: model.Column{Name: n.GetColname(), Place: s.at(n.GetLocation())}, node: proto.CloneOf(n)}
	t.columns = append(t.columns, c)
	var keys []*ast.Constraint
	all := c.node.Constraints
	c.node.Constraints = nil
	for _, node := range all {
		switch k := node.GetConstraint(); {
		case isAttribute(k) && len(keys) > 0:
			applyAttribute(keys[len(keys)-1], k.GetContype())
		case k.GetContype() == ast.ConstrType_CONSTR_FOREIGN:
			k.FkAttrs = []*ast.Node{oliphant.MakeStrNode(c.Name)}
			keys = append(keys, k)
		case k.GetContype() == ast.ConstrType_CONSTR_PRIMARY || k.GetContype() == ast.ConstrType_CONSTR_UNIQUE:
			k.Keys = []*ast.Node{oliphant.MakeStrNode(c.Name)}
			keys = append(keys, k)
		case k.GetContype() == ast.ConstrType_CONSTR_CHECK:
			keys = append(keys, k)
		default:
			c.node.Constraints = append(c.node.Constraints, node)
		}
	}
	for _, k := range keys {
		r.addConstraint(s, t, k)
	}
}

// isAttribute reports whether a column's constraint is a word such as DEFERRABLE, which belongs to the one before.
func isAttribute(k *ast.Constraint) bool {
	return k.GetContype() >= ast.ConstrType_CONSTR_ATTR_DEFERRABLE
}

func applyAttribute(k *ast.Constraint, attribute ast.ConstrType) {
	switch attribute {
	case ast.ConstrType_CONSTR_ATTR_DEFERRABLE:
		k.Deferrable = true
	case ast.ConstrType_CONSTR_ATTR_DEFERRED:
		k.Deferrable, k.Initdeferred = true, true
	case ast.ConstrType_CONSTR_ATTR_NOT_ENFORCED:
		k.IsEnforced = false
	}
}

func (c *column) alter(s statement, command *ast.AlterTableCmd) {
	switch command.GetSubtype() {
	case ast.AlterTableType_AT_ColumnDefault:
		if s.place.File == c.Place.File && s.place.Line < c.Place.Line {
			return // pg_dump --clean begins by dropping the defaults.
		}
		c.remove(ast.ConstrType_CONSTR_DEFAULT)
		if command.GetDef() != nil {
			c.node.Constraints = append(c.node.Constraints, oliphant.MakeDefaultConstraintNode(command.GetDef(), 0))
		}
	case ast.AlterTableType_AT_SetNotNull:
		c.setNotNull()
	case ast.AlterTableType_AT_DropNotNull:
		c.remove(ast.ConstrType_CONSTR_NOTNULL)
	case ast.AlterTableType_AT_AddIdentity:
		c.node.Constraints = append(c.node.Constraints, command.GetDef())
	default:
		c.After = append(c.After, s.sql)
	}
}

func (c *column) setNotNull() {
	c.remove(ast.ConstrType_CONSTR_NULL)
	c.remove(ast.ConstrType_CONSTR_NOTNULL)
	c.node.Constraints = append(c.node.Constraints, oliphant.MakeNotNullConstraintNode(0))
}

func (c *column) remove(kind ast.ConstrType) {
	isOfKind := func(k *ast.Node) bool { return k.GetConstraint().GetContype() == kind }
	c.node.Constraints = slices.DeleteFunc(c.node.Constraints, isOfKind)
}

var serialTypes = map[string]string{
	"smallserial": "smallint", "serial2": "smallint",
	"serial": "int", "serial4": "int",
	"bigserial": "bigint", "serial8": "bigint",
}

func (r *reader) finishColumn(t *table, c *column) model.Column {
	c.SQL, c.Type = r.column(c.node), r.typeName(c.node.GetTypeName())
	c.Collation = cmp.Or(lastWord(c.node.GetCollClause().GetCollname()), "default")
	c.NotNull = slices.ContainsFunc(t.Key.Parts, func(p model.Part) bool { return p.Column == c.Name })
	c.Uses = []string{lastWord(c.node.GetTypeName().GetNames())}
	if integer, counts := serialTypes[c.Type]; counts {
		c.Type, c.Counter, c.NotNull, c.Rewrites = integer, model.Serial, true, true
	}
	for _, node := range c.node.GetConstraints() {
		switch k := node.GetConstraint(); k.GetContype() {
		case ast.ConstrType_CONSTR_NOTNULL:
			c.NotNull = true
		case ast.ConstrType_CONSTR_DEFAULT:
			if c.Default = r.expression(k.GetRawExpr()); c.Default == "NULL" || strings.HasPrefix(c.Default, "NULL::") {
				c.Default = ""
			}
			walk(k, func(n proto.Message) {
				if call, ok := n.(*ast.FuncCall); ok {
					c.Uses = append(c.Uses, lastWord(call.GetFuncname()))
				}
			})
		case ast.ConstrType_CONSTR_IDENTITY:
			when := map[string]string{"a": "ALWAYS", "d": "BY DEFAULT"}[k.GetGeneratedWhen()]
			c.Counter, c.NotNull, c.Rewrites = "GENERATED "+when+" AS IDENTITY", true, true
		case ast.ConstrType_CONSTR_GENERATED:
			c.Generated, c.Stored = r.expression(k.GetRawExpr()), k.GetGeneratedKind() != "v"
			c.Rewrites = c.Stored
		}
	}
	return c.Column
}
