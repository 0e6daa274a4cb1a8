package cli

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// invoke runs a command in this process, and returns its output with each run of white space as one space.
func invoke(t *testing.T, environment []string, args ...string) (string, error) {
	t.Helper()
	var stdout strings.Builder
	err := run(t.Context(), args, environment, &stdout, t.Output())
	return strings.Join(strings.Fields(stdout.String()), " "), err
}

func TestReapCountsAndThenRemoves(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Dead(waybill.NewEvent{})
		require.NoError(t, f.Complete(t.Context(), f.Held()))
		f.Advance(time.Hour)
		environment := []string{"WAYBILL_DB=" + f.DB.URL, "WAYBILL_RETENTION_COMPLETED=30m"}
		const counts = " erasures 0 sessions 0 audit 0 secrets 0 deleted_queues 0 attempts 0 deliveries 1 dead_letters 0 events 1 history 0"

		output, err := invoke(t, environment, "reap", "--dry-run")
		require.NoError(t, err)
		require.Equal(t, "SWEEP WOULD REMOVE"+counts, output)
		require.Len(t, f.List(""), 2)

		output, err = invoke(t, environment, "reap")
		require.NoError(t, err)
		require.Equal(t, "SWEEP REMOVED"+counts, output)
		require.Len(t, f.List(""), 1)
	})
}

func TestRekeyFailsUntilItHasTheOldKey(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Subscribe(waybill.SubscriptionOptions{})
		newKey := []string{"WAYBILL_DB=" + f.DB.URL, "WAYBILL_SECRET_KEY=" + secret.GenerateKey()}
		_, err := invoke(t, newKey, "rekey")
		require.ErrorContains(t, err, "not in WAYBILL_EXTRA_SECRET_KEYS")

		output, err := invoke(t, newKey, "rekey", "--extra-secret-keys", fixture.SecretKey)
		require.NoError(t, err)
		require.Equal(t, "Secrets encrypted anew: 1", output)
		_, err = invoke(t, newKey, "rekey")
		require.NoError(t, err)
	})
}

func TestMistakeOnTheCommandLineIsNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	const url = "postgres://u:hunter2@127.0.0.1/d"
	for want, args := range map[string][]string{
		"WAYBILL_ADMIN_TOKEN and WAYBILL_SECRET_KEY must be set": {"serve", "--db", url},
		"belongs after --db":                {"serve", url},
		"--db: the database URL has the":    {"serve", "--db", "x" + url},
		`--listen: "8470" is not HOST:PORT`: {"serve", "--listen", "8470"},
		"unknown flag --database":           {"serve", "--database=" + url},
		"there is no such database":         {"reap", "--db", "sqlite:" + filepath.Join(t.TempDir(), "typo.db")},
	} {
		_, err := invoke(t, nil, args...)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestHelpListsCommandsAndSettings(t *testing.T) {
	t.Parallel()
	output, err := invoke(t, nil)
	require.NoError(t, err)
	require.Contains(t, output, "reap Run each")
	output, err = invoke(t, nil, "help", "serve")
	require.NoError(t, err)
	require.Contains(t, output, "--retention-dead=90d")
}
