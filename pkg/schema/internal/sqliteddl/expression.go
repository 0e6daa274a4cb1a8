package sqliteddl

import (
	"strings"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// expression spells one for comparison. SQLite keeps the text that it was given, so only the layout can differ.
func expression(n ast.Expr) string {
	if n == nil {
		return ""
	}
	spelled := strings.TrimPrefix(spelling(ast.String(unbracketed(n))), "as ")
	return strings.NewReplacer("( ", "(", " )", ")", " ,", ",").Replace(spelled)
}

func unbracketed(n ast.Expr) ast.Expr {
	for {
		brackets, ok := n.(*ast.ParenExpr)
		if !ok {
			return n
		}
		n = brackets.X
	}
}

// nameIn returns the name that an expression is, if it is one. In an index, SQLite takes a string for a name too.
func nameIn(n ast.Expr) string {
	switch n := n.(type) {
	case *ast.Ident:
		return n.Name
	case *ast.Literal:
		return model.If(n.Kind == ast.LitString, n.Value)
	}
	return ""
}

// columnsIn returns the names that an expression reads.
func columnsIn(expr ast.Expr) []string {
	var found []string
	others := map[*ast.Ident]bool{}
	ast.Walk(expr, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncCall:
			others[n.Name] = true
		case *ast.CollateExpr:
			others[n.Name] = true
		case *ast.Ident:
			if name := strings.ToLower(n.Name); !others[n] && name != "true" && name != "false" {
				found = append(found, name)
			}
		}
		return true
	})
	return model.Sorted(found)
}

// isConstant reports whether ADD COLUMN takes a default on a table that has rows.
func isConstant(n ast.Expr) bool {
	switch n := unbracketed(n).(type) {
	case *ast.Literal:
		return n.Kind != ast.LitCurrentDate && n.Kind != ast.LitCurrentTime && n.Kind != ast.LitCurrentTimestamp
	case *ast.UnaryExpr:
		return (n.Op == ast.OpMinus || n.Op == ast.OpPlus) && isConstant(n.X)
	case *ast.CastExpr:
		return isConstant(n.X)
	case *ast.Ident:
		return true
	}
	return false
}
