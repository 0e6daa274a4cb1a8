package storage

import (
	"maps"
	"slices"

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

// setAddress takes the URL that the subscription is about to get, and all of its credentials.
func (t *tx) setAddress(r *subscriptionRows, url string, credentials map[string]string) (err error) {
	before, err := decodeOptions[addressSettings](r.Options)
	if err != nil {
		return err
	}
	isBroker := endpoint.IsBroker(url)
	byOperator := t.store.isOperator() && r.Tenant == "" && (before.ByOperator || url != valueOf(r.queue.URL))
	if isBroker && !byOperator && !t.store.tenantBrokers {
		return errorf(ErrForbidden, "only an admin can send to a broker, and only from a subscription that has no tenant; "+
			"use all_tenants and a filter, or allow tenants' own brokers with the setting sender.tenant_brokers")
	}
	if err := endpoint.CheckAddress(url, credentials, byOperator); err != nil {
		return err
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

// changeAddress is setAddress for a subscription that has one. given is nil to keep the credentials.
func (t *tx) changeAddress(r *subscriptionRows, url string, given *map[string]string) (err error) {
	credentials := valueOf(given)
	if given == nil {
		if url == valueOf(r.queue.URL) {
			return nil
		}
		if credentials, err = t.store.openMap(credentialsOwner(r.queue.Name), r.Credentials); err != nil {
			return err
		}
		if len(credentials) > 0 && !t.store.isOperator() { // To have them sent elsewhere is to read them.
			return errorf(ErrForbidden,
				"the subscription has stored credentials, so this key must give them again with a new url")
		}
	}
	return t.setAddress(r, url, credentials)
}
