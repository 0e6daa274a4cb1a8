package storage

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Rotation describes the new secret of a subscription or a source.
type Rotation struct {
	// Secret and SecretRef are as in [SubscriptionOptions]. If both are empty, a secret is generated.
	Secret, SecretRef string

	// Overlap is how long the present secret goes on signing too, up to 30 days. Nil means 24 hours.
	Overlap *time.Duration
}

const (
	defaultOverlap = 24 * time.Hour
	maxOverlap     = 30 * units.Day
)

// check returns the overlap with its default.
func (r Rotation) check() (time.Duration, error) {
	overlap := *cmp.Or(r.Overlap, new(defaultOverlap))
	return overlap, cmp.Or(checkSecretChoice(r.Secret, r.SecretRef),
		check.InField("overlap", checkDuration("overlap", overlap, 0, maxOverlap)))
}

var secretRefPattern = regexp.MustCompile(`^[a-z][a-z0-9+.-]*:\S`)

func checkSecretChoice(secret, ref string) error {
	switch {
	case secret != "" && ref != "":
		return check.InField("secret_ref", errorf(ErrInvalid, "give a secret or a reference to one, not both"))
	case ref != "" && !secretRefPattern.MatchString(ref): // It may be the secret itself, and so is not quoted.
		return check.InField("secret_ref", errorf(ErrInvalid, "a reference to a secret looks like env:NAME or file:/path"))
	}
	return cmp.Or(check.InField("secret", checkSecretText(secret)),
		check.InField("secret_ref", check.Text("reference to the secret", ref, maxSecret)))
}

// owner is what a ciphertext is bound to, so that it does not open in another row or column.
type owner struct {
	id            string // It is part of the stored format.
	label, remedy string
	option        string // Its name in the API.
}

func sourceOwner(name string) owner {
	return owner{"source:" + name, "the secret of source " + name, "put the secret again", "secret"}
}

func subscriptionOwner(id string) owner {
	return owner{"subscription:" + id, "a secret of subscription " + id, "rotate it with an overlap of 0s", "secret"}
}

func headersOwner(id string) owner {
	return owner{"headers:" + id, "the headers of subscription " + id, "set them again", "headers"}
}

func credentialsOwner(id string) owner {
	return owner{"credentials:" + id, "the credentials of subscription " + id, "set them again", "credentials"}
}

const keyAdvice = "set WAYBILL_SECRET_KEY, or in Go Options.SecretKey"

func (s *Store) seal(o owner, text string) ([]byte, error) {
	if len(s.keys) == 0 {
		return nil, errorf(ErrInvalid, "a secret cannot be stored without a key to encrypt it; %s", keyAdvice)
	}
	return s.keys[0].Seal(o.id, text), nil
}

func (s *Store) open(o owner, sealed []byte) (string, error) {
	if len(s.keys) == 0 {
		return "", fmt.Errorf("%s cannot be read without a key; %s", o.label, keyAdvice)
	}
	text, err := s.keys.Open(o.id, sealed)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w; restore the secret key, or %s", o.label, err, o.remedy)
	}
	return text, nil
}

// sealMap returns NULL for an empty map.
func (s *Store) sealMap(o owner, values map[string]string) ([]byte, error) {
	if len(values) == 0 {
		return nil, nil
	}
	text, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	return s.seal(o, string(text))
}

func (s *Store) openMap(o owner, sealed []byte) (map[string]string, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	text, err := s.open(o, sealed)
	if err != nil {
		return nil, err
	}
	return decodeOptions[map[string]string]([]byte(text))
}

// storedSecret is a ciphertext or, for a subscription, a reference in its place.
type storedSecret struct {
	sealed []byte
	ref    *string
}

// secrets are those of a source or a subscription: the present one and, during a rotation, the one before.
type secrets struct {
	owner             owner
	present, previous storedSecret
	previousExpiresAt *int64
}

func (s *secrets) endRotation() {
	s.previous, s.previousExpiresAt = storedSecret{}, nil
}

// rotate makes next the present secret, and keeps the one that it replaces for the overlap. A secret that an earlier
// rotation was phasing out ends at once. If next is the present secret already, any rotation goes on as it was.
func (t *tx) rotate(s *secrets, next TargetSecret, overlap time.Duration) (err error) {
	if !t.store.isPresent(*s, next) {
		s.endRotation()
		if overlap > 0 {
			s.previous, s.previousExpiresAt = s.present, new(t.after(overlap))
		}
	}
	s.present = storedSecret{ref: orNull(next.Ref)}
	if next.Ref == "" {
		s.present.sealed, err = t.store.seal(s.owner, next.Value)
	}
	return err
}

func (s *Store) isPresent(stored secrets, given TargetSecret) bool {
	if given.Ref != "" {
		return given.Ref == valueOf(stored.present.ref)
	}
	text, err := s.open(stored.owner, stored.present.sealed)
	return err == nil && subtle.ConstantTimeCompare([]byte(text), []byte(given.Value)) == 1
}

// openSecrets returns the secrets that are valid now, the present one first. If only the one before cannot be read, it
// returns the present one with that error.
func (t *tx) openSecrets(s secrets) (opened []TargetSecret, err error) {
	valid := []storedSecret{s.present}
	if valueOf(s.previousExpiresAt) > t.now {
		valid = append(valid, s.previous)
	}
	for _, stored := range valid {
		next := TargetSecret{Ref: valueOf(stored.ref)}
		if stored.ref == nil {
			if next.Value, err = t.store.open(s.owner, stored.sealed); err != nil {
				return opened, err
			}
		}
		opened = append(opened, next)
	}
	return opened, nil
}

// secretHolder is the rows of a source or of a subscription.
type secretHolder interface {
	secrets() secrets
	setSecrets(secrets)

	// ciphertexts lists every column that is encrypted, so that Rekey and CheckSecrets cannot disagree.
	ciphertexts() []ciphertext

	// update writes the source's or the subscription's own row. It needs the lock on the queue.
	update(t *tx) error
}

type ciphertext struct {
	owner  owner
	column *[]byte
}

// secretHolders returns the sources and subscriptions of some queues.
func (t *tx) secretHolders(queues []driver.Queue) (holders []secretHolder, _ error) {
	ids, byID := slicex.Map(queues, idOfQueue), slicex.ByKey(queues, idOfQueue)
	sources, err := t.GetSources(t.ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, row := range sources {
		holders = append(holders, &sourceRows{byID[row.QueueID], row})
	}
	subscriptions, err := t.GetSubscriptions(t.ctx, ids)
	for _, row := range subscriptions {
		holders = append(holders, &subscriptionRows{byID[row.QueueID], row})
	}
	return holders, err
}

// lockSecretHolders is secretHolders for a change.
func (t *tx) lockSecretHolders(queueIDs []int64) ([]secretHolder, error) {
	queues, err := t.LockQueues(t.ctx, queueIDs)
	if err != nil {
		return nil, err
	}
	return t.secretHolders(queues)
}

// sweepSecrets clears the secrets that rotations have phased out. They have stopped signing already.
func (t *tx) sweepSecrets() (Swept, error) {
	const limit = 100
	ofSubscriptions, err := t.ExpiredSecrets(t.ctx, &t.now, limit)
	if err != nil {
		return Swept{}, err
	}
	ofSources, err := t.ExpiredSourceSecrets(t.ctx, &t.now)
	if err != nil || len(ofSubscriptions)+len(ofSources) == 0 {
		return Swept{}, err
	}
	holders, err := t.lockSecretHolders(append(ofSubscriptions, ofSources...))
	swept := Swept{More: true}
	for _, holder := range holders {
		s := holder.secrets()
		if s.previousExpiresAt == nil || *s.previousExpiresAt > t.now { // It has just been rotated again.
			continue
		}
		s.endRotation()
		holder.setSecrets(s)
		if err := holder.update(t); err != nil {
			return Swept{}, err
		}
		swept.Rows++
	}
	return swept, err
}

func (t *tx) countSecrets() (int64, error) {
	ofSources, err := t.ExpiredSourceSecrets(t.ctx, &t.now)
	if err != nil {
		return 0, err
	}
	ofSubscriptions, err := t.CountExpiredSecrets(t.ctx, &t.now)
	return ofSubscriptions + int64(len(ofSources)), err
}
