package schema

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
)

// sqliteServer has no advisory lock. Its write transaction is one, and also makes all changes at once.
type sqliteServer struct{}

func (sqliteServer) prepare(context.Context, *sql.Conn) error {
	return nil
}

func (sqliteServer) catalog() catalog {
	return catalog{
		columns: `
			SELECT t.name, c.name, c.type, c."notnull"
			FROM sqlite_schema t, pragma_table_info(t.name) c
			WHERE t.type = 'table' AND t.name GLOB 'waybill_*'
			ORDER BY t.name, c.cid`,
		indexes: `
			SELECT s.tbl_name, s.name, coalesce(c.name, 'expression') || iif(c."desc", ' DESC', ''), l."unique",
				iif(l.partial, substr(s.sql, instr(upper(s.sql), 'WHERE') + 5), ''), false
			FROM sqlite_schema s, pragma_index_list(s.tbl_name) l, pragma_index_xinfo(s.name) c
			WHERE s.type = 'index' AND s.tbl_name GLOB 'waybill_*' AND l.name = s.name AND l.origin <> 'pk' AND c.key
			ORDER BY s.tbl_name, s.name, c.seqno`,
	}
}

func (sqliteServer) tryLock(ctx context.Context, conn *sql.Conn) (bool, error) {
	_, err := conn.ExecContext(ctx, "BEGIN IMMEDIATE")
	if database.Classify(err) == database.Contended {
		return false, nil
	}
	return err == nil, err
}

func (sqliteServer) unlock(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "COMMIT")
	return err
}

func (sqliteServer) createTable(t table) ddl {
	statements := []string{t.create}
	for _, i := range t.indexes {
		statements = append(statements, i.sql)
	}
	return ddl{statements: statements}
}

func (sqliteServer) addColumn(t table, c column) ddl {
	return ddl{statements: []string{fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", t.name, c.sql)}}
}

func (sqliteServer) addIndex(_ table, i index) ddl {
	return ddl{statements: []string{i.sql}}
}

func (sqliteServer) dropIndex(_ table, i index) string {
	return "DROP INDEX " + i.name
}

func (sqliteServer) restoreColumn(t table, c column) string {
	return fmt.Sprintf("copy %s into a new table that defines it as: %s", t.name, c.sql)
}
