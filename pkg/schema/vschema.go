package schema

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

const (
	// ownVindex is the name of the binary vindex, under which a column's value is the row's keyspace id.
	ownVindex     = "waybill_keyspace_id"
	binaryVindex  = "binary"
	defaultVindex = "xxhash"
)

// VSchemaOptions are the settings of [PrintVSchema].
type VSchemaOptions struct {
	// Partitions is as in [Options].
	Partitions int

	// Existing is the keyspace's VSchema, as vtctldclient GetVSchema prints it. Everything else in it is kept.
	Existing []byte

	// Vindex is the application's primary vindex, which places the rows of waybill_outbox by their shard_key. It is the name
	// of one in Existing, or else a type. The default is the one that waybill_outbox has there, or else xxhash.
	Vindex string
}

// vschema has the parts of a VSchema that Waybill reads.
type vschema struct {
	Sharded  bool                       `json:"sharded"`
	Vindexes map[string]json.RawMessage `json:"vindexes"`
	Tables   map[string]json.RawMessage `json:"tables"`
}

type vindex struct {
	Type string `json:"type"`
}

type vschemaTable struct {
	ColumnVindexes []columnVindex `json:"column_vindexes"`

	// Pinned is the keyspace id of all its rows, by which a session that is not aimed reaches only their shard.
	Pinned string `json:"pinned,omitempty"`
}

type columnVindex struct {
	Column string `json:"column"`
	Name   string `json:"name"`
}

// PrintVSchema writes the VSchema of a sharded keyspace, for vtctldclient ApplyVSchema. That replaces the whole, so give it
// the existing one if the keyspace has any other table. Waybill never applies a VSchema, and does not start with a wrong one.
func PrintVSchema(w io.Writer, options VSchemaOptions) error {
	partitions, err := partitionReleases(partition.Count(options.Partitions))
	if err != nil {
		return err
	}
	whole := map[string]json.RawMessage{}
	v := vschema{Vindexes: map[string]json.RawMessage{}, Tables: map[string]json.RawMessage{}}
	if options.Existing != nil {
		err := cmp.Or(json.Unmarshal(options.Existing, &whole), json.Unmarshal(options.Existing, &v))
		if err != nil || whole == nil || v.Vindexes == nil || v.Tables == nil {
			return errors.New("the existing VSchema is not JSON as vtctldclient GetVSchema prints it")
		}
	}
	if !v.Sharded && len(v.Tables) > 0 {
		return errors.New("the existing VSchema has tables and is not sharded; give those their vindexes first")
	}
	primary, err := v.choosePrimary(options.Vindex)
	if err != nil {
		return err
	}
	if _, defined := v.Vindexes[primary]; !defined {
		v.Vindexes[primary] = toJSON(vindex{primary})
	}
	v.Vindexes[ownVindex] = toJSON(vindex{binaryVindex})
	byKeyspaceID := columnVindex{keyspaceID, ownVindex}
	for _, p := range partitions {
		pinned := vschemaTable{[]columnVindex{byKeyspaceID}, partition.Count(options.Partitions).KeyspaceID(p.number)}
		for _, t := range p.Tables {
			v.Tables[t.Name] = toJSON(pinned)
		}
	}
	v.Tables[sharedOutbox] = toJSON(vschemaTable{ColumnVindexes: []columnVindex{{shardKey, primary}, byKeyspaceID}})
	whole["sharded"], whole["vindexes"], whole["tables"] = toJSON(true), toJSON(v.Vindexes), toJSON(v.Tables)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(whole)
}

// choosePrimary does not guess between an application's vindexes, since a wrong one puts events on other shards than its rows.
func (v vschema) choosePrimary(given string) (string, error) {
	var outbox vschemaTable
	_ = json.Unmarshal(v.Tables[sharedOutbox], &outbox) // It may not be there.
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(v.Vindexes)), func(name string) bool { return name == ownVindex })
	switch {
	case given != "":
		return given, nil
	case len(outbox.ColumnVindexes) > 0 && slices.Contains(others, outbox.ColumnVindexes[0].Name):
		return outbox.ColumnVindexes[0].Name, nil
	case len(others) == 0:
		return defaultVindex, nil
	}
	var only vindex
	if len(others) == 1 && json.Unmarshal(v.Vindexes[others[0]], &only) == nil && only.Type == defaultVindex {
		return others[0], nil
	}
	quoted := slicex.Map(others, func(name string) string { return fmt.Sprintf("%q", name) })
	return "", fmt.Errorf("name the vindex that places the application's rows; the existing VSchema has %s",
		terminal.FirstFew(quoted, 8))
}

func toJSON[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value) // These types hold only text and valid JSON.
	return text
}

func tableNames(partitions []partitionRelease) (names []string) {
	for _, p := range partitions {
		for _, t := range p.Tables {
			names = append(names, t.Name)
		}
	}
	return names
}

// checkVSchema returns what is wrong with it, and never nil. Waybill's aimed sessions would work with any, but a reshard
// would then leave rows behind, or send them where nobody looks. The vtgate answers these queries without a tablet.
func (s *shardedServer) checkVSchema(ctx context.Context, conn *sql.Conn) ([]Drift, error) {
	problem, err := s.findVSchemaProblem(ctx, conn)
	if problem == "" || err != nil {
		return []Drift{}, err
	}
	return []Drift{{
		Problem: "the VSchema of the keyspace " + s.keyspace + " " + problem,
		Remedy: fmt.Sprintf("run: vtctldclient GetVSchema %[1]s > old.json && "+
			"waybill schema print --dialect mysql --schema-partitions %[2]d --vschema --merge old.json > new.json && "+
			"vtctldclient ApplyVSchema --vschema-file new.json %[1]s", s.keyspace, s.count()),
		Fatal: true, Harmful: true,
	}}, nil
}

func (s *shardedServer) findVSchemaProblem(ctx context.Context, conn *sql.Conn) (string, error) {
	keyspaces, err := queryByName(ctx, conn, "SHOW VSCHEMA KEYSPACES")
	switch own, _ := model.Find(keyspaces, func(row map[string]string) bool { return row["keyspace"] == s.keyspace }); {
	case err != nil:
		return "", err
	case own["comment"] != "":
		return fmt.Sprintf("has an error, %q", own["comment"]), nil
	case own["sharded"] != "true":
		return "is not sharded", nil
	}
	listed, err := texts(ctx, conn, "SHOW VSCHEMA TABLES")
	if err != nil {
		return "", err
	}
	slices.Sort(listed)
	missing := slicex.Filter(tableNames(s.partitions), func(name string) bool {
		_, found := slices.BinarySearch(listed, name)
		return !found
	})
	if len(missing) > 0 {
		return "lacks " + terminal.FirstFew(missing, 3), nil
	}
	var wrong []string
	for _, name := range tablesToAskAbout(s.partitions, s.isThorough) {
		vindexes, err := queryByName(ctx, conn, "SHOW VSCHEMA VINDEXES ON "+name)
		switch {
		case isUnlisted(err):
			missing = append(missing, name)
		case err != nil:
			return "", err
		case !placesRows(name, vindexes):
			wrong = append(wrong, name)
		}
	}
	switch {
	case len(missing) > 0:
		return "lacks " + terminal.FirstFew(missing, 3), nil
	case len(wrong) > 0:
		return "has the wrong vindexes for " + terminal.FirstFew(wrong, 3), nil
	}
	return s.findUnpinned(ctx, conn)
}

// partitionsToAskAbout is how many partitions' worth of tables a start asks about. The vtgate copies its whole VSchema for each
// question, so to ask about all 256 would cost it a minute.
const partitionsToAskAbout = 16

// tablesToAskAbout leaves some out only beyond that, and still has some of each partition and of each kind.
func tablesToAskAbout(partitions []partitionRelease, all bool) (names []string) {
	every := max(1, len(partitions)/partitionsToAskAbout)
	for _, p := range partitions {
		for n, t := range p.Tables {
			if all || t.Name == sharedOutbox || (int(p.number)+n)%every == 0 {
				names = append(names, t.Name)
			}
		}
	}
	return names
}

// findUnpinned looks at one table of each partition. Only a plan shows whether a table is pinned.
func (s *shardedServer) findUnpinned(ctx context.Context, conn *sql.Conn) (string, error) {
	for _, p := range s.partitions {
		name := p.number.Prefix() + "deliveries"
		plan, err := texts(ctx, conn, "VEXPLAIN PLAN SELECT 1 FROM "+name)
		if err != nil {
			return "", err
		}
		if !strings.Contains(strings.Join(plan, ""), `"EqualUnique"`) {
			return "does not pin " + name + " to its keyspace id", nil
		}
	}
	return "", nil
}

// isUnlisted is true for a table that the vtgate lists only because it has seen it on the tablets.
func isUnlisted(err error) bool {
	return err != nil && strings.Contains(err.Error(), "VT05005")
}

// placesRows takes the rows of SHOW VSCHEMA VINDEXES ON a table, of which the first is its primary vindex.
func placesRows(tableName string, vindexes []map[string]string) bool {
	if tableName == sharedOutbox {
		if len(vindexes) == 0 || vindexes[0]["columns"] != shardKey {
			return false
		}
		vindexes = vindexes[1:]
	}
	return len(vindexes) == 1 && vindexes[0]["columns"] == keyspaceID && vindexes[0]["type"] == binaryVindex
}
