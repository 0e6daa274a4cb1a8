package expression

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// These bound all of one expression's regular expressions together: their text, and the instructions that they compile to.
const (
	maxPatternText  = 1000
	maxPatternParts = 1000
)

// To ignore case in a range, the parser goes through each of its characters. These find that flag, and a range that ends
// beyond the alphabets that have cases in common use.
var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange   = regexp.MustCompile(`(?s)\[.*-(\\x\{|[^\x00-\x{5FF}]).*\]`)
)

// patternBudget is what an expression's patterns have used so far.
type patternBudget struct {
	text, parts int
}

func (b *patternBudget) admit(pattern string) error {
	if b.text += len(pattern); b.text > maxPatternText {
		return fmt.Errorf("the patterns are too long: together they may have %d bytes", maxPatternText)
	}
	if ignoresCase.MatchString(pattern) && wideRange.MatchString(pattern) {
		return errors.New(`with (?i), a range cannot end in \x{...} or beyond U+05FF; use a class such as \p{Han}`)
	}
	parts, err := patternSize(pattern)
	if b.parts += parts; err == nil && b.parts > maxPatternParts {
		return fmt.Errorf("the pattern is too large: with their repeats written out, all together may have %d parts",
			maxPatternParts)
	}
	return err
}

func patternSize(text string) (int, error) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return 0, err
	}
	return instructions(parsed), nil
}

// instructions estimates them without compiling, which for a large pattern is slow itself.
func instructions(pattern *syntax.Regexp) int {
	n := 1 + len(pattern.Rune)/8
	if pattern.Op == syntax.OpLiteral {
		n = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		n += instructions(part) * max(pattern.Max, pattern.Min, 1)
	}
	return n
}

// matching compiles the pattern once. The rules have made sure that it is a constant.
func (p *program) matching(call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	text := textOf(call.Args()[1].(interpreter.InterpretableConst).Value())
	size, err := patternSize(text)
	if err != nil {
		return nil, err
	}
	p.size += size
	pattern, err := regexp.Compile(text)
	cost := func(args []ref.Val) int { return len(textOf(args[0])) * size / textPerUnit }
	return &costlyCall{InterpretableCall: call, cost: cost, run: func(args []ref.Val) ref.Val {
		if subject, isText := args[0].(types.String); isText {
			return types.Bool(pattern.MatchString(string(subject)))
		}
		return types.NoSuchOverloadErr()
	}}, err
}
