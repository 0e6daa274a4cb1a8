// Package system describes the health of an installation. The status route, the commands, the console and the metrics
// all use it, so that they agree on thresholds and words.
package system

import (
	"context"
	"time"

	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// State is the state of the schema, the reaper and the tracked tables, as one process sees them.
type State struct {
	Version string
	Dialect string

	// SchemaVersion is the version that the database had when this process started.
	SchemaVersion int64
	Indexes       schema.BuildStatus

	Sweeps   []Sweep
	Tracking []TrackedTable
}

// Sweep is the state of one of the reaper's sweeps.
type Sweep struct {
	Name string

	// Behind is how long its oldest row has been past this process's retention.
	Behind time.Duration

	// WaitingFor names a missing index that keeps the sweep from running.
	WaitingFor string
}

// These are how far the reaper, and a consumer or queue, may be behind before they need attention. The reaper runs
// every 30 seconds, and a healthy consumer is only seconds behind.
const (
	ReaperAllowance = 10 * time.Minute
	LagAllowance    = storage.LagAllowance
)

// Late reports whether the sweep needs attention.
func (s Sweep) Late() bool {
	return s.WaitingFor != "" || s.Behind > ReaperAllowance
}

// Reader returns the State, at a bounded cost. With an error, it still returns what needs no database.
type Reader func(context.Context) (State, error)
