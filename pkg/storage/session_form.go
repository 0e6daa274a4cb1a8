package storage

import (
	"cmp"
	"context"

	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Each form has a nonce, which is stored before the form changes anything. If the form is sent again, to any replica, it
// gets the outcome of the first time. An outcome can hold a new secret, so it is encrypted with the session's token,
// which the database does not have.

// maxSessionForms bounds what one session can store.
const maxSessionForms = 10_000

func (s Session) formHash(nonce string) []byte {
	return hashOf(s.token + "\x00" + nonce)
}

func (s Session) seal(outcome []byte) []byte {
	return secret.KeyFrom(s.token).SealBytes("form", outcome)
}

func (s Session) open(sealed []byte) ([]byte, error) {
	return secret.Ring{secret.KeyFrom(s.token)}.OpenBytes("form", sealed)
}

// BeginForm reports whether this is the first time that the session sends a form. If not, it returns what EndForm was
// given, or nil while the first is still under way.
func (s Sessions) BeginForm(ctx context.Context, session Session, nonce string) (isFirst bool, outcome []byte, _ error) {
	hash := session.formHash(nonce)
	err := s.store.homeOfSession(session).write(ctx, func(t *tx) error {
		if used, err := t.UseSession(t.ctx, session.ID, maxSessionForms); err != nil || used == 0 {
			return cmp.Or(err, errSessionEnded)
		}
		rows, err := t.GetForm(t.ctx, hash)
		switch isFirst = len(rows) == 0; {
		case err != nil:
			return err
		case isFirst:
			return t.InsertForm(t.ctx, hash, session.ExpiresAt.UnixMicro())
		case len(rows[0].Outcome) > 0:
			outcome, err = session.open(rows[0].Outcome)
		}
		return err
	})
	return isFirst, outcome, err
}

// EndForm stores a form's outcome. Nil forgets a form that has changed nothing, so that it can be sent again.
func (s Sessions) EndForm(ctx context.Context, session Session, nonce string, outcome []byte) error {
	ctx, cancel := detached(ctx)
	defer cancel()
	return s.store.homeOfSession(session).write(ctx, func(t *tx) error {
		if outcome == nil {
			return t.DeleteForm(t.ctx, session.formHash(nonce))
		}
		return t.SetFormOutcome(t.ctx, session.seal(outcome), session.formHash(nonce))
	})
}

// TakeOutcome returns a form's outcome once, and nil from then on. It stores what spent makes of it in its place.
func (s Sessions) TakeOutcome(ctx context.Context, session Session, nonce string, spent func([]byte) []byte) ([]byte, error) {
	home, hash := s.store.homeOfSession(session), session.formHash(nonce)
	rows, err := result(ctx, home.read, func(t *tx) ([]driver.Form, error) { return t.GetForm(t.ctx, hash) })
	if err != nil || len(rows) == 0 || rows[0].Shown || len(rows[0].Outcome) == 0 {
		return nil, err
	}
	outcome, err := session.open(rows[0].Outcome)
	if err != nil {
		return nil, err
	}
	return outcome, home.write(ctx, func(t *tx) error { return t.MarkFormShown(t.ctx, session.seal(spent(outcome)), hash) })
}
