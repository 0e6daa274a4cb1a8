package config

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/sender"
)

// Apply creates what is declared, or gives it the declared options. It deletes nothing: an entry that is taken out by
// mistake must not drop a queue's deliveries.
func (d Declared) Apply(ctx context.Context, client *waybill.Client, log *slog.Logger) error {
	err := applyEach(d.file, "source", d.sources, func(name string, o declaredSource) (err error) {
		if o.secretRef != "" {
			if o.Secret, err = sender.ReadSecret(ctx, o.secretRef); err != nil {
				return fmt.Errorf("its secret_ref cannot be read: %w", err)
			}
		}
		_, err = client.PutSource(ctx, name, o.SourceOptions)
		return err
	})
	if err == nil {
		err = applyEach(d.file, "subscription", d.subscriptions, func(name string, o waybill.SubscriptionOptions) error {
			o.Name, o.CreatedBy = name, "configuration file"
			_, err := client.DeclareSubscription(ctx, o)
			if o.Tenant != "" && errors.Is(err, waybill.ErrConflict) { // The tenant's own key can cause that, and must not stop a start.
				log.ErrorContext(ctx, "a declared subscription was left as it is", "tenant", o.Tenant, "name", name, "error", err)
				return nil
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	return applyEach(d.file, "consumer", d.consumers, func(name string, o waybill.ConsumerOptions) error {
		_, err := client.PutConsumer(ctx, name, o)
		return err
	})
}

func applyEach[O any](file, kind string, all []declaration[O], apply func(name string, options O) error) error {
	for _, d := range all {
		if err := apply(d.name, d.options); err != nil {
			return fmt.Errorf("%s line %d: %s %.140q: %w", file, d.line, kind, d.name, err)
		}
	}
	return nil
}
