package schema

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
	"github.com/waybillhq/waybill/pkg/schema/internal/mysqlddl"
)

//go:embed mysql/*.sql partitioned/*.sql
var partitionFiles embed.FS

const (
	// keyspaceID is the column by which Vitess places a row, and shardKey the one of which it makes that in the outbox.
	keyspaceID = "keyspace_id"
	shardKey   = "shard_key"

	sharedOutbox = "waybill_outbox"

	// partitionsRow has their number, in the meta table of each.
	partitionsRow = partition.CountRow

	// These stand in a template for a partition's keyspace id, and for the width of its range.
	anyKeyspaceID = "DEFAULT 0x00"
	anyWidth      = "DIV 256"
)

// textColumn matches those that would take their table's collation. MySQL shows such a column differently once it has been
// copied by way of SHOW CREATE TABLE, and Reshard then refuses its own copy.
var textColumn = regexp.MustCompile(`(?m)^ +\w+ +(long)?text\b`)

// partitionTemplate has the tables of the files under their own names, each with a keyspace id. Nobody may change it.
var partitionTemplate = sync.OnceValues(func() ([]table, error) {
	var texts []model.File
	for _, folder := range []string{"mysql", "partitioned"} {
		entries, err := partitionFiles.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			file, err := readFile(partitionFiles, folder+"/"+entry.Name())
			if err != nil {
				return nil, err
			}
			if !strings.Contains(file.Text, keyspaceID) {
				const key = "\n    PRIMARY KEY"
				file.Text = strings.Replace(file.Text, key, "\n    "+keyspaceID+" binary(1) NOT NULL "+anyKeyspaceID+","+key, 1)
			}
			file.Text = textColumn.ReplaceAllString(file.Text, "$0 CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")
			texts = append(texts, file)
		}
	}
	defined, err := mysqlddl.Read(texts, mysqlddl.Server{})
	return defined.Tables, err
})

// partitionRelease is what a binary knows of one partition. The first also has the keyspace's waybill_outbox.
type partitionRelease struct {
	*release
	number partition.Number
	of     partition.Count
}

func partitionReleases(n partition.Count) ([]partitionRelease, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	template, err := partitionTemplate()
	if err != nil {
		return nil, err
	}
	all := make([]partitionRelease, n)
	for p := range partition.Number(n) {
		wanted := &release{versions: versions{Version, fence.Level}, drainTime: fence.DrainTime, partitions: n}
		names := p.Renamer()
		values := strings.NewReplacer(anyKeyspaceID, "DEFAULT 0x"+n.KeyspaceID(p), anyWidth, fmt.Sprint("DIV ", n.Width()))
		for _, t := range template {
			if t.Name != partition.Outbox || p == partition.First {
				wanted.Tables = append(wanted.Tables, fillIn(t, names, values))
			}
		}
		all[p] = partitionRelease{wanted, p, n}
	}
	return all, nil
}

// fillIn makes a partition's table of a template. Only its SQL gets the values, since [placement] compares those.
func fillIn(t table, names, values *strings.Replacer) table {
	t.Name = names.Replace(t.Name)
	t.Create = slicex.Map(t.Create, func(statement string) string { return values.Replace(names.Replace(statement)) })
	t.Unlinked = nil
	t.Columns = slices.Clone(t.Columns)
	for n, c := range t.Columns {
		if isPlacement(t.Name, c.Name) {
			t.Columns[n].SQL = values.Replace(c.SQL)
		}
	}
	return t
}

// isPlacement reports whether a column's definition says which partition a row belongs to.
func isPlacement(tableName, columnName string) bool {
	if tableName == sharedOutbox {
		return columnName == "part"
	}
	return columnName == keyspaceID
}

// placement is that definition, as information_schema shows it.
func (p partitionRelease) placement(tableName string) string {
	if tableName == sharedOutbox {
		return fmt.Sprintf("(ascii(`%s`) DIV %d)", keyspaceID, p.of.Width())
	}
	return "0x" + strings.TrimPrefix(p.of.KeyspaceID(p.number), "00") // It ends a default at a zero byte.
}

func (p partitionRelease) metaTable() string {
	return p.number.Renamer().Replace(metaTable)
}

// plan is a planner's report, with each change of rows named for the partition.
func (p partitionRelease) plan(planner planFunc, have live, w ddlWriter) Report {
	report := planner(p.release, have, partitionWriter{w, p})
	for n, c := range report.Changes {
		if c.changesRows() {
			report.Changes[n].What = fmt.Sprintf("%s in partition %d", c.What, p.number)
			report.Changes[n].Table = p.metaTable()
		}
	}
	return report
}

// partitionWriter gives each row its keyspace id, so that the same statement serves through a vtgate and on plain MySQL.
type partitionWriter struct {
	ddlWriter
	p partitionRelease
}

func (w partitionWriter) upsert(tableName string, rows newRows, update string) string {
	id := ", 0x" + w.p.of.KeyspaceID(w.p.number)
	rows = newRows{rows.columns + ", " + keyspaceID, slicex.Map(rows.values, func(row string) string { return row + id })}
	return w.ddlWriter.upsert(w.p.number.Renamer().Replace(tableName), rows, update)
}

// PlanPartitions is [Plan] for an empty keyspace with so many partitions, and needs no database. Its changes create each
// table, and then record the version in each partition. Their statements also run on a plain MySQL server.
func PlanPartitions(partitions int) (Report, error) {
	all, err := partitionReleases(partition.Count(partitions))
	if err != nil {
		return Report{}, err
	}
	report := combine(slicex.Map(all, func(p partitionRelease) Report { return p.plan(makePlan, live{}, &mysqlServer{}) }))
	report.Dialect = string(database.MySQL)
	return report, nil
}
