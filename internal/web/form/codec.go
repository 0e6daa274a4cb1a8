package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
)

// Codec turns a value into a field's text, and back. An empty field stands for the zero value.
type Codec[T any] struct {
	Format func(T) string
	Parse  func(string) (T, error)
}

// Word is for a type whose values are words.
func Word[T ~string]() Codec[T] {
	return Codec[T]{func(value T) string { return string(value) }, func(text string) (T, error) { return T(text), nil }}
}

// unlessEmpty is for a type whose zero value means its default.
func unlessEmpty[T comparable](format func(T) string, parse func(string) (T, error)) Codec[T] {
	var zero T
	return Codec[T]{
		Format: func(value T) string {
			if value == zero {
				return ""
			}
			return format(value)
		},
		Parse: func(text string) (T, error) {
			if text == "" {
				return zero, nil
			}
			return parse(text)
		},
	}
}

func list(separator string, split func(string) []string) Codec[[]string] {
	return Codec[[]string]{
		func(items []string) string { return strings.Join(items, separator) },
		func(text string) ([]string, error) { return split(text), nil },
	}
}

func moment(parse func(string, time.Time) (time.Time, error)) Codec[time.Time] {
	format := func(at time.Time) string { return at.UTC().Format(time.RFC3339) }
	return unlessEmpty(format, func(text string) (time.Time, error) { return parse(text, time.Now()) })
}

// The codecs.
var (
	Text = Word[string]()
	// Words are items with no spaces in them. Lines are the values of Choices.
	Words = list(", ", paste.Words)
	Lines = list("\n", func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }) })
	Bool  = unlessEmpty(func(bool) string { return "on" }, func(string) (bool, error) { return true, nil })

	Count    = unlessEmpty(strconv.Itoa, parseCount)
	Number   = unlessEmpty(func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }, parseNumber)
	Duration = unlessEmpty(formatDuration, parseDuration)
	// Waits are a retry schedule.
	Waits = Codec[[]time.Duration]{formatWaits, parseWaits}

	// Since and Until are the ends of a span in the past, and Deadline is a time to come.
	Since    = moment(units.ParseMoment)
	Until    = moment(units.ParseEnd)
	Deadline = moment(units.ParseDeadline)

	// Pairs has "name: value" on each line or, if that cannot hold them, a JSON object.
	Pairs = Codec[map[string]string]{formatPairs, parsePairs}
	JSON  = Codec[json.RawMessage]{formatJSON, parseJSON}
)

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, errors.New("this must be a whole number, such as 1000")
	}
	return n, nil
}

func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) {
		return 0, errors.New("this must be a number, such as 10 or 0.5")
	}
	return n, nil
}

func formatDuration(d time.Duration) string {
	return units.Duration(d).String()
}

func parseDuration(text string) (time.Duration, error) {
	var d units.Duration
	err := d.UnmarshalText([]byte(text))
	return time.Duration(d), err
}

const noWaits = "none"

func formatWaits(waits []time.Duration) string {
	if waits != nil && len(waits) == 0 {
		return noWaits
	}
	return strings.Join(slicex.Map(waits, formatDuration), ", ")
}

func parseWaits(text string) (waits []time.Duration, _ error) {
	if strings.EqualFold(text, noWaits) {
		return []time.Duration{}, nil
	}
	for _, item := range paste.List(text) {
		wait, err := parseDuration(item)
		if err != nil {
			return nil, err
		}
		waits = append(waits, wait)
	}
	return waits, nil
}

func formatPairs(pairs map[string]string) string {
	lines := slicex.Map(slices.Sorted(maps.Keys(pairs)), func(name string) string { return name + ": " + pairs[name] })
	text := strings.Join(lines, "\n")
	if read, err := parsePairs(text); err != nil || !maps.Equal(read, pairs) {
		object, _ := json.Marshal(pairs) // It has only texts.
		return formatJSON(object)
	}
	return text
}

func parsePairs(text string) (map[string]string, error) {
	pairs := map[string]string{}
	if strings.HasPrefix(text, "{") {
		if err := json.Unmarshal([]byte(text), &pairs); err != nil {
			return nil, fmt.Errorf("this is not a JSON object of texts: %w", err)
		}
		return pairs, nil
	}
	for i, line := range strings.Split(text, "\n") {
		if paste.Trim(line) == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		if name = paste.Trim(name); !found || name == "" {
			return nil, fmt.Errorf("line %d must have a name, a colon and a value", i+1)
		}
		if _, isRepeated := pairs[name]; isRepeated {
			return nil, fmt.Errorf("line %d has the same name as one before it", i+1)
		}
		pairs[name] = paste.Trim(value)
	}
	return pairs, nil
}

func formatJSON(value json.RawMessage) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, value, "", "  ") // What is stored is valid, and nothing stays nothing.
	return indented.String()
}

func parseJSON(text string) (json.RawMessage, error) {
	if text == "" {
		return nil, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, fmt.Errorf("this is not JSON: %w", err)
	}
	return compact.Bytes(), nil
}
