package schema

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/postgresddl"
)

// postgresObjects lists things by their kind, their schema, and their name. For one that is attached to a table, the
// schema and the name are the table's, and its own name follows. Last come some fields of a model.Object. A view's Query
// only asks for the real one, since reading that waits for its tables.
const postgresObjects = `
	SELECT kind, coalesce(nspname, ''), name, attached, coalesce(CASE kind
		WHEN 'view' THEN (SELECT json_build_object('Query', format('SELECT pg_get_viewdef(%s::oid)', o.oid),
				'Options', CASE relkind WHEN 'v' THEN reloptions END,
				'Columns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = o.oid AND attnum > 0 ORDER BY attnum),
				'Drop', format('DROP %sVIEW %I.%I', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, nspname, name))
			FROM pg_class c WHERE c.oid = o.oid)
		WHEN 'trigger' THEN (SELECT json_build_object('Definition', pg_get_triggerdef(o.oid),
				'Options', CASE WHEN tgenabled <> 'O' THEN ARRAY[tgenabled::text] END,
				'Drop', format('DROP TRIGGER %I ON %I.%I', attached, nspname, name))
			FROM pg_trigger g WHERE g.oid = o.oid)
		WHEN 'function' THEN (SELECT json_build_object('Definition', format('CREATE FUNCTION f(%s) %s %s %s %s AS %L',
					pg_get_function_arguments(o.oid), 'RETURNS ' || pg_get_function_result(o.oid),
					CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END,
					CASE WHEN proisstrict THEN 'STRICT' END, CASE WHEN prosecdef THEN 'SECURITY DEFINER' END, prosrc),
				'Drop', format('DROP ROUTINE %I.%I(%s)', nspname, name, pg_get_function_identity_arguments(o.oid)))
			FROM pg_proc p WHERE p.oid = o.oid AND prokind <> 'a')
		WHEN 'type' THEN (SELECT json_build_object('Definition', '` + postgresddl.Enum + `',
				'Values', ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = o.oid ORDER BY enumsortorder))
			FROM pg_type t WHERE t.oid = o.oid AND typtype = 'e') END::text, '{}')
	FROM (
		SELECT 'schema', oid, 0::oid, nspname::text, ''::text FROM pg_namespace
		UNION ALL SELECT 'extension', oid, 0, extname, '' FROM pg_extension
		UNION ALL SELECT CASE WHEN relkind = 'S' THEN 'sequence' WHEN relkind IN ('v', 'm') THEN 'view'
			WHEN relkind IN ('i', 'I') THEN 'index' ELSE 'table' END, oid, relnamespace, relname, '' FROM pg_class
		UNION ALL SELECT 'type', oid, typnamespace, typname, '' FROM pg_type
		UNION ALL SELECT 'function', oid, pronamespace, proname, '' FROM pg_proc
		UNION ALL SELECT 'collation', oid, collnamespace, collname, '' FROM pg_collation
		UNION ALL SELECT 'statistics', oid, stxnamespace, stxname, '' FROM pg_statistic_ext
		UNION ALL SELECT 'trigger', g.oid, relnamespace, relname, tgname FROM pg_trigger g JOIN pg_class t ON t.oid = tgrelid
		UNION ALL SELECT 'policy', p.oid, relnamespace, relname, polname FROM pg_policy p JOIN pg_class t ON t.oid = polrelid
		UNION ALL SELECT 'rule', r.oid, relnamespace, relname, rulename FROM pg_rewrite r JOIN pg_class t ON t.oid = ev_class
	) o (kind, oid, namespace, name, attached) LEFT JOIN pg_namespace n ON n.oid = namespace
	WHERE concat(kind, ' ', nullif(attached, '') || ' on ', nullif(nspname, $1) || '.', name)
		= ANY (ARRAY(SELECT json_array_elements_text($2::text::json)))`

func (s *postgresServer) findObjects(ctx context.Context, conn lockedConn, wanted *release, have *live) error {
	if len(wanted.Objects) == 0 {
		return nil
	}
	args := []any{string(s.namespace), jsonList(slicex.Map(wanted.Objects, model.Object.ID))}
	return database.EachRow(ctx, conn, postgresObjects, args, func(rows *sql.Rows) error {
		var o model.Object
		var namespace, attached, fields string
		if err := rows.Scan(&o.Kind, &namespace, &o.Name, &attached, &fields); err != nil {
			return err
		}
		o.Name = model.If(attached != "", attached+" on ") + s.name(namespace, o.Name)
		err := json.Unmarshal([]byte(fields), &o)
		switch o.Kind {
		case "view":
			o.Options = postgresddl.ViewOptions(o.Options)
		case "trigger":
			o.Definition = postgresddl.Trigger(o.Definition)
		case "function":
			read := postgresddl.Function(o.Definition)
			o.Definition, o.Signature, o.Heading, o.Options = read.Definition, read.Signature, read.Heading, read.Options
		}
		have.addObject(o)
		return err
	})
}

// findVolatile asks the server about what it has, and goes by the files for what it is yet to get.
func (s *postgresServer) findVolatile(ctx context.Context, conn lockedConn, wanted *release, have live) error {
	var names []string
	for _, want := range wanted.Tables {
		t, exists := have.tables[want.Name]
		for _, c := range want.Columns {
			if _, found := t.Column(c.Name); exists && !found {
				names = append(names, c.Uses...)
			}
		}
	}
	willRun := func(o model.Object) bool { return o.RunsQuery && len(have.objects[o.ID()]) == 0 }
	if len(names) == 0 && !slices.ContainsFunc(wanted.Objects, willRun) {
		return nil
	}
	for _, o := range wanted.Objects {
		for _, id := range o.Needs {
			_, name, _ := strings.Cut(withoutSchema(id), " ")
			names = append(names, name)
		}
	}
	ids, err := texts(ctx, conn, `
		WITH RECURSIVE constrained AS (
			SELECT oid, typname FROM pg_type t
			WHERE typtype = 'd' AND (typnotnull OR EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid))
			UNION SELECT t.oid, t.typname FROM pg_type t JOIN constrained base ON base.oid = t.typbasetype)
		SELECT 'type ' || typname FROM constrained
		UNION SELECT 'function ' || proname FROM pg_proc
		WHERE provolatile = 'v' AND proname::text = ANY (ARRAY(SELECT json_array_elements_text($1::text::json)))`,
		jsonList(model.Sorted(names)))
	s.volatile = map[string]bool{}
	for _, id := range ids {
		s.volatile[id] = true
	}
	for _, o := range wanted.Objects { // Each comes after those that it needs.
		passesOn := o.Kind == "type" || (o.Kind == "view" && !o.RunsQuery)
		if (o.Volatile && len(have.objects[o.ID()]) == 0) || (passesOn && s.usesVolatile(o)) {
			s.volatile[withoutSchema(o.ID())] = true
		}
	}
	return err
}

func (s *postgresServer) usesVolatile(o model.Object) bool {
	return slices.ContainsFunc(o.Needs, func(id string) bool { return s.volatile[withoutSchema(id)] })
}

func withoutSchema(id string) string {
	kind, name, _ := strings.Cut(id, " ")
	return kind + " " + name[strings.LastIndex(name, ".")+1:]
}
