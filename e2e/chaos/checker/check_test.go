package checker_test

import (
	"go/build"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/e2e/chaos/checker"
)

func at(second int64) time.Time {
	return time.Unix(second, 0)
}

// sound has a retry, a duplicate, a rollback, two notices and an event that got no answer, none of which is a fault.
func sound() checker.History {
	notices := []checker.Entry{{Position: 3, Key: "failing", IsNotice: true}, {Position: 4, Key: "recovered", IsNotice: true}}
	queues := []string{"q", checker.Log, checker.Ledger}
	return checker.History{
		Ordered: map[string]bool{"q": true},
		Submissions: []checker.Submission{
			{Key: "a", Subject: "s", Queues: queues, Began: at(1), Ended: at(2), Answer: checker.Accepted},
			{Key: "b", Subject: "s", Queues: queues, Began: at(3), Ended: at(4), Answer: checker.Accepted},
			{Key: "undone", Queues: queues, Answer: checker.RolledBack},
			{Key: "unanswered", Queues: queues},
		},
		Holdings: []checker.Holding{
			{Queue: "q", Key: "a", Attempt: 1, From: at(10), Until: at(12), Done: true},
			{Queue: "q", Key: "a", Attempt: 2, From: at(13), Until: at(15), Done: true, Confirmed: true},
			{Queue: "q", Key: "b", Attempt: 1, From: at(16), Until: at(18), Done: true},
		},
		Batches: []checker.Batch{
			{Entries: []checker.Entry{{Position: 1, Key: "a"}}, Asked: at(9), From: at(10), Until: at(12), Acked: at(13)},
			{Entries: []checker.Entry{{Position: 2, Key: "b"}}, Asked: at(14), From: at(15), Until: at(17)},
			{Entries: notices, Asked: at(30), From: at(31), Until: at(32)},
		},
		Effects:    map[string]int{"a": 1, "b": 1},
		Recoveries: []checker.Recovery{{Fault: "kill", Took: time.Second}},
	}
}

func TestSoundHistoryPassesAndItsDuplicatesAreCounted(t *testing.T) {
	report := checker.Check(sound(), time.Minute)
	require.Empty(t, report.Violations)
	require.Equal(t, map[string]int{"q": 1}, report.Duplicates)
	require.Equal(t, []int{2, 1, 1}, []int{report.Accepted, report.RolledBack, report.Unknown})
}

func TestEachKindOfDamageBreaksItsRule(t *testing.T) {
	type h = *checker.History
	for name, c := range map[string]struct {
		rule   checker.Rule
		damage func(h)
	}{
		"never done":         {checker.NothingLost, func(h h) { h.Holdings[2].Done = false }},
		"half fanned out":    {checker.NothingLost, func(h h) { h.Effects["unanswered"] = 1 }},
		"gap in the log":     {checker.NothingLost, func(h h) { h.Batches[1].Entries[0].Position = 6 }},
		"a second log":       {checker.NothingInvented, func(h h) { h.Batches[2].Entries = []checker.Entry{{Position: second + 1, IsNotice: true}} }},
		"unknown in the log": {checker.NothingInvented, func(h h) { h.Batches[2].Entries[0].IsNotice = false }},
		"rolled back":        {checker.NothingInvented, func(h h) { h.Holdings = append(h.Holdings, checker.Holding{Queue: "q", Key: "undone"}) }},
		"other bytes":        {checker.NothingInvented, func(h h) { h.Holdings[0].Payload = "x" }},
		"overlap":            {checker.OneHolder, func(h h) { h.Holdings[0].Until = at(14) }},
		"subject overlap":    {checker.OneHolder, func(h h) { h.Holdings[1].Until = at(17) }},
		"consumer overlap":   {checker.OneHolder, func(h h) { h.Batches[0].Until = at(16) }},
		"attempt twice":      {checker.OneHolder, func(h h) { h.Holdings[1].Attempt = 1 }},
		"stale completion":   {checker.OneHolder, func(h h) { h.Holdings[0].Confirmed = true }},
		"stale failure":      {checker.OneHolder, func(h h) { h.Holdings[0].Done, h.Holdings[0].Confirmed, h.Holdings[0].Reported = false, true, at(14) }},
		"stale ack":          {checker.OneHolder, func(h h) { h.Batches[0].Reported, h.Batches[0].Acked = at(16), at(17) }},
		"back again":         {checker.OrderKept, func(h h) { h.Holdings[1].From, h.Holdings[1].Until, h.Holdings[1].Reported = at(19), at(20), at(20) }},
		"acked and repeated": {checker.FinishedIsFinal, func(h h) { h.Batches = append(h.Batches, checker.Batch{Entries: h.Batches[0].Entries, Asked: at(20)}) }},
		"row changed":        {checker.FinishedIsFinal, func(h h) { h.Changed = []string{"1"} }},
		"overtaken":          {checker.OrderKept, func(h h) { h.Holdings[2].From, h.Holdings[2].Until = at(5), at(6) }},
		"log reversed":       {checker.OrderKept, func(h h) { h.Batches[0].Entries[0].Key, h.Batches[1].Entries[0].Key = "b", "a" }},
		"transaction split":  {checker.OrderKept, func(h h) { h.Submissions[0].After = "b" }},
		"written twice":      {checker.EffectsOnce, func(h h) { h.Effects["a"] = 2 }},
		"slow":               {checker.WorkResumes, func(h h) { h.Recoveries[0].Took = time.Hour }},
	} {
		history := sound()
		c.damage(&history)
		require.Equal(t, []checker.Rule{c.rule}, slices.Collect(maps.Keys(checker.Check(history, time.Minute).Violations)), name)
	}
}

// second is where the second partition's positions count from.
const second = 1 << 45

// partitioned has two logs that are held at once. In the first, an event is overtaken by one with another shard key, and
// one is before an earlier event of its transaction, which is in the second.
func partitioned() checker.History {
	accepted := func(key, tenant, shardKey, after string, began int64) checker.Submission {
		return checker.Submission{
			Key: key, Tenant: tenant, ShardKey: shardKey, After: after, Queues: []string{checker.Log},
			Began: at(began), Ended: at(began + 1), Answer: checker.Accepted,
		}
	}
	return checker.History{
		Partitions: 2,
		Submissions: []checker.Submission{
			accepted("far", "y", "k", "", 1), accepted("staged", "x", "k", "far", 1), accepted("emitted", "x", "", "", 3),
			accepted("later", "y", "k", "", 5),
		},
		Batches: []checker.Batch{
			{
				Entries: []checker.Entry{{Position: second + 1, Key: "far"}, {Position: second + 2, Key: "later"}},
				Asked:   at(9), From: at(10), Until: at(20), Reported: at(11), Acked: at(12),
			},
			{Entries: []checker.Entry{{Position: 1, Key: "emitted"}, {Position: 2, Key: "staged"}}, Asked: at(13), From: at(14), Until: at(20)},
		},
	}
}

func TestEachPartitionsLogIsHeldToTheRules(t *testing.T) {
	require.Empty(t, checker.Check(partitioned(), time.Minute).Violations)
	type h = *checker.History
	again := func(h h, asked int64) {
		h.Batches = append(h.Batches, checker.Batch{Entries: h.Batches[0].Entries, Asked: at(asked), From: at(asked + 1), Until: at(30)})
	}
	for name, c := range map[string]struct {
		rule   checker.Rule
		damage func(h)
	}{
		"first missing":      {checker.NothingLost, func(h h) { h.Batches[0].Entries[0].Position++; h.Batches[0].Entries[1].Position++ }},
		"one shard key":      {checker.OrderKept, func(h h) { h.Submissions[2].ShardKey = "k" }},
		"tenant split":       {checker.OrderKept, func(h h) { h.Submissions[3].Tenant = "x" }},
		"transaction split":  {checker.OrderKept, func(h h) { h.Submissions[0].After = "later" }},
		"held twice":         {checker.OneHolder, func(h h) { again(h, 11) }},
		"acked and repeated": {checker.FinishedIsFinal, func(h h) { again(h, 21) }},
	} {
		history := partitioned()
		c.damage(&history)
		require.Equal(t, []checker.Rule{c.rule}, slices.Collect(maps.Keys(checker.Check(history, time.Minute).Violations)), name)
	}
}

func TestCheckerImportsOnlyTheStandardLibrary(t *testing.T) {
	found, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	require.NotEmpty(t, found.Imports)
	for _, path := range found.Imports {
		require.NotContains(t, path, ".")
	}
}
