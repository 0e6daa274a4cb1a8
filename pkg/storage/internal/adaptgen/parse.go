package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
)

// declarations are what one package declares, leaving out the file that adaptgen wrote.
type declarations struct {
	methods    map[string]*ast.FuncDecl
	structs    map[string][]field
	statements map[string]string // By the name of the query.
}

// field is a field of a struct, or a parameter.
type field struct {
	name, goType string
}

// parseFolders returns the declarations of multirow, of each dialect and of sqlc's output, by folder.
func parseFolders(root string) (map[string]declarations, error) {
	folders := []string{"multirow"}
	for _, dialect := range dialects {
		folders = append(folders, dialect, dialect+"/gen")
	}
	all := map[string]declarations{}
	for _, folder := range folders {
		all[folder] = declarations{map[string]*ast.FuncDecl{}, map[string][]field{}, map[string]string{}}
		paths, _ := filepath.Glob(filepath.Join(root, folder, "*.go")) // It fails only on a malformed pattern.
		for _, path := range paths {
			if name := filepath.Base(path); name == outputFile || strings.HasPrefix(name, "_") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			ast.Inspect(file, all[folder].add)
		}
	}
	return all, nil
}

// hasQueries leaves out other types, such as one that wraps an adapter and so has methods of the same names.
func hasQueries(receiver *ast.FieldList) bool {
	owners := []string{"*Queries", "adapter", "Inserter"}
	return receiver != nil && slices.Contains(owners, types.ExprString(receiver.List[0].Type))
}

func (d declarations) add(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.FuncDecl:
		if hasQueries(n.Recv) && n.Name.Name != "WithTx" { // That is sqlc's one method that is not a query.
			d.methods[n.Name.Name] = n
		}
	case *ast.BasicLit:
		if text, ok := strings.CutPrefix(n.Value, "`-- name: "); ok {
			name, sql, _ := strings.Cut(text, " ")
			d.statements[name] = sql
		}
	case *ast.TypeSpec:
		if object, ok := n.Type.(*ast.StructType); ok {
			d.structs[n.Name.Name] = fieldsOf(object.Fields)
		}
	}
	return true
}

func fieldsOf(list *ast.FieldList) (fields []field) {
	for _, item := range list.List {
		for _, name := range item.Names {
			if name.Name == "iD" { // This is how sqlc spells some parameters named id.
				name.Name = "id"
			}
			fields = append(fields, field{name.Name, types.ExprString(item.Type)})
		}
	}
	return fields
}

// query is a method that sqlc generated.
type query struct {
	name, doc, sql string
	params         []field // Those after the context, or the fields of paramsStruct.
	result         string  // The type of the first result.

	// These are sqlc's structs for the parameters and for a row, if it made any.
	paramsStruct, rowStruct string

	// These are the driver's types in their place. For an INSERT of many rows, takes is a slice.
	takes, returns string

	// isPrivate is true of a query that only its own dialect calls.
	isPrivate bool
}

// query reads one of sqlc's methods, with the comments that sqlc copied from the .sql file.
func (d declarations) query(name string) query {
	method := d.methods[name]
	q := query{name: name, sql: d.statements[name], params: fieldsOf(method.Type.Params)[1:]}
	q.result = types.ExprString(method.Type.Results.List[0].Type)
	if len(q.params) == 1 && token.IsExported(q.params[0].goType) {
		q.paramsStruct = q.params[0].goType
		q.params = d.structs[q.paramsStruct]
	}
	if row, ok := strings.CutPrefix(q.result, "[]*"); ok {
		q.rowStruct = row
	}
	for line := range strings.Lines(method.Doc.Text()) {
		switch label, value, _ := strings.Cut(strings.TrimSpace(line), ": "); label {
		case "takes":
			q.takes = value
		case "returns":
			q.returns = value
		case "private":
			q.isPrivate = true
		default:
			q.doc += "// " + line
		}
	}
	q.takes = cmp.Or(q.takes, q.paramsStruct)
	q.returns = cmp.Or(q.returns, strings.TrimPrefix(q.rowStruct, "Waybill"))
	return q
}
