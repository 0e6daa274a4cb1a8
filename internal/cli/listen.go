package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// listenLateness is twice the time in which the largest webhook must be stored.
const listenLateness = 2 * time.Minute

type listenCommand struct {
	Source    string `required:"" placeholder:"NAME" help:"The source whose webhooks are copied."`
	ForwardTo string `required:"" placeholder:"URL" help:"Where they are posted, like http://localhost:3000/hook."`
	Type      string `help:"Only of this type, or with this prefix, like invoice.*."`
	Subject   string `help:"Only about this subject."`
	Since     moment `placeholder:"TIME" help:"Start from this time, or this long ago, like 2h. Without it, go on from the last run."`
	secretFlags
	Timeout  wire.Duration `default:"30s" placeholder:"DURATION" help:"How long to wait for each answer. The default is 30s."`
	StateDir string        `placeholder:"FOLDER" help:"Where the local secret and the position are kept between runs."`
}

// listener copies one source's webhooks. It only reads from the API, so it takes no work from the source's queue.
type listener struct {
	*follower
	receiver *localReceiver
	journal  *journal
}

func (c listenCommand) Run(ctx context.Context, s *session) (err error) {
	query := wire.SearchQuery{Source: paste.Value(c.Source), Type: paste.Value(c.Type), Subject: c.Subject}
	l := listener{follower: newFollower(s, query, listenLateness)}
	if l.receiver, err = newLocalReceiver(c.ForwardTo, time.Duration(c.Timeout), s.remark); err != nil {
		return err
	}
	defer l.receiver.client.CloseIdleConnections()
	state, err := openListenState(paste.Value(c.StateDir))
	if err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, firstTimeout)
	defer cancel()
	source, err := s.api.GetSource(starting, query.Source)
	if err != nil {
		return err
	}
	if l.receiver.signer, err = c.signerFor(source, state); err != nil {
		return err
	}

	server := cmp.Or(strings.TrimRight(s.Server, "/"), s.DB)
	l.journal = state.journalOf(server, query.Source, query.Type, query.Subject, l.receiver.url.String())
	defer func() { err = errors.Join(err, l.journal.close()) }()
	start, err := l.findStart(starting, c.Since)
	if err != nil {
		return err
	}
	l.onSettled = func() error { return l.journal.rewrite(l.position) }
	if err := cmp.Or(l.onSettled(), l.writeKeys(c.Secret != "")); err != nil {
		return err
	}
	s.remark(fmt.Sprintf("Forwarding %s to %s, %s.", query.Source, l.receiver.address(), start))
	return l.follow(ctx, func(event item[wire.Summary]) error { return l.forward(ctx, event.value) })
}

func (c listenCommand) signerFor(source wire.Source, state listenState) (provider.Local, error) {
	p, known := provider.Signer(source.Provider)
	if !known {
		return provider.Local{}, fmt.Errorf("this version does not know the provider %.40q; use the server's version",
			source.Provider)
	}
	p = p.With(provider.Options{Custom: provider.Custom(source.Custom)})
	if c.Secret == "" {
		seed, err := state.seedOf(source.Name)
		if err != nil {
			return provider.Local{}, err
		}
		return p.LocalFromSeed(seed)
	}
	secret := paste.Value(c.Secret)
	if secret == "" {
		return provider.Local{}, errors.New("the secret has only white space or quotes")
	}
	return p.LocalFromSecret(secret)
}

// findStart sets the position, and says in words where that is.
func (l listener) findStart(ctx context.Context, since moment) (string, error) {
	if since.given {
		l.settled = since.time
		return "from " + timeText(since.time), nil
	}
	saved, found, err := l.journal.read()
	if err != nil || found {
		l.position = saved
		return "from where the last run stopped (--since 0s skips to now)", err
	}
	if l.settled, err = l.newestTime(ctx); err != nil || l.settled.IsZero() {
		return "from now", err
	}
	// The next event may have the same time as the newest, so the position cannot just be after that.
	query := l.query
	query.Since, query.Until = l.settled, l.settled.Add(time.Microsecond)
	err = l.eachUnhandled(ctx, query, func(event item[wire.Summary]) { l.handled[event.value.ID] = event.value.CreatedAt })
	return "from now", err
}

// writeKeys does not repeat a secret that was given, which may be the real one.
func (l listener) writeKeys(secretWasGiven bool) error {
	keys := struct {
		Secret    string `json:"secret,omitempty"`
		PublicKey string `json:"public_key,omitempty"`
	}{l.receiver.signer.Secret, l.receiver.signer.PublicKey}
	if secretWasGiven {
		keys.Secret = ""
	}
	var lines []string
	if keys.Secret != "" {
		lines = append(lines, "Local secret: "+keys.Secret)
	}
	if keys.PublicKey != "" {
		lines = append(lines, "Local public key: "+keys.PublicKey)
	}
	if len(lines) == 0 {
		return nil
	}
	text, _ := json.Marshal(keys) //nolint:gosec // The secret is made to be shown. Strings always encode.
	return l.print(text, strings.Join(lines, "\n"))
}

func (l listener) forward(ctx context.Context, summary wire.Summary) error {
	event, err := retrying(ctx, l.session, func(ctx context.Context) (wire.Event, error) {
		return l.api.GetEvent(ctx, summary.ID, wire.FormatBase64)
	})
	switch problem, isProblem := errors.AsType[*wire.Problem](err); {
	case isProblem && problem.Code == wire.CodeNotFound:
		err = l.writeOutcome(summary, outcome{Error: "it has been removed from the server"})
	case err == nil && event.ContentHidden:
		return errors.New("this key sees no payloads, so there is nothing to forward; use one with the scope read")
	case err == nil && !event.ErasedAt.IsZero():
		err = l.writeOutcome(summary, outcome{Error: "it has been erased"})
	case err == nil && event.Position == nil: // An emitter may give any source's name, and its event is no webhook.
		result := l.receiver.post(ctx, event)
		if result.Status == 0 && ctx.Err() != nil {
			return ctx.Err() // The next run sends it again.
		}
		err = l.writeOutcome(summary, result)
	}
	if err != nil {
		return err
	}
	return l.journal.add(summary)
}

func (l listener) writeOutcome(event wire.Summary, result outcome) error {
	text, err := json.Marshal(struct {
		ID        string    `json:"id"`
		Type      string    `json:"type"`
		CreatedAt time.Time `json:"created_at"`
		outcome
	}{event.ID, event.Type, event.CreatedAt, result})
	if err != nil {
		return err
	}
	status := "failed"
	if result.Status != 0 {
		status = fmt.Sprint(result.Status)
	}
	line := fmt.Sprintf("%s  %s  %s  %s  %dms  %s", timeText(event.CreatedAt), status, event.ID, short(event.Type),
		result.Milliseconds, cmp.Or(result.Error, result.Answer))
	return l.print(text, terminal.Line(strings.TrimRight(line, " ")))
}
