package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"path"
	"strconv"
	"time"

	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/pkg/api/wire"
	"github.com/waybillhq/waybill/pkg/storage"
)

// IngestOptions are the settings of the route that providers post to.
type IngestOptions struct {
	// MaxMemory bounds the bytes of the bodies that are being received and stored at one time, to which one body may be
	// added. A request waits for its share, and gets 503 if none comes. The default is 128 MiB.
	MaxMemory int64

	// MaxRequests bounds the requests that are waiting for the database. One more gets 503. The default is 1,000.
	MaxRequests int
}

const (
	// patience is how long a request waits for the database or for memory. GitHub gives up after 10 seconds.
	patience = 8 * time.Second

	// maxLogged cuts short what anybody can put into the log.
	maxLogged = 128
)

type ingest struct {
	Parts
	bodies    *bodyReader
	admission *admission
	public    publicurl.URL

	// inflating is full while a highly compressed body has its turn.
	inflating chan struct{}
}

// NewIngest returns the handler that receives webhooks. It takes the source's name from the wildcard {source} in its
// pattern or, if there is none, from the last part of the path. Of the parts it uses Store, Logger and OnRefusal.
func NewIngest(parts Parts, options IngestOptions) http.Handler {
	return newIngest(parts, options)
}

func newIngest(parts Parts, options IngestOptions) *ingest {
	return &ingest{
		Parts: parts.withDefaults(), bodies: newBodyReader(options), admission: newAdmission(options),
		inflating: make(chan struct{}, 1),
	}
}

func (in *ingest) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	hook := &webhook{source: cmp.Or(r.PathValue("source"), path.Base(r.URL.Path)), deadline: newDeadline(r.Header)}
	var err error
	switch r.Method {
	case http.MethodPost:
		err = in.receive(w, r, hook)
	case http.MethodGet, http.MethodHead:
		err = in.answerProbe(w, r, hook)
	default:
		w.Header().Set("Allow", "GET, HEAD, POST")
		err = newProblem(wire.CodeMethodNotAllowed, "this route takes POST, and GET or HEAD as a probe")
	}
	if err != nil {
		in.refuse(w, r, hook, err)
	}
}

// webhook is what is known of one request so far.
type webhook struct {
	source   string
	deadline deadline

	// inbox is nil until the source has been found.
	inbox *storage.Inbox

	// deliveryID is the provider's, for a webhook that was refused after its body was read.
	deliveryID string
}

// outcome is what became of a webhook that arrived whole.
type outcome struct {
	// receipt is zero for a handshake, which stores nothing.
	receipt storage.Receipt

	// reply replaces the receipt as the answer, if it has a status.
	reply storage.WebhookAnswer

	// deliveryID is set only with an error.
	deliveryID string
}

// answerProbe is for the senders that try a URL before they save it. The log shows each probe, because a redirect on
// the way turns a POST into a GET, which would otherwise vanish.
func (in *ingest) answerProbe(w http.ResponseWriter, r *http.Request, hook *webhook) error {
	if err := in.findSource(context.WithoutCancel(r.Context()), hook); err != nil {
		return err
	}
	reply, err := hook.inbox.AnswerGet(in.requestOf(r, nil))
	if err != nil {
		return err
	}
	if reply.Status != 0 {
		in.answer(w, r, hook, outcome{reply: reply})
		return nil
	}
	in.Logger.InfoContext(r.Context(), "probe answered", "source", hook.source, "method", r.Method)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = io.WriteString(w, "This address takes webhooks by POST. Nothing was stored.\n")
	return nil
}

func (in *ingest) findSource(ctx context.Context, hook *webhook) (err error) {
	hook.inbox, err = before(hook.deadline.at, func() (*storage.Inbox, error) {
		// This outlasts a short deadline, since the store needs some seconds to notice that its connections are dead.
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return admit(in.admission, hook.source, func() (*storage.Inbox, error) { return in.Store.Inbox(ctx, hook.source) })
	}, func(*storage.Inbox, error) {})
	return err
}

func (in *ingest) receive(w http.ResponseWriter, r *http.Request, hook *webhook) error {
	// A provider that hangs up may never send again, so whatever has arrived whole is stored regardless.
	detached := context.WithoutCancel(traceOf(r).Into(r.Context()))
	if err := in.findSource(detached, hook); err != nil {
		return err
	}

	began := time.Now()
	ctx, cancel := hook.deadline.forBody(detached)
	defer cancel()
	var request storage.WebhookRequest
	received, err := in.bodies.read(ctx, w, r, hook.source, hook.inbox.MaxPayload())
	if err == nil {
		request, err = in.decode(ctx, r, hook.inbox, received)
	}
	if err != nil {
		received.release()
		return err
	}

	result, err := before(hook.deadline.afterBody(int64(len(request.Body)), time.Since(began)), func() (outcome, error) {
		defer received.release() // This may outlast the request.
		return in.store(detached, hook, request)
	}, func(late outcome, err error) { in.logLate(detached, hook, late, err) })
	if err != nil {
		hook.deliveryID = result.deliveryID
		return err
	}
	in.answer(w, r, hook, result)
	return nil
}

func (in *ingest) store(ctx context.Context, hook *webhook, request storage.WebhookRequest) (result outcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeFor(int64(len(request.Body))))
	defer cancel()
	result.receipt, err = admit(in.admission, hook.source, func() (storage.Receipt, error) {
		return hook.inbox.ReceiveRequest(ctx, request)
	})
	if err != nil {
		return outcome{deliveryID: hook.inbox.DeliveryID(request.Header, request.Body)}, err
	}
	result.reply = hook.inbox.Answer(request)
	return result, nil
}

func (in *ingest) answer(w http.ResponseWriter, r *http.Request, hook *webhook, result outcome) {
	receipt := result.receipt
	if receipt == (storage.Receipt{}) {
		in.Logger.DebugContext(r.Context(), "handshake answered", "source", hook.source)
	} else {
		in.Logger.DebugContext(r.Context(), "webhook accepted",
			"source", hook.source, "event", receipt.EventID, "duplicate", receipt.Duplicate)
	}
	if result.reply.Status != 0 {
		writeReply(w, result.reply)
		return
	}
	body := wire.Receipt{ID: receipt.EventID.String(), Duplicate: receipt.Duplicate, Requeued: receipt.Requeued}
	writeJSON(w, http.StatusOK, jsonType, body)
}

// writeReply may send back what a stranger chose, from the console's origin. A browser must not run or keep it.
func writeReply(w http.ResponseWriter, reply storage.WebhookAnswer) {
	if reply.ContentType != "" {
		w.Header().Set("Content-Type", reply.ContentType)
	}
	if len(reply.Body) > 0 {
		w.Header().Set("Content-Length", strconv.Itoa(len(reply.Body)))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("Cache-Control", "no-store")
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // It fails only if the client has gone.
}

// logLate says what became of a webhook whose sender has had a 503 for want of time.
func (in *ingest) logLate(ctx context.Context, hook *webhook, result outcome, err error) {
	if err != nil {
		in.logOf(hook.source, result.deliveryID).ErrorContext(ctx, "late webhook failed", "error", err)
	} else if result.receipt != (storage.Receipt{}) {
		in.Logger.InfoContext(ctx, "late webhook stored", "source", hook.source, "event", result.receipt.EventID)
	}
}

func (in *ingest) logOf(source, deliveryID string) *slog.Logger {
	log := in.Logger.With("source", source[:min(len(source), maxLogged)])
	if deliveryID != "" {
		log = log.With("delivery_id", deliveryID[:min(len(deliveryID), maxLogged)])
	}
	return log
}

// refuse logs the delivery id, by which an operator can find why a webhook did not arrive.
func (in *ingest) refuse(w http.ResponseWriter, r *http.Request, hook *webhook, err error) {
	code, detail, level := codeOf(err), err.Error(), slog.LevelWarn
	if _, isOwn := errors.AsType[*problem](err); !isOwn && statuses[code] >= http.StatusInternalServerError {
		// Whatever the cause, the provider should try again. The cause is for the operator alone.
		code, level = wire.CodeUnavailable, slog.LevelError
		detail = "the event cannot be stored at the moment; send it again"
	} else if code == wire.CodeInvalid {
		code = wire.CodeMalformed
	}
	status := statuses[code]
	in.OnRefusal(Refusal{Source: hook.source, SourceExists: hook.inbox != nil, Reason: reasonOf(status)})

	deliveryID := provider.AnyHeaderID(r.Header)
	if hook.inbox != nil {
		deliveryID = cmp.Or(hook.deliveryID, hook.inbox.DeliveryID(r.Header, nil))
	}
	in.logOf(hook.source, deliveryID).Log(r.Context(), level, "webhook refused", "status", status, "error", err)
	if code == wire.CodeBadSignature {
		w.Header().Set("WWW-Authenticate", hook.inbox.Challenge())
	}
	refuseUnread(w, r, code, detail)
}
