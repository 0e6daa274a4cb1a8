package portal

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/sender/health"
	"github.com/waybillhq/waybill/pkg/storage"
)

// endpointState takes a word of [system.StateOf].
func endpointState(state string) string {
	words := map[string]string{"held": "failing", "late": "delayed", "dead": "has failures", "dead letters": "has failures"}
	return cmp.Or(words[state], state)
}

func stateWord(state storage.State) string {
	return map[storage.State]string{
		storage.Pending: "waiting", storage.Blocked: "waiting", storage.Leased: "sending", storage.Scheduled: "retrying",
		storage.Completed: "delivered", storage.Dead: "failed", storage.Dropped: "cancelled", storage.Superseded: "skipped",
	}[state]
}

func deliveryState(d storage.Delivery) string {
	switch {
	case d.ReplayedBy != 0 && d.State != storage.Completed:
		return "resent"
	case d.Discarded:
		return "dismissed"
	case d.State == storage.Scheduled && d.Attempts == 0:
		return "waiting"
	}
	return stateWord(d.State)
}

// The store and the sender write for operators. These replace the messages that begin so.
var ownMessages = [][2]string{
	{"this needs a key with the scope", "this login is read-only"},
	{"the url must start with https://", "the URL must start with https:// or http://, and name a host"},
	{"only an admin can send to a broker", "events cannot be sent to a message broker here"},
	{"only an admin with no tenant", "this part of the endpoint was set up for you, so please ask support to change it"},
}

// These are the customer's words for the operator's, the longest first.
var ownWords = [][2]string{
	{"a subscription", "an endpoint"}, {"subscription's queue", "endpoint"},
	{"subscriptions", "endpoints"}, {"subscription", "endpoint"},
	{"a queue", "an endpoint"}, {"queues", "endpoints"}, {"queue", "endpoint"}, {"receiver", "endpoint"},
	{"dead letters", "failed deliveries"}, {"dead letter", "failed delivery"}, {"is dead", "has failed"},
	{"the tenant", "your account"}, {"a tenant's key", "this login"}, {"a tenant", "an account"}, {"tenant", "account"},
	{"this key", "this login"}, {"the key", "this login"},
	{"A backfill", `"Send past events"`}, {"a backfill", `"Send past events"`},
	{"tracked rows and Waybill's own events", "this type"}, {"past its retention", "no longer kept"},
	{"Replayed", "Sent again"}, {"replayed", "sent again"}, {"replay", "resend"}, {"Discarded", "Dismissed"},
}

var (
	// ownWord finds a quotation, which is the customer's own text, or else a word to replace. A word in a URL is not one.
	ownWord = regexp.MustCompile(`"[^"]*"|\S*[/=_]\S*|\b(?:` +
		strings.Join(slicex.Map(ownWords, func(pair [2]string) string { return pair[0] }), "|") + `)\b`)
	// forOperators finds advice that only an operator can follow.
	forOperators = regexp.MustCompile(`WAYBILL_|\bwaybill [a-z]|\bsetting|\bsender\.[a-z]|SenderOptions|public_url|\boperator\b`)
)

// reword puts a message into the customer's words, and leaves out those of its clauses that are for operators.
func reword(message string) string {
	for _, pair := range ownMessages {
		if strings.HasPrefix(message, pair[0]) {
			return pair[1]
		}
	}
	clauses := slices.DeleteFunc(strings.Split(health.ForTenant(message), "; "), forOperators.MatchString)
	kept := cmp.Or(strings.Join(clauses, "; "), "this is not allowed here")
	return ownWord.ReplaceAllStringFunc(kept, func(found string) string {
		if at := slices.IndexFunc(ownWords, func(pair [2]string) bool { return pair[0] == found }); at >= 0 {
			return ownWords[at][1]
		}
		return found
	})
}
