package mysqlddl

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/mysql"
	"github.com/sqlc-dev/marino/types"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// addColumn returns the line without any foreign key.
func (r *reader) addColumn(t *table, l line, n *ast.ColumnDef) (unlinked string) {
	c := model.Column{Name: n.Name.Name.O, Place: l.place, SQL: l.sql, Values: n.Tp.GetElems()}
	c.Collation = t.collationOf(l, n)
	c.Type = typeName(n.Tp, c.Collation)
	if c.Collation == "binary" {
		c.Collation = ""
	}
	plain, withoutKey := *n, *n
	plain.Options, withoutKey.Options = nil, nil
	for _, o := range n.Options {
		if !r.readKey(t, l, c.Name, o) {
			readOption(&c, l, n.Tp, o)
			plain.Options = append(plain.Options, o)
		}
		if o.Tp != ast.ColumnOptionReference || !r.InlineReferences {
			withoutKey.Options = append(withoutKey.Options, o)
		}
	}
	if len(plain.Options) < len(n.Options) {
		c.SQL = definition(l, &plain)
	}
	c.Collation = r.withDefault(c.Collation)
	if c.Collation != "" && c.Collation == r.withDefault(t.collation) {
		c.Collated = collated(l, c, plain)
	}
	t.Columns = append(t.Columns, c)
	if len(withoutKey.Options) < len(n.Options) {
		return definition(l, &withoutKey)
	}
	return l.sql
}

// collated writes a column with its collation, which must come before a generated one's expression.
func collated(l line, c model.Column, n ast.ColumnDef) string {
	isCollation := func(o *ast.ColumnOption) bool { return o.Tp == ast.ColumnOptionCollate }
	switch {
	case n.Tp.GetCollate() != "" || slices.ContainsFunc(n.Options, isCollation):
		return c.SQL
	case c.Generated == "":
		return c.SQL + " COLLATE " + c.Collation
	}
	n.Options = append([]*ast.ColumnOption{{Tp: ast.ColumnOptionCollate, StrValue: c.Collation}}, n.Options...)
	return definition(l, &n)
}

// withDefault completes a collation of which only the character set has been given.
func (s Server) withDefault(collation string) string {
	return cmp.Or(s.DefaultCollations[collation], collation)
}

// definition writes a column. The parser would lose the character set of an ENUM, a SET and a NATIONAL type.
func definition(l line, n *ast.ColumnDef) string {
	charset := model.If(national.MatchString(l.sql), "utf8mb3")
	if len(n.Tp.GetElems()) > 0 {
		charset = n.Tp.GetCharset()
	}
	words := []string{restore(&ast.ColumnDef{Name: n.Name, Tp: n.Tp}), model.If(charset != "", "CHARACTER SET "+charset)}
	for _, o := range n.Options {
		words = append(words, restore(o))
	}
	return model.Words(words...)
}

// readKey reports whether an option is a key or a constraint, and records it if so.
func (r *reader) readKey(t *table, l line, column string, o *ast.ColumnOption) bool {
	quoted := "(" + model.Quote("`", column) + ")"
	i := model.Index{Place: l.place, Parts: []model.Part{{Column: column}}}
	switch o.Tp {
	case ast.ColumnOptionPrimaryKey:
		i.SQL = "PRIMARY KEY " + quoted
		t.Key = i
	case ast.ColumnOptionUniqKey:
		i.Unique, i.SQL = true, "UNIQUE KEY "+quoted
		t.Indexes = append(t.Indexes, i)
	case ast.ColumnOptionCheck:
		t.Constraints = append(t.Constraints, check(line{l.place, restore(o)}, o.ConstraintName, o.Expr, o.Enforced))
	case ast.ColumnOptionReference:
		key := line{l.place, "FOREIGN KEY " + quoted + " " + restore(o)}
		if r.InlineReferences {
			t.Constraints = append(t.Constraints, foreignKey(key, []string{column}, o.Refer))
		} else {
			r.Skip(l.place, "before version 9, MySQL ignores REFERENCES within a column's definition",
				"ALTER TABLE "+model.Quote("`", t.Name)+" ADD "+key.sql)
		}
	default:
		return false
	}
	return true
}

var bracketedDefault = regexp.MustCompile(`(?i)\bDEFAULT\s*\(`)

func readOption(c *model.Column, l line, tp *types.FieldType, o *ast.ColumnOption) {
	switch o.Tp {
	case ast.ColumnOptionNotNull:
		c.NotNull = true
	case ast.ColumnOptionNull:
		c.NotNull = false
	case ast.ColumnOptionAutoIncrement:
		c.Counter, c.NotNull, c.Rewrites = "AUTO_INCREMENT", true, true
	case ast.ColumnOptionDefaultValue:
		c.Default = defaultValue(*c, tp, o.Expr)
		if bracketedDefault.MatchString(l.sql) {
			c.Rewrites = true
			o.Expr = &ast.ParenthesesExpr{Expr: unbracketed(o.Expr)} // The parser drops them, and TEXT needs them.
		}
	case ast.ColumnOptionOnUpdate:
		c.Extra = model.Words("ON UPDATE", expression(o.Expr), c.Extra)
	case ast.ColumnOptionInvisible:
		c.Extra = model.Words(c.Extra, "INVISIBLE")
	case ast.ColumnOptionSrid:
		c.Type = fmt.Sprintf("%s SRID %d", c.Type, o.UintValue)
	case ast.ColumnOptionGenerated:
		c.Generated, c.Stored, c.Rewrites = expression(o.Expr), o.Stored, o.Stored
	case ast.ColumnOptionComment:
		if text, ok := o.Expr.(ast.ValueExpr); ok {
			c.Comment = text.GetString()
		}
	}
}

var national = regexp.MustCompile("(?i)^(`[^`]+`\\s*|\\S+\\s+)(NATIONAL|NCHAR|NVARCHAR)\\b")

// collationOf returns "binary" for bytes, and nothing for a type that holds no text.
func (t *table) collationOf(l line, n *ast.ColumnDef) string {
	tp := n.Tp.GetType()
	if !types.IsTypeChar(tp) && !types.IsTypeBlob(tp) && tp != mysql.TypeEnum && tp != mysql.TypeSet {
		return ""
	}
	charset, collation := cmp.Or(n.Tp.GetCharset(), model.If(national.MatchString(l.sql), "utf8mb3")), n.Tp.GetCollate()
	for _, o := range n.Options {
		if o.Tp == ast.ColumnOptionCollate {
			collation = o.StrValue
		}
	}
	found := cmp.Or(collationOf(charset, collation), t.collation)
	if charset, _, known := strings.Cut(found, "_"); known && collation == "" && mysql.HasBinaryFlag(n.Tp.GetFlag()) {
		return charset + "_bin"
	}
	return found
}

func collationOf(charset, collation string) string {
	name := strings.ToLower(cmp.Or(collation, model.If(charset != "", charset+"_")))
	if rest, isOld := strings.CutPrefix(name, "utf8_"); isOld {
		return "utf8mb3_" + rest
	}
	if name == "binary_" {
		return "binary"
	}
	return name
}

func size(n int) string {
	return fmt.Sprintf("(%d)", n)
}

// typeName spells a type as the catalog does since 8.0.19, which shows no display width but that of a boolean.
func typeName(tp *types.FieldType, collation string) string {
	kind, length, scale := tp.GetType(), tp.GetFlen(), tp.GetDecimal()
	unsigned, suffix := mysql.HasUnsignedFlag(tp.GetFlag()), ""
	switch kind {
	case mysql.TypeTiny:
		suffix = model.If(length == 1 && !unsigned, "(1)")
	case mysql.TypeNewDecimal:
		suffix = fmt.Sprintf("(%d,%d)", cmp.Or(max(length, 0), 10), max(scale, 0))
	case mysql.TypeFloat, mysql.TypeDouble:
		suffix = model.If(scale >= 0, fmt.Sprintf("(%d,%d)", length, scale))
	case mysql.TypeString, mysql.TypeVarchar, mysql.TypeBit:
		if suffix = size(length); length < 0 {
			suffix = "(1)"
		}
	case mysql.TypeDatetime, mysql.TypeTimestamp, mysql.TypeDuration:
		suffix = model.If(scale > 0, size(scale))
	case mysql.TypeEnum, mysql.TypeSet:
		values := slices.Clone(tp.GetElems())
		for n, value := range values {
			values[n] = model.Quote("'", value)
		}
		suffix = "(" + strings.Join(values, ",") + ")"
	case mysql.TypeBlob:
		kind = blobFor(length, collation)
	}
	return model.Words(types.TypeToStr(kind, collation)+suffix, model.If(unsigned, "unsigned"),
		model.If(mysql.HasZerofillFlag(tp.GetFlag()), "zerofill"))
}

// blobFor returns the smallest type with room for the characters of TEXT(length) or BLOB(length).
func blobFor(length int, collation string) byte {
	charset, _, _ := strings.Cut(collation, "_")
	widths := map[string]int{"binary": 1, "ascii": 1, "latin1": 1, "ucs2": 2, "utf8mb3": 3}
	switch bytes := length * cmp.Or(widths[charset], 4); {
	case bytes >= 1<<24:
		return mysql.TypeLongBlob
	case bytes >= 1<<16:
		return mysql.TypeMediumBlob
	case bytes > 0 && bytes < 1<<8:
		return mysql.TypeTinyBlob
	}
	return mysql.TypeBlob
}
