package checker

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Rule is a promise that a history can break.
type Rule string

// The rules.
const (
	NothingLost     Rule = "no accepted event is lost"
	NothingInvented Rule = "nothing appears that was not submitted, or was rolled back"
	OneHolder       Rule = "no two holders at once"
	FinishedIsFinal Rule = "no finished delivery changes"
	OrderKept       Rule = "order is kept"
	EffectsOnce     Rule = "writes in the handler's transaction are made once"
	WorkResumes     Rule = "work resumes in time"
	NoSurprise      Rule = "every error is one of unavailability"
)

// Report is what a history comes to.
type Report struct {
	// Violations has a line for each time that a rule was broken.
	Violations map[Rule][]string

	Accepted, RolledBack, Unknown int

	// Duplicates counts, by queue, the times that work was done again.
	Duplicates map[string]int

	SlowestRecovery Recovery
}

type check struct {
	History
	Report

	submitted map[string]Submission

	// done has, by queue and key, when the work was first begun by somebody who went on to do it.
	done map[string]map[string]time.Time
}

// Check holds a history to every rule. Work must resume within patience.
func Check(history History, patience time.Duration) Report {
	c := &check{
		History: history, Report: Report{Violations: map[Rule][]string{}, Duplicates: map[string]int{}},
		submitted: map[string]Submission{}, done: map[string]map[string]time.Time{},
	}
	for _, s := range c.Submissions {
		c.submitted[s.Key] = s
	}
	c.arrivals()
	c.losses()
	c.holders()
	c.subjectOrder()
	c.consumer()
	observed := map[Rule][]string{FinishedIsFinal: c.Changed, NothingLost: c.Unfinished, NoSurprise: c.Surprises}
	for rule, lines := range observed {
		for _, line := range lines {
			c.breaks(rule, "%s", line)
		}
	}
	for _, r := range c.Recoveries {
		if r.Took > patience {
			c.breaks(WorkResumes, "after %s it took %s", r.Fault, r.Took)
		}
		if r.Took > c.SlowestRecovery.Took {
			c.SlowestRecovery = r
		}
	}
	return c.Report
}

func (c *check) breaks(rule Rule, format string, args ...any) {
	c.Violations[rule] = append(c.Violations[rule], fmt.Sprintf(format, args...))
}

func (c *check) arrivals() {
	for _, h := range c.Holdings {
		c.arrived(h.Queue, h.Key, h.Payload)
		if h.Done {
			c.did(h.Queue, h.Key, h.From)
		}
	}
	for _, b := range c.Batches {
		for _, e := range b.Entries {
			if !e.IsNotice {
				c.arrived(Log, e.Key, e.Payload)
				c.did(Log, e.Key, b.From)
			}
		}
	}
	for key, n := range c.Effects {
		c.arrived(Ledger, key, c.submitted[key].Payload)
		c.did(Ledger, key, time.Time{})
		if n != 1 {
			c.breaks(EffectsOnce, "%s was written %d times", key, n)
		}
	}
}

func (c *check) arrived(queue, key, payload string) {
	switch s := c.submitted[key]; {
	case !slices.Contains(s.Queues, queue):
		c.breaks(NothingInvented, "%s got %q, which was not meant for it", queue, key)
	case s.Answer == RolledBack:
		c.breaks(NothingInvented, "%s got %s, which was rolled back", queue, key)
	case s.Payload != payload:
		c.breaks(NothingInvented, "%s got %s as %q, and not %q", queue, key, payload, s.Payload)
	}
}

func (c *check) did(queue, key string, at time.Time) {
	if c.done[queue] == nil {
		c.done[queue] = map[string]time.Time{}
	}
	first, again := c.done[queue][key]
	if again {
		c.Duplicates[queue]++
	}
	if !again || at.Before(first) {
		c.done[queue][key] = at
	}
}

func (c *check) losses() {
	answers := map[Answer]int{}
	for _, s := range c.Submissions {
		answers[s.Answer]++
		reached := slices.DeleteFunc(slices.Clone(s.Queues), func(queue string) bool {
			_, done := c.done[queue][s.Key]
			return !done
		})
		// One that got no answer may have been stored, and then it must have gone everywhere.
		if len(reached) < len(s.Queues) && (s.Answer == Accepted || len(reached) > 0) {
			c.breaks(NothingLost, "%s was for %v, and reached %v", s.Key, s.Queues, reached)
		}
	}
	c.Accepted, c.RolledBack, c.Unknown = answers[Accepted], answers[RolledBack], answers[Unknown]
}

func (c *check) holders() {
	byDelivery, byLock := map[[2]string][]Holding{}, map[string][]span{}
	for _, h := range c.Holdings {
		byDelivery[[2]string{h.Queue, h.Key}] = append(byDelivery[[2]string{h.Queue, h.Key}], h)
		lock := h.Queue + " " + h.Key
		if subject := c.submitted[h.Key].Subject; c.Ordered[h.Queue] && subject != "" {
			lock = h.Queue + " " + subject
		}
		byLock[lock] = append(byLock[lock], span{fmt.Sprintf("attempt %d of %s", h.Attempt, h.Key), h.From, h.Until})
	}
	for lock, spans := range byLock {
		c.exclusive(lock, spans)
	}
	for _, holdings := range byDelivery {
		slices.SortFunc(holdings, func(a, b Holding) int { return a.Attempt - b.Attempt })
		for i, h := range holdings[:len(holdings)-1] {
			if next := holdings[i+1]; next.Attempt == h.Attempt {
				c.breaks(OneHolder, "%s handed out attempt %d of %s twice", h.Queue, h.Attempt, h.Key)
			} else if h.Confirmed && (h.Done || next.From.Before(h.Reported)) {
				c.breaks(OneHolder, "%s took the outcome of attempt %d of %s, and handed out attempt %d",
					h.Queue, h.Attempt, h.Key, next.Attempt)
			}
		}
	}
}

// span is a time for which something was certainly held.
type span struct {
	holder      string
	from, until time.Time
}

func (c *check) exclusive(what string, spans []span) {
	spans = slices.DeleteFunc(spans, func(s span) bool { return !s.from.Before(s.until) })
	slices.SortFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
	for i := 1; i < len(spans); i++ {
		if before, after := spans[i-1], spans[i]; after.from.Before(before.until) {
			c.breaks(OneHolder, "%s was held for %s and for %s, together for %s",
				what, before.holder, after.holder, before.until.Sub(after.from))
		}
	}
}

// subjectOrder needs each subject's events to have been submitted one after another.
func (c *check) subjectOrder() {
	previous, last := map[string]string{}, map[string]string{}
	byBeginning := func(a, b Submission) int { return a.Began.Compare(b.Began) }
	for _, s := range slices.SortedFunc(maps.Values(c.submitted), byBeginning) {
		previous[s.Key] = last[s.Subject]
		if s.Subject != "" && s.Answer == Accepted {
			last[s.Subject] = s.Key
		}
	}
	// A frozen sender may make a request late, so only workers' leases that still counted are compared.
	lastLeased := map[[2]string]time.Time{}
	for _, h := range c.Holdings {
		delivery, leased := [2]string{h.Queue, h.Key}, !h.Reported.IsZero() && h.From.Before(h.Until)
		if leased && h.From.After(lastLeased[delivery]) {
			lastLeased[delivery] = h.From
		}
	}
	for _, h := range c.Holdings {
		before := previous[h.Key]
		if !c.Ordered[h.Queue] || before == "" {
			continue
		}
		doneAt, done := c.done[h.Queue][before]
		if !done || h.From.Before(doneAt) || h.From.Before(lastLeased[[2]string{h.Queue, before}]) {
			c.breaks(OrderKept, "%s handed out %s before it had finished with %s", h.Queue, h.Key, before)
		}
	}
}
