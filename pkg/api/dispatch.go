package api

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// ServeHTTP is what every request goes through: it is authorised, routed, counted and logged.
func (s *server) ServeHTTP(plain http.ResponseWriter, r *http.Request) {
	began, w := time.Now(), &statusWriter{ResponseWriter: plain}
	r, pattern := s.findRoute(withoutSpareSlashes(r))
	key := s.dispatch(w, r, pattern)

	status, took := cmp.Or(w.status, http.StatusOK), time.Since(began)
	// The router's own redirect has a path for its pattern, and paths must not become labels of a metric.
	if status == http.StatusTemporaryRedirect || pattern == "" {
		pattern = "(none)"
	}
	s.OnAnswer(pattern, status, took)
	if isSubmission(pattern) && status >= http.StatusBadRequest {
		s.OnRefusal(Refusal{Reason: reasonOf(status)})
	}
	level := slog.LevelDebug
	if key.ID != "" && s.isOperatorAction(r, pattern) {
		level = slog.LevelInfo
	}
	if s.Logger.Enabled(r.Context(), level) {
		path := r.URL.Path[:min(len(r.URL.Path), 256)]
		if strings.HasPrefix(path, portalPath) { // The rest can hold a session's token.
			path = portalPath
		}
		s.Logger.Log(r.Context(), level, "request",
			"method", r.Method, "path", path,
			"status", status, "key", key.ID, "took", took)
	}
}

// findRoute returns the pattern of a request's route, or "". It drops a slash at the end of a path that has none.
func (s *server) findRoute(r *http.Request) (*http.Request, string) {
	_, pattern := s.mux.Handler(r)
	if pattern != "" || r.URL.Path == "/" || !strings.HasSuffix(r.URL.EscapedPath(), "/") {
		return r, pattern
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(r.URL.RawPath, "/")
	_, pattern = s.mux.Handler(r)
	return r, pattern
}

// dispatch returns the key that made the request, if it had one.
func (s *server) dispatch(w http.ResponseWriter, r *http.Request, pattern string) storage.Key {
	if !s.needsToken(r, pattern) {
		s.serveRoute(w, r, pattern)
		return storage.Key{}
	}
	key, ctx, err := s.authorize(w, r, pattern)
	if err != nil {
		problem := s.problemFor(ctx, pattern, err)
		if problem.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		writeProblem(w, problem.Code, problem.Detail)
		return key
	}
	if op := s.operations[pattern]; op != nil {
		s.serveOperation(w, r.WithContext(ctx), pattern, op)
	} else {
		s.serveRoute(w, r, pattern)
	}
	return key
}

// serveOperation checks and bounds what a caller has sent, before anything parses it.
func (s *server) serveOperation(w http.ResponseWriter, r *http.Request, pattern string, op *huma.Operation) {
	if pattern != metricsRoute { // A scraper may add parameters of its own.
		if problem := checkQuery(r.URL.RawQuery, op.Parameters); problem != nil {
			problem.write(w)
			return
		}
	}
	if isSubmission(pattern) { // It reads its own body, and its answer is small.
		s.mux.ServeHTTP(w, r.WithContext(traceOf(r).Into(r.Context())))
		return
	}
	if r.ContentLength != 0 {
		bodies := s.manageBodies
		if s.access[pattern].isWork() {
			bodies = s.workBodies
		}
		checked, received, err := readJSON(w, r, bodies, bodyLimitOf(op.OperationID))
		if err != nil {
			received.release()
			refuseUnread(w, r, codeOf(err), err.Error())
			return
		}
		defer received.release()
		r = checked
	}
	s.withinBudget(w, r, func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if err := budget.AccountIn(ctx).ActFor(ctx, partyIn(ctx), workOf(op)); err != nil {
			writeProblem(w, codeOf(err), err.Error())
			return
		}
		s.mux.ServeHTTP(w, r)
	})
}

func (s *server) serveRoute(w http.ResponseWriter, r *http.Request, pattern string) {
	if pattern == "" {
		w = unrouted{w}
	}
	s.mux.ServeHTTP(w, r)
}

// isOperatorAction is true of a change that is not part of the traffic. The log shows which key made each of those.
func (s *server) isOperatorAction(r *http.Request, pattern string) bool {
	return !isRead(r) && !isSubmission(pattern) && !s.access[pattern].isWork()
}

func traceOf(r *http.Request) tracing.Carrier {
	return tracing.FromHeaders(r.Header.Values(tracing.Parent), r.Header.Values(tracing.State))
}

// reasonOf returns the Reason of a [Refusal].
func reasonOf(status int) string {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "unauthorized"
	case http.StatusNotFound:
		return "not_found"
	case http.StatusRequestEntityTooLarge:
		return "too_large"
	case http.StatusTooManyRequests:
		return "rate_limited"
	}
	if status >= http.StatusInternalServerError {
		return "unavailable"
	}
	return "invalid"
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	if w.status == 0 { // huma writes a second status when a client has gone in the middle of its answer.
		w.status = status
		w.ResponseWriter.WriteHeader(status)
	}
}

// Unwrap lets a handler flush, and set deadlines.
func (w *statusWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}

// unrouted replaces the router's own plain-text 404 and 405.
type unrouted struct {
	http.ResponseWriter
}

func (u unrouted) WriteHeader(status int) {
	code, detail := wire.CodeNoRoute, "there is no such route on this port of this replica; /openapi.json lists them"
	if status == http.StatusMethodNotAllowed {
		code, detail = wire.CodeMethodNotAllowed, "this route takes "+u.Header().Get("Allow")
	}
	writeProblem(u.ResponseWriter, code, detail)
}

func (unrouted) Write(text []byte) (int, error) {
	return len(text), nil
}
