// Package postgresddl reads PostgreSQL's DDL, as people write it and as pg_dump and the catalog's functions print it.
package postgresddl

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

type reader struct {
	model.Builder
	printer
	namespace string
	tables    []*table

	// live is true for the catalog's text, all of which is about one table.
	live bool
}

type statement struct {
	*model.Source
	node  *ast.Node
	place model.Place
	sql   string
}

// at finds a part of it. One that was within another statement has no source, and has that one's place throughout.
func (s statement) at(location int32) model.Place {
	if s.Source == nil || location <= 0 {
		return s.place
	}
	return s.Place(int(location))
}

// Read returns what some files define. A name without a schema is in namespace, which is public by default.
func Read(files []model.File, namespace string) (model.Schema, error) {
	return (&reader{namespace: cmp.Or(namespace, "public")}).readAll(files)
}

// ReadLive reads one table as the catalog describes it: a CREATE TABLE, and then its indexes.
func ReadLive(name, sql string) (model.Table, error) {
	defined, err := (&reader{live: true}).readAll([]model.File{{Path: "table " + name, Text: sql}})
	if err != nil {
		return model.Table{}, err
	}
	return defined.Tables[0], nil
}

func (r *reader) readAll(files []model.File) (model.Schema, error) {
	var all []statement
	for _, f := range files {
		statements, err := parse(f)
		if err != nil {
			return model.Schema{}, err
		}
		for _, s := range statements {
			all = append(all, unguard(s)...)
		}
	}
	slices.SortStableFunc(all, func(a, b statement) int { return cmp.Compare(turn(a.node), turn(b.node)) })
	for _, s := range all {
		if err := r.read(s); err != nil {
			return model.Schema{}, err
		}
		if r.err != nil {
			return model.Schema{}, s.place.Errorf("%w", r.err)
		}
	}
	tables := make([]model.Table, len(r.tables))
	for n, t := range r.tables {
		if tables[n] = r.finish(t); r.err != nil {
			return model.Schema{}, t.Place.Errorf("%w", r.err)
		}
	}
	return r.Finish(tables), nil
}

// turn orders the statements, so that one may come in an earlier file than what it is about.
func turn(n *ast.Node) int {
	switch n.GetNode().(type) {
	case *ast.Node_CreateSchemaStmt:
		return 0
	case *ast.Node_CreateExtensionStmt:
		return 1
	case *ast.Node_CreateStmt:
		return 2
	case *ast.Node_AlterTableStmt, *ast.Node_IndexStmt, *ast.Node_AlterEnumStmt:
		return 4
	case *ast.Node_CommentStmt, *ast.Node_AlterSeqStmt:
		return 5
	}
	return 3
}

// forPsql matches what psql does not send as SQL: the commands that a dump has, and the rows after a COPY.
var forPsql = regexp.MustCompile(`(?m)^\\(?:(?:un)?restrict|connect|c|set|echo|encoding)\b.*$|` +
	`(?i:\bFROM stdin;)(\n(?s:.*?)(?m:^)\\\.$)`)

func parse(f model.File) ([]statement, error) {
	source, text := model.NewSource(f), []byte(f.Text)
	if strings.Contains(f.Text, `\`) {
		for _, match := range forPsql.FindAllStringSubmatchIndex(f.Text, -1) {
			start, end := max(match[0], match[2]), match[1]
			source.Erase(start, end)
			copy(text[start:end], strings.Repeat(" ", end-start))
		}
	}
	tree, err := parser.ParseFile(string(text))
	if fault, ok := errors.AsType[*parser.Error](err); ok {
		characters := []rune(string(text))
		offset := len(string(characters[:min(max(fault.Cursorpos-1, 0), len(characters))]))
		return nil, source.Place(min(offset, len(text))).Errorf("%.200s", fault.Message)
	}
	if err != nil {
		return nil, source.Place(0).Errorf("%w", err)
	}
	for _, comment := range tree.Comments {
		source.Erase(int(comment.GetStart()), int(comment.GetEnd()))
	}
	statements := make([]statement, len(tree.Stmts))
	for n, raw := range tree.Stmts {
		start, end := int(raw.GetStmtLocation()), int(raw.GetStmtLocation()+raw.GetStmtLen())
		if start == end {
			end = len(text)
		}
		statements[n] = statement{source, raw.GetStmt(), source.Place(start), source.Text(start, end)}
	}
	return statements, nil
}

func (r *reader) read(s statement) error {
	switch n := s.node.GetNode().(type) {
	case *ast.Node_CreateStmt:
		return r.createTable(s, n.CreateStmt)
	case *ast.Node_IndexStmt:
		return r.createIndex(s, n.IndexStmt)
	case *ast.Node_AlterTableStmt:
		return r.alterTable(s, n.AlterTableStmt)
	case *ast.Node_AlterSeqStmt:
		r.alterSequence(s, n.AlterSeqStmt)
	case *ast.Node_AlterEnumStmt:
		return r.alterEnum(s, n.AlterEnumStmt)
	case *ast.Node_CommentStmt:
		r.comment(s, n.CommentStmt)
	case *ast.Node_RenameStmt, *ast.Node_AlterObjectSchemaStmt:
		return model.IsMigration(s.place, s.sql)
	case *ast.Node_DropStmt:
		r.Drop(s.place, s.sql, r.dropped(n.DropStmt)...)
	case *ast.Node_InsertStmt, *ast.Node_UpdateStmt, *ast.Node_DeleteStmt, *ast.Node_CopyStmt, *ast.Node_TruncateStmt:
		r.Skip(s.place, model.ChangesRows, s.sql)
	case *ast.Node_GrantStmt, *ast.Node_AlterOwnerStmt, *ast.Node_AlterDefaultPrivilegesStmt:
		r.Skip(s.place, model.SetsRights, s.sql)
	case *ast.Node_VariableSetStmt: // Like those below, this concerns only the connection that loads a dump.
		return r.checkSearchPath(s, n.VariableSetStmt)
	case *ast.Node_TransactionStmt:
	default:
		if !r.addObject(s) && !strings.HasPrefix(s.sql, "SELECT pg_catalog.set_config(") {
			r.Skip(s.place, model.Unmanaged, s.sql)
		}
	}
	return nil
}

// checkSearchPath refuses a path that would have put the tables somewhere else.
func (r *reader) checkSearchPath(s statement, n *ast.VariableSetStmt) error {
	if n.GetName() != "search_path" || len(n.GetArgs()) == 0 {
		return nil
	}
	first := n.GetArgs()[0].GetAConst().GetSval().GetSval()
	if slices.Contains([]string{"", "$user", "public", "pg_catalog", r.namespace}, first) {
		return nil
	}
	return s.place.Errorf("the files cannot set search_path; put %[1]s in front of each name, or set schema.name to %[1]s", first)
}

func (r *reader) dropped(n *ast.DropStmt) (names []string) {
	for _, o := range n.GetObjects() {
		parts := slices.Concat(o.GetList().GetItems(), o.GetTypeName().GetNames(), o.GetObjectWithArgs().GetObjname())
		names = append(names, cmp.Or(r.nameOf(parts), o.GetString_().GetSval()))
	}
	return names
}

// Name is what a table or an object is called in the model, where the default namespace goes without saying.
func Name(defaultNamespace, namespace, name string) string {
	if namespace == "" || namespace == defaultNamespace {
		return name
	}
	return namespace + "." + name
}

func (r *reader) relation(n *ast.RangeVar) string {
	return Name(r.namespace, n.GetSchemaname(), n.GetRelname())
}

func (r *reader) nameOf(parts []*ast.Node) string {
	names := append([]string{"", ""}, words(parts)...)
	return Name(r.namespace, names[len(names)-2], names[len(names)-1])
}

func (r *reader) table(name string) *table {
	t, _ := model.Find(r.tables, func(t *table) bool { return t.Name == name })
	return t
}
