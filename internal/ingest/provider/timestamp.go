package provider

import (
	"fmt"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
)

// timeFormat is a way to write a signed time.
type timeFormat struct {
	// description completes "has no time".
	description string
	parse       func(text string) (time.Time, bool)
	format      func(at time.Time) string
}

var (
	seconds = timeFormat{
		description: "in seconds since 1970",
		parse: func(text string) (time.Time, bool) {
			n, err := strconv.ParseInt(text, 10, 40) // More bits could overflow a time, and would be milliseconds.
			return time.Unix(n, 0), err == nil
		},
		format: func(at time.Time) string { return strconv.FormatInt(at.Unix(), 10) },
	}
	milliseconds = timeFormat{
		description: "in milliseconds since 1970",
		parse: func(text string) (time.Time, bool) {
			n, err := strconv.ParseInt(text, 10, 50)
			return time.UnixMilli(n), err == nil && n >= 1<<36 // A smaller number is seconds, or before 1972.
		},
		format: func(at time.Time) string { return strconv.FormatInt(at.UnixMilli(), 10) },
	}
	iso8601 = timeFormat{
		description: "in ISO 8601, like 2026-01-31T12:00:00Z",
		parse:       parseISO8601,
		format:      func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
	}

	timeFormats = map[string]timeFormat{"": seconds, "seconds": seconds, "milliseconds": milliseconds, "iso8601": iso8601}
)

// parseISO8601 takes the extended and the basic form, with any fraction of a second. A time with no zone is in UTC.
func parseISO8601(text string) (time.Time, bool) {
	for _, layout := range []string{"2006-01-02T15:04:05", "20060102T150405"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", ""} {
			if at, err := time.Parse(layout+zone, text); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}

func (f timeFormat) now() string {
	return f.format(time.Now())
}

// signedTime is a time as a request has it.
type signedTime struct {
	text   string
	format timeFormat

	// name and kind say where it is, such as "Webhook-Timestamp" and "header".
	name, kind string

	// anyFuture is true if only a time that is too old is refused.
	anyFuture bool
}

// check accepts a time that is within the tolerance of now, before or after.
func (t signedTime) check(tolerance time.Duration) error {
	at, ok := t.format.parse(t.text)
	if !ok {
		return fmt.Errorf("the %s %s has no time %s", t.name, t.kind, t.format.description)
	}
	if age := time.Since(at); age > tolerance || age < -tolerance && !t.anyFuture {
		return fmt.Errorf("the time in the %s %s is not within %s of now; "+
			"check both clocks, or raise the source's tolerance", t.name, t.kind, units.Duration(tolerance))
	}
	return nil
}

// checkTime checks a header that holds seconds since 1970.
func (r request) checkTime(name string) error {
	return signedTime{text: r.header.Get(name), format: seconds, name: name, kind: "header"}.check(r.tolerance)
}
