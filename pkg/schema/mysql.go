package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

type mysqlServer struct{}

// mysqlLockName hashes the database's name, because lock names are server-wide and at most 64 characters long.
const mysqlLockName = `CONCAT('waybill:schema:', LEFT(SHA2(DATABASE(), 256), 32))`

func (mysqlServer) prepare(ctx context.Context, conn *sql.Conn) error {
	var name sql.NullString
	if err := conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&name); err != nil {
		return err
	}
	if !name.Valid {
		return errors.New("the connection has no default database; end its DSN with /DATABASE")
	}
	return nil
}

func (mysqlServer) catalog() catalog {
	return catalog{
		// Servers before 8.0.19 show a display width.
		columns: `
			SELECT table_name, column_name, REPLACE(column_type, 'bigint(20)', 'bigint'), is_nullable = 'NO'
			FROM information_schema.columns
			WHERE table_schema = DATABASE() AND LEFT(table_name, 8) = 'waybill_'
			ORDER BY table_name, ordinal_position`,
		// A prefix or a descending column is made part of the name, so that it does not pass for the plain column.
		indexes: `
			SELECT table_name, index_name,
				CONCAT(COALESCE(column_name, 'expression'), IF(sub_part IS NULL, '', ' prefix'), IF(collation = 'D', ' DESC', '')),
				non_unique = 0, '', false
			FROM information_schema.statistics
			WHERE table_schema = DATABASE() AND LEFT(table_name, 8) = 'waybill_' AND index_name <> 'PRIMARY'
			ORDER BY table_name, index_name, seq_in_index`,
		end: "COMMIT", // A borrowed connection may have autocommit off.
	}
}

func (mysqlServer) tryLock(ctx context.Context, conn *sql.Conn) (bool, error) {
	var locked sql.NullBool
	if err := conn.QueryRowContext(ctx, "SELECT GET_LOCK("+mysqlLockName+", 0)").Scan(&locked); err != nil || !locked.Bool {
		return false, err
	}
	_, err := conn.ExecContext(ctx, fmt.Sprintf("SET @waybill_wait = @@lock_wait_timeout, SESSION lock_wait_timeout = %.0f", ddlLockWait.Seconds()))
	return err == nil, err
}

func (mysqlServer) unlock(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "SET SESSION lock_wait_timeout = @waybill_wait, @waybill_wait = NULL")
	if err == nil {
		_, err = conn.ExecContext(ctx, "DO RELEASE_LOCK("+mysqlLockName+")")
	}
	return err
}

func (mysqlServer) createTable(t table) ddl {
	return ddl{statements: []string{t.create}}
}

// addColumn and addIndex state their algorithm, so that the server refuses the change rather than copy the table.
func (mysqlServer) addColumn(t table, c column) ddl {
	return ddl{statements: []string{fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s, ALGORITHM=INSTANT", t.name, c.sql)}}
}

func (mysqlServer) addIndex(t table, i index) ddl {
	return ddl{statements: []string{fmt.Sprintf("ALTER TABLE %s ADD %s, ALGORITHM=INPLACE, LOCK=NONE", t.name, i.sql)}}
}

func (mysqlServer) dropIndex(t table, i index) string {
	return fmt.Sprintf("ALTER TABLE %s DROP KEY %s, ALGORITHM=INPLACE, LOCK=NONE", t.name, i.name)
}

func (mysqlServer) restoreColumn(t table, c column) string {
	return fmt.Sprintf("run this, which may copy the table: ALTER TABLE %s MODIFY COLUMN %s", t.name, c.sql)
}
