// Package expression evaluates the CEL of filters and transformations over one event. It does no I/O.
//
// Customers write these expressions, so everything is bounded. Compiling is bounded by the length of the text and by the
// rules in compile.go, and evaluating by the meter in meter.go.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
)

// Purpose is what an expression is for. It decides the longest text and the type of the value.
type Purpose int

// The purposes.
const (
	Filter Purpose = iota
	Body
	Header
)

var purposes = map[Purpose]struct {
	longest int
	gives   *types.Type
}{
	Filter: {4 * units.KiB, types.BoolType},
	Body:   {16 * units.KiB, types.DynType},
	Header: {units.KiB, types.StringType},
}

// Check returns what is wrong with an expression, and where. The error calls it by the name in what.
func Check(what string, purpose Purpose, text string) error {
	if err := check.Text(what, text, purposes[purpose].longest); err != nil {
		return err
	}
	if err := compiled(source{purpose, text}).err; err != nil {
		return check.Errorf(check.ErrInvalid, "the %s %w", what, err)
	}
	return nil
}

// Takes reports whether a filter takes an event. A field that is missing is no match, and any other failure is an error.
func Takes(filter string, event *Event) (bool, error) {
	return compiled(source{Filter, filter}).takes(event, fullCost)
}

// FilterFailed begins every error of Takes.
const FilterFailed = "the filter failed"

func (p *program) takes(event *Event, cost int64) (bool, error) {
	value, err := p.evaluate(event, cost)
	if err != nil && isMissingField(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", FilterFailed, err)
	}
	taken, isBool := value.(types.Bool)
	if !isBool {
		return false, fmt.Errorf("%s: its value is a %s, and not true or false", FilterFailed, value.Type().TypeName())
	}
	return bool(taken), nil
}

// isMissingField goes by the message, since the library does not export the type of these errors.
func isMissingField(err error) bool {
	return strings.HasPrefix(err.Error(), "no such key") || strings.HasPrefix(err.Error(), "index out of bounds")
}

// JSON returns the value of a Body as JSON. The same event always gives the same bytes.
func JSON(body string, event *Event) ([]byte, error) {
	value, err := compiled(source{Body, body}).evaluate(event, fullCost)
	if err != nil {
		return nil, err
	}
	return appendJSON(nil, value)
}

// Text returns the value of a Header.
func Text(header string, event *Event) (string, error) {
	value, err := compiled(source{Header, header}).evaluate(event, fullCost)
	if err != nil {
		return "", err
	}
	text, isText := value.(types.String)
	if !isText {
		return "", fmt.Errorf("its value is a %s; make it text with string(...)", value.Type().TypeName())
	}
	return string(text), nil
}

func (p *program) evaluate(event *Event, cost int64) (ref.Val, error) {
	if p.err != nil {
		return nil, fmt.Errorf("the expression %w", p.err)
	}
	event.meter.reset(cost)
	value, _, err := p.Eval((*variables)(event))
	if err != nil && isMissingField(err) && event.meter.failure != nil {
		err = event.meter.failure // Of two errors, as on both sides of ||, the library keeps only one.
	}
	if err != nil && strings.HasPrefix(err.Error(), "no such overload") {
		return nil, errors.New("an operator or function met a value of a type that it does not take, " +
			"as in null > 1, \"5\" > 1, \"a\" + 1 or 2 * 1.5 (no such overload)")
	}
	return value, err
}

// Verdict is what a [Screen] makes of an event.
type Verdict int

// The verdicts.
const (
	Taken Verdict = iota
	Left
	Undecided // The filter failed, or needs more than a screen may spend. [Takes] will tell.
)

// compileAllowance is how long one screen waits in all for filters that this process has not compiled.
const compileAllowance = 50 * time.Millisecond

// Screen judges filters for one transaction that others are waiting for. It spends on each about what a delivery would
// cost, so that a subscription with any filter slows that transaction no more than one with none. The zero value is ready.
type Screen struct {
	waited time.Duration
}

// Judge gives the answer of [Takes], or else is undecided.
func (s *Screen) Judge(filter string, event *Event) Verdict {
	p := programs.get(source{Filter, filter})
	if p == nil && s.waited < compileAllowance {
		began := time.Now()
		p = compiledWithin(source{Filter, filter}, compileAllowance-s.waited)
		s.waited += time.Since(began)
	}
	if p == nil {
		return Undecided
	}
	switch taken, err := p.takes(event, screenCost); {
	case err != nil:
		return Undecided
	case taken:
		return Taken
	}
	return Left
}
