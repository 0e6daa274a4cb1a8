// Package explain puts into words where an event is, and why. It runs no query: Store.Explain gathers the facts. The
// states and reasons here are the values of storage.State and storage.Reason.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
)

// senderDelay is the longest that a running sender leaves a queue with work alone.
const senderDelay = 2 * time.Second

// Delivery is all that bears on one delivery.
type Delivery struct {
	State, Subject string
	Attempts       int
	ReplayedBy     int64
	Discarded      bool

	// Undecided is true if its filter is evaluated when it is claimed.
	Undecided bool

	// At is when it is due, when its lease expires, or else when it entered its state.
	At time.Time

	// Answers are the records of its attempts, oldest first.
	Answers []Answer

	// Ahead is the first unfinished delivery of its subject, if it is blocked behind one.
	Ahead *Ahead

	Queue Queue
	Now   time.Time
}

// Answer is how an attempt ended.
type Answer struct {
	Succeeded, Filtered bool
	Status              int
	Error               string
}

// Ahead is the delivery that blocks another.
type Ahead struct {
	EventID, State string
	DueAt          time.Time
}

// Queue is what matters of a delivery's queue.
type Queue struct {
	Deleted, Paused, HasDestination bool
	Retries                         int
	InFlight, MaxInFlight           int64
	RateLimit                       float64
	NextClaimAt, HeldUntil          time.Time

	// DisabledReason is set if the sender disabled its subscription.
	HeldReason, DisabledReason string
}

// Explain returns the reason in a word, and in sentences.
func (d Delivery) Explain() (reason, text string) {
	finished := slices.Contains([]string{"completed", "dead", "superseded", "dropped"}, d.State)
	switch {
	case d.ReplayedBy != 0:
		return "replayed", fmt.Sprintf("It ended %s at %s, and was replayed as delivery %d.",
			d.State, clock(d.At), d.ReplayedBy)
	case finished:
		return d.State, d.finished()
	case d.Queue.Deleted:
		return "dropped", "Its queue has been deleted, so it will be dropped."
	case d.State == "blocked" && !d.Queue.Paused:
		return d.State, d.blocked()
	case d.State == "scheduled" && !d.Queue.Paused && d.Attempts == 0:
		return d.State, fmt.Sprintf("It is delayed until %s.", d.when(d.At))
	}
	reason, text = d.unfinished()
	if d.Undecided {
		text += " Its filter failed or was too costly to decide at once, and is evaluated when it is claimed."
	}
	return reason, text + d.answers()
}

func (d Delivery) finished() string {
	at := clock(d.At)
	switch {
	case d.State == "completed" && d.Attempts == 0:
		return "The source keeps no queue of its own, so the event went only to the subscriptions that took it."
	case d.State == "dropped" && len(d.Answers) > 0 && d.Answers[len(d.Answers)-1].Filtered:
		return fmt.Sprintf("It was dropped at %s, since %s.", at, cmp.Or(d.Answers[len(d.Answers)-1].Error, "it was not wanted"))
	case d.State == "completed" && d.Attempts > 1:
		return fmt.Sprintf("It was completed at %s, on attempt %d.", at, d.Attempts) + d.answers()
	case d.State == "completed":
		return fmt.Sprintf("It was completed at %s.", at) + d.answers()
	case d.State == "superseded":
		return "A newer event of its type and subject superseded it at " + at + ", since the queue keeps only the latest."
	case d.State == "dropped" && d.Queue.Deleted:
		return fmt.Sprintf("It was dropped at %s, and its queue has been deleted.", at)
	case d.State == "dropped":
		return fmt.Sprintf("It was cancelled at %s.", at)
	}
	text := fmt.Sprintf("It has been dead since %s, after %s.", at, english.Plural(d.Attempts, "attempt", ""))
	switch {
	case d.Queue.Deleted:
		return text + d.answers() + " Its queue has been deleted."
	case d.Discarded:
		return text + d.answers() + " It was discarded, but can still be replayed."
	}
	return text + d.answers() + " Replay it to try again."
}

func (d Delivery) blocked() string {
	text := fmt.Sprintf("It is behind its subject %q, whose events go one at a time.", d.Subject)
	if d.Ahead == nil {
		return text + " The one ahead has just finished."
	}
	text += " The first in line is event " + d.Ahead.EventID
	if d.Ahead.State == "scheduled" {
		return text + ", whose next try is at " + d.when(d.Ahead.DueAt) + "."
	}
	return text + ", which is " + d.Ahead.State + "."
}

func (d Delivery) unfinished() (reason, text string) {
	switch {
	case d.State == "leased" && d.Queue.HasDestination:
		return d.State, fmt.Sprintf("It is being sent now, as attempt %d.", d.Attempts)
	case d.State == "leased":
		return d.State, fmt.Sprintf("A worker holds it for attempt %d, until %s.", d.Attempts, d.when(d.At))
	case d.Queue.Paused && d.Queue.DisabledReason != "":
		return "paused", fmt.Sprintf("The sender disabled the subscription and paused its queue: %s. Enable it to go on.",
			d.Queue.DisabledReason)
	case d.Queue.Paused:
		return "paused", "Its queue is paused. Resume it to go on."
	case d.State == "scheduled":
		return d.State, fmt.Sprintf("The next try is at %s, as attempt %d of %d.",
			d.when(d.At), d.Attempts+1, max(d.Queue.Retries, d.Attempts)+1)
	}
	return d.pending()
}

func (d Delivery) pending() (reason, text string) {
	q, waited := d.Queue, d.Now.Sub(d.At)
	ready := "It has been ready for " + units.Roughly(waited)
	switch {
	case q.HasDestination && q.HeldUntil.After(d.Now):
		return "held", fmt.Sprintf("The sender is holding its queue back until %s: %s.", d.when(q.HeldUntil), q.HeldReason)
	case q.MaxInFlight > 0 && q.InFlight >= q.MaxInFlight:
		return "at_capacity", fmt.Sprintf("%s, but its queue has %d in flight, which is its limit.", ready, q.InFlight)
	case q.RateLimit > 0 && q.NextClaimAt.After(d.Now.Add(-senderDelay)):
		return "rate_limited", fmt.Sprintf("%s, and is waiting its turn: the queue is rate-limited to %g a second.",
			ready, q.RateLimit)
	case !q.HasDestination:
		return "waiting", ready + ", and no worker has claimed it. The queue has no url, so it waits for claims."
	case waited > 2*senderDelay:
		return "waiting", ready + ", and no sender has taken it. " +
			"Either older deliveries are ahead of it, or no replica has the role sender."
	}
	return "waiting", "It is ready, and about to be sent."
}

// answers lists the latest answers, and counts each run of the same one.
func (d Delivery) answers() string {
	const most = 5
	var runs []string
	for texts := slicex.Map(d.Answers, Answer.text); len(texts) > 0; {
		n := 1
		for n < len(texts) && texts[n] == texts[0] {
			n++
		}
		run := texts[0]
		if n > 1 {
			run += fmt.Sprintf(" (%d times)", n)
		}
		runs, texts = append(runs, run), texts[n:]
	}
	if len(runs) == 0 {
		return ""
	}
	return " Answers: " + strings.Join(runs[max(len(runs)-most, 0):], "; then ") + "."
}

func (a Answer) text() string {
	if a.Succeeded && a.Status == 0 {
		return "the broker acknowledged it"
	}
	if a.Succeeded {
		return fmt.Sprintf("the receiver answered %d", a.Status)
	}
	return excerpt(cmp.Or(a.Error, "it failed with no reason given"))
}

func (d Delivery) when(at time.Time) string {
	if at.Before(d.Now) {
		return clock(at)
	}
	return fmt.Sprintf("%s (in %s)", clock(at), units.Roughly(at.Sub(d.Now)))
}
