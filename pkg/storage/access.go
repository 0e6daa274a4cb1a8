package storage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/staged"
	"github.com/waybillhq/waybill/internal/routing"
)

// Scope is a kind of thing that an API key may do.
type Scope string

// The scopes.
const (
	ScopeAdmin         Scope = "admin"         // All that the others allow, and sources, keys and references to secrets.
	ScopeEmit          Scope = "emit"          // Emit events.
	ScopeEnqueue       Scope = "enqueue"       // Enqueue jobs, and see how they stand.
	ScopeWork          Scope = "work"          // Claim and settle deliveries, and register and run consumers.
	ScopeRead          Scope = "read"          // See everything but keys, payloads too.
	ScopeSubscriptions Scope = "subscriptions" // Manage subscriptions, and pause and replay their queues.
	ScopeInspect       Scope = "inspect"       // See what ScopeRead does, but no payload, metadata, header or response.
)

var allScopes = []Scope{ScopeAdmin, ScopeEmit, ScopeWork, ScopeRead, ScopeSubscriptions, ScopeInspect, ScopeEnqueue}

func scopeNames(scopes []Scope) []string {
	return slicex.Map(scopes, func(s Scope) string { return string(s) })
}

// As returns the store as a key may use it, for something that one of the scopes allows. If the key has none of them
// and is no admin, it returns [ErrForbidden], and for a revoked or expired key [ErrBadToken]. The key need not be a stored
// one. The audit log names its ID and Name for whatever is changed through the result.
//
// Which calls each scope should allow is the caller's to decide, with two exceptions: only an admin can manage keys,
// erase and read the audit log, and a store for [ScopeInspect] gives no content.
//
// For a tenant's key, the store holds only that tenant's events and subscriptions, with their queues, deliveries and
// attempts. All else is [ErrNotFound], and what the key emits or subscribes to is for its tenant. It holds no event of
// an internal type. For a key with Queues, it holds only those queues, with their deliveries and those deliveries' events.
func (s *Store) As(key Key, anyOf ...Scope) (*Store, error) {
	if err := key.checkValid(); err != nil {
		return nil, err
	}
	for _, scope := range append([]Scope{ScopeAdmin}, anyOf...) {
		if !slices.Contains(key.Scopes, scope) {
			continue
		}
		confined := view{tenant: key.Tenant, scope: scope, queues: strings.Join(key.Queues, " ")}
		if !s.isOperator() && confined != s.view {
			return nil, errorf(ErrForbidden,
				"this store is already confined to a key; call As on the one that waybill.Open returned")
		}
		return &Store{shared: s.shared, view: confined, key: &key}, nil
	}
	return nil, needsScope(anyOf...)
}

// unconfined returns the store with no key, for what Waybill reads on its own account.
func (s *Store) unconfined() *Store {
	return &Store{shared: s.shared}
}

func needsScope(anyOf ...Scope) error {
	names := append(scopeNames(anyOf), string(ScopeAdmin))
	return errorf(ErrForbidden, "this needs a key with the scope %s", strings.Join(names, " or "))
}

// Tenant is that of the key that was given to [Store.As], or empty.
func (s *Store) Tenant() string {
	return s.tenant
}

// IsConfined reports whether the key that was given to [Store.As] has a tenant or is limited to some queues.
func (s *Store) IsConfined() bool {
	return s.isConfined()
}

// view is the part of the data that a Store reaches. The zero value is all of it.
//
// It is applied where queues, deliveries and events are looked up, so an operation cannot forget it. A queue's tenant
// never changes, and only a subscription's queue has one, so the queue alone decides about its deliveries and attempts.
type view struct {
	tenant string
	scope  Scope
	// queues has the names of the only ones that it reaches, with spaces between them, or is empty.
	queues string
}

func (v view) isConfined() bool {
	return v.tenant != "" || v.queues != ""
}

func (v view) isOperator() bool {
	return !v.isConfined() && (v.scope == "" || v.scope == ScopeAdmin)
}

func (v view) seesAllQueues() bool {
	return !v.isConfined() && v.scope != ScopeSubscriptions
}

func (v view) seesContent() bool {
	return v.scope != ScopeInspect
}

func (v view) seesQueue(name, kind, tenant string) bool {
	if v.queues != "" && !slices.Contains(strings.Fields(v.queues), name) {
		return false
	}
	return v.tenant == "" && v.scope != ScopeSubscriptions || kind == kindSubscription && v.seesTenant(tenant)
}

func (v view) seesTenant(tenant string) bool {
	return v.tenant == "" || v.tenant == tenant
}

// checkUnconfined guards what belongs to no tenant and to no queue.
func (v view) checkUnconfined() error {
	if v.tenant != "" {
		return errorf(ErrNotFound, "a tenant's key reaches only its own subscriptions and events")
	}
	return v.checkAnyQueue()
}

// checkAnyQueue guards what is about the events of more queues than one.
func (v view) checkAnyQueue() error {
	if v.queues != "" {
		return errorf(ErrNotFound, "this key reaches only the queues %.200s, and their deliveries", v.queues)
	}
	return nil
}

// checkOperator guards keys, so that none can make one that can do more than itself, and all else that is the admins'.
func (v view) checkOperator() error {
	if !v.isConfined() && !v.isOperator() {
		return needsScope()
	}
	return v.checkUnconfined()
}

// confine fills in the key's tenant, and refuses any other.
func (v view) confine(tenant *string) error {
	switch {
	case v.tenant == "":
	case *tenant != "" && *tenant != v.tenant:
		return errorf(ErrNotFound, "there is no tenant %.80q for this key, which is for %q", *tenant, v.tenant)
	default:
		*tenant = v.tenant
	}
	return nil
}

// checkTypes keeps Waybill's own events from a tenant. It takes types or patterns.
func (v view) checkTypes(types ...string) error {
	for _, eventType := range types {
		if v.tenant != "" && strings.HasPrefix(eventType, routing.ReservedPrefix) {
			return errorf(ErrForbidden,
				"the types that start with %s are reserved, and a tenant's key cannot use them", routing.ReservedPrefix)
		}
	}
	return nil
}

// checkEvent keeps a tenant from passing an event off as another tenant's, as Waybill's own or as a tracked row.
func (v view) checkEvent(e *staged.Event) error {
	if v.queues != "" {
		return errorf(ErrForbidden, "a key that is limited to some queues cannot emit, since an event goes to others too")
	}
	if v.tenant != "" && e.Source == staged.TrackedSource {
		return errorf(ErrForbidden, "the source %s is reserved, and a tenant's key cannot use it", e.Source)
	}
	if err := v.checkTypes(e.Type); err != nil {
		return err
	}
	return v.confine(&e.Tenant)
}

// checkSecretRef guards the sender's environment and files, which a reference reads.
func (v view) checkSecretRef(refs ...string) error {
	if cmp.Or(refs...) != "" && !v.isOperator() {
		return errorf(ErrForbidden,
			"only an admin with no tenant can use a reference to a secret, or change where one is used")
	}
	return nil
}

func (v view) checkSubscription(o *SubscriptionOptions) error {
	if v.queues != "" {
		return errorf(ErrForbidden, "a key that is limited to some queues cannot create a subscription")
	}
	return cmp.Or(v.checkSources(o.Sources), v.checkReach(o), check.InField("secret_ref", v.checkSecretRef(o.SecretRef)))
}

// checkReach confines a subscription to the events that the view may see.
func (v view) checkReach(o *SubscriptionOptions) error {
	if o.AllTenants && v.tenant != "" {
		return errorf(ErrForbidden, "a tenant's key cannot subscribe to all tenants")
	}
	if !v.seesAllQueues() && len(o.Sources) > 0 {
		return v.checkSources(o.Sources)
	}
	return cmp.Or(v.confine(&o.Tenant), check.InField("event_types", v.checkTypes(o.EventTypes...)))
}

// checkSources keeps what sources receive from the keys that only manage subscriptions.
func (v view) checkSources(sources []string) error {
	if len(sources) > 0 && !v.isOperator() {
		return errorf(ErrForbidden, "only an admin with no tenant can subscribe to a source, or change such a subscription")
	}
	return nil
}
