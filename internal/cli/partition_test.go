package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestSchemaPartitionSortsMySQLAndCanBeUndone(t *testing.T) {
	dbtest.SkipOnVitess(t, "MySQL's own server")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("job")
		partition := func(flags ...string) (string, error) {
			return invoke(t, []string{"WAYBILL_DB=" + f.DB.URL}, append([]string{"schema", "partition"}, flags...)...)
		}
		output, err := partition("--partitions=1", "--dry-run")
		if f.DB.Dialect != database.MySQL {
			require.ErrorContains(t, err, "only a MySQL database")
			return
		}
		require.NoError(t, err)
		require.Equal(t, "Nothing stands in the way.", output)
		for want, flags := range map[string][]string{
			"say how many": nil, "power of two": {"--partitions=3"}, "no other flag": {"--undo", "--dry-run"}, "nothing to undo": {"--undo"},
		} {
			_, err = partition(flags...)
			require.ErrorContains(t, err, want)
		}

		output, err = partition("--partitions=1")
		require.NoError(t, err)
		require.Contains(t, output, "events 1 rows; in the partitions [1]")
		require.Contains(t, output, "the partitions are ready")
		_, err = partition("--undo")
		require.NoError(t, err)
		require.Len(t, fixture.New(t, f.DB, f.DB.URL, waybill.Options{}).Take(2), 1)
	})
}
