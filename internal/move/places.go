package move

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage"
)

// This file decides where each event goes, and which position it has there. Whatever belongs to an event follows it.

// An event has one row, at its home. A marker can also have copies, which nothing follows.
const createPlaces = `CREATE TABLE IF NOT EXISTS waybill_move_places (
	event_id     bigint NOT NULL,
	part         smallint NOT NULL,
	is_home      boolean NOT NULL,
	old_position bigint,
	position     bigint,
	PRIMARY KEY (event_id, part),
	KEY idx_part_old_position (part, old_position)
) ENGINE = InnoDB`

// labels are those of an event, whether it is stored or staged.
type labels struct {
	eventType, tenant, subject, key string
}

func (l labels) isNotice() bool {
	return strings.HasPrefix(l.eventType, routing.ReservedPrefix)
}

// placeEvents takes the webhooks and jobs first, since a notice in the log can be about one.
func (m *mover) placeEvents(ctx context.Context) error {
	names, err := column[string](ctx, m.db, spreadSources)
	if err != nil {
		return err
	}
	isSpread := map[string]bool{}
	for _, name := range names {
		isSpread[name] = true
	}
	err = m.walk(ctx, walk{
		step: "place webhooks and jobs", table: "waybill_events", where: "position IS NULL", key: "id",
		handle: func(tx *sql.Tx, ids []string) (int64, error) { return m.placeInbound(ctx, tx, ids, isSpread) },
	})
	if err != nil {
		return err
	}
	return m.walk(ctx, walk{
		step: "place outbox events", table: "waybill_events", where: "position IS NOT NULL", key: "position",
		handle: func(tx *sql.Tx, positions []string) (int64, error) { return m.placeLog(ctx, tx, positions) },
	})
}

func (m *mover) placeInbound(ctx context.Context, tx *sql.Tx, ids []string, isSpread map[string]bool) (int64, error) {
	type event struct {
		id     int64
		source string
		labels
	}
	fields := func(e *event) []any { return []any{&e.id, &e.source, &e.tenant, &e.subject, &e.key} }
	events, err := database.QueryAll(ctx, tx, fields,
		"SELECT id, source, tenant, subject, idempotency_key FROM waybill_events WHERE id IN ("+list(ids)+")")
	if err != nil {
		return 0, err
	}
	var places []string
	for _, e := range events {
		home := m.count.Of(e.source)
		if isSpread[e.source] {
			home = m.count.OfEvent(e.tenant, e.subject, e.key, home)
		}
		places = append(places, fmt.Sprintf("(%d, %d, true, NULL, NULL)", e.id, home))
	}
	return int64(len(places)), insertPlaces(ctx, tx, places)
}

func insertPlaces(ctx context.Context, tx *sql.Tx, places []string) error {
	if len(places) == 0 {
		return nil
	}
	return execAll(ctx, tx, "INSERT INTO waybill_move_places VALUES "+list(places))
}

// logEntry is an outbox event. If a tenant's queue has a delivery of it, that is its tenant, even once it has been erased.
type logEntry struct {
	id, position, createdAt int64
	publicID                []byte
	isErased                bool
	labels
}

func readLogEntries(ctx context.Context, tx *sql.Tx, positions []string) ([]logEntry, error) {
	fields := func(e *logEntry) []any {
		return []any{&e.id, &e.position, &e.createdAt, &e.publicID, &e.isErased, &e.eventType, &e.subject, &e.key, &e.tenant}
	}
	return database.QueryAll(ctx, tx, fields, `
		SELECT id, position, created_at, public_id, erased_at IS NOT NULL, type, subject, idempotency_key, coalesce((
			SELECT q.tenant FROM waybill_deliveries d STRAIGHT_JOIN waybill_queues q ON q.id = d.queue_id
			WHERE d.event_id = e.id AND q.tenant <> '' LIMIT 1), tenant)
		FROM waybill_events e FORCE INDEX (idx_position) WHERE position IN (`+list(positions)+") ORDER BY position")
}

func (m *mover) placeLog(ctx context.Context, tx *sql.Tx, positions []string) (written int64, _ error) {
	entries, err := readLogEntries(ctx, tx, positions)
	if err != nil {
		return 0, err
	}
	heads := make([]int64, m.count)
	for p := range heads {
		if heads[p], err = m.newPosition(ctx, tx, partition.Number(p), m.oldHead); err != nil {
			return 0, err
		}
	}
	var places []string
	for _, e := range entries {
		if e.isNotice() || len(places) >= batchRows { // A notice can be about an event of this batch.
			if err := insertPlaces(ctx, tx, places); err != nil {
				return 0, err
			}
			places = nil
		}
		home, err := m.homeOfOutboxEvent(ctx, tx, e.labels, fmt.Sprint(storedPayload, e.id))
		if err != nil {
			return 0, err
		}
		for _, p := range m.holdersOf(e, home) {
			heads[p]++
			written++
			places = append(places, fmt.Sprintf("(%d, %d, %t, %d, %d)", e.id, p, p == home, e.position, heads[p]))
		}
	}
	return written, insertPlaces(ctx, tx, places)
}

// holdersOf gives every partition a marker that has lost its labels, since a repeat could go to any. It does not if the event
// had no key, or if retention has passed it and so would never remove the copies.
func (m *mover) holdersOf(e logEntry, home partition.Number) []partition.Number {
	if e.isErased && e.tenant == "" && e.position > m.oldLowWater && e.mayHaveHadKey() {
		return m.all()
	}
	return []partition.Number{home}
}

// mayHaveHadKey goes by the id, which is a UUIDv7 without one. A hash can have that version, but hardly a plausible time too.
func (e logEntry) mayHaveHadKey() bool {
	const year = 365 * 24 * time.Hour
	id := uuid.UUID(e.publicID)
	seconds, _ := id.Time().UnixTime()
	return id.Version() != 7 || time.UnixMicro(e.createdAt).Sub(time.Unix(seconds, 0)).Abs() > year
}

// Followed by a row's id, these select its event's id, its payload and that payload's original size.
const (
	storedPayload = `SELECT public_id, payload, size - coalesce(length(metadata), 0) - coalesce(length(headers), 0)
		FROM waybill_events WHERE id = `
	stagedPayload = "SELECT public_id, payload_bytes, coalesce(length(payload_bytes), 0) FROM " + closedOutbox + " WHERE id = "
)

// homeOfOutboxEvent puts all that have no label into one partition, so that they keep their order. A notice with no tenant goes
// with the event that it is about, where an erasure looks for it.
func (m *mover) homeOfOutboxEvent(ctx context.Context, tx *sql.Tx, l labels, payloadQuery string) (partition.Number, error) {
	if !l.isNotice() || l.tenant != "" {
		return m.count.OfEvent(l.tenant, l.subject, l.key, partition.First), nil
	}
	var stored storage.StoredPayload
	if err := tx.QueryRowContext(ctx, payloadQuery).Scan(&stored.EventID, &stored.Bytes, &stored.Size); err != nil {
		return 0, err
	}
	about, err := stored.NoticeIsAbout(m.SecretKeys...)
	if err != nil {
		return 0, err
	}
	home, err := number(ctx, tx, `
		SELECT part FROM waybill_events e JOIN waybill_move_places ON event_id = e.id AND is_home WHERE public_id = ?`, about[:])
	return partition.Number(home), err // It is the first if there is no such event.
}

// newPosition returns the place in a partition's log that has the same events behind it as a place in the old log.
//
// The first partition counts on from the old head. A position that somebody has saved is thus before all that a partition has,
// and whoever goes on from it skips nothing.
func (m *mover) newPosition(ctx context.Context, q database.Querier, p partition.Number, old int64) (int64, error) {
	position, err := number(ctx, q, `
		SELECT position FROM waybill_move_places FORCE INDEX (idx_part_old_position)
		WHERE part = ? AND old_position <= ? ORDER BY old_position DESC LIMIT 1`, int(p), old)
	return max(position, m.startOfLog(p)), err
}

func (m *mover) startOfLog(p partition.Number) int64 {
	return max(p.Base(), m.oldHead)
}

func (m *mover) all() []partition.Number {
	all := make([]partition.Number, m.count)
	for p := range all {
		all[p] = partition.Number(p)
	}
	return all
}
