// Package fence holds what the schema and the store must agree on to keep old binaries away from new features.
//
// A database records the oldest schema version that a binary may have, and a process that is older stops. Once every
// such process has had time to stop, the database records the fence too, which lets that version's features be used.
package fence

import (
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	// Version is this binary's schema version.
	Version = 2

	// Level is where this binary raises the fence: the newest version that added something which an older binary would
	// ignore or erase. A release that adds nothing of the kind leaves it alone.
	Level = 2
)

// The names of the rows in waybill_meta.
const (
	VersionRow = "schema_version"       // The newest version whose tables are all there.
	OldestRow  = "schema_oldest_binary" // The oldest version that may run.
	RaisedRow  = "schema_fence"         // The newest version whose features may be used.

	CompressionRow = "payload_compression" // It is 1 if payloads are stored compressed, which version 1 cannot read.
)

// RecheckInterval is how long a process may go on beginning transactions after it has read OldestRow.
const RecheckInterval = time.Second

// DrainTime is how long a process may go on acting after OldestRow has shut it out. It begins transactions for one more
// interval. The last may take 20 seconds, a second for each MiB of the largest payload, and 10 seconds to commit.
const DrainTime = RecheckInterval + (20+256+10)*time.Second

// The states of a fence that an operator has yet to raise.
const (
	NotRaised  = "not-raised" // Older binaries may run.
	Unfinished = "unfinished" // They cannot start, but those that run may not have been stopped.
)

// Advice says what a state means and what to do about it.
func Advice(state string) string {
	if state == Unfinished {
		return "the fence is only partly raised, so older processes may act on stale data; finish it with: " + Command
	}
	return "the fence is not raised, so you can roll back, and newer features are refused; to raise it, run: " + Command
}

// Command is what raises the fence.
const Command = "waybill schema fence"

// Moved is OldestRow in the tables of a single database that is moving to partitions, and in those until they are ready.
const Moved = math.MaxInt32

// ErrMoved is why no binary may run then.
var ErrMoved = errors.New("these tables are closed for a move to a sharded keyspace; use the keyspace once waybill schema " +
	"partition has finished, or see docs/move-to-shards.md for how to go back")

// CheckOldest returns why a binary of some version must stop, given the database's OldestRow.
func CheckOldest(oldest, version int64) error {
	if oldest == Moved {
		return ErrMoved
	}
	if oldest > version {
		return fmt.Errorf("the database needs a binary of schema version %d or later; "+
			"this one has version %d, so upgrade it", oldest, version)
	}
	return nil
}
