package systemtest_test

import (
	"context"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
)

func TestOpenEnsuresTheApplicationsTablesAndRunBuildsTheirLargeIndexes(t *testing.T) {
	if dbtest.BehindVitess() {
		t.Skip("vtcombo runs no migration, so TestOnAVitessCluster does this")
	}
	dbtest.Each(t, ensuresOwnTables)
}

func ensuresOwnTables(t *testing.T, db *dbtest.DB) {
	options := func(sql string) waybill.SchemaOptions {
		return waybill.SchemaOptions{Tables: fstest.MapFS{"schema/" + string(db.Dialect) + "/a.sql": {Data: []byte(sql)}}, LargeTable: 1}
	}
	const users = "CREATE TABLE users (id int PRIMARY KEY, age int);"
	fixture.New(t, db, db.URL, waybill.Options{Schema: options(users)}).Add("a job")
	db.Exec(t, "INSERT INTO users VALUES (1, 1), (2, 2)")

	newer := options(users + "CREATE INDEX users_age ON users (age);")
	client := fixture.Open(t, db.URL, waybill.Options{Schema: newer})
	isCurrent := func() bool {
		report, err := schema.Plan(t.Context(), db.SQL, newer)
		require.NoError(t, err)
		return report.Current()
	}
	require.False(t, isCurrent(), "Open does not wait for a large index")

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ran := dbtest.Go(func() error { return client.Run(ctx) })
	dbtest.Eventually(t, "the index is built", isCurrent)
	stop()
	require.NoError(t, dbtest.Receive(t, ran))
}
