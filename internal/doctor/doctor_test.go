package doctor

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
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
	"github.com/waybillhq/waybill/pkg/schema"
)

func TestMain(m *testing.M) {
	dbtest.Main(m)
}

var (
	servers  = []database.Dialect{database.Postgres, database.MySQL}
	checks   = []string{"connection", "rights", "schema", "settings", "durability", "tables", "ids", "log", "writes", "clock", "pooler", "transactions", "tracking", "secrets", "consumers", "schedules", "queues", "reaper"}
	verified = schema.Options{VerifyOnly: true}
)

type report []Finding

// examine is Examine with limits that a busy machine does not reach. It holds every result to what the package promises.
func examine(t *testing.T, url string, options schema.Options, adjust ...func(*examination)) report {
	t.Helper()
	e := &examination{url: url, options: options, limits: defaultLimits, now: time.Now}
	e.limits.checkTime, e.limits.roundTrip = dbtest.Patience, dbtest.Patience
	for _, change := range adjust {
		change(e)
	}
	findings := e.run(t.Context())
	require.Equal(t, checks, slices.Compact(slicex.Map(findings, func(f Finding) string { return f.Check })))
	for _, f := range findings {
		require.NotEmpty(t, f.Detail, f)
		require.Equal(t, f.Level == OK, f.Remedy == "", f)
		require.NotContains(t, f.Detail+f.Remedy, dbtest.RolePassword)
	}
	return findings
}

func (r report) of(check string) report {
	return slices.DeleteFunc(slices.Clone(r), func(f Finding) bool { return f.Check != check })
}

// is requires that a check has one finding, of a level and with some texts in its detail.
func (r report) is(t *testing.T, check string, level Level, texts ...string) Finding {
	t.Helper()
	found := r.of(check)
	require.Len(t, found, 1)
	require.Equal(t, level, found[0].Level, found[0])
	for _, text := range texts {
		require.Contains(t, found[0].Detail, text)
	}
	return found[0]
}

// isWell requires that every other check is OK, but for that of durability, which test servers give up for speed.
func (r report) isWell(t *testing.T, except ...string) {
	t.Helper()
	for _, check := range checks {
		if check != "durability" && !slices.Contains(except, check) {
			r.is(t, check, OK)
		}
	}
}

func install(t *testing.T, db *dbtest.DB, name string) {
	t.Helper()
	_, err := schema.EnsureSchema(t.Context(), db.SQL, schema.Options{Name: name, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
}

// obey runs the statements that end a remedy.
func obey(t *testing.T, db *dbtest.DB, f Finding) {
	t.Helper()
	_, statements, found := strings.Cut(strings.Replace(f.Remedy, " the table: ", " run: ", 1), "run: ")
	require.True(t, found, f)
	for statement := range strings.SplitSeq(statements, "; ") {
		db.Exec(t, statement)
	}
}

func TestSoundDatabasePassesEveryCheck(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		install(t, db, "")
		r := examine(t, db.URL, schema.Options{URL: db.URL})
		r.isWell(t)
		require.Regexp(t, db.Pick("^MySQL", "^PostgreSQL", "^SQLite")+` \d+\.\d`, r[0].Detail)
	})
}

func TestEmptyDatabaseIsLeftEmpty(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		r := examine(t, db.URL, schema.Options{})
		r.is(t, "schema", Warning, "lacks table waybill_activity")
		r.is(t, "consumers", Skipped)
		r.is(t, "rights", OK)
		r.is(t, "tracking", OK, "no table is tracked")
		examine(t, db.URL, verified).is(t, "schema", Failure, "will not start")

		if db.Dialect == database.SQLite {
			r.is(t, "connection", Warning, "does not exist yet")
			files, err := os.ReadDir(db.Name)
			require.NoError(t, err)
			require.Empty(t, files)
			return
		}
		require.Zero(t, db.Count(t, "information_schema.tables WHERE table_schema = "+db.Pick("DATABASE()", "current_schema()", "")))
	})
}

func TestWithoutAConnectionTheOtherChecksAreSkipped(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		remedies := map[string]string{"redis://user:" + dbtest.RolePassword + "@127.0.0.1/0": "correct the db setting"}
		if db.Dialect == database.SQLite {
			path := filepath.Join(db.Name, "notes.txt")
			require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("not a database\n", 100)), 0o600))
			remedies["sqlite:"+path] = "names a SQLite file"
		} else {
			link := db.Link(t)
			link.SetDown(true)
			stranger, err := url.Parse(db.URL)
			require.NoError(t, err)
			stranger.User = url.UserPassword("nobody_at_all", dbtest.RolePassword)
			remedies[link.URL], remedies[stranger.String()] = "the server is up", "check the user"
		}
		for address, remedy := range remedies {
			r := examine(t, address, schema.Options{})
			require.Contains(t, r.is(t, "connection", Failure).Remedy, remedy)
			for _, check := range checks[1:] {
				r.is(t, check, Skipped)
			}
		}
	})
}

func TestFindingsAreJSONWithNoEmptyRemedy(t *testing.T) {
	t.Parallel()
	findings := Examine(t.Context(), "sqlite:"+filepath.Join(t.TempDir(), "new", "waybill.db"), waybill.Options{})
	text, err := json.Marshal(report(findings).of("clock"))
	require.NoError(t, err)
	require.JSONEq(t, `[{"check": "clock", "level": "ok", "detail": "SQLite uses this machine's clock"}]`, string(text))
}

func TestReadOnlyOrSlowServerIsNamed(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		examine(t, db.URL, verified, func(e *examination) { e.limits.roundTrip = 0 }).is(t, "connection", Warning, "round trips")
		db.SetReadOnly(t, true)
		defer db.SetReadOnly(t, false)
		examine(t, db.URL, verified).is(t, "connection", Failure, "takes no writes")
	})
}

func TestPacketLimitIsJudgedByThePayloadsThatTheSettingsAdmit(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, database.MySQL)
	var packet int64 // The setting is the whole server's, so it is the payloads that move.
	require.NoError(t, db.SQL.QueryRowContext(t.Context(), "SELECT @@max_allowed_packet").Scan(&packet))
	remedies := func(options waybill.Options) string {
		return strings.Join(slicex.Map(report(Examine(t.Context(), db.URL, options)).of("connection"), func(f Finding) string { return f.Remedy }), "\n")
	}
	raise := fmt.Sprintf("max_allowed_packet = %d`", 2*packet)
	require.Contains(t, remedies(waybill.Options{MaxPayload: packet}), raise)
	require.Contains(t, remedies(waybill.Options{MaxOutboxPayload: packet}), raise)
	require.NotContains(t, remedies(waybill.Options{MaxPayload: packet - 1}), "max_allowed_packet")
}

func TestLockedTableCostsOnlyItsOwnCheck(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		install(t, db, "")
		conn, err := db.SQL.Conn(t.Context())
		require.NoError(t, err)
		defer database.Discard(conn)
		_, err = conn.ExecContext(t.Context(), db.Pick("LOCK TABLES waybill_meta WRITE", "BEGIN; LOCK TABLE waybill_meta", ""))
		require.NoError(t, err)

		r := examine(t, db.URL, verified, func(e *examination) { e.limits.checkTime = 5 * time.Second })
		r.is(t, "schema", Failure, "did not answer within 5s")
		r.is(t, "clock", OK)
	})
}

func TestSkewIsReportedInBothDirectionsButDelayIsNotSkew(t *testing.T) {
	dbtest.On(t, servers, func(t *testing.T, db *dbtest.DB) {
		offBy := func(d time.Duration) func(*examination) {
			return func(e *examination) { e.now = func() time.Time { return time.Now().Add(d) } }
		}
		examine(t, db.URL, verified, offBy(time.Minute)).is(t, "clock", Warning, "behind")
		examine(t, db.URL, verified, offBy(-time.Hour)).is(t, "clock", Failure, "ahead of")

		// To this clock, each question takes 20 seconds to reach the server, and its answer no time.
		asking := false
		examine(t, db.URL, verified, func(e *examination) {
			e.now = func() time.Time {
				if asking = !asking; asking {
					return time.Now().Add(-20 * time.Second)
				}
				return time.Now()
			}
		}).is(t, "clock", OK)
	})
}

func TestSchemaIsJudgedByWhatAStartWouldDo(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		install(t, db, "")
		db.Exec(t, "ALTER TABLE waybill_leases ADD COLUMN note bigint")
		examine(t, db.URL, verified).is(t, "schema", OK, "does not use column waybill_leases.note")

		db.DropIndex(t, dbtest.SlowTable, dbtest.SlowColumn)
		require.Contains(t, examine(t, db.URL, schema.Options{}).is(t, "schema", Warning, dbtest.SlowColumn).Remedy, "start Waybill")
		require.Equal(t, applyByHand, examine(t, db.URL, verified).is(t, "schema", Warning, dbtest.SlowColumn).Remedy)

		db.Exec(t, "CREATE INDEX "+db.IndexName(dbtest.SlowTable, dbtest.SlowColumn)+" ON "+dbtest.SlowTable+" (failed_at)")
		obey(t, db, examine(t, db.URL, verified).is(t, "schema", Warning, "and should be"))

		db.Exec(t, "DELETE FROM waybill_meta WHERE name = 'schema_version'")
		examine(t, db.URL, verified).is(t, "schema", Warning, "lacks schema version")
		db.Exec(t, "ALTER TABLE waybill_deliveries DROP COLUMN replay_of")
		examine(t, db.URL, verified).is(t, "schema", Failure, "column waybill_deliveries.replay_of")
		db.Exec(t, "UPDATE waybill_meta SET value = 999 WHERE name = 'schema_oldest_binary'")
		examine(t, db.URL, schema.Options{}).is(t, "schema", Failure, "so upgrade it")
	})
}

func TestFenceThatIsNotRaisedIsMentionedAndOneThatIsUnfinishedIsWarnedOf(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		version1, err := os.ReadFile("../../pkg/schema/testdata/released/1/" + string(db.Dialect) + ".sql")
		require.NoError(t, err)
		db.Script(t, string(version1))
		install(t, db, "")
		found := examine(t, db.URL, verified).is(t, "schema", OK, "the fence is not raised", "waybill schema fence")
		require.NotContains(t, found.Detail, "does not use")

		db.Exec(t, "UPDATE waybill_meta SET value = 2 WHERE name = 'schema_oldest_binary'")
		require.Contains(t, examine(t, db.URL, verified).is(t, "schema", Warning, "partly").Remedy, "waybill schema fence")

		_, err = schema.Fence(t.Context(), db.SQL, schema.FenceOptions{Options: schema.Options{Logger: silent}})
		require.NoError(t, err)
		require.NotContains(t, examine(t, db.URL, verified).is(t, "schema", OK).Detail, "fence")
	})
}

func TestPoolerMattersOnlyIfAReplicaMustBuildThroughIt(t *testing.T) {
	t.Parallel()
	db := dbtest.New(t, database.Postgres)
	install(t, db, "")
	pooled := db.Pooler(t)
	r := examine(t, pooled, schema.Options{})
	require.Contains(t, r.is(t, "pooler", Warning, "db leads through a pooler").Remedy, "set schema.url")
	r.isWell(t, "pooler")
	examine(t, pooled, schema.Options{URL: db.URL}).is(t, "pooler", OK, "leads past it")
	examine(t, pooled, schema.Options{URL: pooled}).is(t, "pooler", Warning, "schema.url leads through")
	examine(t, pooled, verified).is(t, "pooler", OK, "only waybill schema apply")
}

func TestSchemaURLMustLeadToTheSameDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		require.NoError(t, db.SQL.PingContext(t.Context()))
		examine(t, db.URL, schema.Options{URL: dbtest.New(t, db.Dialect).URL}).is(t, "pooler", Failure, "another database")
		examine(t, db.URL, schema.Options{URL: "nonsense"}).is(t, "pooler", Failure, "schema.url: ")
	})
}
