// Package model describes tables and the objects around them in one way for all three dialects. A dialect's reader
// makes it from the files, and also from the statements in which a server describes what it has.
package model

import (
	"slices"
	"strings"
)

// Schema is what some files define.
type Schema struct {
	// Each table and object comes after those that it needs.
	Tables  []Table
	Objects []Object

	// Skipped are the statements that are never run.
	Skipped []Skipped

	// CRLF is true if the files had such line ends, which a server's client may have left within their strings.
	CRLF bool
}

// Table is what the files define under one name, or what a database has.
type Table struct {
	// Name begins with Namespace and a dot if there is one, which is only outside PostgreSQL's default schema.
	Name, Namespace string
	Place           Place

	Columns     []Column
	Key         Index   // The primary key. It has no parts if there is none.
	Indexes     []Index // The others.
	Constraints []Constraint
	Traits      []Trait
	Comment     string

	// Parent is the table of which this is a partition, or from which it inherits.
	// Bound is the words that say which rows a partition takes, such as DEFAULT.
	Parent, Bound string
	Partitioned   bool

	// IgnoresCase is true if the names of its columns, indexes and constraints do.
	IgnoresCase bool

	// Create makes it whole, and Unlinked makes it without its foreign keys. SQLite needs no Unlinked, but has Body,
	// which is its CREATE TABLE from the first bracket on.
	Create, Unlinked []string
	Body             string

	// Later completes a new table, once the functions that need it have been created.
	Later []string

	// Session are the settings under which MySQL must create or alter it.
	Session []string

	Live
}

// Live is what only a table in a database has.
type Live struct {
	Denied bool // The role can see it, and lacks the right to use it.

	// Normal maps expressions, from the files and from the database, to the server's own spelling of each.
	Normal map[string]string
	CRLF   bool // As in Schema.

	// A table is measured only if it is to change. Capped means that the count of its rows stopped early.
	Measured, Large, Capped bool
	Rows, Bytes             int64
}

// Trait is a property of a whole table, such as its engine.
type Trait struct {
	Name, Value string
	Set         string // The clause of ALTER TABLE that gives a table this value, if there is one.

	// Detail is a part of the value that the server may rewrite, so that another text need not mean a difference.
	Detail string
}

// Trait finds one by its name.
func (t Table) Trait(name string) (Trait, bool) {
	return Find(t.Traits, func(trait Trait) bool { return trait.Name == name })
}

// Column is one of a table's. Its expressions are SQL, or empty.
type Column struct {
	Name    string
	Place   Place
	Type    string
	Values  []string // Of MySQL's ENUM and SET, whose Type lists them too.
	NotNull bool

	// Collation is empty if the files leave it to the database. On MySQL it ends in _ if they name only a character set.
	Collation string

	Default   string
	Counter   string // The words that make the server count, such as AUTO_INCREMENT.
	Generated string
	Stored    bool
	Extra     string // Any other words that change its behaviour, such as ON UPDATE.
	Comment   string

	// SQL defines it without keys and constraints, but for SQLite's REFERENCES. After are the statements that complete it.
	SQL   string
	After []string

	// Collated is SQL with the collation that a MySQL column takes from its table, if it does.
	Collated string

	// Unshown is true of a live column if the catalog cannot show whether its values or its default are the wanted ones.
	Unshown bool

	// Rewrites is true if adding it writes every row. On PostgreSQL that also depends on the functions and the type
	// that it Uses.
	Rewrites bool
	Uses     []string
}

// Serial is the Counter of a PostgreSQL column whose default is to come from a sequence of its own.
const Serial = "serial"

// Filled reports whether the server supplies a value.
func (c Column) Filled() bool {
	return c.Default != "" || c.Counter != "" || c.Generated != ""
}

// Index is an index, or a constraint that has one.
type Index struct {
	Name   string // It is empty if the server is to choose.
	Place  Place
	Parts  []Part
	Unique bool
	Where  string
	Extra  string // Any other words that change its behaviour, such as USING gin.

	// SQL is a CREATE INDEX statement or, on MySQL, a line of CREATE TABLE. Clause is such a line for a PostgreSQL
	// constraint, whose SQL builds the index alone.
	SQL, Clause string

	// Deferral is the words with which such a constraint is checked later. Its index alone has none.
	Deferral string

	// Blocks is true if it cannot be built while the table takes writes.
	Blocks bool

	Implicit bool // MySQL made it for a foreign key.
	Invalid  bool // Left by a PostgreSQL build that did not finish.
	Building bool // Invalid while a build is running on its table, so probably not yet finished.
}

// Part is a column or an expression in an index.
type Part struct {
	Column, Expr string
	Extra        string // Such as DESC, a prefix's length or a collation.

	// Class is PostgreSQL's operator class. A database leaves it empty if it is the default, which is then DefaultClass.
	Class, DefaultClass string
}

func (p Part) String() string {
	if p.Expr != "" {
		p.Column = "(" + p.Expr + ")"
	}
	return Words(p.Column, p.Class, p.Extra)
}

// Columns describes each part.
func (i Index) Columns() []string {
	columns := make([]string, len(i.Parts))
	for n, p := range i.Parts {
		columns[n] = p.String()
	}
	return columns
}

// HasExpression reports whether any part is not a column.
func (i Index) HasExpression() bool {
	return slices.ContainsFunc(i.Parts, func(p Part) bool { return p.Expr != "" })
}

// Shape describes it without its name.
func (i Index) Shape() string {
	return Words(If(i.Unique, "UNIQUE"), List(i.Columns()), i.Extra, i.Deferral, If(i.Where != "", "WHERE "+i.Where))
}

// Constraint is a foreign key if it has a Target, and otherwise a CHECK.
type Constraint struct {
	Name    string // It is empty if the server is to choose.
	Place   Place
	Columns []string // Those that a CHECK reads are sorted.
	Check   string
	Target  Target
	Extra   string // Such as ON DELETE CASCADE.

	// Unvalidated is true if it does not hold for the rows that were there before it.
	Unvalidated bool

	// SQL is a line of CREATE TABLE. On SQLite it is what to append to a column's definition, if there is such a form,
	// and unless it is InColumn already.
	SQL      string
	InColumn bool
}

// Target is what a foreign key refers to.
type Target struct {
	Table   string   // As in Table.Name.
	Columns []string // None stands for the primary key.

	// Visible is the name under which PostgreSQL's search path finds a live target, if it does.
	Visible string
}

// IsForeignKey reports whether it is not a CHECK.
func (c Constraint) IsForeignKey() bool {
	return c.Target.Table != ""
}

// Shape describes it without its name.
func (c Constraint) Shape() string {
	if !c.IsForeignKey() {
		return Words("CHECK ("+c.Check+")", c.Extra)
	}
	return Words("FOREIGN KEY", List(c.Columns), "REFERENCES", c.Target.Table, List(c.Target.Columns), c.Extra)
}

// Object is anything but a table that can be created and then found by its name, such as a view or a function.
type Object struct {
	Kind, Name string
	Signature  string // It tells overloaded functions apart. For an enum, it is the name as SQL.
	Place      Place
	Create     []string

	// Table is the one that it is attached to, and that creating it locks.
	Table string

	// Needs has the ID of each table and object that it refers to. Late is true if it has to come after the tables.
	Needs []string
	Late  bool

	// Definition is what is compared. A database's must be equal to the end of the files'. If either is empty, they
	// cannot be compared. Query stands in for it in a view, which the server rewrites.
	Definition, Query string

	// Heading is the parameters and the result of a routine, or when a MySQL trigger fires. It is empty if it is not
	// known. Options are the sorted words that change its behaviour, such as security_invoker.
	Heading string
	Options []string

	// Columns are the names of a view's first columns, or of all, as far as they are known.
	Columns []string

	// Drop removes a live PostgreSQL object that has no rows of its own.
	Drop string

	// RunsQuery is true if creating it runs a query. Volatile is true of a function that may write or give a new result
	// each time, and of a domain that checks each value.
	RunsQuery, Volatile bool

	// Values are those of a PostgreSQL enum.
	Values []string

	// Confirmed is true of a live view if the server would run its Query just as it would the files'.
	// Renamed is true if that query gives its columns other names.
	Confirmed, Renamed bool
}

// ID is its kind and its name.
func (o Object) ID() string {
	return o.Kind + " " + o.Name
}

// SameHeading reports whether a live object is used as a wanted one is, as far as both are known.
func (o Object) SameHeading(want Object) bool {
	n := min(len(o.Columns), len(want.Columns))
	sameColumns := !o.Renamed && slices.Equal(o.Columns[:n], want.Columns[:n])
	return sameColumns && (o.Heading == want.Heading || o.Heading == "" || want.Heading == "")
}

// Skipped is a statement that is not run.
type Skipped struct {
	Place    Place
	Why, SQL string
}

// SameName reports whether two names within the table are one.
func (t Table) SameName(a, b string) bool {
	return a == b || (t.IgnoresCase && strings.EqualFold(a, b))
}

// Column finds one by its name.
func (t Table) Column(name string) (Column, bool) {
	return Find(t.Columns, func(c Column) bool { return t.SameName(c.Name, name) })
}

// Index finds one by its name.
func (t Table) Index(name string) (Index, bool) {
	return Find(t.Indexes, func(i Index) bool { return name != "" && t.SameName(i.Name, name) })
}

// LocalName is its name within its namespace.
func (t Table) LocalName() string {
	if t.Namespace == "" {
		return t.Name
	}
	return strings.TrimPrefix(t.Name, t.Namespace+".")
}

// Find returns the first item that matches.
func Find[T any](items []T, match func(T) bool) (item T, ok bool) {
	if at := slices.IndexFunc(items, match); at >= 0 {
		return items[at], true
	}
	return item, false
}
