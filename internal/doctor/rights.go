package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema"
)

func (e *examination) checkRights(ctx context.Context) ([]Finding, error) {
	if e.server == nil {
		return e.checkFiles(), nil
	}
	if e.db.Vitess {
		return []Finding{skipped("a vtgate does not show an account's rights", "see that its table ACLs admit this user")}, nil
	}
	tables, err := ownTables(e.db.Dialect)
	if err != nil {
		return nil, err
	}
	a, err := e.accountOf(ctx, e.db)
	if err != nil {
		return nil, err
	}
	report, _ := e.plan(ctx) // checkSchema reports any error, and there are then no changes to check.
	changes := slices.DeleteFunc(slices.Clone(report.Changes), e.leftToOperator)

	var findings []Finding
	var lacks []lack
	for _, table := range tables {
		isPlanned := slices.ContainsFunc(changes, func(c schema.Change) bool { return c.What == "table "+table })
		lacks = append(lacks, a.lacksToUse(table, isPlanned)...)
	}
	if len(lacks) > 0 {
		rights, grants := describeLacks(lacks)
		findings = append(findings, failure(a.name()+" lacks "+rights, grants))
	}
	if len(changes) == 0 {
		return orOK(findings, "%s lacks no right on Waybill's tables", a.name()), nil
	}
	more, err := e.checkRightsToChange(ctx, changes)
	if err != nil {
		return findings, err
	}
	findings = append(findings, more...)
	return orOK(findings, "%s lacks no right on Waybill's tables, and the pending changes are allowed", a.name()), nil
}

// checkRightsToChange looks at the role that would make the changes, which is that of schema.url if there is one.
func (e *examination) checkRightsToChange(ctx context.Context, changes []schema.Change) ([]Finding, error) {
	ddlPool, err := e.ddlPool(ctx)
	if err != nil {
		detail := fmt.Sprintf("the rights to change the schema are unknown: %v", err)
		return []Finding{skipped(detail, "correct schema.url")}, nil
	}
	a, err := e.accountOf(ctx, ddlPool)
	if err != nil {
		return nil, err
	}
	var lacks []lack
	level := Warning // Waybill runs without a plain index.
	for _, c := range changes {
		var needed []lack
		switch {
		case createsTable(c):
			needed = a.lacksToCreate(c.Table)
		case !recordsVersion(c) && !c.Building:
			needed = a.lacksToAlter(c.Table)
		}
		lacks = append(lacks, needed...)
		if len(needed) > 0 && c.Class == schema.Required {
			level = Failure
		}
	}
	if len(lacks) == 0 {
		return nil, nil
	}
	rights, grants := describeLacks(lacks)
	return []Finding{{
		Level: level, Detail: fmt.Sprintf("to make the pending changes, %s lacks %s", a.name(), rights),
		Remedy: "run waybill schema apply with a role that may change the schema, or " + grants,
	}}, nil
}

func (e *examination) accountOf(ctx context.Context, db *database.DB) (account, error) {
	namespace, err := e.namespace(ctx)
	if err != nil {
		return nil, err
	}
	return e.server.account(ctx, db.SQL, namespace)
}

var createTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)

// ownTables goes by the binary, since MySQL's catalog hides exactly the tables that the role has no right on.
func ownTables(dialect database.Dialect) ([]string, error) {
	var script strings.Builder
	err := schema.Print(&script, string(dialect), "")
	matches := createTable.FindAllStringSubmatch(script.String(), -1)
	return slicex.Map(matches, func(match []string) string { return match[1] }), err
}

// describeLacks names the first few rights, and has the statements for all of them.
func describeLacks(lacks []lack) (rights, remedy string) {
	var names, grants []string
	for _, l := range lacks {
		if !slices.Contains(grants, l.grant) {
			names = append(names, strings.ReplaceAll(l.right, ", ", "/")) // Commas go between the objects.
			grants = append(grants, l.grant)
		}
	}
	return firstFew(names), asAdministrator(grants...)
}

func asAdministrator(statements ...string) string {
	return "as an administrator, run: " + strings.Join(statements, "; ")
}

// checkFiles includes the folder, since SQLite creates its journal beside the file. If the folder is missing too,
// the nearest one above it counts.
func (e *examination) checkFiles() []Finding {
	folder := filepath.Dir(e.path)
	for isMissing(folder) && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
	}
	var findings []Finding
	for _, path := range []string{folder, e.path, e.path + "-wal", e.path + "-shm"} {
		if err := mayWrite(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			findings = append(findings, unwritable(path, err))
		}
	}
	return orOK(findings, "this user may write to the file and its folder")
}

func unwritable(path string, cause error) Finding {
	return failure(fmt.Sprintf("this user may not write to %s: %v", path, cause),
		"give it to the user that runs Waybill, on a disk that is mounted for writing, or run this as that user")
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
