package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

type subscriptionsCommand struct {
	List     listSubscriptions    `cmd:"" default:"withargs" help:"List the subscriptions."`
	Show     showSubscription     `cmd:"" help:"Show a subscription."`
	Create   createSubscription   `cmd:"" help:"Subscribe to outbox events or to sources, and print the secret that signs them."`
	Update   updateSubscription   `cmd:"" help:"Change the options that are given. A limit of 0 is no limit."`
	Enable   enableSubscription   `cmd:"" help:"Take events again, and say how many were missed."`
	Recover  recoverSubscription  `cmd:"" help:"After an outage: enable it, and send all that failed, was missed or is waiting."`
	Disable  disableSubscription  `cmd:"" help:"Take no new events."`
	Rotate   rotateSubscription   `cmd:"" help:"Give a subscription a new secret, and print it."`
	Test     testSubscription     `cmd:"" help:"Send one event now. Exit 1 if the receiver does not take it."`
	Preview  previewSubscription  `cmd:"" help:"Try a filter and a transformation on recent events. Exit 1 if either fails."`
	Backfill backfillSubscription `cmd:"" help:"Give a subscription past events that it has not had."`
	Delete   deleteSubscription   `cmd:"" help:"Delete a subscription and its queue, and drop what is unsent."`
}

type subscriptionArgument struct {
	Subscription string `arg:"" help:"Its id, or its name if only one has that."`
}

// subscriptionID is what a subscriptionArgument stands for.
type subscriptionID string

// ProvideID is called by the parser for each Run that takes a subscriptionID.
func (a subscriptionArgument) ProvideID(ctx context.Context, s *session) (subscriptionID, error) {
	id, err := s.findSubscription(ctx, a.Subscription)
	return subscriptionID(id), err
}

type listSubscriptions struct {
	Tenant string `help:"Only this tenant's."`
}

func (c listSubscriptions) Run(ctx context.Context, s *session) error {
	var query wire.SubscriptionQuery
	if c.Tenant != "" {
		query.Tenant = &c.Tenant
	}
	idOf := func(sub wire.Subscription) string { return sub.ID }
	return printWithStates(ctx, s, s.api.ListSubscriptions, query, idOf, func(states queueStates, sub wire.Subscription) row {
		if sub.AllTenants {
			sub.Tenant = "(all)"
		}
		return row{
			{"ID", sub.ID}, {"NAME", short(sub.Name)}, {"TENANT", sub.Tenant}, {"TYPES", typesText(sub.EventTypes)},
			{"STATE", states.of(sub.ID, !sub.Enabled, orZero(sub.Paused))}, {"URL", short(orZero(sub.URL))},
		}
	})
}

type showSubscription struct{ subscriptionArgument }

func (showSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	return s.show(s.api.GetSubscription(ctx, string(id)))
}

type secretRefFlag struct {
	SecretRef string `placeholder:"REF" help:"Where the sender finds the secret: env:NAME or file:/path."`
}

type createSubscription struct {
	Name       string `help:"Unique within the tenant, so that the command can be repeated."`
	Tenant     string `help:"Whose events it takes. With none, it takes the events that have none."`
	AllTenants bool   `help:"Take everybody's events."`
	subscriptionFlags
	modeFlag
	secretFlags
	secretRefFlag
}

func (c createSubscription) Run(ctx context.Context, s *session) error {
	if err := s.checkSecretKey(ctx); err != nil {
		return err
	}
	credentials, err := c.readFiles()
	if err != nil {
		return err
	}
	options := wire.SubscriptionOptions{
		Name: c.Name, Tenant: c.Tenant, AllTenants: c.AllTenants, EventTypes: c.EventTypes, Headers: c.Header,
		Format: c.Format, Signature: c.Signature, Secret: c.Secret, SecretRef: c.SecretRef,
		Sources: orZero(c.Sources), Filter: orZero(c.Filter), Transform: c.transform(wire.Transform{}),
		Credentials: credentials, Description: orZero(c.Description), Metadata: c.Metadata, QueueOptions: c.QueueOptions,
	}
	options.Mode = c.QueueMode
	subscription, _, err := s.api.CreateSubscription(ctx, options)
	return s.showSecret(subscription.Secret, err)
}

type updateSubscription struct {
	subscriptionArgument
	subscriptionFlags
	Clear []string `placeholder:"WHAT" enum:"headers,credentials,metadata,transform,sources" help:"Remove its headers, credentials, metadata, transform or sources."`
}

func (c updateSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	credentials, err := c.readFiles()
	if err != nil {
		return err
	}
	change := wire.SubscriptionChange{
		Sources: c.Sources, Filter: c.Filter, Description: c.Description, Headers: c.replacing("headers", c.Header),
		Credentials: c.replacing("credentials", credentials), Metadata: c.replacing("metadata", c.Metadata),
		QueueOptions: c.QueueOptions,
	}
	if len(c.EventTypes) > 0 {
		change.EventTypes = &c.EventTypes
	}
	if c.Format != "" {
		change.Format = &c.Format
	}
	if c.Signature != (wire.Signature{}) {
		change.Signature = &c.Signature
	}
	if slices.Contains(c.Clear, "sources") && c.Sources == nil {
		change.Sources = &[]string{}
	}
	if slices.Contains(c.Clear, "transform") {
		change.Transform = new(c.transform(wire.Transform{}))
	} else if c.TransformBody != nil || len(c.TransformHeader) > 0 {
		present, err := s.api.GetSubscription(ctx, string(id))
		if err != nil {
			return err
		}
		change.Transform = new(c.transform(present.Transform))
	}
	if len(c.Header)+len(credentials) > 0 {
		if err := s.checkSecretKey(ctx); err != nil {
			return err
		}
	}
	if change == (wire.SubscriptionChange{}) {
		return errors.New("there is nothing to change; to take every type again, give --event-types '*'")
	}
	return s.show(s.api.UpdateSubscription(ctx, string(id), change))
}

// replacing returns nil if the flags neither give nor clear such values.
func (c updateSubscription) replacing(what string, given map[string]string) *map[string]string {
	if len(given) > 0 {
		return &given
	}
	if slices.Contains(c.Clear, what) {
		return &map[string]string{}
	}
	return nil
}

type enableSubscription struct{ subscriptionArgument }

func (enableSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	return s.show(s.api.UpdateSubscription(ctx, string(id), wire.SubscriptionChange{Enabled: new(true)}))
}

type disableSubscription struct{ subscriptionArgument }

func (disableSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	return s.show(s.api.UpdateSubscription(ctx, string(id), wire.SubscriptionChange{Enabled: new(false)}))
}

type rotateSubscription struct {
	subscriptionArgument
	secretFlags
	secretRefFlag
	overlapFlag
}

func (c rotateSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	if err := s.checkSecretKey(ctx); err != nil {
		return err
	}
	rotation := wire.Rotation{Secret: c.Secret, SecretRef: c.SecretRef, Overlap: c.Overlap}
	rotated, err := s.api.RotateSecret(ctx, string(id), rotation)
	return s.showSecret(rotated.Secret, err)
}

type testSubscription struct {
	subscriptionArgument
	sampleFlags
}

func (c testSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	sample, err := c.read()
	if err != nil {
		return err
	}
	attempt, err := s.api.TestSubscription(ctx, string(id), sample)
	if err != nil {
		return err
	}
	if err := s.printObject(s.lastAnswer, "number"); err != nil || attempt.Outcome == "succeeded" {
		return err
	}
	if s.local != nil && attempt.Status == 0 { // No receiver answered, so the cause may be on this side.
		return errors.New("the test event was not delivered; this command sent it, with its own sender settings and " +
			"from this machine, so give it the replicas' settings, or have one of them send it with --server")
	}
	return errors.New("the test event was not delivered")
}

type backfillSubscription struct {
	subscriptionArgument
	rangeFlags
	ResendBefore moment `placeholder:"TIME" help:"Also send those that it last had before this time."`
}

func (c backfillSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	if !c.Since.given {
		return errors.New("say how far back to go with --since")
	}
	span := wire.Backfill{Since: c.Since.time, Until: c.Until.time, ResendBefore: c.ResendBefore.time}
	return s.showQueued(s.api.Backfill(ctx, string(id), span, s.remarkProgress))
}

type deleteSubscription struct {
	subscriptionArgument
	forceFlag
}

func (c deleteSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	return c.delete(ctx, s, string(id), s.api.DeleteSubscription)
}

type recoverSubscription struct{ subscriptionArgument }

func (recoverSubscription) Run(ctx context.Context, s *session, id subscriptionID) error {
	return s.showQueued(s.api.Recover(ctx, string(id), s.remarkProgress))
}
