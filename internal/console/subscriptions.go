package console

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/pkg/storage"
)

func (r *request) subscriptions() error {
	filter := storage.SubscriptionFilter{PageOptions: r.pageOptions()}
	if tenant := r.Param("tenant"); tenant != "" {
		filter.Tenant = &tenant
	}
	page, err := r.store.ListSubscriptions(r.Context(), filter)
	if err != nil {
		return err
	}
	return show(r, "subscriptions", "Subscriptions", page)
}

// newSecret derives a secret from the form's nonce, so that sending the same form again gives the same secret. A page
// that shows a secret cannot be a redirect, and reloading it must not rotate away the secret that the receiver has.
func (r *request) newSecret(owner ...string) string {
	parts := append([]string{r.session.String(), r.PostFormValue("nonce")}, owner...)
	return signing.SecretPrefix + base64.StdEncoding.EncodeToString(r.mac("secret", parts...))
}

func (r *request) subscribe(store *storage.Store) error {
	field := func(name string) string { return paste.Trim(r.PostFormValue(name)) }
	options := storage.SubscriptionOptions{
		Name: field("name"), Tenant: field("tenant"), CreatedBy: r.key.ID,
		QueueOptions: storage.QueueOptions{URL: field("url")},
		EventTypes:   paste.Words(field("types")),
	}
	if options.Name == "" || options.URL == "" {
		return check.Errorf(storage.ErrInvalid, "a subscription needs a name and a URL here")
	}
	options.Secret = r.newSecret(options.Tenant, options.Name)
	subscription, _, err := store.CreateSubscription(r.Context(), options)
	if err != nil {
		return err
	}
	r.SetPathValue("name", subscription.ID)
	return r.showQueue(subscription.ID, queuePage{Secret: options.Secret})
}

func (r *request) rotate(store *storage.Store) error {
	id := r.PathValue("name")
	rotation := storage.Rotation{Secret: r.newSecret(id)}
	if r.PostFormValue("now") != "" {
		rotation.Overlap = new(time.Duration(0))
	}
	present, err := store.GetSubscription(r.Context(), id)
	if err != nil {
		return err
	}
	if present.NextKeyType() == storage.KeyEd25519 { // The same 32 bytes make a seed.
		rotation.Secret = signing.PrivateKeyPrefix + strings.TrimPrefix(rotation.Secret, signing.SecretPrefix)
	}
	rotated, err := store.RotateSecret(r.Context(), id, rotation)
	if err != nil {
		return err
	}
	return r.showQueue(id, queuePage{Secret: cmp.Or(rotated.PublicKey, rotation.Secret)})
}

func (r *request) test(store *storage.Store) error {
	attempt, err := r.Test(r.Context(), store, r.PathValue("name"), storage.TestEvent{})
	if err != nil {
		return err
	}
	return r.showQueue(r.PathValue("name"), queuePage{Tested: &attempt})
}

func (r *request) enable(store *storage.Store) error {
	enabled := r.PostFormValue("enabled") == "true"
	s, err := store.UpdateSubscription(r.Context(), r.PathValue("name"), storage.SubscriptionChange{Enabled: &enabled})
	switch {
	case err != nil:
		return err
	case !enabled:
		return r.back("disabled", 0)
	case s.Missed != nil && s.Missed.Events > 0:
		return r.back("missed", int64(s.Missed.Events))
	}
	return r.back("enabled", 0)
}

func (r *request) unsubscribe(store *storage.Store) error {
	if err := store.DeleteSubscription(r.Context(), r.PathValue("name")); err != nil {
		return err
	}
	r.PostForm.Set("back", root+"subscriptions")
	return r.back("deleted", 0)
}
