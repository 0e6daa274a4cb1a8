// Package httpstatus gives each kind of error its HTTP status, for the API and the console.
package httpstatus

import (
	"context"
	"errors"
	"net/http"

	"github.com/waybillhq/waybill/pkg/storage"
)

// Of is 500 for an error of no known kind.
func Of(err error) int {
	switch {
	case errors.Is(err, storage.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, storage.ErrInvalid):
		return http.StatusUnprocessableEntity
	case errors.Is(err, storage.ErrBadSignature), errors.Is(err, storage.ErrBadToken):
		return http.StatusUnauthorized
	case errors.Is(err, storage.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, storage.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, storage.ErrConflict), errors.Is(err, storage.ErrLeaseLost):
		return http.StatusConflict
	case errors.Is(err, storage.ErrUnavailable), errors.Is(err, storage.ErrLocked),
		errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
