package storage

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Target is where and how the sender posts a queue's events. Only the sender gets one.
type Target struct {
	QueueID int64
	Queue   string
	Tenant  string
	URL     string
	Timeout time.Duration

	// Forwards is true for a source, which signs as its Provider would.
	Forwards bool
	Provider string
	Custom   CustomProvider

	Format    Format
	Signature Signature
	Headers   map[string]string
	Transform Transform
	filters   filters

	// ByOperator is true if the operator chose a broker's URL and its credentials, for a subscription with no tenant.
	Credentials map[string]string
	ByOperator  bool

	// Address is the same for the targets that may share connections. It is zero for plain HTTP.
	Address [sha256.Size]byte

	// Secrets are the present one and, during a rotation, the one before.
	Secrets []TargetSecret

	// Err says why nothing can be signed.
	Err error
}

// TargetSecret is a secret, or a reference to one.
type TargetSecret struct {
	Value, Ref string
}

// TestEvent is what a test of a subscription sends. The zero value is a small event of the type waybill.test.
type TestEvent struct {
	Type string

	// Payload is JSON of up to 1 MiB. The default is the type's example in the catalogue, if it has one.
	Payload json.RawMessage

	// Event is the id of a stored event, to send in place of those two.
	Event string
}

const (
	testType    = routing.ReservedPrefix + "test"
	testPayload = `{"test":true,"message":"This is a ` + testType + ` event."}`
)

// TargetOf returns a subscription's target, if a view of the store may send it that test.
func (u Upkeep) TargetOf(ctx context.Context, as *Store, id string, test TestEvent) (*Target, error) {
	if err := as.checkTypes(test.Type); err != nil {
		return nil, check.InField("type", err)
	}
	keeper, err := as.keeperOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return result(ctx, keeper.readNow, func(t *tx) (*Target, error) {
		r, err := t.subscriptionToChange(id, t.findQueue)
		if err != nil {
			return nil, err
		}
		targets, err := t.targetsOf([]int64{r.QueueID})
		if err == nil && len(targets) == 0 {
			err = errorf(ErrConflict, "subscription %s has no url", id)
		}
		return targets[r.QueueID], err
	})
}

// EventOfTest returns what a view of the store sends to a target as a test.
func (u Upkeep) EventOfTest(ctx context.Context, as *Store, target *Target, test TestEvent) (Event, error) {
	event, err := as.sampleEvent(ctx, test, target.Tenant)
	if err != nil || target.Tenant == "" {
		return event, err
	}
	if event.Tenant != target.Tenant {
		return Event{}, check.InField("event", errorf(ErrInvalid, "event %s is not of the subscription's tenant", event.ID))
	}
	rules, err := result(ctx, as.homeOf(target.Tenant).read, (*tx).catalogue)
	if err == nil && (event.Type != testType || test.Event != "") && rules.isInternal(event.Type) {
		field := "type"
		if test.Event != "" {
			field = "event"
		}
		return Event{}, check.InField(field,
			errorf(ErrInvalid, "%.260q is not one of the event types that a tenant can get", event.Type))
	}
	return event, err
}

// targetsOf returns, by id, the targets of those of the queues that have a destination.
//
// One statement reads a URL with its headers and secrets. Two could fall on either side of a change, even in one
// transaction, and the credentials that were meant for one receiver would go to another.
func (t *tx) targetsOf(queueIDs []int64) (map[int64]*Target, error) {
	rows, err := t.GetTargets(t.ctx, queueIDs)
	targets := make(map[int64]*Target, len(rows))
	for _, row := range rows {
		queue := driver.Queue{Name: row.Name, Timeout: row.Timeout}
		target := &Target{
			QueueID: row.ID, Queue: row.Name, Tenant: row.Tenant, URL: valueOf(row.URL), Timeout: timeoutOf(queue),
		}
		if row.Kind == kindSource {
			target.Err = t.fillFromSource(target, sourceRows{queue, driver.Source{
				Provider: row.Provider, Options: row.SourceOptions, Secret: row.SourceSecret,
				PreviousSecret: row.SourcePreviousSecret, PreviousSecretExpiresAt: row.SourcePreviousExpiresAt,
			}})
		} else {
			target.Err = t.fillFromSubscription(target, subscriptionRows{queue, driver.Subscription{
				Options: row.Options, Headers: row.Headers, Secret: row.Secret, SecretRef: row.SecretRef,
				PreviousSecret: row.PreviousSecret, PreviousSecretRef: row.PreviousSecretRef,
				PreviousSecretExpiresAt: row.PreviousSecretExpiresAt,
				ContentFilter:           row.ContentFilter, Credentials: row.Credentials,
			}})
		}
		targets[row.ID] = target
	}
	return targets, err
}

func (t *tx) fillFromSource(target *Target, r sourceRows) error {
	settings, err := decodeOptions[sourceSettings](r.Options)
	if err != nil {
		return err
	}
	target.Forwards, target.Provider, target.Custom = true, valueOf(r.Provider), settings.Custom
	target.Secrets, err = t.openSourceSecrets(r)
	return err
}

func (t *tx) fillFromSubscription(target *Target, r subscriptionRows) error {
	stored, err := decodeOptions[storedOptions](r.Options)
	if err != nil {
		return err
	}
	request := stored.withDefaults()
	target.Format, target.Signature, target.Transform = request.Format, request.Signature, request.Transform
	target.filters, target.ByOperator = filters{string(r.ContentFilter), stored.filterHistory}, stored.ByOperator
	if target.Secrets, err = t.openSecrets(r.secrets()); err != nil {
		return err
	}
	if target.Headers, err = t.store.openMap(headersOwner(target.Queue), r.Headers); err != nil {
		return err
	}
	if target.Credentials, err = t.store.openMap(credentialsOwner(target.Queue), r.Credentials); err != nil {
		return err
	}
	if len(target.Credentials) > 0 || endpoint.IsBroker(target.URL) { // A map is printed in the order of its keys.
		text := fmt.Appendf(nil, "%q %t %q %q", target.Tenant, target.ByOperator, target.URL, target.Credentials)
		target.Address = sha256.Sum256(text)
	}
	return nil
}
