package schema

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
)

// Print writes the statements that create the whole schema in an empty database, for a migration tool. The dialect is
// mysql, postgres or sqlite. name is as in [Options]: if it is empty, the tables' names stand alone.
func Print(w io.Writer, dialect, name string) error {
	d := database.Dialect(dialect)
	if !slices.Contains([]database.Dialect{database.MySQL, database.Postgres, database.SQLite}, d) {
		return fmt.Errorf("the dialect %.40q is not mysql, postgres or sqlite", dialect)
	}
	if err := database.CheckNamespace(d, name); err != nil {
		return err
	}
	wanted, err := thisRelease(d)
	if err != nil {
		return err
	}
	var script strings.Builder
	fmt.Fprintf(&script, "-- Waybill's schema version %d for %s.\n", wanted.version, d)
	if d == database.Postgres {
		script.WriteString("-- On Supabase, revoke from anon and authenticated wherever this revokes from PUBLIC.\n")
	}
	seen := map[string]bool{limitLockWait: true} // The tool frames the script in its own way.
	for _, c := range makePlan(wanted, live{}, serverFor(d, database.Namespace(name))).Changes {
		script.WriteString("\n")
		for _, statement := range c.Statements {
			if !seen[statement] {
				script.WriteString(statement + ";\n")
			}
			seen[statement] = true
		}
	}
	_, err = io.WriteString(w, script.String())
	return err
}
