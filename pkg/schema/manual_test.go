package schema

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/schema/internal/model"
)

const manualPath = "../../docs/configuration.md"

var (
	listInManual = regexp.MustCompile(`(?s)(<!-- make generate writes this table\. -->\n).*?(\n\n|\n?$)`)
	listedRow    = regexp.MustCompile("(?m)^\\| `(ALTER TABLE .*);` \\| `(CREATE .*);` \\|")
)

func TestManualListsEveryIndex(t *testing.T) {
	mysql, err := thisRelease(database.MySQL)
	require.NoError(t, err)
	postgres, err := thisRelease(database.Postgres)
	require.NoError(t, err)
	list := []string{"| MySQL | PostgreSQL |", "|---|---|"}
	for n, table := range mysql.Tables {
		for _, i := range table.Indexes {
			twin, _ := model.Find(postgres.Tables[n].Indexes, func(other index) bool { return slices.Equal(other.Columns(), i.Columns()) })
			list = append(list, fmt.Sprintf("| `%s;` | `%s;` |",
				new(mysqlServer).addIndex(table, i, "", true).Statements[0], new(postgresServer).addIndex(table, twin, "", true).Statements[0]))
		}
	}
	manual, err := os.ReadFile(manualPath)
	require.NoError(t, err)
	require.Regexp(t, listInManual, string(manual))
	current := listInManual.ReplaceAllString(string(manual), "${1}"+strings.Join(list, "\n")+"${2}")
	if *update {
		require.NoError(t, os.WriteFile(manualPath, []byte(current), 0o600))
		return
	}
	require.Equal(t, current, string(manual), "run make generate")
}

func TestManualsStatementsLeaveNothingToPlan(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		mustEnsure(t, db, Options{})
		dropped := 0
		for name, table := range liveTables(t, db) {
			for _, i := range table.Indexes {
				db.DropIndex(t, name, strings.Join(i.Columns(), "_"))
				dropped++
			}
		}
		require.Len(t, mustPlan(t, db, Options{}).Changes, dropped)

		manual, err := os.ReadFile(manualPath)
		require.NoError(t, err)
		for _, row := range listedRow.FindAllStringSubmatch(string(manual), -1) {
			db.Exec(t, db.Pick(row[1], row[2], ""))
		}
		report := mustPlan(t, db, Options{})
		require.True(t, report.Current(), "%+v", report)
		require.Empty(t, report.Extras)
	})
}
