package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
)

const checkout = "../.."

// edit is a change to one file, which only the compiler sees.
type edit struct {
	file, from, to string
}

// build returns a folder with the programs waybill and worker.
func build(t *testing.T, edits []edit) string {
	t.Helper()
	folder, replaced := t.TempDir(), map[string]string{}
	for i, e := range edits {
		path, err := filepath.Abs(filepath.Join(checkout, e.file))
		require.NoError(t, err)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(text), e.from), "%s has changed; make this edit fit it", e.file)
		replaced[path] = filepath.Join(folder, strings.Repeat("_", i+1)+filepath.Base(path))
		require.NoError(t, os.WriteFile(replaced[path], []byte(strings.Replace(string(text), e.from, e.to, 1)), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "overlay.json"), overlay, 0o600))
	for dir, program := range map[string]string{checkout: "./cmd/waybill", ".": "./worker"} {
		command := exec.CommandContext(t.Context(), "go", "-C", dir, "build", "-ldflags=-s -w", "-overlay", filepath.Join(folder, "overlay.json"), "-o", folder, program)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return folder
}

var withoutRelayLock = edit{"pkg/storage/relaypass.go", "t.lockCounter(logHead)", "t.counter(logHead)"}

func TestCheckerCatchesWaybillWithASafeguardRemoved(t *testing.T) {
	for name, mutant := range map[string]struct {
		edits []edit

		// breaks has, for each rule, some words that one of its violations must have.
		breaks map[checker.Rule][]string
	}{
		"token checks": {[]edit{
			{"pkg/storage/lease.go", "case row.LeaseToken != lease.storedToken():", "case false:"},
			{"pkg/storage/ack.go", "case !matches(row.LeaseToken):", "case row.LeaseToken == 0:"},
			{"pkg/storage/settle.go", "if err == nil && changed == 0 {", "if changed < 0 {"},
		}, map[checker.Rule][]string{checker.OneHolder: {"took the outcome", "was acked after"}, checker.EffectsOnce: {"was written"}}},

		// The unique index on position is a second safeguard. It turns the relays' races into errors.
		"relay's lock": {[]edit{withoutRelayLock}, map[checker.Rule][]string{checker.NoSurprise: {"relay staged events"}}},
		"relay's lock and the index behind it": {[]edit{
			withoutRelayLock,
			{"pkg/schema/postgres/events.sql", "UNIQUE INDEX idx_waybill_events_position", "INDEX idx_waybill_events_position"},
			{"pkg/schema/mysql/events.sql", "UNIQUE KEY idx_position", "KEY idx_position"},
		}, map[checker.Rule][]string{checker.OrderKept: {"position"}}},
	} {
		t.Run(name, func(t *testing.T) {
			onOwnServers(t, func(t *testing.T, c *cluster) {
				// Chance decides when a race is lost, so this goes on until all is found.
				var found []string
				w := newWorld(t, c, build(t, mutant.edits), 1)
				w.enough = func(report checker.Report) (all bool) {
					found, all = examplesIn(report, mutant.breaks)
					return all
				}
				report := w.endure(named("freeze the workers"), 40, time.Second)
				require.True(t, w.enough(report), "it found only %q", found)
				t.Log(strings.Join(found, "\n"))
			})
		})
	}
}

func examplesIn(report checker.Report, wanted map[checker.Rule][]string) (found []string, all bool) {
	all = true
	for rule, phrases := range wanted {
		for _, phrase := range phrases {
			at := slices.IndexFunc(report.Violations[rule], func(line string) bool { return strings.Contains(line, phrase) })
			if all = all && at >= 0; at >= 0 {
				found = append(found, string(rule)+": "+report.Violations[rule][at])
			}
		}
	}
	return found, all
}
