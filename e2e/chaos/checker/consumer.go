package checker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// positionBits are the part of a position that counts within a partition's log.
const positionBits = 45

func partitionOf(position int64) int64 {
	return position >> positionBits
}

func (c *check) consumer() {
	logs, positionOf := map[int64][]Batch{}, map[string]int64{}
	for _, b := range c.Batches {
		partition := partitionOf(b.Entries[0].Position)
		logs[partition] = append(logs[partition], b)
		for _, e := range b.Entries {
			if position, seen := positionOf[e.Key]; seen && position != e.Position {
				c.breaks(OrderKept, "%s was at %d and at %d", e.Key, position, e.Position)
			}
			positionOf[e.Key] = e.Position
		}
	}
	c.homes(positionOf)
	for partition, batches := range logs {
		if partition < 0 || partition >= int64(max(c.Partitions, 1)) {
			c.breaks(NothingInvented, "position %d is in no log", batches[0].Entries[0].Position)
		}
		c.log(batches, positionOf)
	}
}

// homes checks that one log has all of a tenant's events, or else all of a subject's. Otherwise they would have no order.
func (c *check) homes(positionOf map[string]int64) {
	homes := map[string]int64{}
	for key, position := range positionOf {
		owner := cmp.Or(c.submitted[key].Tenant, c.submitted[key].Subject)
		if home, seen := homes[owner]; seen && owner != "" && home != partitionOf(position) {
			c.breaks(OrderKept, "%s has events in the partitions %d and %d", owner, home, partitionOf(position))
		}
		homes[owner] = partitionOf(position)
	}
}

// log checks the batches of one log.
func (c *check) log(batches []Batch, positionOf map[string]int64) {
	keyAt := map[int64]string{}
	var spans []span
	for _, b := range batches {
		spans = append(spans, span{fmt.Sprint("the batch from ", b.Entries[0].Position), b.From, b.Until})
		for i, e := range b.Entries {
			if key, taken := keyAt[e.Position]; taken && key != e.Key {
				c.breaks(OrderKept, "position %d was %s and %s", e.Position, key, e.Key)
			}
			if i > 0 && e.Position != b.Entries[i-1].Position+1 {
				c.breaks(OrderKept, "a batch went from %d to %d", b.Entries[i-1].Position, e.Position)
			}
			keyAt[e.Position] = e.Key
		}
	}
	c.exclusive(Log, spans)
	c.cursor(batches)
	c.staleAcks(batches)
	c.logOrder(keyAt, positionOf)
}

func (c *check) logOrder(keyAt map[int64]string, positionOf map[string]int64) {
	// Going backwards, earliest is the event after this one that was the first to be known as committed.
	earliestByShardKey := map[string]Submission{}
	for _, position := range slices.Backward(slices.Sorted(maps.Keys(keyAt))) {
		s := c.submitted[keyAt[position]]
		earliest := earliestByShardKey[s.ShardKey]
		if _, follows := keyAt[position-1]; !follows && position > partitionOf(position)<<positionBits+1 {
			c.breaks(NothingLost, "the log has nothing at %d", position-1)
		}
		if earliest.Key != "" && earliest.Ended.Before(s.Began) {
			c.breaks(OrderKept, "%s was committed before %s was emitted, and follows it", earliest.Key, s.Key)
		}
		before, seen := positionOf[s.After]
		if s.After != "" && (!seen || before > position && partitionOf(before) == partitionOf(position)) {
			c.breaks(OrderKept, "%s does not follow %s of the same transaction", s.Key, s.After)
		}
		if s.Answer == Accepted && (earliest.Key == "" || s.Ended.Before(earliest.Ended)) {
			earliestByShardKey[s.ShardKey] = s
		}
	}
}

// cursor checks that nothing comes again once its ack has been confirmed.
func (c *check) cursor(batches []Batch) {
	acks := slices.DeleteFunc(slices.Clone(batches), func(b Batch) bool { return b.Acked.IsZero() })
	slices.SortFunc(acks, func(a, b Batch) int { return a.Acked.Compare(b.Acked) })
	var cursor int64
	byClaim := func(a, b Batch) int { return a.Asked.Compare(b.Asked) }
	for _, b := range slices.SortedFunc(slices.Values(batches), byClaim) {
		for ; len(acks) > 0 && acks[0].Acked.Before(b.Asked); acks = acks[1:] {
			cursor = max(cursor, acks[0].Entries[len(acks[0].Entries)-1].Position)
		}
		if first := b.Entries[0].Position; first <= cursor {
			c.breaks(FinishedIsFinal, "position %d came again after the ack of %d", first, cursor)
		}
	}
}

// staleAcks checks that no ack was taken which set out after somebody else had been given the consumer.
func (c *check) staleAcks(batches []Batch) {
	batches = slices.SortedFunc(slices.Values(batches), func(a, b Batch) int { return a.From.Compare(b.From) })
	for i, b := range batches {
		for _, later := range batches[i+1:] {
			if b.Acked.IsZero() || !later.From.Before(b.Reported) {
				break
			}
			if b.From.Before(later.Asked) {
				c.breaks(OneHolder, "the batch from %d was acked after the one from %d had been handed out",
					b.Entries[0].Position, later.Entries[0].Position)
			}
		}
	}
}
