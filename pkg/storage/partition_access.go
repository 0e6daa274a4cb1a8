package storage

import (
	"context"
	"slices"

	"github.com/waybillhq/waybill/internal/base/slicex"
)

// This file has keys, logins and secrets.

// withLastUse takes keys from the first partition. Each copy has the last time that it was the one to be read.
func (k sharded) withLastUse(read func(*Store) (Page[Key], error)) (Page[Key], error) {
	page, err := read(k.store.first())
	if err != nil {
		return page, err
	}
	copies, _ := inEach(thoseUp(k.store.all()), read) // One that is down or behind only makes that time an earlier one.
	for _, copied := range copies {
		byID := slicex.ByKey(copied.Items, func(key Key) string { return key.ID })
		for i, key := range page.Items {
			page.Items[i].UsedAt = later(key.UsedAt, byID[key.ID].UsedAt)
		}
	}
	return page, nil
}

func (k sharded) GetKey(ctx context.Context, id string) (Key, error) {
	page, err := k.withLastUse(func(p *Store) (Page[Key], error) {
		key, err := p.GetKey(ctx, id)
		return Page[Key]{Items: []Key{key}}, err
	})
	return only(page.Items, err)
}

// homeOfLogin takes the token of a session or of a link.
func (s *Store) homeOfLogin(ctx context.Context, token string) (*Store, error) {
	if !s.isSharded() {
		return s, nil
	}
	known, hash := s.keyspace.places.logins, hashOf(token)
	if p, isKnown := known.Get(string(hash)); isKnown {
		return s.in(p), nil
	}
	return s.find(ctx, func(t *tx) (bool, error) {
		rows, err := t.FindSession(t.ctx, hash)
		if len(rows) > 0 {
			known.Add(string(hash), t.store.number())
		}
		return len(rows) > 0, err
	})
}

// homeOfKey is where a login with a key goes.
func (s *Store) homeOfKey(key Key) *Store {
	if key.Tenant != "" {
		return s.homeOf(key.Tenant)
	}
	return s.anyPartition()
}

func (s *Store) homeOfSession(session Session) *Store {
	if !s.isSharded() {
		return s
	}
	return s.in(session.partition)
}

// Rekey begins with the originals, so that no copy of one brings an old key back.
func (k sharded) Rekey(ctx context.Context) (total Rekeyed, _ error) {
	for _, p := range k.store.all() {
		done, err := p.Rekey(ctx)
		total = Rekeyed{total.Secrets + done.Secrets, total.Payloads + done.Payloads, union(total.Unreadable, done.Unreadable)}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (k sharded) CheckSecrets(ctx context.Context) (total SecretsChecked, _ error) {
	all, err := inEach(k.store.all(), func(p *Store) (SecretsChecked, error) { return p.CheckSecrets(ctx) })
	for _, found := range all {
		total = SecretsChecked{total.Readable + found.Readable, union(total.Unreadable, found.Unreadable)}
	}
	return total, err
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
