package schema

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

const largeBytes = 64 * units.MiB

// live is what a database has.
type live struct {
	versions
	fence  int64
	tables map[string]table

	// objects are by their ID, which overloaded functions share.
	objects map[string][]model.Object

	// hidden has the kinds of object that the role may not see.
	hidden map[string]bool

	// hasTool is true if an outside tool builds its indexes, which blocks nothing whatever their kind.
	hasTool bool
}

func newLive() live {
	return live{tables: map[string]table{}, objects: map[string][]model.Object{}, hidden: map[string]bool{}}
}

func (l *live) addObject(o model.Object) {
	l.objects[o.ID()] = append(l.objects[o.ID()], o)
}

func (r *run) inspect(ctx context.Context, conn lockedConn) (live, error) {
	have, err := r.server.inspect(ctx, conn, r.release)
	have.hasTool = r.hasTool
	for name, t := range have.tables {
		t.CRLF = r.release.CRLF
		have.tables[name] = t
	}
	if _, exists := have.tables[metaTable]; exists && err == nil {
		err = have.readVersions(ctx, conn.Conn, r.namespace)
	}
	return have, err
}

// speller asks a server how it spells some SQL. The answer is empty if the server refuses, as when the SQL names a column
// that is not there yet, and the SQL is then equal only to itself.
type speller interface {
	spellExpression(t table, expr string) (string, error)

	// confirmView compares a live view's query with the wanted one. That reads its tables, for which it waits only briefly.
	confirmView(want model.Object, have *model.Object) error
}

// resolveDoubts has the server spell whatever differs in its text between the files and the database.
func (l *live) resolveDoubts(wanted *release, s speller, casts bool) (err error) {
	for _, want := range wanted.Tables {
		have, exists := l.tables[want.Name]
		if !exists {
			continue
		}
		have.Normal = map[string]string{}
		for _, expr := range have.Doubts(want, casts) {
			if have.Normal[expr], err = s.spellExpression(have, expr); err != nil {
				return err
			}
		}
		l.tables[want.Name] = have
	}
	return l.confirmViews(wanted, s)
}

// confirmViews gives up at the first locked table, and the rest are then reported as not compared.
func (l *live) confirmViews(wanted *release, s speller) error {
	for _, want := range wanted.Objects {
		if found := l.objects[want.ID()]; len(found) == 1 && found[0].Query != "" {
			switch err := s.confirmView(want, &found[0]); {
			case database.Classify(err) == database.LockTimeout:
				return nil
			case err != nil:
				return err
			}
		}
	}
	return nil
}

func sameQuery(a, b string, spell func(query string) (string, error)) (bool, error) {
	first, err := spell(a)
	if err != nil || first == "" {
		return false, err
	}
	second, err := spell(b)
	return first == second, err
}

// unlessRefused drops an error that only says that the server does not take a statement.
func unlessRefused(ctx context.Context, err error) error {
	if ctx.Err() != nil || database.Classify(err).Transient() {
		return err
	}
	return nil
}

// measure trusts the statistics only if they say that the table is large. Otherwise it counts, as far as that size.
func (r *run) measure(ctx context.Context, conn *sql.Conn, t table) (_ table, err error) {
	if t.Rows, t.Bytes, err = r.server.estimate(ctx, conn, t.Name); err != nil {
		return t, err
	}
	t.Measured, t.Large = true, t.Rows > int64(r.LargeTable) || t.Bytes > largeBytes
	if t.Large || t.Denied {
		return t, nil
	}
	estimate := t.Rows
	const count = "SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d) counted"
	err = conn.QueryRowContext(ctx, fmt.Sprintf(count, r.server.qualified(t.Name), r.LargeTable+1)).Scan(&t.Rows)
	if r.dialect == database.MySQL && database.Classify(err) == database.Denied && r.release.application {
		t.Rows, err = estimate, nil // MySQL does not say ahead that a role may not read a table.
	}
	t.Large = t.Rows > int64(r.LargeTable)
	t.Capped = t.Large
	return t, err
}

// texts runs a query that gives one column.
func texts(ctx context.Context, q database.Querier, query string, args ...any) ([]string, error) {
	return database.QueryAll(ctx, q, func(s *string) []any { return []any{s} }, query, args...)
}
