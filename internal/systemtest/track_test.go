package systemtest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func track(t *testing.T, f *fixture.Fixture, table string, options waybill.TrackOptions) waybill.Tracked {
	t.Helper()
	dbtest.SkipOnVitess(t, "triggers")
	tracked, err := f.Track(t.Context(), table, options)
	require.NoError(t, err)
	return tracked
}

// changes returns what has been emitted since the last call, one line an event, with the JSON in one form.
func changes(t *testing.T, f *fixture.Fixture) []string {
	t.Helper()
	f.Register(waybill.ConsumerOptions{FromStart: true})
	batch := f.Next(100)
	if len(batch.Events) > 0 {
		require.NoError(t, f.Ack(t.Context(), batch.Lease, waybill.AckOptions{}))
	}
	require.Zero(t, f.DB.Count(t, "waybill_rejected"))
	return slicex.Map(batch.Events, func(e waybill.Event) string {
		var payload any
		decoder := json.NewDecoder(bytes.NewReader(e.Payload))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&payload))
		text, err := json.Marshal(payload)
		require.NoError(t, err)
		return strings.Join([]string{e.Type, e.Subject, e.Tenant, e.Actor, string(text)}, "|")
	})
}

func TestTrackedTableEmitsItsChangesAndNothingElse(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		db := f.DB
		db.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY, org bigint, name varchar(20)"+db.Pick("", "", " COLLATE NOCASE")+", password text, editor text)")
		options := waybill.TrackOptions{Prefix: "user", TenantColumn: "org", Actor: "upper(NEW.editor)", Exclude: []string{"password", "editor"}}
		track(t, f, "users", waybill.TrackOptions{})
		tracked := track(t, f, "users", options) // It replaces the first.
		require.Equal(t, db.Dialect == database.MySQL, strings.Contains(strings.Join(tracked.Warnings, ""), "on MySQL, dropping or renaming a column"))

		db.Exec(t, "INSERT INTO users VALUES (9007199254740993, 7, 'ann', 'hunter2', 'root')")
		for _, set := range []string{"name = 'ann'", "password = 'changed'", "name = 'Ann'", "name = 'Ann '", "name = NULL", "name = NULL"} {
			db.Exec(t, "UPDATE users SET "+set)
		}
		tx := db.Begin(t)
		_, err := tx.ExecContext(t.Context(), "UPDATE users SET name = 'rolled back'")
		require.NoError(t, errors.Join(err, tx.Rollback()))
		db.Exec(t, "DELETE FROM users")

		line := func(verb, name string) string {
			return "user." + verb + `|users/9007199254740993|7|ROOT|{"row":{"id":9007199254740993,"name":` + name + `,"org":7},"table":"users"}`
		}
		require.Equal(t, []string{
			line("created", `"ann"`), line("updated", `"Ann"`), line("updated", `"Ann "`), line("updated", "null"), line("deleted", "null"),
		}, changes(t, f))

		track(t, f, "users", waybill.TrackOptions{Remove: true})
		require.Empty(t, track(t, f, "users", waybill.TrackOptions{Remove: true}).Statements)
		db.Exec(t, "INSERT INTO users (id) VALUES (1)")
		require.Empty(t, changes(t, f))
	})
}

func TestOddNamesValuesAndCompositeKeysAreTracked(t *testing.T) {
	dbtest.SkipOnVitess(t, "triggers")
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{Schema: waybill.SchemaOptions{Name: db.Pick("", "Way bill", "")}})
		const table, column = "Ord'er \"li`nes\\ é $waybill$", "se'l\"e`ct\\ %s :x"
		mark := db.Pick("`", `"`, `"`)
		quoted := func(name string) string { return mark + strings.ReplaceAll(name, mark, mark+mark) + mark }
		db.Exec(t, fmt.Sprintf("CREATE TABLE %s (%s text, %s varchar(20), bin %s, doc json, nothing_ text, PRIMARY KEY (bin, %[3]s))"+db.Pick(" CHARSET utf8mb4", "", ""),
			quoted(table), quoted(column), quoted("key"), db.Pick("varbinary(8)", "bytea", "blob")))
		track(t, f, table, waybill.TrackOptions{Prefix: "line", Actor: "NEW." + quoted(column)})

		db.Exec(t, "INSERT INTO "+quoted(table)+" VALUES (?, ?, ?, ?, NULL)", "\"😀\\\n", "a/b%", []byte{0, 255}, `{"a": [1, null]}`)
		name := func(text string) string {
			encoded, err := json.Marshal(text)
			require.NoError(t, err)
			return string(encoded)
		}
		want := "line.created|" + table + "/00ff/a%2Fb%25||\"😀\\\n|" +
			`{"row":{"bin":"00ff","doc":{"a":[1,null]},"key":"a/b%","nothing_":null,` + name(column) + `:"\"😀\\\n"},"table":` + name(table) + `}`
		if db.Dialect == database.Postgres {
			db.Exec(t, `CREATE VIEW waybill_rejected AS SELECT * FROM "Way bill".waybill_rejected`)
		}
		require.Equal(t, []string{want}, changes(t, f))

		db.Exec(t, "UPDATE "+quoted(table)+" SET doc = ?", `["\u0000", "\\u0000", "\ud83d\ude00"]`)
		require.Regexp(t, `"doc":\["(\\u0000|\x{FFFD})","\\\\u0000","😀"\]`, changes(t, f)[0])
	})
}

func TestTrackedTimeIsInUTCWhateverTheWritersZone(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "CREATE TABLE visits (at "+db.Pick("timestamp(6)", "timestamptz", "")+")")
		require.Contains(t, strings.Join(track(t, f, "visits", waybill.TrackOptions{}).Warnings, ""), "no primary key")
		db.Exec(t, "INSERT INTO visits VALUES ('2026-03-04 05:06:07.123456+02:00')")
		require.Equal(t, []string{`visits.created|visits|||{"row":{"at":"2026-03-04T03:06:07.123456+00:00"},"table":"visits"}`}, changes(t, f))
	})
}

func TestMistakeInTrackingLeavesTheTableAsItWas(t *testing.T) {
	dbtest.SkipOnVitess(t, "triggers")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY, name text)")
		track(t, f, "users", waybill.TrackOptions{Prefix: "first"})
		for want, options := range map[string]waybill.TrackOptions{
			`has no column "pasword"`:   {Exclude: []string{"pasword"}},
			`has no column "org"`:       {TenantColumn: "org"},
			"every column is left out":  {Exclude: []string{"id", "name"}},
			"must not be waybill":       {Prefix: "waybill.x"},
			"is not a valid expression": {Actor: "name"},
			"not a valid expression":    {Actor: "NEW.nope"},
		} {
			_, err := f.Track(t.Context(), "users", options)
			require.ErrorIs(t, err, waybill.ErrInvalid)
			require.ErrorContains(t, err, want)
		}
		_, err := f.Track(t.Context(), "users; DROP TABLE users", waybill.TrackOptions{})
		require.ErrorIs(t, err, waybill.ErrNotFound)
		_, err = f.Track(t.Context(), "waybill_outbox", waybill.TrackOptions{})
		require.ErrorContains(t, err, "Waybill's own")
		require.NotEmpty(t, track(t, f, "users", waybill.TrackOptions{Prefix: "dry", DryRun: true}).Statements)

		if f.DB.Dialect != database.SQLite {
			writer := f.DB.Begin(t)
			_, err := writer.ExecContext(t.Context(), "DELETE FROM users")
			require.NoError(t, err)
			_, err = f.Track(t.Context(), "users", waybill.TrackOptions{Prefix: "blocked"})
			require.ErrorContains(t, err, "an open transaction holds the table")
			require.NoError(t, writer.Rollback())
		}
		f.DB.Exec(t, "INSERT INTO users VALUES (1, 'ann')")
		require.Contains(t, changes(t, f)[0], "first.created")
	})
}

func TestTableNamedWaybillNeedsAPrefixOfItsOwn(t *testing.T) {
	dbtest.SkipOnVitess(t, "triggers")
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE waybill (id bigint PRIMARY KEY)")
		_, err := f.Track(t.Context(), "waybill", waybill.TrackOptions{})
		require.ErrorIs(t, err, waybill.ErrInvalid, "its rows would reach the subscriptions to Waybill's own events")
		track(t, f, "waybill", waybill.TrackOptions{Prefix: "shipment"})
	})
}

func TestColumnsChangeInTheDocumentedOrder(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		f.DB.Exec(t, "CREATE TABLE users (id bigint PRIMARY KEY, old text)")
		track(t, f, "users", waybill.TrackOptions{})
		track(t, f, "users", waybill.TrackOptions{Exclude: []string{"old"}})
		f.DB.Exec(t, "ALTER TABLE users DROP COLUMN old")
		f.DB.Exec(t, "ALTER TABLE users ADD COLUMN secret text")
		f.DB.Exec(t, "INSERT INTO users VALUES (1, 'hunter2')")
		require.Equal(t, []string{`users.created|users/1|||{"row":{"id":1},"table":"users"}`}, changes(t, f))
	})
}

func TestTablesThatSwappedNamesAreTrackedAgain(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		for _, name := range []string{"orders", "orders_new"} {
			f.DB.Exec(t, "CREATE TABLE "+name+" (id bigint PRIMARY KEY)")
			track(t, f, name, waybill.TrackOptions{})
		}
		f.DB.Exec(t, "ALTER TABLE orders RENAME TO orders_old")
		f.DB.Exec(t, "ALTER TABLE orders_new RENAME TO orders")
		track(t, f, "orders", waybill.TrackOptions{})
		track(t, f, "orders_old", waybill.TrackOptions{Remove: true})

		f.DB.Exec(t, "INSERT INTO orders VALUES (1)")
		f.DB.Exec(t, "INSERT INTO orders_old VALUES (2)")
		require.Equal(t, []string{`orders.created|orders/1|||{"row":{"id":1},"table":"orders"}`}, changes(t, f))
	})
}

func TestTrackingAgainDoesNotWaitForAnEmitter(t *testing.T) {
	fixture.Installed.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "CREATE TABLE orders (id bigint PRIMARY KEY)")
		track(t, f, "orders", waybill.TrackOptions{})
		_, err := f.EmitTx(t.Context(), waybill.SQLTx(db.Begin(t)), waybill.OutboxEvent{Type: "open"})
		require.NoError(t, err)
		track(t, f, "orders", waybill.TrackOptions{Prefix: "order"})
	})
}

// To replace them is not atomic there, so a write in between would emit twice.
func TestTrackingAgainLeavesUnchangedMySQLTriggersAlone(t *testing.T) {
	fixture.Installed.On(t, []database.Dialect{database.MySQL}, func(t *testing.T, db *dbtest.DB) {
		f := fixture.New(t, db, db.URL, waybill.Options{})
		db.Exec(t, "CREATE TABLE orders (id bigint PRIMARY KEY, org bigint, doc json, at timestamp NULL)")
		replaced := func() bool {
			return len(track(t, f, "orders", waybill.TrackOptions{TenantColumn: "org", Actor: "USER()"}).Statements) > 0
		}
		require.True(t, replaced())
		require.False(t, replaced())

		db.Exec(t, "ALTER TABLE orders ADD COLUMN note text")
		require.True(t, replaced())
		db.Exec(t, "DROP TRIGGER "+dbtest.Value[string](t, db, "SELECT MIN(trigger_name) FROM information_schema.triggers WHERE trigger_schema = DATABASE()"))
		require.True(t, replaced())
		require.False(t, replaced())
	})
}

func TestExtremeValuesDoNotFailTheWrite(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		db := f.DB
		db.Exec(t, "CREATE TABLE t (id bigint PRIMARY KEY, editor "+db.Pick("varbinary(2)", "bytea", "blob")+
			", doc json, hidden json, n double precision, big "+db.Pick("longblob", "bytea", "blob")+")")
		track(t, f, "t", waybill.TrackOptions{Actor: "NEW.editor", Exclude: []string{"hidden"}})
		db.Exec(t, "INSERT INTO t (id, editor, n, big) VALUES (1, ?, 1234567890.123456, ?)", []byte{0xff, 0xfe}, []byte{1})
		require.Regexp(t, `\|fffe\|.*"big":"01","doc":null`, changes(t, f)[0])

		db.Exec(t, "UPDATE t SET n = 1234567890.123459")
		var payload struct{ Row struct{ N float64 } }
		require.NoError(t, json.Unmarshal([]byte(strings.SplitN(changes(t, f)[0], "|", 5)[4]), &payload))
		require.Equal(t, "1234567890.123459", strconv.FormatFloat(payload.Row.N, 'f', -1, 64))

		for set, want := range map[database.Dialect]map[string]string{
			database.MySQL: {
				"big = REPEAT('a', 34 * 1024 * 1024)":            `"big":{"omitted_bytes":35651584,`,
				"doc = CONCAT(REPEAT('[', 99), REPEAT(']', 99))": `"doc":{"omitted_bytes":198,`,
			},
			database.Postgres: {`doc = '[1e999999]', hidden = '1e999999'`: `"doc":"[1e999999]"`},
			database.SQLite:   {"n = 9e999": `"n":"Infinity"`},
		}[db.Dialect] {
			db.Exec(t, "UPDATE t SET "+set)
			require.Contains(t, changes(t, f)[0], want)
		}
	})
}
