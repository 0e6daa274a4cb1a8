package expression

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/suggest"
)

// The time to check an expression's types grows with the square of its nodes.
const (
	maxNodes = 1000
	maxDepth = 64

	// programOverhead is the size of a program that has no text.
	programOverhead = 50
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	base, err := cel.NewEnv(
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
		cel.ParserRecursionLimit(maxDepth), cel.ExpressionNodeLimit(maxNodes), cel.ParserErrorRecoveryLimit(1),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
	if err != nil {
		return nil, err
	}
	return base.Extend(cel.CustomTypeProvider(eventProvider{base.CELTypeProvider()}), cel.Variable("event", eventType))
})

// program is a compiled expression, or the rest of a sentence about why it is none.
type program struct {
	cel.Program
	err error

	// size grows with the memory that it takes.
	size int
}

func compile(s source) *program {
	p := &program{size: programOverhead + len(s.text)}
	checked, err := parseAndCheck(s)
	if err != nil {
		p.err = err
		return p
	}
	env, _ := environment() // It has just been used.
	if p.Program, err = env.Program(checked, cel.CustomDecoratorV2(metering(env, p))); err != nil {
		p.err = fmt.Errorf("cannot be prepared: %w", err)
	}
	return p
}

func parseAndCheck(s source) (*cel.Ast, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(s.text) == "" {
		return nil, errors.New("is empty")
	}
	parsed, issues := env.Parse(s.text)
	if issues.Err() != nil {
		return nil, firstMistake(s.text, issues)
	}
	var patterns patternBudget
	for _, node := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.AllMatcher()) {
		if id, why := brokenRule(node, &patterns); why != "" {
			at := parsed.NativeRep().SourceInfo().GetStartLocation(id)
			return nil, mistake(s.text, at.Line(), at.Column(), why)
		}
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, firstMistake(s.text, issues)
	}
	if got, want := checked.OutputType(), purposes[s.purpose].gives; got.Kind() != types.DynKind && !want.IsAssignableType(got) {
		return nil, fmt.Errorf("gives a value of the type %s, where a %s is needed", got, want)
	}
	return checked, nil
}

// brokenRule applies the rules that are Waybill's and not CEL's. It returns the node that is at fault, and why.
func brokenRule(node ast.NavigableExpr, patterns *patternBudget) (id int64, why string) {
	switch node.Kind() {
	case ast.IdentKind:
		if node.AsIdent() == "event" {
			return misusedEvent(node)
		}
	case ast.MapKind:
		// With other keys, a short expression could have a type of exponential size.
		for _, entry := range node.AsMap().Entries() {
			if key := entry.AsMapEntry().Key(); !isText(key) {
				return key.ID(), `the key of a map must be text in quotes, as in {"text": ...}`
			}
		}
	case ast.StructKind:
		return node.ID(), `there are no messages; write a map, as in {"text": ...}`
	case ast.CallKind:
		if call := node.AsCall(); call.FunctionName() == overloads.Matches && len(call.Args()) > 0 {
			return badPattern(call.Args()[len(call.Args())-1], patterns)
		}
	}
	return 0, ""
}

func misusedEvent(event ast.NavigableExpr) (id int64, why string) {
	names := slices.Sorted(maps.Keys(fields))
	switch parent, found := event.Parent(); {
	case found && parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == operators.OptSelect:
	case !found || parent.Kind() != ast.SelectKind:
		return event.ID(), "name a field of event, as in event.payload; it has " + strings.Join(names, ", ")
	case !slices.Contains(names, parent.AsSelect().FieldName()):
		name := parent.AsSelect().FieldName()
		hint := suggest.Hint(name, names)
		if name == "data" || name == "body" {
			hint = "did you mean payload?"
		}
		return parent.ID(), fmt.Sprintf("event has no field %.40q, and what was sent is in event.payload; %s", name, hint)
	}
	return 0, ""
}

func badPattern(pattern ast.Expr, patterns *patternBudget) (id int64, why string) {
	if !isText(pattern) {
		return pattern.ID(), "the pattern of matches must be text in quotes"
	}
	if err := patterns.admit(string(pattern.AsLiteral().(types.String))); err != nil {
		return pattern.ID(), err.Error()
	}
	return 0, ""
}

func isText(node ast.Expr) bool {
	return node.Kind() == ast.LiteralKind && node.AsLiteral().Type() == types.StringType
}

// plainer rewords the library's messages where they speak of its own workings.
var plainer = strings.NewReplacer("Syntax error: ", "", "<EOF>", "the end", " (in container '')", "")

var wordOperator = regexp.MustCompile(`(?i)'(and|or|not)'`)

func firstMistake(text string, issues *cel.Issues) error {
	first := issues.Errors()[0]
	why, _, _ := strings.Cut(plainer.Replace(first.Message), " expecting {") // That would list every token.
	switch {
	case strings.ContainsAny(why, "“”‘’"):
		why += "; use straight quotes"
	case strings.HasPrefix(why, "token recognition error at: '="):
		why += "; compare with =="
	case strings.Contains(why, "\u00a0") || strings.Contains(why, `\u00a0`):
		why += "; that is a non-breaking space, so type a plain one"
	case wordOperator.MatchString(why):
		why += "; write &&, || and ! for and, or and not"
	case strings.HasPrefix(why, "invalid int literal"):
		why += "; an integer over 9223372036854775807 needs a u after it, and none can be over 18446744073709551615"
	case strings.HasPrefix(why, "undeclared reference"):
		why += "; fields begin with event, as in event.payload.amount, and text goes in quotes"
	}
	return mistake(text, first.Location.Line(), first.Location.Column(), why)
}

// mistake takes the column from 0, and in characters.
func mistake(text string, line, column int, why string) error {
	why = check.Clean(why, 400)
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) || column < 0 {
		return fmt.Errorf("cannot be read: %s", why)
	}
	place, characters := "its end", []rune(lines[line-1])
	if column < len(characters) {
		place = fmt.Sprintf("%.24q", string(characters[column:]))
	}
	return fmt.Errorf("has a mistake at line %d, column %d, at %s: %s", line, column+1, place, why)
}
