package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	problemType = "application/problem+json"

	// retryAfter is in seconds. It goes with every 503.
	retryAfter = "5"

	// These bound the answer to a request with a great many faults, or with very long names.
	maxDetails  = 10
	maxDetail   = 4 * units.KiB
	maxMessage  = 256
	maxLocation = 128
)

// statuses has every code. The OpenAPI document's enum is made from it.
var statuses = map[string]int{
	wire.CodeMalformed:            http.StatusBadRequest,
	wire.CodeBadToken:             http.StatusUnauthorized,
	wire.CodeBadSignature:         http.StatusUnauthorized,
	wire.CodeForbidden:            http.StatusForbidden,
	wire.CodeNotFound:             http.StatusNotFound,
	wire.CodeNoRoute:              http.StatusNotFound,
	wire.CodeMethodNotAllowed:     http.StatusMethodNotAllowed,
	wire.CodeTooSlow:              http.StatusRequestTimeout,
	wire.CodeConflict:             http.StatusConflict,
	wire.CodeLeaseLost:            http.StatusConflict,
	wire.CodeAlreadyCompleted:     http.StatusConflict,
	wire.CodeTooLarge:             http.StatusRequestEntityTooLarge,
	wire.CodeUnsupportedMediaType: http.StatusUnsupportedMediaType,
	wire.CodeUnsupportedEncoding:  http.StatusUnsupportedMediaType,
	wire.CodeInvalid:              http.StatusUnprocessableEntity,
	wire.CodeRateLimited:          http.StatusTooManyRequests,
	wire.CodeInternal:             http.StatusInternalServerError,
	wire.CodeUnavailable:          http.StatusServiceUnavailable,
	wire.CodeOverloaded:           http.StatusServiceUnavailable,
	wire.CodeLocked:               http.StatusServiceUnavailable,
	wire.CodeStarting:             http.StatusServiceUnavailable,
	wire.CodeShuttingDown:         http.StatusServiceUnavailable,
}

// problem is an error that says how it is to be answered.
type problem wire.Problem

// newProblem takes one of package wire's codes, which decides the status.
func newProblem(code, detail string) *problem {
	status := statuses[code]
	return &problem{Code: code, Status: status, Title: http.StatusText(status), Detail: check.Clean(detail, maxDetail)}
}

func invalid(detail string) *problem {
	return newProblem(wire.CodeInvalid, detail)
}

// addCause adds one fault of a request, to the detail too.
func (p *problem) addCause(location, message string) {
	cause := wire.ProblemDetail{Location: check.Clean(location, maxLocation), Message: check.Clean(message, maxMessage)}
	if p.Errors == nil {
		p.Detail = ""
	} else {
		p.Detail += "; "
	}
	p.Detail += strings.TrimPrefix(cause.Location+": "+cause.Message, ": ")
	p.Errors = append(p.Errors, cause)
}

func (p *problem) Error() string { return p.Detail }

// GetStatus implements huma.StatusError.
func (p *problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (*problem) ContentType(string) string { return problemType }

// StatusOf returns the HTTP status with which the API answers an error from the store, or 500 for an unknown kind.
func StatusOf(err error) int {
	return statuses[codeOf(err)]
}

// codeOf tries the narrower of two kinds first.
func codeOf(err error) string {
	if p, ok := errors.AsType[*problem](err); ok {
		return p.Code
	}
	switch {
	case errors.Is(err, budget.ErrExhausted):
		return wire.CodeOverloaded
	case errors.Is(err, storage.ErrTooLarge):
		return wire.CodeTooLarge
	case errors.Is(err, storage.ErrInvalid):
		return wire.CodeInvalid
	case errors.Is(err, storage.ErrBadSignature):
		return wire.CodeBadSignature
	case errors.Is(err, storage.ErrBadToken):
		return wire.CodeBadToken
	case errors.Is(err, storage.ErrForbidden):
		return wire.CodeForbidden
	case errors.Is(err, storage.ErrNotFound):
		return wire.CodeNotFound
	case errors.Is(err, storage.ErrAlreadyCompleted):
		return wire.CodeAlreadyCompleted
	case errors.Is(err, storage.ErrLeaseLost):
		return wire.CodeLeaseLost
	case errors.Is(err, storage.ErrConflict):
		return wire.CodeConflict
	case errors.Is(err, storage.ErrRateLimited):
		return wire.CodeRateLimited
	case errors.Is(err, storage.ErrLocked):
		return wire.CodeLocked
	case errors.Is(err, storage.ErrUnavailable), errors.Is(err, context.DeadlineExceeded),
		errors.Is(err, context.Canceled):
		return wire.CodeUnavailable
	}
	return wire.CodeInternal
}

// problemFor turns an error from the store into the answer of a /v1 route.
func (s *server) problemFor(ctx context.Context, operation string, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	p := newProblem(codeOf(err), err.Error())
	if p.Status >= http.StatusInternalServerError && p.Code != wire.CodeOverloaded && ctx.Err() == nil {
		s.Logger.ErrorContext(ctx, "request failed", "operation", operation, "error", err)
	}
	return p
}

func writeProblem(w http.ResponseWriter, code, detail string) {
	newProblem(code, detail).write(w)
}

func (p *problem) write(w http.ResponseWriter) {
	if p.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", retryAfter)
	}
	if p.Code == wire.CodeUnsupportedEncoding {
		w.Header().Set("Accept-Encoding", acceptedEncodings)
	}
	writeJSON(w, p.Status, problemType, p)
}

// tidyProblem rewrites the errors that huma makes by itself. It gives them a code, puts the causes of a failed
// validation into the detail, and leaves out the values, which can be the whole body with its secret.
func tidyProblem(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	p := newProblem(plainCode(model.Status), model.Detail)
	for _, e := range model.Errors[:min(len(model.Errors), maxDetails)] {
		p.addCause(e.Location, e.Message)
	}
	return p, nil
}

// plainCode returns the code of a status that huma has chosen.
func plainCode(status int) string {
	for _, code := range []string{wire.CodeMalformed, wire.CodeTooSlow, wire.CodeTooLarge, wire.CodeInvalid} {
		if statuses[code] == status {
			return code
		}
	}
	return wire.CodeInternal
}
