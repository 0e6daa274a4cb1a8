package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// partitionsInTime is how many partitions a check may read in its usual time.
const partitionsInTime = 16

const sharedOutbox = "waybill_outbox"

// keyspace is a sharded one whose shards all answer.
type keyspace struct {
	store  *storage.Store
	upkeep storage.Upkeep

	// tables has the names of each partition's own. The first on each shard also has the keyspace's outbox.
	tables [][]string

	// shards has the first partition of each.
	shards, partitions []part
}

// part is a shard or a partition, with an examination whose sessions are aimed at it.
type part struct {
	name string
	*examination
}

// partCheck is a check of a single database, which also serves for a part of a keyspace.
type partCheck func(*examination, context.Context) ([]Finding, error)

func withOwnStore(run func(*examination, context.Context, *storage.Store, storage.Upkeep) ([]Finding, error)) partCheck {
	return func(e *examination, ctx context.Context) ([]Finding, error) {
		return e.withStore(func(ctx context.Context, store *storage.Store, upkeep storage.Upkeep) ([]Finding, error) {
			return run(e, ctx, store, upkeep)
		})(ctx)
	}
}

func (e *examination) runShardsCheck(ctx context.Context) []Finding {
	if e.options.Partitions == 0 {
		return nil
	}
	if e.db == nil { // A new session's first queries go to any shard.
		const remedy = "put the connection right first; it can also fail because one shard is down"
		return []Finding{{Check: "shards", Level: Skipped, Detail: "there is no connection", Remedy: remedy}}
	}
	return e.runCheck(ctx, "shards", e.checkShards)
}

// checkShards also prepares for the checks of each part.
func (e *examination) checkShards(ctx context.Context) (findings []Finding, _ error) {
	n := partition.Count(e.options.Partitions)
	if err := database.CheckShards(ctx, e.db.SQL, e.db.Server, n); err != nil {
		return []Finding{failure(err.Error(), "check schema.partitions; if it is right, reshard to shards that fit it")}, nil
	}
	names, err := database.Shards(ctx, e.db.SQL, e.db.Keyspace)
	if err != nil {
		return nil, err
	}
	k, err := e.openKeyspace(ctx, n)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		first, _ := n.FirstOn(name)
		shard := part{"on shard " + name, k.partitions[first].examination}
		k.shards, k.tables[first] = append(k.shards, shard), append(k.tables[first], sharedOutbox)
		if _, err := shard.readClock(ctx); err != nil {
			findings = append(findings, failure(fmt.Sprintf("the shard %s does not answer: %v", name, err),
				"see that it has a primary tablet which serves"))
		}
	}
	if len(findings) == 0 {
		e.keyspace = k
	}
	return orOK(findings, "each of the %d partitions is whole on one of the shards %s", n, firstFew(names)), nil
}

func (e *examination) openKeyspace(ctx context.Context, n partition.Count) (*keyspace, error) {
	pools, err := e.db.OpenPartitions(ctx, e.url, n)
	if err != nil {
		return nil, err
	}
	empty, err := schema.PlanPartitions(int(n))
	if err != nil {
		return nil, err
	}
	k := &keyspace{tables: make([][]string, n)}
	k.store, k.upkeep = storage.New(storage.Config{DB: e.db, Partitions: pools, Keys: e.keys, Logger: silent})
	for p, pool := range pools {
		aimed := *e
		aimed.db, aimed.keyspace = pool, k
		k.partitions = append(k.partitions, part{fmt.Sprint("in partition ", p), &aimed})
		for _, c := range empty.Changes {
			if createsTable(c) && strings.HasPrefix(c.Table, pool.Partition.Prefix()) {
				k.tables[p] = append(k.tables[p], c.Table)
			}
		}
	}
	return k, nil
}

func (e *examination) onEachShard(ctx context.Context, name string, run partCheck) []Finding {
	return e.runInParts(ctx, name, run, func(k *keyspace) []part { return k.shards })
}

func (e *examination) inEachPartition(ctx context.Context, name string, run partCheck) []Finding {
	return e.runInParts(ctx, name, run, func(k *keyspace) []part { return k.partitions })
}

// runInParts gives each part the whole time limit. It says where a finding was made, unless every part has made the same.
func (e *examination) runInParts(ctx context.Context, name string, run partCheck, of func(*keyspace) []part) []Finding {
	runIn := func(one *examination) []Finding {
		return one.runCheck(ctx, name, func(ctx context.Context) ([]Finding, error) { return run(one, ctx) })
	}
	if e.keyspace == nil {
		return runIn(e)
	}
	parts := of(e.keyspace)
	var first, faults []Finding
	allAlike := true
	for n, p := range parts {
		p.report, p.planErr = e.report, e.planErr
		found := runIn(p.examination)
		if n == 0 {
			first = found
		}
		allAlike = allAlike && slices.Equal(found, first)
		for _, f := range found {
			if f.Detail = p.name + ", " + f.Detail; f.Level != OK {
				faults = append(faults, f)
			}
		}
	}
	switch {
	case allAlike:
		return first
	case len(faults) > 0:
		return faults
	}
	first[0].Detail = fmt.Sprintf("all %d pass; %s, %s", len(parts), parts[0].name, first[0].Detail)
	return first
}

// upkeep is that of the whole keyspace, or of the partition that is being examined.
func (e *examination) upkeep() storage.Upkeep {
	if e.db.Partition == nil {
		return e.keyspace.upkeep
	}
	return e.keyspace.upkeep.Partitions()[e.db.Partition.Number]
}

// rename makes a statement the partition's, if one is being examined.
func (e *examination) rename(statement string) string {
	if e.db.Partition == nil {
		return statement
	}
	return e.db.Partition.Rename(statement)
}

// unrename gives one of its tables the name that statements have for it.
func (e *examination) unrename(table string) string {
	switch {
	case e.db.Partition == nil:
		return table
	case table == sharedOutbox:
		return partition.Outbox
	}
	return strings.Replace(table, e.db.Partition.Prefix(), "waybill_", 1)
}

// asAdministrator aims the statements at that partition.
func (e *examination) asAdministrator(statements ...string) string {
	if e.db.Partition != nil {
		statements = slices.Insert(statements, 0, "USE `"+e.db.Partition.Target+"`")
	}
	return asAdministrator(statements...)
}
