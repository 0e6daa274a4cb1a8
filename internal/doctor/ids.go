package doctor

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage"
)

// fewIDs is how few ids a table may have left before its writes count as about to fail.
const fewIDs = 1_000_000

// references has the indexed columns that hold another table's ids. If a restore has left them ahead of that table, a
// new row would inherit an old one's deliveries, attempts or secrets.
var references = map[string][]string{
	"waybill_events":     {"waybill_deliveries.event_id"},
	"waybill_deliveries": {"waybill_attempts.delivery_id", "waybill_removals.delivery_id"},
	"waybill_queues": {
		"waybill_sources.queue_id", "waybill_subscriptions.queue_id", "waybill_consumers.queue_id", "waybill_attempts.queue_id",
	},
}

// generator is what gives a table's new rows their ids: a sequence, AUTO_INCREMENT or AUTOINCREMENT.
type generator struct {
	table string

	// sequence is its quoted name on PostgreSQL. readable is false if the role may not ask for its value, and usable if
	// the role may not take one.
	sequence         string
	readable, usable bool

	// highest is the highest id in use, last the last that was given out, and limit the last that can be.
	highest, last, limit int64
}

// left is how many more ids there can be. MySQL gives its very last one out again and again.
func (g generator) left() int64 {
	return max(g.limit-max(g.last, g.highest, 0), 0)
}

// generatorQueries give the table, sequence, readable, usable and limit of each generator. An identity column needs no
// right on its sequence, and a serial one does.
var generatorQueries = map[database.Dialect]string{
	database.MySQL: `SELECT name, '', true, true, 9223372036854775807
		FROM own JOIN information_schema.columns ON table_schema = DATABASE() AND table_name = name
		WHERE column_name = 'id' AND extra LIKE '%auto_increment%'`,
	database.Postgres: `SELECT relname, pg_get_serial_sequence(qualified, 'id'), has_sequence_privilege(seqrelid, 'SELECT'),
			attidentity <> '' OR has_sequence_privilege(seqrelid, 'USAGE, UPDATE'), seqmax
		FROM own JOIN pg_attribute ON attrelid = own.oid AND attname = 'id'
		JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = own.oid AND refobjsubid = attnum
		JOIN pg_sequence ON classid = 'pg_class'::regclass AND seqrelid = objid`,
	database.SQLite: `SELECT name, '', true, true, 9223372036854775807 FROM own WHERE sql LIKE '%AUTOINCREMENT%'`,
}

// checkIDs reads the ids in use before the generators, so that a row which is added meanwhile cannot look like a fault.
func (e *examination) checkIDs(ctx context.Context, _ *storage.Store, upkeep storage.Upkeep) ([]Finding, error) {
	fields := func(g *generator) []any { return []any{&g.table, &g.sequence, &g.readable, &g.usable, &g.limit} }
	generators, err := queryOwnTables(ctx, e, fields, generatorQueries[e.db.Dialect])
	if err != nil {
		return nil, err
	}
	for i := range generators {
		if generators[i].highest, err = e.highestID(ctx, generators[i].table); err != nil {
			return nil, err
		}
	}
	var findings []Finding
	var behind []generator
	var unread []string
	for _, g := range generators {
		if !g.usable {
			a, err := e.accountOf(ctx, e.db)
			if err != nil {
				return findings, err
			}
			findings = append(findings, failure(a.name()+" may not take ids from "+g.sequence,
				asAdministrator("GRANT USAGE ON SEQUENCE "+g.sequence+" TO "+a.name())))
			continue
		}
		known, err := e.readGenerator(ctx, &g, upkeep)
		switch {
		case err != nil:
			return findings, err
		case !known:
			unread = append(unread, g.table)
		case g.last < g.highest && g.left() >= fewIDs:
			behind = append(behind, g)
		case g.left() < max(fewIDs, g.limit/10):
			findings = append(findings, fewIDsFinding(g))
		}
	}
	if len(behind) > 0 {
		findings = append(findings, e.behindFinding(behind, generators))
	}
	if len(unread) > 0 {
		return orOK(findings, "new ids are above those in use, as far as this role can see; "+
			"with SELECT on the sequences it could also check %s", firstFew(unread)), nil
	}
	return orOK(findings, "new ids are above those in use in %d tables, with room to spare", len(generators)), nil
}

func (e *examination) highestID(ctx context.Context, table string) (highest int64, _ error) {
	table = e.unrename(table)
	if p := e.db.Partition; p != nil && table == "waybill_deliveries" { // Its ids count from its base, once it has been opened.
		const query = "SELECT count(*) * %d FROM waybill_meta WHERE name = 'log_head' AND value >= %[1]d"
		if err := e.queryRow(ctx, fmt.Sprintf(query, p.Base()), &highest); err != nil {
			return 0, err
		}
	}
	for _, reference := range append([]string{table + ".id"}, references[table]...) {
		from, column, _ := strings.Cut(reference, ".")
		var id int64
		if err := e.queryRow(ctx, fmt.Sprintf("SELECT coalesce(max(%s), 0) FROM %s", column, from), &id); err != nil {
			return 0, err
		}
		highest = max(highest, id)
	}
	return highest, nil
}

// readGenerator sets g.last. A role with the least rights cannot read a sequence, but sees the ids of rows that it adds.
func (e *examination) readGenerator(ctx context.Context, g *generator, upkeep storage.Upkeep) (known bool, err error) {
	switch {
	case !g.readable:
		outcome := e.rehearse(ctx, upkeep)
		if failed, ok := errors.AsType[*pgconn.PgError](outcome.err); ok && failed.ConstraintName == g.table+"_pkey" {
			g.last = g.highest - 1 // It gave out an id that is in use.
			return true, nil
		}
		id, known := outcome.newIDs[g.table]
		g.last = id - 1
		return known, nil
	case e.db.Dialect == database.Postgres:
		err = e.db.SQL.QueryRowContext(ctx, "SELECT last_value - (NOT is_called)::int FROM "+g.sequence).Scan(&g.last)
	case e.db.Dialect == database.SQLite:
		const query = "SELECT max(coalesce((SELECT max(seq) FROM sqlite_sequence WHERE name = '%[1]s'), 0), " +
			"coalesce((SELECT max(id) FROM %[1]s), 0))"
		err = e.queryRow(ctx, fmt.Sprintf(query, g.table), &g.last)
	case e.db.Vitess:
		g.last, err = shownAutoIncrement(ctx, e.db.SQL, g.table)
	default:
		g.last, err = lastAutoIncrement(ctx, e.db.SQL, g.table)
	}
	return true, err
}

// lastAutoIncrement bypasses the cache of the statistics, which by default can be a day old.
func lastAutoIncrement(ctx context.Context, db *sql.DB, table string) (last int64, _ error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := database.ExecAll(ctx, conn, "SET SESSION information_schema_stats_expiry = 0"); err != nil {
		return 0, err
	}
	err = conn.QueryRowContext(ctx, `
		SELECT LEAST(GREATEST(COALESCE(auto_increment, 1), 1) - 1, ?) FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name = ?`, int64(math.MaxInt64), table).Scan(&last)
	return last, err
}

var nextAutoIncrement = regexp.MustCompile(`\n\) ENGINE=\w+ AUTO_INCREMENT=(\d+)`)

// shownAutoIncrement is for a vtgate, which does not let a session bypass that cache.
func shownAutoIncrement(ctx context.Context, db *sql.DB, table string) (last int64, _ error) {
	var text string
	if err := db.QueryRowContext(ctx, "SHOW CREATE TABLE "+table).Scan(new(string), &text); err != nil {
		return 0, err
	}
	match := nextAutoIncrement.FindStringSubmatch(text)
	if match == nil {
		return 0, nil
	}
	next, _ := strconv.ParseInt(match[1], 10, 64) // For one that is too large, it gives the largest.
	return next - 1, nil
}

// behindFinding also mends the generators that the role cannot read, since one restore has most likely missed them all.
func (e *examination) behindFinding(behind, all []generator) Finding {
	var names, statements []string
	for _, g := range behind {
		names = append(names, fmt.Sprintf("%s (up to %d)", g.table, g.highest))
		if g.readable {
			statements = append(statements, e.advance(g))
		}
	}
	for _, g := range all {
		if !g.readable {
			statements = append(statements, e.advance(g))
		}
	}
	return failure("new rows would get ids that are in use, as after logical replication or a restore of only the data: "+
		firstFew(names), "stop Waybill and, "+e.asAdministrator(statements...))
}

// advance returns a statement that moves a generator past the ids in use, and never moves it back.
func (e *examination) advance(g generator) string {
	switch e.db.Dialect {
	case database.Postgres:
		name := "'" + strings.ReplaceAll(g.sequence, "'", "''") + "'"
		return fmt.Sprintf("SELECT setval(%[1]s, greatest(nextval(%[1]s), %[2]d))", name, g.highest)
	case database.MySQL:
		return fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %d", g.table, g.highest+1)
	default:
		return fmt.Sprintf("DELETE FROM sqlite_sequence WHERE name = '%[1]s'; "+
			"INSERT INTO sqlite_sequence (name, seq) VALUES ('%[1]s', %[2]d)", g.table, g.highest)
	}
}

func fewIDsFinding(g generator) Finding {
	left := g.left()
	f := warning(fmt.Sprintf("%s has %d ids left, and takes no row after those", g.table, left),
		fmt.Sprintf("the highest id in use is %d; if that is far lower, set the table's next id to just above it, "+
			"and otherwise move to a new database", g.highest))
	if g.limit < math.MaxInt64 {
		f.Remedy = asAdministrator("ALTER SEQUENCE " + g.sequence + " AS bigint NO MAXVALUE NO CYCLE")
	}
	if left < fewIDs {
		f.Level = Failure
	}
	return f
}
