package systemtest_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/outbox"
)

// role is a database account with only the rights that docs/outbox.md gives one of its kind.
type role struct {
	url  string
	pool *sql.DB
}

// roleName differs for each test database, since roles belong to the server.
func roleName(db *dbtest.DB, kind string) string {
	return kind + "_" + strings.TrimPrefix(db.Name, "waybill_test_")
}

func newRole(t *testing.T, db *dbtest.DB, kind string) role {
	dbtest.SkipOnVitess(t, "accounts")
	t.Helper()
	name := roleName(db, kind)
	db.Exec(t, "CREATE USER "+name+db.Pick(" IDENTIFIED BY", " PASSWORD", "")+" 'secret'")
	address, err := url.Parse(db.URL)
	require.NoError(t, err)
	address.User = url.UserPassword(name, "secret")
	pool, err := sql.Open(db.Driver, db.DSNOf(address))
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		require.NoError(t, pool.Close())
		_, err := db.SQL.ExecContext(ctx, db.Pick("", "DROP OWNED BY "+name+" CASCADE; ", "")+"DROP USER "+name)
		require.NoError(t, err)
	})
	return role{address.String(), pool}
}

// grant runs the manual's own statements for one kind of role. A SELECT among them gives more statements to run.
func grant(t *testing.T, db *dbtest.DB, kind string) {
	t.Helper()
	manual, err := os.ReadFile("../../docs/outbox.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)-- " + db.Pick("MySQL", "PostgreSQL", "") + ": " + kind + "\\b[^\n]*\n(.*?);\n(\n|```)").FindSubmatch(manual)
	require.NotNil(t, block, kind)
	text := regexp.MustCompile(`\bapp\b`).ReplaceAllString(strings.ReplaceAll(string(block[1]), "wb_"+kind, roleName(db, kind)), db.Name)
	for statement := range strings.SplitSeq(text, ";\n") {
		statements := []string{statement}
		if strings.HasPrefix(statement, "SELECT") {
			require.NoError(t, json.Unmarshal(dbtest.Value[[]byte](t, db, "SELECT JSON_ARRAYAGG(s) FROM ("+statement+") q (s)"), &statements))
		}
		for _, s := range statements {
			db.Exec(t, s)
		}
	}
}

func TestDocumentedGrantsAreEnoughAndGiveNoMore(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		schema, prefix := db.Pick("", "waybill", ""), db.Pick("", "waybill.", "")
		owner, service, emitter, writer := newRole(t, db, "owner"), newRole(t, db, "service"), newRole(t, db, "emitter"), newRole(t, db, "writer")
		denied := func(r role, statement string) {
			t.Helper()
			_, err := r.pool.ExecContext(t.Context(), statement)
			require.Equal(t, database.Denied, database.Classify(err), "%s: %v", statement, err)
		}

		grant(t, db, "owner")
		options := waybill.Options{Schema: waybill.SchemaOptions{Name: schema}, Retention: noRetention.Retention}
		fixture.Open(t, owner.url, options)
		db.Exec(t, "ALTER TABLE "+prefix+"waybill_deliveries DROP COLUMN replay_of") // The owner can upgrade too.
		asOwner := fixture.Open(t, owner.url, options)

		grant(t, db, "service")
		options.Schema.VerifyOnly = true
		f := fixture.New(t, db, service.url, options)
		exercise(t, f, inSQLTx(t, service.pool))
		denied(service, "DROP TABLE "+prefix+"waybill_events")

		db.Exec(t, "DROP TABLE "+prefix+"waybill_api_keys")
		db.Exec(t, db.Pick("REVOKE ALL ON waybill_api_keys FROM "+roleName(db, "service"), "SELECT 1", ""))
		_, err := waybill.Open(t.Context(), service.url, waybill.Options{Schema: waybill.SchemaOptions{Name: schema, URL: owner.url}, Logger: new(dbtest.Log).Logger()})
		require.ErrorContains(t, err, "grant it SELECT, INSERT, UPDATE and DELETE", "it is not ready without its rights on a new table")
		grant(t, db, "service")

		grant(t, db, "emitter")
		emit, err := outbox.New(outbox.Options{Dialect: outbox.Dialect(db.Dialect), Schema: schema})
		require.NoError(t, err)
		_, err = emit.Emit(t.Context(), emitter.pool, outbox.Event{Type: "from.go", Key: "k"})
		require.NoError(t, err)
		_, err = emitter.pool.ExecContext(t.Context(), "INSERT INTO "+prefix+"waybill_outbox (type) VALUES ('from.sql')")
		require.NoError(t, err)
		denied(emitter, "SELECT * FROM "+prefix+"waybill_outbox")

		db.Exec(t, "CREATE TABLE orders (id bigint PRIMARY KEY)")
		db.Exec(t, "GRANT INSERT ON orders TO "+roleName(db, "writer"))
		if db.Dialect == database.Postgres {
			db.Exec(t, "ALTER TABLE orders OWNER TO "+roleName(db, "owner"))
		} else if !dbtest.Value[bool](t, db, "SELECT @@log_bin_trust_function_creators OR NOT @@log_bin") {
			db.Exec(t, "GRANT SUPER ON *.* TO "+roleName(db, "owner"))
			asOwner = fixture.Open(t, owner.url, options)
		}
		_, err = asOwner.Track(t.Context(), "orders", waybill.TrackOptions{})
		require.NoError(t, err)
		_, err = writer.pool.ExecContext(t.Context(), "INSERT INTO orders VALUES (1)")
		require.NoError(t, err, "a tracked table's writer needs no right on Waybill's tables")
		denied(writer, "INSERT INTO "+prefix+"waybill_outbox (type) VALUES ('forged')")

		require.Equal(t, []string{"from.go", "from.sql", "orders.created"}, f.Read(10))
	})
}
