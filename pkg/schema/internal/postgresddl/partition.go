package postgresddl

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// ParentTrait is the name of the trait that says which table another is a partition or an heir of.
const ParentTrait = "parent"

// partitioning describes how a table is divided.
func (r *reader) partitioning(n *ast.PartitionSpec) model.Trait {
	trait := model.Trait{Name: "partitioning", Value: "off"}
	if n == nil {
		return trait
	}
	var parts []string
	for _, node := range n.GetPartParams() {
		part := node.GetPartitionElem()
		column := cmp.Or(part.GetName(), lastWord(part.GetExpr().GetColumnRef().GetFields()))
		parts = append(parts, cmp.Or(column, "an expression"))
		trait.Detail += model.If(column == "", r.expression(part.GetExpr())+";")
	}
	strategy := strings.TrimPrefix(n.GetStrategy().String(), "PARTITION_STRATEGY_")
	trait.Value = "by " + strings.ToLower(strategy) + " " + model.List(parts)
	return trait
}

// bound writes the words that say which rows a partition takes.
func (p *printer) bound(n *ast.PartitionBoundSpec) string {
	if n == nil {
		return ""
	}
	parent := &ast.Node{Node: &ast.Node_RangeVar{RangeVar: oliphant.MakeSimpleRangeVar("p", 0)}}
	create := &ast.CreateStmt{Relation: oliphant.MakeSimpleRangeVar("t", 0), InhRelations: []*ast.Node{parent}, Partbound: n}
	sql := p.statement(&ast.Node{Node: &ast.Node_CreateStmt{CreateStmt: create}})
	return strings.TrimPrefix(sql, "CREATE TABLE t PARTITION OF p ")
}

// boundNoise is what the server commonly adds to the values of a bound.
var boundNoise = regexp.MustCompile(`( 00:00:00)?(\+00)?'|\s`)

// Parentage describes a table's place under another.
func Parentage(t model.Table) model.Trait {
	role := " (by inheritance)"
	if t.Bound != "" {
		role = " (as " + map[bool]string{true: "its default", false: "a"}[t.Bound == "DEFAULT"] + " partition)"
	}
	return model.Trait{
		Name: ParentTrait, Value: cmp.Or(model.If(t.Parent != "", t.Parent+role), "none"),
		Detail: strings.ToLower(boundNoise.ReplaceAllString(t.Bound, "")),
	}
}
