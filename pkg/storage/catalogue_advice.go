package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// maxAdvised bounds the unknown types of one request that are compared with every type of the catalogue.
const maxAdvised = 5

// adviseOnTypes looks up the types that a subscription is about to gain. The catalogue may list only some of the types in
// use, so one that it lacks gets a warning. It is refused if it is a slip of the finger, or could never be sent.
func (t *tx) adviseOnTypes(row driver.Subscription, o SubscriptionOptions) (warnings []string, _ error) {
	had, _ := routing.Decode(row.EventTypes) // New options must be able to mend a column that cannot be read.
	gained := slicex.Filter(o.EventTypes, func(pattern string) bool {
		return pattern != "*" && !slices.Contains(had, pattern) && !strings.HasPrefix(pattern, routing.ReservedPrefix)
	})
	if len(gained) == 0 || len(o.Sources) > 0 {
		return nil, nil
	}
	rules, err := t.catalogue()
	if err != nil || rules == nil {
		return nil, err
	}
	choices := patternsOf(rules.typesFor(row.Tenant))
	for _, pattern := range gained {
		if _, isKnown := slices.BinarySearch(choices, pattern); isKnown || len(warnings) == maxAdvised {
			continue
		}
		warning, isFatal := rules.adviseOn(pattern, choices, row.Tenant, t.store.tenant == "")
		if isFatal {
			return nil, check.InField("event_types", errorf(ErrInvalid, "%s", warning))
		}
		if len(choices) > 0 {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

// adviseOn tells only an operator that a type is internal. To a tenant it is like any that the catalogue lacks.
func (c *catalogue) adviseOn(pattern string, choices []string, tenant string, isOperator bool) (advice string, isFatal bool) {
	if isOperator && tenant != "" && c.byName[pattern].Internal {
		return fmt.Sprintf("the type %q is internal, so no tenant's subscription can get it", pattern), true
	}
	advice = fmt.Sprintf("%q is not in the catalogue of event types", pattern)
	closest := suggest.Closest(pattern, choices)
	if closest != "" {
		advice += fmt.Sprintf("; did you mean %s?", closest)
	}
	return advice, suggest.IsSlip(pattern, closest) || tenant != "" && c.unlistedAreInternal
}

// patternsOf returns, in order, the types and every prefix that covers one.
func patternsOf(types []driver.TypeRule) (patterns []string) {
	for _, row := range types {
		patterns = append(patterns, row.Name)
		for i, c := range row.Name {
			if c == '.' {
				patterns = append(patterns, row.Name[:i+1]+"*")
			}
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}
