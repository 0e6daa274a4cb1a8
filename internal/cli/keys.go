package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

type keysCommand struct {
	List   listKeys  `cmd:"" default:"withargs" help:"List the API keys."`
	Create createKey `cmd:"" help:"Make an API key, and print its token this once."`
	Revoke revokeKey `cmd:"" help:"Revoke an API key."`
}

type listKeys struct {
	Tenant string `help:"Only this tenant's."`
}

func (c listKeys) Run(ctx context.Context, s *session) error {
	return printList(ctx, s, s.api.ListKeys, wire.KeyQuery{Tenant: c.Tenant}, 0, func(key wire.Key) row {
		return row{
			{"ID", key.ID}, {"NAME", short(key.Name)}, {"STARTS WITH", key.Hint},
			{"SCOPES", strings.Join(key.Scopes, ", ")}, {"TENANT", short(key.Tenant)},
			{"USED", timeText(key.UsedAt)}, {"REVOKED", timeText(key.RevokedAt)},
			{"EXPIRES", timeText(key.ExpiresAt)}, {"QUEUES", short(strings.Join(key.Queues, ", "))},
		}
	})
}

type createKey struct {
	Name    string    `arg:"" help:"A note of what it is for."`
	Scopes  []string  `required:"" placeholder:"SCOPE" help:"Any of admin, emit, enqueue, work, read, inspect and subscriptions."`
	Tenant  *string   `help:"The only tenant that it reaches."`
	Queues  *[]string `placeholder:"QUEUE" help:"The only sources, consumers and subscription ids that it reaches."`
	Expires *string   `placeholder:"TIME" help:"When it stops working: a time, or how long from now, like 90d."`
}

func (c createKey) Run(ctx context.Context, s *session) error {
	if c.Tenant != nil && *c.Tenant == "" {
		return errors.New("--tenant is empty; leave it out to make a key that reaches every tenant")
	}
	options := wire.KeyOptions{Name: c.Name, Scopes: c.Scopes, Tenant: c.Tenant, Queues: c.Queues}
	if c.Expires != nil {
		var err error
		if options.ExpiresAt, err = units.ParseDeadline(*c.Expires, time.Now()); err != nil {
			return fmt.Errorf("--expires: %w", err)
		}
	}
	key, err := s.api.CreateKey(ctx, options)
	return s.showSecret(key.Token, err)
}

type revokeKey struct {
	ID string `arg:"" help:"From waybill keys list."`
}

func (c revokeKey) Run(ctx context.Context, s *session) error {
	return s.confirm(s.api.RevokeKey(ctx, c.ID), c.ID+" is revoked.")
}
