package config

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/archive"
)

func TestEventTypeIsDeclaredInYAMLOrInJSON(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		config, _, err := Load(Inputs{File: file(t, `
catalogue: {unlisted: internal}
subscriptions:
  - {name: crm, tenant: acme, event_types: [invoice.paid]}
event_types:
  - validated: true
    name: invoice.paid
    description: An invoice was paid.
    schema: &invoice
      type: object
      required: [id]
      properties: {id: {type: integer}, format: {type: [string, "null"]}}
    example: {id: 9007199254740993, total: 1.50, url: "", note: <a>, day: 2026-01-31, paid: True, by: ~}
  - name: fraud.flagged
    internal: true
    schema: *invoice
    example: |
      {"id": 1}
`)})
		require.NoError(t, err)
		require.NoError(t, config.ApplySwitches(t.Context(), f.Client))
		require.NoError(t, config.Declared.Apply(t.Context(), f.Client, slog.Default()))
		page, err := f.ListEventTypes(t.Context(), waybill.PageOptions{})
		require.NoError(t, err)
		require.Len(t, page.Items, 2)
		schema := []byte(`{"type":"object","required":["id"],"properties":{"id":{"type":"integer"},"format":{"type":["string","null"]}}}`)
		require.Equal(t, waybill.EventTypeOptions{Internal: true, Schema: schema, Example: []byte(`{"id":1}`)}, page.Items[0].EventTypeOptions)
		require.Equal(t, waybill.EventTypeOptions{
			Description: "An invoice was paid.", Validated: true, Schema: schema,
			Example: []byte(`{"id":9007199254740993,"total":1.50,"url":"","note":"<a>","day":"2026-01-31","paid":true,"by":null}`),
		}, page.Items[1].EventTypeOptions)

		_, _, err = f.CreateSubscription(t.Context(), waybill.SubscriptionOptions{Tenant: "acme", EventTypes: []string{"unlisted"}})
		require.ErrorContains(t, err, "not in the catalogue")
	})
}

func TestSettingsForCustomersAndLoginsReachTheirOptions(t *testing.T) {
	folder := t.TempDir()
	config, _, err := Load(Inputs{Environment: []string{"WAYBILL_ARCHIVE_URL=file://" + folder}, File: file(t, `
public_url: https://ops.example.com
roles: [portal]
tenants: {max_subscriptions: 5, api_rate: 0.5}
portal:
  name: Example Shop
  color: "#2757d6"
  frame_origins: [https://app.example.com, "https://*.example.org"]
oidc:
  issuer: https://login.example.com
  client_id: waybill
  client_secret_file: `+file(t, "hunter2\n")+`
  admin_groups: ["CN=Ops,DC=example", Site Reliability]
  subscriptions_groups: support
`)})
	require.NoError(t, err)
	require.Equal(t, archive.Folder(folder), config.Client.Archive)
	require.Equal(t, waybill.TenantLimits{MaxSubscriptions: 5, APIRate: 0.5}, config.Client.TenantLimits)
	require.Equal(t, []bool{false, true, true}, []bool{config.API.DisablePortal, config.API.DisableConsole, config.API.DisableV1})
	require.Equal(t, &waybill.PortalOptions{
		Name: "Example Shop", Color: "#2757d6", FrameOrigins: []string{"https://app.example.com", "https://*.example.org"},
	}, config.API.Portal)
	require.Equal(t, "hunter2", config.API.OIDC.ClientSecret)
	require.Equal(t, []string{"CN=Ops,DC=example", "Site Reliability"}, config.API.OIDC.Groups[waybill.ScopeAdmin])
	require.Equal(t, []string{"support"}, config.API.OIDC.Groups[waybill.ScopeRead])
}

func TestBadEventTypeOrLimitIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"event_types:\n- name: a\n  schema: {type: objekt}\n":                                  "line 3: event_types.schema: the schema is not a JSON Schema",
		"event_types:\n- name: a\n  schema: schemas/a.json\n":                                  "line 3: event_types.schema: the schema must be a JSON object",
		"event_types:\n- name: a\n  example: '{\"a\": 1,}'\n":                                  "line 3: event_types.example: the example is not JSON",
		"event_types:\n- name: a\n  example: {zip: 01234}\n":                                   "could be a number or text",
		"event_types:\n- name: a\n  example: &a [*a]\n":                                        "nested over",
		"event_types:\n- name: a\n  validated: true\n":                                         "line 3: event_types.validated: a type that is validated needs a schema",
		"event_types:\n- name: a\n  validated: true\n  schema: {type: string}\n  example: 1\n": "line 5: event_types.example: the example does not fit",
		"event_types:\n- name: a\n  interal: true\n":                                           "did you mean internal?",
		"event_types:\n- name: a\n  internal:\n":                                               "line 3: event_types.internal: it is empty",
		"event_types:\n- name: a.*\n":                                                          "is a pattern",
		"event_types:\n- name: a\n- name: a\n":                                                 "is taken on line 2",
		"tenants:\n  api_rate: 10/s\n":                                                         "line 2: tenants.api_rate: \"10/s\" is not a number",
		"portal:\n  color: #2757d6\n":                                                          "line 2: portal.color: a value that starts with # needs quotes",
		"catalogue:\n  unlisted: private\n":                                                    "is not public or internal",
		"archive:\n  url: gs://bucket\n":                                                       "archive.url: it must be a folder",
	} {
		_, _, err := Load(Inputs{File: file(t, text)})
		assert.ErrorContains(t, err, want, text)
	}
}
