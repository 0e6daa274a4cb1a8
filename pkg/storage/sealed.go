package storage

import (
	"cmp"
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// owner is what a ciphertext is bound to, so that it does not open in another row or column.
type owner struct {
	id            string // It is part of the stored format.
	label, remedy string
}

func sourceOwner(name string) owner {
	return owner{"source:" + name, "the secret of source " + name, "put the secret again"}
}

func subscriptionOwner(id string) owner {
	return owner{"subscription:" + id, "a secret of subscription " + id, "rotate it with an overlap of 0s"}
}

func headersOwner(id string) owner {
	return owner{"headers:" + id, "the headers of subscription " + id, "set them again"}
}

func (s *Store) seal(o owner, text string) ([]byte, error) {
	if len(s.keys) == 0 {
		return nil, errorf(ErrInvalid, "a secret cannot be stored without a key to encrypt it; set WAYBILL_SECRET_KEY, or in Go Options.SecretKey")
	}
	return s.keys[0].Seal(o.id, text), nil
}

func (s *Store) open(o owner, sealed []byte) (string, error) {
	if len(s.keys) == 0 {
		return "", fmt.Errorf("%s cannot be read without a key; set WAYBILL_SECRET_KEY, or in Go Options.SecretKey", o.label)
	}
	text, err := s.keys.Open(o.id, sealed)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w; restore the secret key, or %s", o.label, err, o.remedy)
	}
	return text, nil
}

// SecretsChecked is what CheckSecrets found.
type SecretsChecked struct {
	Readable int

	// Unreadable says, for each that none of this process's keys opens, whose it is and why.
	Unreadable []string
}

// CheckSecrets tries this process's keys on the secrets of the first [MaxBatch] sources, and of as many subscriptions.
func (s *Store) CheckSecrets(ctx context.Context) (found SecretsChecked, err error) {
	if err := s.operatorOnly(); err != nil {
		return found, err
	}
	try := func(o owner, sealed []byte) {
		if _, err := s.open(o, sealed); err == nil {
			found.Readable++
		} else if len(sealed) > 0 {
			found.Unreadable = append(found.Unreadable, err.Error())
		}
	}
	err = s.read(ctx, func(t *tx) error {
		found = SecretsChecked{}
		page, err := t.pageOfQueues(kindSource, PageOptions{Limit: MaxBatch})
		if err != nil {
			return err
		}
		sources, sourcesErr := t.GetSources(t.ctx, idsOfQueues(page.Items))
		subscriptions, subscriptionsErr := t.ListSubscriptions(t.ctx, 0, MaxBatch)
		queues, err := t.manyQueues(append(idsOfQueues(page.Items), slicex.Map(subscriptions, queueOfSubscription)...))
		for _, row := range sources {
			try(sourceOwner(queues[row.QueueID].Name), row.Secret)
		}
		for _, row := range subscriptions {
			try(subscriptionOwner(queues[row.QueueID].Name), row.Secret)
		}
		return cmp.Or(sourcesErr, subscriptionsErr, err)
	})
	return found, err
}

// Rekeyed is what Rekey did.
type Rekeyed struct {
	// Secrets is how many it encrypted anew.
	Secrets int `json:"secrets"`

	// Unreadable says, for each that none of this process's keys opens, whose it is and why.
	Unreadable []string `json:"unreadable,omitempty"`
}

// Rekey encrypts with Options.SecretKey everything that is stored under one of the extra keys. It can run while Waybill
// is serving, and be interrupted and run again. Once it finds nothing more, the extra keys are no longer needed.
func (s *Store) Rekey(ctx context.Context) (total Rekeyed, _ error) {
	if err := s.operatorOnly(); err != nil {
		return total, err
	}
	if len(s.keys) == 0 {
		return total, errorf(ErrInvalid, "there is no key to encrypt with; set Options.SecretKey")
	}
	for options := (PageOptions{}); ; {
		var page Page[driver.Queue]
		var r rekeying
		err := s.write(ctx, func(t *tx) (err error) {
			r = rekeying{tx: t}
			if page, err = t.pageOfQueues(anyKind, options); err != nil {
				return err
			}
			return r.run(page.Items)
		})
		if err != nil {
			return total, err
		}
		total.Secrets, total.Unreadable = total.Secrets+r.Secrets, append(total.Unreadable, r.Unreadable...)
		if options.Cursor = page.Next; page.Next == "" {
			return total, nil
		}
	}
}

// rekeying is one transaction of Rekey.
type rekeying struct {
	*tx
	Rekeyed
}

func (r *rekeying) run(page []driver.Queue) error {
	ids := idsOfQueues(page)
	queues, err := byQueueID(r.LockQueues(r.ctx, ids))
	if err != nil {
		return err
	}
	sources, err := r.GetSources(r.ctx, ids)
	for _, row := range sources {
		if o := sourceOwner(queues[row.QueueID].Name); err == nil && r.reseal(o, &row.Secret, &row.PreviousSecret) > 0 {
			err = r.UpdateSource(r.ctx, row)
		}
	}
	if err != nil {
		return err
	}
	subscriptions, err := r.GetSubscriptions(r.ctx, ids)
	for _, row := range subscriptions {
		id := queues[row.QueueID].Name
		if err == nil && r.reseal(subscriptionOwner(id), &row.Secret, &row.PreviousSecret)+r.reseal(headersOwner(id), &row.Headers) > 0 {
			err = r.UpdateSubscription(r.ctx, row)
		}
	}
	return err
}

// reseal returns how many of the columns it changed.
func (r *rekeying) reseal(o owner, columns ...*[]byte) (changed int) {
	key := r.store.keys[0]
	for _, column := range columns {
		if len(*column) == 0 || key.Sealed(*column) {
			continue
		}
		if text, err := r.store.open(o, *column); err != nil {
			r.Unreadable = append(r.Unreadable, err.Error())
		} else {
			*column = key.Seal(o.id, text)
			changed++
		}
	}
	r.Secrets += changed
	return changed
}
