package compat

import (
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// It is here because this module has a validator of OpenAPI documents.
func TestSurfaceOfTheCatalogueIsValidOpenAPI(t *testing.T) {
	t.Parallel()
	program, db := currentBinary(t), dbtest.New(t, database.SQLite)
	export := func() *openapi3.T {
		document, err := openapi3.NewLoader().LoadFromData([]byte(mustRun(t, program, db, "event-types", "export")))
		require.NoError(t, err)
		require.NoError(t, document.Validate(t.Context()))
		return document
	}
	mustRun(t, program, db, "schema", "apply")
	require.Empty(t, export().Webhooks)

	mustRun(t, program, db, "event-types", "put", "bare", "--deprecated")
	mustRun(t, program, db, "event-types", "put", "Push Hook/v2", "--example", `{"id": 1}`, "--schema",
		`{"type": "object", "properties": {"id": {"$ref": "#/$defs/id"}}, "$defs": {"id": {"type": ["integer", "null"]}}}`)
	document := export()
	require.Equal(t, "3.1.0", document.OpenAPI)
	require.True(t, document.Webhooks["bare"].Post.Deprecated)
	schema := document.Webhooks["Push Hook/v2"].Post.RequestBody.Value.Content["application/json"].Schema.Value
	require.Equal(t, []string{"integer", "null"}, schema.Properties["id"].Value.Type.Slice())
}
