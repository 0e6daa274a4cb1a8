// Package routing decides which subscriptions take an event. [Rule.Match] is the one matcher: the relay, backfills,
// explanations and a tenant's lists all ask it. It runs no query.
package routing

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/event/staged"
)

// ReservedPrefix starts the types of the events that Waybill itself emits.
const ReservedPrefix = "waybill."

const maxPatterns = 100

// Patterns choose event types. Each is a type, a prefix such as "invoice.*", or "*". None at all is the same as "*".
type Patterns []string

// Check returns what is wrong with the patterns.
func (p Patterns) Check() error {
	if len(p) > maxPatterns {
		return check.Errorf(check.ErrInvalid, "there are %d event types; the limit is %d", len(p), maxPatterns)
	}
	for _, pattern := range p {
		if err := check.Text("event type", pattern, check.MaxLabel); err != nil {
			return err
		}
		if fixed := strings.TrimSuffix(pattern, ".*"); pattern != "*" && (fixed == "" || strings.Contains(fixed, "*")) {
			return check.Errorf(check.ErrInvalid,
				`the event type %q must be exact, like "invoice.paid", a prefix, like "invoice.*", or "*"`, pattern)
		}
	}
	return nil
}

// Match reports whether any pattern covers a type. It is for consumers and operators, to whom "*" means every type.
func (p Patterns) Match(eventType string) bool {
	return slices.ContainsFunc(p.OrAll(), func(pattern string) bool { return covers(pattern, eventType) })
}

// unpadded drops the white space around a type or a pattern, so that the two are compared alike. It must not turn one
// into a reserved type, which its author may not have been allowed to use.
func unpadded(text string) string {
	if trimmed := paste.Trim(text); trimmed != "" && !strings.HasPrefix(trimmed, ReservedPrefix) {
		return trimmed
	}
	return text
}

func covers(pattern, eventType string) bool {
	eventType = unpadded(eventType)
	prefix, isPrefix := strings.CutSuffix(pattern, "*") // The prefix keeps its dot.
	return eventType == pattern || isPrefix && strings.HasPrefix(eventType, prefix)
}

// OrAll returns "*" in place of none.
func (p Patterns) OrAll() Patterns {
	if len(p) == 0 {
		return Patterns{"*"}
	}
	return p
}

// Encode returns the stored form, which is NULL for none.
func (p Patterns) Encode() ([]byte, error) {
	if len(p) == 0 {
		return nil, nil
	}
	return json.Marshal(p)
}

// Decode reads the stored form.
func Decode(column []byte) (types Patterns, err error) {
	if len(column) > 0 {
		if err := json.Unmarshal(column, &types); err != nil {
			return nil, fmt.Errorf("read stored event types: %w", err)
		}
	}
	for i, pattern := range types {
		types[i] = unpadded(pattern) // Schema version 1 stored the space after a comma.
	}
	return types, nil
}

// Event is what routing looks at.
type Event struct {
	Type, Tenant, Source string

	// Inbound is true of a webhook or a job, whose Source is one of Waybill's. An outbox event's is only a label.
	Inbound bool
	// Internal is true if the catalogue keeps its type from tenants, and Erased if it is only a marker.
	Internal, Erased bool
}

// Rule says which events a subscription takes while it is enabled, by their labels. Its filter comes after that.
type Rule struct {
	Tenant     string
	AllTenants bool
	Types      Patterns

	// Sources, if there are any, are those whose inbound events it takes. It then takes no outbox events.
	Sources []string
}

// Result is whether a rule takes an event, and if not, why.
type Result int

// The results.
const (
	Taken Result = iota
	OtherSource
	OtherTenant
	OtherType

	// NotNamed is a tracked row or one of Waybill's own events, which only "*" covers. Those have to be asked for by
	// name: a customer who asked for everything was not meant to see them.
	NotNamed
	InternalType
	Erased
)

// Match compares an event with the rule.
func (r Rule) Match(e Event) Result {
	if e.Erased {
		return Erased
	}
	if e.Inbound && !slices.Contains(r.Sources, e.Source) || !e.Inbound && len(r.Sources) > 0 {
		return OtherSource
	}
	if !r.AllTenants && e.Tenant != r.Tenant {
		return OtherTenant
	}
	if e.Internal && r.Tenant != "" {
		return InternalType
	}
	mustBeNamed := !e.Inbound && (e.Source == staged.TrackedSource || strings.HasPrefix(e.Type, ReservedPrefix))
	result := OtherType
	for _, pattern := range r.Types.OrAll() {
		if pattern == "*" && mustBeNamed {
			result = NotNamed
		} else if covers(pattern, e.Type) {
			return Taken
		}
	}
	return result
}
