package cron

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/base/units"
)

// The bounds of @every.
const (
	MinInterval = time.Second
	MaxInterval = 365 * units.Day
)

var descriptors = []string{"@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually", "@every"}

// Parse reads five fields, a word such as @daily, or @every and an interval. The default zone is UTC. An error is a
// [check.ErrInvalid] in the field cron or timezone.
func Parse(expression, zone string) (Rule, error) {
	if err := check.Text("cron expression", expression, check.MaxLabel); err != nil {
		return Rule{}, check.InField("cron", err)
	}
	words, location, err := cutZone(strings.Fields(paste.Value(expression)), zone)
	if err != nil {
		return Rule{}, check.InField("timezone", err)
	}
	rule := Rule{Expression: strings.Join(words, " "), Zone: location}
	switch words = strings.Fields(strings.ToLower(rule.Expression)); {
	case len(words) == 0:
		err = invalid("the cron expression is empty; write one like 30 2 * * *, @daily or @every 10m")
	case words[0] == "@every":
		rule.interval, err = parseInterval(strings.Join(words[1:], ""))
	default:
		rule.fields, err = parseFields(words)
		if err == nil && rule.nextReading(time.Unix(0, 0).UTC()).IsZero() {
			err = invalid("%q never comes, since none of its months has such a day", rule.Expression)
		}
	}
	return rule, check.InField("cron", err)
}

func parseInterval(text string) (time.Duration, error) {
	var parsed units.Duration
	err := parsed.UnmarshalText([]byte(text))
	switch interval := time.Duration(parsed); {
	case err != nil:
		return 0, invalid("@every needs an interval like 30s, 10m, 1h30m or 7d, and %.40q is none", text)
	case interval < MinInterval || interval > MaxInterval || interval%time.Second != 0:
		return 0, invalid("the interval is %s; it must be a whole number of seconds, from %s to %s",
			parsed, units.Duration(MinInterval), units.Duration(MaxInterval))
	default:
		return interval, nil
	}
}

// parseFields takes words in lower case. The parser gets only what has been checked here, since it panics on some
// mistakes, and gives others a meaning that nobody intended.
func parseFields(words []string) (spec robfig.SpecSchedule, err error) {
	const order = "minute, hour, day of the month, month and day of the week"
	switch isDescriptor := strings.HasPrefix(words[0], "@"); {
	case isDescriptor && !slices.Contains(descriptors, words[0]):
		return spec, invalid("%.40q is not a schedule; %s", words[0], suggest.Hint(words[0], descriptors))
	case isDescriptor && len(words) > 1:
		return spec, invalid("nothing can follow %s; for another time, write five fields: %s", words[0], order)
	case isDescriptor:
	case len(words) == 6 || len(words) == 7:
		return spec, invalid("the cron expression has %d fields, and must have 5: %s; there is none for seconds, "+
			"a year or a command, so for less than a minute write @every 30s", len(words), order)
	case len(words) != len(fields):
		return spec, invalid("the cron expression must have 5 fields with spaces between them, and has %d: %s", len(words), order)
	default:
		for i, f := range fields {
			if words[i], err = f.normalize(words[i]); err != nil {
				return spec, err
			}
		}
	}
	parsed, err := robfig.ParseStandard(strings.Join(words, " "))
	if err != nil {
		return spec, invalid("the cron expression is not valid: %w", err)
	}
	spec = *parsed.(*robfig.SpecSchedule)
	spec.Location = time.UTC
	return spec, nil
}

// field is one of the five.
type field struct {
	name   string
	option robfig.ParseOption
	// It has count values, starting with first. If they have names, those are in the same order.
	first, count int
	names        []string
	values       string
}

var fields = []field{
	{name: "minute", option: robfig.Minute, count: 60, values: "0 to 59"},
	{name: "hour", option: robfig.Hour, count: 24, values: "0 to 23"},
	{name: "day of the month", option: robfig.Dom, first: 1, count: 31, values: "1 to 31"},
	{
		name: "month", option: robfig.Month, first: 1, count: 12, values: "1 to 12 or JAN to DEC",
		names: strings.Fields("january february march april may june july august september october november december"),
	},
	{
		name: "day of the week", option: robfig.Dow, count: 7, values: "0 to 7 or SUN to SAT",
		names: strings.Fields("sunday monday tuesday wednesday thursday friday saturday"),
	},
}

var (
	wordPattern = regexp.MustCompile(`\b[a-z]{3,}\b`)
	itemPattern = regexp.MustCompile(`^(?:[*?]|\d+(?:-\d+)?)(?:/(\d+))?$`)

	untilSundayPattern = regexp.MustCompile(`^([0-7])-([07])(?:/([1-7]))?$`)
)

// normalize checks a field, and returns it as the parser takes it.
func (f field) normalize(text string) (string, error) {
	items := strings.Split(wordPattern.ReplaceAllStringFunc(text, f.numberOf), ",")
	for i, item := range items {
		match := itemPattern.FindStringSubmatch(item)
		if match == nil {
			return "", f.mistake(text)
		}
		if step, _ := strconv.Atoi(match[1]); step > f.count {
			return "", invalid("the %s %.40q has a step that is longer than the whole field; "+
				"for a fixed interval, write one like @every 90m", f.name, text)
		}
		if f.option == robfig.Dow {
			items[i] = withSundayAsZero(item)
		}
	}
	normal := strings.Join(items, ",")
	if _, err := robfig.NewParser(f.option).Parse(normal); err != nil {
		return "", f.mistake(text)
	}
	return normal, nil
}

func (f field) mistake(text string) error {
	return invalid("the %s %.40q is not valid; write *, a value from %s, a rising range like 1-5, a step like */2, "+
		"or several of those with commas", f.name, text, f.values)
}

// numberOf takes a name, or its beginning. It leaves any other word as it is.
func (f field) numberOf(word string) string {
	if i := slices.IndexFunc(f.names, func(name string) bool { return strings.HasPrefix(name, word) }); i >= 0 {
		return strconv.Itoa(f.first + i)
	}
	return word
}

// withSundayAsZero rewrites 7, and a range that ends on Sunday. For the parser, a week ends with Saturday.
func withSundayAsZero(item string) string {
	if item == "7" {
		return "0"
	}
	match := untilSundayPattern.FindStringSubmatch(item)
	if match == nil || match[1] == "0" && match[2] == "0" {
		return item
	}
	first, _ := strconv.Atoi(match[1])
	step, _ := strconv.Atoi(cmp.Or(match[3], "1"))
	var days []string
	for day := first; day <= 7; day += step {
		days = append(days, fmt.Sprint(day%7))
	}
	return strings.Join(days, ",")
}

func invalid(format string, args ...any) error {
	return check.Errorf(check.ErrInvalid, format, args...)
}
