package storage

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Rekeyed is what Rekey did.
type Rekeyed struct {
	// Secrets is how many it encrypted anew.
	Secrets int `json:"secrets"`
	// Payloads is the same for payloads. While encryption is on, it includes those that had been stored in the clear.
	Payloads int `json:"payloads"`

	// Unreadable says, for each that none of this process's keys opens, whose it is and why.
	Unreadable []string `json:"unreadable,omitempty"`
}

// Rekey encrypts with Options.SecretKey everything that is stored under one of the extra keys. It can run while Waybill
// is serving, and be interrupted and run again. Once it finds nothing more, the extra keys are no longer needed.
func (s *Store) Rekey(ctx context.Context) (total Rekeyed, _ error) {
	if s.isSharded() {
		return sharded{s}.Rekey(ctx)
	}
	if err := s.checkUnconfined(); err != nil {
		return total, err
	}
	if len(s.keys) == 0 {
		return total, errorf(ErrInvalid, "there is no key to encrypt with; set Options.SecretKey")
	}
	for options := (PageOptions{}); ; {
		var page Page[driver.Queue]
		done, err := result(ctx, s.write, func(t *tx) (_ Rekeyed, err error) {
			if page, err = t.pageOfQueues(anyKind, options); err != nil {
				return Rekeyed{}, err
			}
			return t.rekey(slicex.Map(page.Items, idOfQueue))
		})
		if err != nil {
			return total, err
		}
		total.Secrets += done.Secrets
		total.Unreadable = append(total.Unreadable, done.Unreadable...)
		if page.Next == "" {
			err := s.rekeyPayloads(ctx, &total)
			return total, err
		}
		options.Cursor = page.Next
	}
}

func (t *tx) rekey(queueIDs []int64) (done Rekeyed, _ error) {
	holders, err := t.lockSecretHolders(queueIDs)
	key := t.store.keys[0]
	for _, holder := range holders {
		before := done.Secrets
		for _, c := range holder.ciphertexts() {
			if len(*c.column) == 0 || key.Sealed(*c.column) {
				continue
			}
			text, err := t.store.open(c.owner, *c.column)
			if err != nil {
				done.Unreadable = append(done.Unreadable, err.Error())
				continue
			}
			*c.column = key.Seal(c.owner.id, text)
			done.Secrets++
		}
		if done.Secrets > before {
			if err := holder.update(t); err != nil {
				return done, err
			}
		}
	}
	if err != nil || done.Secrets == 0 {
		return done, err
	}
	return done, t.audit(act{action: "secrets.rekey", detail: english.Plural(done.Secrets, "secret", "")})
}

// SecretsChecked is what CheckSecrets found.
type SecretsChecked struct {
	Readable int

	// Unreadable says, for each that none of this process's keys opens, whose it is and why.
	Unreadable []string
}

// CheckSecrets tries this process's keys on all that is encrypted for the first [MaxBatch] sources, and for as many
// subscriptions: their secrets, the secrets that they are phasing out, and their headers and credentials.
func (s *Store) CheckSecrets(ctx context.Context) (found SecretsChecked, _ error) {
	if s.isSharded() {
		return sharded{s}.CheckSecrets(ctx)
	}
	if err := s.checkUnconfined(); err != nil {
		return found, err
	}
	for _, kind := range []string{kindSource, kindSubscription} {
		holders, err := result(ctx, s.read, func(t *tx) ([]secretHolder, error) {
			page, err := t.pageOfQueues(kind, PageOptions{Limit: MaxBatch})
			if err != nil {
				return nil, err
			}
			return t.secretHolders(page.Items)
		})
		if err != nil {
			return SecretsChecked{}, err
		}
		for _, c := range slices.Concat(slicex.Map(holders, secretHolder.ciphertexts)...) {
			if _, err := s.open(c.owner, *c.column); err == nil {
				found.Readable++
			} else if len(*c.column) > 0 {
				found.Unreadable = append(found.Unreadable, err.Error())
			}
		}
	}
	return found, nil
}
