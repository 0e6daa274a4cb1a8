package svix

import (
	"context"
	"fmt"
	"slices"

	"github.com/waybillhq/waybill/pkg/api/client"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// inventory is Waybill's subscriptions.
type inventory struct {
	// imported has those that came from Svix, by their application's id, oldest first.
	imported map[string][]wire.Subscription
	named    map[tenantName]wire.Subscription
}

type tenantName struct {
	tenant, name string
}

func readInventory(ctx context.Context, waybill *client.Client) (inventory, error) {
	v := inventory{imported: map[string][]wire.Subscription{}, named: map[tenantName]wire.Subscription{}}
	all, err := client.Collect(ctx, waybill.ListSubscriptions, wire.SubscriptionQuery{}, 0)
	for _, subscription := range all.Items {
		if from, isImported := originOf(subscription); isImported {
			v.imported[from.application] = append(v.imported[from.application], subscription)
		}
		v.named[tenantName{subscription.Tenant, subscription.Name}] = subscription
	}
	return v, err
}

// find returns nil if the endpoint has not been imported. Anybody can choose a subscription's created_by, so only one of
// the right tenant may be given an endpoint's secret.
func (v inventory) find(from origin, tenant string) (*wire.Subscription, error) {
	found := slices.DeleteFunc(slices.Clone(v.imported[from.application]), func(s wire.Subscription) bool {
		return s.CreatedBy != from.String()
	})
	if i := slices.IndexFunc(found, func(s wire.Subscription) bool { return s.Tenant == tenant }); i >= 0 {
		return &found[i], nil
	}
	if len(found) > 0 {
		return nil, fmt.Errorf("it was imported as %s for the tenant %q, and its application's uid has changed since; "+
			"a subscription cannot change its tenant, so delete that one and import again", found[0].ID, found[0].Tenant)
	}
	return nil, nil
}

// nameFor returns the name of an endpoint's new subscription: its uid, or else its id.
func (v inventory) nameFor(e webhookEndpoint, tenant string) (string, error) {
	name := e.UID
	_, wentToAnother := originOf(v.named[tenantName{tenant, name}]) // An earlier endpoint had this uid.
	if name == "" || wentToAnother || check(wire.SubscriptionOptions{Name: name}) != nil {
		name = e.ID
	}
	if holder, isTaken := v.named[tenantName{tenant, name}]; isTaken {
		return name, fmt.Errorf("its name is taken by %s, which was not imported; delete that one and import again", holder.ID)
	}
	return name, nil
}
