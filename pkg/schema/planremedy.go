package schema

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// columnRemedy says how to give a column its type, and what that puts at risk.
func (p *planner) columnRemedy(want, have table, c, found column) string {
	remedy := p.restoreColumn(want, have, c)
	if p.application && !sameStorage(have, c, found) {
		if l := p.findLinked(have.Name, c.Name); len(l.keys) > 0 {
			remedy = cmp.Or(p.restoreLinked(l), remedy)
		}
	}
	return p.caution(have, c, found) + remedy
}

func sameStorage(have table, c, found column) bool {
	return have.SameType(found, c) && have.SameCollation(found, c)
}

// caution begins a remedy that can lose what a column holds.
func (p *planner) caution(have table, c, found column) string {
	switch {
	case !p.application || found.Generated != "":
	case c.Generated != "":
		return "save the column's values, which this discards, and then "
	case mayChangeValues(have, c, found):
		return "save the column's values, which this may round, cut short or otherwise change, and then "
	}
	return ""
}

// mayChangeValues is false only if a column is known to keep each value under its new type and character set.
func mayChangeValues(have table, c, found column) bool {
	from, _, _ := strings.Cut(found.Collation, "_")
	to, _, isCharset := strings.Cut(c.Collation, "_")
	losesCharacters := isCharset && strings.HasPrefix(from, "utf") && to != from && to != "utf8mb4"
	return losesCharacters || (!have.SameType(found, c) && !widens(found.Type, c.Type))
}

var (
	integerSizes = map[string]int{
		"tinyint": 1, "smallint": 2, "int2": 2, "mediumint": 3, "int": 4, "integer": 4, "int4": 4, "bigint": 8, "int8": 8,
	}
	decimalType = regexp.MustCompile(`^(?:numeric|decimal)\((\d+), ?(\d+)\)$`)
)

// widens reports whether one type is plainly a larger size of another.
func widens(from, to string) bool {
	if integerSizes[from] > 0 {
		return integerSizes[to] >= integerSizes[from]
	}
	if a, b := decimalType.FindStringSubmatch(from), decimalType.FindStringSubmatch(to); a != nil && b != nil {
		digits := func(match []string) (whole, fraction int) {
			all, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
			fraction, _ = strconv.Atoi(match[2])
			return all - fraction, fraction
		}
		whole, fraction := digits(a)
		newWhole, newFraction := digits(b)
		return newWhole >= whole && newFraction >= fraction
	}
	// PostgreSQL's text is longer than MySQL's, for which capacityOf is written.
	return holds(column{Type: to}, column{Type: from}) && (from != "text" || !strings.HasPrefix(to, "var"))
}

// linked is some live foreign keys, and those of the columns that they tie together which are to change.
type linked struct {
	keys    []inTable[model.Constraint]
	columns []inTable[column]
}

type inTable[T any] struct {
	table string
	item  T
}

// findLinked follows foreign keys from a column in both directions, as far as they lead.
func (p *planner) findLinked(tableName, columnName string) (l linked) {
	reached := []inTable[string]{{tableName, strings.ToLower(columnName)}}
	for n := 0; n < len(reached); n++ {
		for _, name := range slices.Sorted(maps.Keys(p.have.tables)) {
			for _, key := range p.have.tables[name].Constraints {
				if other, ties := otherEnd(name, key, reached[n]); ties {
					l.addKey(name, key)
					if !slices.Contains(reached, other) {
						reached = append(reached, other)
					}
				}
			}
		}
	}
	for _, end := range reached {
		want, _ := p.wanted.table(end.table)
		have := p.have.tables[end.table]
		c, wanted := want.Column(end.item)
		if found, _ := have.Column(end.item); wanted && !sameStorage(have, c, found) {
			l.columns = append(l.columns, inTable[column]{end.table, forTable(c, want, have)})
		}
	}
	return l
}

func (l *linked) addKey(tableName string, key model.Constraint) {
	isIt := func(k inTable[model.Constraint]) bool { return k.table == tableName && k.item.Name == key.Name }
	if !slices.ContainsFunc(l.keys, isIt) {
		l.keys = append(l.keys, inTable[model.Constraint]{tableName, key})
	}
}

// otherEnd returns the column to which a table's constraint ties another, if it does.
func otherEnd(tableName string, key model.Constraint, end inTable[string]) (inTable[string], bool) {
	for n := range min(len(key.Columns), len(key.Target.Columns)) {
		from := inTable[string]{tableName, strings.ToLower(key.Columns[n])}
		to := inTable[string]{key.Target.Table, strings.ToLower(key.Target.Columns[n])}
		switch end {
		case from:
			return to, true
		case to:
			return from, true
		}
	}
	return end, false
}
