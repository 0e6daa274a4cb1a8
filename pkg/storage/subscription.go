package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Subscription feeds a queue with outbox events, or with those of sources. [SubscriptionOptions] describes most of its fields.
type Subscription struct {
	// ID is also the name of its queue.
	ID string

	Tenant     string
	AllTenants bool
	Name       string
	EventTypes []string
	Sources    []string
	Filter     string

	Description string
	Metadata    map[string]string

	// These are the names of its extra headers and its credentials, whose values are never returned.
	HeaderNames     []string
	CredentialNames []string

	Transform Transform
	Format    Format
	Signature Signature

	// PublicKey verifies its signatures, if its present secret is a stored Ed25519 key.
	PublicKey string

	// Secret is set only by the call that stored it, and never to a private key.
	Secret string
	// SecretRef is [HiddenRef] for a tenant's key.
	SecretRef string

	// PreviousSecretExpiresAt is set from a rotation until the secret before has been cleared.
	PreviousSecretExpiresAt time.Time

	CreatedBy string

	// Enabled is false if it takes no new events. DisabledReason is set if the sender decided that.
	Enabled        bool
	DisabledAt     time.Time
	DisabledReason string

	// FailingSince is when its present run of failed requests began, or zero.
	FailingSince time.Time

	// Missed is set only by the call that enabled it again.
	Missed *Missed
	// MissedSince and MissedUntil are set from then until [Store.Recover] or a backfill has sent what it missed.
	MissedSince, MissedUntil time.Time
	// Warnings are set only by a call that gave it event types which the catalogue lacks.
	Warnings []string

	Queue Queue
}

// NextKeyType is that of the secret that a rotation would generate.
func (s Subscription) NextKeyType() KeyType {
	if s.Signature.KeyType == "" && s.PublicKey != "" && s.Signature.Scheme != SchemeHex {
		return KeyEd25519
	}
	return cmp.Or(s.Signature.KeyType, KeyHMAC)
}

// GetSubscription returns a subscription, without its secret.
func (s *Store) GetSubscription(ctx context.Context, id string) (Subscription, error) {
	if s.isSharded() {
		return readCopies(ctx, s, id, (*Store).GetSubscription, mergeSubscriptions)
	}
	r, err := result(ctx, s.read, func(t *tx) (subscriptionRows, error) { return t.subscription(id, t.findQueue) })
	if err != nil {
		return Subscription{}, err
	}
	return s.shownSubscription(r.describe())
}

// SubscriptionFilter chooses subscriptions.
type SubscriptionFilter struct {
	// Tenant, if it is nil, matches all. The empty one is that of subscriptions to no tenant and to all tenants.
	Tenant *string

	PageOptions
}

// ListSubscriptions lists subscriptions, oldest first.
func (s *Store) ListSubscriptions(ctx context.Context, filter SubscriptionFilter) (Page[Subscription], error) {
	if s.isSharded() {
		return sharded{s}.ListSubscriptions(ctx, filter)
	}
	tenant := valueOf(filter.Tenant)
	limit, after, pageErr := filter.numbered()
	if err := cmp.Or(pageErr, s.confine(&tenant), check.Text("tenant", tenant, check.MaxLabel)); err != nil {
		return Page[Subscription]{}, err
	}
	return result(ctx, s.read, func(t *tx) (_ Page[Subscription], err error) {
		var rows []driver.Subscription
		switch {
		case s.queues != "":
			rows, err = t.ownSubscriptions(filter.Tenant, after)
		case filter.Tenant == nil && s.tenant == "":
			rows, err = t.ListSubscriptions(t.ctx, after, limit+1)
		default:
			rows, err = t.ListTenantSubscriptions(t.ctx, tenant, after, limit+1)
		}
		if err != nil {
			return Page[Subscription]{}, err
		}
		page := cutNumberedPage(rows, limit, queueOfSubscription)
		queues, err := t.queuesByID(slicex.Map(page.Items, queueOfSubscription))
		if err != nil {
			return Page[Subscription]{}, err
		}
		return convertPage(page, func(row driver.Subscription) (Subscription, error) {
			return s.shownSubscription(subscriptionRows{queues[row.QueueID], row}.describe())
		})
	})
}

// ownSubscriptions is for a view that is limited to some queues.
func (t *tx) ownSubscriptions(tenant *string, after int64) ([]driver.Subscription, error) {
	ids, err := t.ownQueueIDs()
	if ids = idsAfter(ids, after); err != nil || len(ids) == 0 {
		return nil, err
	}
	rows, err := t.GetSubscriptions(t.ctx, ids)
	slices.SortFunc(rows, func(a, b driver.Subscription) int { return cmp.Compare(a.QueueID, b.QueueID) })
	isAnothers := func(row driver.Subscription) bool { return valueOf(tenant) != "" && row.Tenant != *tenant }
	return slices.DeleteFunc(rows, isAnothers), err
}

// DeleteSubscription is DeleteQueue for a subscription's id.
func (s *Store) DeleteSubscription(ctx context.Context, id string) error {
	return s.deleteQueue(ctx, kindSubscription, id)
}

// subscriptionRows are a subscription as it is stored. The lock on its queue's row is the lock on both.
type subscriptionRows struct {
	queue driver.Queue
	driver.Subscription
}

// subscription returns a subscription's rows. queueNamed is findQueue or lockQueue.
func (t *tx) subscription(id string, queueNamed func(string) (driver.Queue, error)) (subscriptionRows, error) {
	queue, err := queueNamed(id)
	var rows []driver.Subscription
	if err == nil {
		rows, err = t.GetSubscriptions(t.ctx, []int64{queue.ID})
	}
	if errors.Is(err, ErrNotFound) || err == nil && len(rows) == 0 {
		err = errorf(ErrNotFound, "there is no subscription %.140q", id)
	}
	row, err := only(rows, err)
	return subscriptionRows{queue, row}, err
}

// subscriptionToChange is subscription for anything but a look at it.
func (t *tx) subscriptionToChange(id string, queueNamed func(string) (driver.Queue, error)) (subscriptionRows, error) {
	r, err := t.subscription(id, queueNamed)
	if err != nil {
		return r, err
	}
	sources, err := decodeOptions[[]string](r.Sources)
	return r, cmp.Or(err, t.store.checkSources(sources))
}

// subscriptionsOf returns subscriptions by the ids of their queues.
func (t *tx) subscriptionsOf(queueIDs []int64) (map[int64]driver.Subscription, error) {
	rows, err := t.GetSubscriptions(t.ctx, queueIDs)
	return slicex.ByKey(rows, queueOfSubscription), err
}

func queueOfSubscription(row driver.Subscription) int64 {
	return row.QueueID
}

// saveSubscription takes the action for the audit log.
func (t *tx) saveSubscription(r subscriptionRows, action string) (Subscription, error) {
	stored, err := t.subscription(r.queue.Name, t.findQueue)
	if err != nil {
		return Subscription{}, err
	}
	before, _ := stored.describe() // New options must be able to mend a column that cannot be read.
	after, _ := r.describe()
	changed := append(changedOptions(before, after), t.store.changedSecrets(&stored, &r)...)
	a := act{action: action, target: after.ID, tenant: after.Tenant}
	if err := t.auditChange(kindSubscription, r.queue.CreatedAt == t.now, a, changed); err != nil {
		return Subscription{}, err
	}
	if err := r.update(t); err != nil {
		return Subscription{}, err
	}
	if err := t.saveQueue(&r.queue); err != nil {
		return Subscription{}, err
	}
	return t.store.shownSubscription(r.describe())
}

func (r subscriptionRows) describe() (Subscription, error) {
	queue, queueErr := queueFrom(r.queue)
	rule, ruleErr := ruleOf(r.Subscription)
	stored, storedErr := decodeOptions[storedOptions](r.Options)
	request := stored.withDefaults()
	if request.Signature.Scheme == SchemeHex {
		stored.PublicKey = ""
	}
	missedSince, missedUntil := stored.extent()
	return Subscription{
		ID: r.queue.Name, Tenant: r.Tenant, AllTenants: r.AllTenants, Name: valueOf(r.Name), EventTypes: rule.Types.Escaped(),
		Sources: rule.Sources, Filter: string(r.ContentFilter), Description: stored.Description, Metadata: stored.Metadata,
		HeaderNames: request.HeaderNames, CredentialNames: stored.CredentialNames, PublicKey: stored.PublicKey,
		Transform: request.Transform, Format: request.Format, Signature: request.Signature, CreatedBy: r.CreatedBy,
		SecretRef: valueOf(r.SecretRef), PreviousSecretExpiresAt: timeOrZero(r.PreviousSecretExpiresAt),
		Enabled: r.isEnabled(), DisabledAt: timeOrZero(r.DisabledAt), DisabledReason: valueOf(r.DisabledReason),
		FailingSince: timeOrZero(r.FailingSince), Queue: queue,
		MissedSince: missedSince, MissedUntil: missedUntil,
	}, cmp.Or(queueErr, ruleErr, storedErr)
}

func (r subscriptionRows) isEnabled() bool {
	return r.DisabledAt == nil
}

// ruleOf returns which events a subscription takes while it is enabled.
func ruleOf(row driver.Subscription) (routing.Rule, error) {
	types, typesErr := routing.Decode(row.EventTypes)
	sources, sourcesErr := decodeOptions[[]string](row.Sources)
	rule := routing.Rule{Tenant: row.Tenant, AllTenants: row.AllTenants, Types: types, Sources: sources}
	return rule, cmp.Or(typesErr, sourcesErr)
}

func (r *subscriptionRows) update(t *tx) error {
	if err := t.UpdateSubscription(t.ctx, r.Subscription); err != nil {
		return err
	}
	return t.mirrorForVersion1(mirrorEnabled, r.QueueID)
}

func (r *subscriptionRows) secrets() secrets {
	return secrets{
		owner: subscriptionOwner(r.queue.Name), previousExpiresAt: r.PreviousSecretExpiresAt,
		present: storedSecret{r.Secret, r.SecretRef}, previous: storedSecret{r.PreviousSecret, r.PreviousSecretRef},
	}
}

func (r *subscriptionRows) setSecrets(s secrets) {
	r.Secret, r.SecretRef = s.present.sealed, s.present.ref
	r.PreviousSecret, r.PreviousSecretRef = s.previous.sealed, s.previous.ref
	r.PreviousSecretExpiresAt = s.previousExpiresAt
}

func (r *subscriptionRows) ciphertexts() []ciphertext {
	id := r.queue.Name
	return []ciphertext{
		{subscriptionOwner(id), &r.Secret}, {subscriptionOwner(id), &r.PreviousSecret},
		{headersOwner(id), &r.Headers}, {credentialsOwner(id), &r.Credentials},
	}
}
