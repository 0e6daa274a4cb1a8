package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
)

// setting is what the meaning of the files depends on.
type setting struct {
	namespace database.Namespace

	// searchPath is what PostgreSQL's must be for an application's statements. It is empty if that is just public.
	searchPath string

	mysql mysqlddl.Server
}

// readApplication prepares a run for Options.Tables.
func (r *run) readApplication(ctx context.Context) error {
	if err := database.CheckNamespace(r.dialect, r.Name); err != nil {
		return err
	}
	var in setting
	var err error
	switch r.dialect {
	case database.MySQL:
		in.mysql, err = describeMySQL(ctx, r.db, true)
	case database.Postgres:
		in, err = postgresSetting(ctx, r.db, r.Name)
	}
	if err != nil {
		return err
	}
	if r.release, err = applicationRelease(r.Tables, r.dialect, in); err != nil {
		return err
	}
	r.namespace, r.server = in.namespace, serverFor(r.found(), in, r.release)
	return nil
}

// postgresSetting takes the path from the caller's connection, since that of Options.URL may have another.
func postgresSetting(ctx context.Context, db *sql.DB, name string) (setting, error) {
	path, err := texts(ctx, db, "SELECT unnest(current_schemas(false))")
	switch {
	case err != nil:
		return setting{}, fmt.Errorf("find the current schema: %w", err)
	case name == "" && len(path) == 0:
		return setting{}, errors.New("no schema on the search_path exists; set a schema name, and Waybill creates it")
	case name == "":
		name = path[0]
	}
	return setting{namespace: database.Namespace(name), searchPath: searchPath(name, path)}, nil
}

// searchPath puts a schema at the front of a path.
func searchPath(name string, path []string) string {
	path = slices.DeleteFunc(slices.Clone(path), func(other string) bool { return other == name })
	if name == "" || (name == "public" && len(path) == 0) {
		return ""
	}
	return strings.Join(slicex.Map(slices.Insert(path, 0, name), func(s string) string { return model.Quote(`"`, s) }), ", ")
}

func applicationRelease(tables fs.FS, dialect database.Dialect, in setting) (*release, error) {
	defined, err := readFolder(tables, dialect, in)
	if err != nil {
		return nil, err
	}
	if err := checkNames(defined); err != nil {
		return nil, err
	}
	own := model.Object{Kind: "schema", Name: string(in.namespace)}
	if in.searchPath != "" && !slices.ContainsFunc(defined.Objects, func(o model.Object) bool { return o.ID() == own.ID() }) {
		own.Create = []string{"CREATE SCHEMA IF NOT EXISTS " + in.namespace.Quoted()}
		defined.Objects = slices.Insert(defined.Objects, 0, own)
	}
	return &release{Schema: defined, application: true}, nil
}

// checkNames keeps an application away from what is Waybill's, or will be in a later release.
func checkNames(defined model.Schema) error {
	check := func(at model.Place, kind, name string) error {
		local := strings.ToLower(name[strings.LastIndex(name, ".")+1:])
		if !strings.HasPrefix(local, "waybill_") && !strings.HasPrefix(local, "idx_waybill_") {
			return nil
		}
		return at.Errorf("%s %s has a name that is Waybill's; leave waybill_* out of the files", kind, name)
	}
	var faults []error
	for _, t := range defined.Tables {
		faults = append(faults, check(t.Place, "table", t.Name))
		for _, i := range t.Indexes {
			faults = append(faults, check(i.Place, "index", i.Name))
		}
	}
	for _, o := range defined.Objects {
		if o.Kind != "schema" {
			faults = append(faults, check(o.Place, o.Kind, o.Name), check(o.Place, "table", o.Table))
		}
	}
	first, _ := model.Find(faults, func(err error) bool { return err != nil })
	return first
}

// unrun lists the places of the skipped statements that may define something.
func (r *release) unrun() string {
	unmanaged := slicex.Filter(r.Skipped, func(s model.Skipped) bool { return s.Why == model.Unmanaged })
	return terminal.FirstFew(slicex.Map(unmanaged, func(s model.Skipped) string { return s.Place.String() }), 4)
}
