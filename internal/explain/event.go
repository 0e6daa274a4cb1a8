package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
)

// Event is the event that is being explained. Its Position is 0 unless it came through the outbox.
type Event struct {
	routing.Event
	Position  int64
	CreatedAt time.Time
	ErasedAt  time.Time
}

// StateCount is how many of an event's deliveries are in one state.
type StateCount struct {
	State string
	N     int
}

// Summary says in one sentence how an event's deliveries stand.
func (e Event) Summary(counts []StateCount) string {
	if e.Erased {
		return fmt.Sprintf("It was erased at %s. What had not been delivered by then was dropped.", clock(e.ErasedAt))
	}
	total := 0
	for _, count := range counts {
		total += count.N
	}
	switch {
	case total == 1:
		return "Its delivery is " + counts[0].State + "."
	case total > 1:
		parts := slicex.Map(counts, func(c StateCount) string { return fmt.Sprintf("%d %s", c.N, c.State) })
		return fmt.Sprintf("It has %d deliveries: %s.", total, english.WordSeries(parts, "and"))
	case e.Position == 0:
		return "Its deliveries have finished, and are past their retention."
	case e.Tenant == "":
		return "No subscription matched it. It has no tenant, so only those to no tenant or to all tenants could."
	}
	return fmt.Sprintf("No subscription matched it, of those for the tenant %q.", e.Tenant)
}

// Filter is what a subscription's or a consumer's present filter makes of the event. The zero value is no filter.
type Filter struct {
	Text            string
	Leaves, Unknown bool
	Err             error
}

func (f Filter) verdict() string {
	switch text := excerpt(f.Text); {
	case f.Unknown:
		return fmt.Sprintf("has the filter %s, which was not evaluated here; a preview would do that.", text)
	case f.Err != nil:
		return fmt.Sprintf("has the filter %s, and on this event %s.", text, excerpt(f.Err.Error()))
	default:
		return fmt.Sprintf("has the filter %s, which does not take it. A field that is missing is no match.", text)
	}
}

// Consumer is a consumer that takes the event's type.
type Consumer struct {
	// HeldThrough is the last position that its holder was given, or 0 if nobody holds it.
	Position, HeldThrough int64

	Paused            bool
	Attempts          int
	LastError         string
	SeenAt, CreatedAt time.Time
	Filter            Filter
}

// Explain says where the consumer stands to an event, in a word and in a sentence.
func (c Consumer) Explain(e Event) (reason, text string) {
	behind := fmt.Sprintf("The consumer is %s short of it", english.Plural(int(e.Position-c.Position), "position", ""))
	switch {
	case e.Erased && c.Position < e.Position:
		return "not_matched", "The consumer passes over an event that has been erased."
	case c.Filter.Leaves && c.Filter.Err == nil && c.Position >= e.Position:
		return "not_matched", "The consumer is past it, and has not had it unless its filter was another then. It now " +
			c.Filter.verdict()
	case c.Filter.Leaves && c.Filter.Err == nil:
		return "not_matched", "The consumer " + c.Filter.verdict()
	case c.Position >= e.Position && c.CreatedAt.After(e.CreatedAt):
		return "passed", "The consumer is past it. " +
			"It registered later, so it has read it only if it began from the start or went back."
	case c.Position >= e.Position:
		return "passed", "The consumer is past it."
	case c.HeldThrough >= e.Position:
		return "leased", "The consumer is working on it now."
	case c.Paused:
		return "paused", behind + ", and is paused."
	case c.Attempts > 0:
		return "scheduled", fmt.Sprintf("%s, and has failed %s there: %s.",
			behind, english.Plural(c.Attempts, "time", ""), excerpt(c.LastError))
	}
	return "waiting", fmt.Sprintf("%s, and was last heard from at %s.", behind, clock(c.SeenAt))
}

// Subscription is one that has no delivery of the event. DisabledAt is zero while it is enabled.
type Subscription struct {
	Rule                  routing.Rule
	CreatedAt, DisabledAt time.Time
	Filter                Filter
}

// Explain says why the subscription has no delivery of an event.
func (s Subscription) Explain(e Event) string {
	switch result := s.Rule.Match(e.Event); {
	case result == routing.Erased:
		return "The subscription has no delivery of it, and can get none now that it is erased."
	case result == routing.InternalType:
		return fmt.Sprintf("The subscription is a tenant's, and the type %q is internal.", e.Type)
	case result == routing.OtherSource:
		return fmt.Sprintf("The subscription takes only what comes in through %s.", excerpt(strings.Join(s.Rule.Sources, ", ")))
	case result == routing.OtherTenant:
		return "The subscription takes only events that have no tenant."
	case result == routing.NotNamed:
		return fmt.Sprintf("The subscription takes *, which leaves out tracked rows and Waybill's own events. "+
			"It would have to name %q.", e.Type)
	case result == routing.OtherType:
		return fmt.Sprintf("The subscription takes %s, and not %q.", excerpt(strings.Join(s.Rule.Types, ", ")), e.Type)
	case s.Filter.Leaves || s.Filter.Unknown:
		return "The subscription " + s.Filter.verdict()
	case s.CreatedAt.After(e.CreatedAt):
		return "The subscription was created after the event. A backfill would send it."
	case !s.DisabledAt.IsZero() && !s.DisabledAt.After(e.CreatedAt):
		return fmt.Sprintf("The subscription has been disabled since %s. Enable it, and a backfill would send it.",
			clock(s.DisabledAt))
	}
	return "The subscription would take it now, but has no delivery of it: it was disabled or took other events then, " +
		"or the delivery is past its retention. A backfill would send it."
}

// Rejected says that the row which was staged with a key is in waybill_rejected.
func Rejected(key string, rowID int64, at time.Time, reason string) string {
	return fmt.Sprintf("a row with the key %.260q was staged, but set aside at %s as row %d of waybill_rejected: %s",
		key, clock(at), rowID, reason)
}

// UnknownToTenant is Unknown for a tenant, who hears nothing of sources.
func UnknownToTenant(id string) string {
	return fmt.Sprintf("no event has the id or key %.260q: it was not emitted, or is past its retention", id)
}

// Unknown says what may have become of an id that no event has.
func Unknown(id string) string {
	return fmt.Sprintf("no event has the id, provider's delivery id or key %.260q. A webhook may never have come, or "+
		`may have been refused, which the log tells under "webhook refused". An emit may not have committed, and a key `+
		"is found only with its tenant. Otherwise the event is past its retention", id)
}

func clock(at time.Time) string {
	return at.UTC().Format("2006-01-02 15:04:05 UTC")
}

func excerpt(text string) string {
	return check.Clean(text, 200)
}
