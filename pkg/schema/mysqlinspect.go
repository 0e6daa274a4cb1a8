package schema

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
)

func describeMySQL(ctx context.Context, q database.Querier, withCollations bool) (mysqlddl.Server, error) {
	type row struct{ name, version string }
	rows, err := database.QueryAll(ctx, q, func(r *row) []any { return []any{&r.name, &r.version} },
		"SELECT COALESCE(DATABASE(), ''), VERSION()")
	if err != nil {
		return mysqlddl.Server{}, err
	}
	if len(rows) == 0 || rows[0].name == "" {
		return mysqlddl.Server{}, errors.New("the connection has no default database; end its DSN with /DATABASE")
	}
	major, _ := strconv.Atoi(strings.Split(rows[0].version, ".")[0]) // Anything odd counts as old.
	server := mysqlddl.Server{Database: rows[0].name, InlineReferences: major >= 9, DefaultCollations: map[string]string{}}
	if !withCollations {
		return server, nil
	}
	defaults, err := texts(ctx, q, "SELECT default_collate_name FROM information_schema.character_sets")
	for _, collation := range defaults {
		collation = strings.Replace(collation, "utf8_", "utf8mb3_", 1)
		charset, _, _ := strings.Cut(collation, "_")
		server.DefaultCollations[charset+"_"] = collation
	}
	return server, err
}

// inspect reads SHOW CREATE TABLE, whose text is the same language as the files'.
func (s *mysqlServer) inspect(ctx context.Context, conn lockedConn, wanted *release) (live, error) {
	server, err := describeMySQL(ctx, conn, s.application)
	if err != nil {
		return live{}, err
	}
	collations, err := s.findTables(ctx, conn, wanted)
	if err != nil {
		return live{}, err
	}
	have := newLive()
	for name, byColumn := range collations {
		t, err := s.showTable(ctx, conn, name, server)
		if fault, ok := errors.AsType[*mysql.MySQLError](err); ok && fault.Number == noSuchTable {
			continue
		}
		if err != nil {
			return live{}, err
		}
		want, _ := wanted.table(name)
		have.tables[name] = restoreUnshown(t, want, byColumn)
	}
	if len(wanted.Objects) > 0 {
		if err := s.findObjects(ctx, conn, wanted, &have); err != nil {
			return live{}, err
		}
	}
	return have, have.resolveDoubts(wanted, &mysqlSpeller{ctx: ctx, conn: conn.Conn, known: &s.spelled}, false)
}

// restoreUnshown returns a copy of a table with what SHOW CREATE TABLE leaves out, such as a collation that is a default.
func restoreUnshown(t, want table, collations map[string]string) table {
	t.Columns = slices.Clone(t.Columns)
	for n, c := range t.Columns {
		same, _ := want.Column(c.Name)
		t.Columns[n] = mysqlddl.Restore(c, same)
		t.Columns[n].Collation = strings.Replace(collations[c.Name], "utf8_", "utf8mb3_", 1)
	}
	if len(want.Key.Parts) == 0 && slices.Equal(t.Key.Columns(), []string{"my_row_id"}) {
		t.Key = index{} // sql_generate_invisible_primary_key has added it.
	}
	return t
}

const noSuchTable = 1146

// findTables returns the collation of each column of each table that matters.
func (s *mysqlServer) findTables(ctx context.Context, conn lockedConn, wanted *release) (map[string]map[string]string, error) {
	condition, args := "LEFT(table_name, 8) = 'waybill_'", []any{}
	if s.application {
		condition = "table_name IN (''" + strings.Repeat(", ?", len(wanted.Tables)) + ")"
		for _, t := range wanted.Tables {
			args = append(args, t.Name)
		}
	}
	type row struct{ table, column, collation string }
	rows, err := database.QueryAll(ctx, conn, func(r *row) []any { return []any{&r.table, &r.column, &r.collation} }, `
		SELECT table_name, column_name, COALESCE(collation_name, '') FROM information_schema.columns
		WHERE table_schema = DATABASE() AND `+condition, args...)
	tables := map[string]map[string]string{}
	for _, r := range rows {
		if _, known := tables[r.table]; !known {
			tables[r.table] = map[string]string{}
		}
		tables[r.table][r.column] = r.collation
	}
	for _, t := range wanted.Tables { // The server has matched a name in another case only if it ignores case.
		lower := strings.ToLower(t.Name)
		if _, isAnother := wanted.table(lower); !isAnother && tables[lower] != nil && tables[t.Name] == nil {
			tables[t.Name] = tables[lower]
			delete(tables, lower)
		}
	}
	return tables, err
}

func (s *mysqlServer) showTable(ctx context.Context, conn lockedConn, name string, server mysqlddl.Server) (table, error) {
	var text string
	err := database.EachRow(ctx, conn, "SHOW CREATE TABLE "+s.qualified(name), nil, func(rows *sql.Rows) error {
		if columns, err := rows.Columns(); err != nil || len(columns) != 2 { // It is a view.
			return err
		}
		return rows.Scan(new(string), &text)
	})
	switch {
	case database.Classify(err) == database.Denied: // The role has rights only on some columns.
		return table{Name: name, Live: model.Live{Denied: true}}, nil
	case err != nil:
		return table{}, err
	case text == "":
		return table{}, &mysql.MySQLError{Number: noSuchTable}
	}
	return parseLive(s.application, &s.parsed, nextID.ReplaceAllString(text, ""), func() (table, error) {
		return mysqlddl.ReadLive(name, text, server), nil
	})
}

// nextID changes with each insert.
var nextID = regexp.MustCompile(` AUTO_INCREMENT=\d+`)

// findObjects also notes which kinds the role cannot see, since MySQL shows each only to those with a right on it.
func (*mysqlServer) findObjects(ctx context.Context, conn lockedConn, wanted *release, have *live) error {
	fields := func(o *model.Object) []any { return []any{&o.Kind, &o.Name, &o.Definition, &o.Heading} }
	objects, err := database.QueryAll(ctx, conn, fields, `
		SELECT 'table', table_name, '', '' FROM information_schema.tables
			WHERE table_schema = DATABASE() AND table_type <> 'VIEW'
		UNION ALL SELECT 'view', table_name, CAST(view_definition AS BINARY),
				CAST(CONCAT_WS(' ', security_type, check_option) AS BINARY)
			FROM information_schema.views WHERE table_schema = DATABASE()
		UNION ALL SELECT 'trigger', CAST(trigger_name AS BINARY), CAST(action_statement AS BINARY),
				CAST(CONCAT_WS(' ', action_timing, event_manipulation, 'ON', event_object_table) AS BINARY)
			FROM information_schema.triggers WHERE trigger_schema = DATABASE()
		UNION ALL SELECT CAST(LOWER(routine_type) AS BINARY), routine_name, CAST(COALESCE(routine_definition, '') AS BINARY), ''
			FROM information_schema.routines WHERE routine_schema = DATABASE()`)
	if err != nil {
		return err
	}
	parts, err := findParts(ctx, conn)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if o.Kind == "view" {
			o.Query, o.Definition = o.Definition, ""
		}
		o.Definition, o.Heading = mysqlddl.Body(o.Definition), strings.ToLower(o.Heading)
		switch own := parts[o.ID()]; o.Kind {
		case "view":
			o.Columns = own
		case "function", "procedure":
			o.Heading = mysqlddl.Heading(own)
		}
		if same, ok := model.Find(wanted.Objects, func(w model.Object) bool { return strings.EqualFold(w.ID(), o.ID()) }); ok {
			o.Name = same.Name
		}
		have.addObject(o)
	}
	grants, err := texts(ctx, conn, "SHOW GRANTS")
	rights := map[string]string{
		"trigger": "TRIGGER", "function": "CREATE ROUTINE", "procedure": "CREATE ROUTINE",
	}
	for kind, right := range rights {
		have.hidden[kind] = !slices.ContainsFunc(grants, func(grant string) bool {
			granted, _, _ := strings.Cut(grant, " ON ")
			return strings.Contains(granted, right) || strings.Contains(granted, "ALL PRIVILEGES")
		})
	}
	return err
}

// findParts returns the parameters of each routine and the columns of each view, by its ID.
func findParts(ctx context.Context, conn lockedConn) (map[string][]string, error) {
	parts := map[string][]string{}
	return parts, database.EachRow(ctx, conn, `
		SELECT CAST(LOWER(routine_type) AS BINARY), CAST(specific_name AS BINARY), COALESCE(parameter_mode, ''),
			CAST(COALESCE(parameter_name, '') AS BINARY), CAST(dtd_identifier AS BINARY), ordinal_position AS n
		FROM information_schema.parameters WHERE specific_schema = DATABASE()
		UNION ALL SELECT 'view', table_name, '', column_name, '', ordinal_position FROM information_schema.columns
		WHERE table_schema = DATABASE()
			AND table_name IN (SELECT table_name FROM information_schema.views WHERE table_schema = DATABASE())
		ORDER BY n`, nil, func(rows *sql.Rows) error {
		var o model.Object
		var mode, name, dataType string
		err := rows.Scan(&o.Kind, &o.Name, &mode, &name, &dataType, new(int))
		part := strings.ToLower(name)
		if o.Kind != "view" {
			part = mysqlddl.Parameter(mode, name, dataType)
		}
		parts[o.ID()] = append(parts[o.ID()], part)
		return err
	})
}

// mysqlSpeller reads the note in which EXPLAIN repeats a query as the server has understood it.
type mysqlSpeller struct {
	ctx   context.Context //nolint:containedctx // It lasts for one inspection.
	conn  *sql.Conn
	known *memo[string]
}

// spellExpression reads no table. Its stand-in has two rows, since the server would put the values of one in its place.
func (s *mysqlSpeller) spellExpression(t table, expr string) (string, error) {
	columns := slicex.Map(t.Columns, func(c column) string { return "'' AS " + model.Quote("`", c.Name) })
	row := "SELECT " + strings.Join(columns, ", ")
	query := "SELECT " + expr + " AS e FROM (" + row + " UNION ALL " + row + ") AS t"
	spelled, err := s.known.get(query, func() (string, error) { return s.explain(query) })
	if slices.ContainsFunc(t.Expressions(), func(own string) bool { return strings.Contains(own, "?") }) {
		spelled = beyondASCII.ReplaceAllString(spelled, "?") // The catalog has lost such characters in a latin1 string.
	}
	return spelled, unlessRefused(s.ctx, err)
}

var beyondASCII = regexp.MustCompile(`(?:[^\x00-\x7f]|\\x[89A-F][0-9A-F]|\?)+`)

// confirmView waits for a table for a second, which is the least that the server takes.
func (s *mysqlSpeller) confirmView(want model.Object, have *model.Object) (err error) {
	const shorten = "SET @waybill_view_wait = @@lock_wait_timeout, SESSION lock_wait_timeout = 1"
	const restore = "SET SESSION lock_wait_timeout = @waybill_view_wait, @waybill_view_wait = NULL"
	if err := database.ExecAll(s.ctx, s.conn, shorten); err != nil {
		return err
	}
	have.Confirmed, err = sameQuery(have.Query, want.Query, func(query string) (string, error) {
		spelled, err := s.explain(query)
		return strings.ToLower(spelled), err
	})
	if err := database.ExecAll(s.ctx, s.conn, restore); err != nil {
		database.Discard(s.conn) // It may be the application's.
		return err
	}
	return unlessRefused(s.ctx, err)
}

func (s *mysqlSpeller) explain(query string) (string, error) {
	if _, err := s.conn.ExecContext(s.ctx, "EXPLAIN FORMAT=TRADITIONAL "+query); err != nil {
		return "", err
	}
	type warning struct {
		code    int
		message string
	}
	warnings, err := database.QueryAll(s.ctx, s.conn,
		func(w *warning) []any { return []any{new(string), &w.code, &w.message} }, "SHOW WARNINGS")
	const rewrittenQuery = 1003
	note, _ := model.Find(warnings, func(w warning) bool { return w.code == rewrittenQuery })
	return note.message, err
}
