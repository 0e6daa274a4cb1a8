package cron_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/cron"
)

func parse(t testing.TB, expression, zone string) cron.Rule {
	t.Helper()
	rule, err := cron.Parse(expression, zone)
	require.NoError(t, err)
	return rule
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	moment, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return moment.UTC()
}

func TestTicksAroundAChangeOfTheClocks(t *testing.T) {
	for name, c := range map[string]struct{ expression, zone, from, ticks string }{
		"a time that is left out ticks at the jump": {
			"30 2 * * *", "Europe/Berlin", "2026-03-28T00:00:00+01:00",
			"2026-03-28T02:30:00+01:00 2026-03-29T03:00:00+02:00 2026-03-30T02:30:00+02:00",
		},
		"a time that comes twice ticks once": {
			"30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00+02:00", "2026-10-25T02:30:00+02:00 2026-10-26T02:30:00+01:00",
		},
		"nor does it tick for a schedule that begins between the two": {
			"30 2 * * *", "Europe/Berlin", "2026-10-25T02:10:00+01:00", "2026-10-26T02:30:00+01:00",
		},
		"several times that are left out share one tick": {
			"0,30 2,3 * * *", "America/New_York", "2026-03-08T00:00:00-05:00", "2026-03-08T03:00:00-04:00 2026-03-08T03:30:00-04:00",
		},
		"every hour goes on through the repeated one": {
			"30 * * * *", "Europe/Berlin", "2026-10-25T02:00:00+02:00",
			"2026-10-25T02:30:00+02:00 2026-10-25T02:30:00+01:00 2026-10-25T03:30:00+01:00",
		},
		"and adds nothing for the one that is left out": {
			"30 * * * *", "Europe/Berlin", "2026-03-29T01:00:00+01:00", "2026-03-29T01:30:00+01:00 2026-03-29T03:30:00+02:00",
		},
		"a day without a midnight": {
			"@daily", "America/Santiago", "2026-09-05T12:00:00-04:00", "2026-09-06T01:00:00-03:00 2026-09-07T00:00:00-03:00",
		},
		"a day that is left out": {
			"0 12 * * *", "Pacific/Apia", "2011-12-29T13:00:00-10:00", "2011-12-31T00:00:00+14:00 2011-12-31T12:00:00+14:00",
		},
		"the last day of a leap year, beyond the zone's table": {
			"0 9 * * *", "Europe/Berlin", "2040-12-30T12:00:00+01:00", "2040-12-31T09:00:00+01:00 2041-01-01T09:00:00+01:00",
		},
		"leap days that are eight years apart": {"0 0 29 2 *", "UTC", "2095-01-01T00:00:00Z", "2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
		"an interval knows no clock": {
			"@every 1d", "Europe/Berlin", "2026-03-27T12:00:00+01:00", "2026-03-28T12:00:00+01:00 2026-03-29T13:00:00+02:00",
		},
	} {
		rule, want := parse(t, c.expression, c.zone), strings.Fields(c.ticks)
		ticks := rule.Series(rule.First(at(t, c.from)), len(want))
		assert.Equal(t, want, slicex.Map(ticks, func(tick time.Time) string { return tick.In(rule.Zone).Format(time.RFC3339) }), name)
	}
}

// watchClock is the oracle. It looks at the zone's clock once a minute, as a cron daemon does.
func watchClock(zone *time.Location, from, until time.Time, minutes, hours []int) (ticks []time.Time) {
	read := func(moment time.Time) time.Time {
		local := moment.In(zone)
		return time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
	}
	matches := func(clock time.Time) bool {
		return slices.Contains(minutes, clock.Minute()) && (hours == nil || slices.Contains(hours, clock.Hour()))
	}
	reached := read(from)
	for now := from.Add(time.Minute); now.Before(until); now = now.Add(time.Minute) {
		clock, isDue := read(now), false
		for reached.Before(clock) {
			reached = reached.Add(time.Minute)
			isDue = isDue || matches(reached)
		}
		if hours == nil && matches(clock) || hours != nil && isDue {
			ticks = append(ticks, now)
		}
	}
	return ticks
}

func TestRuleAgreesWithWatchingTheClockInOddZones(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(below int) []int { return random.Perm(below)[:1+random.IntN(3)] }
	list := func(values []int) string { return strings.Trim(strings.ReplaceAll(fmt.Sprint(values), " ", ","), "[]") }
	for name := range strings.FieldsSeq(`Europe/Berlin America/New_York Australia/Lord_Howe Pacific/Apia America/Sao_Paulo
		America/Havana Asia/Beirut Antarctica/Troll Africa/Casablanca Pacific/Chatham America/St_Johns Europe/Dublin`) {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		for change := at(t, "2010-06-01T00:00:00Z"); change.Year() < 2016; {
			_, change = change.In(zone).ZoneBounds()
			change = change.UTC()
			from, until := change.Add(-26*time.Hour), change.Add(50*time.Hour)
			nearChange := (change.Add(-time.Minute).In(zone).Hour() + random.IntN(2)) % 24
			for _, hours := range [][]int{nil, {nearChange}, append(some(24), nearChange)} {
				minutes, hourField := some(60), "*"
				if hours != nil {
					hourField = list(hours)
				}
				rule := parse(t, list(minutes)+" "+hourField+" * * *", name)
				want := watchClock(zone, from, until, minutes, hours)
				require.Equal(t, want, rule.Series(rule.First(from), len(want)), "%s in %s at %s", rule.Expression, name, change)

				restart := change.Add(time.Duration(random.Int64N(int64(4*time.Hour))) - 2*time.Hour)
				next := slices.IndexFunc(want, restart.Before)
				require.Equal(t, want[next], rule.First(restart), "%s in %s from %s", rule.Expression, name, restart)
				require.Equal(t, want[max(next-3, 0):next], append([]time.Time{}, rule.Latest(want[0], restart, 3)...))
			}
		}
	}
}

func TestIntervalKeepsItsPhaseHoweverLateItIsAsked(t *testing.T) {
	rule := parse(t, "@every 7s", "")
	first := rule.First(at(t, "2026-01-01T00:00:03.9Z"))
	require.Equal(t, at(t, "2026-01-01T00:00:10Z"), first)
	require.Equal(t, first.Add(7*time.Second), rule.After(first, first))
	require.Equal(t, first.Add(7007*time.Second), rule.After(first, first.Add(7003*time.Second)))
}

func TestLatestTicksAreFoundAfterAnOutageOfDecades(t *testing.T) {
	first, now := at(t, "1990-01-01T00:00:00Z"), at(t, "2026-12-15T10:20:30.5Z")
	for expression, want := range map[string]string{
		"@every 1s": "2026-12-15T10:20:29Z 2026-12-15T10:20:30Z",
		"* * * * *": "2026-12-15T10:19:00Z 2026-12-15T10:20:00Z",
		"* * * 1 *": "2026-01-31T23:58:00Z 2026-01-31T23:59:00Z",
		"@yearly":   "2025-01-01T00:00:00Z 2026-01-01T00:00:00Z",
	} {
		ticks := slicex.Map(strings.Fields(want), func(text string) time.Time { return at(t, text) })
		assert.Equal(t, ticks, parse(t, expression, "").Latest(first, now, 2), expression)
	}
	require.Len(t, parse(t, "@yearly", "").Latest(first, now, 100), 37)
}
