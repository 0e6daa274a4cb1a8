package postgresddl

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// This file spells what functions, views and triggers have besides their bodies, alike for the files and the catalog.

// Function reads one as the catalog describes it. It has no name, and nothing at all if the parser refuses it.
func Function(sql string) model.Object {
	statements, err := parse(model.File{Text: sql})
	if err != nil || len(statements) != 1 {
		return model.Object{Kind: "function"}
	}
	return function(statements[0].node.GetCreateFunctionStmt())
}

func function(n *ast.CreateFunctionStmt) model.Object {
	o := model.Object{Kind: "function", Volatile: true}
	for _, option := range n.GetOptions() {
		name, value := option.GetDefElem().GetDefname(), option.GetDefElem().GetArg()
		switch {
		case name == "as":
			if source := lastWord(value.GetList().GetItems()); source != "" {
				o.Definition = "AS $$ " + strings.Join(strings.Fields(source), " ")
			}
		case name == "volatility" && value.GetString_().GetSval() != "volatile":
			o.Volatile, o.Options = false, append(o.Options, value.GetString_().GetSval())
		case (name == "strict" || name == "security") && value.GetBoolean().GetBoolval():
			o.Options = append(o.Options, name)
		}
	}
	slices.Sort(o.Options)
	if o.Signature, o.Heading = heading(n); o.Heading == "" {
		o.Definition = ""
	}
	return o
}

// heading returns the types that tell overloads apart, and all that only dropping the function can change. The second
// is empty if a type is given as that of a column, since the catalog keeps only what that came to.
func heading(n *ast.CreateFunctionStmt) (signature, all string) {
	var inputs, parameters []string
	result, borrows := plainType(n.GetReturnType()), n.GetReturnType().GetPctType()
	for _, node := range n.GetParameters() {
		p := node.GetFunctionParameter()
		mode, dataType := p.GetMode(), plainType(p.GetArgType())
		switch mode {
		case ast.FunctionParameterMode_FUNC_PARAM_OUT, ast.FunctionParameterMode_FUNC_PARAM_TABLE:
			result = "" // It follows from these, and may be left out.
		case ast.FunctionParameterMode_FUNC_PARAM_INOUT:
			result, inputs = "", append(inputs, dataType)
		case ast.FunctionParameterMode_FUNC_PARAM_DEFAULT:
			mode, inputs = ast.FunctionParameterMode_FUNC_PARAM_IN, append(inputs, dataType)
		default:
			inputs = append(inputs, dataType)
		}
		borrows = borrows || p.GetArgType().GetPctType()
		parameters = append(parameters, model.Words(mode.String(), p.GetName(), dataType, model.If(p.GetDefexpr() != nil, "=")))
	}
	all = model.Words(model.List(parameters), "RETURNS", model.If(n.GetReturnType().GetSetof(), "SETOF"), result)
	return model.List(inputs), model.If(!borrows, all)
}

// plainType leaves out the size, as a function does. The parser has already replaced the synonyms.
func plainType(n *ast.TypeName) string {
	return lastWord(n.GetNames()) + model.If(len(n.GetArrayBounds()) > 0, "[]")
}

func viewOptions(n *ast.ViewStmt) []string {
	checks := map[ast.ViewCheckOption][]string{
		ast.ViewCheckOption_LOCAL_CHECK_OPTION:    {"check_option=local"},
		ast.ViewCheckOption_CASCADED_CHECK_OPTION: {"check_option=cascaded"},
	}
	return ViewOptions(append(checks[n.GetWithCheckOption()], settings(n.GetOptions())...))
}

// settings writes each option of a WITH as name=value.
func settings(options []*ast.Node) (all []string) {
	for _, option := range options {
		value := option.GetDefElem().GetArg()
		number := model.If(value.GetInteger() != nil, fmt.Sprint(value.GetInteger().GetIval()))
		word := cmp.Or(value.GetString_().GetSval(), lastWord(value.GetTypeName().GetNames()), number, "true")
		all = append(all, option.GetDefElem().GetDefname()+"="+word)
	}
	return all
}

var isOff = regexp.MustCompile(`^([fn0]|of)`)

// ViewOptions spells some that are written as name=value, of which the last of each name counts.
func ViewOptions(settings []string) (options []string) {
	values := map[string]string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(strings.ToLower(setting), "=")
		values[name] = value
	}
	for name, value := range values {
		if name == "check_option" {
			options = append(options, name+"="+value)
		} else if !isOff.MatchString(value) {
			options = append(options, name)
		}
	}
	return model.Sorted(options)
}

// alterView notes the options that an ALTER VIEW sets.
func (r *reader) alterView(name string, command *ast.AlterTableCmd) {
	o := r.Object("view " + name)
	if o != nil && command.GetSubtype() == ast.AlterTableType_AT_SetRelOptions {
		set := slices.DeleteFunc(settings(command.GetDef().GetList().GetItems()), func(setting string) bool {
			return !strings.HasPrefix(setting, "security_") && !strings.HasPrefix(setting, "check_option")
		})
		o.Options = ViewOptions(append(o.Options, set...))
	}
}

// triggerStates are the values of pg_trigger.tgenabled but the usual one, by the command that sets each.
var triggerStates = map[ast.AlterTableType][]string{
	ast.AlterTableType_AT_DisableTrig:       {"D"},
	ast.AlterTableType_AT_EnableReplicaTrig: {"R"},
	ast.AlterTableType_AT_EnableAlwaysTrig:  {"A"},
}

func (r *reader) switchTrigger(s statement, t *table, command *ast.AlterTableCmd) {
	id := "trigger " + command.GetName() + " on " + t.Name
	if o := r.Object(id); o != nil {
		o.Options = triggerStates[command.GetSubtype()]
	}
	r.appendTo(s, id)
}
