package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// access says who may call a route: a key with any one of the scopes, or with admin.
type access struct {
	scopes []storage.Scope
	public bool
}

var (
	forAnybody       = access{public: true}
	forAdmin         = access{}
	forEmit          = access{scopes: []storage.Scope{storage.ScopeEmit}}
	forEnqueue       = access{scopes: []storage.Scope{storage.ScopeEnqueue}}
	forWork          = access{scopes: []storage.Scope{storage.ScopeWork}}
	forRead          = access{scopes: []storage.Scope{storage.ScopeRead, storage.ScopeInspect}}
	forPayloads      = access{scopes: []storage.Scope{storage.ScopeRead}}
	forSubscriptions = access{scopes: []storage.Scope{storage.ScopeSubscriptions}}

	forReadOrEnqueue           = access{scopes: slices.Concat(forRead.scopes, forEnqueue.scopes)}
	forReadOrSubscriptions     = access{scopes: slices.Concat(forRead.scopes, forSubscriptions.scopes)}
	forPayloadsOrSubscriptions = access{scopes: slices.Concat(forPayloads.scopes, forSubscriptions.scopes)}
)

// isWork is true of the routes that workers and consumers use.
func (a access) isWork() bool {
	return slices.Contains(a.scopes, storage.ScopeWork)
}

// security returns the access as OpenAPI states it, with one alternative for each scope.
func (a access) security() []map[string][]string {
	if a.public {
		return nil
	}
	scopes := append(slices.Clone(a.scopes), storage.ScopeAdmin)
	return slicex.Map(scopes, func(scope storage.Scope) map[string][]string {
		return map[string][]string{bearerScheme: {string(scope)}}
	})
}

// NewAuthenticator returns a function that finds the key of a token, as the API does. The admin token has a key that is
// not stored, with the ID "admin".
func NewAuthenticator(store *storage.Store, options Options) func(context.Context, string) (storage.Key, error) {
	admission := newAdmission(options.Ingest)                      // It has its own, since anybody can make it look a token up.
	want := sha256.Sum256([]byte(paste.Value(options.AdminToken))) // Hashes are compared, as they do not give away a length.
	return func(ctx context.Context, token string) (storage.Key, error) {
		token = paste.Value(token)
		got := sha256.Sum256([]byte(token))
		if token != "" && subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return storage.Key{ID: "admin", Name: "admin token", Scopes: []storage.Scope{storage.ScopeAdmin}}, nil
		}
		return admit(admission, token, func() (storage.Key, error) { return store.Authenticate(ctx, token) })
	}
}

// caller is who made a request.
type caller struct {
	store *storage.Store
	party string
	// site is the scheme and host that the request was sent to.
	site string
}

type callerKey struct{}

// storeIn returns the store as the request's key may use it. A handler uses no other.
func storeIn(ctx context.Context) *storage.Store {
	return ctx.Value(callerKey{}).(caller).store
}

// partyIn returns whose share of the budgets the request uses.
func partyIn(ctx context.Context) string {
	return ctx.Value(callerKey{}).(caller).party
}

// needsToken is true of a route that is not public. It also goes by the path, so that nothing under /v1 can be left
// open, however it was added or is spelled. The pattern is empty if there is no such route.
func (s *server) needsToken(r *http.Request, pattern string) bool {
	if who, declared := s.access[pattern]; declared && !who.public {
		return true
	}
	guarded := strings.HasPrefix(r.URL.Path, "/v1/") || r.URL.Path == "/metrics"
	return guarded && (pattern != "" || !s.options.DisableV1)
}

// authorize returns the request's key, and a context for storeIn.
func (s *server) authorize(w http.ResponseWriter, r *http.Request, pattern string) (storage.Key, context.Context, error) {
	ctx := r.Context()
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		const remedy = "send the admin token or an API key in the header Authorization: Bearer TOKEN"
		return storage.Key{}, ctx, newProblem(wire.CodeBadToken, remedy)
	}
	key, err := s.authenticate(ctx, strings.TrimSpace(token))
	if err != nil && StatusOf(err) != http.StatusUnauthorized { // The caller may be anybody, so only the log says why.
		if codeOf(err) != wire.CodeOverloaded { // Those come by the thousand, and the metrics count them.
			s.Logger.ErrorContext(ctx, "cannot check an API key", "error", err)
		}
		return key, ctx, newProblem(wire.CodeUnavailable, "the key cannot be checked at the moment")
	}
	if err != nil || pattern == "" {
		return key, ctx, err
	}
	store, err := s.Store.As(key, s.access[pattern].scopes...)
	if err != nil {
		return key, ctx, err
	}
	if pattern == metricsRoute && store.IsConfined() {
		const cause = "the metrics are about every tenant and queue, so a key that is limited to some has none"
		return key, ctx, newProblem(wire.CodeNotFound, cause)
	}
	if wait, err := store.Throttle(ctx); err != nil {
		SetRetryAfter(w, wait)
		return key, ctx, err
	}
	return key, context.WithValue(withOrigin(r), callerKey{}, caller{store, budget.Party(key.Tenant, key.ID), siteOf(r)}), nil
}

// SetRetryAfter sets that header, in whole seconds.
func SetRetryAfter(w http.ResponseWriter, wait time.Duration) {
	w.Header().Set("Retry-After", strconv.Itoa(int(wait.Seconds())+1))
}

// withOrigin keeps the origin of a command that calls the handler in its own process.
func withOrigin(r *http.Request) context.Context {
	switch ctx := r.Context(); {
	case origin.From(ctx).User != "":
		return ctx
	case r.UserAgent() == origin.CLIAgent:
		return origin.WithPeer(ctx, origin.CLI, r.RemoteAddr)
	default:
		return origin.WithPeer(ctx, origin.API, r.RemoteAddr)
	}
}

// siteOf believes the request, since the result goes only to whoever has sent that.
func siteOf(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
