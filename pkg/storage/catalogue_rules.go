package storage

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/event/typeschema"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/groupcommit"
)

// Each process keeps what the catalogue decides, under a version. Whoever must be exact, such as a tenant's read or the
// sender, compares that with the stored one. The relay need not, since a change sets a new version of the routes too.

const (
	// catalogueVersion is a counter in waybill_meta. Every change locks it, and sets it at random.
	catalogueVersion = "catalogue_version"
	unlistedInternal = "catalogue_unlisted_internal"

	// catalogueRecheck is how long an emit goes by what this process has read. The relay validates again.
	catalogueRecheck = time.Second
)

// catalogue is what routing and validation need of it. It never changes, and nil is an empty one.
type catalogue struct {
	version             int64
	unlistedAreInternal bool
	hasInternal         bool
	// types are in the order of their names.
	types   []driver.TypeRule
	byName  map[string]driver.TypeRule
	schemas map[string]func() (*typeschema.Schema, error)
}

type catalogueCache struct {
	latest     atomic.Pointer[catalogue]
	validUntil atomic.Pointer[time.Time]
	lookups    *groupcommit.Groups[groupKey, **catalogue]
}

func (c *catalogueCache) expire() {
	c.validUntil.Store(nil)
}

// SetUnlistedInternal says whether the types that the catalogue lacks are internal. With that on, a tenant gets only the
// types that the catalogue lists as public. It holds for every process, from the moment that it returns.
func (s *Store) SetUnlistedInternal(ctx context.Context, on bool) error {
	return s.setSwitch(ctx, unlistedSwitch, on)
}

var unlistedSwitch = dbSwitch{name: "making unlisted types internal", counter: unlistedInternal, onChange: (*tx).outdateCatalogue}

// Catalogue is an outline of the catalogue.
type Catalogue struct {
	// Types are in the order of their names. They have only their Name, Deprecated and Internal.
	Types []EventType
	// UnlistedInternal is what [Store.SetUnlistedInternal] was given.
	UnlistedInternal bool
}

// Catalogue returns the names of all its types at once. For a tenant's key, it has no internal type.
func (s *Store) Catalogue(ctx context.Context) (outline Catalogue, _ error) {
	s = s.anyPartition()
	rules, err := result(ctx, s.read, (*tx).catalogue)
	if err != nil || rules == nil {
		return outline, err
	}
	for _, row := range rules.typesFor(s.tenant) {
		options := EventTypeOptions{Deprecated: row.Deprecated, Internal: row.Internal}
		outline.Types = append(outline.Types, EventType{Name: row.Name, EventTypeOptions: options})
	}
	outline.UnlistedInternal = rules.unlistedAreInternal
	return outline, nil
}

// outdateCatalogue makes a change fall between two positions of the log, as that of a subscription does.
func (t *tx) outdateCatalogue() error {
	if _, err := t.lockCounter(catalogueVersion); err != nil {
		return err
	}
	if _, err := t.lockRoutes(); err != nil {
		return err
	}
	if err := t.SetCounter(t.ctx, max(newToken(), 1), catalogueVersion); err != nil {
		return err
	}
	return t.outdateRoute(0)
}

// catalogue returns it as it is now. That takes one query, unless it has changed.
func (t *tx) catalogue() (*catalogue, error) {
	began := time.Now()
	version, err := t.counter(catalogueVersion)
	if err != nil {
		return nil, err
	}
	return t.catalogueAt(version, began)
}

// catalogueFor is catalogue where only a tenant is affected by it. It reads nothing for none.
func (t *tx) catalogueFor(tenant string) (*catalogue, error) {
	if tenant == "" {
		return nil, nil
	}
	return t.catalogue()
}

// catalogueAt takes the version, from a read that began at readAt.
func (t *tx) catalogueAt(version int64, readAt time.Time) (c *catalogue, err error) {
	cache := &t.store.catalogues
	if version != 0 {
		if c = cache.latest.Load(); c == nil || c.version != version {
			c, err = t.loadCatalogue(version)
		}
	}
	if err == nil && !t.joined { // The caller's transaction may read from an old snapshot.
		cache.latest.Store(c)
		cache.validUntil.Store(new(readAt.Add(catalogueRecheck)))
	}
	return c, err
}

func (t *tx) loadCatalogue(version int64) (*catalogue, error) {
	unlisted, err := t.counter(unlistedInternal)
	if err != nil {
		return nil, err
	}
	types, err := t.AllTypeRules(t.ctx)
	if err != nil {
		return nil, err
	}
	c := &catalogue{
		version: version, unlistedAreInternal: unlisted == 1, types: types,
		hasInternal: slices.ContainsFunc(types, func(row driver.TypeRule) bool { return row.Internal }),
		byName:      slicex.ByKey(types, func(row driver.TypeRule) string { return row.Name }),
		schemas:     map[string]func() (*typeschema.Schema, error){},
	}
	validated, err := t.ValidatedTypes(t.ctx)
	for _, row := range validated {
		c.schemas[row.Name] = sync.OnceValues(func() (*typeschema.Schema, error) { return typeschema.Compile(row.JsonSchema) })
	}
	return c, err
}

// recentCatalogue is for an emit. While Run is running, the watcher keeps it recent and it takes no query.
func (s *Store) recentCatalogue(ctx context.Context) *catalogue {
	s = s.anyPartition()
	if cache := &s.catalogues; time.Now().After(valueOf(cache.validUntil.Load())) {
		ctx, cancel := context.WithTimeout(ctx, catalogueRecheck)
		defer cancel()
		_, _ = sharedRead(ctx, s, cache.lookups, "", (*tx).catalogue) // If the database is down, the emit will say so.
	}
	return s.catalogues.latest.Load()
}

func (c *catalogue) hidesAny() bool {
	return c != nil && (c.hasInternal || c.unlistedAreInternal)
}

// isInternal ignores white space around a type, as patterns do.
func (c *catalogue) isInternal(eventType string) bool {
	if !c.hidesAny() {
		return false
	}
	row, isListed := c.byName[paste.Trim(eventType)]
	return row.Internal || !isListed && c.unlistedAreInternal
}

func (c *catalogue) typesFor(tenant string) []driver.TypeRule {
	return slicex.Filter(c.types, func(row driver.TypeRule) bool { return !row.Internal || tenant == "" })
}

// routed returns an outbox event as the matcher needs it.
func (c *catalogue) routed(e driver.LogEntry) routing.Event {
	return routing.Event{
		Type: e.Type, Tenant: e.Tenant, Source: e.Source, Internal: c.isInternal(e.Type), Erased: e.ErasedAt != nil,
	}
}

// checkPayload passes any payload of a type that is not validated.
func (c *catalogue) checkPayload(eventType string, payload []byte) error {
	if c == nil || len(c.schemas) == 0 || c.schemas[paste.Trim(eventType)] == nil {
		return nil
	}
	schema, err := c.schemas[paste.Trim(eventType)]()
	if err != nil {
		return err
	}
	if payload == nil {
		payload = []byte("{}")
	}
	if err := schema.Check(payload); err != nil {
		return errorf(ErrInvalid, "the payload %w", err)
	}
	return nil
}
