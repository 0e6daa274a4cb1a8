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
	// Overloaded functions share an ID. Each takes the one with its definition, or failing that any that is left.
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
	unmatched := slicex.Filter(p.wanted.Objects, func(o model.Object) bool {
		found, same := take(o, func(found model.Object) bool {
			return found.Confirmed || (found.Definition != "" && strings.HasSuffix(o.Definition, found.Definition))
		})
		if same {
			p.compareValues(o, found)
		}
		return !same
	})
	for _, o := range unmatched {
		found, exists := take(o, func(model.Object) bool { return true })
		switch {
		case !exists:
			p.offerObject(o)
		case slices.Contains(bareKinds, o.Kind):
		case found.Definition == "" || o.Definition == "":
			p.skip(o.Place, "it exists, and nothing shows whether it is still as the files define it", p.restoreObject(o))
		default:
			remedy := "run this" + model.If(o.Kind == "table", ", which empties it") + ": " + p.restoreObject(o)
			p.drift(o.Place, Drift{Problem: o.ID() + " is not as the files define it", Remedy: remedy})
		}
	}
}

func (p *planner) offerObject(o model.Object) {
	what := o.ID() + model.If(o.Kind == "function", o.Signature)
	switch {
	case p.have.hidden[o.Kind]:
		p.skip(o.Place, "this role may neither create it nor see whether it exists", o.Create[0])
	case !o.Late:
		p.add(earlyObject, what, table{}, p.createObject(o))
	case !p.waits(what, o.Place, o.Create[0]):
		on := p.have.tables[o.Table]
		on.Name = o.Table
		p.add(lateObject, what, on, p.createObject(o))
	}
}

// compareValues adds those that an enum lacks, each in its place.
func (p *planner) compareValues(want, have model.Object) {
	among := func(values, others []string, in bool) []string {
		return slicex.Filter(values, func(value string) bool { return slices.Contains(others, value) == in })
	}
	if !slices.Equal(among(want.Values, have.Values, true), among(have.Values, want.Values, true)) {
		p.differs(want.Place, want.ID(), model.List(have.Values), model.List(want.Values),
			"rename the type, run this, and convert each column to the new type: "+p.restoreObject(want), false)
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
