package doctor

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/schema"
)

func TestDatabaseOfTheFirstReleaseGetsEveryCheckOnceItIsUpgraded(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		script, err := os.ReadFile("../../pkg/schema/testdata/released/1/" + string(db.Dialect) + ".sql")
		require.NoError(t, err)
		db.Script(t, string(script))

		onTables := []string{"ids", "log", "writes", "secrets", "consumers", "queues", "reaper"}
		before := examine(t, db.URL, schema.Options{})
		require.Contains(t, before.of("schema")[0].Detail, "the database lacks")
		before.is(t, "rights", OK)
		before.is(t, "tracking", OK)
		for _, check := range onTables {
			before.is(t, check, Skipped, "an earlier release")
		}

		install(t, db, "")
		after := examine(t, db.URL, verified)
		for _, check := range onTables {
			after.is(t, check, OK)
		}
	})
}
