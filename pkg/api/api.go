// Package api is Waybill over HTTP: the ingest route that providers post to, the /v1 routes, and the health checks.
// It translates between HTTP and the store, and holds no rule of its own but those on sizes and time.
//
// Every error is an RFC 9457 problem document. None repeats a request's body, which may hold a secret, and one that
// needs no token says nothing about the database.
package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Options are the settings of the whole API.
type Options struct {
	// AdminToken is the bearer token for /v1 and /metrics. It is required.
	AdminToken string

	// Ingest is for /in/{source}. POST /v1/events gets as much memory again.
	Ingest IngestOptions

	// ClaimBytes is the byte budget of a claim. A request can ask for less. The default is [storage.DefaultClaimBytes].
	ClaimBytes int64

	// Draining is closed when the server begins to shut down. Claims that are waiting then answer at once.
	Draining <-chan struct{}
}

// maxRequest fits a full batch of failures with their error texts.
const maxRequest = 8 * units.MiB

type server struct {
	store   *storage.Store
	test    Tester
	options Options
	log     *slog.Logger
	api     huma.API

	// emitBodies is apart from ingest's, so that neither kind of client can crowd the other out.
	emitBodies *bodyReader
}

// Tester sends a test event to a subscription, as waybill.Client.TestSubscription does.
type Tester func(ctx context.Context, subscription string, event storage.TestEvent) (storage.Attempt, error)

// Parts are what the routes lead to. waybill.Client.Handler fills them in.
type Parts struct {
	Store   *storage.Store
	Test    Tester
	Metrics http.Handler
	Logger  *slog.Logger
}

// New returns the handler of every route. Its OpenAPI document is at /openapi.json.
func New(parts Parts, options Options) (http.Handler, error) {
	if options.AdminToken == "" {
		return nil, errors.New("the API needs an admin token")
	}
	options.ClaimBytes = cmp.Or(options.ClaimBytes, storage.DefaultClaimBytes)
	mux := http.NewServeMux()
	s := &server{
		store: parts.Store, test: parts.Test, options: options, log: parts.Logger,
		api: humago.New(mux, humaConfig()), emitBodies: newBodyReader(options.Ingest.memory()),
	}
	s.addSourceRoutes()
	s.addSubscriptionRoutes()
	s.addQueueRoutes()
	s.addRecoveryRoutes()
	s.addClaimRoutes()
	s.addLeaseRoutes()
	s.addDeliveryRoutes()
	s.addEventRoutes()
	s.addHistoryRoutes()
	s.addConsumerRoutes()
	s.addConsumeRoutes()

	mux.HandleFunc(emitRoute, s.emit)
	mux.Handle("POST /in/{source}", NewIngest(s.store, options.Ingest, s.log))
	mux.Handle("GET /metrics", parts.Metrics)
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", s.ready)
	describePlainRoutes(s.api.OpenAPI())
	return s.guard(withProblems(mux)), nil
}

// guard asks for the token before routing, so that a route added under /v1 cannot be left open.
func (s *server) guard(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(s.options.AdminToken)) // Hashes are compared, as they do not give away a length.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/") && r.URL.Path != "/metrics" {
			next.ServeHTTP(w, r)
			return
		}
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, http.StatusUnauthorized, "send the admin token in the header Authorization: Bearer TOKEN")
			return
		}
		if r.Method+" "+r.URL.Path != emitRoute { // Other bodies are always JSON, whatever curl -d calls them.
			r = r.Clone(r.Context())
			r.Header.Set("Content-Type", jsonType)
		}
		next.ServeHTTP(w, r)
	})
}

// answer is a response with a JSON body.
type answer[T any] struct {
	Body T
}

// route adds an operation under /v1 that answers with JSON. pattern is a method and a path.
func route[In, Out any](s *server, pattern, id, summary string, handle func(context.Context, *In) (Out, error)) {
	register(s, operation(pattern, id, summary), func(ctx context.Context, in *In) (*answer[Out], error) {
		body, err := handle(ctx, in)
		return &answer[Out]{body}, err
	})
}

// action adds an operation under /v1 that answers 204.
func action[In any](s *server, pattern, id, summary string, handle func(context.Context, *In) error) {
	register(s, operation(pattern, id, summary), func(ctx context.Context, in *In) (*struct{}, error) {
		return &struct{}{}, handle(ctx, in)
	})
}

func register[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err == nil {
			return out, nil
		}
		problem := s.problemFor(ctx, op.OperationID, err)
		if problem.Status == http.StatusServiceUnavailable {
			return nil, huma.ErrorWithHeaders(problem, http.Header{"Retry-After": {retryAfter}})
		}
		return nil, problem
	})
}

func operation(pattern, id, summary string) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	tag, _, _ := strings.Cut(strings.TrimPrefix(path, "/v1/"), "/")
	return huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary, Tags: []string{tag},
		Security:     []map[string][]string{{bearerScheme: {}}},
		MaxBodyBytes: maxRequest,
	}
}
