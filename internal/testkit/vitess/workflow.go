//go:build unix

package vitess

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
)

// workflowPatience is long, since a workflow takes its time over each of a keyspace's many tables.
const workflowPatience = 20 * time.Minute

// Reshard moves a keyspace to new shards while it is in use, and kills the tablets of the old ones. If tables are named,
// VDiff compares only those. It stops and starts the streams for each table, which takes many seconds under load.
func (c *Cluster) Reshard(ctx context.Context, keyspace string, to []string, compared ...string) error {
	sources := c.Shards(keyspace)
	targets, err := c.startShards(ctx, keyspace, to)
	if err != nil {
		return err
	}
	var from []string
	for _, source := range sources {
		from = append(from, source.Name)
	}
	w := c.newWorkflow("Reshard", keyspace)
	w.compared = compared
	if err := w.run(ctx, "--source-shards="+strings.Join(from, ","), "--target-shards="+strings.Join(to, ",")); err != nil {
		return err
	}
	if err := c.Control(ctx, w.command(w.kind, "complete")...); err != nil {
		return err
	}
	c.setShards(keyspace, targets)
	for _, source := range sources {
		source.Tablet.Kill()
	}
	return c.Await(ctx, keyspace)
}

// MoveTables moves tables to a keyspace whose VSchema has them. They stay in the one that they came from, too.
func (c *Cluster) MoveTables(ctx context.Context, from, to string, tables []string) error {
	finish, err := c.BeginMoveTables(ctx, from, to, tables)
	if err != nil {
		return err
	}
	return finish(ctx)
}

// BeginMoveTables is MoveTables up to the switch of traffic, which it leaves to finish.
func (c *Cluster) BeginMoveTables(
	ctx context.Context, from, to string, tables []string,
) (finish func(context.Context) error, _ error) {
	w := c.newWorkflow("MoveTables", to)
	finish = func(ctx context.Context) error {
		if err := w.switchTraffic(ctx); err != nil {
			return err
		}
		return c.Control(ctx, w.command(w.kind, "complete", "--keep-data")...)
	}
	return finish, w.copy(ctx, "--source-keyspace="+from, "--tables="+strings.Join(tables, ","))
}

// workflow is a Reshard or a MoveTables.
type workflow struct {
	cluster              *Cluster
	kind, name, keyspace string

	// compared are the tables for VDiff, if not all.
	compared []string
}

func (c *Cluster) newWorkflow(kind, keyspace string) workflow {
	return workflow{cluster: c, kind: kind, name: fmt.Sprint("workflow", c.lastID.Add(1)), keyspace: keyspace}
}

func (w workflow) command(name string, args ...string) []string {
	return append([]string{name, "--workflow=" + w.name, "--target-keyspace=" + w.keyspace, "--format=json"}, args...)
}

// run copies and compares before it switches. Vitess accepts a switch before the copy has begun, and then loses every row.
func (w workflow) run(ctx context.Context, createFlags ...string) error {
	if err := w.copy(ctx, createFlags...); err != nil {
		return err
	}
	return w.switchTraffic(ctx)
}

func (w workflow) copy(ctx context.Context, createFlags ...string) error {
	ctx, cancel := context.WithTimeout(ctx, workflowPatience)
	defer cancel()
	if err := w.awaitEngines(ctx); err != nil {
		return err
	}
	create := append(w.command(w.kind, "create", "--tablet-types=primary"), createFlags...)
	if err := w.cluster.Control(ctx, create...); err != nil {
		return err
	}
	if err := poll(ctx, "the copy", w.hasCopied); err != nil {
		return err
	}
	diff := w.command("VDiff", "create", "--tablet-types=primary")
	for _, table := range w.compared {
		diff = append(diff, "--tables="+table)
	}
	if err := w.cluster.Control(ctx, diff...); err != nil {
		return err
	}
	return poll(ctx, "VDiff", w.hasCompared)
}

func (w workflow) switchTraffic(ctx context.Context) error {
	// A switch that is refused, as it is while the targets lag, changes nothing.
	return retry(ctx, func() error { return w.cluster.Control(ctx, w.command(w.kind, "SwitchTraffic")...) })
}

// awaitEngines waits for the tablets' VReplication, which opens some seconds after they start.
func (w workflow) awaitEngines(ctx context.Context) error {
	return retry(ctx, func() error { return w.cluster.Control(ctx, "GetWorkflows", "--show-all", w.keyspace) })
}

type stream struct {
	State, Position, Message string
	CopyStates               []struct{} `json:"copy_states"`
}

type workflowList struct {
	Workflows []struct {
		ShardStreams map[string]struct{ Streams []stream } `json:"shard_streams"`
	}
}

func (w workflow) hasCopied(ctx context.Context) (bool, error) {
	list, err := ask[workflowList](ctx, w.cluster, "Workflow", "--keyspace="+w.keyspace, "show", "--workflow="+w.name)
	if err != nil || len(list.Workflows) == 0 {
		return false, err
	}
	for shard, streams := range list.Workflows[0].ShardStreams {
		for _, s := range streams.Streams {
			if s.State == "Error" {
				return false, fmt.Errorf("%s: %s", shard, s.Message)
			}
			if s.State != "Running" || s.Position == "" || len(s.CopyStates) > 0 {
				return false, nil
			}
		}
	}
	return true, nil
}

type comparison struct {
	State       string
	HasMismatch bool
	Errors      map[string]string
}

func (w workflow) hasCompared(ctx context.Context) (bool, error) {
	diff, err := ask[comparison](ctx, w.cluster, w.command("VDiff", "show", "last")...)
	switch {
	case err != nil:
		return false, err
	case diff.HasMismatch:
		return false, errors.New("the copy differs from its source")
	case diff.State == "error":
		return false, fmt.Errorf("%v", diff.Errors)
	}
	return diff.State == "completed", nil
}

func poll(ctx context.Context, what string, isDone func(context.Context) (bool, error)) error {
	for pause.For(ctx, 2*time.Second) {
		done, err := isDone(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		if done {
			return nil
		}
	}
	return fmt.Errorf("%s did not end: %w", what, ctx.Err())
}
