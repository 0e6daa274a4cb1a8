package schema

import (
	"context"
	"database/sql"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
)

// catalog holds the queries with which a dialect describes Waybill's tables.
type catalog struct {
	// columns gives table, column, type, NOT NULL and whether the role has no right on the table, in the order of the columns.
	columns string

	// keys gives table, name and column of each primary key, in the order of its columns.
	keys string

	// indexes gives table, index, column, unique, condition, invalid and building, in the order of each index's columns.
	indexes string

	args []any

	// identity gives one text that tells the database from any other.
	identity string

	// end, if it is set, ends a transaction that those queries may have begun.
	end string

	// preamble, if it is set, begins a script for a person to run.
	preamble string
}

// inspect reads the live tables by name. It takes no lock, so another process may be creating them meanwhile.
func inspect(ctx context.Context, conn *sql.Conn, c catalog) (map[string]table, error) {
	tables := map[string]table{}
	err := database.EachRow(ctx, conn, c.columns, c.args, func(rows *sql.Rows) error {
		var name string
		var col column
		var denied bool
		if err := rows.Scan(&name, &col.name, &col.dataType, &col.notNull, &denied); err != nil {
			return err
		}
		col.dataType = strings.ToLower(col.dataType)
		tables[name] = table{name: name, denied: denied, columns: append(tables[name].columns, col)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = database.EachRow(ctx, conn, c.keys, c.args, func(rows *sql.Rows) error {
		var name, key, col string
		err := rows.Scan(&name, &key, &col)
		if t, ok := tables[name]; ok {
			t.key = index{name: key, columns: append(t.key.columns, col)}
			tables[name] = t
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	err = database.EachRow(ctx, conn, c.indexes, c.args, func(rows *sql.Rows) error {
		var name, col string
		var idx index
		if err := rows.Scan(&name, &idx.name, &col, &idx.unique, &idx.where, &idx.invalid, &idx.building); err != nil {
			return err
		}
		t, ok := tables[name]
		if !ok {
			return nil // Created since its columns were looked for.
		}
		if len(t.indexes) == 0 || t.indexes[len(t.indexes)-1].name != idx.name {
			idx.where = normaliseCondition(idx.where)
			t.indexes = append(t.indexes, idx)
		}
		last := &t.indexes[len(t.indexes)-1]
		last.columns = append(last.columns, col)
		tables[name] = t
		return nil
	})
	return tables, err
}
