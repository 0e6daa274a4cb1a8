package config

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/units"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "waybill.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestFlagBeatsEnvironmentWhichBeatsFileWhichBeatsDefault(t *testing.T) {
	config, unknown, err := Load(Inputs{
		Flags: map[string]string{"retention.completed": "1d"},
		Environment: []string{
			"WAYBILL_RETENTION_COMPLETED=2d", "WAYBILL_RETENTION_DEAD=forever\n", "WAYBILL_LISTEN=", "WAYBILL_PORT=tcp://10.0.0.1:80", "HOME=/", "WAYBILL_RETENTON_DEAD=1d",
			"WAYBILL_CONFIG=" + file(t, "\uFEFFretention:\r\n  completed: 3d\r\n  dead: 3d\r\n  attempts: 3d\r\nroles: [API, sender]\r\nlog:\r\n"),
		},
	})
	require.NoError(t, err)
	require.Equal(t, waybill.Retention{Completed: units.Day, Dead: waybill.Forever, Attempts: 3 * units.Day, Events: 30 * units.Day, IgnoreIdle: waybill.Forever, MaxAge: waybill.Forever, Audit: 365 * units.Day, Archives: waybill.Forever}, config.Client.Retention)
	require.True(t, config.Client.DisableReaper)
	require.Equal(t, []any{"127.0.0.1:8470", "sqlite:waybill-data/waybill.db", 5 * time.Minute, int64(25 << 20)},
		[]any{config.Listen, config.DB, config.Client.Schema.Timeout, config.Client.MaxPayload})
	require.Equal(t, []Unknown{{Variable: "WAYBILL_PORT"}, {"WAYBILL_RETENTON_DEAD", "WAYBILL_RETENTION_DEAD"}}, unknown)
}

func TestBadVariableIsNamedWithoutItsSecret(t *testing.T) {
	for variable, want := range map[string]string{
		"WAYBILL_DB=":                               "it is empty",
		"WAYBILL_DB=redis://u:hunter2@h":            "unknown scheme",
		"WAYBILL_SECRET_KEY=hunter2":                "must be 32",
		"WAYBILL_ADMIN_TOKEN=hunter2é":              "printable ASCII",
		"WAYBILL_SCHEMA_MODE=off":                   "is not auto or verify",
		"WAYBILL_SCHEMA_TIMEOUT=300":                "is not a duration",
		"WAYBILL_RETENTION_DEAD=0":                  "write forever",
		"WAYBILL_INGEST_MAX_BODY=lots":              "is not a size",
		"WAYBILL_INGEST_MAX_BODY=1GiB":              "at most 256 MiB",
		"WAYBILL_DB_CONNECTIONS=0":                  "from 1 to 1000",
		"WAYBILL_LOG_LEVEL=loud":                    "is not debug, info",
		"WAYBILL_SENDER_ALLOW_NETWORKS=10.0.0.0/33": "is not a network",
		"WAYBILL_SENDER_PROXY=u:hunter2@proxy":      "must be a URL",
		"WAYBILL_EXTRA_SECRET_KEYS=hunter2":         "must be 32",
	} {
		_, _, err := Load(Inputs{Environment: []string{variable}})
		name, _, _ := strings.Cut(variable, "=")
		require.ErrorContains(t, err, name+": ")
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestListTakesCommasOrASequence(t *testing.T) {
	for _, in := range []Inputs{
		{Environment: []string{"WAYBILL_SENDER_ALLOW_NETWORKS=10.0.0.0/8, ::1"}},
		{Environment: []string{`WAYBILL_SENDER_ALLOW_NETWORKS='["10.0.0.0/8"; "::1"]' `}},
		{File: file(t, "sender:\n  allow_networks:\n    - 10.0.0.0/8\n    - ::1\n")},
	} {
		config, _, err := Load(in)
		require.NoError(t, err)
		require.Equal(t, []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("::1/128")}, config.Client.Sender.AllowNetworks)
	}
}

func TestBadFileIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"listen: :80\nretention:\n  ded: 1d\n":         `line 3: "retention.ded" is not a setting; did you mean dead?`,
		"retention:\n  dead: 90\n":                     `line 2: retention.dead: "90" is not a duration`,
		"retention: 30d\n":                             "line 1: expected keys with values",
		"listen: :1\nlisten: :2\n":                     "line 2: listen: it is set twice",
		"listen: :1\n---\nlisten: :2\n":                "line 3: listen: it is set twice",
		"db: [a, b]\n":                                 "line 1: db: expected a single value",
		"db:\n":                                        "line 1: db: it is empty",
		"sender:\n  allow_networks: [[10.0.0.0/8]]\n":  "expected a list of single values",
		"{admin_token:hunter2}":                        `"admin_token" is not a setting`,
		"log:\n\tlevel: info\n":                        "line 2 is indented with a tab",
		"sources:\r\n  - name: a\r\n  \tdelay: 1s\r\n": "line 3 is indented with a tab",
		"```yaml\nlisten: :1\n```\n":                   "line 1 is Markdown's fence",
		"listen:\u00A0:1\nroles: all\n":                "line 1 has a non-breaking space",
		"admin_token: *hunter2\n":                      "put it in quotes",
		"admin_token: &hunter2\n":                      "line 1: a value that starts with ! or & needs quotes",
		"db_password: !hunter2\n":                      "line 1: a value that starts with ! or & needs quotes",
		"admin_token: ${TOKEN}\n":                      "variables are not expanded",
	} {
		_, _, err := Load(Inputs{File: file(t, text)})
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestEverySettingIsDocumentedWithItsDefault(t *testing.T) {
	doc, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	for _, s := range Settings() {
		row := fmt.Sprintf("| `%s` | `%s` |", s.Path, s.Variable())
		if s.Default != "" {
			row += " `" + s.Default + "` |"
		}
		require.Contains(t, string(doc), row)
	}
}
