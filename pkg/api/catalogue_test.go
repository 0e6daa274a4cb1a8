package api_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestEventTypeKeepsItsJSONAndRefusesOtherMembers(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	// It is deeper, and has more values, than the body of another route may.
	schema := strings.Repeat(`{"items":`, 30) + `{"enum":[` + strings.Repeat("1,", 3000) + `9007199254740993]}` + strings.Repeat("}", 30)
	api.Call("PUT /v1/event-types/Push%20Hook%2Fv2", `{"description": "A push.", "schema": `+schema+`, "example": "text", "deprecated": true}`).
		Is(http.StatusOK)
	stored := `"name":"Push Hook/v2","description":"A push.","schema":` + schema + `,"example":"text","deprecated":true`
	api.Call("GET /v1/event-types/Push%20Hook%2Fv2", "").Is(http.StatusOK, stored)
	api.Call("GET /v1/event-types", "").Is(http.StatusOK, stored)

	for body, cause := range map[string]string{
		`{"private": true}`:   "private",
		`{"description": 1}`:  "which is a string",
		`{"schema": "text"}`:  "must be a JSON object",
		`{"deprecated": "y"}`: "true or false",
	} {
		api.Call("PUT /v1/event-types/a", body).Is(http.StatusUnprocessableEntity, cause)
	}
	api.Call("DELETE /v1/event-types/a", "").Is(http.StatusNotFound, "no event type")
}

func TestInternalTypeIsKeptFromATenantAndAValidatedOneFromABadPayload(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		api.Call("PUT /v1/event-types/fraud.flagged", `{"description": "Ours.", "schema": {"type": "object"}, "example": {"a": 1}, "internal": true}`).
			Is(http.StatusOK, `"internal":true`)
		api.Call("PUT /v1/event-types/invoice.paid", `{"schema": {"required": ["id"]}, "validated": true}`).Is(http.StatusOK)
		acme := withKey(t, api, `{"scopes": ["admin"], "tenant": "acme"}`)
		queue := acme.Call("POST /v1/subscriptions", `{"event_types": ["*"]}`).Is(http.StatusCreated).Field("id")
		acme.Call("POST /v1/subscriptions", `{"event_types": ["invoice.payd"]}`).Is(http.StatusUnprocessableEntity, "did you mean invoice.paid?")
		acme.Call("POST /v1/subscriptions", `{"event_types": ["refund.made"]}`).Is(http.StatusCreated, `"warnings"`)

		internal := api.Call("POST /v1/events", `{"type": "fraud.flagged", "tenant": "acme"}`).Is(http.StatusAccepted).Field("id")
		api.Call("POST /v1/events", `{"type": "invoice.paid", "tenant": "acme", "payload": {}}`).Is(http.StatusUnprocessableEntity, "id")
		api.Call("POST /v1/events", `{"type": "invoice.paid", "tenant": "acme", "payload": {"id": 1}}`).Is(http.StatusAccepted)
		api.Call("GET /v1/events", "").Is(http.StatusOK, internal)
		acme.Call("POST /v1/subscriptions/"+queue+"/backfill", `{"since": "2020-01-01T00:00:00Z"}`).Is(http.StatusOK, `"queued":0`)
		for _, route := range []string{
			"GET /v1/events", "GET /v1/events/search", "GET /v1/deliveries", "GET /v1/event-types",
			"GET /v1/catalogue/openapi?internal=true", "POST /v1/queues/" + queue + "/claim",
		} {
			require.NotContains(t, acme.Call(route, "").Is(http.StatusOK, "invoice.paid").Body, "fraud", route)
		}
		for _, route := range []string{"GET /v1/events/" + internal, "GET /v1/events/" + internal + "/payload", "GET /v1/explain?id=" + internal} {
			acme.Call(route, "").Is(http.StatusNotFound)
		}
	})
}

func TestExportedSchemasStillResolveTheirOwnReferences(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	schemas := map[string]string{
		"a b":    `{"properties": {"id": {"$ref": "#/$defs/id"}, "next": {"$ref": "#"}}, "$defs": {"id": {"type": "integer"}}}`,
		"a_b":    `{"$id": "https://example.com/a", "properties": {"id": {"$ref": "#/$defs/id"}}, "$defs": {"id": {"type": "integer"}}}`,
		"secret": `{}`,
	}
	for name, schema := range schemas {
		api.Call("PUT /v1/event-types/"+url.PathEscape(name), fmt.Sprintf(`{"schema": %s, "internal": %t}`, schema, name == "secret")).Is(http.StatusOK)
	}
	api.Call("GET /v1/catalogue/openapi?internal=true", "").Is(http.StatusOK, `"x-internal":`)
	exported := api.Call("GET /v1/catalogue/openapi?title=Shop", "").Is(http.StatusOK, `"3.1.0"`, `"Shop"`).Body
	require.NotContains(t, exported, "secret")

	document, err := jsonschema.UnmarshalJSON(strings.NewReader(exported))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("waybill:///openapi", document))
	for _, name := range []string{"a b", "a_b"} {
		reference := gjson.Get(exported, "webhooks."+name+`.post.requestBody.content.application/json.schema.\$ref`).String()
		schema, err := compiler.Compile("waybill:///openapi" + reference)
		require.NoError(t, err, name)
		require.NoError(t, schema.Validate(map[string]any{"id": 1, "next": map[string]any{"id": 2}}), name)
		require.Error(t, schema.Validate(map[string]any{"id": "1"}), name)
	}
}
