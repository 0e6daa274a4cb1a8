package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Source feeds the queue of the same name.
type Source struct {
	Queue
	Provider       string
	Delay          time.Duration
	SubjectPaths   []string
	TypeSuffixPath string

	QueryParameters []string
	FanOutOnly      bool
	Spread          bool
	SignedURL       string

	// Tolerance and Custom are as they were put, without their defaults.
	Tolerance time.Duration
	Custom    CustomProvider

	// PreviousSecretExpiresAt is set from a rotation until the secret before has been cleared.
	PreviousSecretExpiresAt time.Time
}

// PutSource creates a source and its queue, or replaces their options.
func (s *Store) PutSource(ctx context.Context, name string, options SourceOptions) (Source, error) {
	if s.isSharded() {
		return sharded{s}.PutSource(ctx, name, options)
	}
	options = options.tidied()
	if err := cmp.Or(check.InField("name", checkName(name)), options.validate()); err != nil {
		return Source{}, err
	}
	return result(ctx, s.write, func(t *tx) (Source, error) {
		r, err := t.ensureSource(name, options.Mode)
		if err != nil {
			return Source{}, err
		}
		if options.Provider == "" && r.Provider != nil { // Its route would close, and the provider's webhooks be lost.
			return Source{}, errorf(ErrConflict, "%s takes %s webhooks; name that provider, or delete the source first",
				name, *r.Provider)
		}
		if err := t.putSourceSecret(&r, options); err != nil {
			return Source{}, check.InField("secret", err)
		}
		if err := t.putSourceSettings(&r, options); err != nil {
			return Source{}, err
		}
		if err := t.setFanOutOnly(&r.queue, options.FanOutOnly); err != nil {
			return Source{}, err
		}
		if err := t.setSpread(&r.queue, options.Spread); err != nil {
			return Source{}, check.InField("spread", err)
		}
		if err := t.setQueueOptions(&r.queue, options.QueueOptions); err != nil {
			return Source{}, err
		}
		return t.saveSource(r, "source.update")
	})
}

func (t *tx) putSourceSettings(r *sourceRows, options SourceOptions) (err error) {
	settings := options.settings()
	if feature := unknownToVersion1(options.Provider, settings); feature != "" {
		if err := t.requireFence(feature, 2); err != nil {
			return err
		}
	}
	if settings.VerifyTokenHash == "" && options.Provider == valueOf(r.Provider) {
		stored, _ := decodeOptions[sourceSettings](r.Options) // New options must be able to mend a column that cannot be read.
		settings.VerifyTokenHash = stored.VerifyTokenHash
	}
	r.Provider, r.Delay = orNull(options.Provider), orNull(options.Delay.Microseconds())
	r.Options, err = encodeOptions(r.Options, settings)
	return err
}

// putSourceSecret needs the row to have the provider that it had before.
func (t *tx) putSourceSecret(r *sourceRows, options SourceOptions) error {
	p, _ := provider.Find(options.Provider)
	providerChanges, overlap := options.Provider != valueOf(r.Provider), options.SecretOverlap
	if providerChanges { // Nothing has checked an older secret for the new provider.
		overlap, r.PreviousSecret, r.PreviousSecretExpiresAt = 0, nil, nil
	}
	switch {
	case options.Secret != "":
		if err := t.checkSourceSecret(options.Provider, options.Secret); err != nil {
			return err
		}
		return t.rotateSource(r, options.Secret, overlap)
	case len(r.Secret) == 0 && options.Provider != "" && !p.Open:
		return errorf(ErrInvalid, "a %s source needs a secret", options.Provider)
	case len(r.Secret) == 0 && options.hasDestination():
		return errorf(ErrInvalid, "a queue with a url needs a secret, since nothing is sent unsigned; give its source one")
	case len(r.Secret) == 0:
		return nil
	case providerChanges && p.Open && !options.hasDestination():
		r.Secret = nil
		return nil
	}
	kept, err := t.store.open(sourceOwner(r.queue.Name), r.Secret)
	switch {
	case !providerChanges: // The secret has been checked, so one whose key is lost need not stop other changes.
		return checkForwarding(options.Provider, kept, options.hasDestination())
	case err != nil:
		return err
	}
	if before, _ := provider.Find(valueOf(r.Provider)); before.OnlyVerifies(kept) && !p.OnlyVerifies(kept) {
		return errorf(ErrInvalid, "the stored secret is a public key, which anybody may know; give the source a new secret")
	}
	return cmp.Or(t.checkSourceSecret(options.Provider, kept), checkForwarding(options.Provider, kept, options.hasDestination()))
}

// RotateSourceSecret gives a source a new secret, which must be given, since the provider has to have it too. The
// present one stays valid for the overlap, and one that an earlier rotation was phasing out ends at once. To rotate to
// the secret that it has changes nothing, unless the overlap is zero: that ends a rotation.
func (s *Store) RotateSourceSecret(ctx context.Context, name string, rotation Rotation) (Source, error) {
	s = s.first()
	if rotation.Secret == "" || rotation.SecretRef != "" {
		return Source{}, errorf(ErrInvalid,
			"give the source's new secret itself; it is not generated, and cannot be a reference")
	}
	rotation = rotation.tidied()
	overlap, err := rotation.check()
	if err != nil {
		return Source{}, err
	}
	return result(ctx, s.write, func(t *tx) (Source, error) {
		r, err := t.source(name, t.lockQueue)
		if err != nil {
			return Source{}, err
		}
		if len(r.Secret) == 0 {
			return Source{}, errorf(ErrConflict, "the source %s has no secret to rotate", name)
		}
		if err := t.checkSourceSecret(valueOf(r.Provider), rotation.Secret); err != nil {
			return Source{}, err
		}
		if err := checkForwarding(valueOf(r.Provider), rotation.Secret, r.queue.URL != nil); err != nil {
			return Source{}, err
		}
		if overlap == 0 {
			r.PreviousSecret, r.PreviousSecretExpiresAt = nil, nil
		}
		if err := t.rotateSource(&r, rotation.Secret, overlap); err != nil {
			return Source{}, err
		}
		r.queue.HeldUntil = nil // The old secret may have been the reason.
		return t.saveSource(r, "source.rotate")
	})
}

func (t *tx) rotateSource(r *sourceRows, next string, overlap time.Duration) error {
	s := r.secrets()
	if _, err := t.store.open(s.owner, r.Secret); err != nil {
		overlap = 0 // There is none, or its key is lost, and then a new secret must mend the source at once.
	}
	err := t.rotate(&s, TargetSecret{Value: next}, overlap)
	r.setSecrets(s)
	return err
}

// GetSource returns a source, without its secret.
func (s *Store) GetSource(ctx context.Context, name string) (Source, error) {
	if s.isSharded() {
		return readCopies(ctx, s, name, (*Store).GetSource, mergeSources)
	}
	r, err := result(ctx, s.read, func(t *tx) (sourceRows, error) { return t.source(name, t.findQueue) })
	if err != nil {
		return Source{}, err
	}
	return r.describe()
}

// ListSources lists the sources by name.
func (s *Store) ListSources(ctx context.Context, options PageOptions) (Page[Source], error) {
	if s.isSharded() {
		return sharded{s}.ListSources(ctx, options)
	}
	return result(ctx, s.read, func(t *tx) (Page[Source], error) {
		queues, err := t.pageOfQueues(kindSource, options)
		if err != nil {
			return Page[Source]{}, err
		}
		rows, err := t.GetSources(t.ctx, slicex.Map(queues.Items, idOfQueue))
		if err != nil {
			return Page[Source]{}, err
		}
		sources := slicex.ByKey(rows, func(row driver.Source) int64 { return row.QueueID })
		return convertPage(queues, func(q driver.Queue) (Source, error) { return sourceRows{q, sources[q.ID]}.describe() })
	})
}

// DeleteSource is DeleteQueue for a name that must be a source's.
func (s *Store) DeleteSource(ctx context.Context, name string) error {
	return s.deleteQueue(ctx, kindSource, name)
}

// sourceRows are a source as it is stored. The lock on its queue's row is the lock on both.
type sourceRows struct {
	queue driver.Queue
	driver.Source
}

// ensureSource returns a source's rows, new ones if need be, locked.
func (t *tx) ensureSource(name string, mode Mode) (sourceRows, error) {
	queue, err := t.ensureQueue(driver.NewQueue{Name: name, Kind: kindSource, Mode: orNull(string(mode))})
	if err != nil {
		return sourceRows{}, err
	}
	rows, err := t.GetSources(t.ctx, []int64{queue.ID})
	if err == nil && len(rows) == 0 {
		return sourceRows{queue, driver.Source{QueueID: queue.ID}}, t.InsertSource(t.ctx, queue.ID)
	}
	row, err := only(rows, err)
	return sourceRows{queue, row}, err
}

// source returns a source's rows. queueNamed is findQueue or lockQueue.
func (t *tx) source(name string, queueNamed func(string) (driver.Queue, error)) (sourceRows, error) {
	queue, err := queueNamed(name)
	var rows []driver.Source
	if err == nil && queue.Kind != kindSource {
		return sourceRows{}, wrongKind(queue, kindSource)
	} else if err == nil {
		rows, err = t.GetSources(t.ctx, []int64{queue.ID})
	}
	if errors.Is(err, ErrNotFound) || err == nil && len(rows) == 0 {
		err = errorf(ErrNotFound, "there is no source named %.140q", name)
	}
	row, err := only(rows, err)
	return sourceRows{queue, row}, err
}

func (r sourceRows) verifyTokenHash() string {
	settings, _ := decodeOptions[sourceSettings](r.Options) // One that cannot be read counts as none.
	return settings.VerifyTokenHash
}

// saveSource takes the action for the audit log.
func (t *tx) saveSource(r sourceRows, action string) (Source, error) {
	stored, err := t.source(r.queue.Name, t.findQueue)
	if err != nil {
		return Source{}, err
	}
	before, _ := stored.describe() // New options must be able to mend a column that cannot be read.
	after, _ := r.describe()
	changed := append(changedOptions(before, after), t.store.changedSecrets(&stored, &r)...)
	if stored.verifyTokenHash() != r.verifyTokenHash() {
		changed = append(changed, "verify_token")
	}
	a := act{action: action, target: after.Name}
	if err := t.auditChange(kindSource, r.queue.CreatedAt == t.now, a, changed); err != nil {
		return Source{}, err
	}
	if err := r.update(t); err != nil {
		return Source{}, err
	}
	if !bytes.Equal(stored.queue.FanOut, r.queue.FanOut) {
		if err := t.SetFanOut(t.ctx, r.queue.FanOut, r.queue.ID); err != nil {
			return Source{}, err
		}
	}
	if err := t.saveQueue(&r.queue); err != nil {
		return Source{}, err
	}
	return r.describe()
}

func (r sourceRows) describe() (Source, error) {
	source, _, err := r.describeWithSettings()
	return source, err
}

func (r sourceRows) describeWithSettings() (Source, sourceSettings, error) {
	queue, queueErr := queueFrom(r.queue)
	settings, settingsErr := decodeOptions[sourceSettings](r.Options)
	fan, fanErr := decodeOptions[fanOut](r.queue.FanOut)
	return Source{
		Queue: queue, Provider: valueOf(r.Provider), Delay: durationOf(valueOf(r.Delay)),
		SubjectPaths: settings.Subject, TypeSuffixPath: settings.TypeSuffix, Tolerance: durationOf(settings.Tolerance),
		Custom: settings.Custom, PreviousSecretExpiresAt: timeOrZero(r.PreviousSecretExpiresAt),
		QueryParameters: settings.QueryParameters, SignedURL: settings.SignedURL, FanOutOnly: fan.Only, Spread: fan.Spread,
	}, settings, cmp.Or(queueErr, settingsErr, fanErr)
}

func (r *sourceRows) update(t *tx) error {
	return t.UpdateSource(t.ctx, r.Source)
}

func (r *sourceRows) secrets() secrets {
	return secrets{
		owner: sourceOwner(r.queue.Name), previousExpiresAt: r.PreviousSecretExpiresAt,
		present: storedSecret{sealed: r.Secret}, previous: storedSecret{sealed: r.PreviousSecret},
	}
}

func (r *sourceRows) setSecrets(s secrets) {
	r.Secret, r.PreviousSecret, r.PreviousSecretExpiresAt = s.present.sealed, s.previous.sealed, s.previousExpiresAt
}

func (r *sourceRows) ciphertexts() []ciphertext {
	return []ciphertext{{sourceOwner(r.queue.Name), &r.Secret}, {sourceOwner(r.queue.Name), &r.PreviousSecret}}
}

// openSourceSecrets passes over a previous secret whose key is gone, which must not stop those who have the present
// one.
func (t *tx) openSourceSecrets(r sourceRows) ([]TargetSecret, error) {
	opened, err := t.openSecrets(r.secrets())
	if len(opened) == 0 {
		return nil, err
	}
	return opened, nil
}

// findSource is source in one round trip, for a caller that locks nothing.
func (t *tx) findSource(name string) (r sourceRows, _ error) {
	var rows []driver.Source
	var queueErr error
	err := t.together(func() error {
		r.queue, queueErr = t.findQueue(name)
		return nil
	}, func() (err error) {
		if checkName(name) == nil {
			rows, err = t.FindSource(t.ctx, &name)
		}
		return err
	})
	if err == nil && queueErr == nil && len(rows) == 1 && rows[0].QueueID == r.queue.ID {
		return sourceRows{r.queue, rows[0]}, nil
	}
	return t.source(name, func(string) (driver.Queue, error) { return r.queue, cmp.Or(queueErr, err) })
}
