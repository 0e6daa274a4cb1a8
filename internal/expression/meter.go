package expression

import (
	"fmt"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// CEL's own cost limit charges for a step after it has run, and one step can take minutes: a regular expression on a
// long text, or a comparison of lists that contain each other. This meter charges in advance. Each step pays for the size
// of its value, which covers whatever takes a time in proportion to that. The functions that take longer are in costly.go.

const (
	// A unit of cost is a simple step, which takes some tens of nanoseconds.
	screenCost = 300
	fullCost   = 500_000

	// A unit is also so many bytes of text, or of an array or object of the event's, which is cheap to pass on.
	textPerUnit = 8
	jsonPerUnit = 32

	// longestEvaluation stops whatever the meter underestimates. The clock is read once in so many charges.
	longestEvaluation = 2 * time.Second
	chargesPerLook    = 1024

	meterVariable = "#meter" // No expression can have this name in it.
)

var errTooCostly = interpreter.EvalCancelledError{
	Cause:   interpreter.CostLimitExceeded,
	Message: fmt.Sprintf("it went over the cost limit of %d steps; make it loop less, or handle less text", fullCost),
}

type meter struct {
	left, charges int64
	deadline      time.Time

	// failure is the first error of any step, other than a missing field.
	failure error
}

func (m *meter) reset(cost int64) {
	*m = meter{left: cost}
}

// charge ends the evaluation with a panic, which is how the library is told, and which it turns into an error.
func (m *meter) charge(cost int) {
	m.left, m.charges = m.left-int64(cost), m.charges+1
	if m.left < 0 || m.charges%chargesPerLook == 0 && m.isLate() {
		panic(errTooCostly)
	}
}

func (m *meter) isLate() bool {
	if m.deadline.IsZero() {
		m.deadline = time.Now().Add(longestEvaluation)
	}
	return time.Now().After(m.deadline)
}

func (m *meter) chargeFor(value ref.Val) {
	m.charge(1)
	switch v := value.(type) {
	case types.String:
		m.charge(len(v) / textPerUnit)
	case types.Bytes:
		m.charge(len(v) / textPerUnit)
	case *types.Err:
		if m.failure == nil && !isMissingField(v) {
			m.failure = v
		}
	case jsonText:
		m.charge(len(v.text()) / jsonPerUnit)
	case *types.Optional:
		if v.HasValue() {
			m.chargeFor(v.GetValue())
		}
	case traits.MutableLister: // A loop is collecting these, and has paid for each.
	case traits.Mapper:
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			m.chargeFor(key)
			m.chargeFor(v.Get(key))
		}
	case traits.Lister:
		for items := v.Iterator(); items.HasNext() == types.True; {
			m.chargeFor(items.Next())
		}
	}
}

func meterOf(frame *interpreter.ExecutionFrame) *meter {
	m, _ := frame.ResolveName(meterVariable)
	return m.(*meter)
}

// metering wraps each step of a program as the library plans it.
func metering(env *cel.Env, p *program) interpreter.InterpretableDecoratorV2 {
	return func(step interpreter.InterpretableV2) (_ interpreter.InterpretableV2, err error) {
		var constants int
		switch s := step.(type) {
		case *meteredField, *meteredStep, interpreter.InterpretableConst:
			return step, nil
		case interpreter.InterpretableAttribute:
			return &meteredField{s}, nil
		case interpreter.InterpretableCall:
			constants = sizeOfConstants(s)
			step, err = p.chargedInAdvance(env, s)
		}
		return &meteredStep{step, constants / textPerUnit}, err
	}
}

// sizeOfConstants is for a call to pay, since a constant is no step of its own.
func sizeOfConstants(call interpreter.InterpretableCall) (size int) {
	for _, arg := range call.Args() {
		if constant, ok := arg.(interpreter.InterpretableConst); ok && call.Function() != overloads.Matches {
			size += len(textOf(constant.Value()))
		}
	}
	return size
}

type meteredStep struct {
	interpreter.InterpretableV2
	cost int
}

func (s *meteredStep) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := meterOf(frame)
	m.charge(s.cost)
	value := s.InterpretableV2.Exec(frame)
	m.chargeFor(value)
	return value
}

func (s *meteredStep) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, s.Exec)
}

// meteredField is a meteredStep that stays a path such as event.payload.id, which the library goes on extending.
type meteredField struct {
	interpreter.InterpretableAttribute
}

func (f *meteredField) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := f.InterpretableAttribute.Exec(frame)
	meterOf(frame).chargeFor(value)
	return value
}

func (f *meteredField) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, f.Exec)
}
