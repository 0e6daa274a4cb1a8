package storage

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// These are for each tenant. The first bounds the deliveries of one event, and the second what a relay has to hold.
const (
	maxSubscriptions = 20_000
	maxRuleBytes     = 4 * units.MiB
)

const subscriptionPrefix = "sub_"

// CreateSubscription makes a subscription to the events that are emitted from now on, and returns it with its secret.
//
// If the tenant has one of that name, with the same options, it returns that one, without the secret, and created is
// false. If the options differ, it is an [ErrConflict].
func (s *Store) CreateSubscription(
	ctx context.Context, options SubscriptionOptions,
) (subscription Subscription, created bool, err error) {
	if s.isSharded() {
		s = sharded{s}.keeperFor(ctx, options)
	}
	options = options.tidied()
	if err := cmp.Or(s.checkSubscription(&options), options.validate()); err != nil {
		return subscription, false, err
	}
	s.relayCommitted(ctx) // What was emitted before is not for it.
	subscription, err = result(ctx, s.write, func(t *tx) (Subscription, error) {
		roomErr := t.checkRoomForRules(driver.Subscription{Tenant: options.Tenant}, options)
		if roomErr != nil && !errors.Is(roomErr, ErrConflict) {
			return Subscription{}, roomErr
		}
		warnings, typesErr := t.adviseOnTypes(driver.Subscription{Tenant: options.Tenant}, options)
		if typesErr != nil && !errors.Is(typesErr, ErrInvalid) {
			return Subscription{}, typesErr
		}
		head, err := t.lockRoutes() // It also keeps two of one name from racing.
		if err != nil {
			return Subscription{}, err
		}
		var sameName []driver.Subscription
		if options.Name != "" {
			if sameName, err = t.FindSubscription(t.ctx, options.Tenant, &options.Name); err != nil {
				return Subscription{}, err
			}
		}
		created = len(sameName) == 0
		switch {
		case !created: // A repeat takes no room.
			return s.shownSubscription(t.subscribeAgain(options, sameName[0]))
		case roomErr != nil || typesErr != nil:
			return Subscription{}, cmp.Or(roomErr, typesErr)
		}
		subscription, err := t.subscribe(options, head)
		subscription.Warnings = warnings
		return subscription, err
	})
	return subscription, created && err == nil, err
}

func (t *tx) subscribe(o SubscriptionOptions, head int64) (Subscription, error) {
	r, err := t.insertSubscription(o)
	if err != nil {
		return Subscription{}, err
	}
	if err := t.outdateRoute(r.QueueID); err != nil {
		return Subscription{}, err
	}
	if o.Disabled {
		t.disable(&r, head)
	}
	stored, err := t.rotateSubscription(&r, o.Signature, TargetSecret{Value: o.Secret, Ref: o.SecretRef}, 0)
	if err != nil {
		return Subscription{}, err
	}
	if err := t.reconfigure(&r, o, o.asGiven()); err != nil {
		return Subscription{}, err
	}
	subscription, err := t.saveSubscription(r, "subscription.update")
	subscription.Secret = stored
	return subscription, err
}

// asGiven is for reconfigure, when the options replace everything.
func (o SubscriptionOptions) asGiven() SubscriptionChange {
	return SubscriptionChange{URL: &o.URL, Headers: &o.Headers, Credentials: &o.Credentials}
}

// checkRoomForRules returns an ErrConflict if the tenant has no room for a subscription's new event types and filter. It
// reads all of the tenant's, so it comes before the relay's lock. Changes at the same moment can thus pass the limit a little.
func (t *tx) checkRoomForRules(row driver.Subscription, o SubscriptionOptions) error {
	encoded, err := routing.Patterns(o.EventTypes).Encode()
	growth := int64(len(encoded) + len(o.Filter) - len(row.EventTypes) - len(row.ContentFilter))
	if err != nil || growth <= 0 {
		return err
	}
	used, err := t.SizeOfRules(t.ctx, row.Tenant)
	if err == nil && used+growth > maxRuleBytes {
		return errorf(ErrConflict, "the filters and event types of the tenant's subscriptions would be over %s in all, which "+
			`is the limit; use prefixes such as "invoice.*", or delete some subscriptions`, units.Size(maxRuleBytes))
	}
	return err
}

// insertSubscription makes the two rows, with what can never change.
func (t *tx) insertSubscription(o SubscriptionOptions) (r subscriptionRows, err error) {
	if err := t.checkRoomForSubscription(o.Tenant); err != nil {
		return r, err
	}
	id := uuid.Must(uuid.NewV7())
	r.queue, err = t.ensureQueue(driver.NewQueue{
		Name: subscriptionPrefix + hex.EncodeToString(id[:]), Kind: kindSubscription, Tenant: o.Tenant,
		Mode: orNull(string(o.Mode)),
	})
	if err != nil {
		return r, err
	}
	r.Subscription = driver.Subscription{
		QueueID: r.queue.ID, Tenant: o.Tenant, AllTenants: o.AllTenants, Name: orNull(o.Name), CreatedBy: o.CreatedBy,
	}
	return r, t.InsertSubscription(t.ctx, o.Tenant, r.queue.ID)
}

// subscribeAgain returns the subscription that has the name, also with the ErrConflict for options that differ. It does
// not compare what an operator or the sender may have changed since: paused, enabled and any hold.
func (t *tx) subscribeAgain(o SubscriptionOptions, row driver.Subscription) (Subscription, error) {
	queue, err := only(t.GetQueues(t.ctx, []int64{row.QueueID}))
	if err != nil {
		return Subscription{}, err
	}
	r := subscriptionRows{queue, row}
	existing, err := r.describe()
	if err != nil {
		return existing, err
	}
	headers, headersErr := t.store.openMap(headersOwner(queue.Name), r.Headers)
	credentials, credentialsErr := t.store.openMap(credentialsOwner(queue.Name), r.Credentials)
	r.AllTenants, o.Paused = o.AllTenants, nil
	if r.Sources, err = namesColumn(o.Sources); cmp.Or(headersErr, credentialsErr, err) != nil {
		return existing, cmp.Or(headersErr, credentialsErr, err)
	}
	if err := t.setOptions(&r, o); err != nil {
		return existing, err
	}
	asked, err := r.describe()
	if err != nil {
		return existing, err
	}
	asked.Queue.HeldUntil, asked.Queue.HeldReason = existing.Queue.HeldUntil, existing.Queue.HeldReason
	if slices.Equal(routing.Patterns(asked.EventTypes).OrAll(), routing.Patterns(existing.EventTypes).OrAll()) {
		asked.EventTypes = existing.EventTypes
	}
	hasSameSealed := maps.Equal(headers, o.Headers) && maps.Equal(credentials, o.Credentials)
	if !reflect.DeepEqual(asked, existing) || !hasSameSealed || t.namesAnotherSecret(r, o) {
		return existing, check.InField("name", errorf(ErrConflict,
			"the name %q is taken by subscription %s, whose options differ; change that one instead", o.Name, existing.ID))
	}
	return existing, nil
}

// namesAnotherSecret is false if the options name no secret at all.
func (t *tx) namesAnotherSecret(r subscriptionRows, o SubscriptionOptions) bool {
	given := TargetSecret{Value: o.Secret, Ref: o.SecretRef}
	return given != TargetSecret{} && !t.store.isPresent(r.secrets(), given)
}

// DeclareSubscription creates a subscription that has a Name, or makes its options these. Call it at each start. Like
// [QueueOptions.Paused], Disabled does not undo what an operator or the sender has done since.
//
// A Secret or SecretRef that differs from the present one begins a rotation with the default overlap. There is no
// overlap if the scheme changes to SchemeStandard and the old secret is a reference, or cannot sign in that scheme.
func (s *Store) DeclareSubscription(ctx context.Context, o SubscriptionOptions) (Subscription, error) {
	if s.isSharded() {
		s = sharded{s}.keeperFor(ctx, o)
	}
	if o.Name == "" {
		return Subscription{}, errorf(ErrInvalid, "a declared subscription needs a name, by which it is found again")
	}
	existing, _, err := s.CreateSubscription(ctx, o)
	differs := existing.ID != "" && errors.Is(err, ErrConflict)
	switch {
	case err != nil && !differs:
		return Subscription{}, err
	case !differs && (o.Paused == nil || *o.Paused == existing.Queue.Paused):
		return existing, nil
	case existing.AllTenants != o.AllTenants || o.Mode != "" && o.Mode != existing.Queue.Mode:
		return Subscription{}, errorf(ErrConflict, "the subscription %q exists with another mode or for other tenants, "+
			"which cannot be changed; delete it, or choose another name", o.Name)
	}
	s.relayCommitted(ctx) // What was emitted before goes by the old options.
	return result(ctx, s.write, func(t *tx) (Subscription, error) { return t.redeclare(existing.ID, o.tidied()) })
}

// redeclare changes everything in one transaction, so that no request has some of the old options and some of the new.
func (t *tx) redeclare(id string, o SubscriptionOptions) (Subscription, error) {
	r, err := t.subscriptionToChange(id, t.lockQueue)
	if err != nil {
		return Subscription{}, err
	}
	warnings, err := t.adviseOnTypes(r.Subscription, o)
	if err != nil {
		return Subscription{}, err
	}
	if _, err := t.reroute(&r, o, nil); err != nil {
		return Subscription{}, err
	}
	if err := t.redeclareSecret(&r, o); err != nil {
		return Subscription{}, err
	}
	if err := t.reconfigure(&r, o, o.asGiven()); err != nil {
		return Subscription{}, err
	}
	subscription, err := t.saveSubscription(r, "subscription.update")
	if subscription.Warnings = warnings; subscription.PublicKey == "" {
		subscription.Secret = o.Secret
	}
	return subscription, err
}

func (t *tx) redeclareSecret(r *subscriptionRows, o SubscriptionOptions) error {
	before, err := r.describe()
	if err != nil {
		return err
	}
	if o.Secret != "" || o.SecretRef != "" {
		next := TargetSecret{Value: o.Secret, Ref: o.SecretRef}
		if _, err := t.rotateSubscription(r, o.Signature, next, defaultOverlap); err != nil {
			return err
		}
	}
	// Any secret can sign in hex, but not every one as Standard Webhooks, and a reference cannot be checked from here.
	leavesHex := before.Signature.Scheme == SchemeHex && o.Signature.Scheme != SchemeHex
	if leavesHex && (r.PreviousSecretRef != nil || t.checkSecretsSuit(*r, o.Signature) != nil) {
		r.endRotation()
	}
	return t.checkSecretsSuit(*r, o.Signature)
}
