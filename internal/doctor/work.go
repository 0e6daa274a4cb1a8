package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/reaper"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// storeCheck is a check that reads Waybill's tables.
type storeCheck func(context.Context, *storage.Store, storage.Upkeep) ([]Finding, error)

var silent = slog.New(slog.DiscardHandler)

// withStore skips a check unless the tables and their columns are all there.
func (e *examination) withStore(run storeCheck) check {
	return func(ctx context.Context) ([]Finding, error) {
		report, err := e.plan(ctx)
		isNeeded := func(c schema.Change) bool { return c.Class == schema.Required && !recordsVersion(c) }
		if err != nil || slices.ContainsFunc(report.Changes, isNeeded) {
			f := skipped("Waybill's tables cannot be read yet", "see the checks of the rights and the schema")
			if report.DatabaseVersion > 0 && report.DatabaseVersion < report.BinaryVersion {
				f = skipped("the tables are those of an earlier release", "run this again after waybill serve or schema apply")
			}
			return []Finding{f}, nil // Those checks report it.
		}
		if e.keyspace != nil {
			return run(ctx, e.keyspace.store, e.upkeep())
		}
		if e.options.Partitions != 0 {
			return []Finding{skipped("the partitions cannot be reached", "see the check of the shards")}, nil
		}
		namespace, err := e.namespace(ctx)
		if err != nil {
			return nil, err
		}
		store, upkeep := storage.New(storage.Config{DB: e.db, Namespace: namespace, Keys: e.keys, Logger: silent})
		return run(ctx, store, upkeep)
	}
}

func (e *examination) checkSecrets(ctx context.Context, store *storage.Store, _ storage.Upkeep) ([]Finding, error) {
	found, err := store.CheckSecrets(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(found.Unreadable) == 0:
		return ok("no stored secret is unreadable, of %d", found.Readable), nil
	case len(e.keys) == 0:
		return []Finding{skipped("there is no key to try on the stored secrets",
			"set WAYBILL_SECRET_KEY to the replicas' key")}, nil
	}
	detail := fmt.Sprintf("%d stored secrets cannot be read, and %d can: %s",
		len(found.Unreadable), found.Readable, found.Unreadable[0])
	return []Finding{failure(detail, "run this with the replicas' key; if this is theirs, "+
		"add the key that those were stored with to extra_secret_keys, or set them again")}, nil
}

func checkConsumers(ctx context.Context, _ *storage.Store, upkeep storage.Upkeep) (findings []Finding, _ error) {
	page, err := upkeep.PeekConsumers(ctx, storage.PageOptions{Limit: storage.MaxBatch})
	if err != nil {
		return nil, err
	}
	for _, c := range page.Items {
		if c.Lag <= system.LagAllowance {
			continue
		}
		remedy := "start it, or see why it is slow; it keeps events from being removed, " +
			"so if it is gone for good, run waybill consumers delete " + c.Name
		switch {
		case c.Paused:
			remedy = "it is paused; run waybill queues resume " + c.Name
		case c.Attempts > 0:
			remedy = fmt.Sprintf("it keeps failing with %.200q; put that right, "+
				"or skip ahead with waybill consumers seek %s", c.LastError, c.Name)
		}
		detail := fmt.Sprintf("the consumer %s is %s behind, by %d events", c.Name, units.Roughly(c.Lag), c.LagEvents)
		findings = append(findings, warning(detail, remedy))
	}
	allowance := units.Duration(system.LagAllowance)
	return orOK(findings, "no consumer is more than %s behind, of %d", allowance, len(page.Items)), nil
}

func (e *examination) checkReaper(ctx context.Context, _ *storage.Store, upkeep storage.Upkeep) ([]Finding, error) {
	report, _ := e.plan(ctx) // withStore has seen it succeed.
	r, err := reaper.NewGroup(upkeep, e.retention, func() []schema.Index { return report.MissingIndexes }, silent)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	sweeps, err := r.State(ctx)
	for _, sweep := range sweeps {
		switch {
		case sweep.WaitingFor != "":
			detail := fmt.Sprintf("the sweep %s does not run without the index %s", sweep.Name, sweep.WaitingFor)
			findings = append(findings, warning(detail, "see the check of the schema"))
		case sweep.Late():
			behind := units.Roughly(sweep.Behind)
			detail := fmt.Sprintf("the sweep %s has rows that are %s past their retention", sweep.Name, behind)
			findings = append(findings, warning(detail, "give a replica the role reaper, or run waybill reap; "+
				"if the replicas keep rows for longer, run this with their settings"))
		}
	}
	if err != nil {
		return findings, err
	}
	return orOK(findings, "nothing is more than %s past its retention", units.Duration(system.ReaperAllowance)), nil
}
