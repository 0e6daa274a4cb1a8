package schema

import (
	"cmp"
	"slices"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

func describeConstraint(t table, c model.Constraint) string {
	return "constraint " + cmp.Or(c.Name, c.Shape()) + " on " + t.Name
}

// compareConstraints pairs each wanted one with a live one. It goes by the shape first, since the names that a server
// chooses depend on the order of events. One that is left over on the same columns is an older or a newer form of it.
func (p *planner) compareConstraints(want, have table) {
	wanted, left := slices.Clone(want.Constraints), slices.Clone(have.Constraints)
	pair := func(matches func(found, c model.Constraint) bool) {
		wanted = slices.DeleteFunc(wanted, func(c model.Constraint) bool {
			at := slices.IndexFunc(left, func(found model.Constraint) bool { return matches(found, c) })
			if at >= 0 {
				p.compareConstraint(want, have, c, left[at])
				left = slices.Delete(left, at, at+1)
			}
			return at >= 0
		})
	}
	named := func(found, c model.Constraint) bool { return c.Name != "" && have.SameName(found.Name, c.Name) }
	pair(func(found, c model.Constraint) bool { return named(found, c) && have.SameConstraint(found, c) })
	pair(have.SameConstraint)
	pair(named)
	pair(func(found, c model.Constraint) bool { return c.Name == "" && have.SameSubject(found, c) })

	parent, _ := p.wanted.table(want.Parent)
	for _, c := range wanted {
		isRepeat := func(found model.Constraint) bool { return c.Name == "" && have.SameConstraint(found, c) }
		isParents := func(other model.Constraint) bool { return other.Shape() == c.Shape() && !c.IsForeignKey() }
		if !slices.ContainsFunc(have.Constraints, isRepeat) && !slices.ContainsFunc(parent.Constraints, isParents) {
			p.offerConstraint(want, have, c)
		}
	}
	for _, c := range left {
		if want.Parent == "" {
			p.Extras = append(p.Extras, Extra{describeConstraint(have, c), p.dropConstraint(have.Name, c)})
		}
	}
}

func (p *planner) compareConstraint(want, have table, c, found model.Constraint) {
	is := found.Shape()
	if have.SameConstraint(found, c) {
		if !found.Unvalidated || c.Unvalidated {
			return
		}
		is += " NOT VALID"
	}
	p.differs(c.Place, describeConstraint(want, found), is, c.Shape(), p.restoreConstraint(want, have, c, found), true)
}

func (p *planner) offerConstraint(want, have table, c model.Constraint) {
	what, ddl := describeConstraint(want, c), p.addConstraint(want, have, c)
	if ddl.withColumn || p.waits(what, c.Place, c.Shape(), want.Name, c.Target.Table) ||
		p.waitsForAbsent(what, c.Place, "table "+c.Target.Table) {
		return
	}
	if change := p.offer(newConstraint, what, c.Place, have, ddl); change != nil {
		change.unnamed = c.Name == ""
	}
}
