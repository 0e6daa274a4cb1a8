package model

import (
	"slices"
	"strings"
)

// The methods of this file belong to a live table, which knows how its server spells things.

// Same reports whether two expressions are one.
func (t Table) Same(a, b string) bool {
	equal := func(a, b string) bool { return a == b || (t.CRLF && BareNewlines(a) == BareNewlines(b)) }
	return equal(a, b) || (t.Normal[a] != "" && equal(t.Normal[a], t.Normal[b]))
}

// Typed is an expression as a column would store it. A dialect that needs no cast has no entry for it in Normal.
func Typed(expr, dataType string) string {
	return If(expr != "", "CAST(("+expr+") AS "+dataType+")")
}

// Condition is an expression as a CHECK or a WHERE reads it.
func Condition(expr string) string {
	return If(expr != "", "CASE WHEN "+expr+" THEN 1 END")
}

// SameType reports whether two columns have one type.
func (t Table) SameType(have, want Column) bool {
	return t.Same(Typed("NULL", have.Type), Typed("NULL", want.Type))
}

// SameCollation is true too if the files leave it open.
func (t Table) SameCollation(have, want Column) bool {
	if strings.HasSuffix(want.Collation, "_") {
		return strings.HasPrefix(have.Collation, want.Collation)
	}
	return want.Collation == "" || have.Collation == want.Collation
}

// SameFiller reports whether the server supplies the same value for two columns.
func (t Table) SameFiller(have, want Column) bool {
	if want.Counter == Serial {
		return strings.HasPrefix(have.Default, "nextval(")
	}
	sameValue := func(a, b string) bool { return t.Same(a, b) || t.Same(Typed(a, have.Type), Typed(b, have.Type)) }
	return have.Counter == want.Counter && have.Stored == want.Stored &&
		sameValue(have.Default, want.Default) && sameValue(have.Generated, want.Generated)
}

// SameIndex compares all but the names.
func (t Table) SameIndex(have, want Index) bool {
	samePart := func(a, b Part) bool {
		sameClass := a.Class == b.Class || (a.Class == "" && a.DefaultClass == b.Class)
		return t.SameName(a.Column, b.Column) && t.Same(a.Expr, b.Expr) && a.Extra == b.Extra && sameClass
	}
	sameDeferral := have.Deferral == want.Deferral || have.Clause == "" // An index can yet become such a constraint.
	return have.Unique == want.Unique && have.Extra == want.Extra && sameDeferral &&
		slices.EqualFunc(have.Parts, want.Parts, samePart) && t.Same(Condition(have.Where), Condition(want.Where))
}

// SameSubject reports whether two constraints are of one kind, and on the same columns.
func (t Table) SameSubject(have, want Constraint) bool {
	return have.IsForeignKey() == want.IsForeignKey() && slices.EqualFunc(have.Columns, want.Columns, t.SameName)
}

// SameConstraint compares all but the names, and whether they have been validated.
func (t Table) SameConstraint(have, want Constraint) bool {
	if have.Extra != want.Extra || have.IsForeignKey() != want.IsForeignKey() {
		return false
	}
	if !want.IsForeignKey() {
		return t.Same(Condition(have.Check), Condition(want.Check))
	}
	a, b := have.Target, want.Target
	sameColumns := len(a.Columns) == 0 || len(b.Columns) == 0 || slices.EqualFunc(a.Columns, b.Columns, t.SameName)
	return t.SameSubject(have, want) && (t.SameName(a.Table, b.Table) || a.Visible == b.Table) && sameColumns
}

// Doubts lists the expressions that only the server can tell apart, which is none if the live table has all the wanted
// ones to the letter. With casts, it includes the types, and gives each value its column's.
func (t Table) Doubts(want Table, casts bool) []string {
	var doubts []string
	for _, w := range want.Columns {
		h, exists := t.Column(w.Name)
		if !exists {
			continue
		}
		if casts && h.Type != w.Type {
			doubts = append(doubts, Typed("NULL", h.Type), Typed("NULL", w.Type))
		}
		for _, pair := range [][2]string{{h.Default, w.Default}, {h.Generated, w.Generated}} {
			switch {
			case pair[0] == pair[1] || pair[0] == "" || pair[1] == "":
			case casts:
				doubts = append(doubts, Typed(pair[0], h.Type), Typed(pair[1], h.Type))
			default:
				doubts = append(doubts, pair[0], pair[1])
			}
		}
	}
	had, wanted := t.keyExpressions(), want.keyExpressions()
	if len(had) > 0 && slices.ContainsFunc(wanted, func(expr string) bool { return !slices.Contains(had, expr) }) {
		doubts = slices.Concat(doubts, had, wanted)
	}
	return Sorted(doubts)
}

// Expressions lists all that the table has.
func (t Table) Expressions() []string {
	all := t.keyExpressions()
	for _, c := range t.Columns {
		all = append(all, c.Generated)
	}
	return all
}

// keyExpressions lists those of the indexes and the constraints.
func (t Table) keyExpressions() (all []string) {
	for _, i := range t.Indexes {
		all = append(all, Condition(i.Where))
		for _, p := range i.Parts {
			all = append(all, p.Expr)
		}
	}
	for _, c := range t.Constraints {
		all = append(all, Condition(c.Check))
	}
	return slices.DeleteFunc(all, func(expr string) bool { return expr == "" })
}
