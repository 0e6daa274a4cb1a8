package cli

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestEraseCountsThenErasesAndShowSaysSo(t *testing.T) {
	o := onDatabase(t, onSQLite(t))
	ann, bob := o.sees(`emit a "planted" --tenant acme --subject ann`), o.sees(`emit a "planted" --tenant acme --subject bob`)
	o.isRefused("erase", "tenant")
	o.isRefused("erase --tenant acme --subject=", "empty")
	o.isRefused("erase --list --tenant acme", "no other flag")
	o.sees("erase --tenant acme --dry-run", "events 2")
	o.sees("show "+ann, "planted")

	id := o.reads("erase --tenant acme --subject ann --note request-7", "id")
	o.sees("show "+ann, "has been erased")
	o.isRefused("show --payload "+ann, "has been erased")
	o.sees("erase --list", id, "request-7")
	o.sees("erase --resume "+id, "events 1")

	o.sees("show "+bob, "planted")
	o.environment = append(o.environment, "WAYBILL_TOKEN="+o.reads("keys create support --scopes inspect", "token"))
	require.NotContains(t, o.sees("show "+bob, "payload is hidden"), "planted")
}

func TestArchiveIsReadableAndAnErasureReportsIt(t *testing.T) {
	f, folder := onSQLite(t), t.TempDir()
	o := onDatabase(t, f, "WAYBILL_ARCHIVE_URL="+folder)
	require.NoError(t, f.SetEncryption(t.Context(), true))
	o.sees("show " + o.sees(`emit a "planted" --tenant acme --subject ann`))
	f.Advance(100 * 24 * time.Hour)
	o.sees("reap", "history 1")

	var files []string
	require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".jsonl.gz") {
			files = append(files, path)
		}
		return err
	}))
	require.Len(t, files, 1)
	o.sees("archive "+files[0], base64.StdEncoding.EncodeToString([]byte(`"planted"`)), "ann")
	o.sees("erase --tenant acme --subject ann", "still in", filepath.Base(files[0]))
	operator{t, nil}.isRefused("archive "+files[0], "set WAYBILL_SECRET_KEY")
}

func TestRekeyEncryptsOlderPayloadsWithTheKeyBesideASQLiteFile(t *testing.T) {
	f := onSQLite(t)
	o := operator{t, []string{"WAYBILL_DB=" + f.DB.URL}}
	id := o.sees(`emit a "planted"`)
	o.sees("show " + id)
	require.NoError(t, f.SetEncryption(t.Context(), true))
	o.isRefused("rekey", "set WAYBILL_SECRET_KEY")

	db, err := database.ParseURL(f.DB.URL)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(db.Path+".secret-key", []byte(fixture.SecretKey), 0o600))
	o.sees("rekey", "Payloads encrypted anew: 1")
	o.sees("show "+id, "planted")
}

func TestAuditLogNamesWhoRanACommand(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		o := onDatabase(t, f)
		remote := operator{t, []string{"WAYBILL_SERVER=" + f.Serve().URL, "WAYBILL_TOKEN=" + o.reads("keys create ops --scopes admin", "token")}}
		remote.sees("sources put shop")
		f.DB.Exec(t, "CREATE TABLE users (id integer PRIMARY KEY)")
		o.sees("track users --dry-run")
		o.sees("track users")
		o.sees("track users --remove")

		user := "user:" + userName()
		require.JSONEq(t, `[["table.untrack", "users", "`+user+`", "cli"], ["table.track", "users", "`+user+`", "cli"],
			["source.create", "shop", "key_1", "cli"], ["key.create", "key_1", "`+user+`", "cli"]]`,
			remote.reads("audit --limit 4", "items.#.[action,target,actor,via]"))
		o.sees("audit --actor ops", "key_1 ops cli source.create shop")
	})
}
