package cli

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/spirit"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// spiritVersion names the variable with the version that the stand-in prints.
const spiritVersion = "TEST_SPIRIT_VERSION"

func TestSpiritWithoutTheFixIsRefusedBeforeAnythingIsChanged(t *testing.T) {
	dbtest.On(t, mysqlOnly, func(t *testing.T, db *dbtest.DB) {
		self, err := os.Executable()
		require.NoError(t, err)
		environment := []string{"WAYBILL_DB=" + db.URL, asSpirit + "=" + db.DSN, spiritVersion + "=v0.16.0"}
		_, err = invoke(t, environment, "schema", "apply", "--spirit", self)
		require.ErrorContains(t, err, "is version v0.16.0")
		require.ErrorContains(t, err, "install Spirit 0.17.0 or later")
		require.Zero(t, db.Count(t, "information_schema.tables WHERE table_schema = DATABASE()"))
	})
}

func TestSpiritIsToldOfEachReplica(t *testing.T) {
	fixture.Installed.On(t, mysqlOnly, func(t *testing.T, db *dbtest.DB) {
		fixture.Open(t, db.URL, waybill.Options{})
		db.DropIndex(t, "waybill_deliveries", "review_at")
		self, err := os.Executable()
		require.NoError(t, err)
		environment := []string{"WAYBILL_DB=" + db.URL, asSpirit + "=" + db.DSN}
		flags := strings.Fields("--spirit-replica mysql://w@127.0.0.1:1/app --spirit-replica mysql://w@127.0.0.1:2/app --spirit-max-lag 30s")
		_, err = invoke(t, environment, append([]string{"schema", "apply"}, flags...)...)
		require.ErrorContains(t, err, "--spirit-replica needs --spirit")
		output, err := invoke(t, environment, append([]string{"schema", "apply", "--spirit", self}, flags...)...)
		require.NoError(t, err)
		require.Contains(t, output, `"--replica-dsn=w@tcp(127.0.0.1:1)/,w@tcp(127.0.0.1:2)/" "--replica-max-lag=30s"]`)
	})
}

// TestRealSpiritKeepsEveryRowOfEveryTable has each table copied while it is written to, by a role with the rights that
// the manual lists. Each write also goes to a twin of the table, in the same transaction.
func TestRealSpiritKeepsEveryRowOfEveryTable(t *testing.T) {
	program, err := exec.LookPath("spirit")
	if err != nil {
		t.Skip("spirit is not on PATH, so only its stand-in has been tested")
	}
	fixture.Installed.On(t, mysqlOnly, func(t *testing.T, db *dbtest.DB) {
		fixture.Open(t, db.URL, waybill.Options{})
		role := db.Role(t)
		manual, err := os.ReadFile("../../docs/upgrades.md")
		require.NoError(t, err)
		for line := range strings.Lines(string(manual)) {
			if strings.HasPrefix(line, "GRANT") && strings.Contains(line, "TO wb_spirit;") {
				db.Exec(t, strings.NewReplacer("app.", db.Name+".", "wb_spirit", role.Name).Replace(line))
			}
		}
		tool, err := spirit.New(t.Context(), spirit.Options{Program: program, URL: role.URL, Stdout: t.Output(), Stderr: t.Output()})
		require.NoError(t, err)

		names, err := database.QueryAll(t.Context(), db.SQL, func(name *string) []any { return []any{name} }, "SHOW TABLES")
		require.NoError(t, err)
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				table := newTwinTable(t, db, name)
				table.keepsRowsThrough(t, func() error {
					return tool.Migrate(t.Context(), fmt.Sprintf("ALTER TABLE %s ADD KEY idx_trial (%s)", name, table.key))
				})
				db.Exec(t, "ALTER TABLE "+name+" DROP KEY idx_trial")
				if name == "waybill_events" { // This one also goes through the command.
					db.DropIndex(t, name, "type_position")
					table.keepsRowsThrough(t, func() error {
						_, err := script(t, &dbtest.DB{URL: role.URL}, "apply", "--spirit", program)
						return err
					})
				}
			})
		}
	})
}

// twinTable is one of Waybill's tables, with a copy that Spirit does not touch.
type twinTable struct {
	db        *dbtest.DB
	name, key string
	columns   []twinColumn
}

type twinColumn struct {
	name, dataType   string
	nullable, unique bool
}

const twinRows = 300

func newTwinTable(t *testing.T, db *dbtest.DB, name string) twinTable {
	t.Helper()
	fields := func(c *twinColumn) []any { return []any{&c.name, &c.dataType, &c.nullable, &c.unique} }
	columns, err := database.QueryAll(t.Context(), db.SQL, fields, `
		SELECT column_name, data_type, is_nullable = 'YES', column_key IN ('PRI', 'UNI') FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position`, name)
	require.NoError(t, err)
	key := dbtest.Value[string](t, db, `SELECT GROUP_CONCAT(column_name ORDER BY seq_in_index) FROM information_schema.statistics
		WHERE table_schema = DATABASE() AND table_name = ? AND index_name = 'PRIMARY'`, name)
	db.Exec(t, "CREATE TABLE twin_"+name+" LIKE "+name)
	db.Exec(t, "INSERT INTO twin_"+name+" SELECT * FROM "+name)
	table := twinTable{db: db, name: name, key: key, columns: columns}
	for row := range twinRows {
		require.NoError(t, table.replace(row+1))
	}
	return table
}

// value returns an SQL literal. Half of those that can be empty are.
func (c twinColumn) value(row int) string {
	isText := strings.HasSuffix(c.dataType, "text")
	switch {
	case c.unique && c.dataType == "bigint":
		return fmt.Sprint(row)
	case c.unique && c.dataType == "varbinary" && row == 1:
		return "''"
	case c.unique || c.dataType == "binary":
		return fmt.Sprintf("x'ff%04x00'", row)
	case c.nullable && rand.N(4) == 0:
		return "NULL"
	case c.dataType == "bigint":
		return fmt.Sprint(rand.Int64() - 1<<62)
	case c.dataType == "tinyint":
		return fmt.Sprint(rand.N(2))
	case c.dataType == "double":
		return fmt.Sprint(rand.Float64())
	case c.dataType == "timestamp":
		return fmt.Sprintf("'2026-03-01 02:30:00.%06d'", row)
	case rand.N(2) == 0:
		return "''"
	case c.dataType == "varchar":
		return "'pending '"
	case isText:
		return fmt.Sprintf("_utf8mb4 x'%x'", "é😀\x00'\\\" ")
	}
	return []string{"x'00'", "x'0000'", "x'ff00fe5c2722'", "x'30783030'", "x'c328'", "x'20'"}[rand.N(6)]
}

// replace inserts a row, or updates all of its columns.
func (table twinTable) replace(row int) error {
	values := make([]string, len(table.columns))
	for i, c := range table.columns {
		values[i] = c.value(row)
	}
	return table.onBoth("REPLACE INTO %s VALUES (" + strings.Join(values, ", ") + ")")
}

func (table twinTable) onBoth(statement string) error {
	ctx := context.Background()
	tx, err := table.db.SQL.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, name := range []string{table.name, "twin_" + table.name} {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf(statement, name)); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (table twinTable) keepsRowsThrough(t *testing.T, migrate func() error) {
	t.Helper()
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	written := dbtest.Go(func() (writes int) {
		for pause.For(writing, 5*time.Millisecond) {
			// Spirit may kill a write that is in its way, which then reaches neither table.
			if table.replace(1+rand.N(2*twinRows)) == nil {
				writes++
			}
			if writes%10 == 0 && table.name != "waybill_meta" { // The command reads the schema's version there.
				_ = table.onBoth("DELETE FROM %s ORDER BY " + table.key + " DESC LIMIT 1")
			}
		}
		return writes
	})
	err := migrate()
	stop()
	writes := dbtest.Receive(t, written)
	require.NoError(t, err)
	require.Positive(t, writes)
	require.Equal(t, table.rowsOf(t, "twin_"+table.name), table.rowsOf(t, table.name))
	t.Logf("%s is whole after %d writes", table.name, writes)
}

func (table twinTable) rowsOf(t *testing.T, name string) []string {
	t.Helper()
	cells := make([]string, len(table.columns))
	for i, c := range table.columns {
		cells[i] = "COALESCE(HEX(CAST(`" + c.name + "` AS BINARY)), 'NULL')"
	}
	query := fmt.Sprintf("SELECT CONCAT_WS(',', %s) FROM %s ORDER BY %s", strings.Join(cells, ", "), name, table.key)
	rows, err := database.QueryAll(t.Context(), table.db.SQL, func(row *string) []any { return []any{row} }, query)
	require.NoError(t, err)
	return rows
}
