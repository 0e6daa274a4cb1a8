package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/waybillhq/waybill/internal/units"
	"github.com/waybillhq/waybill/pkg/storage"
)

// smallBody is larger than nearly every webhook.
const smallBody = 64 * units.KiB

// bodyReader reads request bodies within a budget of memory.
//
// The start of a body is read before any of the budget is taken, so a client that announces a body and sends nothing
// holds none. Small bodies have a share of their own, so they never queue behind large ones. A request takes all that
// it needs at once: requests that each held a part could wait for one another for ever.
type bodyReader struct {
	small, large budget
}

type budget struct {
	free  *semaphore.Weighted
	total int64
}

func newBodyReader(memory int64) *bodyReader {
	newBudget := func(total int64) budget { return budget{semaphore.NewWeighted(total), total} }
	return &bodyReader{small: newBudget(max(memory/4, 1)), large: newBudget(memory - memory/4)}
}

// bodyError is a body that could not be read.
type bodyError struct {
	status int
	detail string
}

func (e *bodyError) Error() string { return e.detail }

// read returns the body, and a function that returns its memory to the budget.
func (b *bodyReader) read(ctx context.Context, w http.ResponseWriter, r *http.Request, limit int64) (body []byte, release func(), err error) {
	tooLarge := &bodyError{http.StatusRequestEntityTooLarge, "the body is over the limit of " + units.Size(limit).String()}
	if r.ContentLength > limit {
		return nil, nil, tooLarge
	}
	most := r.ContentLength
	if most < 0 {
		most = limit + 1 // One byte more tells a body at the limit from one over it.
	}

	if body, err = readUpTo(w, r, nil, min(most, smallBody)); err != nil {
		return nil, nil, err
	}
	if whole := int64(len(body)) == most || len(body) < smallBody; whole {
		release, err = b.small.take(ctx, int64(cap(body)))
	} else if release, err = b.large.take(ctx, most); err == nil {
		body, err = readUpTo(w, r, body, most)
	}
	if err == nil && int64(len(body)) > limit {
		err = tooLarge
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return body, release, nil
}

// take lets a request that is larger than the whole budget through alone. Its release is safe to call after an error.
func (b budget) take(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, b.total)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if b.free.Acquire(ctx, bytes) != nil {
		return func() {}, &bodyError{http.StatusServiceUnavailable, "too many bodies are being received at once; send this one again"}
	}
	return func() { b.free.Release(bytes) }, nil
}

// readUpTo adds to start until there are size bytes or the body ends.
func readUpTo(w http.ResponseWriter, r *http.Request, start []byte, size int64) ([]byte, error) {
	// A slow client must not keep its share for long. Not every ResponseWriter can set a deadline.
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(timeFor(size)))

	body := append(make([]byte, 0, size), start...)
	for len(body) < cap(body) {
		n, err := r.Body.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) {
			break
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, &bodyError{http.StatusRequestTimeout, fmt.Sprintf("the body did not arrive within %s", timeFor(size))}
		}
		if err != nil {
			return nil, &bodyError{http.StatusBadRequest, "the body could not be read to its end: " + err.Error()}
		}
	}
	_ = control.SetReadDeadline(time.Time{}) // Or it would end a connection that is only waiting for its answer.
	return body, nil
}

// refuseUnread answers at once, and then throws away for a while whatever is left of the body. Many clients send all
// of it before they read, and would otherwise see a broken connection instead of the answer.
func refuseUnread(w http.ResponseWriter, r *http.Request, status int, detail string) {
	control := http.NewResponseController(w)
	if r.ContentLength == 0 || status == http.StatusRequestTimeout || control.EnableFullDuplex() != nil {
		writeProblem(w, status, detail)
		return
	}
	w.Header().Set("Connection", "close")
	writeProblem(w, status, detail)
	if control.Flush() == nil && control.SetReadDeadline(time.Now().Add(patience)) == nil {
		_, _ = io.CopyN(io.Discard, r.Body, storage.PayloadCeiling)
	}
}

// timeFor is how long a body may take to arrive, and again to be stored.
func timeFor(size int64) time.Duration {
	return patience + time.Duration(size/units.MiB)*2*time.Second
}
