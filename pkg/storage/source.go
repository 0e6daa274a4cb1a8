package storage

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/check"
	"github.com/waybillhq/waybill/internal/provider"
	"github.com/waybillhq/waybill/internal/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// SourceOptions describe a source and its queue.
type SourceOptions struct {
	// Provider says how webhooks are verified and labelled: "github". A source with none takes no webhooks, and is
	// a queue for jobs.
	Provider string

	// Secret is shared with the provider. It is stored encrypted and never returned. If it is empty, the stored
	// one is kept.
	Secret string

	// Delay holds each webhook back for this long before it can be claimed.
	Delay time.Duration

	QueueOptions
}

// Source feeds the queue of the same name.
type Source struct {
	Queue
	Provider string
	Delay    time.Duration
}

// PutSource creates a source and its queue, or replaces their options.
func (s *Store) PutSource(ctx context.Context, name string, options SourceOptions) (source Source, err error) {
	if err := cmp.Or(checkName(name), options.check()); err != nil {
		return Source{}, err
	}
	if options.Secret != "" && s.key == nil {
		return Source{}, errorf(ErrInvalid, "a secret cannot be stored without a key to encrypt it; set Options.SecretKey")
	}
	err = s.write(ctx, func(t *tx) error {
		queue, row, err := t.ensureSource(name)
		if err != nil {
			return err
		}
		if err := s.applySource(options, name, &row); err != nil {
			return err
		}
		if err := options.applyTo(&queue); err != nil {
			return err
		}
		if err := t.UpdateSource(t.ctx, row.Provider, row.Secret, row.Delay, queue.ID); err != nil {
			return err
		}
		if err := t.saveQueue(&queue); err != nil {
			return err
		}
		source, err = sourceFrom(queue, row)
		return err
	})
	return source, err
}

// GetSource returns a source, without its secret.
func (s *Store) GetSource(ctx context.Context, name string) (source Source, err error) {
	err = s.read(ctx, func(t *tx) error {
		queue, row, err := t.findSource(name)
		if err == nil {
			source, err = sourceFrom(queue, row)
		}
		return err
	})
	return source, err
}

// ListSources lists the sources by name.
func (s *Store) ListSources(ctx context.Context, options PageOptions) (page Page[Source], err error) {
	err = s.read(ctx, func(t *tx) error {
		queues, err := t.pageOfQueues(kindSource, options)
		if err != nil {
			return err
		}
		rows, err := t.GetSources(t.ctx, slicex.Map(queues.Items, func(q driver.Queue) int64 { return q.ID }))
		if err != nil {
			return err
		}
		sources := slicex.ByKey(rows, func(row driver.Source) int64 { return row.QueueID })
		page, err = convertPage(queues, func(q driver.Queue) (Source, error) { return sourceFrom(q, sources[q.ID]) })
		return err
	})
	return page, err
}

// DeleteSource is DeleteQueue for a name that must be a source's.
func (s *Store) DeleteSource(ctx context.Context, name string) error {
	return s.deleteQueue(ctx, kindSource, name)
}

func (o SourceOptions) check() error {
	_, known := provider.Find(o.Provider)
	choices := strings.Join(provider.Names(), ", ")
	switch {
	case o.Provider != "" && !known:
		return errorf(ErrInvalid, "the provider %.40q is not one that this version supports: %s", o.Provider, choices)
	case o.Provider == "" && (o.Secret != "" || o.Delay != 0):
		return errorf(ErrInvalid, "a secret or delay needs a provider: %s", choices)
	}
	return cmp.Or(check.Text("secret", o.Secret, maxSecret), checkDelay("delay", o.Delay), o.QueueOptions.check())
}

func (s *Store) applySource(options SourceOptions, name string, row *driver.Source) error {
	if options.Provider == "" {
		if row.Provider != nil {
			// Its route would close, and the provider's webhooks would be lost.
			return errorf(ErrConflict, "%s takes %s webhooks; name that provider, or delete the source first", name, *row.Provider)
		}
		return nil
	}
	if options.Secret != "" {
		row.Secret = s.key.Seal(secretOwner(name), options.Secret)
	}
	if len(row.Secret) == 0 {
		return errorf(ErrInvalid, "a %s source needs a secret", options.Provider)
	}
	row.Provider, row.Delay = &options.Provider, nil
	if options.Delay != 0 {
		row.Delay = new(options.Delay.Microseconds())
	}
	return nil
}

func secretOwner(source string) string {
	return "source:" + source
}

// ensureSource returns the source's two rows, new ones if need be, with the queue's locked.
func (t *tx) ensureSource(name string) (driver.Queue, driver.Source, error) {
	queue, err := t.ensureQueue(kindSource, name)
	if err != nil {
		return queue, driver.Source{}, err
	}
	rows, err := t.GetSources(t.ctx, []int64{queue.ID})
	switch {
	case err != nil:
		return queue, driver.Source{}, err
	case len(rows) == 0:
		return queue, driver.Source{QueueID: queue.ID}, t.InsertSource(t.ctx, queue.ID)
	}
	return queue, rows[0], nil
}

func (t *tx) findSource(name string) (driver.Queue, driver.Source, error) {
	queue, err := t.findQueueOf(kindSource, name)
	if err != nil {
		return queue, driver.Source{}, err
	}
	rows, err := t.GetSources(t.ctx, []int64{queue.ID})
	if err == nil && len(rows) == 0 {
		err = errorf(ErrNotFound, "there is no source named %q", name)
	}
	if err != nil {
		return queue, driver.Source{}, err
	}
	return queue, rows[0], nil
}

func sourceFrom(queueRow driver.Queue, row driver.Source) (Source, error) {
	queue, err := queueFrom(queueRow)
	return Source{Queue: queue, Provider: valueOf(row.Provider), Delay: durationOf(valueOf(row.Delay))}, err
}
