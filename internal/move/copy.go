package move

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
)

// This file copies rows inside the server. Only their keys and labels come to this process.

// sorted has the keys that go to each partition.
type sorted map[partition.Number][]string

func (t table) step() string {
	return "copy " + t.name
}

func (m *mover) copyTables(ctx context.Context) error {
	for _, t := range tables {
		if err := m.copyTable(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) copyTable(ctx context.Context, t table) error {
	columns, err := column[string](ctx, m.db, `
		SELECT column_name FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name = ? AND column_name <> 'keyspace_id'`, partition.First.Prefix()+t.name)
	if err != nil {
		return err
	}
	sort := m.sortRows
	if t.name == outbox.name {
		sort = m.sortStaged
	}
	handle := func(tx *sql.Tx, keys []string) (written int64, _ error) {
		byPartition, err := sort(ctx, tx, t, list(keys))
		if err != nil {
			return 0, err
		}
		for p, own := range byPartition {
			if err := m.copyRows(ctx, tx, t, columns, p, list(own)); err != nil {
				return 0, err
			}
			written += int64(len(own))
		}
		return written, nil
	}
	return m.walk(ctx, walk{
		step: t.step(), table: t.source(), key: t.key, isBinaryKey: t.isBinaryKey, size: t.size, handle: handle,
	})
}

func (m *mover) sortRows(ctx context.Context, tx *sql.Tx, t table, keys string) (sorted, error) {
	type row struct {
		key   string
		part  *partition.Number
		label sql.NullString
	}
	rows, err := database.QueryAll(ctx, tx, func(r *row) []any { return []any{&r.key, &r.part, &r.label} },
		fmt.Sprintf("SELECT DISTINCT %s, %s, %s FROM %s t FORCE INDEX (PRIMARY)%s WHERE t.%s IN (%s)",
			literal("t."+t.key, t.isBinaryKey), cmp.Or(t.part, "NULL"), cmp.Or(t.label, "NULL"), t.source(), t.join, t.key, keys))
	byPartition := sorted{}
	for _, r := range rows {
		holders := []partition.Number{partition.First}
		switch {
		case r.part != nil:
			holders[0] = *r.part
		case r.label.String != "":
			holders[0] = m.count.Of(r.label.String)
		case t.isCommon:
			holders = m.all()
		}
		for _, p := range holders {
			byPartition[p] = append(byPartition[p], r.key)
		}
	}
	return byPartition, err
}

// sortStaged does not check the rows. The relay of the partition that gets one sets it aside, if it must.
func (m *mover) sortStaged(ctx context.Context, tx *sql.Tx, t table, ids string) (sorted, error) {
	type row struct {
		id string
		labels
	}
	fields := func(r *row) []any { return []any{&r.id, &r.eventType, &r.tenant, &r.subject, &r.key} }
	rows, err := database.QueryAll(ctx, tx, fields,
		"SELECT id, type, coalesce(tenant, ''), coalesce(subject, ''), coalesce(idempotency_key, '') FROM "+t.source()+
			" WHERE id IN ("+ids+")")
	byPartition := sorted{}
	for _, r := range rows {
		home, err := m.homeOfOutboxEvent(ctx, tx, r.labels, stagedPayload+r.id)
		if err != nil {
			return nil, err
		}
		byPartition[home] = append(byPartition[home], r.id)
	}
	return byPartition, err
}

func (m *mover) copyRows(ctx context.Context, tx *sql.Tx, t table, columns []string, p partition.Number, keys string) error {
	insert := "INSERT"
	if t.name == outbox.name {
		insert = "INSERT IGNORE" // It lets a zero date through. The counts would show a row that it had passed over.
	}
	values := list(slicex.Map(columns, func(column string) string { return cmp.Or(t.changes[column], "t."+column) }))
	values = strings.NewReplacer("$part", fmt.Sprint(p), "$base", fmt.Sprint(p.Base())).Replace(values)
	err := execAll(ctx, tx, fmt.Sprintf("%s INTO %s (`%s`) SELECT %s FROM %s t FORCE INDEX (PRIMARY) WHERE t.%s IN (%s)",
		insert, p.Prefix()+t.name, strings.Join(columns, "`, `"), values, t.source(), t.key, keys))
	if err != nil || t.adjust == nil {
		return err
	}
	return t.adjust(m, ctx, tx, p, keys)
}
