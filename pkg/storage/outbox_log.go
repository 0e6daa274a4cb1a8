package storage

import (
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// The outbox log is the events that have a position. These counters in waybill_meta describe it. Each starts at 0.
const (
	logHead = "log_head" // The last position. The relay holds its lock.
	logTime = "log_time" // When that event was created.

	// lowWaterMark is the last position that retention has passed. Whoever moves it, or puts a cursor anywhere but
	// forwards, holds its lock.
	lowWaterMark = "log_low_water"
)

// scanRows is the most entries of the log that one call reads in search of those that match.
const scanRows = 10 * MaxBatch

func (t *tx) counter(name string) (int64, error) {
	values, err := t.GetCounter(t.ctx, name)
	if err != nil || len(values) == 0 {
		return 0, err
	}
	return values[0], nil
}

// lockCounter creates the counter if it has to.
func (t *tx) lockCounter(name string) (int64, error) {
	values, err := t.LockCounter(t.ctx, name)
	if err != nil || len(values) > 0 {
		return only(values, err)
	}
	if err := t.EnsureCounter(t.ctx, name); err != nil {
		return 0, err
	}
	return only(t.LockCounter(t.ctx, name))
}

// lastBefore returns the last position whose event was created before a time, or the low-water mark if none that is
// retained was. Positions have no gaps and times never go backwards, so it can bisect instead of needing an index.
func (t *tx) lastBefore(micros int64) (int64, error) {
	low, err := t.counter(lowWaterMark)
	if err != nil {
		return 0, err
	}
	high, err := t.counter(logHead)
	for low < high {
		middle := low + (high-low)/2
		next, err := t.ReadLog(t.ctx, &middle, 1)
		if err != nil {
			return 0, err
		}
		if len(next) > 0 && next[0].CreatedAt < micros {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, err
}

// logReader reads entries of the log in order, from after a position.
type logReader func(after *int64, limit int32) ([]driver.LogEntry, error)

func (t *tx) wholeLog(after *int64, limit int32) ([]driver.LogEntry, error) {
	return t.ReadLog(t.ctx, after, limit)
}

// before makes a log end at a time.
func before(until int64, read logReader) logReader {
	return func(after *int64, limit int32) ([]driver.LogEntry, error) {
		entries, err := read(after, limit)
		for i, entry := range entries {
			if entry.CreatedAt >= until {
				return entries[:i], err
			}
		}
		return entries, err
	}
}

// logScan is a bounded search of the log. It finds up to limit entries, and stops before it would exceed bytes.
type logScan struct {
	read    logReader
	matches func(driver.LogEntry) bool
	limit   int32
	bytes   int64

	// position is where the search begins, and then how far it has got: found has all that match up to there.
	position int64
	found    []driver.LogEntry

	// ended is true if there is nothing after position.
	ended bool
}

// run reads as little as it would need if every entry matched, and twice as much each time that falls short.
func (s *logScan) run() error {
	for step, read := min(s.limit+1, MaxBatch), 0; read < scanRows; step = min(2*step, MaxBatch) {
		entries, err := s.read(new(s.position), step)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if s.matches(entry) {
				if !s.hasRoomFor(entry) {
					return nil
				}
				s.take(entry)
			}
			s.position = *entry.Position
		}
		s.ended = len(entries) < int(step)
		if s.ended || len(s.found) == int(s.limit) {
			return nil
		}
		read += len(entries)
	}
	return nil
}

func (s *logScan) take(entry driver.LogEntry) {
	s.found, s.bytes = append(s.found, entry), s.bytes-entry.Size
}

// hasRoomFor always takes the first entry, however large.
func (s *logScan) hasRoomFor(entry driver.LogEntry) bool {
	return len(s.found) == 0 || len(s.found) < int(s.limit) && entry.Size <= s.bytes
}

func entryIDs(entries []driver.LogEntry) []int64 {
	return slicex.Map(entries, func(e driver.LogEntry) int64 { return e.ID })
}
