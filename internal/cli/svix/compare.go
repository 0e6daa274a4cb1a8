package svix

import (
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// update is what brings a subscription that was imported earlier up to date.
type update struct {
	secret string // The one to rotate to, if any.
	change wire.SubscriptionChange

	// changed names the members that differ, for the report.
	changed []string

	// enabled is the state that it leaves the subscription in.
	enabled     bool
	gaps, notes []string
}

// compare does no I/O. It leaves alone every option that Svix has no word for.
func compare(have wire.Subscription, want translation, disabledInSvix bool) update {
	u := update{gaps: slices.Clone(want.gaps)}
	o, last := want.options, fingerprintIn(have.Metadata)
	if u.differs("url", valueOf(have.URL) != *o.URL) {
		u.change.URL = o.URL
	}
	if u.differs("event_types", !sameTypes(have.EventTypes, o.EventTypes)) {
		u.change.EventTypes = new(orAll(o.EventTypes))
	}
	if u.differs("filter", have.Filter != o.Filter) {
		u.change.Filter = &o.Filter
	}
	if u.differs("rate_limit", valueOf(have.RateLimit) != *o.RateLimit) {
		u.change.RateLimit = o.RateLimit
	}
	if u.differs("description", have.Description != o.Description) {
		u.change.Description = &o.Description
	}
	u.differs("metadata", !maps.Equal(withoutFingerprint(have.Metadata), withoutFingerprint(o.Metadata)))
	if !maps.Equal(have.Metadata, o.Metadata) {
		u.change.Metadata = &o.Metadata
	}
	if u.differs("secret", o.Secret != "" && last.secret != want.fingerprint.secret) {
		u.secret = o.Secret
	}
	hasStaleHeaders := u.compareHeaders(have, want, last)
	hasStaleCA := u.compareCA(have, want, last)
	u.decideEnabled(have, disabledInSvix, hasStaleHeaders || hasStaleCA || last.gaps != want.fingerprint.gaps)
	return u
}

// loosens reports whether the update would enable the subscription, or take its credentials away.
func (u *update) loosens(have wire.Subscription) bool {
	return u.enabled && !have.Enabled || u.change.Credentials != nil && len(*u.change.Credentials) == 0
}

// differs records a member if it does, and passes the answer on.
func (u *update) differs(member string, does bool) bool {
	if does {
		u.changed = append(u.changed, member)
	}
	return does
}

// compareHeaders reports whether the subscription is left with headers that Svix has changed. Headers can only be
// replaced all together, which would lose a value that somebody has supplied because it could not be moved.
func (u *update) compareHeaders(have wire.Subscription, want translation, last fingerprint) (areStale bool) {
	mayHaveChanged := last.headers != want.fingerprint.headers
	haveChanged := mayHaveChanged && last.secret == want.fingerprint.secret
	areByHand := slices.ContainsFunc(want.missingHeaders, func(name string) bool { return hasHeader(have.HeaderNames, name) })
	switch {
	case areByHand && haveChanged:
		u.gaps = append(u.gaps, "its headers have changed in Svix, and the subscription's were set by hand; set them again")
		return true
	case areByHand:
		u.notes = append(u.notes, "the subscription's headers were set by hand, and are left as they are")
		return false
	}
	namesDiffer := !slices.Equal(have.HeaderNames, slices.Sorted(maps.Keys(want.options.Headers)))
	if u.differs("headers", namesDiffer || haveChanged) || mayHaveChanged {
		u.change.Headers = &want.options.Headers
	}
	return false
}

// compareCA is compareHeaders for the credentials, of which only a CA can be moved.
func (u *update) compareCA(have wire.Subscription, want translation, last fingerprint) (isStale bool) {
	hasCA := len(want.options.Credentials) > 0 || slices.Contains(have.CredentialNames, endpoint.TLSCA)
	hasChanged := hasCA && last.ca != want.fingerprint.ca
	hasOthers := slices.ContainsFunc(have.CredentialNames, func(name string) bool { return name != endpoint.TLSCA })
	if hasChanged && hasOthers && want.missesCredentials {
		u.gaps = append(u.gaps, "its CA has changed in Svix, and the subscription's credentials were set by hand; set them again")
		return true
	}
	if u.differs("credentials", hasChanged) {
		u.change.Credentials = &want.options.Credentials
	}
	return false
}

// decideEnabled never enables a subscription that has gaps. It lets one stay enabled unless the gaps are new.
func (u *update) decideEnabled(have wire.Subscription, disabledInSvix, gapsAreNew bool) {
	switch {
	case disabledInSvix:
		u.enabled = false
	case len(u.gaps) > 0:
		u.enabled = have.Enabled && !gapsAreNew
	case have.DisabledReason != "":
		u.notes = append(u.notes, "Waybill's sender has disabled the subscription, which stays so: "+have.DisabledReason)
	default:
		u.enabled = true
	}
	if u.differs("enabled", u.enabled != have.Enabled) {
		u.change.Enabled = new(u.enabled)
	}
}

func sameTypes(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(orAll(a))), slices.Sorted(slices.Values(orAll(b))))
}

func orAll(types []string) []string {
	if len(types) == 0 {
		return []string{"*"}
	}
	return types
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}
