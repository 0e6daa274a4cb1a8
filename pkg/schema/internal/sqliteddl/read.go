// Package sqliteddl reads SQLite's DDL, as people write it and as sqlite3's .schema and .dump print it.
package sqliteddl

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/meyer/ast"
	"github.com/sqlc-dev/meyer/lexer"
	"github.com/sqlc-dev/meyer/parser"
	"github.com/sqlc-dev/meyer/token"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

type reader struct {
	model.Builder
	tables []*table
}

// statement is one of a file's.
type statement struct {
	*model.Source
	node ast.Stmt
}

func (s statement) at(n ast.Node) model.Place { return s.Place(n.Pos()) }
func (s statement) text(n ast.Node) string    { return s.Text(n.Pos(), n.End()) }
func (s statement) place() model.Place        { return s.at(s.node) }
func (s statement) sql() string               { return strings.TrimSpace(strings.TrimSuffix(s.text(s.node), ";")) }

// Read returns what some files define.
func Read(files []model.File) (model.Schema, error) {
	var first, rest []statement // A table may be defined in a later file than its indexes.
	for _, f := range files {
		statements, err := parse(f)
		if err != nil {
			return model.Schema{}, err
		}
		for _, s := range statements {
			switch s.node.(type) {
			case *ast.CreateTableStmt, *ast.CreateVirtualTableStmt, *ast.CreateViewStmt:
				first = append(first, s)
			default:
				rest = append(rest, s)
			}
		}
	}
	r := &reader{}
	for _, s := range append(first, rest...) {
		if err := r.read(s); err != nil {
			return model.Schema{}, err
		}
	}
	var tables []model.Table
	for _, t := range r.tables {
		if !r.isShadow(t.Name) {
			tables = append(tables, t.finish())
		}
	}
	return r.Finish(tables), nil
}

func parse(f model.File) ([]statement, error) {
	source := model.NewSource(f)
	nodes, err := parser.ParseString(f.Text)
	if fault, ok := errors.AsType[*parser.Error](err); ok {
		return nil, source.Place(min(max(fault.Offset, 0), len(f.Text))).Errorf("%s", fault.Message)
	}
	if err != nil {
		return nil, source.Place(0).Errorf("%w", err)
	}
	_, trivia := lexer.LexFile(f.Text)
	for _, t := range trivia {
		if t.Kind == token.COMMENT {
			source.Erase(t.Pos, t.End)
		}
	}
	statements := make([]statement, len(nodes))
	for n, node := range nodes {
		statements[n] = statement{source, node}
	}
	return statements, nil
}

func (r *reader) read(s statement) error {
	switch n := s.node.(type) {
	case *ast.CreateTableStmt:
		return r.createTable(s, n)
	case *ast.CreateIndexStmt:
		return r.createIndex(s, n)
	case *ast.AlterTableStmt:
		return r.alterTable(s, n)
	case *ast.CreateVirtualTableStmt:
		r.addObject(s, "table", n.Name, false)
	case *ast.CreateViewStmt:
		r.addObject(s, "view", n.Name, n.Temp)
	case *ast.CreateTriggerStmt:
		r.addObject(s, "trigger", n.Name, n.Temp)
	case *ast.DropTableStmt:
		r.Drop(s.place(), s.sql(), n.Name.Name.Name)
	case *ast.DropViewStmt:
		r.Drop(s.place(), s.sql(), n.Name.Name.Name)
	case *ast.DropTriggerStmt:
		r.Drop(s.place(), s.sql(), n.Name.Name.Name)
	case *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt:
		r.Skip(s.place(), model.ChangesRows, s.sql())
	case *ast.BeginStmt, *ast.CommitStmt:
	default:
		if !keysPragma.MatchString(s.sql()) {
			r.Skip(s.place(), model.Unmanaged, s.sql())
		}
	}
	return nil
}

// keysPragma is how a dump begins. It concerns only the connection that loads it.
var keysPragma = regexp.MustCompile(`(?i)^PRAGMA\s+foreign_keys\b`)

func (r *reader) addObject(s statement, kind string, name *ast.QualifiedName, temporary bool) {
	if temporary {
		r.Skip(s.place(), "it would last only as long as one connection", s.sql())
		return
	}
	r.Add(model.Object{
		Kind: kind, Name: name.Name.Name, Place: s.place(), Create: []string{s.sql()}, Late: kind != "table",
		Definition: spelling(s.Text(name.End(), s.node.End())),
	})
}

// spelling is some SQL without its layout, the case of its words, and the quotes of its names.
func spelling(sql string) string {
	words := []string{"as"} // One definition thus never ends with another.
	for _, t := range lexer.Lex(sql) {
		switch word := sql[t.Pos:t.End]; t.Kind {
		case token.EOF, token.SEMI:
		case token.STRING:
			words = append(words, word)
		default:
			words = append(words, strings.ToLower(strings.Trim(word, "\"`[]")))
		}
	}
	return strings.Join(words, " ")
}

// shadowSuffixes end the names of the tables that FTS and R*Tree make for themselves, and that .schema prints too.
var shadowSuffixes = []string{
	"data", "idx", "content", "docsize", "config", "segments", "segdir", "stat", "node", "parent", "rowid",
}

func (r *reader) isShadow(name string) bool {
	cut := strings.LastIndex(name, "_")
	return cut > 0 && slices.Contains(shadowSuffixes, name[cut+1:]) && r.Object("table "+name[:cut]) != nil
}

func (r *reader) table(name string) *table {
	t, _ := model.Find(r.tables, func(t *table) bool { return strings.EqualFold(t.Name, name) })
	return t
}

func (r *reader) createTable(s statement, n *ast.CreateTableStmt) error {
	name := n.Name.Name.Name
	switch first := r.table(name); {
	case strings.HasPrefix(strings.ToLower(name), "sqlite_"): // SQLite makes these itself.
		return nil
	case first != nil && n.IfNotExists:
		return nil
	case first != nil:
		return model.DefinedTwice(s.place(), "table "+name, first.Place)
	case n.Temp || n.Select != nil:
		r.addObject(s, "table", n.Name, n.Temp)
		if o := r.Object("table " + name); o != nil {
			o.Late, o.Definition = true, ""
		}
		return nil
	}
	r.tables = append(r.tables, newTable(s, n))
	return nil
}

func (r *reader) createIndex(s statement, n *ast.CreateIndexStmt) error {
	t, name := r.table(n.Table.Name), n.Name.Name.Name
	if t == nil {
		return model.NotDefined(s.place(), "table "+n.Table.Name)
	}
	for _, other := range r.tables {
		if first, taken := other.Index(name); taken && n.IfNotExists {
			return nil
		} else if taken {
			return model.DefinedTwice(s.place(), "index "+name, first.Place)
		}
	}
	sql := model.Words("CREATE", model.If(n.Unique, "UNIQUE"), "INDEX", s.Text(n.Name.Pos(), n.End()))
	i := model.Index{
		Name: name, Place: s.place(), Unique: n.Unique, Parts: t.parts(n.Columns), Where: expression(n.Where),
		SQL: model.OneLine(strings.TrimSpace(strings.TrimSuffix(sql, ";"))),
	}
	t.Indexes, t.Create = append(t.Indexes, i), append(t.Create, i.SQL)
	return nil
}

func (r *reader) alterTable(s statement, n *ast.AlterTableStmt) error {
	t := r.table(n.Table.Name.Name)
	switch {
	case t == nil:
		return model.NotDefined(s.place(), "table "+n.Table.Name.Name)
	case n.Action != ast.AlterAddColumn:
		return model.IsMigration(s.place(), s.sql())
	}
	t.addColumn(s, n.ColumnDef)
	t.Create = append(t.Create, s.sql())
	t.head += ", " + s.text(n.ColumnDef)
	return nil
}
