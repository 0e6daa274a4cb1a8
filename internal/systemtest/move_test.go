//go:build unix

package systemtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/fence"
	"github.com/waybillhq/waybill/internal/move"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/internal/testkit/vitess"
	"github.com/waybillhq/waybill/pkg/schema"
)

// sortRelease restores a release's database, and sorts it into two partitions once it has been upgraded and fenced.
func sortRelease(t *testing.T, db *dbtest.DB, version int) {
	restore(t, db, releasedFolder(version))
	opened, err := database.Open(t.Context(), db.URL, database.SchemaConnections)
	require.NoError(t, err)
	defer opened.Close()
	options := move.Options{Partitions: 2}
	if version < fence.Level {
		_, err = move.Run(t.Context(), opened, options)
		require.ErrorContains(t, err, "the schema is not current")
		fixture.Open(t, db.URL, waybill.Options{})
		_, err = move.Run(t.Context(), opened, options)
		require.ErrorContains(t, err, fence.Command)
		raiseFence(t, db.SQL)
	}
	_, err = move.Run(t.Context(), opened, options)
	require.NoError(t, err)
}

func TestFirstReleaseSortsIntoPartitionsOnceItIsFenced(t *testing.T) {
	dbtest.SkipOnVitess(t, "MySQL's own server")
	t.Parallel()
	db := dbtest.New(t, database.MySQL)
	sortRelease(t, db, 1)
	require.Equal(t, db.Count(t, "waybill_events"), db.Count(t, "waybill_p0_events")+db.Count(t, "waybill_p1_events"))
	require.Zero(t, db.Count(t, "waybill_p1_meta WHERE name = '"+fence.CompressionRow+"'"), "it was never turned on")
}

// The keyspace has one shard, whose own database is sorted, so that nothing needs to be moved.
func TestEachReleaseOpensWholeInPartitions(t *testing.T) {
	if !dbtest.BehindVitess() {
		t.Skip("make test-vitess runs it")
	}
	var keyspaces []vitess.Keyspace
	for version := 1; version <= schema.Version; version++ {
		keyspaces = append(keyspaces, vitess.Keyspace{Name: fmt.Sprint("release", version), Shards: vitess.OneShard})
	}
	combo, err := vitess.StartComboWith(t.Context(), keyspaces...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, combo.Remove()) })
	var vschema strings.Builder
	require.NoError(t, schema.PrintVSchema(&vschema, schema.VSchemaOptions{Partitions: 2}))
	for i, keyspace := range keyspaces {
		t.Run(keyspace.Name, func(t *testing.T) {
			db := connect(t, combo.Shards(keyspace.Name)[0].URL())
			sortRelease(t, db, i+1)
			db.Exec(t, "DROP TABLE "+dbtest.Value[string](t, db, `SELECT group_concat(table_name) FROM information_schema.tables
				WHERE table_schema = DATABASE() AND table_name NOT REGEXP '^waybill_p[0-9]'`))
			require.NoError(t, combo.ApplyVSchema(t.Context(), keyspace.Name, vschema.String()))
			options := waybill.Options{Schema: schema.Options{Partitions: 2}, Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}}
			checkPopulated(t, fixture.New(t, db, combo.URL(keyspace.Name), options), i+1)
		})
	}
}
