package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

func TestDirTurnsTheSchemaCommandsToTheApplicationsTables(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		dir := t.TempDir()
		define := func(columns string) {
			require.NoError(t, os.MkdirAll(filepath.Join(dir, string(db.Dialect)), 0o700))
			text := "create table users (\n" + columns + "\n);\ninsert into users (id) values (1);"
			require.NoError(t, os.WriteFile(filepath.Join(dir, string(db.Dialect), "users.sql"), []byte(text), 0o600))
		}
		define("id int primary key")
		printed, err := script(t, db, "print", "--dir", dir, "--dialect", string(db.Dialect))
		require.NoError(t, err)
		require.Contains(t, printed, "create table users")
		plan, err := script(t, db, "plan", "--dir", dir)
		require.ErrorIs(t, err, errPending)
		require.NotContains(t, strings.ToLower(plan+printed), "waybill_")

		applied, err := script(t, db, "apply", "--dir", dir)
		require.NoError(t, err)
		require.Contains(t, applied, "users.sql:4 is left to you")
		_, err = script(t, db, "plan", "--dir", dir)
		require.NoError(t, err)
		require.Empty(t, db.Dump(t), "no row is stored, by the files or by Waybill")

		define("id bigint primary key, name text")
		applied, err = script(t, db, "apply", "--dir", dir)
		require.ErrorContains(t, err, "differ from the files")
		require.Contains(t, applied, "users.sql:2: column users.id is int")
		require.Zero(t, db.Count(t, "users WHERE name IS NULL"))

		for _, wrong := range []string{"", filepath.Join(dir, "absent")} {
			_, err = script(t, db, "plan", "--dir", wrong)
			require.ErrorContains(t, err, "is not a folder")
		}
	})
}
