package systemtest_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// requireTracking requires a line of TABLE STATE PROBLEMS for each tracked table in the status, and that the metrics
// agree. It returns the remedies.
func requireTracking(t *testing.T, api *fixture.API, want ...string) (remedies string) {
	t.Helper()
	var status wire.Overview
	require.NoError(t, json.Unmarshal([]byte(api.Call("GET /v1/status", "").Is(http.StatusOK).Body), &status))
	metrics := api.Call("GET /metrics", "").Is(http.StatusOK).Body
	var got []string
	problems := 0
	for _, table := range status.System.Tracking {
		got = append(got, strings.Join(append([]string{table.Table, table.State}, table.Problems...), " "))
		remedies += table.Remedy + "\n"
		require.Regexp(t, `waybill_tracked_tables\{state="`+table.State+`"\} [1-9]`, metrics)
		for _, problem := range table.Problems {
			problems++
			require.Contains(t, metrics,
				`waybill_tracked_table_problem{problem="`+problem+`",state="`+table.State+`",table="`+table.Table+`"} 1`)
		}
	}
	require.Equal(t, want, got)
	require.Equal(t, problems, strings.Count(metrics, "\nwaybill_tracked_table_problem"))
	return remedies
}

func TestRebuiltTableIsReportedUntilItIsTrackedAgain(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		api, options := f.Serve(), waybill.TrackOptions{Prefix: "user", Exclude: []string{"password"}}
		requireTracking(t, api)
		const columns = " (id bigint PRIMARY KEY, password text)"
		f.DB.Exec(t, "CREATE TABLE users"+columns)
		track(t, f, "users", options)
		requireTracking(t, api, "users ok")

		f.DB.Exec(t, "CREATE TABLE users_copy"+columns)
		f.DB.Exec(t, "ALTER TABLE users RENAME TO users_old")
		requireTracking(t, api, "users_old changed table_renamed")
		f.DB.Exec(t, "ALTER TABLE users_copy RENAME TO users")
		remedies := requireTracking(t, api, "users broken triggers_missing", "users_old changed table_renamed")
		require.Contains(t, remedies, "run: waybill track users --prefix=user --exclude=password\n")
		require.Contains(t, remedies, "run: waybill track users_old --remove\n")

		track(t, f, "users_old", waybill.TrackOptions{Remove: true})
		requireTracking(t, api, "users broken triggers_missing")
		track(t, f, "users", options)
		requireTracking(t, api, "users ok")
		f.DB.Exec(t, "INSERT INTO users VALUES (1, 'hunter2')")
		require.Equal(t, []string{`user.created|users/1|||{"row":{"id":1},"table":"users"}`}, changes(t, f))

		f.DB.Exec(t, "DROP TABLE users")
		require.Contains(t, requireTracking(t, api, f.DB.Pick("", "public.", "")+"users broken table_missing"), "users --remove")
		track(t, f, "users", waybill.TrackOptions{Remove: true})
		requireTracking(t, api)
	})
}

func TestRenamedTableLeavesNoRecordBehind(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY)")
		track(t, f, "users", waybill.TrackOptions{})
		f.DB.Exec(t, "ALTER TABLE users RENAME TO people")
		track(t, f, "people", waybill.TrackOptions{})
		requireTracking(t, f.Serve(), "people ok")
	})
}

func TestChangedTypeIsReported(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		api := f.Serve()
		db.Exec(t, "CREATE TABLE t (id bigint PRIMARY KEY, v "+db.Pick("json", "bytea", "")+", hidden int)")
		track(t, f, "t", waybill.TrackOptions{Exclude: []string{"hidden"}})
		change := func(name, to string) {
			db.Exec(t, "ALTER TABLE t "+db.Pick("MODIFY "+name+" ", "ALTER "+name+" TYPE ", "")+to)
		}
		change("hidden", "bigint")
		requireTracking(t, api, "t ok")
		for _, to := range []string{"text", "varchar(9)", "varchar(10)"} {
			change("v", to)
			require.Equal(t, "run: waybill track t --exclude=hidden\n", requireTracking(t, api, "t changed type_changed"))
			track(t, f, "t", waybill.TrackOptions{Exclude: []string{"hidden"}})
			requireTracking(t, api, "t ok")
		}
	})
}

func TestChildThatEmitsNothingIsReported(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.Postgres}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		api := f.Serve()
		db.Exec(t, "CREATE TABLE cars (id bigint PRIMARY KEY, pin text); CREATE TABLE vans () INHERITS (cars)")
		const remedy = "waybill track vans --prefix=cars --exclude=pin"
		require.Contains(t, track(t, f, "cars", waybill.TrackOptions{Exclude: []string{"pin"}}).Warnings[0], remedy)
		require.Contains(t, requireTracking(t, api, "cars broken child_untracked"), remedy)
		track(t, f, "vans", waybill.TrackOptions{Prefix: "cars", Exclude: []string{"pin"}})
		requireTracking(t, api, "cars ok", "vans ok")

		db.Exec(t, "CREATE TABLE logs (id bigint) PARTITION BY LIST (id)")
		track(t, f, "logs", waybill.TrackOptions{})
		db.Exec(t, "CREATE TABLE rest PARTITION OF logs DEFAULT")
		requireTracking(t, api, "cars ok", "logs ok", "vans ok")
		db.Exec(t, "ALTER TABLE rest DISABLE TRIGGER ALL; ALTER TABLE vans ENABLE REPLICA TRIGGER waybill_track")
		requireTracking(t, api, "cars broken child_untracked", "logs broken child_untracked", "vans broken triggers_missing")
		track(t, f, "logs", waybill.TrackOptions{})
		track(t, f, "vans", waybill.TrackOptions{})
		requireTracking(t, api, "cars ok", "logs ok", "vans ok")
	})
}

func TestServiceWithTheLeastRightsSeesThatTriggersAreGone(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		options := waybill.Options{Schema: waybill.SchemaOptions{Name: db.Pick("", "waybill", "")}}
		owner, service := fixture.New(t, db, db.URL, options), newRole(t, db, "service")
		db.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY)")
		track(t, owner, "users", waybill.TrackOptions{})
		grant(t, db, "service")
		options.Schema.VerifyOnly = true
		api := fixture.New(t, db, service.url, options).Serve()
		requireTracking(t, api, db.Pick("users unchecked not_visible", "users ok", ""))

		db.Exec(t, "DROP TABLE users")
		db.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY)")
		requireTracking(t, api, "users broken triggers_missing"+db.Pick(" not_visible", "", ""))
	})
}

func TestMySQLWarnsOfACascadeAndReplacesCopiedTriggers(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "CREATE TABLE t (id bigint PRIMARY KEY, up bigint, CONSTRAINT tree FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE)")
		tracked := track(t, f, "t", waybill.TrackOptions{DryRun: true})
		require.Contains(t, strings.Join(tracked.Warnings, "\n"), `the foreign key "tree" changes or deletes emit nothing`)
		db.Script(t, strings.ReplaceAll(strings.Join(tracked.Statements, ";\n")+";", " AFTER ", "_copy AFTER "))
		track(t, f, "t", waybill.TrackOptions{Prefix: "node"})
		db.Exec(t, "INSERT INTO t VALUES (1, NULL)")
		require.Len(t, changes(t, f), 1)
	})
}

func TestTextThatIsNotUTF8ArrivesAsItsBytes(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "CREATE TABLE t (name text PRIMARY KEY, n integer)")
		track(t, f, "t", waybill.TrackOptions{Actor: "NEW.name"})
		db.Exec(t, "INSERT INTO t VALUES (CAST(x'636166e900' AS text), 1)")
		require.Equal(t, []string{
			`t.created|t/caf%E9%00||caf%E9%00|{"row":{"n":1,"name":{"charset":"unknown","hex":"636166e900"}},"table":"t"}`,
		}, changes(t, f))
	})
}
