package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

const (
	// A client has chunkTime to take each chunk of an answer.
	chunkSize = 64 * units.KiB
	chunkTime = 30 * time.Second

	// copiesOfAnswer allows for the rows that an answer was made from, and for its buffer's room to grow.
	copiesOfAnswer = 3

	maxForm = 128 * units.KiB
	// maxTypeForm is for an event type, with its schema and example.
	maxTypeForm = units.MiB
)

var errClientGone = errors.New("the client has stopped reading")

func isRead(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// heavyReads can have megabytes of JSON to make.
var heavyReads = []string{
	"list-subscriptions", "list-consumers", "list-attempts", "explain", "list-concerns", "status", "describe-webhooks",
	"list-schedules",
}

func workOf(op *huma.Operation) budget.Work {
	switch {
	case op.Method != http.MethodGet:
		return budget.NoRead
	case slices.Contains(heavyReads, op.OperationID):
		return budget.HeavyRead
	}
	return budget.Read
}

// withinBudget runs a handler whose answer holds its memory from a budget until the client has taken it.
//
// The store reserves memory for payloads before it loads them. The size of any other answer is known only once it has
// been made. If there is no room for it then, it is thrown away, and made again when there is. Only a read can be that
// large, and a read is safe to repeat.
func (s *server) withinBudget(w http.ResponseWriter, r *http.Request, handle http.HandlerFunc) {
	control := http.NewResponseController(w)
	pace := budget.NewPace(func() error { return control.SetWriteDeadline(longAgo) })
	account, ctx := s.answers.Open(r.Context(), pace)
	defer account.Close()
	r = r.WithContext(ctx)

	var paced http.ResponseWriter = pacedWriter{ResponseWriter: w, pace: pace}
	if !isRead(r) {
		handle(paced, r)
		return
	}
	header := w.Header().Clone()
	for giveUpAt := time.Now().Add(budget.Patience); ; {
		answer := &readWriter{ResponseWriter: paced, account: account}
		handle(answer, r)
		if !answer.isDropped {
			answer.start()
			return
		}
		clear(w.Header())
		maps.Copy(w.Header(), header)
		waiting, cancel := context.WithDeadline(ctx, giveUpAt)
		err := account.Await(waiting)
		cancel()
		if err != nil || time.Now().After(giveUpAt) {
			writeProblem(w, wire.CodeOverloaded, budget.ErrExhausted.Error())
			return
		}
	}
}

// boundPages gives the forms and pages of the console or the portal the bounds of the API. Those name the party of an
// answer, since they check their own logins.
func (s *server) boundPages(pages http.Handler) http.Handler {
	forms := &bodyReader{budget.NewMemory(formMemory, maxForm)}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			limit := int64(maxForm)
			if r.URL.Path == "/console/event-types/edit" {
				limit = maxTypeForm
			}
			form, err := forms.read(r.Context(), w, r, r.URL.Path, limit)
			if err != nil {
				refuseUnread(w, r, codeOf(err), err.Error())
				return
			}
			defer form.release()
			r = r.WithContext(r.Context())
			r.Body = io.NopCloser(bytes.NewReader(form.sent))
		}
		s.withinBudget(w, r, pages.ServeHTTP)
	})
}

// pacedWriter gives up on a client that has stopped reading.
type pacedWriter struct {
	http.ResponseWriter
	pace *budget.Pace
}

func (w pacedWriter) Write(text []byte) (written int, _ error) {
	control := http.NewResponseController(w.ResponseWriter)
	for chunk := range slices.Chunk(text, chunkSize) {
		_ = control.SetWriteDeadline(time.Now().Add(chunkTime)) // Not every ResponseWriter can set a deadline.
		n, err := w.pace.Transfer(w.ResponseWriter.Write, chunk)
		written += n
		if err != nil {
			_ = control.SetWriteDeadline(longAgo) // An answer that lacks a part must not end as if it were whole.
			return written, fmt.Errorf("%w: %w", errClientGone, err)
		}
	}
	return written, nil
}

// Unwrap lets a handler flush, and set deadlines.
func (w pacedWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}

// readWriter holds back the status of a read until its first write, which shows whether there is memory for it.
type readWriter struct {
	http.ResponseWriter
	account *budget.Account

	status               int
	isStarted, isDropped bool
}

func (w *readWriter) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
	}
}

func (w *readWriter) Write(text []byte) (int, error) {
	if size := int64(len(text)); !w.isStarted && !w.isDropped && size > w.account.Held() {
		w.isDropped = w.account.Reserve(copiesOfAnswer*size) != nil
	}
	if w.isDropped {
		return len(text), nil
	}
	w.start()
	return w.ResponseWriter.Write(text)
}

func (w *readWriter) start() {
	if w.isStarted {
		return
	}
	w.isStarted = true
	w.account.EndTurn()
	if w.status != 0 {
		w.ResponseWriter.WriteHeader(w.status)
	}
}
