package systemtest_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/schema"
)

var update = flag.Bool("update", false, "record the rows of a new schema version")

const releasedSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

var releasedRouting = waybill.SubscriptionOptions{
	Name: "routed", Sources: []string{"fanned"}, Filter: "event.payload > 1", Format: waybill.FormatEnvelope, Description: "d",
	Transform: waybill.Transform{Body: "[event.payload]"}, Credentials: oauthAt("https://a.test/token"),
	QueueOptions: waybill.QueueOptions{URL: "https://a.test/", Paused: new(true)},
}

var releasedEventType = waybill.EventTypeOptions{Description: "d", Schema: []byte(`{"type":"object"}`), Example: []byte("{}"), Deprecated: true}

var releasedSchedule = waybill.ScheduleOptions{
	Cron: "30 2 * * *", Timezone: "Europe/Berlin", Queue: "tokens", Type: "t", Payload: []byte("\x00\xff"), ContentType: "a/b",
	Tenant: "scheduled", Priority: 1, Missed: waybill.MissedAll, SkipIfUnfinished: true,
}

// populate stores some of everything. Each release records what it makes of this, and every later one must open that.
// Add to it, and to checkPopulated under a condition on the version, but change nothing.
func populate(t *testing.T, f *fixture.Fixture) {
	f.InMode(waybill.Ordered)
	f.Dead(waybill.NewEvent{Key: "dead", Payload: []byte("dead")})
	f.Put(waybill.NewEvent{Key: "first", Subject: "s", Payload: []byte("\x00\xff")})
	f.Put(waybill.NewEvent{Subject: "s", Payload: []byte("second"), Metadata: json.RawMessage(`{"a":1}`)})
	_, err := f.PutSource(t.Context(), "github", waybill.SourceOptions{Provider: "github", Secret: fixture.GitHubSecret, TypeSuffixPath: "action"})
	require.NoError(t, err)
	f.Register(waybill.ConsumerOptions{EventTypes: []string{"a.*"}})
	f.Subscribe(waybill.SubscriptionOptions{
		Tenant: "acme", Name: "hooks", EventTypes: []string{"a.*"}, Secret: releasedSecret, Headers: map[string]string{"X-Key": "k"},
		Format: waybill.FormatCloudEventBinary, QueueOptions: waybill.QueueOptions{RetrySchedule: []time.Duration{time.Minute}, RateLimit: 100.5},
	})
	f.Publish(waybill.OutboxEvent{Type: "a.relayed", Tenant: "acme", Key: "k"})
	_, err = f.Emit(t.Context(), waybill.OutboxEvent{Type: "a.staged", Tenant: "acme"})
	require.NoError(t, err)

	_, err = f.PutSource(t.Context(), "fanned", waybill.SourceOptions{FanOutOnly: true})
	require.NoError(t, err)
	f.Subscribe(releasedRouting)
	_, err = f.PutEventType(t.Context(), "a.relayed", releasedEventType)
	require.NoError(t, err)

	// A token is random, so it is kept where a later release can find it.
	key, err := f.CreateKey(t.Context(), waybill.KeyOptions{Name: "portal", Tenant: "acme", Scopes: []waybill.Scope{waybill.ScopeRead, waybill.ScopeEmit}})
	require.NoError(t, err)
	_, err = f.DeclareQueue(t.Context(), "tokens", waybill.QueueOptions{})
	require.NoError(t, err)
	_, err = f.Enqueue(t.Context(), "tokens", waybill.NewEvent{Payload: []byte(key.Token)})
	require.NoError(t, err)

	_, err = f.PutSchedule(t.Context(), "nightly", releasedSchedule)
	require.NoError(t, err)
	_, err = f.PauseSchedule(t.Context(), "nightly")
	require.NoError(t, err)

	populatePrivate(t, f)
}

var (
	releasedLimits = waybill.TenantLimits{MaxSubscriptions: 7, APIRate: 2.5}
	releasedExpiry = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

// namedArchive keeps nothing, and gives locations that are the same on every machine.
type namedArchive struct{}

func (namedArchive) Put(context.Context, string, []byte) error { return nil }
func (namedArchive) Location(name string) string               { return "archive/" + name }

// populatePrivate adds what version 2 has for tenants and their data.
func populatePrivate(t *testing.T, f *fixture.Fixture) {
	ctx := t.Context()
	_, err := f.PutTenant(ctx, "acme", releasedLimits)
	require.NoError(t, err)
	_, err = fixture.Open(t, f.DB.URL, waybill.Options{Archive: namedArchive{}, Retention: waybill.Retention{Audit: time.Microsecond}}).Reap(ctx, waybill.ReapOptions{})
	require.NoError(t, err)
	require.NoError(t, f.RequireArchive(ctx, false))

	_, err = f.CreatePortalLink(ctx, waybill.PortalLinkOptions{Tenant: "acme"})
	require.NoError(t, err)
	_, err = f.CreateKey(ctx, waybill.KeyOptions{Tenant: "limited", Scopes: []waybill.Scope{waybill.ScopeInspect}, Queues: []string{"private"}, ExpiresAt: releasedExpiry})
	require.NoError(t, err)
	_, err = f.PutEventType(ctx, "b.internal", waybill.EventTypeOptions{Internal: true})
	require.NoError(t, err)

	_, err = f.DeclareQueue(ctx, "private", waybill.QueueOptions{})
	require.NoError(t, err)
	require.NoError(t, f.SetEncryption(ctx, true))
	_, err = f.EnqueueMany(ctx, "private", []waybill.NewEvent{{Key: "erased", Subject: "gone"}, {Payload: []byte("encrypted")}})
	require.NoError(t, err)
	require.NoError(t, f.SetEncryption(ctx, false))
	_, err = f.Erase(ctx, waybill.ErasureOptions{Subject: "gone", Note: "request 1"})
	require.NoError(t, err)
}

func checkPrivate(t *testing.T, f *fixture.Fixture) {
	ctx := t.Context()
	tenant, err := f.GetTenant(ctx, "acme")
	require.NoError(t, err)
	require.Equal(t, releasedLimits, tenant.TenantLimits)
	rehearsed, err := f.Erase(ctx, waybill.ErasureOptions{Tenant: "acme", DryRun: true})
	require.NoError(t, err)
	require.Len(t, rehearsed.Archives, 1)
	audit, err := f.ListAudit(ctx, waybill.AuditFilter{Action: "portal.link", Tenant: "acme"})
	require.NoError(t, err)
	require.Len(t, audit.Items, 1)
	keys, err := f.ListTenantKeys(ctx, "limited", waybill.PageOptions{})
	require.NoError(t, err)
	require.Equal(t, []string{"private"}, keys.Items[0].Queues)
	require.Equal(t, releasedExpiry, keys.Items[0].ExpiresAt)
	eventType, err := f.GetEventType(ctx, "b.internal")
	require.NoError(t, err)
	require.True(t, eventType.Internal)

	erasures, err := f.ListErasures(ctx, waybill.PageOptions{})
	require.NoError(t, err)
	require.Equal(t, "request 1", erasures.Items[0].Note)
	require.Equal(t, waybill.Erased{Events: 1, Dropped: 1}, erasures.Items[0].Erased)
	repeat, err := f.Enqueue(ctx, "private", waybill.NewEvent{Key: "erased"})
	require.NoError(t, err)
	require.True(t, repeat.Duplicate)
	claimed, err := f.Claim(ctx, "private", waybill.ClaimOptions{Max: 2})
	require.NoError(t, err)
	require.Equal(t, []string{"encrypted"}, fixture.Payloads(claimed))
}

func checkPopulated(t *testing.T, f *fixture.Fixture, version int) {
	if version >= 2 {
		checkPrivate(t, f)
		schedule, err := f.GetSchedule(t.Context(), "nightly")
		require.NoError(t, err)
		require.Equal(t, releasedSchedule, schedule.ScheduleOptions)
		require.True(t, schedule.Paused)

		eventType, err := f.GetEventType(t.Context(), "a.relayed")
		require.NoError(t, err)
		require.Equal(t, releasedEventType, eventType.EventTypeOptions)

		routed, created, err := f.CreateSubscription(t.Context(), releasedRouting)
		require.NoError(t, err, "it has the same options and credentials")
		require.False(t, created)
		_, err = f.EnqueueMany(t.Context(), "fanned", []waybill.NewEvent{{Payload: []byte("1")}, {Payload: []byte("2")}})
		require.NoError(t, err)
		require.Len(t, f.In(routed.ID, waybill.Pending), 1)
		require.Empty(t, f.In("fanned", waybill.Pending))
	}
	require.Equal(t, "no good", f.Attempts(f.List(waybill.Dead)[0].ID)[0].Error)
	require.True(t, f.Put(waybill.NewEvent{Key: "first"}).Duplicate)
	f.Put(waybill.NewEvent{Subject: "s", Payload: []byte("third")})
	for _, payload := range []string{"\x00\xff", "second", "third"} {
		claimed := f.TakeOne()
		require.Equal(t, payload, string(claimed.Event.Payload))
		require.NoError(t, f.Complete(t.Context(), claimed.Lease))
	}

	tokens, err := f.Claim(t.Context(), "tokens", waybill.ClaimOptions{Max: 1})
	require.NoError(t, err)
	key, err := f.Authenticate(t.Context(), string(tokens[0].Event.Payload))
	require.NoError(t, err)
	require.Equal(t, "acme", key.Tenant)
	require.ElementsMatch(t, []waybill.Scope{waybill.ScopeRead, waybill.ScopeEmit}, key.Scopes)

	inbox, err := f.Inbox(t.Context(), "github")
	require.NoError(t, err)
	body := []byte(`{"action": "opened"}`)
	_, err = inbox.Receive(t.Context(), fixture.GitHubHeaders("issues", "1", body), body)
	require.NoError(t, err)
	require.Equal(t, "issues.opened", f.In("github", "")[0].EventType)

	f.Publish(waybill.OutboxEvent{Type: "a.repeat", Tenant: "acme", Key: "k"})
	require.Equal(t, []string{"a.relayed", "a.staged"}, f.Read(10))
	page, err := f.ListSubscriptions(t.Context(), waybill.SubscriptionFilter{Tenant: new("acme")})
	require.NoError(t, err)
	receiver := fixture.NewReceiver(t)
	require.InDelta(t, 100.5, f.Change(page.Items[0].ID, waybill.SubscriptionChange{URL: &receiver.URL}).Queue.RateLimit, 0)
	fixture.Run(t, f.Client)
	for range 2 {
		request := receiver.Next()
		require.NoError(t, verify(t, releasedSecret, request))
		require.Equal(t, "k acme", request.Header.Get("X-Key")+" "+request.Header.Get("Ce-Tenant"))
	}
}

// cell is a value that is not NULL, in a form that JSON keeps exactly.
type cell struct {
	Int   *int64   `json:"int,omitempty"`
	Real  *float64 `json:"real,omitempty"`
	Text  *string  `json:"text,omitempty"`
	Bytes *[]byte  `json:"bytes,omitempty"`
	Bool  *bool    `json:"bool,omitempty"`
}

type recordedRow struct {
	Table string          `json:"table"`
	Cells map[string]cell `json:"cells"`
}

// dump returns a SQLite database's rows, one on each line.
func dump(t *testing.T, db *dbtest.DB) []byte {
	var text bytes.Buffer
	for table := range strings.SplitSeq(dbtest.Value[string](t, db, "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table' AND name GLOB 'waybill_*'"), ",") {
		conn, err := db.SQL.Conn(t.Context())
		require.NoError(t, err)
		require.NoError(t, database.EachRow(t.Context(), conn, "SELECT * FROM "+table, nil, func(rows *sql.Rows) error {
			row := recordedRow{table, cellsOf(t, rows)}
			if name := row.Cells["name"].Text; table == "waybill_meta" && strings.HasPrefix(*name, "schema_") {
				return nil // They are in the record of the schema.
			}
			return json.NewEncoder(&text).Encode(row)
		}))
		require.NoError(t, conn.Close())
	}
	return text.Bytes()
}

func cellsOf(t *testing.T, rows *sql.Rows) map[string]cell {
	columns, err := rows.ColumnTypes()
	require.NoError(t, err)
	cells := make([]cell, len(columns))
	into := make([]any, len(columns))
	for i, column := range columns {
		c := &cells[i]
		into[i] = map[string]any{"INTEGER": &c.Int, "REAL": &c.Real, "TEXT": &c.Text, "BLOB": &c.Bytes, "BOOLEAN": &c.Bool}[column.DatabaseTypeName()]
	}
	require.NoError(t, rows.Scan(into...))
	named := map[string]cell{}
	for i, c := range cells {
		if c != (cell{}) {
			named[columns[i].Name()] = c
		}
	}
	return named
}

func (c cell) value() any {
	switch {
	case c.Int != nil:
		return *c.Int
	case c.Real != nil:
		return *c.Real
	case c.Text != nil:
		return *c.Text
	case c.Bytes != nil:
		return *c.Bytes
	}
	return *c.Bool
}

// restore makes a database as a release left it.
func restore(t *testing.T, db *dbtest.DB, folder string) {
	script, err := os.ReadFile(filepath.Join(folder, string(db.Dialect)+".sql"))
	require.NoError(t, err)
	db.Script(t, string(script))
	db.Exec(t, "DELETE FROM waybill_meta WHERE name NOT LIKE 'schema%'") // The record of the rows has these too.
	db.Exec(t, "DELETE FROM waybill_leases")
	rows, err := os.ReadFile(filepath.Join(folder, "rows.jsonl"))
	require.NoError(t, err, "make generate records a new version")
	for line := range bytes.Lines(rows) {
		var row recordedRow
		require.NoError(t, json.Unmarshal(line, &row))
		names := slices.Sorted(maps.Keys(row.Cells))
		db.Exec(t, fmt.Sprintf("INSERT INTO %s (%s) %s VALUES (?%s)", row.Table, strings.Join(names, ", "), db.Pick("", "OVERRIDING SYSTEM VALUE", ""), strings.Repeat(", ?", len(names)-1)),
			slicex.Map(names, func(name string) any { return row.Cells[name].value() })...)
		if _, hasID := row.Cells["id"]; hasID && db.Dialect == database.Postgres {
			db.Exec(t, fmt.Sprintf("SELECT setval(pg_get_serial_sequence('%[1]s', 'id'), max(id)) FROM %[1]s", row.Table))
		}
	}
}

// catalog is the server's own description of the tables, defaults included, and owes nothing to package schema.
// The lines are sorted here, since a vtgate ignores the ORDER BY of a GROUP_CONCAT over a UNION.
func catalog(t *testing.T, db *dbtest.DB) []string {
	t.Helper()
	lines, err := database.QueryAll(t.Context(), db.SQL, func(line *string) []any { return []any{line} }, db.Pick(
		`SELECT CONCAT_WS(' ', table_name, ordinal_position, column_name, column_type, is_nullable, column_default, collation_name, extra)
		FROM information_schema.columns WHERE table_schema = DATABASE()
		UNION ALL SELECT CONCAT_WS(' ', table_name, index_name, seq_in_index, column_name, non_unique)
		FROM information_schema.statistics WHERE table_schema = DATABASE()`,
		`SELECT concat_ws(' ', table_name, rank() OVER (PARTITION BY table_name ORDER BY ordinal_position), -- A drop leaves a gap.
			column_name, data_type, is_nullable, column_default, collation_name, identity_generation)
		FROM information_schema.columns WHERE table_schema = 'public'
		UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'`,
		`SELECT concat_ws(' ', t.name, c.cid, c.name, c.type, c."notnull", c.dflt_value, c.pk) FROM sqlite_schema t, pragma_table_info(t.name) c
		UNION ALL SELECT sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL`))
	require.NoError(t, err)
	require.NotEmpty(t, lines)
	slices.Sort(lines)
	return lines
}

func raiseFence(t *testing.T, db *sql.DB) {
	t.Helper()
	_, err := schema.Fence(t.Context(), db, schema.FenceOptions{Options: schema.Options{Logger: new(dbtest.Log).Logger()}})
	require.NoError(t, err)
}

func releasedFolder(version int) string {
	return filepath.Join("..", "..", "pkg", "schema", "testdata", "released", fmt.Sprint(version))
}

func TestPopulatedDatabaseOfEachReleaseOpensWholeAndEqualsAFreshOne(t *testing.T) {
	path := filepath.Join(releasedFolder(schema.Version), "rows.jsonl")
	if _, err := os.Stat(path); err != nil && *update {
		db := dbtest.New(t, database.SQLite)
		populate(t, fixture.New(t, db, db.URL, waybill.Options{}))
		require.NoError(t, os.WriteFile(path, dump(t, db), 0o600))
	}
	dbtest.Each(t, func(t *testing.T, fresh *dbtest.DB) {
		fixture.Open(t, fresh.URL, waybill.Options{})
		for version := 1; version <= schema.Version; version++ {
			for _, fenceFirst := range []bool{false, true} {
				db := dbtest.New(t, fresh.Dialect)
				restore(t, db, releasedFolder(version))
				f := fixture.New(t, db, db.URL, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}})
				if fenceFirst {
					raiseFence(t, db.SQL)
				}
				checkPopulated(t, f, version)
				raiseFence(t, db.SQL)
				require.Equal(t, catalog(t, fresh), catalog(t, db), "version %d", version)
			}
		}
	})
}

func TestWholeServiceWorksBehindPgBouncerAndLeavesNoLock(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		pooled := db.Pooler(t)
		var opened []<-chan error
		for range 3 {
			opened = append(opened, dbtest.Go(func() error {
				client, err := waybill.Open(t.Context(), pooled, waybill.Options{Logger: new(dbtest.Log).Logger()})
				if err != nil {
					return err
				}
				return client.Close()
			}))
		}
		for _, result := range opened {
			require.NoError(t, dbtest.Receive(t, result))
		}
		db.Exec(t, "ALTER TABLE waybill_sources DROP COLUMN delay")
		f := fixture.New(t, db, pooled, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}})
		populate(t, f)
		checkPopulated(t, f, schema.Version)
		require.Empty(t, f.Reaped(waybill.ReapOptions{}))

		db.DropIndex(t, "waybill_deliveries", "state_due_at")
		through, err := database.Open(t.Context(), pooled, 2)
		require.NoError(t, err)
		defer through.Close()
		_, err = schema.Apply(t.Context(), through.SQL, schema.ApplyOptions{Options: schema.Options{Logger: new(dbtest.Log).Logger()}})
		require.NoError(t, err, "a small index needs no session")
		for range 20 { // The client above keeps the pooler's connections changing places.
			shared, err := database.SharesSessions(t.Context(), through.SQL)
			require.NoError(t, err)
			require.True(t, shared)
		}

		db.DropIndex(t, "waybill_deliveries", "state_due_at")
		log := &dbtest.Log{}
		options := waybill.Options{Schema: waybill.SchemaOptions{LargeTable: 1}, Logger: log.Logger(), Sender: waybill.SenderOptions{Disable: true}}
		stop := fixture.Run(t, fixture.Open(t, pooled, options))
		log.Await(t, "goes through a pooler in transaction mode")
		stop()
		options.Schema.URL = db.URL
		fixture.Run(t, fixture.Open(t, pooled, options))
		log.Await(t, "no index is missing any more")
		require.Zero(t, db.Count(t, "pg_locks l JOIN pg_database d ON d.oid = l.database WHERE l.locktype = 'advisory' AND d.datname = current_database()"))
	})
}

func TestFenceIsRaisedThroughPgBouncer(t *testing.T) {
	dbtest.On(t, postgresOnly, func(t *testing.T, db *dbtest.DB) {
		restore(t, db, releasedFolder(1))
		pooled := db.Pooler(t)
		f := fixture.New(t, db, pooled, waybill.Options{Sender: waybill.SenderOptions{AllowNetworks: fixture.Loopback}})
		through, err := database.Open(t.Context(), pooled, 2)
		require.NoError(t, err)
		defer through.Close()
		raiseFence(t, through.SQL)
		require.Equal(t, 1, db.Count(t, "waybill_meta WHERE name = 'schema_fence'"))
		checkPopulated(t, f, 1)
	})
}
