package staged

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/internal/tracing"
	"github.com/waybillhq/waybill/internal/units"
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
	if err := check.Each(events, func(_ int, e Event) error { return e.Check(w.MaxPayload) }); err != nil {
		return nil, err
	}
	return slicex.Map(events, func(e Event) Row {
		e.Metadata = tracing.Stamp(ctx, e.Metadata)
		return Row{e, e.NewID()}
	}), nil
}

// Size is the bytes of the rows' payloads and metadata.
func Size(rows []Row) (size int64) {
	for _, row := range rows {
		size += int64(len(row.Payload) + len(row.Metadata))
	}
	return size
}

// Statements returns those that stage the rows, in order.
func (w Writer) Statements(rows []Row) (statements []Statement) {
	for len(rows) > 0 {
		n := 1
		for n < min(len(rows), statementRows) && Size(rows[:n+1]) <= statementBytes {
			n++
		}
		statements, rows = append(statements, w.insert(rows[:n])), rows[n:]
	}
	return statements
}

// column is one of waybill_outbox's. Its value is nil for NULL.
type column struct {
	name   string
	value  func(*Row) any
	isText bool
}

func text(name string, of func(*Row) string) column {
	return column{name, func(r *Row) any { return unlessUnset(of(r), of(r) != "") }, true}
}

func unlessUnset[T any](value T, isSet bool) any {
	if !isSet {
		return nil
	}
	return value
}

var columns = []column{
	{name: "public_id", value: func(r *Row) any { return r.ID[:] }},
	{name: "payload_bytes", value: func(r *Row) any { return unlessUnset(r.Payload, r.Payload != nil) }},
	{name: "occurred_micros", value: func(r *Row) any { return unlessUnset(r.OccurredAt.UnixMicro(), !r.OccurredAt.IsZero()) }},
	text("type", func(r *Row) string { return r.Type }),
	text("content_type", func(r *Row) string { return r.ContentType }),
	text("tenant", func(r *Row) string { return r.Tenant }),
	text("subject", func(r *Row) string { return r.Subject }),
	text("idempotency_key", func(r *Row) string { return r.Key }),
	text("source", func(r *Row) string { return r.Source }),
	text("actor", func(r *Row) string { return r.Actor }),
	text("metadata", func(r *Row) string { return string(r.Metadata) }),
}

// insert names only the columns that some row sets, since each parameter costs the application's transaction time.
func (w Writer) insert(rows []Row) Statement {
	used := slices.DeleteFunc(slices.Clone(columns), func(c column) bool {
		for i := range rows {
			if c.value(&rows[i]) != nil {
				return false
			}
		}
		return true
	})
	tuples, marks, args := make([]string, len(rows)), make([]string, len(used)), make([]any, 0, len(rows)*len(used))
	for i := range rows {
		for n, c := range used {
			args = append(args, c.value(&rows[i]))
			marks[n] = w.placeholder(c, len(args))
		}
		tuples[i] = strings.Join(marks, ", ")
	}
	names := strings.Join(slicex.Map(used, func(c column) string { return c.name }), ", ")
	return Statement{"INSERT INTO " + w.table() + " (" + names + ") VALUES (" + strings.Join(tuples, "), (") + ")", args}
}

func (w Writer) placeholder(c column, number int) string {
	switch {
	case w.Dialect == "postgres":
		return "$" + strconv.Itoa(number)
	case w.Dialect == "mysql" && c.isText:
		return "CONVERT(CAST(? AS BINARY) USING utf8mb4)" // It is UTF-8, whatever the connection claims to send.
	}
	return "?"
}

func (w Writer) table() string {
	const table = "waybill_outbox"
	quote := `"`
	if w.Dialect == "mysql" {
		quote = "`"
	}
	if w.Schema == "" {
		return table
	}
	return quote + strings.ReplaceAll(w.Schema, quote, quote+quote) + quote + "." + table
}
