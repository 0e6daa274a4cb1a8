package cli

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
)

var (
	servers   = []database.Dialect{database.Postgres, database.MySQL}
	mysqlOnly = []database.Dialect{database.MySQL}
)

// script runs waybill schema, and returns its output as it is.
func script(t *testing.T, db *dbtest.DB, args ...string) (string, error) {
	t.Helper()
	var stdout strings.Builder
	err := run(t.Context(), append([]string{"schema"}, args...), []string{"WAYBILL_DB=" + db.URL, "WAYBILL_SCHEMA_LARGE_TABLE=1"}, &stdout, t.Output())
	return stdout.String(), err
}

func TestPlanCanBePastedAndPrintNeedsNoDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		plan, err := script(t, db, "plan")
		require.ErrorIs(t, err, errPending)
		require.Contains(t, plan, "-- table waybill_events\n-- class: required; lock: ")
		if db.Dialect == database.SQLite {
			require.NoFileExists(t, strings.TrimPrefix(db.URL, "sqlite:"))
		}
		db.Script(t, plan)
		_, err = script(t, db, "plan")
		require.NoError(t, err)

		f := fixture.New(t, db, db.URL, waybill.Options{Schema: waybill.SchemaOptions{VerifyOnly: true}})
		f.Add("a", "b")
		db.DropIndex(t, "waybill_deliveries", "state_due_at")
		db.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
		db.Exec(t, "CREATE INDEX "+db.Pick("`x\nDROP TABLE waybill_events; --`", "\"x\nDROP TABLE waybill_events; --\"", "\"x\nDROP TABLE waybill_events; --\"")+" ON waybill_events (size)")
		db.Exec(t, "CREATE TABLE waybill_future (id bigint PRIMARY KEY)")
		text, err := script(t, db, "plan", "--json")
		require.ErrorIs(t, err, errPending)
		var report schema.Report
		require.NoError(t, json.Unmarshal([]byte(text), &report))
		require.Equal(t, "required large-index 2", fmt.Sprint(report.Changes[0].Class, " ", report.Changes[1].Class, " ", report.Changes[1].Rows))
		plan, _ = script(t, db, "plan")
		require.Regexp(t, `class: large-index; lock: .+; table: (about|at least) 2 rows`, plan)
		db.Script(t, plan)

		plan, err = script(t, db, "plan")
		require.NoError(t, err, "extra objects alone are not pending")
		require.Regexp(t, `-- table waybill_future: DROP TABLE \S*waybill_future;`, plan)
		require.NotRegexp(t, `(?m)^[^-\n]`, plan)
		for _, extra := range report.Extras {
			db.Exec(t, extra.Drop)
		}
		plan, _ = script(t, db, "plan")
		require.NotContains(t, plan, "DROP")

		other := dbtest.New(t, db.Dialect)
		printed, err := script(t, &dbtest.DB{URL: "postgres://127.0.0.1:1/none"}, "print", "--dialect", string(db.Dialect))
		require.NoError(t, err)
		other.Script(t, printed)
		_, err = script(t, other, "plan")
		require.NoError(t, err)
	})
}

func TestApplyAddsEverythingAndReapWaitsForItsIndex(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.Add("a", "b")
		f.DB.DropIndex(t, "waybill_deliveries", "state_due_at")
		output, err := invoke(t, []string{"WAYBILL_DB=" + f.DB.URL}, "reap", "--schema-large-table", "1")
		require.ErrorContains(t, err, "an index is missing")
		require.Contains(t, output, "attempts 0 deliveries waiting for index "+f.DB.IndexName("waybill_deliveries", "state_due_at"))

		f.DB.Exec(t, "DROP TABLE waybill_leases")
		f.DB.DropIndex(t, "waybill_events", "public_id")
		output, err = script(t, f.DB, "apply", "--schema-mode", "verify", "--schema-indexes", "manual")
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf("The schema is current, at version %d.\n", schema.Version), output)
		_, err = invoke(t, []string{"WAYBILL_DB=" + f.DB.URL}, "reap")
		require.NoError(t, err)

		f.DB.DropIndex(t, "waybill_queues", "sweep_at")
		f.DB.Exec(t, "CREATE INDEX "+f.DB.IndexName("waybill_queues", "sweep_at")+" ON waybill_queues (created_at)")
		output, err = script(t, f.DB, "apply")
		require.ErrorContains(t, err, "differ from Waybill's")
		require.Contains(t, output, "is (created_at) and should be (sweep_at)")
		output, err = script(t, f.DB, "apply", "--json")
		require.ErrorContains(t, err, "differ from Waybill's")
		var report schema.Report
		require.NoError(t, json.Unmarshal([]byte(output), &report))
		require.Len(t, report.Drifts, 1)
	})
}

func TestPlansExitStatus(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	db := "sqlite:" + filepath.Join(t.TempDir(), "w.db")
	for _, step := range []struct {
		args   string
		status int
	}{{"plan --db " + db, 2}, {"apply --db " + db, 0}, {"plan --db " + db, 0}, {"plan --db redis://x", 1}, {"plan --nonsense", 1}, {"print --dialect oracle", 1}} {
		command := exec.CommandContext(t.Context(), self, strings.Fields("schema "+step.args)...)
		command.Env = []string{asBinary + "=1"}
		output, _ := command.CombinedOutput()
		require.Equal(t, step.status, command.ProcessState.ExitCode(), "%s: %s", step.args, output)
	}
}

// standIn is in the place of Spirit. It records how it was called and then fails, hangs, lies, or runs the statement on a DSN.
func standIn(behaviour string, args []string) error {
	if args[0] == "--version" {
		fmt.Println("spirit", cmp.Or(os.Getenv(spiritVersion), "v0.17.0"))
		return nil
	}
	settings, err := os.ReadFile(args[2])
	info, statErr := os.Stat(args[2])
	if err := errors.Join(err, statErr); err != nil {
		return err
	}
	fmt.Printf("args: %q\nmode: %s\nenvironment: %q\n%s", args, info.Mode(), os.Environ(), settings)
	switch behaviour {
	case "fail":
		return errors.New("no binary log")
	case "hang":
		time.Sleep(dbtest.Patience)
		return nil
	case "lie":
		return nil
	}
	db, err := sql.Open("mysql", behaviour)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(context.Background(), args[4])
	return err
}

func TestSpiritGetsTheStatementAndThePasswordInAFileThatIsRemoved(t *testing.T) {
	fixture.Installed.On(t, mysqlOnly, func(t *testing.T, db *dbtest.DB) {
		fixture.Open(t, db.URL, waybill.Options{})
		db.DropIndex(t, "waybill_deliveries", "state_due_at")
		db.DropIndex(t, "waybill_deliveries", "review_at")
		const password = `p#;"w = x`
		u, err := url.Parse(db.URL)
		require.NoError(t, err)
		u.User = url.UserPassword(db.Name, password)
		db.Exec(t, "CREATE USER "+db.Name+" IDENTIFIED BY '"+password+"'")
		defer db.Exec(t, "DROP USER "+db.Name)
		db.Exec(t, "GRANT ALL ON "+db.Name+".* TO "+db.Name)
		self, err := os.Executable()
		require.NoError(t, err)
		apply := func(behaviour string) (string, error) {
			var stdout strings.Builder
			err := run(t.Context(), []string{"schema", "apply", "--spirit", self}, []string{"WAYBILL_DB=" + u.String(), asSpirit + "=" + behaviour}, &stdout, t.Output())
			file := strings.Split(stdout.String(), `"`)[5]
			require.NoFileExists(t, file)
			return strings.ReplaceAll(stdout.String(), file, "FILE"), err
		}

		_, err = apply("fail")
		require.ErrorContains(t, err, "the run of Spirit failed")
		_, err = apply("lie")
		require.ErrorContains(t, err, "still lacks index idx_state_due_at")
		output, err := apply(db.DSN)
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf(`args: ["migrate" "--conf" "FILE" "--statement" "ALTER TABLE waybill_deliveries ADD KEY idx_state_due_at (state, due_at), ADD KEY idx_review_at (review_at)"]
mode: -rw-------
environment: [%q]
[client]
host = %s
port = %s
user = %[4]s
password = """%[5]s"""
database = %[4]s
tls-mode = PREFERRED
tls-ca = `+`
The schema is current, at version %[6]d.
`, asSpirit+"="+db.DSN, u.Hostname(), u.Port(), db.Name, password, schema.Version), output)

		db.DropIndex(t, "waybill_deliveries", "review_at")
		output, err = invoke(t, []string{"WAYBILL_DB=" + db.URL, asSpirit + "=" + db.DSN}, "schema", "apply", "--spirit", self, "--json")
		require.NoError(t, err)
		require.True(t, json.Valid([]byte(output)), output)
	})
}

func TestClosedTerminalStopsSpiritAndRemovesItsFile(t *testing.T) {
	fixture.Installed.On(t, mysqlOnly, func(t *testing.T, db *dbtest.DB) {
		fixture.Open(t, db.URL, waybill.Options{})
		db.DropIndex(t, "waybill_deliveries", "review_at")
		self, err := os.Executable()
		require.NoError(t, err)
		output, folder := &dbtest.Log{}, t.TempDir()
		command := exec.CommandContext(t.Context(), self, "schema", "apply", "--db", db.URL, "--spirit", self)
		command.Env, command.Stdout, command.Stderr = []string{asBinary + "=1", asSpirit + "=hang", "TMPDIR=" + folder}, output, output

		// A child inherits a signal that is ignored, as under nohup, but not one that is handled.
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		defer signal.Stop(hangups)
		require.NoError(t, command.Start())
		output.Await(t, "tls-ca")
		require.NoError(t, command.Process.Signal(syscall.SIGHUP))
		require.Error(t, command.Wait())
		require.Contains(t, output.String(), "interrupted")
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		require.Empty(t, left)
	})
}

func TestFiveReplicasServeThroughABuildThatIsStoppedAndKilled(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		_, err := fixture.Open(t, db.URL, waybill.Options{}).PutSource(t.Context(), "github", waybill.SourceOptions{Provider: "github", Secret: fixture.GitHubSecret})
		require.NoError(t, err)
		speedUp, name := db.SlowIndex(t), db.IndexName(dbtest.SlowTable, dbtest.SlowColumn)
		var replicas []*service
		for range 5 {
			replicas = append(replicas, start(t, t.TempDir(), credentials, "--db", db.URL, "--schema-large-table", "100", "--db-connections", "4"))
		}
		posted := 0
		serve := func() {
			for _, replica := range replicas {
				posted++
				replica.ready(t).Webhook("push", strconv.Itoa(posted), nil).Is(http.StatusOK)
				require.Len(t, replica.Claim(`{"lease": "1h"}`), 1)
			}
		}
		// takeBuilder waits for a build, and takes its replica out of the list.
		takeBuilder := func() (builder *service) {
			db.AwaitBuild(t)
			serve()
			isBuilder := func(s *service) bool {
				return strings.Contains(s.Call("GET /metrics", "").Body, "\nwaybill_schema_index_building 1")
			}
			builder = replicas[slices.IndexFunc(replicas, isBuilder)]
			replicas = slices.DeleteFunc(replicas, func(s *service) bool { return s == builder })
			require.False(t, slices.ContainsFunc(replicas, isBuilder))
			return builder
		}

		first := takeBuilder()
		for _, replica := range replicas {
			require.Contains(t, replica.log.String(), "running without index "+name)
			replica.Call("GET /metrics", "").Is(http.StatusOK, `waybill_schema_index_missing{index="`+name+`",table="`+dbtest.SlowTable+`"} 1`,
				`waybill_reaper_sweep_waiting{sweep="secrets"} 1`, `waybill_reaper_sweep_waiting{sweep="deliveries"} 0`)
		}
		first.Send("GET /metrics", nil, nil).Is(http.StatusUnauthorized)
		first.stop(t)

		// The next build can begin only if SIGTERM has ended the first on the server.
		dbtest.Eventually(t, "another replica takes over", func() bool {
			return slices.ContainsFunc(replicas, func(s *service) bool { return strings.Contains(s.log.String(), "building index "+name) })
		})
		require.NoError(t, takeBuilder().process.Kill())
		serve()
		speedUp()
		for _, replica := range replicas {
			replica.log.Await(t, "no index is missing any more")
			replica.Call("GET /metrics", "").Is(http.StatusOK, "waybill_schema_indexes_missing 0", `waybill_reaper_sweep_waiting{sweep="secrets"} 0`)
		}
		plan, err := script(t, db, "plan")
		require.NoError(t, err)
		require.NotContains(t, plan, "DROP")
	})
}

func TestKilledLockHolderIsFollowedByTheNextReplica(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		fixture.Open(t, db.URL, waybill.Options{})
		db.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
		blocker := db.Begin(t)
		_, err := blocker.ExecContext(t.Context(), "DELETE FROM waybill_sources")
		require.NoError(t, err)
		holder := start(t, t.TempDir(), credentials, "--db", db.URL)
		holder.log.Await(t, "a schema change is waiting")
		next := start(t, t.TempDir(), credentials, "--db", db.URL)
		next.Send("GET /readyz", nil, nil).Is(http.StatusServiceUnavailable)

		require.NoError(t, holder.process.Kill())
		next.log.Await(t, "a schema change is waiting")
		require.NoError(t, blocker.Rollback())
		next.ready(t).stop(t)
	})
}

func TestPrintGivesThePartitionsAndTheirVSchema(t *testing.T) {
	t.Parallel()
	printed := func(args ...string) (string, error) {
		return script(t, &dbtest.DB{URL: "postgres://127.0.0.1:1/none"}, append([]string{"print", "--dialect", "mysql"}, args...)...)
	}
	tables, err := printed("--schema-partitions", "4")
	require.NoError(t, err)
	require.Contains(t, tables, "CREATE TABLE waybill_p3_events")

	existing := filepath.Join(t.TempDir(), "old.json")
	require.NoError(t, os.WriteFile(existing, []byte(`{"sharded": true, "vindexes": {"by_id": {"type": "hash"}}, "tables": {"orders": {}}}`), 0o600))
	vschema, err := printed("--schema-partitions", "4", "--vschema", "--merge", existing, "--vindex", "by_id")
	require.NoError(t, err)
	require.True(t, json.Valid([]byte(vschema)))
	require.Regexp(t, `(?s)"orders".*"name": "by_id".*"waybill_p3_events"`, vschema)

	for want, args := range map[string][]string{
		"a power of two":      {"--schema-partitions", "12"},
		"--schema-partitions": {"--vschema"},
		"need --vschema":      {"--schema-partitions", "4", "--merge", existing},
		"--merge: open":       {"--schema-partitions", "4", "--vschema", "--merge", existing + ".none"},
		"name the vindex":     {"--schema-partitions", "4", "--vschema", "--merge", existing},
	} {
		_, err := printed(args...)
		require.ErrorContains(t, err, want)
	}
}
