package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
)

// Print writes the statements that create the whole schema in an empty database, for a migration tool. The dialect is
// mysql, postgres or sqlite. name is as in [Options]: if it is empty, the tables' names stand alone.
func Print(w io.Writer, dialect, name string) error {
	return PrintTables(w, dialect, Options{Name: name})
}

// PrintTables is [Print] for [Options.Tables], in an order in which they can be created. It also uses the options' Name
// and Partitions. A sharded keyspace must have what [PrintVSchema] writes before it gets the tables.
func PrintTables(w io.Writer, dialect string, options Options) (err error) {
	d := database.Dialect(dialect)
	if !slices.Contains([]database.Dialect{database.MySQL, database.Postgres, database.SQLite}, d) {
		return fmt.Errorf("the dialect %.40q is not mysql, postgres or sqlite", dialect)
	}
	if err := database.CheckNamespace(d, options.Name); err != nil {
		return err
	}
	if options.Partitions != 0 {
		return printPartitions(w, d, options)
	}
	s := script{dialect: d}
	var wanted *release
	in := setting{namespace: database.Namespace(options.Name)}
	if options.Tables == nil {
		wanted, err = ownReleases[d]()
		s.comment("Waybill's schema version %d for %s.", Version, d)
		if d == database.Postgres {
			s.comment("On Supabase, revoke from anon and authenticated wherever this revokes from PUBLIC.")
		}
	} else {
		in.searchPath = searchPath(options.Name, []string{"public"})
		wanted, err = applicationRelease(options.Tables, d, in)
		s.comment("The application's tables for %s.", d)
	}
	if err != nil {
		return err
	}
	report := makePlan(wanted, live{}, serverFor(database.Server{Dialect: d}, in, wanted))
	s.outsideTransactions(report.Changes)
	s.skipped(report.Skipped)
	_, err = s.WriteTo(w)
	return err
}

func printPartitions(w io.Writer, dialect database.Dialect, options Options) error {
	if dialect != database.MySQL {
		return errors.New("schema.partitions is only for a sharded Vitess keyspace, whose dialect is mysql")
	}
	if options.Tables != nil {
		return errShardedApplication
	}
	report, err := PlanPartitions(options.Partitions)
	if err != nil {
		return err
	}
	s := script{dialect: dialect}
	s.comment("Waybill's schema version %d for a sharded Vitess keyspace, in %d partitions.", Version, options.Partitions)
	s.comment("First apply their VSchema, which waybill schema print gives with --vschema.")
	s.outsideTransactions(report.Changes)
	_, err = s.WriteTo(w)
	return err
}

// WriteSQL writes the report as a script. All but the changes is in comments.
func (r Report) WriteSQL(w io.Writer) error {
	s := script{dialect: database.Dialect(r.Dialect)}
	if r.application {
		s.comment("The application's tables in the %s database.", r.Dialect)
	} else {
		s.comment("This binary has schema version %d, and the %s database has version %d.",
			r.BinaryVersion, r.Dialect, r.DatabaseVersion)
	}
	if r.Current() {
		s.comment("The schema is current.")
	}
	if r.Fence != "" {
		s.comment("Note: %s", fence.Advice(r.Fence))
	}
	if len(r.Changes) > 0 && r.preamble != "" {
		s.line("\n" + r.preamble + ";")
	}
	for n, c := range r.Changes {
		if c.Target != "" {
			c.Statements = slices.Concat([]string{use(c.Target)}, c.Statements, []string{use(r.keyspace)})
		}
		s.change(c, n+1 < len(r.Changes) && r.Changes[n+1].joinsPrevious)
	}
	for _, d := range r.Drifts {
		s.line("")
		s.comment("%s. Waybill never alters it.", d.Problem)
		if how, sql, _ := strings.Cut(d.Remedy, ": "); strings.Contains(sql, "\n") {
			s.comment("To put it right, %s:", how)
			s.commentOut(sql)
		} else {
			s.commentLines("To put it right, " + d.Remedy)
		}
	}
	if len(r.Extras) > 0 {
		s.line("")
		s.comment("%s not use these. A newer release or an operator may, so make sure before you drop one.",
			map[bool]string{false: "This binary does", true: "The files do"}[r.application])
	}
	for _, e := range r.Extras {
		s.comment("%s%s", e.What, model.If(e.Drop != "", ": "+e.Drop+";"))
	}
	s.skipped(r.Skipped)
	_, err := s.WriteTo(w)
	return err
}

// script is SQL for a person to read and run.
type script struct {
	bytes.Buffer
	dialect database.Dialect
}

// statement ends one. MySQL's client would cut a routine's body at its first semicolon.
func (s *script) statement(sql string) {
	if s.dialect == database.MySQL && mysqlddl.IsCompound(sql) {
		s.line(mysqlddl.ForClient(sql))
		return
	}
	s.line(sql + ";")
}

// outsideTransactions writes changes for a tool that begins its own transactions, or none.
func (s *script) outsideTransactions(changes []Change) {
	seen := map[string]bool{limitLockWait: true}
	for _, c := range changes {
		s.line("")
		for _, statement := range c.Statements {
			if !seen[statement] {
				s.statement(forSession(statement))
			}
			seen[statement] = true
		}
	}
}

func (s *script) skipped(all []Skipped) {
	for _, skipped := range all {
		s.line("")
		s.comment("%s is left to you: %s.", skipped.Place, skipped.Why)
		s.commentOut(skipped.SQL)
	}
}

// commentOut writes SQL that is not to run with the script. Several lines go in a block, from which they can be copied.
func (s *script) commentOut(sql string) {
	sql = strings.TrimSuffix(sql, ";") + ";"
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }
	switch {
	case !strings.Contains(sql, "\n"):
		s.commentLines(sql)
	case strings.Contains(sql, "/*") || strings.Contains(sql, "*/") || strings.ContainsFunc(sql, unprintable):
		s.comment("(A block comment cannot hold this. Take the dashes off, or copy it from the plan's JSON.)")
		s.commentLines(sql)
	default:
		s.line("/*\n" + sql + "\n*/")
	}
}

func (s *script) commentLines(text string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		s.comment("%s", line)
	}
}

func (s *script) line(text string) {
	fmt.Fprintln(s, text)
}

// comment replaces what does not print, since the names of extra objects are anybody's text and could end the line.
func (s *script) comment(format string, args ...any) {
	printable := func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}
	s.line("-- " + strings.Map(printable, fmt.Sprintf(format, args...)))
}

// change leaves the transaction open if the next change joins it.
func (s *script) change(c Change, nextJoins bool) {
	s.line("")
	s.comment("%s", c.What)
	s.comment("class: %s; lock: %s%s", c.Class, c.Lock, model.If(c.Table != "", "; table: "+c.size()))
	statements := c.Statements
	if c.Transaction && !c.joinsPrevious {
		statements = slices.Concat([]string{"BEGIN"}, statements)
	}
	if c.Transaction && !nextJoins {
		statements = slices.Concat(statements, []string{"COMMIT"})
	}
	switch {
	case c.Building:
		s.comment("Somebody is building it now. If that fails, run: %s;", strings.Join(statements, "; "))
	case c.wait > 0:
		s.comment("Wait %s for older processes to stop, and then run: %s;", c.wait, strings.Join(statements, "; "))
	default:
		for _, statement := range statements {
			s.statement(statement)
		}
	}
}
