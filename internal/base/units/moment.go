package units

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseMoment reads a time, which is UTC unless it says otherwise, today or yesterday, or a duration that counts back
// from now.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	at, _, err := parseMoment(text, now, -1)
	return at, err
}

// ParseEnd is ParseMoment for the end of a range in a form, where people mean a day to be included.
func ParseEnd(text string, now time.Time) (time.Time, error) {
	at, isDay, err := parseMoment(text, now, -1)
	if isDay {
		at = at.Add(Day)
	}
	return at, err
}

// ParseDeadline is ParseMoment with a duration that counts forward.
func ParseDeadline(text string, now time.Time) (time.Time, error) {
	at, _, err := parseMoment(text, now, 1)
	return at, err
}

var (
	spelledOut = regexp.MustCompile(`^(\d{1,4}) ?(w|weeks?|days?|hours?|min|minutes?)$`)
	unitOf     = map[byte]time.Duration{'w': 7 * Day, 'd': Day, 'h': time.Hour, 'm': time.Minute}
)

func parseMoment(text string, now time.Time, direction time.Duration) (_ time.Time, isDay bool, _ error) {
	text, now = strings.TrimSpace(text), now.UTC()
	length := text
	if direction < 0 {
		length = strings.TrimSuffix(text, " ago")
	}
	words := strings.ToLower(length)
	var span Duration
	switch match := spelledOut.FindStringSubmatch(words); {
	case words == "now":
		return now, false, nil
	case words == "today":
		return now.Truncate(Day), true, nil
	case words == "yesterday":
		return now.Truncate(Day).Add(-Day), true, nil
	case match != nil:
		n, _ := strconv.Atoi(match[1])                                                 // It has a few digits.
		return now.Add(direction * time.Duration(n) * unitOf[match[2][0]]), false, nil //nolint:durationcheck // Two are factors.
	case span.UnmarshalText([]byte(length)) == nil:
		return now.Add(direction * time.Duration(span)), false, nil
	}
	iso := strings.Replace(strings.TrimSuffix(text, " UTC"), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, iso); err == nil {
			return at.UTC(), layout == time.DateOnly, nil
		}
	}
	return time.Time{}, false, fmt.Errorf("%.40q is not a time like 2026-01-31T12:00:00Z, or a duration like 2h", text)
}
