package storage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// A subscription's address is its URL with its credentials. The two are checked together, and sent together.

// addressSettings is the part of a subscription's options column that is about its address.
type addressSettings struct {
	// CredentialNames can be shown without a key, unlike the values.
	CredentialNames []string `json:"credential_names,omitempty"`

	// ByOperator is true if the address is a broker's, the subscription has no tenant, and the operator set all of it. An
	// application may pass a customer's URL on with its own key, so the key alone does not decide.
	ByOperator bool `json:"by_operator,omitempty"`
}

// setAddress takes the URL that the subscription is about to get, and all of its credentials. isGiven is false
// if the caller has not named that URL, which may then be somebody else's.
func (t *tx) setAddress(r *subscriptionRows, url string, isGiven bool, credentials map[string]string) error {
	before, err := decodeOptions[addressSettings](r.Options)
	if err != nil {
		return err
	}
	isBroker := endpoint.IsBroker(url)
	byOperator := t.store.isOperator() && r.Tenant == "" && (before.ByOperator || isGiven)
	if isBroker && !byOperator && !t.store.tenantBrokers {
		return check.InField("url", errorf(ErrForbidden,
			"only an admin can send to a broker, and only from a subscription that has no tenant; "+
				"use all_tenants and a filter, or allow tenants' own brokers with the setting sender.tenant_brokers"))
	}
	if err := endpoint.CheckAddress(url, credentials, byOperator); err != nil {
		return check.InField("credentials", err)
	}
	if err := t.requireFenceFor(map[string]bool{"a broker": isBroker, "credentials": len(credentials) > 0}); err != nil {
		return err
	}
	settings := addressSettings{CredentialNames: slices.Sorted(maps.Keys(credentials)), ByOperator: isBroker && byOperator}
	if r.Options, err = encodeOptions(r.Options, settings); err != nil {
		return err
	}
	r.queue.HeldUntil = nil // Credentials that could not be read may have been the reason for a hold.
	r.Credentials, err = t.store.sealMap(credentialsOwner(r.queue.Name), credentials)
	return err
}

// changeAddress applies a change's URL and credentials, and keeps those that are nil.
func (t *tx) changeAddress(r *subscriptionRows, c SubscriptionChange) (err error) {
	url, credentials := *cmp.Or(c.URL, new(valueOf(r.queue.URL))), valueOf(c.Credentials)
	if c.Credentials == nil {
		if url == valueOf(r.queue.URL) && (c.URL == nil || !endpoint.IsBroker(url) || !t.store.isOperator()) {
			return nil
		}
		if credentials, err = t.keptCredentials(*r); err != nil {
			return err
		}
	}
	return t.setAddress(r, url, c.URL != nil, credentials)
}

// keptCredentials returns the stored ones, for a change of URL that gives none. To have them sent elsewhere is to read them.
func (t *tx) keptCredentials(r subscriptionRows) (map[string]string, error) {
	if len(r.Credentials) > 0 && !t.store.isOperator() {
		return nil, check.InField("credentials", errorf(ErrForbidden,
			"the subscription has stored credentials, so this key must give them again with a new url"))
	}
	return t.store.openMap(credentialsOwner(r.queue.Name), r.Credentials)
}

// withLoginMoved takes the user and password out of a change's URL. Unless the change gives the credentials, those two
// replace only the stored login.
func (t *tx) withLoginMoved(r subscriptionRows, c SubscriptionChange) (SubscriptionChange, error) {
	url, credentials := endpoint.MoveLogin(valueOf(c.URL), valueOf(c.Credentials))
	if url == valueOf(c.URL) {
		return c, nil
	}
	if c.Credentials == nil {
		kept, err := t.keptCredentials(r)
		if err != nil {
			return c, err
		}
		delete(kept, "username")
		delete(kept, "password")
		maps.Copy(credentials, kept)
	}
	c.URL, c.Credentials = &url, &credentials
	return c, nil
}
