// Package cron says when a schedule ticks. It reads an expression with robfig/cron's parser, and has its own rule for the
// days on which a time zone's clocks change:
//
//   - An expression that names some hours of the day ticks when the clock first reaches each of its times. A time that
//     comes twice thus ticks once, and one that is left out ticks at the moment when the clock jumps over it.
//   - An expression that has every hour ticks whenever the clock shows one of its times, so it goes on by elapsed time.
//
// Zones come from package time. This package does not link time/tzdata, which is the program's choice to make.
package cron

import (
	"time"

	robfig "github.com/robfig/cron/v3"
)

// Rule is an expression in a time zone. It comes from [Parse].
type Rule struct {
	// Expression is as it was given, with single spaces and without a zone in front.
	Expression string
	Zone       *time.Location

	// A rule has either an interval or fields. The fields are in UTC, where each reading of a clock exists exactly once.
	interval time.Duration
	fields   robfig.SpecSchedule
}

// Equal reports whether two rules tick alike, however they are spelled.
func (r Rule) Equal(other Rule) bool {
	if r.interval != 0 {
		return r.interval == other.interval
	}
	return r.fields == other.fields && r.Zone.String() == other.Zone.String()
}

// First returns the first tick of a schedule that begins now.
func (r Rule) First(now time.Time) time.Time {
	return r.After(now.Truncate(time.Second), now)
}

// After returns the first tick after a moment, of the series that starts with the tick first. An interval is counted from
// there, so it does not drift however late it is asked.
func (r Rule) After(first, moment time.Time) time.Time {
	switch {
	case first.After(moment):
		return first
	case r.interval != 0:
		return first.Add(moment.Sub(first).Truncate(r.interval) + r.interval)
	}
	return r.nextOnClock(moment)
}

// Series returns n ticks, starting with first.
func (r Rule) Series(first time.Time, n int) []time.Time {
	ticks := []time.Time{first}
	for len(ticks) < n {
		ticks = append(ticks, r.After(first, ticks[len(ticks)-1]))
	}
	return ticks
}

// Latest returns, oldest first, the last n of the ticks from first until now. It looks back only as far as it must, so an
// outage of years costs no more than one of hours.
func (r Rule) Latest(first, now time.Time, n int) []time.Time {
	for span := time.Minute; ; span *= 2 {
		since := now.Add(-span)
		var ticks []time.Time
		for tick := r.After(first, since); !tick.After(now); tick = r.After(first, tick) {
			ticks = append(ticks, tick)
		}
		if len(ticks) >= n || since.Before(first) || span > longestSpan {
			return ticks[max(len(ticks)-n, 0):]
		}
	}
}

// longestSpan keeps Latest's span within what a time.Duration holds.
const longestSpan = 100 * 365 * 24 * time.Hour

// nextOnClock goes through the zone's periods, in each of which its clock is a fixed offset from UTC.
func (r Rule) nextOnClock(after time.Time) time.Time {
	from := after.In(r.Zone)
	passed := reading(from)
	if start, _ := from.ZoneBounds(); !start.IsZero() && !r.hasEveryHour() {
		passed = later(passed, reading(start.Add(-time.Second))) // The clock may have been put back since.
	}
	for {
		tick, end := r.nextReading(passed).Add(-offset(from)), endOfPeriod(from)
		if end.IsZero() || tick.Before(end) {
			return later(tick, from).UTC() // It is before from if the clock has jumped over it.
		}
		if from = end; r.hasEveryHour() {
			passed = reading(from).Add(-time.Second)
		}
	}
}

// nextReading returns the zero time if the fields never match.
func (r Rule) nextReading(after time.Time) time.Time {
	if next := r.fields.Next(after); !next.IsZero() {
		return next
	}
	return r.fields.Next(after.AddDate(4, 0, 0)) // It gives up after five years, and leap days can be eight apart.
}

func (r Rule) hasEveryHour() bool {
	const everyHour = 1<<24 - 1
	return r.fields.Hour&everyHour == everyHour
}

// reading returns what the clock of a time's zone shows, as a time in UTC.
func reading(t time.Time) time.Time {
	return t.UTC().Add(offset(t))
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// endOfPeriod returns a later time before which the offset does not change, or the zero time if it never does.
func endOfPeriod(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) { // On the last day of a leap year, package time can give the start of that day.
		return end.Add(24 * time.Hour)
	}
	return end
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
