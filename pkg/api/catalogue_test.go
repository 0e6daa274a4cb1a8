package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/waybillhq/waybill"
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
		`{"internal": true}`:  "internal",
		`{"description": 1}`:  "which is a string",
		`{"schema": "text"}`:  "must be a JSON object",
		`{"deprecated": "y"}`: "true or false",
	} {
		api.Call("PUT /v1/event-types/a", body).Is(http.StatusUnprocessableEntity, cause)
	}
	api.Call("DELETE /v1/event-types/a", "").Is(http.StatusNotFound, "no event type")
}
