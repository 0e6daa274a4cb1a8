package mysqlddl

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/format"
	"github.com/sqlc-dev/marino/mysql"
	"github.com/sqlc-dev/marino/types"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// restore writes a node as SQL. Its strings take the connection's character set, as they do in the files.
func restore(n ast.Node) string {
	const flags = format.DefaultRestoreFlags | format.RestoreStringEscapeBackslash | format.RestoreStringWithoutCharset |
		format.RestoreSpacesAroundBinaryOperation
	var sql strings.Builder
	_ = n.Restore(format.NewRestoreCtx(flags, &sql)) // It fails only on nodes that the parser does not make.
	return sql.String()
}

func expression(n ast.ExprNode) string {
	sql := restore(unbracketed(n))
	if now := currentTimestamp.FindStringSubmatch(sql); now != nil {
		return "CURRENT_TIMESTAMP" + model.If(now[1] != "", "("+now[1]+")")
	}
	return sql
}

var currentTimestamp = regexp.MustCompile(`^(?:CURRENT_TIMESTAMP|NOW|LOCALTIME|LOCALTIMESTAMP)\(0?([1-6]?)\)$`)

func unbracketed(n ast.ExprNode) ast.ExprNode {
	for {
		brackets, ok := n.(*ast.ParenthesesExpr)
		if !ok {
			return n
		}
		n = brackets.Expr
	}
}

// visitor calls itself for each node.
type visitor func(ast.Node)

func (v visitor) Enter(n ast.Node) (ast.Node, bool) {
	v(n)
	return n, false
}

func (visitor) Leave(n ast.Node) (ast.Node, bool) {
	return n, true
}

func columnsIn(expr ast.ExprNode) (names []string) {
	expr.Accept(visitor(func(n ast.Node) {
		if c, ok := n.(*ast.ColumnNameExpr); ok {
			names = append(names, c.Name.Name.L)
		}
	}))
	return model.Sorted(names)
}

// tablesIn returns the ID that each table of a query has if it is an object.
func tablesIn(query ast.Node) (ids []string) {
	query.Accept(visitor(func(n ast.Node) {
		if t, ok := n.(*ast.TableName); ok {
			ids = append(ids, "view "+t.Name.O, "table "+t.Name.O)
		}
	}))
	return ids
}

// defaultValue spells a constant as the column would store it, since that is all that the catalog keeps of it.
func defaultValue(c model.Column, tp *types.FieldType, n ast.ExprNode) string {
	text := expression(n)
	if text == "NULL" {
		return ""
	}
	number := strings.NewReplacer("TRUE", "1", "FALSE", "0", " ", "").Replace(text)
	switch value := valueOf(n).(type) {
	case string:
		text, number = value, strings.TrimSpace(value)
	case ast.BinaryLiteral:
		text = value.ToString()
		number = new(big.Int).SetBytes([]byte(text)).String()
	default:
		if !decimal.MatchString(number) {
			return text
		}
		text = number
	}
	if tp.GetType() == mysql.TypeYear {
		_, quoted := valueOf(n).(string)
		number = fullYear(number, quoted)
	}
	return stored(c, tp, text, number)
}

// fullYear gives a century to a year of one or two digits. Zero is the year 2000 only as a string.
func fullYear(digits string, quoted bool) string {
	year, err := strconv.Atoi(digits)
	switch {
	case err != nil || year > 99 || (year == 0 && (!quoted || len(digits) > 2)):
		return digits
	case year < 70:
		return strconv.Itoa(2000 + year)
	}
	return strconv.Itoa(1900 + year)
}

func valueOf(n ast.ExprNode) any {
	if constant, ok := unbracketed(n).(ast.ValueExpr); ok {
		return constant.GetValue()
	}
	return nil
}

var (
	decimal      = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)
	timeField    = regexp.MustCompile(`\.\d+$|^-|\d+`)
	shortYear    = regexp.MustCompile(`^(\d\d)(\D|\d{4}$|\d{10}$)`)
	packedFields = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d))?$`)
)

// stored converts a constant, which is given both as text and as a number.
func stored(c model.Column, tp *types.FieldType, text, number string) string {
	switch kind := tp.GetType(); {
	case kind == mysql.TypeDate || kind == mysql.TypeDatetime || kind == mysql.TypeTimestamp:
		if short := shortYear.FindStringSubmatch(text); short != nil && strings.ContainsAny(text, "123456789") {
			text = fullYear(short[1], true) + text[2:]
		}
		text = moment(packedFields.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6"), "0000-00-00 00:00:00")
	case kind == mysql.TypeDuration:
		text = moment(text, "00:00:00")
	case kind == mysql.TypeEnum || kind == mysql.TypeSet:
		text = members(c.Values, text, kind == mysql.TypeSet)
	case kind == mysql.TypeString:
		text = strings.TrimRight(text, " \x00")
	case types.IsTypeChar(kind) || types.IsTypeBlob(kind) || !decimal.MatchString(number):
	case (kind == mysql.TypeFloat || kind == mysql.TypeDouble) && tp.GetDecimal() < 0:
		value, _ := strconv.ParseFloat(number, 64) // The pattern admits only numbers.
		return strconv.FormatFloat(value, 'g', map[byte]int{mysql.TypeFloat: 6, mysql.TypeDouble: 15}[kind], 64)
	default:
		value, _ := new(big.Rat).SetString(number)
		return value.FloatString(min(max(tp.GetDecimal(), 0), 30))
	}
	return model.Quote("'", strings.ReplaceAll(text, `\`, `\\`))
}

// moment writes the fields of a date or a time over those of its zero.
func moment(text, zero string) string {
	fields, sign, fraction := timeField.FindAllString(text, -1), "", ""
	if len(fields) > 0 && fields[0] == "-" {
		sign, fields = "-", fields[1:]
	}
	if last := len(fields) - 1; last >= 0 && fields[last][0] == '.' {
		fraction, fields = strings.TrimSuffix(strings.TrimRight(fields[last], "0"), "."), fields[:last]
	}
	return sign + timeField.ReplaceAllStringFunc(zero, func(blank string) string {
		if len(fields) == 0 {
			return blank
		}
		field := fields[0]
		fields = fields[1:]
		return blank[min(len(field), len(blank)):] + field
	}) + fraction
}

// members spells the value of an ENUM or a SET as its type does.
func members(values []string, text string, many bool) string {
	given := []string{text}
	if many {
		given = strings.Split(text, ",")
	} else if slices.Contains(values, text) {
		return text
	}
	found := slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return !slices.ContainsFunc(given, func(g string) bool { return strings.EqualFold(strings.TrimRight(g, " "), value) })
	})
	return cmp.Or(strings.Join(found, ","), text)
}
