package storage

import (
	"context"
	"errors"
)

// DeclareSubscription creates a subscription that has a Name, or makes its options these. Call it at each start. Like
// [QueueOptions.Paused], Disabled does not undo what an operator or the sender has done since. A Secret or SecretRef that
// differs from the present one begins a rotation with the default overlap.
func (s *Store) DeclareSubscription(ctx context.Context, o SubscriptionOptions) (Subscription, error) {
	if o.Name == "" {
		return Subscription{}, errorf(ErrInvalid, "a declared subscription needs a name, by which it is found again")
	}
	existing, _, err := s.CreateSubscription(ctx, o)
	switch {
	case err != nil && (existing.ID == "" || !errors.Is(err, ErrConflict)):
		return Subscription{}, err
	case err == nil && (o.Paused == nil || *o.Paused == existing.Queue.Paused):
		return existing, nil
	case existing.AllTenants != o.AllTenants || o.Mode != "" && o.Mode != existing.Queue.Mode:
		return Subscription{}, errorf(ErrConflict, "the subscription %q exists with another mode or for other tenants, which cannot be changed; "+
			"delete it, or choose another name", o.Name)
	}
	updated, err := s.UpdateSubscription(ctx, existing.ID, SubscriptionChange{
		EventTypes: &o.EventTypes, Headers: &o.Headers, Format: &o.Format, Signature: &o.Signature, URL: &o.URL, RetrySchedule: &o.RetrySchedule,
		Timeout: &o.Timeout, MaxInFlight: &o.MaxInFlight, RateLimit: &o.RateLimit, MaxAge: &o.MaxAge, MaxLoggedAttempts: &o.MaxLoggedAttempts,
		Paused: o.Paused,
	})
	if err != nil || o.Secret+o.SecretRef == "" {
		return updated, err
	}
	return s.RotateSecret(ctx, existing.ID, Rotation{Secret: o.Secret, SecretRef: o.SecretRef})
}
