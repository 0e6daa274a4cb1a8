package typeschema_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/event/typeschema"
)

func TestSchemaThatCannotStandAloneIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		`true`:                     "must be a JSON object",
		`{"type": "thing"}`:        "is not a JSON Schema",
		`{"$ref": "other.json"}`:   `refers to "other.json", which is outside it`,
		`{"$ref": "#/$defs/none"}`: "cannot be used",
	} {
		_, err := typeschema.Compile([]byte(text))
		require.ErrorIs(t, err, check.ErrInvalid)
		require.ErrorContains(t, err, cause)
	}
}

func TestCheckSaysWhereAPayloadDoesNotFit(t *testing.T) {
	schema, err := typeschema.Compile([]byte(`{"properties": {"total": {"$ref": "#/$defs/cents"}, "code": {"pattern": "^x"}}, "$defs": {"cents": {"type": "integer"}}}`))
	require.NoError(t, err)
	require.NoError(t, schema.Check([]byte(`{"total": 9007199254740993, "note": "1e99999"}`)))
	for payload, cause := range map[string]string{`{"total": "1"}`: "'/total'", `{`: "is not JSON", `{"total": 1e99999}`: "exponent"} {
		require.ErrorContains(t, schema.Check([]byte(payload)), cause)
	}
	err = schema.Check([]byte(`{"code": "private"}`))
	require.ErrorContains(t, err, "private")
	require.Equal(t, "does not fit the schema", typeschema.WithoutValues(err.Error()))
}
