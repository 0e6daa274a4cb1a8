package cron_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/cron"
)

var spellings = map[string][]string{
	"0 0 * * *":       {"@daily", " @DAILY\r\n", "@midnight", "\uFEFF0  0\t*\u00a0* *", `"0 0 * * *"`, "“00 00 * * ?”", "TZ=UTC 0 0 * * *"},
	"0 9 * * 0":       {"0 9 * * 7", "0 9 * * SUN", "0 9 * * Sunday", "0 9 * * 7-7", "0 9 * * sun-sun"},
	"0 9 * * 0,5,6":   {"0 9 * * 5-7", "0 9 * * fri-sun", "0 9 * * Fri,Sat,7"},
	"0 9 * * 0,1,3,5": {"0 9 * * 1-7/2"},
	"0 9 * * 0-6":     {"0 9 * * 0-7", "0 9 * * MON-SUN"},
	"0 9 1 1,9 2":     {"0 9 1 January,SEPT tues"},
	"0 * * * *":       {"@hourly", "*/60 * * * *"},
	"@every 90m":      {"@EVERY  1h30m", "@every 1h 30m", "@every 1.5H", "@every 5400 s"},
}

func TestExpressionIsTakenAsPeopleTypeIt(t *testing.T) {
	for clean, others := range spellings {
		for _, typed := range others {
			assert.True(t, parse(t, clean, "").Equal(parse(t, typed, "")), "%q is not %q", typed, clean)
		}
		assert.False(t, parse(t, clean, "").Equal(parse(t, "1 2 3 4 5", "")), clean)
	}
	require.False(t, parse(t, "@daily", "").Equal(parse(t, "@daily", "Asia/Tokyo")))
	require.Equal(t, "0 9 * * MON", parse(t, " CRON_TZ=Asia/Tokyo 0  9 * * MON\n", "").Expression)
}

func TestZoneIsTakenAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		"": "UTC", "utc": "UTC", " 'Europe/Berlin'\r\n": "Europe/Berlin", "europe/berlin": "Europe/Berlin",
		"america/new york": "America/New_York", "America/Port-au-Prince": "America/Port-au-Prince", "Etc/GMT+5": "Etc/GMT+5",
	} {
		assert.Equal(t, want, parse(t, "@daily", typed).Zone.String())
	}
	require.Equal(t, "Asia/Tokyo", parse(t, "tz=Asia/Tokyo @daily", "").Zone.String())
	require.Equal(t, "Asia/Tokyo", parse(t, "TZ=Asia/Tokyo @daily", "asia/tokyo").Zone.String())
}

var mistakes = []struct{ expression, zone, field, message string }{
	{" ", "", "cron", "is empty"},
	{"TZ=UTC", "", "cron", "is empty"},
	{"0 */5 * * * *", "", "cron", "there is none for seconds"},
	{"*/5****", "", "cron", "must have 5 fields with spaces between them, and has 1"},
	{"60 * * * *", "", "cron", `the minute "60" is not valid; write *, a value from 0 to 59`},
	{"0 22-2 * * *", "", "cron", "a rising range"},
	{"0 0 L * *", "", "cron", `the day of the month "l"`},
	{"0 0 * * 8", "", "cron", "0 to 7 or SUN to SAT"},
	{"0 0 * * sunmon", "", "cron", "the day of the week"},
	{", * * * *", "", "cron", "the minute"},
	{"*-5 * * * *", "", "cron", "the minute"},
	{"*/0 * * * *", "", "cron", "the minute"},
	{"*/90 * * * *", "", "cron", "write one like @every 90m"},
	{"0 0 30 2 *", "", "cron", "never comes"},
	{"0 0 31 4,6 *", "", "cron", "never comes"},
	{"@dayly", "", "cron", "did you mean @daily?"},
	{"@reboot", "", "cron", "is not a schedule"},
	{"@daily 09:00", "", "cron", "nothing can follow @daily"},
	{"@every", "", "cron", "needs an interval"},
	{"@every 5", "", "cron", "needs an interval"},
	{"@every -5s", "", "cron", "needs an interval"},
	{"@every 500ms", "", "cron", "from 1s to 365d"},
	{"@every 1500ms", "", "cron", "a whole number of seconds"},
	{"@every 366d", "", "cron", "from 1s to 365d"},
	{"0 0 * * \x00", "", "cron", "NUL"},
	{"@daily", "Local", "timezone", "another on each replica"},
	{"TZ=localtime @daily", "", "timezone", "another on each replica"},
	{"@daily", "Mars/Olympus", "timezone", "is unknown; write an IANA name"},
	{"@daily", "+02:00", "timezone", "is not a time zone"},
	{"@daily", "../zoneinfo/UTC", "timezone", "is not a time zone"},
	{"TZ= @daily", "", "timezone", "is not a time zone"},
	{"CRON_TZ=Asia/Tokyo @daily", "UTC", "timezone", "give only one"},
}

func TestMistakeIsRefusedWithItsCause(t *testing.T) {
	for _, c := range mistakes {
		_, err := cron.Parse(c.expression, c.zone)
		assert.ErrorIs(t, err, check.ErrInvalid, c.expression)
		assert.ErrorContains(t, err, c.message, c.expression)
		assert.Equal(t, c.field, check.FieldOf(err), c.expression)
	}
}

// What is accepted must read back the same from its stored form, and must keep ticking.
func FuzzParse(f *testing.F) {
	for _, others := range spellings {
		for _, typed := range others {
			f.Add(typed, "")
			f.Add(typed, "Australia/Lord_Howe")
		}
	}
	for _, c := range mistakes {
		f.Add(c.expression, c.zone)
	}
	f.Fuzz(func(t *testing.T, expression, zone string) {
		rule, err := cron.Parse(expression, zone)
		if err != nil {
			require.ErrorIs(t, err, check.ErrInvalid)
			return
		}
		require.True(t, rule.Equal(parse(t, rule.Expression, rule.Zone.String())))
		previous := time.Unix(1_800_000_000, 0)
		for _, tick := range rule.Series(rule.First(previous), 3) {
			require.True(t, tick.After(previous))
			previous = tick
		}
	})
}
