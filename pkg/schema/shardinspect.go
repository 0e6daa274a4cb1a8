package schema

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
)

// A shard has hundreds or thousands of Waybill's tables, of a few dozen shapes. One query gives a fingerprint of each table,
// and only the first with each fingerprint is read.

// fingerprint is what information_schema says of a table.
type fingerprint struct {
	// shape is a hash of all but the table's name and its placement.
	shape     string
	placement sql.NullString

	hasShardKey bool
}

const fingerprintQuery = `
	SELECT name, BIT_XOR(CAST(CONV(LEFT(SHA2(part, 256), 16), 16, 10) AS UNSIGNED)), MAX(placement), MAX(is_shard_key)
	FROM (
		SELECT table_name AS name,
			JSON_ARRAY(column_name, column_type, is_nullable, extra, generation_expression,
				IF(column_name = 'keyspace_id', NULL, column_default)) AS part,
			CASE WHEN column_name = IF(table_name = 'waybill_outbox', 'part', 'keyspace_id')
				THEN COALESCE(CAST(column_default AS BINARY), CAST(generation_expression AS BINARY)) END AS placement,
			column_name = 'shard_key' AS is_shard_key
		FROM information_schema.columns WHERE table_schema = DATABASE() AND LEFT(table_name, 8) = 'waybill_'
		UNION ALL SELECT table_name,
			JSON_ARRAY(index_name, seq_in_index, column_name, expression, sub_part, collation, non_unique, index_type, is_visible),
			NULL, 0
		FROM information_schema.statistics WHERE table_schema = DATABASE() AND LEFT(table_name, 8) = 'waybill_'
		UNION ALL SELECT table_name, JSON_ARRAY(constraint_name, enforced), NULL, 0
		FROM information_schema.table_constraints WHERE table_schema = DATABASE() AND LEFT(table_name, 8) = 'waybill_'
			AND constraint_type IN ('CHECK', 'FOREIGN KEY')
	) parts GROUP BY name`

// shardState is what one shard has.
type shardState struct {
	shard
	fingerprints map[string]fingerprint
}

// keyspaceState is what all of them have.
type keyspaceState struct {
	shards []shardState

	// metaRows has each meta table's rows, from the shard that is its partition's home.
	metaRows map[string]map[string]int64
}

// inspectShards begins again if a reshard has switched meanwhile, since it may have looked for rows where they no longer are.
func (s *shardedServer) inspectShards(ctx context.Context, conn lockedConn) (keyspaceState, error) {
	shards, err := s.findShards(ctx, conn.Conn)
	if err != nil {
		return keyspaceState{}, err
	}
	state := keyspaceState{metaRows: map[string]map[string]int64{}}
	for _, on := range shards {
		err := s.aimed(ctx, conn.Conn, on.target, func() error {
			fingerprints, err := readFingerprints(ctx, conn)
			if err != nil {
				return err
			}
			var metas []string
			for _, p := range s.partitions {
				if _, exists := fingerprints[p.metaTable()]; exists && homeOf(p.number, shards) == on {
					metas = append(metas, p.metaTable())
				}
			}
			state.shards = append(state.shards, shardState{on, fingerprints})
			if err := state.readMetaRows(ctx, conn, metas); err != nil {
				return err
			}
			return s.readShapes(ctx, conn, fingerprints)
		})
		if err != nil {
			return state, fmt.Errorf("shard %s: %w", on.name, err)
		}
	}
	after, err := s.findShards(ctx, conn.Conn)
	if err == nil && !slices.Equal(shards, after) {
		return s.inspectShards(ctx, conn)
	}
	return state, err
}

func readFingerprints(ctx context.Context, conn lockedConn) (map[string]fingerprint, error) {
	all := map[string]fingerprint{}
	return all, database.EachRow(ctx, conn, fingerprintQuery, nil, func(rows *sql.Rows) error {
		var name string
		var f fingerprint
		err := rows.Scan(&name, &f.shape, &f.placement, &f.hasShardKey)
		all[name] = f
		return err
	})
}

func (k keyspaceState) readMetaRows(ctx context.Context, conn lockedConn, metas []string) error {
	const atOnce = 32
	for some := range slices.Chunk(metas, atOnce) {
		var selects []string
		for _, meta := range some {
			k.metaRows[meta] = map[string]int64{}
			selects = append(selects, fmt.Sprintf("SELECT '%s', name, value FROM %[1]s WHERE name IN ('%s', '%s', '%s', '%s')",
				meta, fence.VersionRow, fence.OldestRow, fence.RaisedRow, partitionsRow))
		}
		err := database.EachRow(ctx, conn, strings.Join(selects, " UNION ALL "), nil, func(rows *sql.Rows) error {
			var meta string
			var row metaRow
			if err := rows.Scan(&meta, &row.name, &row.value); err != nil {
				return err
			}
			k.metaRows[meta][row.name] = row.value
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// shapeKey is the same for the same table of any partition, as long as they have one shape.
func shapeKey(want table, f fingerprint) string {
	return want.Place.String() + " " + f.shape
}

// readShapes reads each wanted table whose shape is new.
func (s *shardedServer) readShapes(ctx context.Context, conn lockedConn, fingerprints map[string]fingerprint) error {
	for _, p := range s.partitions {
		for _, want := range p.Tables {
			if f, exists := fingerprints[want.Name]; exists {
				if _, err := s.shapes.get(shapeKey(want, f), func() (table, error) { return s.readShape(ctx, conn, want) }); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *shardedServer) readShape(ctx context.Context, conn lockedConn, want table) (table, error) {
	t, err := s.showTable(ctx, conn, want.Name, mysqlddl.Server{})
	if err != nil {
		return table{}, fmt.Errorf("table %s: %w", want.Name, err)
	}
	t = restoreUnshown(t, want, nil)
	for n, c := range t.Columns {
		if same, _ := want.Column(c.Name); isPlacement(want.Name, c.Name) { // checkLayout compares it.
			t.Columns[n].Default, t.Columns[n].Generated = same.Default, same.Generated
		}
	}
	have, wanted := live{tables: map[string]table{want.Name: t}}, &release{}
	wanted.Tables = []table{want}
	err = have.resolveDoubts(wanted, &mysqlSpeller{ctx: ctx, conn: conn.Conn, known: &s.spelled}, false)
	return have.tables[want.Name], err
}

// checkLayout refuses a keyspace whose tables are not for this number of partitions. To add the rest would split its rows.
func (s *shardedServer) checkLayout(state keyspaceState) error {
	for _, on := range state.shards {
		outbox, hasOutbox := on.fingerprints[sharedOutbox]
		if _, hasMeta := on.fingerprints[metaTable]; hasMeta || (hasOutbox && !outbox.hasShardKey) {
			return fmt.Errorf("the keyspace %s has the tables of a Waybill without partitions; move that into another "+
				"keyspace as docs/sharding.md says, or drop its tables if it was never used", s.keyspace)
		}
	}
	for _, p := range s.partitions {
		if recorded := state.metaRows[p.metaTable()][partitionsRow]; recorded != 0 && recorded != int64(p.of) {
			return fmt.Errorf("the keyspace %s has %d partitions, and their number can never change; "+
				"set schema.partitions to %[2]d, not %d", s.keyspace, recorded, p.of)
		}
	}
	for _, on := range state.shards {
		for _, p := range s.partitions {
			for _, want := range p.Tables {
				if found := on.fingerprints[want.Name].placement; found.Valid && !strings.EqualFold(found.String, p.placement(want.Name)) {
					return fmt.Errorf("on shard %s, table %s places its rows by %q, and with %d partitions that must be %q; "+
						"set schema.partitions to the number that it was created for, or drop Waybill's tables if they were never used",
						on.name, want.Name, found.String, p.of, p.placement(want.Name))
				}
			}
		}
	}
	return nil
}
