package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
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

// fingerprintQuery takes a condition on table_name.
const fingerprintQuery = `
	SELECT name, BIT_XOR(CAST(CONV(LEFT(SHA2(part, 256), 16), 16, 10) AS UNSIGNED)), MAX(placement), MAX(is_shard_key)
	FROM (
		SELECT table_name AS name,
			JSON_ARRAY(column_name, column_type, is_nullable, extra, generation_expression,
				IF(column_name = 'keyspace_id', NULL, column_default)) AS part,
			CASE WHEN column_name = IF(table_name = 'waybill_outbox', 'part', 'keyspace_id')
				THEN COALESCE(CAST(column_default AS BINARY), CAST(generation_expression AS BINARY)) END AS placement,
			column_name = 'shard_key' AS is_shard_key
		FROM information_schema.columns WHERE table_schema = DATABASE() AND %[1]s
		UNION ALL SELECT table_name,
			JSON_ARRAY(index_name, seq_in_index, column_name, expression, sub_part, collation,
				non_unique, index_type, is_visible),
			NULL, 0
		FROM information_schema.statistics WHERE table_schema = DATABASE() AND %[1]s
		UNION ALL SELECT table_name, JSON_ARRAY(constraint_name, enforced), NULL, 0
		FROM information_schema.table_constraints WHERE table_schema = DATABASE() AND %[1]s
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

// errChanged is something that changed while it was being read.
var errChanged = errors.New("it has changed")

func (s *shardedServer) inspectShards(ctx context.Context, conn lockedConn) (keyspaceState, error) {
	for {
		if state, err := s.inspectOnce(ctx, conn); !errors.Is(err, errChanged) {
			return state, err
		}
	}
}

func (s *shardedServer) inspectOnce(ctx context.Context, conn lockedConn) (keyspaceState, error) {
	shards, err := s.findShards(ctx, conn.Conn)
	if err != nil {
		return keyspaceState{}, err
	}
	state := keyspaceState{metaRows: map[string]map[string]int64{}}
	for _, on := range shards {
		atHome := slicex.Filter(s.partitions, func(p partitionRelease) bool { return homeOf(p.number, shards) == on })
		err := s.aimed(ctx, conn.Conn, on.target, func() error {
			fingerprints, err := readFingerprints(ctx, conn, "LEFT(table_name, 8) = 'waybill_'")
			if err != nil {
				return err
			}
			state.shards = append(state.shards, shardState{on, fingerprints})
			exists := func(name string) bool { return fingerprints[name].shape != "" }
			metas := slicex.Filter(slicex.Map(atHome, partitionRelease.metaTable), exists)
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
	if err == nil && !slices.Equal(shards, after) { // After a reshard's switch, rows were looked for in the wrong place.
		err = errChanged
	}
	return state, err
}

func readFingerprints(ctx context.Context, conn lockedConn, condition string) (map[string]fingerprint, error) {
	all := map[string]fingerprint{}
	return all, database.EachRow(ctx, conn, fmt.Sprintf(fingerprintQuery, condition), nil, func(rows *sql.Rows) error {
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

// readShapes reads one table of each shape that is new. It then takes their fingerprints again: if another process has just
// altered one, those that it has yet to alter would seem to be current.
func (s *shardedServer) readShapes(ctx context.Context, conn lockedConn, fingerprints map[string]fingerprint) (err error) {
	shapes := maps.Clone(s.shapes)
	var read []string
	for _, p := range s.partitions {
		for _, want := range p.Tables {
			f, exists := fingerprints[want.Name]
			if _, known := shapes[shapeKey(want, f)]; known || !exists {
				continue
			}
			if shapes[shapeKey(want, f)], err = s.readShape(ctx, conn, want); err != nil {
				return err
			}
			read = append(read, want.Name)
		}
	}
	if len(read) == 0 {
		return nil
	}
	again, err := readFingerprints(ctx, conn, "table_name IN ('"+strings.Join(read, "', '")+"')")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(read, func(name string) bool { return again[name] != fingerprints[name] }) {
		return errChanged
	}
	s.shapes = shapes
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
	for _, p := range s.partitions {
		if err := s.checkPlacements(p, state); err != nil {
			return err
		}
	}
	return nil
}

func (s *shardedServer) checkPlacements(p partitionRelease, state keyspaceState) error {
	for _, on := range state.shards {
		wrong, found := model.Find(p.Tables, func(t table) bool {
			have := on.fingerprints[t.Name].placement
			return have.Valid && !strings.EqualFold(have.String, p.placement(t.Name))
		})
		if !found {
			continue
		}
		c, _ := model.Find(wrong.Columns, func(c column) bool { return isPlacement(wrong.Name, c.Name) })
		remedy := "set schema.partitions to the number that it was created for, or drop Waybill's tables if they were never used"
		if state.metaRows[p.metaTable()][partitionsRow] != 0 { // The number is right, so somebody has altered it.
			remedy = "after " + use(on.target) + ", " + toRun(s.alter(wrong.Name, "MODIFY COLUMN "+oneLine(c.SQL))) +
				model.If(c.Name == keyspaceID, "; then give that value to each row that has another")
		}
		return fmt.Errorf("on shard %s, %s is not as %d partitions need it; %s", on.name, describeColumn(wrong, c), p.of, remedy)
	}
	return nil
}
