// Package mysqlddl reads MySQL's DDL, as people write it and as mysqldump and SHOW CREATE TABLE print it.
package mysqlddl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/parser"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// Server is what the meaning of the files depends on. The zero value is for files that no server is to get yet.
type Server struct {
	Database string

	// InlineReferences is true from MySQL 9 on. Before that, REFERENCES within a column's definition does nothing.
	InlineReferences bool

	// DefaultCollations has that of each character set, under the set's name and an underscore.
	DefaultCollations map[string]string
}

type reader struct {
	model.Builder
	Server
	parser *parser.Parser
	tables []*table
}

type statement struct {
	span
	node     ast.StmtNode
	timeZone string
}

// Read returns what some files define.
func Read(files []model.File, server Server) (model.Schema, error) {
	r := &reader{Server: server, parser: parser.New()}
	var first, rest []statement // A table may be defined in a later file than its indexes.
	for _, f := range files {
		statements, err := r.parseFile(f)
		if err != nil {
			return model.Schema{}, err
		}
		for _, s := range statements {
			if _, creates := s.node.(*ast.CreateTableStmt); creates {
				first = append(first, s)
			} else {
				rest = append(rest, s)
			}
		}
	}
	for _, s := range append(first, rest...) {
		if err := r.read(s); err != nil {
			return model.Schema{}, err
		}
	}
	tables := make([]model.Table, len(r.tables))
	for n, t := range r.tables {
		var err error
		if tables[n], err = r.finish(t); err != nil {
			return model.Schema{}, err
		}
	}
	return r.Finish(tables), nil
}

var compound = regexp.MustCompile(`(?is)^\s*CREATE\b[^(]*?(?:\(\))?\s*\b(TRIGGER|FUNCTION|PROCEDURE|EVENT)\b.*?\bBEGIN\b`)

var blockWord = regexp.MustCompile(`(?i)(?:^|[^\w.@])(BEGIN|CASE|END(?:\s+(?:IF|LOOP|WHILE|REPEAT|CASE)\b)?)\b`)

// isWhole reports whether what follows a BEGIN has the END for it.
func isWhole(body string) bool {
	depth := 1
	for _, match := range blockWord.FindAllStringSubmatch(body, -1) {
		switch strings.ToUpper(strings.Join(strings.Fields(match[1]), " ")) {
		case "BEGIN", "CASE":
			depth++
		case "END", "END CASE":
			depth--
		}
	}
	return depth <= 0
}

func (r *reader) parseFile(f model.File) (statements []statement, _ error) {
	spans := newScript(f).statements()
	timeZone := ""
	for n := 0; n < len(spans); n++ {
		s := spans[n]
		if head := compound.FindString(s.masked()); head != "" && !strings.Contains(s.masked(), ";") {
			// The file has set no DELIMITER, so the body has been cut up.
			for n+1 < len(spans) && !isWhole(s.masked()[len(head):]) {
				n++
				s.end = spans[n].end
			}
		}
		node, err := r.parse(s)
		if err != nil {
			return nil, err
		}
		timeZone = timeZoneAfter(node, timeZone)
		statements = append(statements, statement{s, node, timeZone})
	}
	return statements, nil
}

var syntaxError = regexp.MustCompile(`(?s)line (\d+) column \d+ near "([^\n]{0,60})`)

func (r *reader) parse(s span) (ast.StmtNode, error) {
	sql := s.sql()
	if head := compound.FindString(s.masked()); head != "" {
		sql = s.Text(s.start, s.start+len(head)) + " END" // Only the server needs to understand a body.
	}
	node, err := r.parser.ParseOneStmt(sql, "", "")
	if err == nil {
		return node, nil
	}
	match := syntaxError.FindStringSubmatch(err.Error())
	if match == nil {
		return nil, s.place().Errorf("%w", err)
	}
	line, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
	return nil, s.lineOf(line).Errorf("syntax error near %q", strings.TrimSuffix(strings.TrimSpace(match[2]), `"`))
}

// lineOf finds a line of the span's SQL, from which lines of comments are missing.
func (s span) lineOf(line int) model.Place {
	offset := s.start
	for text := range strings.Lines(s.masked()) {
		if offset += len(text); strings.Count(s.Text(s.start, offset), "\n")+1 >= line && strings.TrimSpace(text) != "" {
			return s.Place(offset - len(text))
		}
	}
	return s.place()
}

func (r *reader) read(s statement) error {
	switch n := s.node.(type) {
	case *ast.CreateTableStmt:
		return r.createTable(s, n)
	case *ast.CreateIndexStmt:
		return r.createIndex(s, n)
	case *ast.AlterTableStmt:
		return r.alterTable(s, n)
	case *ast.CreateViewStmt:
		// An old mysqldump first prints a table in the place of each view.
		r.tables = slices.DeleteFunc(r.tables, func(t *table) bool { return t.Name == n.ViewName.Name.O })
		return r.addObject(s, n.ViewName, view(s, n))
	case *ast.CreateTriggerStmt:
		return r.addObject(s, n.TriggerName, model.Object{
			Kind: "trigger", Table: n.Table.Name.O, Definition: Body(s.sql()),
			Heading: strings.ToLower(model.Words(n.TriggerTime.String(), n.TriggerEvent.String(), "ON", n.Table.Name.O)),
		})
	case *ast.CreateFunctionStmt:
		return r.addObject(s, n.FunctionName, model.Object{Kind: "function", Definition: Body(s.sql()), Heading: function(n)})
	case *ast.ProcedureInfo:
		return r.addObject(s, n.ProcedureName, model.Object{Kind: "procedure", Definition: Body(s.sql()), Heading: procedure(n)})
	case *ast.CreateEventStmt:
		r.Skip(s.place(), "an event runs by itself once it is created, and can change rows", ForClient(s.sql()))
	case *ast.RenameTableStmt:
		return model.IsMigration(s.place(), s.sql())
	case *ast.DropTableStmt:
		var names []string
		for _, t := range n.Tables {
			names = append(names, t.Name.O)
		}
		r.Drop(s.place(), s.sql(), names...)
	case *ast.InsertStmt, *ast.UpdateStmt, *ast.DeleteStmt, *ast.TruncateTableStmt:
		r.Skip(s.place(), model.ChangesRows, s.sql())
	case *ast.GrantStmt, *ast.RevokeStmt:
		r.Skip(s.place(), model.SetsRights, s.sql())
	case *ast.CreateDatabaseStmt, *ast.AlterDatabaseStmt, *ast.UseStmt:
		r.Skip(s.place(), "the tables go in the connection's database", s.sql())
	case *ast.SetStmt, *ast.LockTablesStmt, *ast.UnlockTablesStmt, *ast.BeginStmt, *ast.CommitStmt:
		// These concern only the connection that loads a dump.
	default:
		if words := strings.Fields(s.sql()); len(words) > 0 && strings.EqualFold(words[0], "DROP") {
			r.Drop(s.place(), s.sql(), strings.Trim(words[len(words)-1], "`"))
		} else {
			r.Skip(s.place(), model.Unmanaged, s.sql())
		}
	}
	return nil
}

func (r *reader) addObject(s statement, name *ast.TableName, o model.Object) error {
	o.Name, o.Place, o.Create = name.Name.O, s.place(), []string{s.sql()}
	o.Late = o.Kind != "function" && o.Kind != "procedure" // The server looks into these only when they are called.
	r.Add(o)
	return r.checkDatabase(s.place(), name)
}

func (r *reader) checkDatabase(at model.Place, name *ast.TableName) error {
	if name.Schema.O == "" || r.Database == "" || name.Schema.O == r.Database {
		return nil
	}
	return at.Errorf("%s.%s is not in the connection's database, %s; leave the database's name out",
		name.Schema.O, name.Name.O, r.Database)
}

// Body spells the text of a routine or a trigger for comparison. The server's copy has lost some escapes.
func Body(sql string) string {
	text := newScript(model.File{Text: sql}).Text(0, len(sql))
	return strings.ToLower(strings.TrimRight(bodyNoise.ReplaceAllString(text, ""), ";"))
}

var bodyNoise = regexp.MustCompile(`\b_[a-z0-9]+\s*'|\\[nrt0]|[\s'"\\` + "`]")

func (r *reader) table(name string) *table {
	t, _ := model.Find(r.tables, func(t *table) bool { return t.Name == name })
	return t
}

func (r *reader) createTable(s statement, n *ast.CreateTableStmt) error {
	name := n.Table.Name.O
	switch first := r.table(name); {
	case first != nil && n.IfNotExists:
		return nil
	case first != nil:
		return model.DefinedTwice(s.place(), "table "+name, first.Place)
	case n.TemporaryKeyword != ast.TemporaryNone:
		r.Skip(s.place(), "it would last only as long as one connection", s.sql())
		return nil
	case n.ReferTable != nil || n.Select != nil:
		return r.addObject(s, n.Table, model.Object{Kind: "table", RunsQuery: n.Select != nil})
	}
	t := newTable(s.span, name)
	t.options, t.timeZone = n.Options, s.timeZone
	r.tables = append(r.tables, t)
	return r.checkDatabase(s.place(), n.Table)
}

func (r *reader) createIndex(s statement, n *ast.CreateIndexStmt) error {
	t := r.table(n.Table.Name.O)
	if t == nil {
		return model.NotDefined(s.place(), "table "+n.Table.Name.O)
	}
	kinds := map[ast.IndexKeyType]string{
		ast.IndexKeyTypeUnique: "UNIQUE", ast.IndexKeyTypeFulltext: "FULLTEXT", ast.IndexKeyTypeSpatial: "SPATIAL",
	}
	head, _, tail := s.bracketed()
	options := ""
	if n.IndexOption != nil {
		options = restore(n.IndexOption)
	}
	t.add(s.place(), model.Words(kinds[n.KeyType], "KEY", model.Quote("`", n.IndexName), s.Text(head.end, tail.start), options))
	return nil
}

var (
	alterHead = regexp.MustCompile(`(?i)^\s*ALTER\s+TABLE\s*[^\s.]+(\s*\.\s*\S+)?`)
	alterVerb = regexp.MustCompile(`(?i)^\s*(ADD|MODIFY)\b(\s+COLUMN\b)?`)
	position  = regexp.MustCompile(`(?i)\s(FIRST|AFTER\s+\S+)\s*$`)
)

// alterTable works the additions into the CREATE TABLE, so that the table appears whole or not at all.
func (r *reader) alterTable(s statement, n *ast.AlterTableStmt) error {
	t := r.table(n.Table.Name.O)
	if t == nil {
		return model.NotDefined(s.place(), "table "+n.Table.Name.O)
	}
	clauses, _ := s.after(alterHead).items()
	for _, clause := range clauses {
		node, err := r.parser.ParseOneStmt("ALTER TABLE t "+clause.sql(), "", "")
		alter, ok := node.(*ast.AlterTableStmt)
		if err != nil || !ok || len(alter.Specs) != 1 || !t.alter(clause, alter.Specs[0]) {
			return model.IsMigration(clause.place(), s.sql())
		}
	}
	return nil
}
