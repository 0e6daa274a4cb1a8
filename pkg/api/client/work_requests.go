package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// What the requests of a worker and a consumer have in common.

const (
	// claimWait is brief, so that shutdown can wait for a claim to be answered.
	claimWait = 2 * time.Second

	// claimLimit leaves time for a large payload to arrive.
	claimLimit = time.Minute

	// silenceLimit is how long any other request may take, and how much longer than its wait a claim may delay shutdown.
	silenceLimit = 10 * time.Second

	// maxError is as much of a failure's text as the server keeps.
	maxError = 4 * units.KiB

	// maxProgressMessage is the longest that the server accepts.
	maxProgressMessage = units.KiB
)

// claimToTheEnd does not abandon a claim when ctx ends. It may have leased something, which would then be stuck until its
// lease had expired, and lose an attempt.
func claimToTheEnd[Answer any](
	ctx context.Context, claim func(context.Context, string, wire.ClaimOptions) (Answer, error), name string, room workloop.Room,
) (Answer, error) {
	detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		pause.For(detached, claimWait+silenceLimit)
		cancel()
	})()
	return claim(detached, name, wire.ClaimOptions{
		Max: &room.Tasks, MaxBytes: room.Bytes, Lease: new(wire.Duration(room.Lease)), Wait: wire.Duration(claimWait),
		Format: wire.FormatBase64,
	})
}

// withJSON sets the Payload of an event that was claimed in base64: the body if that is JSON, or else a form's payload field.
func withJSON(event wire.Event) wire.Event {
	text := event.PayloadBase64
	if strings.HasPrefix(strings.ToLower(event.ContentType), "application/x-www-form-urlencoded") && !json.Valid(text) {
		form, _ := url.ParseQuery(string(text)) // It gives the fields that it can read.
		text = []byte(form.Get("payload"))
	}
	if json.Valid(text) {
		event.Payload = text
	}
	return event
}

func failureOf(token string, f workloop.Failure) wire.Failure {
	return wire.Failure{
		Token: token, Error: check.Clean(f.Error, maxError), RetryIn: (*wire.Duration)(f.RetryIn), Permanent: f.Permanent,
	}
}

// withKind gives a request's error the kind on which the loop acts.
func withKind(err error) error {
	switch code := codeOf(err); {
	case code == wire.CodeAlreadyCompleted:
		return check.Errorf(check.ErrAlreadyCompleted, "%w", err)
	case code == wire.CodeLeaseLost, code == wire.CodeNotFound:
		return check.Errorf(check.ErrLeaseLost, "%w", err)
	case code == wire.CodeLocked:
		return check.Errorf(check.ErrLocked, "%w", err)
	case isTransient(err):
		return check.Errorf(check.ErrUnavailable, "%w", err)
	}
	return err
}

func codeOf(err error) string {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Code
	}
	return ""
}

// isTransient reports whether the same request may succeed later. An answer with no code is a proxy's, which has lost
// Waybill.
func isTransient(err error) bool {
	problem, answered := errors.AsType[*wire.Problem](err)
	if !answered {
		return err != nil && !errors.Is(err, check.ErrInvalid)
	}
	switch problem.Status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return true
	}
	return problem.Code == ""
}

// isFatal is true of a mistake of the caller's, such as a wrong token or name.
func isFatal(err error) bool {
	return !isTransient(err) && codeOf(err) != wire.CodeInternal
}
