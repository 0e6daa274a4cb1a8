package schema

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// kind is what a change does. Changes are made in this order.
type kind int

const (
	newValue    kind = iota // Of a PostgreSQL enum.
	earlyObject             // One that tables may need, such as a type or a function.
	newTable
	newLink // A foreign key between two new tables, which could not be created with it.
	newColumn
	newChild  // A partition or an heir of a table that exists, which must have its new columns by then.
	rowObject // A function or a type that needs tables, and that an index or a constraint may need in turn.
	uniqueIndex
	newConstraint
	lateObject // One that needs tables, such as a view or a trigger.
	newVersion
	plainIndex
	fenceStep
)

// planner makes one Report.
type planner struct {
	Report
	ddlWriter
	wanted *release
	have   live

	// withheld has the new columns that cannot be added safely, by their tables.
	withheld map[string][]string

	// absent has the ID of each missing table and object that is left to a person.
	absent map[string]bool
}

func newPlanner(wanted *release, have live, w ddlWriter) *planner {
	p := &planner{ddlWriter: w, wanted: wanted, have: have, Report: Report{
		BinaryVersion: wanted.version, DatabaseVersion: have.version, application: wanted.application,
		Changes: []Change{}, Drifts: []Drift{}, Extras: []Extra{}, MissingIndexes: []Index{},
	}}
	p.withheld, p.absent = map[string][]string{}, map[string]bool{}
	switch {
	case have.isNew():
	case have.oldest < wanted.oldest:
		p.Fence = fence.NotRaised
	case have.fence < wanted.oldest:
		p.Fence = fence.Unfinished
	}
	return p
}

// isNew reports whether no binary has finished creating the schema, and version 1 has not begun to.
func (l *live) isNew() bool {
	return l.oldest == 0 && !l.admitsVersion1()
}

// makePlan lists what is missing from a database. It is a pure function of its arguments.
func makePlan(wanted *release, have live, w ddlWriter) Report {
	p := newPlanner(wanted, have, w)
	for _, s := range wanted.Skipped {
		p.skip(s.Place, s.Why, s.SQL)
	}
	var existing []table
	for _, want := range wanted.Tables {
		if found, exists := have.tables[want.Name]; exists && p.canCompare(want, found) {
			p.compareColumns(want, found) // All of these come first, since the rest may have to wait for a column.
			existing = append(existing, want)
		}
	}
	p.createTables()
	for _, want := range existing {
		found := have.tables[want.Name]
		p.compareKey(want, found)
		p.compareIndexes(want, found)
		p.compareConstraints(want, found)
		p.compareTraits(want, found)
	}
	p.compareObjects()
	p.completeTables()
	if !wanted.application { // An application's database may have anybody's tables, and has no version.
		p.planRelease()
	}
	slices.SortStableFunc(p.Changes, func(a, b Change) int { return cmp.Compare(a.kind, b.kind) })
	return p.Report
}

func grantTableRights(application bool) string {
	if application {
		return "grant it SELECT on the table"
	}
	return "grant it SELECT, INSERT, UPDATE and DELETE on Waybill's tables"
}

// canCompare reports whether the role may see a table's definition. Waybill's own role must also be able to use it.
func (p *planner) canCompare(want, have table) bool {
	visible := len(have.Columns) > 0 || !have.Denied
	if have.Denied && (!visible || !p.application) {
		p.drift(want.Place, Drift{
			Problem: "this role has no right on table " + want.Name, Remedy: grantTableRights(p.application),
			Fatal: !p.application, Harmful: true,
		})
	}
	return visible
}

// createTables leaves a table's foreign keys for later unless each refers to one that has just been created. The target
// may be in use, lack a column yet, or refer back.
func (p *planner) createTables() {
	created := map[string]bool{}
	isNew := func(name string) bool {
		t, wanted := p.wanted.table(name)
		_, exists := p.have.tables[name]
		_, parentExists := p.have.tables[t.Parent]
		return wanted && !exists && !parentExists
	}
	for _, want := range p.wanted.Tables {
		if _, exists := p.have.tables[want.Name]; exists {
			continue
		}
		k := newChild
		if isNew(want.Name) {
			k, created[want.Name] = newTable, true
		}
		links := slicex.Filter(want.Constraints, model.Constraint.IsForeignKey)
		mustWait := func(c model.Constraint) bool { return !created[c.Target.Table] }
		if want.Unlinked == nil || !slices.ContainsFunc(links, mustWait) {
			p.offerTable(k, want, want.Create)
			continue
		}
		if !p.offerTable(k, want, want.Unlinked) {
			continue
		}
		for _, c := range links {
			if k == newTable && isNew(c.Target.Table) {
				p.add(newLink, describeConstraint(want, c), want, p.addConstraint(want, want, c)).unnamed = c.Name == ""
			} else {
				p.offerConstraint(want, want, c)
			}
		}
	}
}

// offerTable reports whether it has added one. A new partition makes the server read the whole of the default one.
func (p *planner) offerTable(k kind, want table, statements []string) bool {
	what, on, ddl := "table "+want.Name, want, p.createTable(want, statements)
	if p.waitsForAbsent(what, want.Place, "table "+want.Parent) {
		return false
	}
	if k == newChild && want.Bound != "" {
		ddl.Lock = "reads and writes of " + want.Parent + ", for a moment"
		for _, t := range p.have.tables {
			if t.Parent == want.Parent && t.Bound == "DEFAULT" {
				on, ddl.blocks = t, true
				ddl.Lock = "reads and writes of " + want.Parent + ", while the rows of " + t.Name + " are checked"
			}
		}
	}
	p.absent[what] = p.offer(k, what, want.Place, on, ddl) == nil
	return !p.absent[what]
}

// completeTables gives new tables the indexes and the constraints that had to wait for a function.
func (p *planner) completeTables() {
	for _, want := range p.wanted.Tables {
		if _, exists := p.have.tables[want.Name]; !exists && len(want.Later) > 0 && !p.absent["table "+want.Name] {
			p.add(lateObject, "the rest of table "+want.Name, want, p.createTable(want, want.Later))
		}
	}
}

// waitsForAbsent reports whether something needs a table or an object that is left to a person, and says so if it does.
func (p *planner) waitsForAbsent(id string, at model.Place, needs ...string) bool {
	needed, waits := model.Find(needs, func(other string) bool { return p.absent[other] })
	if waits {
		p.absent[id] = true
		p.drift(at, Drift{Problem: id + " is missing, and waits for " + needed, Remedy: "create that, and then plan again"})
	}
	return waits
}

func (p *planner) planRelease() {
	for _, name := range slices.Sorted(maps.Keys(p.have.tables)) {
		if _, isWanted := p.wanted.table(name); !isWanted {
			p.Extras = append(p.Extras, Extra{"table " + name, "DROP TABLE " + p.qualified(name)})
		}
	}
	if p.have.admitsVersion1() && p.wanted.partitions == 0 {
		p.restoreRetiredColumns(p.wanted, p.have)
	}
	p.recordVersion(p.wanted, p.have)
}

// recordVersion raises the fence only on a new database. Its rows go in last, and together, so that a creation which is
// interrupted still counts as new.
func (p *planner) recordVersion(wanted *release, have live) {
	var statements []string
	switch {
	case have.isNew():
		rows := append(wanted.rows(), metaRow{fence.RaisedRow, wanted.oldest}, metaRow{fence.CompressionRow, 1})
		if wanted.partitions != 0 {
			rows = append(rows, metaRow{partitionsRow, int64(wanted.partitions)})
		}
		statements = append(stopVersion1(p), raiseRows(p, rows...))
	case have.version < wanted.version || have.oldest == 0:
		statements = []string{raiseRows(p, versions{wanted.version, max(have.oldest, 1)}.rows()...)}
	default:
		return
	}
	what := fmt.Sprint("schema version ", wanted.version)
	p.add(newVersion, what, table{Name: metaTable}, p.changeRows(statements...))
}

func (p *planner) add(k kind, what string, on table, ddl DDL) *Change {
	class := Required
	if k == plainIndex && on.Large {
		class = LargeIndex
	} else if k == plainIndex {
		class = SmallIndex
	}
	p.Changes = append(p.Changes, Change{
		What: what, Class: class, Table: on.Name, Rows: on.Rows, Bytes: on.Bytes, DDL: ddl,
		kind: k, large: on.Large, capped: on.Capped,
	})
	return &p.Changes[len(p.Changes)-1]
}

// offer adds a change if it is safe. If it is not, it reports the SQL for a person to run, and returns nil.
func (p *planner) offer(k kind, what string, at model.Place, on table, ddl DDL) *Change {
	var obstacle string
	size := Change{Rows: on.Rows, Bytes: on.Bytes, capped: on.Capped}.size()
	switch {
	case len(ddl.Statements) == 0:
		obstacle = "the server cannot add it to a table that exists"
	case ddl.needsEmpty && on.Rows > 0:
		obstacle = "the server can add it only to an empty table"
	case ddl.blocks && on.Large && (ddl.clause == "" || !p.have.hasTool):
		obstacle = "adding it would block a large table (" + size + ")"
	default:
		return p.add(k, what, on, ddl)
	}
	remedy := cmp.Or(ddl.byHand, "run this when the table can wait: "+pasteable(ddl))
	problem := what + " is missing, and " + obstacle
	p.drift(at, Drift{Problem: problem, Remedy: remedy, Fatal: k == newColumn, Harmful: k != plainIndex})
	return nil
}

// waits reports whether some SQL may need a column that is withheld from one of the tables, and says so if it does.
// Without tables, any may be meant.
func (p *planner) waits(what string, at model.Place, sql string, tables ...string) bool {
	for _, name := range slices.Sorted(maps.Keys(p.withheld)) {
		for _, c := range p.withheld[name] {
			word := regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(c) + `(\W|$)`)
			if (len(tables) == 0 || slices.Contains(tables, name)) && word.MatchString(sql) {
				p.drift(at, Drift{
					Problem: fmt.Sprintf("%s is missing, and waits for column %s.%s", what, name, c),
					Remedy:  "add that column, and then plan again",
				})
				return true
			}
		}
	}
	return false
}

// drift says where an application's files define the thing.
func (p *planner) drift(at model.Place, d Drift) {
	if p.application {
		d.Problem = at.String() + ": " + d.Problem
	}
	p.Drifts = append(p.Drifts, d)
}

// differs reports something that has another shape. One that breaks a guarantee of Waybill's stops its start. An
// application starts all the same, since the shape may be a newer release's.
func (p *planner) differs(at model.Place, what, is, shouldBe, remedy string, vital bool) {
	problem := fmt.Sprintf("%s is %s and should be %s", what, cmp.Or(is, "missing"), cmp.Or(shouldBe, "absent"))
	p.drift(at, Drift{Problem: problem, Remedy: remedy, Fatal: vital && !p.application, Harmful: vital})
}

func (p *planner) skip(at model.Place, why, sql string) {
	p.Skipped = append(p.Skipped, Skipped{Place: at.String(), Why: why, SQL: sql})
}

func (p *planner) compareTraits(want, have table) {
	if !p.application {
		return
	}
	for _, trait := range want.Traits {
		switch found, known := have.Trait(trait.Name); {
		case !known:
		case found.Value != trait.Value:
			what := "the " + trait.Name + " of table " + want.Name
			p.differs(want.Place, what, found.Value, trait.Value, p.restoreTrait(want, have, trait), false)
		case found.Detail != trait.Detail:
			how, sql, _ := strings.Cut(p.restoreTrait(want, have, trait), ": ")
			p.skip(want.Place, "the database words its partition key or bounds in another way; if they differ, "+how, sql)
		}
	}
	if want.Comment != "" && want.Comment != have.Comment {
		p.skip(want.Place, commentDiffers, p.restoreComment(want, column{}))
	}
}

const commentDiffers = "the database has another comment, which does no harm"

// toRun is a remedy that is only to run some statements.
func toRun(statements ...string) string {
	return "run: " + strings.Join(statements, "; ")
}

// pasteable is a change on one line.
func pasteable(ddl DDL) string {
	if ddl.Transaction {
		return "BEGIN; " + strings.Join(ddl.Statements, "; ") + "; COMMIT"
	}
	return strings.Join(ddl.Statements, "; ")
}

// replaceKey joins the clauses that drop and add a primary key, of which one may be empty.
func replaceKey(drop, add string) string {
	return drop + model.If(drop != "" && add != "", ", ") + add
}
