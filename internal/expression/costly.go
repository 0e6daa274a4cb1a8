package expression

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"
)

// This file has the functions that can take much longer than it takes to read their arguments.

// zoneCost is for reading a time zone, which is not cached.
const zoneCost = 1000

// costOf returns what a call of such a function costs, and nil for any other.
func costOf(function string, arguments int) func(args []ref.Val) int {
	switch {
	case function == "indexOf" || function == "lastIndexOf":
		return func(args []ref.Val) int { return len(textOf(args[0])) * len(textOf(args[1])) / (8 * textPerUnit) }
	case function == "replace":
		return func(args []ref.Val) int {
			return strings.Count(textOf(args[0]), textOf(args[1])) * (1 + len(textOf(args[2]))/textPerUnit)
		}
	case function == "join" && arguments == 2:
		return func(args []ref.Val) int { return sizeOf(args[0]) * len(textOf(args[1])) / textPerUnit }
	case function == "split":
		return func(args []ref.Val) int { return strings.Count(textOf(args[0]), textOf(args[1])) }
	case function == "format":
		return func(args []ref.Val) int { return 20 * sizeOf(args[1]) }
	case strings.HasPrefix(function, "get") && arguments == 2: // Such as getHours("Europe/Paris").
		return func([]ref.Val) int { return zoneCost }
	}
	return nil
}

// textOf and sizeOf pass over a value of another type, which the function will refuse.
func textOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

func sizeOf(value ref.Val) int {
	if list, ok := value.(traits.Lister); ok {
		return int(list.Size().(types.Int))
	}
	return 0
}

// chargedInAdvance returns a call that first pays, if it is of a costly function.
func (p *program) chargedInAdvance(env *cel.Env, call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	if call.Function() == overloads.Matches {
		return p.matching(call)
	}
	cost := costOf(call.Function(), len(call.Args()))
	if cost == nil {
		return call, nil
	}
	bindings, err := env.Functions()[call.Function()].Bindings()
	at := slices.IndexFunc(bindings, func(o *functions.Overload) bool { return o.Operator == call.Function() })
	if err != nil || at < 0 {
		return nil, fmt.Errorf("the function %s has no implementation: %w", call.Function(), err)
	}
	binding := bindings[at]
	return &costlyCall{InterpretableCall: call, cost: cost, run: func(args []ref.Val) ref.Val {
		if binding.Binary != nil && len(args) == 2 {
			return binding.Binary(args[0], args[1])
		}
		return binding.Function(args...)
	}}, nil
}

type costlyCall struct {
	interpreter.InterpretableCall
	cost func(args []ref.Val) int
	run  func(args []ref.Val) ref.Val
}

func (c *costlyCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	args := make([]ref.Val, len(c.Args()))
	for i, arg := range c.Args() {
		if args[i] = arg.Exec(frame); types.IsError(args[i]) {
			return args[i]
		}
	}
	meterOf(frame).charge(c.cost(args))
	return c.run(args)
}
