package staged

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
)

// One INSERT is bounded in bytes, well below MySQL's max_allowed_packet, and in rows, since a driver may keep a
// prepared statement for each number of them.
const (
	statementBytes = units.MiB
	statementRows  = 50
)

// Writer makes the INSERT statements of an emit.
type Writer struct {
	// Dialect is mysql, postgres or sqlite.
	Dialect string

	// Schema holds the table. It is empty for the connection's default.
	Schema string

	MaxPayload int64

	// Sharded is true for the waybill_outbox of a sharded Vitess keyspace. No other has a shard_key.
	Sharded bool
}

// Statement is SQL with its arguments.
type Statement struct {
	SQL  string
	Args []any
}

// Row is an event that has been checked, and given its id.
type Row struct {
	Event
	ID [16]byte
}

// Prepare checks events, and gives them their ids and ctx's trace.
func (w Writer) Prepare(ctx context.Context, events []Event) ([]Row, error) {
	if err := check.Each(events, func(_ int, e Event) error { return w.check(e) }); err != nil {
		return nil, err
	}
	return slicex.Map(events, func(e Event) Row {
		e.Metadata = tracing.Stamp(ctx, e.Metadata)
		return Row{Event: e, ID: e.NewID()}
	}), nil
}

// maxShardKey is the size of its column.
const maxShardKey = 255

func (w Writer) check(e Event) error {
	const remedy = "set ShardKey to the sharding key of the rows that the transaction writes"
	switch {
	case w.Sharded && e.ShardKey == "":
		return check.Errorf(check.ErrInvalid, "the event has no shard key, which a sharded keyspace needs; %s", remedy)
	case w.Sharded && len(e.ShardKey) > maxShardKey:
		return check.Errorf(check.ErrInvalid, "the shard key is %d bytes long, and the limit is %d; %s",
			len(e.ShardKey), maxShardKey, remedy)
	}
	return e.Check(w.MaxPayload)
}

// Size is the bytes of the rows' payloads and metadata.
func Size(rows []Row) (size int64) {
	for _, row := range rows {
		size += int64(len(row.Payload) + len(row.Metadata))
	}
	return size
}

// Statements returns the INSERT statements that stage the rows, in order.
func (w Writer) Statements(rows []Row) (statements []Statement) {
	for len(rows) > 0 {
		n := 1
		for n < min(len(rows), statementRows) && Size(rows[:n+1]) <= statementBytes {
			n++
		}
		statements = append(statements, w.insert(rows[:n]))
		rows = rows[n:]
	}
	return statements
}

// columns are those of waybill_outbox that an emit may set, in the order of [Row.values].
var columns = [...]string{
	"public_id", "payload_bytes", "occurred_micros", "shard_key",
	"type", "content_type", "tenant", "subject", "idempotency_key", "source", "actor", "metadata",
}

// firstText is the first of the columns that hold text.
const firstText = 4

// values returns the row's value for each of the columns, with nil for NULL.
func (r *Row) values(sharded bool) (values [len(columns)]any) {
	values[0] = r.ID[:]
	if r.Payload != nil {
		values[1] = r.Payload
	}
	if !r.OccurredAt.IsZero() {
		values[2] = r.OccurredAt.UnixMicro()
	}
	if sharded {
		values[3] = []byte(r.ShardKey)
	}
	texts := [...]string{r.Type, r.ContentType, r.Tenant, r.Subject, r.Key, r.Source, r.Actor, string(r.Metadata)}
	for i, text := range texts {
		if text != "" {
			values[firstText+i] = text
		}
	}
	return values
}

// shape is everything that the text of an INSERT depends on.
type shape struct {
	Writer
	used [len(columns)]bool
	rows int
}

// singleInserts caches the text of each shape of one row, of which a Writer has at most 512.
var singleInserts sync.Map

// insert names only the columns that some row sets, since each parameter costs the application's transaction time.
func (w Writer) insert(rows []Row) Statement {
	s := shape{Writer: w, rows: len(rows)}
	values := make([]any, 0, len(rows)*len(columns))
	for i := range rows {
		for column, value := range rows[i].values(w.Sharded) {
			s.used[column] = s.used[column] || value != nil
			values = append(values, value)
		}
	}
	args := values[:0]
	for i, value := range values {
		if s.used[i%len(columns)] {
			args = append(args, value)
		}
	}
	if len(rows) > 1 {
		return Statement{SQL: s.text(), Args: args}
	}
	text, known := singleInserts.Load(s)
	if !known {
		text, _ = singleInserts.LoadOrStore(s, s.text())
	}
	return Statement{SQL: text.(string), Args: args}
}

func (s shape) text() string {
	var used []int
	for column := range columns {
		if s.used[column] {
			used = append(used, column)
		}
	}
	tuples, marks := make([]string, s.rows), make([]string, len(used))
	for row := range tuples {
		for i, column := range used {
			marks[i] = s.placeholder(column >= firstText, row*len(used)+i+1)
		}
		tuples[row] = strings.Join(marks, ", ")
	}
	names := strings.Join(slicex.Map(used, func(column int) string { return columns[column] }), ", ")
	return "INSERT INTO " + s.table() + " (" + names + ") VALUES (" + strings.Join(tuples, "), (") + ")"
}

func (w Writer) placeholder(isText bool, number int) string {
	switch {
	case w.Dialect == "postgres":
		return "$" + strconv.Itoa(number)
	case w.Dialect == "mysql" && isText:
		return "CONVERT(CAST(? AS BINARY) USING utf8mb4)" // It is UTF-8, whatever the connection claims to send.
	}
	return "?"
}

func (w Writer) table() string {
	if w.Schema == "" {
		return "waybill_outbox"
	}
	quote := `"`
	if w.Dialect == "mysql" {
		quote = "`"
	}
	return quote + strings.ReplaceAll(w.Schema, quote, quote+quote) + quote + ".waybill_outbox"
}
