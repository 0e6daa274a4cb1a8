package postgresddl

import (
	"fmt"
	"slices"

	"github.com/sqlc-dev/oliphant"
	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// Enum is the Definition of each enum, whose Values are compared apart.
const Enum = "enum"

// addObject reports whether a statement creates something that the catalog can be asked about, and records it if so.
func (r *reader) addObject(s statement) bool {
	var o model.Object
	switch n := s.node.GetNode().(type) {
	case *ast.Node_CreateSchemaStmt:
		o = model.Object{Kind: "schema", Name: n.CreateSchemaStmt.GetSchemaname()}
	case *ast.Node_CreateExtensionStmt:
		o = model.Object{Kind: "extension", Name: n.CreateExtensionStmt.GetExtname()}
	case *ast.Node_CreateSeqStmt:
		o = model.Object{Kind: "sequence", Name: r.relation(n.CreateSeqStmt.GetSequence())}
	case *ast.Node_CreateEnumStmt:
		o = model.Object{Kind: "type", Name: r.nameOf(n.CreateEnumStmt.GetTypeName()), Values: words(n.CreateEnumStmt.GetVals())}
		o.Definition, o.Signature = Enum, r.typeName(&ast.TypeName{Names: n.CreateEnumStmt.GetTypeName(), Typemod: -1})
	case *ast.Node_CreateDomainStmt:
		o = model.Object{Kind: "type", Name: r.nameOf(n.CreateDomainStmt.GetDomainname())}
		o.Volatile = slices.ContainsFunc(n.CreateDomainStmt.GetConstraints(), func(k *ast.Node) bool {
			kind := k.GetConstraint().GetContype()
			return kind == ast.ConstrType_CONSTR_CHECK || kind == ast.ConstrType_CONSTR_NOTNULL
		})
	case *ast.Node_CompositeTypeStmt:
		o = model.Object{Kind: "type", Name: r.relation(n.CompositeTypeStmt.GetTypevar())}
	case *ast.Node_CreateRangeStmt:
		o = model.Object{Kind: "type", Name: r.nameOf(n.CreateRangeStmt.GetTypeName())}
	case *ast.Node_CreateFunctionStmt:
		o = function(n.CreateFunctionStmt)
		o.Name = r.nameOf(n.CreateFunctionStmt.GetFuncname())
	case *ast.Node_DefineStmt:
		kinds := map[ast.ObjectType]string{
			ast.ObjectType_OBJECT_AGGREGATE: "function", ast.ObjectType_OBJECT_COLLATION: "collation",
		}
		o = model.Object{Kind: kinds[n.DefineStmt.GetKind()], Name: r.nameOf(n.DefineStmt.GetDefnames())}
	case *ast.Node_ViewStmt:
		o = model.Object{Kind: "view", Name: r.relation(n.ViewStmt.GetView()), Query: r.statement(n.ViewStmt.GetQuery())}
		o.Columns, o.Options = words(n.ViewStmt.GetAliases()), viewOptions(n.ViewStmt)
	case *ast.Node_CreateTableAsStmt:
		o = model.Object{Kind: "table", Name: r.relation(n.CreateTableAsStmt.GetInto().GetRel())}
		o.RunsQuery = !n.CreateTableAsStmt.GetInto().GetSkipData()
		if n.CreateTableAsStmt.GetObjtype() == ast.ObjectType_OBJECT_MATVIEW {
			o.Kind, o.Query = "view", r.statement(n.CreateTableAsStmt.GetQuery())
			o.Columns = words(n.CreateTableAsStmt.GetInto().GetColNames())
		}
	case *ast.Node_CreateTrigStmt:
		o = r.attached("trigger", n.CreateTrigStmt.GetTrigname(), n.CreateTrigStmt.GetRelation())
		o.Needs, o.Definition = []string{"function " + r.nameOf(n.CreateTrigStmt.GetFuncname())}, trigger(n.CreateTrigStmt)
	case *ast.Node_CreatePolicyStmt:
		o = r.attached("policy", n.CreatePolicyStmt.GetPolicyName(), n.CreatePolicyStmt.GetTable())
	case *ast.Node_RuleStmt:
		o = r.attached("rule", n.RuleStmt.GetRulename(), n.RuleStmt.GetRelation())
	case *ast.Node_CreateStatsStmt:
		o = model.Object{Kind: "statistics", Name: r.nameOf(n.CreateStatsStmt.GetDefnames())}
	}
	if o.Kind == "" || o.Name == "" {
		return false
	}
	r.add(s, o)
	return true
}

func (r *reader) attached(kind, name string, to *ast.RangeVar) model.Object {
	return model.Object{Kind: kind, Name: name + " on " + r.relation(to), Table: r.relation(to), Late: true}
}

// add finds what an object refers to. It cannot tell a type from a table's row, or a view from a table, so it lists each.
func (r *reader) add(s statement, o model.Object) {
	refer := func(name string, kinds ...string) {
		for _, kind := range kinds {
			o.Needs = append(o.Needs, kind+" "+name)
		}
	}
	walk(s.node, func(n proto.Message) {
		switch n := n.(type) {
		case *ast.RangeVar:
			refer(r.relation(n), "view", "table")
			o.Late = o.Late || r.table(r.relation(n)) != nil
		case *ast.TypeName: // An aggregate names its functions in this way too.
			name := r.nameOf(n.GetNames())
			refer(name, "type", "view", "function")
			o.Late = o.Late || n.GetPctType() || r.table(name) != nil
		case *ast.FuncCall:
			refer(r.nameOf(n.GetFuncname()), "function")
		case *ast.CollateClause:
			refer(r.nameOf(n.GetCollname()), "collation")
		}
	})
	o.Place, o.Create = s.place, []string{s.sql}
	r.Add(o)
}

// trigger spells all of one but its WHEN condition, which the server rewrites.
func trigger(n *ast.CreateTrigStmt) string {
	return fmt.Sprintf("when %d %d %v %t %t, call %s %q", n.GetTiming(), n.GetEvents(), words(n.GetColumns()), n.GetRow(),
		n.GetWhenClause() != nil, lastWord(n.GetFuncname()), words(n.GetArgs()))
}

// Trigger spells what pg_get_triggerdef prints for comparison.
func Trigger(sql string) string {
	statements, err := parse(model.File{Text: sql})
	if err != nil || len(statements) != 1 {
		return ""
	}
	return trigger(statements[0].node.GetCreateTrigStmt())
}

// indexObject records an index of a materialised view, or of a table that copies its columns from elsewhere.
func (r *reader) indexObject(s statement, n *ast.IndexStmt) error {
	on := r.relation(n.GetRelation())
	switch {
	case r.Object("view "+on) == nil && r.Object("table "+on) == nil:
		return model.NotDefined(s.place, "table "+on)
	case n.GetIdxname() == "":
		r.appendTo(s, "view "+on, "table "+on)
	default:
		name := Name(r.namespace, n.GetRelation().GetSchemaname(), n.GetIdxname())
		r.add(s, model.Object{Kind: "index", Name: name, Late: true})
	}
	return nil
}

// appendTo makes a statement part of the creation of the first of some objects that there is.
func (r *reader) appendTo(s statement, ids ...string) {
	for _, id := range ids {
		if o := r.Object(id); o != nil {
			o.Create = append(o.Create, s.sql)
			return
		}
	}
	r.Skip(s.place, model.Unmanaged, s.sql)
}

func (r *reader) alterEnum(s statement, n *ast.AlterEnumStmt) error {
	id := "type " + r.nameOf(n.GetTypeName())
	o := r.Object(id)
	switch {
	case o == nil:
		return model.NotDefined(s.place, id)
	case n.GetOldVal() != "":
		return model.IsMigration(s.place, s.sql)
	case slices.Contains(o.Values, n.GetNewVal()):
		return nil
	}
	at := slices.Index(o.Values, n.GetNewValNeighbor())
	if at < 0 || n.GetNewValNeighbor() == "" {
		at = len(o.Values)
	} else if n.GetNewValIsAfter() {
		at++
	}
	o.Values = slices.Insert(o.Values, at, n.GetNewVal())

	// A value that ALTER TYPE adds cannot be used in the same transaction, so the type is created with it.
	create := &ast.CreateEnumStmt{TypeName: n.GetTypeName()}
	for _, value := range o.Values {
		create.Vals = append(create.Vals, oliphant.MakeStrNode(value))
	}
	o.Create[0] = r.statement(&ast.Node{Node: &ast.Node_CreateEnumStmt{CreateEnumStmt: create}})
	return nil
}

func (r *reader) alterSequence(s statement, n *ast.AlterSeqStmt) {
	for _, option := range n.GetOptions() {
		if e := option.GetDefElem(); e.GetDefname() == "owned_by" && r.completeColumn(s, e.GetArg().GetList().GetItems()) != nil {
			return
		}
	}
	r.appendTo(s, "sequence "+r.relation(n.GetSequence()))
}

// completeColumn makes a statement part of the creation of a column, which it returns if the files define it.
func (r *reader) completeColumn(s statement, name []*ast.Node) *column {
	t := r.table(r.nameOf(name[:max(len(name)-1, 0)]))
	if t == nil || t.column(lastWord(name)) == nil {
		return nil
	}
	c := t.column(lastWord(name))
	t.additions, c.After = append(t.additions, s.sql), append(c.After, s.sql)
	return c
}

func (r *reader) comment(s statement, n *ast.CommentStmt) {
	o := n.GetObject()
	parts := slices.Concat(o.GetList().GetItems(), o.GetTypeName().GetNames(), o.GetObjectWithArgs().GetObjname())
	name := r.nameOf(parts)
	switch t := r.table(name); {
	case n.GetObjtype() == ast.ObjectType_OBJECT_EXTENSION: // It brings its own, which pg_dump repeats.
	case n.GetObjtype() == ast.ObjectType_OBJECT_TABLE && t != nil:
		t.Comment, t.additions = n.GetComment(), append(t.additions, s.sql)
	case n.GetObjtype() == ast.ObjectType_OBJECT_COLUMN:
		if c := r.completeColumn(s, parts); c != nil {
			c.Comment = n.GetComment()
		} else {
			r.appendTo(s, "view "+r.nameOf(parts[:max(len(parts)-1, 0)]))
		}
	case n.GetObjtype() == ast.ObjectType_OBJECT_TRIGGER || n.GetObjtype() == ast.ObjectType_OBJECT_TABCONSTRAINT:
		r.Skip(s.place, model.Unmanaged, s.sql)
	default:
		r.appendTo(s, "view "+name, "type "+name, "function "+name, "sequence "+name)
	}
}
