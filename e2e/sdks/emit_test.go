package sdks

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/outbox"
)

type event struct {
	wire.NewEvent
	KeyPerSource bool `json:"key_per_source,omitempty"`
}

// emitCase is one call in a transaction of its own.
type emitCase struct {
	Commit bool    `json:"commit"`
	Events []event `json:"events"`
}

func emitCases() []emitCase {
	const awkward = `é😀 '"\ %s ? $1 `
	raw := func(text string) json.RawMessage { return json.RawMessage(text) }
	nested := func(depth int) json.RawMessage {
		return raw(strings.Repeat(`{"[":`, depth) + "1" + strings.Repeat("}", depth))
	}
	sized := func(size int) json.RawMessage { return raw(`{"a":"` + strings.Repeat("x", size-8) + `"}`) }
	full := wire.NewEvent{
		Type: "t" + awkward, Payload: raw(`{"é":[1,"\n",null]}`), ContentType: "application/json", Tenant: awkward, Subject: awkward,
		IdempotencyKey: awkward, Source: awkward, Actor: awkward, Metadata: raw(`{"é":"\u0000"}`),
		OccurredAt: time.Date(2030, 1, 2, 3, 4, 5, 678e6, time.FixedZone("", 5*3600)),
	}
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	singles := []wire.NewEvent{
		full, full, {Type: "bare"}, {},
		{Type: "t", Payload: raw("null")}, {Type: "t", Payload: raw(`"text"`)},
		{Type: "t", PayloadBase64: []byte{}}, {Type: "t", PayloadBase64: everyByte},
		{Type: "t", PayloadBase64: make([]byte, 1<<20)}, {Type: "t", PayloadBase64: make([]byte, 1<<20+1)},
		{Type: "t", Metadata: raw("{}")}, {Type: "t", Metadata: raw("[]")},
		{Type: "t", Metadata: nested(100)}, {Type: "t", Metadata: nested(101)},
		{Type: "t", Metadata: sized(64 << 10)}, {Type: "t", Metadata: sized(64<<10 + 1)},
		{Type: "t", OccurredAt: time.Unix(0, 0)}, {Type: "t", OccurredAt: time.Date(1, 1, 2, 0, 0, 0, 1e6, time.UTC)},
		{Type: "t", OccurredAt: time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC)},
		{Type: "t", OccurredAt: time.Date(9999, 12, 31, 23, 0, 0, 0, time.FixedZone("", -2*3600))},
	}
	bytesLong := func(n int) string { return strings.Repeat("é", n/2) + strings.Repeat("x", n%2) }
	for _, text := range []string{"a\x00", bytesLong(255), bytesLong(256), bytesLong(1024), bytesLong(1025)} {
		singles = append(singles, wire.NewEvent{Type: text}, wire.NewEvent{Type: "t", ContentType: text},
			wire.NewEvent{Type: "t", Tenant: text}, wire.NewEvent{Type: "t", Subject: text}, wire.NewEvent{Type: "t", Source: text},
			wire.NewEvent{Type: "t", IdempotencyKey: text}, wire.NewEvent{Type: "t", Actor: text})
	}
	many := make([]event, 1001)
	for i := range many {
		many[i].Type, many[i].Subject = "many", fmt.Sprint(i)
	}
	large := event{NewEvent: wire.NewEvent{Type: "large", PayloadBase64: make([]byte, 600_000)}}
	return append(
		slicex.Map(singles, func(e wire.NewEvent) emitCase { return emitCase{true, []event{{NewEvent: e}}} }),
		emitCase{true, []event{{full, true}}}, emitCase{true, []event{}}, emitCase{true, []event{large, many[0], large}},
		emitCase{true, many[:120]}, emitCase{true, many}, emitCase{true, append(slices.Clone(many[:60]), event{})},
		emitCase{false, many[:1]}, emitCase{false, many[:1000]},
	)
}

// emitInGo does what a subject's emit does, and returns the same lines.
func emitInGo(t *testing.T, db *dbtest.DB, cases []emitCase) (lines []string) {
	emitter, err := outbox.New(outbox.Options{Dialect: outbox.Dialect(db.Dialect)})
	require.NoError(t, err)
	for _, c := range cases {
		tx := db.Begin(t)
		ids, err := emitter.Emit(t.Context(), tx, slicex.Map(c.Events, func(e event) outbox.Event {
			if e.Payload != nil {
				e.PayloadBase64 = e.Payload
			}
			return outbox.Event{
				Type: e.Type, Payload: e.PayloadBase64, ContentType: e.ContentType, Tenant: e.Tenant, Subject: e.Subject,
				Key: e.IdempotencyKey, KeyPerSource: e.KeyPerSource, Source: e.Source, Actor: e.Actor,
				OccurredAt: e.OccurredAt, Metadata: e.Metadata,
			}
		})...)
		if err != nil {
			require.ErrorIs(t, err, outbox.ErrInvalid)
			lines = append(lines, "invalid")
		} else {
			lines = append(lines, strings.Join(append([]string{"ids"}, slicex.Map(ids, outbox.ID.String)...), " "))
		}
		if c.Commit {
			require.NoError(t, tx.Commit())
		} else {
			require.NoError(t, tx.Rollback())
		}
	}
	return lines
}

// stagedRows returns a line for each row of the outbox. A long value stands there as its hash.
func stagedRows(t *testing.T, db *dbtest.DB) []string {
	const columns = "public_id, type, payload, payload_bytes, content_type, tenant, subject, idempotency_key, source, actor, " +
		"occurred_at, occurred_micros, metadata"
	type row [13]sql.NullString
	rows, err := database.QueryAll(t.Context(), db.SQL, func(r *row) (into []any) {
		for i := range r {
			into = append(into, &r[i])
		}
		return into
	}, "SELECT "+columns+" FROM waybill_outbox ORDER BY id")
	require.NoError(t, err)
	return slicex.Map(rows, func(r row) string {
		words := []string{outbox.ID([]byte(r[0].String)).String()}
		for _, value := range r[1:] {
			if len(value.String) > 100 {
				value.String = fmt.Sprintf("%x", sha256.Sum256([]byte(value.String)))
			}
			words = append(words, fmt.Sprintf("%t%q", value.Valid, value.String))
		}
		return strings.Join(words, " ")
	})
}

var uuidV7 = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`)

// withNumberedIDs numbers the random ids in the order in which they first appear.
func withNumberedIDs(lines []string) []string {
	numbers := map[string]int{}
	return slicex.Map(lines, func(line string) string {
		return uuidV7.ReplaceAllStringFunc(line, func(id string) string {
			if numbers[id] == 0 {
				numbers[id] = len(numbers) + 1
			}
			return fmt.Sprint("#", numbers[id])
		})
	})
}

func TestEachDriverRefusesAndStoresWhatGoDoes(t *testing.T) {
	drivers := map[database.Dialect]map[string]language{
		database.Postgres: {"pg": typescript, "psycopg": python, "psycopg-async": python},
		database.MySQL:    {"mysql2": typescript, "pymysql": python},
		database.SQLite:   {"sqlite3": python},
	}
	dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
		golang.require(t)
		require.Zero(t, start(t, t.TempDir(), []string{"WAYBILL_DB=" + db.URL}, append(golang.command("waybill"), "schema", "apply")...).exitCode())
		cases, file := emitCases(), filepath.Join(t.TempDir(), "cases.json")
		text, err := json.Marshal(cases)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, text, 0o600))
		want := withNumberedIDs(slices.Concat(emitInGo(t, db, cases), stagedRows(t, db)))
		require.Contains(t, want, "invalid")

		var first string
		for driver, l := range drivers[db.Dialect] {
			l.require(t)
			db.Exec(t, "DELETE FROM waybill_outbox")
			subject := start(t, t.TempDir(), nil, append(l.command("subject"), "emit", driver, db.URL, db.Pick(db.Name, "public", "main"), file)...)
			require.Zero(t, subject.exitCode())
			require.Equal(t, want, withNumberedIDs(slices.Concat(subject.lines(""), stagedRows(t, db))), driver)
			first = strings.TrimPrefix(subject.lines("")[0], "ids ")
		}

		relayed, err := serve(t, db).GetEvent(t.Context(), first, "")
		require.NoError(t, err)
		require.Equal(t, cases[0].Events[0].Payload, relayed.Payload)
		require.Zero(t, db.Count(t, "waybill_rejected"))
	})
}
