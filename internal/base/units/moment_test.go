package units

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestMomentIsReadAsAStartAnEndOrADeadline(t *testing.T) {
	now := time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string][3]string{
		"now":                       {"01-15 12:00", "01-15 12:00", "01-15 12:00"},
		" Today ":                   {"01-15 00:00", "01-16 00:00", "01-15 00:00"},
		"yesterday":                 {"01-14 00:00", "01-15 00:00", "01-14 00:00"},
		"90m":                       {"01-15 10:30", "01-15 10:30", "01-15 13:30"},
		"2 weeks":                   {"01-01 12:00", "01-01 12:00", "01-29 12:00"},
		"3 days ago":                {"01-12 12:00", "01-12 12:00", "refused"},
		"2h ago":                    {"01-15 10:00", "01-15 10:00", "refused"},
		"2026-01-20":                {"01-20 00:00", "01-21 00:00", "01-20 00:00"},
		"2026-01-20 08:30 UTC":      {"01-20 08:30", "01-20 08:30", "01-20 08:30"},
		"2026-01-20T08:30:00+02:00": {"01-20 06:30", "01-20 06:30", "01-20 06:30"},
		"2 months":                  {"refused", "refused", "refused"},
		"01/02/2026":                {"refused", "refused", "refused"},
	} {
		got := [3]string{"refused", "refused", "refused"}
		for i, parse := range []func(string, time.Time) (time.Time, error){ParseMoment, ParseEnd, ParseDeadline} {
			if at, err := parse(text, now); err == nil {
				got[i] = at.Format("01-02 15:04")
			}
		}
		require.Equal(t, want, got, text)
	}
}
