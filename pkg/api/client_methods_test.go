package api_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/doc/comment"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
)

const clientFile = "client/generated.go"

const clientHead = `// Code generated from the routes of pkg/api by make generate. DO NOT EDIT.

package client

import (
	"context"
	"io"

	"github.com/waybillhq/waybill/pkg/api/wire"
)
`

// Each operation gets a method in the client, unless the client has one by hand.
func TestClientIsCurrent(t *testing.T) {
	var doc document
	require.NoError(t, json.Unmarshal(servedDocument(t), &doc))
	byHand, wire := declaredIn(t, "client"), declaredIn(t, "wire")
	var source strings.Builder
	source.WriteString(clientHead)
	for _, op := range doc.operations() {
		if !byHand.methods[op.methodName()] {
			source.WriteString("\n" + op.methodComment() + wire.method(t, op))
		}
	}
	formatted, err := format.Source([]byte(source.String()))
	require.NoError(t, err, source.String())
	requireCurrent(t, clientFile, formatted)
}

// goPackage is what a package declares by hand.
type goPackage struct {
	methods map[string]bool
	structs map[string]*ast.StructType
}

func declaredIn(t *testing.T, folder string) goPackage {
	t.Helper()
	p := goPackage{map[string]bool{}, map[string]*ast.StructType{}}
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	require.NoError(t, err)
	for _, name := range paths {
		if filepath.ToSlash(name) == clientFile || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.FuncDecl:
				if n.Recv != nil && types.ExprString(n.Recv.List[0].Type) == "*Client" {
					p.methods[n.Name.Name] = true
				}
			case *ast.TypeSpec:
				if object, ok := n.Type.(*ast.StructType); ok {
					p.structs[n.Name.Name] = object
				}
			}
		}
	}
	return p
}

func (op operation) methodName() string {
	words := strings.Split(op.OperationID, "-")
	return strings.Join(slicex.Map(words, func(w string) string { return strings.ToUpper(w[:1]) + w[1:] }), "")
}

func (op operation) methodComment() string {
	purpose := strings.ToLower(op.Summary[:1]) + op.Summary[1:]
	var text strings.Builder
	fmt.Fprintf(&text, "%s calls %s to %s. %s\n\n", op.methodName(), op.route, purpose, op.Description)
	if len(op.Security) > 0 {
		fmt.Fprintf(&text, "It needs the scope %s. ", strings.NewReplacer("`", "", ", ", " or ").Replace(op.scopes()))
	}
	for _, p := range op.Parameters {
		if p.Schema.Enum != nil {
			values := strings.Join(p.Schema.Enum, ", ")
			fmt.Fprintf(&text, "The %s is one of %s, or empty for %v. ", p.Name, values, p.Schema.Default)
		}
	}
	switch answer := op.success().Content; {
	case answer["*/*"].Schema.Format == "binary":
		text.WriteString("The caller closes the result.")
	case answer["application/x-ndjson"].Schema.Ref != "":
		text.WriteString("If onProgress is not nil, it is called about once a second. See also [ErrStopped].")
	}
	printer := comment.Printer{TextPrefix: "// ", TextWidth: 117}
	return string(printer.Text(new(comment.Parser).Parse(text.String())))
}

// success is the response with the lowest status.
func (op operation) success() body {
	return op.Responses[slices.Min(slices.Collect(maps.Keys(op.Responses)))]
}

// method writes the client's method for an operation, with the types of package wire.
func (p goPackage) method(t *testing.T, op operation) string {
	params, request := p.request(t, op)
	results, call := "error", "c.do(ctx, "+request+")"
	switch answer := op.success().Content; {
	case answer["*/*"].Schema.Format == "binary":
		results, call = "io.ReadCloser, error", "c.download(ctx, "+request+")"
	case answer["application/x-ndjson"].Schema.Ref != "":
		params = append(params, "onProgress func(wire.Progress)")
		results, call = "wire.Progress, error", "c.follow(ctx, "+request+", onProgress)"
	case answer != nil:
		result := p.typeOf(t, op, answer["application/json"].Schema)
		results, call = result+", error", "call["+result+"](ctx, c, "+request+")"
	}
	return fmt.Sprintf("func (c *Client) %s(ctx context.Context, %s) (%s) {\nreturn %s\n}\n",
		op.methodName(), strings.Join(params, ", "), results, call)
}

// request returns a method's parameters, and the expression that makes a request of them. A type that has the tags of
// all the operation's parameters, or of all those in its query, stands for them. Any other parameter is a string.
func (p goPackage) request(t *testing.T, op operation) (params []string, request string) {
	var wildcard string
	var inQuery []string
	for _, param := range op.Parameters {
		if param.In == "path" {
			wildcard = param.Name
		} else {
			inQuery = append(inQuery, param.Name)
		}
	}
	route := strings.Replace(op.route, "{"+wildcard+"}", "{}", 1)
	queryType := p.structWithTags(op, wildcard, inQuery)
	switch {
	case wildcard == "":
		request = fmt.Sprintf("to(%q)", route)
	case queryType != "":
		request = fmt.Sprintf("at(%q, query.%s)", route, p.taggedFields(queryType, "path")[wildcard])
	default:
		queryType = p.structWithTags(op, "", inQuery)
		if token.IsKeyword(wildcard) {
			wildcard = "name"
		}
		params, request = []string{wildcard + " string"}, fmt.Sprintf("at(%q, %s)", route, wildcard)
	}

	if queryType != "" {
		params, request = append(params, "query wire."+queryType), request+".where(query)"
	} else if len(inQuery) > 0 {
		require.Len(t, inQuery, 1, "package wire needs a type for the query of %s", op.route)
		params, request = append(params, inQuery[0]+" string"), request+fmt.Sprintf(".param(%q, %[1]s)", inQuery[0])
	}
	if op.RequestBody != nil {
		params = append(params, "body "+p.typeOf(t, op, op.RequestBody.Content["application/json"].Schema))
		request += ".with(body)"
	}
	return params, request
}

// structWithTags returns the struct whose path and query tags are exactly those, or nothing. Of two, it takes the
// one that is named after the operation.
func (p goPackage) structWithTags(op operation, wildcard string, inQuery []string) (found string) {
	for _, name := range slices.Sorted(maps.Keys(p.structs)) {
		pathTags := slices.Collect(maps.Keys(p.taggedFields(name, "path")))
		queryTags := slices.Sorted(maps.Keys(p.taggedFields(name, "query")))
		sameQuery := len(inQuery) > 0 && slices.Equal(queryTags, slices.Sorted(slices.Values(inQuery)))
		isNamesake := strings.Contains(op.methodName(), strings.TrimSuffix(name, "Query"))
		if sameQuery && cmp.Or(pathTags...) == wildcard && (found == "" || isNamesake) {
			found = name
		}
	}
	return found
}

// taggedFields returns the names of a struct's fields, embedded ones too, by the value of their tag.
func (p goPackage) taggedFields(name, key string) map[string]string {
	fields := map[string]string{}
	for _, field := range p.structs[name].Fields.List {
		if embedded, ok := field.Type.(*ast.Ident); ok && field.Names == nil {
			maps.Copy(fields, p.taggedFields(embedded.Name, key))
		} else if field.Tag != nil {
			fields[reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get(key)] = field.Names[0].Name
		}
	}
	delete(fields, "")
	return fields
}

// typeOf returns the Go type of a schema. huma names a generic type by joining its name and its argument's.
func (p goPackage) typeOf(t *testing.T, op operation, s schema) string {
	name := path.Base(s.Ref)
	if name == "History" { // This is the released name of a page of events.
		name = "PageEvent"
	}
	if p.structs[name] != nil {
		return "wire." + name
	}
	for _, generic := range []string{"Page", "Batch"} {
		if item, ok := strings.CutPrefix(name, generic); ok && p.structs[item] != nil {
			return fmt.Sprintf("wire.%s[wire.%s]", generic, item)
		}
	}
	require.Failf(t, "no type", "a body of %s is not in package wire; move it there, or write the method", op.route)
	return ""
}
