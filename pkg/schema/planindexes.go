package schema

import (
	"cmp"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// compareKey leaves even a missing key to a person, because adding one locks or copies the table, which may hold
// duplicates by now. Waybill cannot start with a wrong one, since elections, counters and subjects each rely on having one row.
func (p *planner) compareKey(want, have table) {
	inherits := want.Parent != "" && len(want.Key.Parts) == 0
	if !inherits && !have.SameIndex(have.Key, want.Key) {
		p.differs(cmp.Or(want.Key.Place, want.Place), "the primary key of "+want.Name,
			have.Key.Shape(), want.Key.Shape(), p.restoreKey(want, have), true)
	}
}

// serves reports whether an index can do all that a wanted one does. In Waybill's own tables, a whole index can stand in
// for a partial one.
func (p *planner) serves(have table, found, wanted index) bool {
	if !p.application && found.Where == "" {
		wanted.Where = ""
	}
	return have.SameIndex(found, wanted)
}

func (p *planner) compareIndexes(want, have table) {
	// An index that has a wanted one's name is kept for that one, so that a duplicate of it is what counts as extra.
	used := make([]bool, len(have.Indexes))
	for n, found := range have.Indexes {
		_, used[n] = want.Index(found.Name)
	}
	for _, i := range want.Indexes {
		if own, named := have.Index(i.Name); named && !own.Invalid && p.serves(have, own, i) {
			p.offerAdoption(want, have, i, own)
		} else if other, served := p.findStandIn(have, i, used); served {
			p.offerAdoption(want, have, i, other)
		} else {
			p.offerIndex(want, have, i, used)
		}
	}
	for n, i := range have.Indexes {
		if !used[n] && !i.Implicit && want.Parent == "" {
			p.Extras = append(p.Extras, Extra{describeIndex(have, i), p.dropIndex(have.Name, i)})
		}
	}
}

// findStandIn looks for an index of the right shape under any name. Each stands in for one, except that a server may
// merge a constraint with another that says the same, or with the primary key.
func (p *planner) findStandIn(have table, i index, used []bool) (index, bool) {
	serves := func(found index) bool { return !found.Invalid && p.serves(have, found, i) }
	for n, found := range have.Indexes {
		if !used[n] && serves(found) && (!found.Implicit || i.Name == "") {
			used[n] = true
			if i.Name != "" && found.Name != "" && p.application {
				p.skip(i.Place, "an index of this shape has another name, and serves", cmp.Or(i.SQL, i.Clause))
			}
			return found, true
		}
	}
	if i.Name != "" && i.Clause == "" {
		return index{}, false
	}
	key := have.Key
	key.Unique = true
	return model.Find(append([]index{key}, have.Indexes...), serves)
}

func describeIndex(t table, i index) string {
	return "index " + cmp.Or(i.Name, i.Shape()) + " on " + t.Name
}

func (p *planner) offerIndex(want, have table, i index, used []bool) {
	what, k := describeIndex(want, i), plainIndex
	if i.Unique || i.Clause != "" {
		k = uniqueIndex
	}
	missing := Index{Table: want.Name, Name: i.Name, Columns: i.Columns()}
	if own, named := have.Index(i.Name); named && !p.serves(have, own, i) {
		if k == plainIndex && !p.application { // Sweeps that need it must wait.
			p.MissingIndexes = append(p.MissingIndexes, missing)
		}
		// A wrong unique index is vital, since repeated events would be stored twice.
		p.differs(i.Place, what, own.Shape(), i.Shape(), p.restoreIndex(want, have, i, own), i.Unique)
		return
	}
	if p.waits(what, i.Place, i.Shape(), want.Name) || p.inherits(want, have, i) {
		return
	}
	leftover, building := p.findBuild(have, i, used)
	ddl := p.addIndex(want, i, leftover, have.Large)
	if len(ddl.Statements) == 0 {
		ddl.byHand = p.restoreIndex(want, have, i, index{})
	}
	change := p.offer(k, what, i.Place, have, ddl)
	if change == nil {
		return
	}
	change.Building, change.unnamed = building, i.Name == ""
	change.concurrently = slicex.Map(p.addIndex(want, i, leftover, true).Statements, forSession)
	if k == plainIndex {
		p.MissingIndexes = append(p.MissingIndexes, missing)
	}
	if ddl.online {
		p.offerAdoption(want, have, i, index{})
	}
}

// inherits reports whether a partition is going to get an index from its parent.
func (p *planner) inherits(want, have table, i index) bool {
	parent, _ := p.wanted.table(want.Parent)
	return parent.Partitioned && slices.ContainsFunc(parent.Indexes, func(other index) bool { return have.SameIndex(other, i) })
}

// findBuild looks for a build of an index that is running, or that has failed and left an invalid one behind.
func (p *planner) findBuild(have table, i index, used []bool) (leftover string, building bool) {
	for n, found := range have.Indexes {
		if !found.Invalid || !p.serves(have, found, i) {
			continue
		}
		if found.Name == i.Name || (i.Name == "" && !used[n]) {
			leftover, used[n] = found.Name, true
		}
		if found.Building {
			building, used[n] = true, true
		}
	}
	return leftover, building
}

// offerAdoption makes a constraint of a unique index, which is all that PostgreSQL can build online.
func (p *planner) offerAdoption(want, have table, i, found index) {
	if ddl := p.adoptIndex(want, i, found.Name); found.Clause == "" && len(ddl.Statements) > 0 {
		p.add(newConstraint, "constraint "+cmp.Or(i.Name, i.Shape())+" on "+want.Name, have, ddl)
	}
}
