package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestOperatorKeepsTheCatalogue(t *testing.T) {
	t.Parallel()
	db := fixture.Installed.New(t, database.SQLite)
	fixture.Open(t, db.URL, waybill.Options{})
	o := operator{t, []string{"WAYBILL_DB=" + db.URL}}
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte("\uFEFF{\"type\": \"object\"}\r\n"), 0o600))

	o.sees("event-types put invoice.paid --description Paid\x1b[2J --schema-file " + file + " --example '{\"id\":\"\u009b\"}' --deprecated")
	o.sees("event-types", `invoice.paid yes yes yes - - Paid\x1b[2J`)
	o.sees("event-types show invoice.paid", `Schema: { "type": "object" }`, `Example: { "id": "\u009b" }`)
	require.Equal(t, "object", o.reads("event-types show invoice.paid", "schema.type"))
	require.Equal(t, `["text"]`, o.reads(`event-types put invoice.paid --example "text"`, "[example,schema]"))

	o.isRefused("event-types put a --schema {type:object}", "--schema is not JSON")
	o.isRefused("event-types put a --example-file "+file+".missing", "--example-file")
	o.sees("event-types delete invoice.paid", "no longer in the catalogue")
	o.isRefused("event-types show invoice.paid", "no event type")
}
