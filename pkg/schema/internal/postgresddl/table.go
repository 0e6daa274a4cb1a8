package postgresddl

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/proto"

	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// table is one that is being read.
type table struct {
	model.Table
	relation *ast.RangeVar
	columns  []*column

	// whole is its CREATE TABLE as it was written, and unlinked is that without its foreign keys.
	whole, unlinked string

	// These statements follow, in this order. A partition is attached once it has its indexes, which its parent then
	// adopts in place of building its own.
	additions, attachment, foreignKeys []string

	partitioning model.Trait
	rowSecurity  bool
}

func (r *reader) createTable(s statement, n *ast.CreateStmt) error {
	name := r.relation(n.GetRelation())
	copies := slices.ContainsFunc(n.GetTableElts(), func(e *ast.Node) bool { return e.GetTableLikeClause() != nil })
	switch first := r.table(name); {
	case first != nil && n.GetIfNotExists():
		return nil
	case first != nil:
		return model.DefinedTwice(s.place, "table "+name, first.Place)
	case n.GetRelation().GetRelpersistence() == "t":
		r.Skip(s.place, "it would last only as long as one connection", s.sql)
		return nil
	case copies || n.GetOfTypename() != nil:
		r.add(s, model.Object{Kind: "table", Name: name, Late: true})
		return nil
	}
	t := &table{Table: model.Table{Name: name, Place: s.place}, relation: n.GetRelation(), whole: s.sql, unlinked: s.sql}
	t.Namespace = model.If(name != t.relation.GetRelname(), t.relation.GetSchemaname())
	t.Partitioned, t.partitioning, t.Bound = n.GetPartspec() != nil, r.partitioning(n.GetPartspec()), r.bound(n.GetPartbound())
	for _, parent := range n.GetInhRelations() {
		t.Parent = r.relation(parent.GetRangeVar())
	}
	for _, element := range n.GetTableElts() {
		if c := element.GetColumnDef(); c != nil {
			r.addColumn(s, t, c)
		} else {
			r.addConstraint(s, t, element.GetConstraint())
		}
	}
	if slices.ContainsFunc(t.Constraints, model.Constraint.IsForeignKey) {
		removeForeignKeys(n)
		t.unlinked = r.statement(s.node)
	}
	r.tables = append(r.tables, t)
	return nil
}

func removeForeignKeys(n *ast.CreateStmt) {
	isForeignKey := func(e *ast.Node) bool { return e.GetConstraint().GetContype() == ast.ConstrType_CONSTR_FOREIGN }
	n.TableElts = slices.DeleteFunc(n.TableElts, isForeignKey)
	for _, element := range n.TableElts {
		c := element.GetColumnDef()
		if c == nil {
			continue
		}
		removing := false
		c.Constraints = slices.DeleteFunc(c.Constraints, func(k *ast.Node) bool {
			removing = isForeignKey(k) || (removing && isAttribute(k.GetConstraint()))
			return removing
		})
	}
}

func (r *reader) alterTable(s statement, n *ast.AlterTableStmt) error {
	name := r.relation(n.GetRelation())
	t := r.table(name)
	for _, node := range n.GetCmds() {
		single := &ast.AlterTableStmt{Relation: n.GetRelation(), Objtype: n.GetObjtype(), Cmds: []*ast.Node{node}}
		step := s
		if len(n.GetCmds()) > 1 {
			step.sql = r.statement(&ast.Node{Node: &ast.Node_AlterTableStmt{AlterTableStmt: single}})
		}
		switch command := node.GetAlterTableCmd(); {
		case command.GetSubtype() == ast.AlterTableType_AT_ChangeOwner:
			r.Skip(s.place, model.SetsRights, step.sql)
		case command.GetSubtype() == ast.AlterTableType_AT_AttachPartition && n.GetObjtype() == ast.ObjectType_OBJECT_INDEX:
			// Attaching the table has done that.
		case t != nil:
			if err := r.alter(step, t, command); err != nil {
				return err
			}
		case n.GetObjtype() != ast.ObjectType_OBJECT_TABLE || r.Object("table "+name) != nil:
			r.alterView(name, command)
			r.appendTo(step, "table "+name, "view "+name)
		default:
			return model.NotDefined(s.place, "table "+name)
		}
	}
	return nil
}

func (r *reader) alter(s statement, t *table, command *ast.AlterTableCmd) error {
	switch command.GetSubtype() {
	case ast.AlterTableType_AT_AddConstraint:
		k := command.GetDef().GetConstraint()
		if !r.addConstraint(s, t, k) {
			return model.NotDefined(s.place, "index "+k.GetIndexname())
		}
		if k.GetContype() == ast.ConstrType_CONSTR_FOREIGN {
			t.foreignKeys = append(t.foreignKeys, s.sql)
		} else {
			r.complete(s, t, k)
		}
		return nil
	case ast.AlterTableType_AT_EnableTrig, ast.AlterTableType_AT_DisableTrig, ast.AlterTableType_AT_EnableReplicaTrig,
		ast.AlterTableType_AT_EnableAlwaysTrig:
		r.switchTrigger(s, t, command)
		return nil
	case ast.AlterTableType_AT_AddColumn:
		r.addLaterColumn(s, t, command.GetDef().GetColumnDef())
		return nil
	case ast.AlterTableType_AT_AttachPartition:
		name := r.relation(command.GetDef().GetPartitionCmd().GetName())
		partition := r.table(name)
		if partition == nil {
			return model.NotDefined(s.place, "table "+name)
		}
		partition.Parent, partition.attachment = t.Name, []string{s.sql}
		partition.Bound = r.bound(command.GetDef().GetPartitionCmd().GetBound())
		return nil
	case ast.AlterTableType_AT_ColumnDefault, ast.AlterTableType_AT_SetNotNull, ast.AlterTableType_AT_DropNotNull,
		ast.AlterTableType_AT_AddIdentity, ast.AlterTableType_AT_SetStatistics, ast.AlterTableType_AT_SetStorage,
		ast.AlterTableType_AT_SetCompression, ast.AlterTableType_AT_SetOptions:
		if c := t.column(command.GetName()); c != nil {
			c.alter(s, command)
		} else if t.Parent == "" {
			return model.NotDefined(s.place, "column "+t.Name+"."+command.GetName())
		}
	case ast.AlterTableType_AT_EnableRowSecurity:
		t.rowSecurity = true
	case ast.AlterTableType_AT_SetRelOptions, ast.AlterTableType_AT_ClusterOn, ast.AlterTableType_AT_SetTableSpace:
		// These only tune it.
	case ast.AlterTableType_AT_DropConstraint: // pg_dump --clean begins with these.
		if !command.GetMissingOk() && s.place.File == t.Place.File && s.place.Line > t.Place.Line {
			return model.IsMigration(s.place, s.sql)
		}
		r.Drop(s.place, s.sql)
		return nil
	case ast.AlterTableType_AT_DropColumn, ast.AlterTableType_AT_AlterColumnType, ast.AlterTableType_AT_DropIdentity,
		ast.AlterTableType_AT_SetExpression, ast.AlterTableType_AT_DropExpression, ast.AlterTableType_AT_AlterConstraint:
		return model.IsMigration(s.place, s.sql)
	case ast.AlterTableType_AT_ForceRowSecurity, ast.AlterTableType_AT_ReplicaIdentity:
		r.Skip(s.place, "it is run only when its table is created", s.sql)
	default:
		r.Skip(s.place, model.Unmanaged, s.sql)
		return nil
	}
	t.additions = append(t.additions, s.sql)
	return nil
}

// complete adds the statement of an index or a constraint to a table. It must wait if it calls a function that needs a table.
func (r *reader) complete(s statement, t *table, n proto.Message) {
	waits := false
	walk(n, func(n proto.Message) {
		if call, ok := n.(*ast.FuncCall); ok {
			o := r.Object("function " + r.nameOf(call.GetFuncname()))
			waits = waits || (o != nil && o.Late)
		}
	})
	if waits {
		t.Later = append(t.Later, s.sql)
	} else {
		t.additions = append(t.additions, s.sql)
	}
}

// addLaterColumn adds a column apart from its foreign keys, whose targets may not be there yet.
func (r *reader) addLaterColumn(s statement, t *table, n *ast.ColumnDef) {
	if t.column(n.GetColname()) != nil {
		return
	}
	known := len(t.Constraints)
	r.addColumn(s, t, n)
	removeForeignKeys(&ast.CreateStmt{TableElts: []*ast.Node{{Node: &ast.Node_ColumnDef{ColumnDef: n}}}})
	t.additions = append(t.additions, t.alterTable()+" ADD COLUMN "+r.column(n))
	for _, c := range t.Constraints[known:] {
		if c.IsForeignKey() {
			t.foreignKeys = append(t.foreignKeys, t.alterTable()+" ADD "+c.SQL)
		}
	}
}

func (t *table) alterTable() string {
	namespace := t.relation.GetSchemaname()
	return "ALTER TABLE " + model.If(namespace != "", model.Quote(`"`, namespace)+".") + model.Quote(`"`, t.relation.GetRelname())
}

func (r *reader) finish(t *table) model.Table {
	for _, c := range t.columns {
		if c.node.GetTypeName() != nil { // A partition only adds options to its parent's columns.
			t.Columns = append(t.Columns, r.finishColumn(t, c))
		}
	}
	for _, i := range append([]model.Index{t.Key}, t.Indexes...) {
		for n, p := range i.Parts {
			i.Parts[n].Extra = withoutOwnCollation(t.Table, p)
		}
	}
	t.Create = slices.Concat([]string{t.whole}, t.additions, t.attachment, t.foreignKeys)
	t.Unlinked = slices.Concat([]string{t.unlinked}, t.additions, t.attachment)
	logged := t.relation.GetRelpersistence() != "u"
	t.Traits = []model.Trait{
		{Name: "logging", Value: onOrOff(logged), Set: "SET " + model.If(!logged, "UN") + "LOGGED"},
		t.partitioning,
	}
	if !r.live { // The catalog's text does not name a parent.
		t.Traits = append(t.Traits, Parentage(t.Table))
	}
	if t.rowSecurity || r.live { // Files that do not mention it leave it to the operator.
		security := model.Trait{Name: "row security", Value: onOrOff(t.rowSecurity), Set: "ENABLE ROW LEVEL SECURITY"}
		t.Traits = append(t.Traits, security)
	}
	return t.Table
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
