package schema

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database/fence"
)

// planShards plans each partition as a database of its own, once for all the shards that agree about its tables.
func (r *run) planShards(ctx context.Context, conn lockedConn) (Report, error) {
	s := r.sharded
	state, err := s.inspectShards(ctx, conn)
	if err != nil {
		return Report{}, fmt.Errorf("inspect the keyspace: %w", err)
	}
	if err := s.checkLayout(state); err != nil {
		return Report{}, err
	}
	if s.vschemaFaults == nil {
		if s.vschemaFaults, err = s.checkVSchema(ctx, conn.Conn); err != nil {
			return Report{}, fmt.Errorf("read the VSchema: %w", err)
		}
	}
	var reports []Report
	for _, p := range s.partitions {
		for _, alike := range state.groupShards(p) {
			report, err := r.planPartition(ctx, conn, p, state, alike)
			if err != nil {
				return Report{}, err
			}
			reports = append(reports, report)
		}
	}
	report := combine(reports)
	report.keyspace = s.keyspace
	report.Extras = append(report.Extras, s.extraTables(state)...)
	report.Drifts = slices.Concat(s.vschemaFaults, report.Drifts)
	if len(s.vschemaFaults) > 0 {
		report.refusal = s.vschemaFaults[0].String()
	}
	return report, nil
}

// groupShards puts together those on which a partition's tables are the same.
func (k keyspaceState) groupShards(p partitionRelease) (groups [][]shardState) {
	for _, on := range k.shards {
		at := slices.IndexFunc(groups, func(group []shardState) bool {
			differs := func(t table) bool { return group[0].fingerprints[t.Name] != on.fingerprints[t.Name] }
			return !slices.ContainsFunc(p.Tables, differs)
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], on)
	}
	return groups
}

func shardsOf(states []shardState) []shard {
	return slicex.Map(states, func(on shardState) shard { return on.shard })
}

// planPartition plans for some shards that are alike.
func (r *run) planPartition(
	ctx context.Context, conn lockedConn, p partitionRelease, state keyspaceState, alike []shardState,
) (Report, error) {
	have, rows := newLive(), state.metaRows[p.metaTable()]
	have.version, have.oldest, have.fence = rows[fence.VersionRow], rows[fence.OldestRow], rows[fence.RaisedRow]
	for _, want := range p.Tables {
		if f, exists := alike[0].fingerprints[want.Name]; exists {
			t := r.sharded.shapes[shapeKey(want, f)]
			t.Name = want.Name
			have.tables[want.Name] = t
		}
	}
	shards, home := shardsOf(alike), homeOf(p.number, shardsOf(state.shards))
	isHome := slices.Contains(shards, home)
	report, err := r.compare(have, func() Report { return p.plan(r.planner, have, r.server) }, func(t table) (table, error) {
		if isHome && t.Name != sharedOutbox {
			return r.measureLargest(ctx, conn, t, []shard{home})
		}
		return r.measureLargest(ctx, conn, t, shards)
	})
	if !isHome { // They have none of its rows.
		report.Changes = slices.DeleteFunc(report.Changes, Change.changesRows)
	}
	if len(alike) < len(state.shards) {
		report = narrow(report, shards)
	}
	return report, err
}

// measureLargest measures a table on each of some shards.
func (r *run) measureLargest(ctx context.Context, conn lockedConn, t table, shards []shard) (largest table, _ error) {
	for _, on := range shards {
		err := r.sharded.aimed(ctx, conn.Conn, on.target, func() error {
			measured, err := r.measure(ctx, conn.Conn, t)
			if !largest.Large && (measured.Large || measured.Rows >= largest.Rows) {
				largest = measured
			}
			return err
		})
		if err != nil {
			return t, err
		}
	}
	return largest, nil
}

// narrow makes a report concern only some shards. The vtgate itself finds the shard for a change of rows.
func narrow(whole Report, shards []shard) Report {
	report := whole
	report.Changes, report.Drifts, report.Extras = slicex.Filter(whole.Changes, Change.changesRows), nil, nil
	for _, on := range shards {
		for _, c := range whole.Changes {
			if !c.changesRows() {
				c.What, c.Target = c.What+" on shard "+on.name, on.target
				report.Changes = append(report.Changes, c)
			}
		}
		for _, d := range whole.Drifts {
			d.Problem, d.Remedy = "on shard "+on.name+", "+d.Problem, "after "+use(on.target)+", "+d.Remedy
			report.Drifts = append(report.Drifts, d)
		}
		for _, e := range whole.Extras {
			report.Extras = append(report.Extras, Extra{e.What + " on shard " + on.name, use(on.target) + "; " + e.Drop})
		}
	}
	return report
}

// combine makes one report of the partitions'. The keyspace is only as far as the partition that is furthest behind.
func combine(reports []Report) Report {
	all := Report{
		BinaryVersion: reports[0].BinaryVersion, DatabaseVersion: reports[0].DatabaseVersion,
		Changes: []Change{}, Drifts: []Drift{}, Extras: []Extra{}, MissingIndexes: []Index{},
	}
	listed := map[[2]string]bool{}
	for _, report := range reports {
		all.DatabaseVersion = min(all.DatabaseVersion, report.DatabaseVersion)
		if report.Fence != reports[0].Fence {
			all.Fence = fence.Unfinished
		}
		all.Changes, all.Drifts = append(all.Changes, report.Changes...), append(all.Drifts, report.Drifts...)
		all.Extras = append(all.Extras, report.Extras...)
		for _, i := range report.MissingIndexes {
			if key := [2]string{i.Table, i.Name}; !listed[key] {
				all.MissingIndexes, listed[key] = append(all.MissingIndexes, i), true
			}
		}
	}
	all.Fence = cmp.Or(all.Fence, reports[0].Fence)
	slices.SortStableFunc(all.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.wait, b.wait))
	})
	for n := range all.Changes {
		// MySQL holds no table from one change to the next, and a new plan for each of thousands would take hours.
		all.Changes[n].joinsPrevious = n > 0
	}
	return all
}

// extraTables lists those of any shard that no partition has.
func (s *shardedServer) extraTables(state keyspaceState) []Extra {
	extra := map[string]fingerprint{}
	for _, on := range state.shards {
		maps.Copy(extra, on.fingerprints)
	}
	for _, name := range tableNames(s.partitions) {
		delete(extra, name)
	}
	return slicex.Map(slices.Sorted(maps.Keys(extra)), func(name string) Extra {
		return Extra{"table " + name, "DROP TABLE IF EXISTS " + s.qualified(name)}
	})
}
