package storage

import (
	"cmp"
	"context"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

// UpdateSubscription changes a subscription. New event types, sources and filters apply to the events that come from now
// on. All else applies to the deliveries that are waiting too.
func (s *Store) UpdateSubscription(ctx context.Context, id string, change SubscriptionChange) (Subscription, error) {
	if s.isSharded() {
		return sharded{s}.UpdateSubscription(ctx, id, change)
	}
	change = change.tidied()
	// New expressions are compiled here, and so not in the transaction.
	err := cmp.Or(check.InField("event_types", s.checkTypes(valueOf(change.EventTypes)...)),
		s.checkSources(valueOf(change.Sources)), checkFilter(valueOf(change.Filter)), valueOf(change.Transform).check())
	if err != nil {
		return Subscription{}, err
	}
	if change.reroutes() {
		s.relayCommitted(ctx) // What was emitted before goes by the old options.
	}
	return result(ctx, s.write, func(t *tx) (Subscription, error) { return t.updateSubscription(id, change) })
}

func (t *tx) updateSubscription(id string, change SubscriptionChange) (Subscription, error) {
	r, err := t.subscriptionToChange(id, t.lockQueue)
	if err != nil {
		return Subscription{}, err
	}
	options, err := r.options()
	if err != nil {
		return Subscription{}, err
	}
	if change, err = t.withLoginMoved(r, change); err != nil {
		return Subscription{}, err
	}
	change.applyTo(&options)
	if err := options.checkSettings(); err != nil { // It may have to compile, and so comes before the relay's lock.
		return Subscription{}, err
	}
	warnings, err := t.adviseOnTypes(r.Subscription, options)
	if err != nil {
		return Subscription{}, err
	}
	var missed *Missed
	if change.reroutes() {
		if missed, err = t.reroute(&r, options, change.Enabled); err != nil {
			return Subscription{}, err
		}
	}
	if err := t.reconfigure(&r, options, change); err != nil {
		return Subscription{}, err
	}
	if change.Signature != nil {
		if err := t.checkSecretsSuit(r, options.Signature); err != nil {
			return Subscription{}, err
		}
	}
	subscription, err := t.saveSubscription(r, "subscription.update")
	subscription.Missed, subscription.Warnings = missed, warnings
	return subscription, err
}

func (c SubscriptionChange) reroutes() bool {
	return c.EventTypes != nil || c.Sources != nil || c.Filter != nil || c.Enabled != nil || c.FairTenants != nil
}

// reroute takes the relay's lock for a change to who gets which events, and enables or disables the subscription.
func (t *tx) reroute(r *subscriptionRows, o SubscriptionOptions, enabled *bool) (*Missed, error) {
	if err := t.checkRoomForRules(r.Subscription, o); err != nil {
		return nil, err
	}
	head, err := t.lockRoutes()
	if err != nil {
		return nil, err
	}
	switch err := t.outdateRoute(r.QueueID); {
	case err != nil || enabled == nil || *enabled == r.isEnabled():
		return nil, err
	case *enabled:
		return t.enable(r)
	}
	t.disable(r, head)
	return nil, nil
}

// reconfigure gives a subscription new options that have been checked. Its URL and what is encrypted
// come from given, and are kept where that has nil.
func (t *tx) reconfigure(r *subscriptionRows, o SubscriptionOptions, given SubscriptionChange) error {
	if o.URL != valueOf(r.queue.URL) {
		if err := t.store.checkSecretRef(valueOf(r.SecretRef), valueOf(r.PreviousSecretRef)); err != nil {
			return check.InField("url", err)
		}
		if len(r.Headers) > 0 && given.Headers == nil && !t.store.isOperator() { // To have them sent elsewhere is to read them.
			return check.InField("headers", errorf(ErrForbidden,
				"the subscription has stored headers, so this key must give them again with a new url"))
		}
		r.FailingSince, r.FailedAt = nil, nil // They were about the old URL.
	}
	if given.Headers != nil {
		if err := t.setHeaders(r, *given.Headers); err != nil {
			return err
		}
	}
	if err := t.changeAddress(r, given); err != nil {
		return err
	}
	if err := t.setOptions(r, o); err != nil {
		return err
	}
	return t.setSources(r, o.Sources)
}

// checkSecretsSuit passes over a secret that cannot be read, which holds the queue whatever the scheme.
func (t *tx) checkSecretsSuit(r subscriptionRows, signature Signature) error {
	opened, _ := t.openSecrets(r.secrets())
	for _, s := range opened {
		if err := signature.checkSecret(s.Value); err != nil {
			return check.InField("signature.scheme", errorf(ErrConflict,
				"the subscription's secret does not suit that scheme; rotate it first, with no overlap: %s", err.Error()))
		}
		if signature.Scheme != SchemeHex {
			if err := t.requireFenceForSecret(s.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

// RotateSecret gives a subscription a new secret, and returns it with that secret. A secret that an earlier rotation
// was phasing out stops signing at once. To rotate to the secret that it has changes nothing, unless the overlap is
// zero.
func (s *Store) RotateSecret(ctx context.Context, id string, rotation Rotation) (Subscription, error) {
	rotation = rotation.tidied()
	overlap, err := rotation.check()
	if err := cmp.Or(check.InField("secret_ref", s.checkSecretRef(rotation.SecretRef)), err); err != nil {
		return Subscription{}, err
	}
	keeper, err := s.keeperOf(ctx, id)
	if err != nil {
		return Subscription{}, err
	}
	return result(ctx, keeper.write, func(t *tx) (Subscription, error) {
		r, err := t.subscriptionToChange(id, t.lockQueue)
		if err != nil {
			return Subscription{}, err
		}
		before, err := r.describe()
		if err != nil {
			return Subscription{}, err
		}
		next := TargetSecret{Value: rotation.Secret, Ref: rotation.SecretRef}
		stored, err := t.rotateSubscription(&r, before.Signature, next, overlap)
		if err != nil {
			return Subscription{}, err
		}
		if overlap == 0 {
			r.endRotation()
		}
		subscription, err := t.saveSubscription(r, "subscription.rotate")
		subscription.Secret = stored
		return subscription, err
	})
}

// rotateSubscription generates a secret if next is empty. It returns the one that it stored, if that is no reference
// and no private key.
func (t *tx) rotateSubscription(
	r *subscriptionRows, signature Signature, next TargetSecret, overlap time.Duration,
) (string, error) {
	if next == (TargetSecret{}) {
		next.Value = r.newSecret(signature)
	}
	shown := next.Value
	if signature.Scheme != SchemeHex && signing.IsPrivateKey(shown) {
		shown = "" // The receiver needs only the public key, and must not be handed this by mistake.
	}
	refErr := t.store.checkSecretRef(valueOf(r.SecretRef), valueOf(r.PreviousSecretRef))
	if err := cmp.Or(refErr, signature.checkSecret(next.Value)); err != nil {
		return "", err
	}
	if signature.Scheme != SchemeHex {
		if err := t.requireFenceForSecret(next.Value); err != nil {
			return "", err
		}
	}
	var err error
	if r.Options, err = encodeOptions(r.Options, keySettings{signing.PublicKeyOf(next.Value)}); err != nil {
		return "", err
	}
	s := r.secrets()
	err = t.rotate(&s, next, overlap)
	r.setSecrets(s)
	r.queue.HeldUntil = nil // The old secret may have been the reason.
	return shown, err
}

func (r *subscriptionRows) newSecret(signature Signature) string {
	present, _ := decodeOptions[keySettings](r.Options) // A new secret must be able to mend a column that cannot be read.
	keyType := Subscription{Signature: signature, PublicKey: present.PublicKey}.NextKeyType()
	if keyType == KeyEd25519 {
		return signing.NewPrivateKey()
	}
	return signing.NewSecret()
}

func (t *tx) requireFenceForSecret(secret string) error {
	if signing.IsPrivateKey(secret) {
		return t.requireFence("an Ed25519 key", 2)
	}
	return t.requirePaddingOrFence(secret)
}

func (r *subscriptionRows) endRotation() {
	r.PreviousSecret, r.PreviousSecretRef, r.PreviousSecretExpiresAt = nil, nil, nil
}
