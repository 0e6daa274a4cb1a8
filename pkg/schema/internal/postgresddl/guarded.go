package postgresddl

import (
	"encoding/json"
	"regexp"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// People and tools wrap a statement in a DO block to make it safe to repeat, with IF NOT EXISTS (...) or with a handler
// for duplicate_object. A plan does that anyway, so such a block stands for the statements within it.

// step is a statement of PL/pgSQL, in the parser's JSON. Any other kind than these has no field set.
type step struct {
	Block *struct {
		Body []step
	} `json:"PLpgSQL_stmt_block"`
	If *struct {
		Cond   query
		Then   []step            `json:"then_body"`
		Else   []step            `json:"else_body"`
		ElseIf []json.RawMessage `json:"elsif_list"`
	} `json:"PLpgSQL_stmt_if"`
	SQL *struct {
		Query query `json:"sqlstmt"`
	} `json:"PLpgSQL_stmt_execsql"`
	Return *struct{} `json:"PLpgSQL_stmt_return"`
}

type query struct {
	Expr struct{ Query string } `json:"PLpgSQL_expr"`
}

var notExists = regexp.MustCompile(`(?i)^\(?\s*NOT\s+EXISTS\b`)

// unguard returns the definitions in a DO block, or else the statement as it is.
func unguard(s statement) []statement {
	asItIs := []statement{s}
	if s.node.GetDoStmt() == nil {
		return asItIs
	}
	var functions []struct {
		Function struct{ Action step } `json:"PLpgSQL_function"`
	}
	tree, err := oliphant.ParsePlPgSqlToJSON(s.sql)
	if err != nil || json.Unmarshal([]byte(tree), &functions) != nil || len(functions) != 1 {
		return asItIs
	}
	sql, plain := flatten([]step{functions[0].Function.Action})
	within, err := parse(model.File{Text: sql})
	if !plain || err != nil || len(within) == 0 {
		return asItIs
	}
	for n := range within {
		if !defines(within[n].node) {
			return asItIs
		}
		within[n].place, within[n].Source = s.place, nil
	}
	return within
}

// flatten reports false if some step does more than guard.
func flatten(steps []step) (sql string, plain bool) {
	for _, s := range steps {
		part, plain := "", true
		switch {
		case s.Block != nil:
			part, plain = flatten(s.Block.Body)
		case s.If != nil && len(s.If.Else)+len(s.If.ElseIf) == 0 && notExists.MatchString(s.If.Cond.Expr.Query):
			part, plain = flatten(s.If.Then)
		case s.SQL != nil:
			part = s.SQL.Query.Expr.Query + "\n;"
		default:
			plain = s.Return != nil
		}
		if !plain {
			return "", false
		}
		sql += part
	}
	return sql, true
}

func defines(n *ast.Node) bool {
	switch n.GetNode().(type) {
	case *ast.Node_CreateExtensionStmt, *ast.Node_CreateEnumStmt, *ast.Node_CreateDomainStmt, *ast.Node_CompositeTypeStmt,
		*ast.Node_CreateSchemaStmt, *ast.Node_CreateStmt, *ast.Node_AlterTableStmt, *ast.Node_IndexStmt,
		*ast.Node_CreateTrigStmt, *ast.Node_CreatePolicyStmt:
		return true
	}
	return false
}
