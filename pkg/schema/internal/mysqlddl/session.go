package mysqlddl

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sqlc-dev/marino/ast"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// Two kinds of default depend on the session that creates them, and a dump sets its session up for both.

const allowZeroDates = "SET SESSION sql_mode = REPLACE(REPLACE(REPLACE(@@sql_mode, " +
	"'TRADITIONAL', ''), 'NO_ZERO_DATE', ''), 'NO_ZERO_IN_DATE', '')"

// timeZoneAfter returns the zone that a statement sets, or else the one from before.
func timeZoneAfter(n ast.StmtNode, zone string) string {
	if set, ok := n.(*ast.SetStmt); ok {
		for _, v := range set.Variables {
			if v.IsSystem && strings.EqualFold(v.Name, "time_zone") {
				zone, _ = valueOf(v.Value).(string)
			}
		}
	}
	return zone
}

var offset = regexp.MustCompile(`^[-+\w:/]+$`)

// session returns the statements that must come before the table is created or altered.
func (t *table) session() (statements []string) {
	if slices.ContainsFunc(t.Columns, func(c model.Column) bool { return strings.HasPrefix(c.Default, "'0000-00-00") }) {
		statements = append(statements, allowZeroDates)
	}
	hasInstant := func(c model.Column) bool {
		_, ok := instant(c)
		return ok
	}
	if offset.MatchString(t.timeZone) && slices.ContainsFunc(t.Columns, hasInstant) {
		statements = append(statements, "SET SESSION time_zone = '"+t.timeZone+"'")
	}
	return statements
}

func instant(c model.Column) (time.Time, bool) {
	at, err := time.Parse(time.DateTime, strings.Trim(c.Default, "'"))
	return at, err == nil && strings.HasPrefix(c.Type, "timestamp")
}

// differsByZone reports whether two constant defaults of a TIMESTAMP can be one instant. The server shows it in the zone
// of whichever session asks.
func differsByZone(a, b model.Column) bool {
	first, firstOK := instant(a)
	second, secondOK := instant(b)
	apart := first.Sub(second).Abs()
	return firstOK && secondOK && apart%(15*time.Minute) == 0 && apart <= 14*time.Hour
}

var beyondThreeBytes = regexp.MustCompile(`[^\x{0}-\x{FFFF}]`)

// Restore gives a live column what the catalog cannot show of the wanted one: the zone of an instant, and characters
// such as emoji, for which it has question marks.
func Restore(have, want model.Column) model.Column {
	shown := func(text string) string { return beyondThreeBytes.ReplaceAllString(text, "?") }
	if differsByZone(have, want) || have.Default == shown(want.Default) {
		have.Default, have.Unshown = want.Default, have.Default != want.Default
	}
	if have.Comment == shown(want.Comment) {
		have.Comment = want.Comment
	}
	have.Values = slices.Clone(have.Values)
	for n := range min(len(have.Values), len(want.Values)) {
		if have.Values[n] == shown(want.Values[n]) {
			have.Type = strings.Replace(have.Type, model.Quote("'", have.Values[n]), model.Quote("'", want.Values[n]), 1)
			have.Unshown = have.Unshown || have.Values[n] != want.Values[n]
			have.Values[n] = want.Values[n]
		}
	}
	return have
}
