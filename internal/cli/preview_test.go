package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestOperatorTriesAndChangesAFilterAndATransformation(t *testing.T) {
	t.Parallel()
	db := fixture.Installed.New(t, database.SQLite)
	fixture.Open(t, db.URL, waybill.Options{})
	o := operator{t, []string{"WAYBILL_DB=" + db.URL, "WAYBILL_SECRET_KEY=" + fixture.SecretKey}}
	o.isRefused("subscriptions create --filter event.payload.amount>", "line 1, column 22")
	created := o.sees(`subscriptions create --name slack --signature-key-type ed25519 --metadata team=a --filter event.payload.amount>1000 `+
		`--transform-body {"text":event.payload.id} --transform-header X-Same=string(event.type=="paid")`, "whpk_")
	require.NotContains(t, created, "whsk_")
	o.sees(`emit paid {"id":"\u009bin_1","amount":1500}`)
	o.sees(`emit paid {"amount":5}`)

	o.sees("subscriptions preview slack", "left ", "taken ", "X-Same: true", `{"text":"\u009bin_1"}`)
	o.isRefused("subscriptions preview slack --filter true", "an expression failed")
	require.Equal(t, `{"text":7}`, o.reads(`subscriptions preview slack --payload {"id":7,"amount":2000}`, "events.0.body"))

	require.Equal(t, `{"body":"1","headers":{"X-Same":"string(event.type==\"paid\")"}}`,
		o.reads("subscriptions update slack --transform-body 1", "transform|@ugly"))
	require.Equal(t, "[]", o.reads("subscriptions update slack --filter= --clear transform,metadata", "[filter,transform,metadata]"))
	require.Equal(t, "true", o.reads("consumers put large --filter true", "filter"))
}
