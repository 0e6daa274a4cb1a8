package dbtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/database"
)

// reusable is a database on a server, with what it takes to bring that back to how it was installed.
type reusable struct {
	*DB
	tables []string

	// seeds put back the rows that it was installed with.
	seeds []insert

	// catalog differs after any change that is not one of rows.
	catalog string
}

type insert struct {
	statement string
	values    []any
}

var errChanged = errors.New("the test has changed more than rows")

// reopen makes a DB with new pools, so that what the last test still holds can reach nothing.
func (r *reusable) reopen() error {
	server, err := url.Parse(os.Getenv(Variable(r.Dialect)))
	if err != nil {
		return err
	}
	db := &DB{Dialect: r.Dialect, Name: r.Name, URL: r.URL, Driver: r.Driver, DSN: r.DSN}
	if db.Admin, err = sql.Open(db.Driver, db.DSNOf(server)); err != nil {
		return err
	}
	db.SQL, err = sql.Open(db.Driver, db.DSN)
	r.DB = db
	return err
}

// withConn uses a session of its own, which ends afterwards.
func (r *reusable) withConn(ctx context.Context, use func(*sql.Conn) error) error {
	dsn, err := r.directDSN()
	if err != nil {
		return err
	}
	pool, err := sql.Open(r.Driver, dsn)
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

func (r *reusable) remember(ctx context.Context) error {
	return r.withConn(ctx, func(conn *sql.Conn) (err error) {
		if r.tables, err = texts(ctx, conn, r.tablesQuery()); err != nil {
			return err
		}
		for _, table := range r.tables {
			if err := r.rememberRows(ctx, conn, table); err != nil {
				return err
			}
		}
		if r.Dialect == database.MySQL {
			r.catalog, _, err = r.describeMySQL(ctx, conn)
			return err
		}
		return conn.QueryRowContext(ctx, postgresCatalog).Scan(&r.catalog)
	})
}

func (r *reusable) rememberRows(ctx context.Context, conn *sql.Conn, table string) error {
	var tuples []string
	var values []any
	err := database.EachRow(ctx, conn, "SELECT * FROM "+table, nil, func(rows *sql.Rows) error {
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		row, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		err = rows.Scan(into...)
		tuples, values = append(tuples, "(?"+strings.Repeat(", ?", len(row)-1)+")"), append(values, row...)
		return err
	})
	if len(tuples) > 0 {
		r.seeds = append(r.seeds, insert{r.Bind("INSERT INTO " + table + " VALUES " + strings.Join(tuples, ", ")), values})
	}
	return err
}

// reset truncates, where a DELETE would leave old row versions and statistics for the next test's locks and plans to meet.
func (r *reusable) reset(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	return r.withConn(ctx, func(conn *sql.Conn) error {
		if err := r.endOtherSessions(ctx, conn); err != nil {
			return err
		}
		empty := r.emptyPostgres
		if r.Dialect == database.MySQL {
			empty = r.emptyMySQL
		}
		if err := empty(ctx, conn); err != nil {
			return err
		}
		for _, seed := range r.seeds {
			if _, err := conn.ExecContext(ctx, seed.statement, seed.values...); err != nil {
				return err
			}
		}
		return nil
	})
}

// endOtherSessions waits until they are gone, since a statement can outlive its client.
func (r *reusable) endOtherSessions(ctx context.Context, conn *sql.Conn) error {
	onMySQL := "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()"
	if BehindVitess() { // The idle ones are in the tablet's pools.
		onMySQL += " AND command <> 'Sleep'"
	}
	for ; ; time.Sleep(5 * time.Millisecond) {
		ids, err := texts(ctx, conn, r.Pick(onMySQL,
			"SELECT pid FROM pg_stat_get_activity(NULL) WHERE datid = "+postgresDatabase+" AND pid <> pg_backend_pid()", ""))
		if err != nil || len(ids) == 0 {
			return err
		}
		for _, id := range ids {
			_, _ = conn.ExecContext(ctx, r.Pick("KILL "+id, "SELECT pg_terminate_backend("+id+")", "")) // It may have just ended.
		}
	}
}

func (r *reusable) emptyMySQL(ctx context.Context, conn *sql.Conn) error {
	catalog, counting, err := r.describeMySQL(ctx, conn)
	if err != nil || catalog != r.catalog {
		return errors.Join(err, errChanged)
	}
	var probes []string
	for _, table := range r.tables {
		probes = append(probes, fmt.Sprintf("(SELECT '%s' FROM %[1]s LIMIT 1)", table))
	}
	filled, err := texts(ctx, conn, strings.Join(probes, " UNION ALL "))
	if err != nil {
		return err
	}
	var statements []string
	for _, table := range r.tables {
		if slices.Contains(filled, table) || slices.Contains(counting, table) {
			statements = append(statements, "TRUNCATE "+table)
		}
	}
	return database.ExecAll(ctx, conn, statements...)
}

// mysqlObjects lists what SHOW CREATE TABLE of the known tables would miss.
const mysqlObjects = `
	SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()
	UNION ALL SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = DATABASE()
	UNION ALL SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()
	UNION ALL SELECT event_name FROM information_schema.events WHERE event_schema = DATABASE()
	ORDER BY 1`

var nextID = regexp.MustCompile(` AUTO_INCREMENT=\d+`)

// describeMySQL also returns the tables that have given out an id.
func (r *reusable) describeMySQL(ctx context.Context, conn *sql.Conn) (catalog string, counting []string, _ error) {
	parts, err := texts(ctx, conn, mysqlObjects)
	if err != nil {
		return "", nil, err
	}
	var name, text string
	if err := conn.QueryRowContext(ctx, "SHOW CREATE DATABASE "+r.directName()).Scan(&name, &text); err != nil {
		return "", nil, err
	}
	parts = append(parts, text)
	for _, table := range r.tables {
		if err := conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+table).Scan(&name, &text); err != nil {
			return "", nil, err
		}
		if nextID.MatchString(text) {
			counting = append(counting, table)
		}
		parts = append(parts, nextID.ReplaceAllString(text, ""))
	}
	return strings.Join(parts, "\n"), counting, nil
}

const postgresDatabase = "(SELECT oid FROM pg_database WHERE datname = current_database())"

// postgresCatalog sums the transactions that wrote the catalog's rows, so that it changes with any of them. Every object
// has a row in pg_depend. VACUUM and ANALYZE write their estimates in place, so those are added. The server's own objects
// have ids below 16384.
const postgresCatalog = `
	SELECT concat_ws(' ', count(*), sum(xmin::text::bigint), sum(estimate)) FROM (
		SELECT xmin, reltuples::bigint + relpages AS estimate FROM pg_class WHERE oid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_attribute WHERE attrelid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_depend WHERE objid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_statistic WHERE starelid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_index WHERE indexrelid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_constraint WHERE oid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_description WHERE objoid >= 16384
		UNION ALL SELECT xmin, 0 FROM pg_sequence
		UNION ALL SELECT xmin, 0 FROM pg_namespace
		UNION ALL SELECT xmin, 0 FROM pg_default_acl
		UNION ALL SELECT xmin, 0 FROM pg_publication
		UNION ALL SELECT xmin, 0 FROM pg_database WHERE datname = current_database()
		UNION ALL SELECT xmin, 0 FROM pg_db_role_setting WHERE setdatabase = ` + postgresDatabase + `) catalog`

func (r *reusable) emptyPostgres(ctx context.Context, conn *sql.Conn) error {
	var catalog string
	if err := conn.QueryRowContext(ctx, postgresCatalog).Scan(&catalog); err != nil || catalog != r.catalog {
		return errors.Join(err, errChanged)
	}
	written, err := texts(ctx, conn,
		"SELECT relname FROM pg_class WHERE oid >= 16384 AND CASE relkind WHEN 'r' THEN pg_relation_size(oid) > 0 END")
	if err != nil {
		return err
	}
	err = database.ExecAll(ctx, conn, "TRUNCATE "+strings.Join(written, ", "),
		"SELECT setval(seqrelid, seqstart, false) FROM pg_sequence", "SELECT pg_stat_reset()")
	if err != nil {
		return err
	}
	return conn.QueryRowContext(ctx, postgresCatalog).Scan(&r.catalog) // TRUNCATE writes to it too.
}

func texts(ctx context.Context, q database.Querier, query string) ([]string, error) {
	return database.QueryAll(ctx, q, func(text *string) []any { return []any{text} }, query)
}
