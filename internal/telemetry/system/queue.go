package system

import (
	"cmp"
	"regexp"

	"github.com/waybillhq/waybill/pkg/storage"
)

var subscriptionID = regexp.MustCompile(`^sub_[0-9a-f]{32}$`)

// IsSubscriptionID reports whether a queue's name has the form that a subscription's has.
func IsSubscriptionID(queue string) bool {
	return subscriptionID.MatchString(queue)
}

// StateOf names a queue's state in a word: what an operator has made of it, or else its worst concern, or "active".
func StateOf(isDisabled, isPaused bool, worst storage.ConcernKind) string {
	switch {
	case isDisabled:
		return "disabled"
	case isPaused:
		return "paused"
	case worst == storage.ConcernDead:
		return "dead letters"
	}
	return cmp.Or(string(worst), "active")
}

// Remedy says what to do about a concern, in the same words wherever it is shown.
func Remedy(c storage.Concern) string {
	switch {
	case c.Kind == storage.ConcernDisabled:
		return "Mend the receiver, and then recover the subscription."
	case c.Kind == storage.ConcernDead:
		return "Mend the cause and replay them, or discard them."
	case c.Kind == storage.ConcernPaused:
		return "Resume it."
	case c.Kind == storage.ConcernHeld:
		return "Mend the cause, and then retry now."
	case c.QueueKind == storage.ConsumerQueue && c.Kind == storage.ConcernFailing:
		return "Mend the consumer, or seek past the event."
	case c.QueueKind == storage.ConsumerQueue:
		return "Start the consumer, or delete it if it is no longer used."
	case c.Kind == storage.ConcernFailing && c.HasURL:
		return "Mend the receiver or the URL, and then retry now."
	case c.Kind == storage.ConcernFailing:
		return "Mend the worker, and then retry now."
	case c.HasURL:
		return "Check that a replica has the role sender, and that the queue's limits are high enough."
	}
	return "Start a worker for it, or more of them."
}
