package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

type sourcesCommand struct {
	List   listSources  `cmd:"" default:"1" help:"List the sources."`
	Show   showSource   `cmd:"" help:"Show a source."`
	Put    putSource    `cmd:"" aliases:"create" help:"Create a source, or replace all its options. A secret that is left out is kept."`
	Rotate rotateSource `cmd:"" help:"Give a source a new secret, and accept the old one too for a while."`
	Delete deleteSource `cmd:"" help:"Delete a source and its queue, and drop the unfinished deliveries."`
}

type listSources struct{}

func (listSources) Run(ctx context.Context, s *session) error {
	nameOf := func(source wire.Source) string { return source.Name }
	return printWithStates(ctx, s, s.api.ListSources, wire.Paging{}, nameOf, func(states queueStates, source wire.Source) row {
		return row{
			{"NAME", source.Name}, {"PROVIDER", source.Provider}, {"PATH", cmp.Or(source.WebhookURL, source.Path)},
			{"MODE", source.Mode}, {"STATE", states.of(source.Name, false, orZero(source.Paused))},
			{"FORWARDS TO", short(orZero(source.URL))},
		}
	})
}

type showSource struct{ nameArgument }

func (c showSource) Run(ctx context.Context, s *session) error {
	return s.show(s.api.GetSource(ctx, c.Name))
}

type putSource struct {
	nameArgument
	Provider string `help:"${providers}. Without one, it is a queue for jobs from Go."`
	secretFlags
	SecretOverlap  wire.Duration `placeholder:"DURATION" help:"How long the secret before is accepted too."`
	Tolerance      wire.Duration `placeholder:"DURATION" help:"How far a signed time may be from now. A few providers allow more. The default is 5m."`
	Delay          wire.Duration `placeholder:"DURATION" help:"How long each webhook is held back."`
	SubjectPaths   []string      `placeholder:"PATH" help:"Places in the body that make the subject, like repository.id."`
	TypeSuffixPath string        `placeholder:"PATH" help:"A place in the body whose value is appended to the type."`

	QueryParameters []string `placeholder:"NAME" help:"Parameters in a webhook's URL that are kept and forwarded."`
	SignedURL       string   `placeholder:"URL" help:"The source's address as a provider that signs the URL has it."`
	VerifyToken     string   `placeholder:"TOKEN" help:"What Meta sends when it checks the URL."`
	FanOutOnly      bool     `help:"Give its webhooks only to the subscriptions that name it, and keep no work in its own queue."`
	Spread          bool     `help:"On a sharded keyspace, divide its events among the partitions. It stays set."`
	modeFlag
	wire.QueueOptions
	Custom wire.CustomProvider `embed:"" prefix:"custom-" group:"For the providers hmac, token and none"`
}

func (c putSource) Run(ctx context.Context, s *session) error {
	if err := s.checkSecretKey(ctx); err != nil {
		return err
	}
	options := wire.SourceOptions{
		Provider: c.Provider, Secret: c.Secret, SecretOverlap: c.SecretOverlap, Tolerance: c.Tolerance,
		Custom: c.Custom, Delay: c.Delay, SubjectPaths: c.SubjectPaths, TypeSuffixPath: c.TypeSuffixPath,
		QueryParameters: c.QueryParameters, SignedURL: c.SignedURL, VerifyToken: c.VerifyToken, FanOutOnly: c.FanOutOnly,
		Spread: c.Spread, QueueOptions: c.QueueOptions,
	}
	options.Mode = c.QueueMode
	return s.show(s.api.PutSource(ctx, c.Name, options))
}

type rotateSource struct {
	nameArgument
	secretFlags
	overlapFlag
}

func (c rotateSource) Run(ctx context.Context, s *session) error {
	if c.Secret == "" {
		return errors.New("give the new secret with --secret-file or --secret; " +
			"the provider must have it too, so it is not generated")
	}
	if err := s.checkSecretKey(ctx); err != nil {
		return err
	}
	return s.show(s.api.RotateSourceSecret(ctx, c.Name, wire.SourceRotation{Secret: c.Secret, Overlap: c.Overlap}))
}

type deleteSource struct {
	nameArgument
	forceFlag
}

func (c deleteSource) Run(ctx context.Context, s *session) error {
	return c.delete(ctx, s, c.Name, s.api.DeleteSource)
}
