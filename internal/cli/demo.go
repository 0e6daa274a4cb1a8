package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/cli/demo"
	"github.com/waybillhq/waybill/internal/config"
	"github.com/waybillhq/waybill/internal/secret"
)

type demoCommand struct{}

const demoGreeting = `
Waybill is running on a scratch database, with sample traffic and a flaky receiver.

  Console   %[1]s/console/
  Token     %[2]s
  Portal    %[3]s
            as the customer %[4]s sees it

In another terminal:

  export WAYBILL_SERVER=%[1]s WAYBILL_TOKEN=%[2]s
  waybill status
  waybill list dead
  waybill explain ID

Ctrl-C stops it, and removes the database.

`

// Run takes no setting but the addresses and the log's, so that it can never touch a real database.
func (demoCommand) Run(ctx context.Context, call *invocation) error {
	folder, err := os.MkdirTemp("", "waybill-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	settings, _, err := config.Load(config.Inputs{Flags: map[string]string{
		"db":          "sqlite:" + filepath.Join(folder, "demo.db"),
		"listen":      call.Listen,
		"public_url":  call.API.PublicURL,
		"admin_token": rand.Text(),
		"portal.name": "Example Shop",
		"secret_key":  secret.GenerateKey(),
	}})
	if err != nil {
		return err
	}
	settings.Client.Sender.AllowNetworks = []netip.Prefix{demo.Network}
	settings.Client.Logger = call.logFrom(slog.LevelError) // The demo's requests fail on purpose.
	call.Config = settings
	return serve(ctx, call, func(ctx context.Context, client *waybill.Client, url string) error {
		link, err := client.CreatePortalLink(ctx, waybill.PortalLinkOptions{Tenant: demo.Tenant, TTL: 24 * time.Hour})
		if err != nil {
			return err
		}
		shop, err := demo.Prepare(ctx, client, url)
		if err != nil {
			return err
		}
		site := cmp.Or(call.API.PublicURL, url)
		fmt.Fprintf(call.stdout, demoGreeting, site, call.API.AdminToken, site+link.Path, demo.Tenant)
		return shop.Run(ctx)
	})
}
