package doctor

import (
	"context"
	"fmt"
	"strconv"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/track"
)

const runAsTracker = "run this as the role that ran waybill track"

var trackedLevels = map[system.TrackedState]Level{
	system.TrackedBroken: Failure, system.TrackedChanged: Warning, system.TrackedUnchecked: Skipped,
}

func (e *examination) checkTracking(ctx context.Context) ([]Finding, error) {
	if e.options.Partitions != 0 {
		return ok("no table is tracked, since Vitess has no triggers"), nil
	}
	namespace, err := e.namespace(ctx)
	if err != nil {
		return nil, err
	}
	statuses, inspectErr := track.Inspect(ctx, e.db, namespace)
	var findings []Finding
	for _, s := range statuses {
		if r := s.Report(); r.State != system.TrackedOK {
			detail := fmt.Sprintf("table %q: %s", r.Table, r.Detail)
			findings = append(findings, Finding{Level: trackedLevels[r.State], Detail: detail, Remedy: r.Remedy})
		}
	}
	if inspectErr != nil && database.Classify(inspectErr) != database.Denied {
		return findings, inspectErr
	}
	if e.server != nil {
		a, err := e.accountOf(ctx, e.db)
		if err != nil {
			return findings, err
		}
		if lacks := a.lacksToSeeTriggers(); len(lacks) > 0 {
			detail := fmt.Sprintf("%s cannot see every table's triggers, since it lacks %s", a.name(), lacks[0].right)
			findings = append(findings, skipped(detail, runAsTracker))
		}
	}
	// The check of the rights names those that it lacks. They matter here only if all would seem to be well.
	if len(findings) > 0 {
		return findings, nil
	}
	if inspectErr != nil {
		return nil, inspectErr
	}
	if len(statuses) == 0 {
		return ok("no table is tracked"), nil
	}
	names := slicex.Map(statuses, func(s track.Status) string { return strconv.Quote(s.Table) })
	return ok("nothing has changed in %s", firstFew(names)), nil
}
