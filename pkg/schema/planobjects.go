package schema

import (
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// bareKinds are the objects of which only the name matters: the rest is the server's state, or the operator's choice.
var bareKinds = []string{"schema", "extension", "sequence"}

// compareObjects creates the objects that are missing, and replaces none.
func (p *planner) compareObjects() {
	// Overloaded functions share an ID. Each takes the one with its definition, or its signature, or any that is left.
	left := map[string][]model.Object{}
	for id, found := range p.have.objects {
		left[id] = slices.Clone(found)
	}
	take := func(o model.Object, matches func(model.Object) bool) (model.Object, bool) {
		at := slices.IndexFunc(left[o.ID()], matches)
		if at < 0 {
			return model.Object{}, false
		}
		found := left[o.ID()][at]
		left[o.ID()] = slices.Delete(left[o.ID()], at, at+1)
		return found, true
	}
	same := func(o, found model.Object) bool {
		sameBody := found.Confirmed || (found.Definition != "" && strings.HasSuffix(o.Definition, found.Definition))
		return sameBody && sameOutline(o, found)
	}
	unmatched := slicex.Filter(p.wanted.Objects, func(o model.Object) bool {
		found, matched := take(o, func(found model.Object) bool { return same(o, found) })
		if matched {
			p.compareValues(o, found)
		}
		return !matched
	})
	unmatched = slicex.Filter(unmatched, func(o model.Object) bool {
		found, matched := take(o, func(found model.Object) bool { return found.Signature == o.Signature })
		if matched {
			p.reportObject(o, found)
		}
		return !matched
	})
	late := map[string]bool{}
	for _, o := range unmatched {
		if found, exists := take(o, func(model.Object) bool { return true }); exists {
			p.reportObject(o, found)
		} else {
			p.offerObject(o, late)
		}
	}
}

// sameOutline compares all that is known of two objects but their bodies.
func sameOutline(want, have model.Object) bool {
	return have.SameHeading(want) && slices.Equal(want.Options, have.Options)
}

// reportObject is for one that exists, and is not known to be as it should.
func (p *planner) reportObject(want, have model.Object) {
	sql := p.restoreObject(want, have)
	switch {
	case slices.Contains(bareKinds, want.Kind):
	case sameOutline(want, have) && (have.Definition == "" || want.Definition == ""):
		p.skip(want.Place, "it exists, and nothing shows whether it is still as the files define it", sql)
	default:
		drops := have.Drop != "" && strings.Contains(sql, have.Drop)
		remedy := "run this" + model.If(want.Kind == "table", ", which empties it") +
			model.If(drops, ", which drops the old one with its grants") + ": " + sql
		p.drift(want.Place, Drift{Problem: want.ID() + " is not as the files define it", Remedy: remedy})
	}
}

// offerObject notes in late each object that it leaves until after the indexes and the constraints.
func (p *planner) offerObject(o model.Object, late map[string]bool) {
	what, ddl := o.ID()+model.If(o.Kind == "function", o.Signature), p.createObject(o)
	switch {
	case p.have.hidden[o.Kind]:
		p.skip(o.Place, "this role may neither create it nor see whether it exists", p.restoreObject(o, model.Object{}))
	case len(ddl.Statements) == 0:
		p.absent[o.ID()] = true
		p.skip(o.Place, "creating it runs a query that can change rows", strings.Join(o.Create, "; "))
	case p.waitsForAbsent(o.ID(), o.Place, append([]string{"table " + o.Table}, o.Needs...)...):
	case !o.Late:
		p.add(earlyObject, what, table{}, ddl)
	case p.waits(what, o.Place, o.Create[0]):
	case (o.Kind == "function" || o.Kind == "type") && !slices.ContainsFunc(o.Needs, func(id string) bool { return late[id] }):
		p.add(rowObject, what, table{}, ddl)
	default:
		on := p.have.tables[o.Table]
		on.Name, late[o.ID()] = o.Table, true
		p.add(lateObject, what, on, ddl)
	}
}

// compareValues adds those that an enum lacks, each in its place.
func (p *planner) compareValues(want, have model.Object) {
	among := func(values, others []string, in bool) []string {
		return slicex.Filter(values, func(value string) bool { return slices.Contains(others, value) == in })
	}
	if !slices.Equal(among(want.Values, have.Values, true), among(have.Values, want.Values, true)) {
		p.differs(want.Place, want.ID(), model.List(have.Values), model.List(want.Values),
			"rename the type, run this, and convert each column to the new type: "+p.restoreObject(want, have), false)
		return
	}
	for n, value := range want.Values {
		if !slices.Contains(have.Values, value) {
			p.add(newValue, "value "+model.Quote("'", value)+" of "+want.ID(), table{}, p.addValue(want, have, n))
		}
	}
	if extra := among(have.Values, want.Values, false); len(extra) > 0 {
		p.Extras = append(p.Extras, Extra{What: "values " + model.List(extra) + " of " + want.ID()})
	}
}
