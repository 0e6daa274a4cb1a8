package doctor

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/pkg/storage"
)

// logState is what must agree about the outbox log. It can disagree if the tables were copied at different times.
type logState struct {
	head, lowWater, routesVersion int64 // These rows of waybill_meta count as 0 if they are missing.
	lastEvent, furthestCursor     int64
	subscribed                    bool
}

// logQuery is one statement, so that it sees one moment of a database that is in use.
const logQuery = `SELECT
	coalesce((SELECT value FROM waybill_meta WHERE name = 'log_head'), 0),
	coalesce((SELECT value FROM waybill_meta WHERE name = 'log_low_water'), 0),
	coalesce((SELECT value FROM waybill_meta WHERE name = 'routes_version'), 0),
	coalesce((SELECT max(position) FROM waybill_events WHERE position IS NOT NULL), 0),
	coalesce((SELECT max(position) FROM waybill_consumers), 0),
	EXISTS (SELECT 1 FROM waybill_subscriptions)`

func (e *examination) checkLog(ctx context.Context, _ *storage.Store, _ storage.Upkeep) (findings []Finding, _ error) {
	var s logState
	err := e.queryRow(ctx, logQuery, &s.head, &s.lowWater, &s.routesVersion, &s.lastEvent, &s.furthestCursor, &s.subscribed)
	if err != nil {
		return nil, err
	}
	namespace, err := e.namespace(ctx)
	if err != nil {
		return nil, err
	}
	end := max(s.lastEvent, s.lowWater)
	switch {
	case s.head < end:
		findings = append(findings, failure(
			fmt.Sprintf("waybill_meta has the log's head at %d, and positions up to %d have been used, "+
				"so emitted events cannot be relayed or would be skipped", s.head, end),
			e.setCounter(namespace, "log_head", end)))
	case s.head > end:
		findings = append(findings, warning(
			fmt.Sprintf("the events at positions %d to %d are missing, and retention has not removed them", end+1, s.head),
			"restore all of Waybill's tables from one snapshot, or emit those events again; the next event ends this warning"))
	}
	if head := max(s.head, end); s.furthestCursor > head {
		findings = append(findings, failure(
			fmt.Sprintf("a consumer is at position %d, and the log ends at %d, so it would skip the next events",
				s.furthestCursor, head),
			fmt.Sprintf("for each that waybill consumers list shows beyond the end, "+
				"run waybill consumers seek NAME --position %d", head)))
	}
	if s.subscribed && s.routesVersion <= 0 {
		findings = append(findings, failure(
			"waybill_meta says that there has never been a subscription, so the relay gives none of them any event",
			e.setCounter(namespace, "routes_version", e.now().UnixMicro())))
	}
	return orOK(findings, "the log's head, its events and its consumers agree, at position %d", s.head), nil
}

func (e *examination) setCounter(namespace database.Namespace, name string, value int64) string {
	return "stop Waybill and, " + e.asAdministrator(
		e.rename(namespace.Qualify(fmt.Sprintf("DELETE FROM waybill_meta WHERE name = '%s'", name))),
		e.rename(namespace.Qualify(fmt.Sprintf("INSERT INTO waybill_meta (name, value) VALUES ('%s', %d)", name, value))))
}

// queryRow runs a query on Waybill's tables that gives one row.
func (e *examination) queryRow(ctx context.Context, query string, into ...any) error {
	namespace, err := e.namespace(ctx)
	if err != nil {
		return err
	}
	return e.db.SQL.QueryRowContext(ctx, e.rename(namespace.Qualify(query))).Scan(into...)
}
