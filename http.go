package waybill

import (
	"cmp"
	"context"
	"net/http"

	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/version"
	"github.com/waybillhq/waybill/internal/console"
	"github.com/waybillhq/waybill/internal/console/oidc"
	"github.com/waybillhq/waybill/internal/portal"
	"github.com/waybillhq/waybill/internal/telemetry/meter"
	"github.com/waybillhq/waybill/internal/telemetry/metrics"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/schema"
)

// APIOptions are the settings of [Client.Handler].
type APIOptions struct {
	// AdminToken opens /v1, /metrics and the console, as an admin's API key does. It is required unless all three are disabled.
	AdminToken string

	// These leave out /in/{source}, /v1, /console and /metrics. The health checks are always there.
	DisableIngest, DisableV1, DisableConsole, DisableMetrics bool

	// Ingest is for /in/{source}. POST /v1/events gets as much memory again, and /v1 as many requests.
	Ingest IngestOptions

	// ClaimBytes is the byte budget of a claim. A request can ask for less. The default is 8 MiB.
	ClaimBytes int64

	// MaxWaitingClaims bounds the claims that wait for work, each of which holds a connection. The default is 4,000.
	MaxWaitingClaims int

	// Draining is closed when the server begins to shut down. Claims that are waiting then answer at once.
	Draining <-chan struct{}

	// Stopping is closed some time before Draining, to let a load balancer move away. From then on /readyz fails and
	// each answer closes its connection, while all else works as before.
	Stopping <-chan struct{}

	// PublicURL is where a proxy offers the handler, such as https://example.com/waybill. Requests are taken with its
	// path in front or without.
	PublicURL string

	// Portal gives the customers' portal, at /portal/, your own look. The portal is served beside the console unless
	// DisablePortal is set. Without the console, it is served only if Portal is not nil.
	Portal        *PortalOptions
	DisablePortal bool

	// OIDC lets operators log in to the console through an identity provider. It needs PublicURL.
	OIDC *OIDCOptions
}

// PortalOptions are the settings of the portal. Each is optional.
type PortalOptions struct {
	// URL is where customers find it, if that is not under PublicURL. It can have a path, which /portal/ then follows.
	URL string
	// Name is the operator's. Logo is the URL of an image, or the path of a file of up to 256 KiB. Color is like #2757d6.
	Name, Logo, Color string
	// BackURL is where the link back to the operator's site leads.
	BackURL string
	// FrameOrigins may show it in a frame, like https://app.example.com or https://*.example.com.
	FrameOrigins []string
}

// OIDCOptions are the settings of a login through OpenID Connect. Register PublicURL/console/oidc/callback with the
// provider.
type OIDCOptions struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked of the provider besides openid, profile and email. Some providers need groups here.
	Scopes []string
	// GroupsClaim is the claim of the ID token that lists a user's groups. The default is groups. A dot leads into an object.
	GroupsClaim string
	// Groups has, for each scope, the groups whose members get it. Anybody who is in none of them is refused.
	Groups map[Scope][]string
}

// IngestOptions are the settings of the route that providers post to.
type IngestOptions struct {
	// MaxMemory bounds the bytes of the bodies that are being received and stored at one time, to which one body
	// may be added. A request waits for its share, and gets 503 if none comes. The default is 128 MiB.
	MaxMemory int64

	// MaxRequests bounds the requests that are waiting for the database. One more gets 503 at once. The default is 1,000.
	MaxRequests int
}

// IngestHandler returns the handler that providers post their webhooks to. It needs no token, since it checks their
// signatures. Mount it with a {source} wildcard, or under a prefix that the source's name follows:
//
//	mux.Handle("POST /hooks/{source}", client.IngestHandler(waybill.IngestOptions{}))
//
// Mounted on "/hooks/", with no method, it also takes a trailing slash and answers the GET and HEAD with which some
// senders try a URL.
func (c *Client) IngestHandler(options IngestOptions) http.Handler {
	return api.NewIngest(c.apiParts(), api.IngestOptions(options))
}

// Handler returns the handler of the whole HTTP API, the console and the portal, as waybill serve offers it.
func (c *Client) Handler(o APIOptions) (http.Handler, error) {
	public, err := publicurl.Parse(o.PublicURL)
	if err != nil {
		return nil, err
	}
	options := api.Options{
		AdminToken: o.AdminToken, Ingest: api.IngestOptions(o.Ingest), ClaimBytes: o.ClaimBytes, Draining: o.Draining,
		DisableIngest: o.DisableIngest, DisableV1: o.DisableV1, Stopping: o.Stopping, PublicURL: o.PublicURL,
		MaxWaitingClaims: o.MaxWaitingClaims,
	}
	parts := c.apiParts()
	if !o.DisableMetrics {
		parts.Metrics = c.MetricsHandler()
	}
	pages := web.Parts{Store: c.Store, Sessions: c.upkeep.Sessions(), Logger: c.log, Test: c.sender.Test, Public: public}
	brand := *cmp.Or(o.Portal, &PortalOptions{})
	options.PortalURL = brand.URL
	portalURL, err := publicurl.ParsePortal(cmp.Or(brand.URL, o.PublicURL))
	if err != nil {
		return nil, err
	}
	if !o.DisableConsole {
		parts.Console, err = console.New(console.Parts{
			Parts: pages, System: c.systemState, Authenticate: api.NewAuthenticator(c.Store, options),
			AdminToken: o.AdminToken, SecretKey: c.options.SecretKey, Portal: portalURL, OIDC: (*oidc.Options)(o.OIDC),
		})
	}
	if err == nil && !o.DisablePortal && (!o.DisableConsole || o.Portal != nil) {
		pages.Public = portalURL
		parts.Portal, err = portal.New(pages, portal.Options(brand))
	}
	if err != nil {
		return nil, err
	}
	return api.New(parts, options)
}

// MetricsHandler returns the handler of /metrics alone, for Prometheus. It asks for no token.
func (c *Client) MetricsHandler() http.Handler {
	return metrics.Handler(metrics.Parts{
		Store: c.Store, Upkeep: c.upkeep, System: c.systemState, Logger: c.log, Retention: c.options.Retention,
	})
}

func (c *Client) apiParts() api.Parts {
	counters := c.upkeep.Meter()
	return api.Parts{
		Store: c.Store, System: c.describeSystem, Test: c.sender.Test, Logger: c.log, OnAnswer: counters.Answered,
		TracerProvider: c.options.TracerProvider,
		OnRefusal: func(refusal api.Refusal) {
			if refusal.SourceExists {
				counters.Accepted(refusal.Source, 0, 0) // This gives it a label, which a made-up name must not get.
			}
			label := meter.Outbox
			if refusal.Source != "" {
				label = counters.Known(refusal.Source)
			}
			counters.Refused(label, refusal.Reason, 1)
		},
	}
}

func (c *Client) describeSystem(ctx context.Context) (wire.System, error) {
	state, err := c.systemState(ctx)
	return wire.System{
		Version: state.Version, Dialect: state.Dialect, SchemaVersion: state.SchemaVersion,
		MissingIndexes: slicex.Map(state.Indexes.Missing, func(i schema.Index) wire.Index { return wire.Index(i) }),
		Sweeps: slicex.Map(state.Sweeps, func(s system.Sweep) wire.Sweep {
			return wire.Sweep{Name: s.Name, BehindSeconds: s.Behind.Seconds(), WaitingFor: s.WaitingFor, Late: s.Late()}
		}),
		Tracking: describeTracking(state.Tracking),
	}, err
}

func (c *Client) systemState(ctx context.Context) (system.State, error) {
	sweeps, err := c.reapers.State(ctx)
	var tracking []system.TrackedTable
	if err == nil && !c.db.Vitess { // It has no triggers.
		tracking, err = c.tracked.Read(ctx)
	}
	return system.State{
		Version: version.String(), Dialect: string(c.db.Dialect), SchemaVersion: c.indexes.version,
		Indexes: *c.indexes.status.Load(), Sweeps: sweeps, Tracking: tracking,
	}, err
}
