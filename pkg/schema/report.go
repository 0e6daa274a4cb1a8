package schema

import (
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

// Report is the difference between this binary's tables and a database's. waybill schema plan prints it as JSON.
type Report struct {
	Dialect string `json:"dialect"`

	// BinaryVersion is [Version]. DatabaseVersion is the highest that has been applied, or 0.
	BinaryVersion   int64 `json:"binary_version"`
	DatabaseVersion int64 `json:"database_version"`

	// Fence is "not-raised" until [Fence] has been called, and "unfinished" after a call that was interrupted. It is
	// empty when there is no need of one.
	Fence string `json:"fence,omitempty"`

	// Changes add what is missing, in the order in which to make them.
	Changes []Change `json:"changes"`

	// Drifts are objects that exist in another form. Putting them right could rewrite a table, so a person decides.
	Drifts []Drift `json:"drifts"`

	// Extras are objects that a newer release or an operator added.
	Extras []Extra `json:"extras"`

	// MissingIndexes are the plain indexes among the changes and the drifts.
	MissingIndexes []Index `json:"missing_indexes"`

	// Skipped are the parts of an application's files that are neither run nor compared, with the reason for each.
	Skipped []Skipped `json:"skipped,omitempty"`

	// preamble makes a person's session as careful as Waybill's own.
	preamble string

	// keyspace is the database to USE again after a change with a target.
	keyspace string

	// refusal, if it is set, is why no change may be made.
	refusal string

	// application is true if the tables are an application's, which have no version.
	application bool
}

// Class says when a change is made.
type Class string

// The classes.
const (
	Required   Class = "required"    // Before Waybill is ready, or it does not start.
	SmallIndex Class = "small-index" // At startup if nothing is in the way, and otherwise afterwards.
	LargeIndex Class = "large-index" // After startup, or by the operator.
)

// Change adds one thing, or is one step of raising the fence.
type Change struct {
	// What is such as "table waybill_events".
	What  string `json:"what"`
	Class Class  `json:"class"`
	Table string `json:"table"`

	// Target is set if only one shard of a keyspace needs the change. It is the database to USE for the statements.
	Target string `json:"target,omitempty"`

	// Rows and Bytes estimate the table's size. Rows may be only where a count stopped, and Bytes is 0 on SQLite.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`

	DDL

	// Building is true if somebody is building this index now.
	Building bool `json:"building"`

	// concurrently is how to build an index after startup, whatever its table's size.
	concurrently []string

	joinsPrevious bool          // It shares the lock, and any transaction, of the one before.
	wait          time.Duration // This step of the fence may run only so long after the one before.

	// unnamed is true if it adds something that only its shape identifies.
	unnamed bool

	kind          kind
	large, capped bool
}

// DDL is how a dialect makes one change.
type DDL struct {
	Statements []string `json:"statements"`

	// Transaction is true if the statements belong in one.
	Transaction bool `json:"transaction"`

	// Lock says in words what they keep others from doing.
	Lock string `json:"lock"`

	// online statements can take hours, and need a connection and a lock of their own.
	online bool

	// rebuild is the same change by way of a copy of the table, for when the server refuses the first way.
	rebuild string

	// clause is the change within an ALTER TABLE, for an outside tool.
	clause string

	// probe changes nothing, but fails if the statements would. MySQL needs it, since it cannot roll DDL back.
	probe string

	// These say when the statements are not safe. blocks: they hold the table while they read or write every row, so it
	// must not be large. needsEmpty: it must have no rows. Without statements, there is no safe way at all.
	blocks, needsEmpty bool

	// byHand is what a person can do instead, if that is not to run the statements.
	byHand string

	// withColumn is true if there are no statements because adding a column does the work.
	withColumn bool
}

const lockNone = "none"

// Drift is an object that is not as it should be.
type Drift struct {
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`

	// Fatal drift breaks a guarantee, and stops startup.
	Fatal bool `json:"fatal"`

	// Harmful drift can fail a write or change what it stores. Waybill starts all the same, unless it is also fatal.
	Harmful bool `json:"harmful"`
}

func (d Drift) String() string {
	return d.Problem + "; to put it right, " + d.Remedy
}

// Extra is an object that this binary does not use.
type Extra struct {
	What string `json:"what"`
	Drop string `json:"drop"`
}

// Skipped is something in an application's files that is left to a person.
type Skipped struct {
	// Place is a file and a line, such as "mysql/users.sql:12".
	Place string `json:"place"`
	Why   string `json:"why"`
	SQL   string `json:"sql"`
}

// Index names an index.
type Index struct {
	Table   string   `json:"table"`
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Current reports whether there is nothing to do. Extra objects, skipped statements and the fence do not count.
func (r Report) Current() bool {
	return len(r.Changes)+len(r.Drifts) == 0
}

// definition says whose the tables are, in a message.
func (r Report) definition() string {
	if r.application {
		return "the files"
	}
	return "Waybill's"
}

// toBuild finds the change that adds an index, unless somebody is building that.
func (r Report) toBuild(what string) (Change, bool) {
	return model.Find(r.Changes, func(c Change) bool { return c.What == what && !c.Building })
}

// goal is the change as a verb and its object.
func (c Change) goal() string {
	if c.kind == fenceStep {
		return c.What
	}
	return "add " + c.What
}

// activity is the change as a line in the log.
func (c Change) activity() string {
	if c.kind == fenceStep {
		return "raising the fence: " + c.What
	}
	return "adding " + c.What
}

func (c Change) size() string {
	switch {
	case c.kind == newTable || c.kind == newLink || (c.kind == newChild && c.Rows == 0):
		return "new"
	case c.capped:
		return fmt.Sprintf("at least %d rows", c.Rows)
	case c.Bytes == 0:
		return fmt.Sprintf("about %d rows", c.Rows)
	}
	return fmt.Sprintf("about %d rows, %.1f MiB", c.Rows, float64(c.Bytes)/units.MiB)
}

// locksNothing reports whether it touches no table that is in use.
func (c Change) locksNothing() bool {
	return c.Table == "" || c.kind == newTable || c.kind == newLink || c.kind == newVersion
}

// changesRows reports whether it is not DDL, on a database that version 1 has never had.
func (c Change) changesRows() bool {
	return c.kind == newVersion || c.kind == fenceStep
}

func describeChanges(changes []Change) string {
	return terminal.FirstFew(slicex.Map(changes, func(c Change) string { return c.What }), 4)
}
