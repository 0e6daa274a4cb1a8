package mysqlddl

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/parser"
	"github.com/sqlc-dev/marino/types"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// This file spells what routines and views have besides their bodies, as the catalog's rows can be spelled too.

func function(n *ast.CreateFunctionStmt) string {
	parameters := []string{parameter("", "", n.ReturnType)}
	for _, p := range n.Params {
		parameters = append(parameters, parameter("IN", p.ParamName, p.ParamType))
	}
	return Heading(parameters)
}

func procedure(n *ast.ProcedureInfo) string {
	modes := map[int]string{ast.MODE_IN: "IN", ast.MODE_OUT: "OUT", ast.MODE_INOUT: "INOUT"}
	var parameters []string
	for _, p := range n.ProcedureParam {
		parameters = append(parameters, parameter(modes[p.Paramstatus], p.ParamName, p.ParamType))
	}
	return Heading(parameters)
}

// Heading joins a routine's parameters. A function's result comes first, with no mode or name.
func Heading(parameters []string) string {
	return "(" + strings.Join(parameters, ", ") + ")"
}

func parameter(mode, name string, tp *types.FieldType) string {
	return model.Words(mode, strings.ToLower(name), typeName(tp, collationOf(tp.GetCharset(), "")))
}

// Parameter spells a row of information_schema.parameters.
func Parameter(mode, name, dataType string) string {
	n, err := parseLine(parser.New(), "c "+dataType)
	if err != nil || len(n.Cols) != 1 {
		return model.Words(mode, name, dataType)
	}
	return parameter(mode, name, n.Cols[0].Tp)
}

// checkOption is needed because the parser gives a view that has none the same value as one with CASCADED.
var checkOption = regexp.MustCompile(`(?i)\bWITH\s+(?:(LOCAL|CASCADED)\s+)?CHECK\s+OPTION\s*$`)

func view(s statement, n *ast.CreateViewStmt) model.Object {
	check := "NONE"
	if match := checkOption.FindStringSubmatch(s.masked()); match != nil {
		check = cmp.Or(strings.ToUpper(match[1]), "CASCADED")
	}
	o := model.Object{Kind: "view", Needs: tablesIn(n.Select), Query: restore(n.Select)}
	o.Heading = strings.ToLower(n.Security.String() + " " + check)
	for _, name := range n.Cols {
		o.Columns = append(o.Columns, name.L)
	}
	return o
}
