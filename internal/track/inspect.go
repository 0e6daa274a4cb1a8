package track

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
)

// Status is how a tracked table differs from the one that its triggers were made for.
type Status struct {
	// Table is its name as [Run] takes it.
	Table string

	// Silent are the changes, of INSERT, UPDATE and DELETE, whose trigger is missing or disabled.
	Silent []string

	// Mixed is true if its triggers are from more than one run, as when one was interrupted on MySQL.
	Mixed bool

	// Unrecorded is true if the triggers do not say what they were made for, and Hidden if the role cannot see the table's
	// columns. The fields below are then empty.
	Unrecorded, Hidden bool

	// FormerName is set if the table has been renamed.
	FormerName string

	// Dropped and Renamed have no column that was left out, unless the key, the tenant or the actor used it.
	Added, Dropped []string
	Renamed        []Rename

	// Breaking are the former columns for want of which every write to the table fails.
	Breaking []string

	// Options track the table as it was tracked, as far as its present columns allow.
	Options Options
}

// Rename is a column that is gone, and a new one of its type in its place. A catalog does not say whether they are one.
type Rename struct {
	From, To string
}

// trigger is one of Waybill's, for one kind of change.
type trigger struct {
	table, verb string
	enabled     bool
	body        string
}

// Inspect returns the status of each tracked table whose triggers the role can see. It changes nothing.
func Inspect(ctx context.Context, db *database.DB, namespace database.Namespace) ([]Status, error) {
	d := dialectOf(db, namespace)
	conn, err := db.SQL.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if db.Dialect == database.MySQL {
		defer database.Discard(conn) // Its character set is changed.
	}
	triggers, err := d.triggers(ctx, conn)
	if err != nil {
		return nil, fmt.Errorf("list the triggers: %w", err)
	}
	var names []string
	byTable := map[string][]trigger{}
	for _, g := range triggers {
		if byTable[g.table] = append(byTable[g.table], g); len(byTable[g.table]) == 1 {
			names = append(names, g.table)
		}
	}
	statuses := make([]Status, len(names))
	for i, name := range names {
		t, err := d.inspect(ctx, conn, name)
		if err != nil {
			return nil, fmt.Errorf("inspect the table %q: %w", name, err)
		}
		statuses[i] = statusOf(d, t, byTable[name])
	}
	return statuses, nil
}

func readTriggers(ctx context.Context, conn *sql.Conn, query string, args ...any) (triggers []trigger, err error) {
	err = database.EachRow(ctx, conn, query, args, func(rows *sql.Rows) error {
		var g trigger
		err := rows.Scan(&g.table, &g.verb, &g.enabled, &g.body)
		triggers = append(triggers, g)
		return err
	})
	return triggers, err
}

func statusOf(d dialect, t table, triggers []trigger) Status {
	newest := triggers[len(triggers)-1]
	s := Status{Table: newest.table, Hidden: len(t.columns) == 0}
	for _, c := range changes {
		if !slices.ContainsFunc(triggers, func(g trigger) bool { return g.verb == c.verb && g.enabled }) {
			s.Silent = append(s.Silent, c.verb)
		}
	}
	s.Mixed = len(triggers) > len(changes) || slices.ContainsFunc(triggers, func(g trigger) bool {
		return recordPattern.FindString(g.body) != recordPattern.FindString(newest.body)
	})
	r, found := recordIn(newest.body)
	if s.Unrecorded = !found; s.Unrecorded || s.Hidden {
		return s
	}
	s.compare(r, t)
	for _, name := range d.needs(r) {
		// MySQL finds a column whatever its letter case.
		if !slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name || d == (mysql{}) && strings.EqualFold(c.name, name) }) {
			s.Breaking = append(s.Breaking, name)
		}
	}
	slices.Sort(s.Breaking)
	s.Breaking = slices.Compact(s.Breaking)
	return s
}

// compare fills in what has changed, and the options that allow for it.
func (s *Status) compare(r record, t table) {
	present, added := follow(r.table().columns, t.columns)
	s.Added = added
	s.Options = Options{Prefix: r.Prefix, TenantColumn: present[r.Tenant], Actor: r.actorWith(present)}
	if r.Table != t.name { // Consumers expect the same types.
		s.FormerName, s.Options.Prefix = r.Table, cmp.Or(r.Prefix, r.Table)
	}
	lostSecret := false
	for _, c := range r.Columns {
		now, excluded := present[c.Name], slices.Contains(r.Exclude, c.Name)
		unused := excluded && !c.Key && c.Name != r.Tenant && !slices.Contains(r.actorColumns(), c.Name)
		if excluded && now != "" {
			s.Options.Exclude = append(s.Options.Exclude, now)
		}
		lostSecret = lostSecret || excluded && now == ""
		switch {
		case now == c.Name, unused && now == "":
		case unused: // It may as well be a new column that somebody wants in the events.
			s.Added = append(s.Added, now)
		case now == "":
			s.Dropped = append(s.Dropped, c.Name)
		default:
			s.Renamed = append(s.Renamed, Rename{c.Name, now})
		}
	}
	if lostSecret { // Any new column could be the one that was left out, in another form.
		s.Options.Exclude = append(s.Options.Exclude, added...)
	}
}

// follow returns the present name of each former column that has one, and the names of the other present columns.
func follow(former, current []column) (present map[string]string, added []string) {
	present = map[string]string{}
	for _, c := range former {
		if slices.ContainsFunc(current, func(now column) bool { return now.name == c.name }) {
			present[c.name] = c.name
		}
	}
	// A place is between two columns that have kept their names, and is known by the first.
	place, gone := "", map[string][]column{}
	for _, c := range former {
		if present[c.name] == c.name {
			place = c.name
		} else {
			gone[place] = append(gone[place], c)
		}
	}
	place = ""
	for _, c := range current {
		at := slices.IndexFunc(gone[place], func(old column) bool { return old.dataType == c.dataType })
		switch {
		case present[c.name] == c.name:
			place = c.name
		case at < 0:
			added = append(added, c.name)
		default:
			present[gone[place][at].name], gone[place] = c.name, gone[place][at+1:]
		}
	}
	return present, added
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// actorWith returns the actor with its columns' present names. It is empty if one is gone, or would need a dialect's quotes.
func (r record) actorWith(present map[string]string) string {
	possible := true
	actor := rowColumn.ReplaceAllStringFunc(r.Actor, func(reference string) string {
		name := r.columnOf(reference)
		if present[name] == name {
			return reference
		}
		possible = possible && plainName.MatchString(present[name])
		return "NEW." + present[name]
	})
	if !possible {
		return ""
	}
	return actor
}
