package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/suggest"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/groupcommit"
)

// KeyOptions describe a new API key.
type KeyOptions struct {
	// Name is a note of what it is for.
	Name string

	// Scopes are at least one.
	Scopes []Scope

	// Tenant, if it is set, is the only one whose subscriptions and events the key can reach.
	Tenant string
	// Queues, if there are any, are the only sources, consumers and subscriptions, by id, that it can reach: up to 100.
	// They need not exist yet. Such a key cannot have ScopeAdmin.
	Queues []string
	// ExpiresAt, if it is set, is when it stops working.
	ExpiresAt time.Time
}

// Key is a bearer token for the API and the console. Only its hash is stored.
type Key struct {
	ID     string
	Name   string
	Scopes []Scope
	Tenant string
	Queues []string

	// Token is set only by the call that made it. Hint is its first characters.
	Token, Hint string

	CreatedAt time.Time

	// UsedAt is right to within a minute. It and the other two can be zero.
	UsedAt, RevokedAt, ExpiresAt time.Time
}

// checkValid returns why a key no longer works, if it does not.
func (k Key) checkValid() error {
	switch {
	case !k.RevokedAt.IsZero():
		return errorf(ErrBadToken, "this API key has been revoked")
	case !k.ExpiresAt.IsZero() && !time.Now().Before(k.ExpiresAt):
		return errorf(ErrBadToken, "this API key expired at %s", k.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return nil
}

const (
	tokenPrefix = "wbk_"
	keyIDPrefix = "key_"

	maxKeyQueues = 100

	// touchTimeout keeps a locked or read-only table from holding up a request.
	touchTimeout = time.Second
)

var errBadToken = errorf(ErrBadToken, "the token is not the admin token or an API key")

// CreateKey makes an API key, and returns it with its token, which cannot be had again.
func (s *Store) CreateKey(ctx context.Context, options KeyOptions) (Key, error) {
	s = s.first()
	options = options.tidied()
	if err := cmp.Or(s.checkOperator(), options.check()); err != nil {
		return Key{}, err
	}
	token := tokenPrefix + rand.Text()
	scopes := slices.Compact(slices.Sorted(slices.Values(scopeNames(options.Scopes))))
	queues, err := namesColumn(options.Queues)
	if err != nil {
		return Key{}, err
	}
	key, err := result(ctx, s.write, func(t *tx) (Key, error) {
		err := t.requireFenceFor(map[string]bool{ // Version 1 would let such a key do more.
			"a key that expires": !options.ExpiresAt.IsZero(), "a key for some queues": queues != nil,
			"the scope inspect": slices.Contains(options.Scopes, ScopeInspect),
			"the scope enqueue": slices.Contains(options.Scopes, ScopeEnqueue),
		})
		if err != nil {
			return Key{}, err
		}
		err = t.InsertKey(t.ctx, driver.NewKey{
			Name: options.Name, Hash: hashOf(token), Hint: token[:len(tokenPrefix)+4], Scopes: strings.Join(scopes, " "),
			Tenant: orNull(options.Tenant), CreatedAt: t.now, ExpiresAt: timeColumn(options.ExpiresAt), Queues: queues,
		})
		if err != nil {
			return Key{}, err
		}
		row, err := only(t.FindKeys(t.ctx, [][]byte{hashOf(token)}))
		if err != nil {
			return Key{}, err
		}
		key := keyFrom(row)
		return key, t.audit(act{"key.create", key.ID, key.Tenant, "with the scopes " + strings.Join(scopes, ", ")})
	})
	if err != nil {
		return Key{}, err
	}
	key.Token = token
	return key, nil
}

// GetKey returns a key, even a revoked one.
func (s *Store) GetKey(ctx context.Context, id string) (Key, error) {
	if s.isSharded() {
		return sharded{s}.GetKey(ctx, id)
	}
	return result(ctx, s.read, func(t *tx) (Key, error) {
		row, err := t.findKey(id)
		return keyFrom(row), err
	})
}

// ListKeys lists the keys, revoked ones too, oldest first.
func (s *Store) ListKeys(ctx context.Context, options PageOptions) (Page[Key], error) {
	return s.ListTenantKeys(ctx, "", options)
}

// ListTenantKeys is ListKeys for one tenant or, if that is empty, for everybody.
func (s *Store) ListTenantKeys(ctx context.Context, tenant string, options PageOptions) (Page[Key], error) {
	if s.isSharded() {
		return sharded{s}.withLastUse(func(p *Store) (Page[Key], error) { return p.ListTenantKeys(ctx, tenant, options) })
	}
	limit, after, err := options.numbered()
	if err := cmp.Or(s.checkOperator(), err, check.Text("tenant", tenant, check.MaxLabel)); err != nil {
		return Page[Key]{}, err
	}
	rows, err := result(ctx, s.read, func(t *tx) ([]driver.Key, error) {
		if tenant == "" {
			return t.ListKeys(t.ctx, after)
		}
		return t.ListTenantKeys(t.ctx, &tenant, after)
	})
	return mapPage(cutNumberedPage(rows, limit, func(row driver.Key) int64 { return row.ID }), keyFrom), err
}

// RevokeKey makes every replica refuse a key from its next request on. To revoke it again does nothing.
func (s *Store) RevokeKey(ctx context.Context, id string) error {
	s = s.first()
	return s.write(ctx, func(t *tx) error {
		row, err := t.findKey(id)
		if err != nil || row.RevokedAt != nil {
			return err
		}
		if err := t.RevokeKey(t.ctx, &t.now, row.ID); err != nil {
			return err
		}
		return t.audit(act{action: "key.revoke", target: keyFrom(row).ID, tenant: valueOf(row.Tenant)})
	})
}

// Authenticate returns the key that a token belongs to, or [ErrBadToken].
func (s *Store) Authenticate(ctx context.Context, token string) (Key, error) {
	if !strings.HasPrefix(token, tokenPrefix) {
		return Key{}, errBadToken
	}
	if s.isSharded() {
		return fromAny(ctx, s, s.randomPartition(), func(ctx context.Context, p *Store) (Key, error) {
			return p.Authenticate(ctx, token)
		})
	}
	lookup := &keyLookup{hash: hashOf(token)}
	err := s.keyLookups.Do(ctx, groupKey{}, lookup, groupcommit.Size{Rows: 1}, s.findKeys)
	row, key := lookup.found, keyFrom(lookup.found)
	switch {
	case err != nil:
		return Key{}, classify(ctx, err)
	case row.ID == 0:
		return Key{}, errBadToken
	case key.checkValid() != nil:
		return Key{}, key.checkValid()
	case time.Since(timeOrZero(row.UsedAt)) > time.Minute:
		ctx, cancel := context.WithTimeout(ctx, touchTimeout)
		defer cancel()
		// The key is good even if its use cannot be noted.
		_ = s.keyTouches.Do(ctx, groupKey{}, row.ID, groupcommit.Size{Rows: 1}, s.touchKeys)
	}
	return key, nil
}

// keyLookup is one caller's part of a query for many keys. The query begins after the call has, so it is no cache.
type keyLookup struct {
	hash  []byte
	found driver.Key
}

func (s *Store) findKeys(ctx context.Context, lookups []*keyLookup) error {
	ctx, cancel := lingering(ctx) // A client that hangs up must not break the others' connection.
	defer cancel()
	hashes := slicex.Map(lookups, func(l *keyLookup) []byte { return l.hash })
	slices.SortFunc(hashes, bytes.Compare)
	hashes = slices.CompactFunc(hashes, bytes.Equal)
	rows, err := result(ctx, s.read, func(t *tx) ([]driver.Key, error) { return t.FindKeys(t.ctx, hashes) })
	byHash := slicex.ByKey(rows, func(row driver.Key) string { return string(row.Hash) })
	for _, l := range lookups {
		l.found = byHash[string(l.hash)]
	}
	return err
}

// touchKeys passes over a key that is locked, which would hold up the requests of all the others.
func (s *Store) touchKeys(ctx context.Context, ids []int64) error {
	return s.write(ctx, func(t *tx) error {
		free, err := t.TryLockKeys(t.ctx, ids)
		if err != nil || len(free) == 0 {
			return err
		}
		return t.TouchKeys(t.ctx, &t.now, slicex.Map(free, func(row driver.Key) int64 { return row.ID }))
	})
}

func (o KeyOptions) check() error {
	if !o.ExpiresAt.IsZero() && !o.ExpiresAt.After(time.Now()) {
		return check.InField("expires_at", errorf(ErrInvalid, "the key would have expired already"))
	}
	return cmp.Or(
		check.InField("scopes", o.checkScopes()), check.InField("queues", o.checkQueues()),
		check.InField("name", check.Text("name", o.Name, check.MaxLabel)),
		check.InField("tenant", check.Text("tenant", o.Tenant, check.MaxLabel)),
	)
}

func (o KeyOptions) checkScopes() error {
	known := scopeNames(allScopes)
	if len(o.Scopes) == 0 {
		return errorf(ErrInvalid, "a key needs at least one scope: %s", strings.Join(known, ", "))
	}
	for _, scope := range o.Scopes {
		if !slices.Contains(allScopes, scope) {
			return errorf(ErrInvalid, "%.40q is not a scope; %s", scope, suggest.Hint(string(scope), known))
		}
	}
	return nil
}

func (o KeyOptions) checkQueues() error {
	switch {
	case len(o.Queues) > maxKeyQueues:
		return errorf(ErrInvalid, "there are %d queues; the limit is %d", len(o.Queues), maxKeyQueues)
	case len(o.Queues) > 0 && slices.Contains(o.Scopes, ScopeAdmin):
		return errorf(ErrInvalid, "a key that is limited to some queues cannot be an admin; give it work, read or both")
	}
	for _, name := range o.Queues {
		if err := checkName(name); err != nil {
			return errorf(ErrInvalid, "one of the queues is no queue's name: %w", err)
		}
	}
	return nil
}

func (t *tx) findKey(id string) (driver.Key, error) {
	if err := t.store.checkOperator(); err != nil {
		return driver.Key{}, err
	}
	return t.keyWithID(id)
}

func (t *tx) keyWithID(id string) (driver.Key, error) {
	number, _ := strconv.ParseInt(strings.TrimPrefix(id, keyIDPrefix), 10, 64) // No key has the id 0.
	rows, err := t.GetKey(t.ctx, number)
	if err == nil && len(rows) == 0 {
		err = errorf(ErrNotFound, "there is no key %.40q", id)
	}
	return only(rows, err)
}

// hashOf needs no salt and no stretching, since a token has 130 random bits.
func hashOf(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

func keyFrom(row driver.Key) Key {
	queues, err := decodeOptions[[]string](row.Queues)
	if err != nil {
		row.Scopes = "" // A key whose limits cannot be read must not do more for that.
	}
	return Key{
		Queues: queues, ExpiresAt: timeOrZero(row.ExpiresAt),
		ID: keyIDPrefix + strconv.FormatInt(row.ID, 10), Name: row.Name, Tenant: valueOf(row.Tenant), Hint: row.Hint,
		Scopes:    slicex.Map(strings.Fields(row.Scopes), func(name string) Scope { return Scope(name) }),
		CreatedAt: timeAt(row.CreatedAt), UsedAt: timeOrZero(row.UsedAt), RevokedAt: timeOrZero(row.RevokedAt),
	}
}
