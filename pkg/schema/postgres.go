package schema

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
)

type postgresServer struct {
	namespace       database.Namespace
	namespaceExists bool

	// outsiders are the roles that default privileges could let in: PUBLIC and, on Supabase, anon and authenticated.
	outsiders string
}

var limitLockWait = fmt.Sprintf("SET LOCAL lock_timeout = %d", ddlLockWait.Milliseconds())

func (s *postgresServer) prepare(ctx context.Context, conn *sql.Conn) error {
	return conn.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
			concat_ws(', ', 'PUBLIC',
				(SELECT string_agg(rolname, ', ' ORDER BY rolname) FROM pg_roles WHERE rolname IN ('anon', 'authenticated')))`,
		string(s.namespace)).Scan(&s.namespaceExists, &s.outsiders)
}

// catalog reads pg_catalog, because information_schema hides the tables that the role has no right on.
func (s *postgresServer) catalog() catalog {
	return catalog{
		args: []any{string(s.namespace)},
		columns: `
			SELECT t.relname, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull
			FROM pg_class t
			JOIN pg_namespace n ON n.oid = t.relnamespace
			JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
			WHERE n.nspname = $1 AND t.relkind IN ('r', 'p') AND starts_with(t.relname, 'waybill_')
			ORDER BY t.relname, a.attnum`,
		indexes: `
			SELECT t.relname, i.relname,
				coalesce(a.attname::text, 'expression') || CASE WHEN x.indoption[k] & 1 = 1 THEN ' DESC' ELSE '' END,
				x.indisunique, coalesce(pg_get_expr(x.indpred, x.indrelid), ''), NOT x.indisvalid
			FROM pg_index x
			JOIN pg_class i ON i.oid = x.indexrelid
			JOIN pg_class t ON t.oid = x.indrelid
			JOIN pg_namespace n ON n.oid = t.relnamespace
			CROSS JOIN generate_series(0, x.indnkeyatts - 1) k
			LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = x.indkey[k]
			WHERE n.nspname = $1 AND NOT x.indisprimary AND starts_with(t.relname, 'waybill_')
			ORDER BY t.relname, i.relname, k`,
	}
}

// lockKey differs for each schema. Advisory locks are already separate for each database.
func (s *postgresServer) lockKey() int64 {
	sum := sha256.Sum256([]byte("waybill:schema:" + s.namespace))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

func (s *postgresServer) tryLock(ctx context.Context, conn *sql.Conn) (locked bool, err error) {
	err = conn.QueryRowContext(ctx, "SELECT pg_try_advisory_lock($1)", s.lockKey()).Scan(&locked)
	return locked, err
}

func (s *postgresServer) unlock(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "SELECT pg_advisory_unlock($1)", s.lockKey())
	return err
}

// createTable revokes in the transaction that creates, so there is no moment at which an outsider has a right.
func (s *postgresServer) createTable(t table) ddl {
	statements := []string{limitLockWait}
	if !s.namespaceExists {
		statements = append(statements,
			"CREATE SCHEMA IF NOT EXISTS "+s.namespace.Quoted(),
			fmt.Sprintf("REVOKE ALL ON SCHEMA %s FROM %s", s.namespace.Quoted(), s.outsiders))
	}
	own := []string{t.create, fmt.Sprintf("REVOKE ALL ON TABLE %s FROM %s", t.name, s.outsiders)}
	for _, c := range t.columns {
		if strings.Contains(c.sql, "AS IDENTITY") {
			own = append(own, fmt.Sprintf("REVOKE ALL ON SEQUENCE %s_%s_seq FROM %s", t.name, c.name, s.outsiders))
		}
	}
	for _, i := range t.indexes {
		own = append(own, i.sql)
	}
	for _, statement := range own {
		statements = append(statements, s.namespace.Qualify(statement))
	}
	return ddl{statements: statements, atomic: true}
}

func (s *postgresServer) addColumn(t table, c column) ddl {
	add := s.namespace.Qualify(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", t.name, c.sql))
	return ddl{statements: []string{limitLockWait, add}, atomic: true}
}

func (s *postgresServer) addIndex(_ table, i index) ddl {
	if i.invalid {
		return ddl{statements: []string{fmt.Sprintf("REINDEX INDEX CONCURRENTLY %s.%s", s.namespace.Quoted(), i.name)}}
	}
	return ddl{statements: []string{s.namespace.Qualify(strings.Replace(i.sql, "INDEX", "INDEX CONCURRENTLY", 1))}}
}

func (s *postgresServer) dropIndex(_ table, i index) string {
	return fmt.Sprintf("DROP INDEX CONCURRENTLY %s.%s", s.namespace.Quoted(), i.name)
}

func (s *postgresServer) restoreColumn(t table, c column) string {
	verb := "DROP"
	if c.notNull {
		verb = "SET"
	}
	return "run this, which may rewrite the table: " + s.namespace.Qualify(fmt.Sprintf(
		"ALTER TABLE %[1]s ALTER COLUMN %[2]s TYPE %[3]s, ALTER COLUMN %[2]s %[4]s NOT NULL", t.name, c.name, c.dataType, verb))
}
