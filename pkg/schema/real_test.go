package schema

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// TestRealSchemas takes a folder with PROJECT/DIALECT/*.sql, and needs the servers' clients and dump programs on PATH.
func TestRealSchemas(t *testing.T) {
	root := os.Getenv("WAYBILL_TEST_SCHEMAS")
	if root == "" {
		t.Skip("WAYBILL_TEST_SCHEMAS is not set")
	}
	folders, err := filepath.Glob(filepath.Join(root, "*", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, path := range folders {
		project, dialect := filepath.Dir(path), database.Dialect(filepath.Base(path))
		t.Run(filepath.Base(project), func(t *testing.T) {
			dbtest.On(t, []database.Dialect{dialect}, func(t *testing.T, direct *dbtest.DB) {
				options := Options{Tables: os.DirFS(project), Logger: new(dbtest.Log).Logger()}
				runClient(t, direct, concatenate(t, options.Tables, dialect))
				requireExact(t, direct, options)

				applied := dbtest.New(t, dialect)
				mustApply(t, applied, options)
				requireExact(t, applied, options)
				requireSame(t, catalog(t, direct), catalog(t, applied))

				t.Logf("took away %d things", takeAway(t, applied))
				runClient(t, applied, scriptOf(t, mustPlan(t, applied, options)))
				requireExact(t, applied, options)
				requireSame(t, withoutChosenNames(catalog(t, direct)), withoutChosenNames(catalog(t, applied)))

				dumped, restored := own(direct, dump(t, direct)), dbtest.New(t, dialect)
				requireExact(t, direct, dumped)
				mustApply(t, restored, dumped)
				requireExact(t, restored, dumped)
				requireExact(t, restored, options)
			})
		})
	}
}

func concatenate(t *testing.T, tables fs.FS, dialect database.Dialect) (script string) {
	t.Helper()
	paths, err := fs.Glob(tables, string(dialect)+"/*.sql")
	require.NoError(t, err)
	for _, path := range paths {
		text, err := fs.ReadFile(tables, path)
		require.NoError(t, err)
		script += strings.TrimPrefix(string(text), "\uFEFF") + "\n"
	}
	return script
}

func runClient(t *testing.T, db *dbtest.DB, script string) {
	t.Helper()
	runProgram(t, db, script, db.Pick("mysql", "psql --no-psqlrc --quiet --set=ON_ERROR_STOP=1", "sqlite3 -bail"))
}

func dump(t *testing.T, db *dbtest.DB) string {
	t.Helper()
	return runProgram(t, db, ".schema\n", db.Pick("mysqldump --no-data --routines --events", "pg_dump --schema-only", "sqlite3"))
}

func runProgram(t *testing.T, db *dbtest.DB, input, command string) string {
	t.Helper()
	words := strings.Fields(command)
	switch db.Dialect {
	case database.MySQL:
		u := db.ParsedURL(t)
		password, _ := u.User.Password()
		words = append(words, "--host="+u.Hostname(), "--port="+u.Port(), "--user="+u.User.Username(), "--password="+password,
			"--default-character-set=utf8mb4", db.Name)
	case database.Postgres:
		words = append(words, db.URL)
	default:
		words = append(words, dbtest.Value[string](t, db, "SELECT file FROM pragma_database_list WHERE name = 'main'"))
	}
	var problems bytes.Buffer
	program := exec.CommandContext(t.Context(), words[0], words[1:]...)
	program.Stdin, program.Stderr = strings.NewReader(input), &problems
	output, err := program.Output()
	require.NoError(t, err, problems.String())
	return string(output)
}

// removals give the statements that make a database into an older one. Whatever others depend on, the server refuses.
var removals = map[database.Dialect]string{
	database.MySQL: `
		SELECT CONCAT('DROP TABLE "', table_name, '"') FROM information_schema.tables WHERE table_schema = DATABASE()
		UNION SELECT CONCAT('ALTER TABLE "', table_name, '" DROP KEY "', index_name, '"') FROM information_schema.statistics
			WHERE table_schema = DATABASE() AND index_name <> 'PRIMARY'
		UNION SELECT CONCAT('ALTER TABLE "', table_name, '" DROP FOREIGN KEY "', constraint_name, '"')
			FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE()
		UNION SELECT CONCAT('ALTER TABLE "', table_name, '" DROP COLUMN "', column_name, '"') FROM information_schema.columns
			WHERE table_schema = DATABASE() AND (table_name, column_name) NOT IN (
				SELECT table_name, column_name FROM information_schema.statistics
				WHERE table_schema = DATABASE() AND column_name IS NOT NULL)
		ORDER BY 1`,
	database.Postgres: `
		SELECT format('DROP %s %s', CASE relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'INDEX' END, oid::regclass)
			FROM pg_class WHERE oid > 16383 AND relkind IN ('r', 'i', 'v') AND relnamespace <> 'pg_toast'::regnamespace
		UNION SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) FROM pg_constraint
			WHERE conrelid > 16383 AND contype IN ('f', 'u', 'c')
		UNION SELECT format('ALTER TABLE %s DROP COLUMN %I', attrelid::regclass, attname) FROM pg_attribute
			WHERE attrelid > 16383 AND attnum > 0 AND attrelid IN (SELECT oid FROM pg_class WHERE relkind IN ('r', 'p'))
				AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey))
		ORDER BY 1`,
	database.SQLite: `
		SELECT format('DROP %s "%w"', type, name) FROM sqlite_schema
			WHERE name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
		UNION SELECT format('ALTER TABLE "%w" DROP COLUMN "%w"', t.name, c.name)
			FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table'
		ORDER BY 1`,
}

// takeAway removes about sixty things, the same ones each time.
func takeAway(t *testing.T, db *dbtest.DB) (removed int) {
	t.Helper()
	statements, err := texts(t.Context(), db.SQL, removals[db.Dialect])
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range random.Perm(len(statements))[:min(60, len(statements)/2)] {
		statement := strings.ReplaceAll(statements[n], `"`, db.Pick("`", `"`, `"`))
		if _, err := db.SQL.ExecContext(t.Context(), statement); err == nil {
			removed++
		}
	}
	require.NotZero(t, removed)
	return removed
}
