// Package reaper paces the store's retention sweeps.
package reaper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	longestInterval  = 30 * time.Second
	shortestInterval = time.Second
	electionPoll     = 250 * time.Millisecond
	progressInterval = 5 * time.Second
	resignTimeout    = 2 * time.Second

	// After a pass of so many rows the next comes soon, so that a busy database gets a steady load and not bursts.
	busyRows = 500
)

// Reaper runs the sweeps of one database or partition, for one process.
type Reaper struct {
	sweeps   []storage.Sweep
	interval time.Duration
	log      *slog.Logger
	meter    *meter.Meter

	pace pace

	// tables is what the names of its tables begin with.
	tables  string
	missing func() []schema.Index
}

// Result is what one sweep did.
type Result struct {
	Sweep      string
	Rows       int64
	WaitingFor string
}

// New returns a reaper that is not running yet. missing says which indexes the database lacks.
func New(
	upkeep storage.Upkeep, retention storage.Retention, missing func() []schema.Index, log *slog.Logger,
) (*Reaper, error) {
	sweeps, err := upkeep.Sweeps(retention)
	r := &Reaper{
		sweeps: sweeps, interval: longestInterval, log: log, meter: upkeep.Meter(), tables: upkeep.Tables(), missing: missing,
	}
	ages := []time.Duration{
		retention.Completed, retention.Dead, retention.Attempts, retention.Events, retention.MaxAge, retention.Audit,
		retention.Archives,
	}
	for _, age := range ages {
		if age > 0 { // A short retention should be seen to work.
			r.interval = min(r.interval, max(age, shortestInterval))
		}
	}
	return r, err
}

// Run keeps every sweep caught up until ctx ends. One that fails or is far behind does not hold up the others.
func (r *Reaper) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, sweep := range r.sweeps {
		all.Go(func() {
			for wait := r.interval; pause.For(ctx, wait); {
				wait = r.interval
				if r.pass(ctx, sweep) >= busyRows {
					wait = min(wait, progressInterval)
				}
			}
		})
	}
	all.Wait()
}

// waitingFor returns the name of an index that a sweep needs and the database lacks, or nothing.
func (r *Reaper) waitingFor(sweep storage.Sweep) string {
	for _, index := range r.missing() {
		table, isOwn := strings.CutPrefix(index.Table, r.tables)
		if isOwn && slices.Contains(sweep.Indexes, "waybill_"+table+" ("+strings.Join(index.Columns, ", ")+")") {
			return index.Name
		}
	}
	return ""
}

// State says how far each sweep is behind. After an error it still says which are waiting for an index.
func (r *Reaper) State(ctx context.Context) (states []system.Sweep, err error) {
	for _, sweep := range r.sweeps {
		state := system.Sweep{Name: sweep.Name, WaitingFor: r.waitingFor(sweep)}
		if err == nil && state.WaitingFor == "" {
			state.Behind, err = sweep.Behind(ctx)
		}
		states = append(states, state)
	}
	return states, err
}

// pass returns how many rows it has handled.
func (r *Reaper) pass(ctx context.Context, sweep storage.Sweep) int64 {
	if r.waitingFor(sweep) != "" {
		return 0
	}
	rows, err := r.catchUp(ctx, sweep)
	if rows > 0 {
		r.log.InfoContext(ctx, "reaped", "sweep", sweep.Name, "rows", rows)
	}
	if err != nil && !errors.Is(err, storage.ErrLocked) && ctx.Err() == nil {
		r.meter.JobFailed("reaper")
		r.log.ErrorContext(ctx, "a sweep failed; it will run again", "sweep", sweep.Name, "error", err)
	}
	return rows
}

// Once runs each sweep to its end. If another process is running one, it waits and then finishes it.
func (r *Reaper) Once(ctx context.Context) ([]Result, error) {
	return r.each(func(sweep storage.Sweep) (total int64, _ error) {
		for first := true; ; first = false {
			rows, err := r.catchUp(ctx, sweep)
			total += rows
			if !errors.Is(err, storage.ErrLocked) {
				return total, err
			}
			if first {
				r.log.InfoContext(ctx, "waiting for another process to finish a sweep", "sweep", sweep.Name)
			}
			pause.For(ctx, electionPoll)
		}
	})
}

// Count returns what Once would do, and changes nothing.
func (r *Reaper) Count(ctx context.Context) ([]Result, error) {
	return r.each(func(sweep storage.Sweep) (int64, error) { return sweep.Count(ctx) })
}

func (r *Reaper) each(run func(storage.Sweep) (int64, error)) ([]Result, error) {
	var results []Result
	for _, sweep := range r.sweeps {
		if index := r.waitingFor(sweep); index != "" {
			results = append(results, Result{Sweep: sweep.Name, WaitingFor: index})
			continue
		}
		rows, err := run(sweep)
		results = append(results, Result{Sweep: sweep.Name, Rows: rows})
		if err != nil {
			return results, fmt.Errorf("sweep %s: %w", sweep.Name, err)
		}
	}
	return results, nil
}

func (r *Reaper) catchUp(ctx context.Context, sweep storage.Sweep) (rows int64, _ error) {
	logged := time.Now()
	var ground trend
	for elected := false; ; elected = true {
		swept, err := r.batch(ctx, sweep)
		rows += swept.Rows
		if swept.More && time.Since(logged) >= progressInterval {
			r.log.InfoContext(ctx, "still reaping", "sweep", sweep.Name, "rows", rows)
			logged = time.Now()
			if behind, err := sweep.Behind(ctx); err == nil && ground.isLost(behind) {
				r.pace.hurry()
			}
		}
		if err != nil && elected {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resignTimeout)
			_ = sweep.Resign(ctx) // If this fails too, the term runs out.
			cancel()
		}
		if err != nil || !swept.More {
			return rows, err
		}
	}
}

func (r *Reaper) batch(ctx context.Context, sweep storage.Sweep) (swept storage.Swept, err error) {
	r.pace.run(ctx, func() (more bool) {
		swept, err = sweep.Batch(ctx)
		r.meter.Reaped(sweep.Name, swept.Rows)
		return swept.More
	})
	return swept, err
}
