package model

import (
	"slices"
)

// Builder collects what a reader finds, and holds the rules that are the same in each dialect.
type Builder struct {
	objects []Object
	skipped []Skipped
	drops   []drop
}

type drop struct {
	Skipped
	names []string
}

// Why a statement is skipped.
const (
	ChangesRows = "it changes rows, which a schema does not describe"
	SetsRights  = "it is about owners or rights, which differ from one database to another"
	Unmanaged   = "nothing shows whether it has been run"
)

// Skip records a statement that is never run.
func (b *Builder) Skip(at Place, why, sql string) {
	b.skipped = append(b.skipped, Skipped{Place: at, Why: why, SQL: sql})
}

// Drop records a DROP statement. It is never run, and is not even reported if it only makes way for what the files go
// on to define, as in a dump.
func (b *Builder) Drop(at Place, sql string, names ...string) {
	b.drops = append(b.drops, drop{Skipped{Place: at, Why: "nothing is ever dropped", SQL: sql}, names})
}

// Add records an object, in place of any earlier definition of it.
func (b *Builder) Add(o Object) {
	b.objects = slices.DeleteFunc(b.objects, func(old Object) bool { return old.ID() == o.ID() && old.Signature == o.Signature })
	b.objects = append(b.objects, o)
}

// Object finds the last object with an ID, or returns nil.
func (b *Builder) Object(id string) *Object {
	for n, o := range slices.Backward(b.objects) {
		if o.ID() == id {
			return &b.objects[n]
		}
	}
	return nil
}

// DefinedTwice is the error for a second definition.
func DefinedTwice(at Place, what string, first Place) error {
	return at.Errorf("%s is defined at %s already", what, first)
}

// NotDefined is the error for a statement about something that the files lack.
func NotDefined(at Place, what string) error {
	return at.Errorf("the files do not define %s", what)
}

// IsMigration is the error for a statement that takes back or renames what another has defined.
func IsMigration(at Place, sql string) error {
	return at.Errorf("%.200q is a step of a migration, and the files must say what the tables are to be; "+
		"change the statement that creates the table instead", OneLine(sql))
}

// Finish puts everything in the order in which it can be created.
func (b *Builder) Finish(tables []Table) Schema {
	places := map[string]Place{}
	for _, t := range tables {
		places[t.Name] = t.Place
	}
	for _, o := range b.objects {
		places[o.Name] = o.Place
	}
	for _, d := range b.drops {
		isKept := func(name string) bool {
			at, defined := places[name]
			return !defined || (at.File == d.Place.File && at.Line < d.Place.Line)
		}
		if len(d.names) == 0 || slices.ContainsFunc(d.names, isKept) {
			b.skipped = append(b.skipped, d.Skipped)
		}
	}
	return Schema{Tables: orderTables(tables), Objects: orderObjects(b.objects), Skipped: b.skipped}
}

// orderTables puts a parent first in any case, and the target of a foreign key unless they form a cycle.
func orderTables(tables []Table) []Table {
	name := func(t Table) string { return t.Name }
	tables = inOrder(tables, name, func(t Table) (targets []string) {
		for _, c := range t.Constraints {
			targets = append(targets, c.Target.Table)
		}
		return targets
	})
	return inOrder(tables, name, func(t Table) []string { return []string{t.Parent} })
}

// orderObjects also makes an object late if it needs a late one.
func orderObjects(objects []Object) []Object {
	objects = inOrder(objects, Object.ID, func(o Object) []string { return o.Needs })
	late := map[string]bool{}
	for n, o := range objects {
		objects[n].Late = o.Late || slices.ContainsFunc(o.Needs, func(id string) bool { return late[id] })
		late[o.ID()] = late[o.ID()] || objects[n].Late
	}
	return objects
}

// inOrder moves what an item needs in front of it, and otherwise keeps the order.
func inOrder[T any](items []T, id func(T) string, needs func(T) []string) []T {
	positions := map[string][]int{}
	for n, item := range items {
		positions[id(item)] = append(positions[id(item)], n)
	}
	var ordered []T
	seen := make([]bool, len(items))
	var visit func(n int)
	visit = func(n int) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, needed := range needs(items[n]) {
			for _, position := range positions[needed] {
				visit(position)
			}
		}
		ordered = append(ordered, items[n])
	}
	for n := range items {
		visit(n)
	}
	return ordered
}
