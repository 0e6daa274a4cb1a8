// Package api serves Waybill over HTTP: the route that providers post to, the /v1 routes and the health checks. Most
// programs get its handler from waybill.Client.Handler. Package wire has the requests and answers, package client makes
// the calls, and openapi.json describes them.
//
// The handlers translate between HTTP and the store. Their only rules are those on sizes, on time and on which scope
// opens which route. Every error is an RFC 9457 problem document. None repeats a request's body, which may hold a
// secret, and one that needs no token says nothing about the database.
package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Options are the settings of [New].
type Options struct {
	// AdminToken opens every route, as an admin's API key does. It is required unless only webhooks and the portal are served.
	AdminToken string

	// These leave out /in/{source} and /v1. The health checks are always there.
	DisableIngest, DisableV1 bool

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
	// PortalURL is the same for the portal, and is what its links begin with. The default is PublicURL or, without that,
	// the address to which the request for a link was sent.
	PortalURL string
}

// Parts are what the routes lead to. Store is required, and /v1 also requires System and Test.
type Parts struct {
	Store *storage.Store

	// System describes this replica for GET /v1/status.
	System func(context.Context) (wire.System, error)

	// Test sends a test event to a subscription. It gets the store as the request's key may use it.
	Test func(ctx context.Context, as *storage.Store, id string, event storage.TestEvent) (storage.Attempt, error)

	// Metrics serves /metrics, Console /console/ and Portal /portal/. One that is nil is left out.
	Metrics, Console, Portal http.Handler

	// Logger is slog.Default() if it is nil.
	Logger *slog.Logger

	// TracerProvider, if it is set, gets a span for each delivery or event that is claimed.
	TracerProvider trace.TracerProvider

	// OnAnswer, if it is set, is called after each request with the pattern of its route, or "(none)".
	OnAnswer func(route string, status int, took time.Duration)

	// OnRefusal, if it is set, is called for each webhook or emit that is refused.
	OnRefusal func(Refusal)
}

// Refusal describes a webhook or an emit that was not accepted.
type Refusal struct {
	// Source is the name that a webhook was posted to, and is empty for an emit. Unless SourceExists is true, anybody
	// may have made it up.
	Source       string
	SourceExists bool

	// Reason is unauthorized, not_found, too_large, rate_limited, unavailable or invalid.
	Reason string
}

func (p Parts) withDefaults() Parts {
	p.Logger = cmp.Or(p.Logger, slog.Default())
	if p.OnAnswer == nil {
		p.OnAnswer = func(string, int, time.Duration) {}
	}
	if p.OnRefusal == nil {
		p.OnRefusal = func(Refusal) {}
	}
	return p
}

type server struct {
	Parts
	options      Options
	tracer       tracing.Tracer
	authenticate func(ctx context.Context, token string) (storage.Key, error)

	mux      *http.ServeMux
	api      huma.API
	document *huma.OpenAPI

	// These are by pattern. Each route has declared its access.
	access     map[string]access
	operations map[string]*huma.Operation

	// Each kind of client has memory and places of its own, apart from ingest's too, so that none can crowd another
	// out. If emits or claims could crowd out completions, an overload would repeat work.
	emitBodies, workBodies, manageBodies                    *bodyReader
	admission, workAdmission, claimAdmission, waitAdmission *admission

	answers *budget.Answers
}

const defaultMaxWaitingClaims = 4000

// New returns the handler of every route. With /v1, it serves its OpenAPI document at /openapi.json.
func New(parts Parts, options Options) (http.Handler, error) {
	ingestOnly := options.DisableV1 && parts.Console == nil && parts.Metrics == nil
	switch {
	case options.AdminToken == "" && !ingestOnly:
		return nil, errors.New("the API needs an admin token")
	case parts.Store == nil:
		return nil, errors.New("the API needs Parts.Store")
	case !options.DisableV1 && (parts.System == nil || parts.Test == nil):
		return nil, errors.New("/v1 needs Parts.System and Parts.Test")
	}
	public, err := publicurl.Parse(options.PublicURL)
	if err != nil {
		return nil, err
	}
	portal, err := publicurl.ParsePortal(cmp.Or(options.PortalURL, options.PublicURL))
	if err != nil {
		return nil, err
	}
	options.PublicURL, options.PortalURL = public.String(), portal.String()
	options.ClaimBytes = cmp.Or(options.ClaimBytes, storage.DefaultClaimBytes)
	s := &server{
		Parts: parts.withDefaults(), options: options, authenticate: NewAuthenticator(parts.Store, options),
		mux: http.NewServeMux(), document: newDocument(), tracer: tracing.New(parts.TracerProvider),
		access: map[string]access{}, operations: map[string]*huma.Operation{},

		emitBodies:   newBodyReader(options.Ingest),
		workBodies:   newBodyReader(IngestOptions{MaxMemory: workMemory}),
		manageBodies: newBodyReader(IngestOptions{MaxMemory: manageMemory}),
		answers:      budget.NewAnswers(),

		admission:      newAdmission(options.Ingest),
		workAdmission:  newAdmission(options.Ingest),
		claimAdmission: newAdmission(options.Ingest),
		waitAdmission:  admissionOf(cmp.Or(max(options.MaxWaitingClaims, 0), defaultMaxWaitingClaims), "claims are waiting"),
	}
	s.document.OnAddOperation = append(s.document.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		s.operations[op.Method+" "+op.Path] = op
	})
	s.addHealthRoutes()
	s.addIngestRoute()
	if parts.Console != nil { // It checks its own logins.
		s.mux.Handle("/console/", s.boundPages(parts.Console))
		s.mux.Handle("GET /{$}", http.RedirectHandler("/console/", http.StatusSeeOther))
	}
	if parts.Portal != nil {
		s.mux.Handle(portalPath, s.boundPages(parts.Portal))
	}
	if !options.DisableV1 {
		s.addV1()
	}
	return mount(s.closingOnceStopped(s), public, portal), nil
}

const portalPath = "/portal/"

// mount gives the portal its own prefix, if that is not the one of all the rest.
func mount(handler http.Handler, public, portal publicurl.URL) http.Handler {
	rest, portalOnly := public.Mount(handler), portal.Mount(handler)
	if portal.Prefix == public.Prefix {
		return rest
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path + "/"; strings.HasPrefix(path, portalPath) || strings.HasPrefix(path, portal.Prefix+portalPath) {
			portalOnly.ServeHTTP(w, r)
		} else {
			rest.ServeHTTP(w, r)
		}
	})
}

func (s *server) addV1() {
	if s.options.PublicURL != "" {
		s.document.Servers = []*huma.Server{{URL: s.options.PublicURL}}
	}
	s.api = humago.New(s.mux, humaConfig(s.document))
	s.addSourceRoutes()
	s.addSubscriptionRoutes()
	s.addQueueRoutes()
	s.addClaimRoutes()
	s.addJobRoutes()
	s.addDeliveryRoutes()
	s.addEmitRoute()
	s.addEventRoutes()
	s.addConsumerRoutes()
	s.addScheduleRoutes()
	s.addCatalogueRoutes()
	s.addKeyRoutes()
	s.addTenantRoutes()
	s.addErasureRoutes()
	s.addAuditRoute()
	s.addStatusRoutes()
	refineQueueOptions(s.document.Components.Schemas)
	s.describeErrors()
	s.enumerate()
}
