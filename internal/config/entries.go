package config

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/sender"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// entry is one item of a list in the file: the body of an API request, with a name.
type entry interface {
	identity() identity

	// validate applies the store's rules, and checkSecret the file's own rules for where a secret comes from.
	validate() error
	checkSecret() error

	apply(ctx context.Context, client *waybill.Client, log *slog.Logger) error
}

// identity must be unique in the file. Sources and consumers share their names, and subscriptions go by tenant.
type identity struct{ scope, name string }

func newEntry(kind string) entry {
	return map[string]entry{
		"event_type": &eventType{}, "source": &source{}, "subscription": &subscription{}, "consumer": &consumer{},
		"schedule": &schedule{},
	}[kind]
}

type source struct {
	Name string `json:"name"`
	wire.SourceOptions
	SecretRef string `json:"secret_ref"`
}

func (s source) identity() identity { return identity{name: s.Name} }
func (s source) validate() error    { return api.ToSourceOptions(s.SourceOptions).Validate() }

func (s source) checkSecret() error {
	if s.Secret != "" && s.SecretRef != "" {
		return errors.New("give a secret or a secret_ref, not both")
	}
	return nil
}

func (s source) apply(ctx context.Context, client *waybill.Client, _ *slog.Logger) (err error) {
	if s.SecretRef != "" {
		if s.Secret, err = sender.ReadSecret(ctx, s.SecretRef); err != nil {
			return fmt.Errorf("its secret_ref cannot be read: %w", err)
		}
	}
	_, err = client.PutSource(ctx, s.Name, api.ToSourceOptions(s.SourceOptions))
	return err
}

type subscription struct {
	wire.SubscriptionOptions

	// CredentialRefs say where more credentials are read from, at each start.
	CredentialRefs map[string]string `json:"credential_refs"`
}

func (s subscription) identity() identity { return identity{scope: "tenant " + s.Tenant, name: s.Name} }

func (s subscription) validate() error {
	if len(s.CredentialRefs) > 0 { // The address can be checked only once they have been read.
		s.URL, s.Credentials = nil, nil
	}
	return api.ToSubscriptionOptions(s.SubscriptionOptions).Validate()
}

func (s subscription) checkSecret() error {
	if s.URL != nil && !endpoint.IsBroker(*s.URL) && s.Secret == "" && s.SecretRef == "" {
		return errors.New("one with a url needs a secret or a secret_ref, since nobody would see a generated one; " +
			"make one with: echo whsec_$(openssl rand -base64 32)")
	}
	return nil
}

func (s subscription) apply(ctx context.Context, client *waybill.Client, log *slog.Logger) error {
	s.CreatedBy = "configuration file"
	given := s.Credentials
	s.Credentials = map[string]string{}
	maps.Copy(s.Credentials, given)
	for name, ref := range s.CredentialRefs {
		if _, isGiven := given[name]; isGiven {
			return fmt.Errorf("%.40q is in both credentials and credential_refs", name)
		}
		value, err := sender.ReadSecret(ctx, ref)
		if err != nil {
			return fmt.Errorf("its credential %.40q cannot be read: %w", name, err)
		}
		s.Credentials[name] = value
	}
	declared, err := client.DeclareSubscription(ctx, api.ToSubscriptionOptions(s.SubscriptionOptions))
	for _, warning := range declared.Warnings {
		log.WarnContext(ctx, "a declared subscription names a type that may be wrong", "name", s.Name, "warning", warning)
	}
	// A tenant's own key can cause a conflict, and a tenant must not be able to stop a start.
	if s.Tenant != "" && errors.Is(err, waybill.ErrConflict) {
		log.ErrorContext(ctx, "a declared subscription was left as it is",
			"tenant", s.Tenant, "name", s.Name, "error", err)
		return nil
	}
	return err
}

type consumer struct {
	Name string `json:"name"`
	wire.ConsumerOptions
}

func (c consumer) identity() identity { return identity{name: c.Name} }
func (c consumer) validate() error    { return api.ToConsumerOptions(c.ConsumerOptions).Validate() }
func (consumer) checkSecret() error   { return nil }

func (c consumer) apply(ctx context.Context, client *waybill.Client, _ *slog.Logger) error {
	_, err := client.PutConsumer(ctx, c.Name, api.ToConsumerOptions(c.ConsumerOptions))
	return err
}

type schedule struct {
	Name string `json:"name"`
	wire.ScheduleOptions
}

func (s schedule) identity() identity { return identity{scope: "schedule", name: s.Name} }
func (schedule) checkSecret() error   { return nil }

func (s schedule) validate() error {
	if s.Payload != nil && !json.Valid(s.Payload) { // The store would take it as bytes.
		return errors.New("the payload begins like JSON, and is not")
	}
	return api.ToScheduleOptions(s.ScheduleOptions).Validate()
}

func (s schedule) apply(ctx context.Context, client *waybill.Client, _ *slog.Logger) error {
	_, err := client.PutSchedule(ctx, s.Name, api.ToScheduleOptions(s.ScheduleOptions))
	return err
}

type eventType struct {
	Name string `json:"name"`
	wire.EventTypeOptions
}

func (e eventType) identity() identity { return identity{scope: "event type", name: e.Name} }
func (eventType) checkSecret() error   { return nil }

func (e eventType) validate() error {
	return waybill.EventTypeOptions(e.EventTypeOptions).Validate(cmp.Or(e.Name, "unnamed")) // The name may come last.
}

func (e eventType) apply(ctx context.Context, client *waybill.Client, _ *slog.Logger) error {
	_, err := client.PutEventType(ctx, e.Name, waybill.EventTypeOptions(e.EventTypeOptions))
	return err
}
