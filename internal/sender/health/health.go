// Package health is the policy on receivers that fail: when every sender holds back from a queue, and when a
// subscription is disabled. It runs no query. The store applies it in the transaction that records the attempts.
package health

import (
	"cmp"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
)

// Attempt is how one delivery went. One that was never sent has neither succeeded nor failed.
type Attempt struct {
	Succeeded, Failed, Gone bool
	Error                   string
	// Number counts the delivery's attempts from 1.
	Number int64

	// Hold is how long every sender should keep off the queue because of it.
	Hold time.Duration
}

// Evidence is what one batch of attempts says about a queue's receiver. The zero value is nothing.
type Evidence struct {
	succeeded, failed bool
	mostFailures      int64
	goneError         string
	lastError         string
	longestHold       Attempt
}

// With returns the evidence with one more attempt.
func (e Evidence) With(a Attempt) Evidence {
	e.succeeded = e.succeeded || a.Succeeded
	if a.Gone {
		e.goneError = a.Error
	}
	if a.Failed {
		e.failed, e.lastError, e.mostFailures = true, a.Error, max(e.mostFailures, a.Number)
	}
	if a.Hold > e.longestHold.Hold {
		e.longestHold = a
	}
	return e
}

// Hold keeps the senders off a queue. Its reason outlasts its time, until the next request has been made.
type Hold struct {
	Until  time.Time
	Reason string
}

// Streak is a run of failures with no success between them. The zero value is none.
type Streak struct {
	// Last is only roughly the time of the last failure, so that most failures need no write.
	First, Last time.Time
}

// NextHold returns what becomes of a queue's hold.
func (e Evidence) NextHold(hold Hold, now time.Time) Hold {
	switch until := now.Add(e.longestHold.Hold); {
	case e.longestHold.Hold > 0 && until.After(hold.Until):
		return Hold{Until: until, Reason: e.longestHold.Error}
	case (e.succeeded || e.failed) && !hold.Until.After(now):
		return Hold{}
	}
	return hold
}

// NextStreak returns what becomes of a subscription's streak and, if it is to be disabled, the reason.
func (e Evidence) NextStreak(streak Streak, now time.Time, disableAfter time.Duration) (_ Streak, disable string) {
	sinceLast := now.Sub(streak.Last)
	switch {
	case e.succeeded:
		streak = Streak{}
	case !e.failed:
	case streak.First.IsZero() || sinceLast > disableAfter: // Two failures far apart are not a run of them.
		streak = Streak{First: now, Last: now}
	case now.Sub(streak.First) >= disableAfter:
		disable = fmt.Sprintf("every request has failed for %s; the last one: %s",
			units.Duration(disableAfter), e.lastError)
	case sinceLast > min(disableAfter/100, time.Hour):
		streak.Last = now
	}
	return streak, cmp.Or(e.goneError, disable)
}

// A streak is worth a mail once it has lasted this long, or has had so many attempts at one delivery. On the default
// schedule the two come together.
const (
	failingAfter    = 5 * time.Minute
	failingAttempts = 3
)

// IsFailing reports whether a streak that this evidence continues is to be announced, and gives the last error. That is
// always long before the subscription would be disabled.
func (e Evidence) IsFailing(streak Streak, now time.Time, disableAfter time.Duration) (_ bool, lastError string) {
	if e.succeeded || !e.failed || streak.First.IsZero() {
		return false, ""
	}
	return now.Sub(streak.First) >= min(failingAfter, disableAfter/10) || e.mostFailures >= failingAttempts, e.lastError
}

// HasRecovered reports whether a subscription that was failing works again.
func (e Evidence) HasRecovered() bool {
	return e.succeeded
}
