package storage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// This file divides a large claim among partitions, so that one worker keeps several shards busy.

const (
	// leastShare is the fewest deliveries that are worth a transaction in one more partition.
	leastShare = 100

	// leastDividedLease leaves most of a lease after the wait for a share whose partition has stalled.
	leastDividedLease = 4 * tryPatience

	// narrowingTime is how long claims go by what a wider one has found.
	narrowingTime = time.Second
)

// claimShares are the parts of one claim. Each takes an equal part of its count and its bytes.
type claimShares struct {
	// width is how many there are.
	width    int32
	maxBytes int64

	mu    sync.Mutex
	taken [][]driver.Candidate // By partition.

	// hasSqueezedOut is true if a share has got nothing because the others had left too few bytes.
	hasSqueezedOut bool
}

// narrowing holds a queue's claims to a width for a while.
type narrowing struct {
	width int32
	until time.Time
}

//nolint:gosec // There are at most 256 partitions.
func (k *keyspace) divideClaim(ctx context.Context, queue string, options ClaimOptions) *claimShares {
	width := int32(min(options.Max/leastShare, int(k.count)))
	if last, found := k.narrowings.Get(queue); found && time.Now().Before(last.until) {
		width = min(width, last.width)
	}
	hasAccount := budget.AccountIn(ctx) != nil // A request's account of memory serves one transaction at a time.
	if width < 1 || hasAccount || options.Lease < leastDividedLease {
		width = 1
	}
	return &claimShares{width: width, maxBytes: options.MaxBytes, taken: make([][]driver.Candidate, k.count)}
}

// learnWidth follows a claim. If only a few partitions have work, the next ones give each of those a larger share. If events are
// too large to share the bytes, they take the partitions in turn, or the slowest shard would never get any.
func (k *keyspace) learnWidth(queue string, s *claimShares) {
	var withWork int32
	for _, taken := range s.taken {
		if len(taken) > 0 {
			withWork++
		}
	}
	if s.hasSqueezedOut {
		withWork = 1
	}
	if withWork > 0 && withWork < s.width {
		k.narrowings.Add(queue, narrowing{width: withWork, until: time.Now().Add(narrowingTime)})
	}
}

// take returns those of a partition's candidates that fit its share. They replace what it has taken before. Its first may be
// larger than a share, if it fits beside the others'.
func (s *claimShares) take(p partition.Number, candidates []driver.Candidate) []driver.Candidate {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[p] = nil
	others, own := slices.Concat(s.taken...), withinBudget(candidates, s.maxBytes/int64(s.width), candidateSize)
	s.taken[p] = withinBudget(slices.Concat(others, own), s.maxBytes, candidateSize)[len(others):]
	if len(candidates) > 0 && len(s.taken[p]) == 0 {
		s.hasSqueezedOut = true
	}
	return s.taken[p]
}
