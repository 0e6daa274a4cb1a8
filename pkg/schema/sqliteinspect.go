package schema

import (
	"cmp"
	"context"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/sqliteddl"
)

// inspect reads the statements that SQLite keeps as its catalog.
func (s sqliteServer) inspect(ctx context.Context, conn lockedConn, wanted *release) (live, error) {
	type entry struct{ kind, name, table, sql string }
	entries, err := database.QueryAll(ctx, conn, func(e *entry) []any { return []any{&e.kind, &e.name, &e.table, &e.sql} },
		"SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name")
	if err != nil {
		return live{}, err
	}
	names := map[string]string{} // SQLite ignores their case, and the plan goes by the files'.
	for _, t := range wanted.Tables {
		names[strings.ToLower(t.Name)] = t.Name
	}
	for _, o := range wanted.Objects {
		names[strings.ToLower(o.Name)] = o.Name
	}
	var statements []model.File
	for _, e := range entries {
		owner := e.name
		if e.kind == "index" {
			owner = e.table
		}
		_, isWanted := names[strings.ToLower(owner)]
		if isWanted || (!s.application && e.kind != "trigger" && e.kind != "view" && strings.HasPrefix(owner, "waybill_")) {
			statements = append(statements, model.File{Path: e.kind + " " + e.name, Text: e.sql})
		}
	}
	found, err := sqliteddl.Read(statements)
	have := newLive()
	rename := func(name string) string { return cmp.Or(names[strings.ToLower(name)], name) }
	for _, t := range found.Tables {
		t.Name = rename(t.Name)
		have.tables[t.Name] = t
		have.addObject(model.Object{Kind: "table", Name: t.Name})
	}
	for _, o := range found.Objects {
		o.Name = rename(o.Name)
		have.addObject(o)
	}
	return have, err
}
