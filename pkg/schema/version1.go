package schema

import (
	"fmt"
	"math"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
)

// Version 1 reads the oldest version only when it starts. To stop one that is running, the fence takes away what it
// cannot work without.

// firstToRecheck is the first version that notices, while it runs, that it has been shut out.
const firstToRecheck = 2

// retiredColumn is one that version 1 names in every statement on its table, and that later versions derive.
type retiredColumn struct {
	table, name string

	// like is a column that has the same type on each dialect, and suffix follows the type in the definition.
	like, suffix string

	// preserve copies what later versions still need of it.
	preserve string
}

var retiredColumns = []retiredColumn{
	{
		table: "waybill_queues", name: "deleted_at", like: "sweep_at",
		preserve: "UPDATE waybill_queues SET updated_at = deleted_at " +
			"WHERE live_name IS NULL AND deleted_at <> updated_at",
	},
	{table: "waybill_subscriptions", name: "enabled", like: "all_tenants", suffix: " NOT NULL DEFAULT true"},
}

func (r retiredColumn) String() string {
	return "column " + r.table + "." + r.name
}

// retiredColumns returns those that the database still has.
func (l *live) retiredColumns() []retiredColumn {
	return slicex.Filter(retiredColumns, func(r retiredColumn) bool {
		_, present := l.tables[r.table].Column(r.name)
		return present
	})
}

// admitsVersion1 goes by the columns if no version is recorded, as when version 1 was interrupted while creating them.
func (l *live) admitsVersion1() bool {
	return l.oldest == 1 || (l.oldest == 0 && len(l.retiredColumns()) > 0)
}

// stopVersion1 returns the statements that stop the two jobs of version 1 which can run without a retired column.
//
// Its relay caches the routes until routes_version changes, so the first statement changes that, and the reload then
// fails on a dropped column. The statement locks log_head first, and so waits for a pass that is under way. If there
// has never been a subscription, the value goes from 0 to -1. Only later versions know that both mean "no routes".
//
// Its reaper runs a sweep only while it holds that sweep's lease, so the second statement takes them all for ever.
func stopVersion1(w ddlWriter) []string {
	var elections []string
	for sweep := range strings.FieldsSeq("secrets deleted_queues attempts deliveries dead_letters events history") {
		elections = append(elections, fmt.Sprintf("'%s', -1, %d", sweep, int64(math.MaxInt64)))
	}
	return []string{
		w.upsert(metaTable, newRows{"name, value", []string{"'log_head', 0", "'routes_version', -1"}},
			"value = CASE WHEN m.name = 'log_head' THEN m.value WHEN m.value > 0 THEN m.value + 1 ELSE -1 END"),
		w.upsert("waybill_leases", newRows{"name, holder, expires_at", elections},
			fmt.Sprintf("holder = -1, expires_at = %d", int64(math.MaxInt64))),
	}
}

// restoreRetiredColumns adds any that are missing while version 1 may run, since the store then writes them for it.
func (p *planner) restoreRetiredColumns(wanted *release, have live) {
	for _, r := range retiredColumns {
		if _, present := have.tables[r.table].Column(r.name); !present {
			want, _ := wanted.table(r.table)
			like, _ := want.Column(r.like)
			c := column{Name: r.name, SQL: r.name + " " + like.Type + r.suffix}
			p.add(newColumn, r.String(), want, p.addColumn(want, have.tables[r.table], c))
		}
	}
}
