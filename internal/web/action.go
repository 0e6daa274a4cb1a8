package web

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/storage"
)

// A form acts once. Its nonce is stored before it changes anything, and its outcome after. The browser is then sent to a
// page that shows the outcome, and that too only once. So neither a reload, a second click nor a made-up link can change
// anything again, or show a notice that is not true.

// Outcome is what a form has done.
type Outcome struct {
	// Target is the path of the page that shows it. The default is the page that the form was on.
	Target string
	Text   string
	// Tone is empty, "warn" or "bad".
	Tone string
	// Secret is shown to be copied, and is then forgotten.
	Secret string
	// Attempt is that of a test.
	Attempt *storage.Attempt
	// Shown is true from when a page has shown it.
	Shown bool
}

// Says returns an outcome that has only a text.
func Says(text string) Outcome { return Outcome{Text: text} }

// Action changes something, through the view of the store with which the key may do so.
type Action func(*Request, *storage.Store) (Outcome, error)

// Action adds the route of a button. Its path follows the site's Pattern.
func (s *Site) Action(path string, scope storage.Scope, action Action) {
	s.withSession("POST "+s.Pattern+path, func(r *Request) error {
		store, err := s.Store.As(r.Key, scope)
		if err != nil {
			return err
		}
		return r.once(func() (Outcome, error) {
			outcome, err := action(r, store)
			if errors.Is(err, storage.ErrConflict) || errors.Is(err, storage.ErrInvalid) { // The page is still good.
				return Outcome{Text: Sentence(s.Reword(err.Error())), Tone: "bad"}, nil
			}
			return outcome, err
		})
	})
}

// once runs change unless the form has been sent before, and leads to the outcome either way.
func (r *Request) once(change func() (Outcome, error)) error {
	ctx, nonce := r.Context(), r.PostForm.Get("nonce")
	isFirst, stored, err := r.Site.Sessions.BeginForm(ctx, r.session, nonce)
	if err != nil {
		return err
	}
	if !isFirst {
		return r.repeat(nonce, stored)
	}
	outcome, err := change()
	if r.Site.Via == origin.Console { // A path of the portal can hold a token.
		r.Site.Logger.InfoContext(ctx, "console action",
			"path", terminal.Cut(r.URL.Path, 256), "key", r.Key.ID, "done", err == nil)
	}
	if err != nil && api.StatusOf(err) < http.StatusInternalServerError { // It was refused, so it may be sent again.
		return cmp.Or(r.Site.Sessions.EndForm(ctx, r.session, nonce, nil), err)
	}
	if err != nil { // A commit may have gone through all the same.
		_, message := r.Describe(err)
		outcome = Outcome{Text: Sentence(message) + " Check whether it was done before you try again.", Tone: "bad"}
	}
	outcome.Target = r.Local(cmp.Or(outcome.Target, r.PostForm.Get("back"))).String()
	if err := r.Site.Sessions.EndForm(ctx, r.session, nonce, encodeOutcome(outcome)); err != nil {
		r.Site.Logger.ErrorContext(ctx, "cannot store a form's outcome", "error", err)
		return r.showAlone("Done", outcome) // Its secret would be lost otherwise.
	}
	return r.leadTo(outcome, nonce)
}

const (
	// A second click waits for the first, which the longest of the actions needs about that long for.
	repeatPatience = 20 * time.Second
	repeatPause    = 250 * time.Millisecond
)

func (r *Request) repeat(nonce string, stored []byte) (err error) {
	for deadline := time.Now().Add(repeatPatience); stored == nil && time.Now().Before(deadline); {
		select {
		case <-r.Context().Done():
			return r.Context().Err()
		case <-time.After(repeatPause):
		}
		var wasRefused bool
		if wasRefused, stored, err = r.Site.Sessions.BeginForm(r.Context(), r.session, nonce); err != nil {
			return err
		}
		if wasRefused { // The first click has changed nothing, and this one is to find out why.
			if err := r.Site.Sessions.EndForm(r.Context(), r.session, nonce, nil); err != nil {
				return err
			}
			r.Site.mux.ServeHTTP(r.W, r.Request)
			return nil
		}
	}
	outcome := decodeOutcome(stored)
	if stored != nil && !outcome.Shown {
		return r.leadTo(outcome, nonce)
	}
	return r.showAlone("Already sent", Outcome{
		Target: r.Local(cmp.Or(outcome.Target, r.PostForm.Get("back"))).String(),
		Text:   "This form has been sent before, so it changed nothing this time.", Tone: "warn",
	})
}

func (r *Request) leadTo(outcome Outcome, nonce string) error {
	target := r.Local(outcome.Target)
	query := target.Query()
	query.Set("done", nonce)
	target.RawQuery = query.Encode()
	return r.Redirect(target.String())
}

func (r *Request) showAlone(title string, outcome Outcome) error {
	return Show(r, "outcome", title, outcome)
}

// takeOutcome returns the outcome that the page's address names, if it has not been shown yet.
func (r *Request) takeOutcome() *Outcome {
	nonce := r.Param("done")
	if nonce == "" || !r.LoggedIn() || r.Method != http.MethodGet {
		return nil
	}
	stored, err := r.Site.Sessions.TakeOutcome(r.Context(), r.session, nonce, func(stored []byte) []byte {
		return encodeOutcome(Outcome{Target: decodeOutcome(stored).Target, Shown: true})
	})
	if err != nil {
		r.Site.Logger.ErrorContext(r.Context(), "cannot take a form's outcome", "error", err)
	}
	if stored == nil {
		return nil
	}
	return new(decodeOutcome(stored))
}

func encodeOutcome(outcome Outcome) []byte {
	stored, _ := json.Marshal(outcome) //nolint:gosec // It has only plain fields, and the store encrypts it.
	return stored
}

func decodeOutcome(stored []byte) (outcome Outcome) {
	_ = json.Unmarshal(stored, &outcome) // Only encodeOutcome writes it, and nil is the zero value.
	return outcome
}

// HiddenFields are the fields that every form has.
type HiddenFields struct {
	CSRF, Back, Nonce string
}

// HiddenFields returns them for one more form.
func (r *Request) HiddenFields() HiddenFields {
	return HiddenFields{CSRF: r.formToken(), Back: r.address(r.query()), Nonce: rand.Text()}
}
