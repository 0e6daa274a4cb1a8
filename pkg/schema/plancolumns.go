package schema

import (
	"slices"
	"strings"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

func (p *planner) compareColumns(want, have table) {
	parent, _ := p.wanted.table(want.Parent)
	soFar := have
	for _, c := range want.Columns {
		c = forTable(c, want, have)
		found, exists := have.Column(c.Name)
		_, inherited := parent.Column(c.Name)
		switch {
		case exists:
			p.compareColumn(want, have, c, found)
		case inherited: // It comes when its parent gets it.
		case p.offerColumn(want, soFar, c):
			soFar.Columns = append(slices.Clone(soFar.Columns), c)
		default:
			p.withheld[want.Name] = append(p.withheld[want.Name], c.Name)
		}
	}
	if want.Parent == "" {
		p.findExtraColumns(want, have)
	}
}

// forTable makes a column's SQL name its collation, if the live table would give it another.
func forTable(c column, want, have table) column {
	wanted, _ := want.Trait("collation")
	if found, known := have.Trait("collation"); known && found.Value != wanted.Value && c.Collated != "" {
		c.SQL = c.Collated
	}
	return c
}

func describeColumn(t table, c column) string {
	return "column " + t.Name + "." + c.Name
}

func (p *planner) offerColumn(want, have table, c column) (added bool) {
	what := describeColumn(want, c)
	if p.waits(what, c.Place, c.Generated, want.Name) {
		return false
	}
	ddl := p.addColumn(want, have, c)
	if c.NotNull && !c.Filled() && have.Rows > 0 {
		nullable := c
		nullable.NotNull, nullable.SQL = false, model.WithoutNotNull(c.SQL)
		p.drift(c.Place, Drift{
			Problem: what + " is missing, and is NOT NULL with no default for the rows that the table has",
			Remedy: "give it a default in the files; or else run this, fill the column in, and plan again: " +
				pasteable(p.addColumn(want, have, nullable)),
			Fatal: true, Harmful: true,
		})
		return false
	}
	return p.offer(newColumn, what, c.Place, have, ddl) != nil
}

func (p *planner) compareColumn(want, have table, c, found column) {
	what := describeColumn(want, c)
	sameFiller := have.SameFiller(found, c)
	sameCollation := !p.application || have.SameCollation(found, c) // waybill doctor knows which ones harm Waybill's tables.
	sameButType := found.NotNull == c.NotNull && found.Extra == c.Extra && sameCollation
	switch {
	case sameButType && have.SameType(found, c):
	case sameButType && sameFiller && extendsValues(c, found):
		p.add(newColumn, "values of "+what, have, p.widenEnum(want, c))
		return
	case sameButType && extendsValues(found, c):
		p.Extras = append(p.Extras, Extra{What: "values " + model.List(found.Values[len(c.Values):]) + " of " + what})
	default:
		p.drift(c.Place, Drift{
			Problem: what + " is " + columnShape(found, !sameCollation) + " and should be " + columnShape(c, !sameCollation),
			Remedy:  p.columnRemedy(want, have, c, found), Harmful: !holds(found, c) || !sameFiller,
		})
		if !p.application {
			return
		}
	}
	switch {
	case sameFiller:
	case !found.Filled() && !p.application:
		p.drift(c.Place, Drift{
			Problem: what + " has lost its " + filler(c), Remedy: p.restoreFiller(want, have, c), Harmful: true,
		})
	case p.application || c.Filled(): // Waybill gives every such column a value, so an operator's default is never used.
		p.drift(c.Place, Drift{
			Problem: what + " has " + filler(found) + " and should have " + filler(c),
			Remedy:  p.caution(have, c, found) + p.restoreFiller(want, have, c), Harmful: true,
		})
	}
	if found.Unshown {
		const why = "the catalog cannot show an emoji, or a default's time zone, so the column may differ"
		p.skip(c.Place, why, p.restoreComment(want, c))
	}
	if c.Comment != "" && c.Comment != found.Comment {
		p.skip(c.Place, commentDiffers, p.restoreComment(want, c))
	}
}

// extendsValues reports whether an ENUM or a SET only has more values at its end, and takes no more room for them.
func extendsValues(longer, shorter column) bool {
	kind, _, _ := strings.Cut(longer.Type, "(")
	n := len(shorter.Values)
	bytes := func(values int) int {
		if kind == "enum" {
			return min(values/256, 1)
		}
		return min((values+7)/8, 5)
	}
	return n > 0 && n < len(longer.Values) && strings.HasPrefix(shorter.Type, kind+"(") &&
		slices.Equal(longer.Values[:n], shorter.Values) && bytes(n) == bytes(len(longer.Values))
}

func columnShape(c column, withCollation bool) string {
	collation := "COLLATE " + c.Collation
	if charset, alone := strings.CutSuffix(c.Collation, "_"); alone {
		collation = "CHARACTER SET " + charset
	}
	return model.Words(c.Type, model.If(withCollation && c.Collation != "", collation), model.If(c.NotNull, "NOT NULL"), c.Extra)
}

// filler says how the server supplies a column's value.
func filler(c column) string {
	switch {
	case c.Generated != "":
		return "AS (" + c.Generated + ")" + model.If(c.Stored, " STORED")
	case c.Counter != "":
		return c.Counter
	case c.Default != "":
		return "DEFAULT " + c.Default
	}
	return "no default"
}

func (p *planner) findExtraColumns(want, have table) {
	for _, c := range have.Columns {
		what := describeColumn(have, c)
		_, wanted := want.Column(c.Name)
		retired := slices.ContainsFunc(retiredColumns, func(r retiredColumn) bool { return r.String() == what })
		switch drop := p.dropColumn(have.Name, c.Name); {
		case wanted || retired:
		case c.NotNull && !c.Filled():
			p.drift(want.Place, Drift{
				Problem: what + " is not " + model.If(p.application, "in ") + p.definition() +
					", and refuses every row that has no value for it",
				Remedy: "give it a default, or run: " + drop, Harmful: true,
			})
		default:
			p.Extras = append(p.Extras, Extra{what, drop})
		}
	}
}
