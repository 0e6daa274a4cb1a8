package staged

import (
	"context"
	"strconv"
	"strings"

	"github.com/waybillhq/waybill/internal/check"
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

// Prepare checks events, and returns their ids and the statements that stage them in order, with ctx's trace.
func (w Writer) Prepare(ctx context.Context, events []Event) (ids [][16]byte, statements []Statement, err error) {
	if err := check.Each(events, func(_ int, e Event) error { return e.Check(w.MaxPayload) }); err != nil {
		return nil, nil, err
	}
	var rows []string
	var args []any
	size := 0
	for i, e := range events {
		id := e.NewID()
		e.Metadata = tracing.Stamp(ctx, e.Metadata)
		ids = append(ids, id)
		rows = append(rows, w.row(e, id, &args))
		size += len(e.Payload) + len(e.Metadata)
		if last := i == len(events)-1; last || len(rows) == statementRows || size+len(events[i+1].Payload) > statementBytes {
			statements = append(statements, Statement{w.head() + strings.Join(rows, ", "), args})
			rows, args, size = nil, nil, 0
		}
	}
	return ids, statements, nil
}

func (w Writer) head() string {
	table, quote := "waybill_outbox", `"`
	if w.Dialect == "mysql" {
		quote = "`"
	}
	if w.Schema != "" {
		table = quote + strings.ReplaceAll(w.Schema, quote, quote+quote) + quote + "." + table
	}
	return "INSERT INTO " + table + " (public_id, payload_bytes, occurred_micros, " +
		"type, content_type, tenant, subject, idempotency_key, source, actor, metadata) VALUES "
}

// row adds an event's values to args, and returns their placeholders.
func (w Writer) row(e Event, id [16]byte, args *[]any) string {
	var marks []string
	add := func(value any, mark string) {
		if *args = append(*args, value); w.Dialect == "postgres" {
			mark = "$" + strconv.Itoa(len(*args))
		}
		marks = append(marks, mark)
	}
	var payload, occurred any // NULL unless they are set.
	if e.Payload != nil {
		payload = e.Payload
	}
	if !e.OccurredAt.IsZero() {
		occurred = e.OccurredAt.UnixMicro()
	}
	for _, value := range []any{id[:], payload, occurred} {
		add(value, "?")
	}
	textMark := "?"
	if w.Dialect == "mysql" {
		textMark = "CONVERT(CAST(? AS BINARY) USING utf8mb4)" // It is UTF-8, whatever the connection claims to send.
	}
	for _, text := range []string{e.Type, e.ContentType, e.Tenant, e.Subject, e.Key, e.Source, e.Actor, string(e.Metadata)} {
		add(text, textMark)
	}
	return "(" + strings.Join(marks, ", ") + ")"
}
