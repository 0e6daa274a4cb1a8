package postgresddl

import (
	"cmp"
	"strings"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// printer writes nodes as SQL, and keeps its first error. The library writes only whole statements, so each method puts
// its node into one, and cuts the rest off again.
type printer struct {
	err error
}

func (p *printer) statement(n *ast.Node) string {
	sql, err := oliphant.Deparse(&ast.ParseResult{Stmts: []*ast.RawStmt{{Stmt: n}}})
	p.err = cmp.Or(p.err, err)
	return sql
}

func (p *printer) expression(n *ast.Node) string {
	if n == nil {
		return ""
	}
	query := &ast.SelectStmt{TargetList: []*ast.Node{oliphant.MakeResTargetNodeWithVal(n, 0)}, Op: ast.SetOperation_SETOP_NONE}
	return strings.TrimPrefix(p.statement(&ast.Node{Node: &ast.Node_SelectStmt{SelectStmt: query}}), "SELECT ")
}

// line writes a column or a constraint of a CREATE TABLE.
func (p *printer) line(n *ast.Node) string {
	create := &ast.CreateStmt{Relation: oliphant.MakeSimpleRangeVar("t", 0), TableElts: []*ast.Node{n}}
	sql := p.statement(&ast.Node{Node: &ast.Node_CreateStmt{CreateStmt: create}})
	return strings.TrimSuffix(strings.TrimPrefix(sql, "CREATE TABLE t ("), ")")
}

func (p *printer) column(n *ast.ColumnDef) string {
	return p.line(&ast.Node{Node: &ast.Node_ColumnDef{ColumnDef: n}})
}

func (p *printer) typeName(n *ast.TypeName) string {
	return strings.TrimPrefix(p.column(&ast.ColumnDef{Colname: "c", TypeName: n}), "c ")
}

func (p *printer) index(n *ast.IndexStmt) string {
	return p.statement(&ast.Node{Node: &ast.Node_IndexStmt{IndexStmt: n}})
}

func constraintNode(k *ast.Constraint) *ast.Node {
	return &ast.Node{Node: &ast.Node_Constraint{Constraint: k}}
}

// words returns the strings of a list, such as the parts of a name.
func words(nodes []*ast.Node) (all []string) {
	for _, n := range nodes {
		all = append(all, n.GetString_().GetSval())
	}
	return all
}

// lastWord is a name without its schema.
func lastWord(nodes []*ast.Node) string {
	if len(nodes) == 0 {
		return ""
	}
	return nodes[len(nodes)-1].GetString_().GetSval()
}

// walk visits a node and all that is below it.
func walk(n proto.Message, visit func(proto.Message)) {
	visit(n)
	n.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				walk(value.List().Get(i).Message().Interface(), visit)
			}
		default:
			walk(value.Message().Interface(), visit)
		}
		return true
	})
}
