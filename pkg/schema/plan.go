package schema

import (
	"fmt"
	"slices"
	"strings"
)

// plan is the difference between the files and a database.
type plan struct {
	// changes add what is missing.
	changes []change

	// drifts are objects that exist in another form. Putting them right could rewrite a table, so a person decides.
	drifts []drift
}

type change struct {
	what string // Such as "table waybill_events".
	ddl
}

// ddl is the statements that make one change.
type ddl struct {
	statements []string

	// atomic statements run in one transaction.
	atomic bool
}

type drift struct {
	problem string
	remedy  string

	// fatal drift breaks a guarantee.
	fatal bool
}

func (d drift) String() string {
	return d.problem + "; to put it right, " + d.remedy
}

// writer words each change in a dialect.
type writer interface {
	createTable(t table) ddl
	addColumn(t table, c column) ddl
	addIndex(t table, i index) ddl
	dropIndex(t table, i index) string

	// restoreColumn says what a person must do to give a column its defined form.
	restoreColumn(t table, c column) string
}

// makePlan is a pure function of its arguments.
func makePlan(defined []table, live map[string]table, w writer) plan {
	var p plan
	for _, want := range defined {
		have, exists := live[want.name]
		if !exists {
			p.changes = append(p.changes, change{"table " + want.name, w.createTable(want)})
			continue
		}
		p.compareColumns(want, have, w)
		p.compareIndexes(want, have, w)
	}
	return p
}

func (p *plan) compareColumns(want, have table, w writer) {
	for _, c := range want.columns {
		what := fmt.Sprintf("column %s.%s", want.name, c.name)
		found, exists := have.column(c.name)
		switch {
		case !exists:
			p.changes = append(p.changes, change{what, w.addColumn(want, c)})
		case found.shape() != c.shape():
			p.drifts = append(p.drifts, drift{
				problem: fmt.Sprintf("%s is %s and should be %s", what, found.shape(), c.shape()),
				remedy:  w.restoreColumn(want, c),
			})
		}
	}
}

func (p *plan) compareIndexes(want, have table, w writer) {
	for _, i := range want.indexes {
		if slices.ContainsFunc(have.indexes, func(found index) bool { return !found.invalid && found.serves(i) }) {
			continue
		}
		what := fmt.Sprintf("index %s on %s", i.name, want.name)
		found, exists := have.index(i.name)
		if !exists || found.serves(i) {
			i.invalid = exists
			p.changes = append(p.changes, change{what, w.addIndex(want, i)})
			continue
		}
		p.drifts = append(p.drifts, drift{
			problem: fmt.Sprintf("%s is %s and should be %s", what, found.shape(), i.shape()),
			remedy:  "run: " + strings.Join(append([]string{w.dropIndex(want, i)}, w.addIndex(want, i).statements...), "; "),
			fatal:   i.unique, // Repeats are recognised by unique indexes.
		})
	}
}

// missing names the first few things that the plan would add.
func (p *plan) missing() string {
	const shown = 4
	var names []string
	for _, c := range p.changes[:min(len(p.changes), shown)] {
		names = append(names, c.what)
	}
	if len(p.changes) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(p.changes)-shown)
	}
	return strings.Join(names, ", ")
}

func (c column) shape() string {
	if c.notNull {
		return c.dataType + " NOT NULL"
	}
	return c.dataType
}

func (i index) shape() string {
	shape := "(" + strings.Join(i.columns, ", ") + ")"
	if i.unique {
		shape = "UNIQUE " + shape
	}
	if i.where != "" {
		shape += " WHERE " + i.where
	}
	return shape
}
