package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/database/partition"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Sessions keeps the logins of the console and the portal, so that they work on every replica and can be ended.
type Sessions struct {
	store *Store
}

// Sessions is for the console and the portal alone.
func (u Upkeep) Sessions() Sessions {
	return Sessions(u)
}

// Session is one login.
type Session struct {
	ID int64
	// Key is who it is, and what they may do.
	Key       Key
	ExpiresAt time.Time

	token     string
	partition partition.Number
}

// The kinds of row in waybill_sessions. Those of logins are origin.Console and origin.Portal.
const (
	kindLink = "link"

	consoleSessionTime = 12 * time.Hour
	portalSessionTime  = 4 * time.Hour
)

var errSessionEnded = errorf(ErrBadToken, "your session has ended")

// grants is the column of that name.
type grants struct {
	ID     string   `json:"id"`
	Name   string   `json:"name,omitempty"`
	Scopes []Scope  `json:"scopes"`
	Queues []string `json:"queues,omitempty"`
	// Maker is the stored key, if there is one, with which the session ends. In the console it is also the ID.
	Maker string `json:"maker,omitempty"`
}

func grantsOf(key Key) grants {
	g := grants{ID: key.ID, Name: key.Name, Scopes: key.Scopes, Queues: key.Queues}
	if strings.HasPrefix(key.ID, keyIDPrefix) && !key.CreatedAt.IsZero() {
		g.Maker = key.ID
	}
	return g
}

// LogIn starts a session of the console for a key that has been checked. The token must be random.
func (s Sessions) LogIn(ctx context.Context, token string, key Key) (Session, error) {
	return result(ctx, s.store.homeOfKey(key).write, func(t *tx) (Session, error) {
		row, err := t.insertSession(origin.Console, token, key.Tenant, grantsOf(key), consoleSessionTime)
		if err != nil {
			return Session{}, err
		}
		session := Session{ID: row.ID, Key: key, ExpiresAt: timeAt(row.ExpiresAt), token: token, partition: t.store.number()}
		return session, t.auditSession(session, "login.start")
	})
}

// Refused records a login to the console that was not let in. The key is zero if nobody was recognised.
func (s Sessions) Refused(ctx context.Context, key Key, why string) error {
	key.ID = cmp.Or(key.ID, "unknown")
	return s.store.homeOfKey(key).write(ctx, func(t *tx) error {
		return t.auditAs(key, origin.From(ctx), act{action: "login.refuse", tenant: key.Tenant, detail: why})
	})
}

// Find returns the session of the context's origin that has a token. Otherwise its [ErrBadToken] says why not. It reads
// the stored key each time, so that to revoke a key ends its sessions, and those of the links that it has made.
func (s Sessions) Find(ctx context.Context, token string) (Session, error) {
	home, err := s.store.homeOfLogin(ctx, token)
	if err != nil {
		return Session{}, err
	}
	return result(ctx, home.readNow, func(t *tx) (Session, error) { return t.findSession(origin.From(ctx).Via, token) })
}

// LogOut ends a session on every replica.
func (s Sessions) LogOut(ctx context.Context, token string) error {
	home, err := s.store.homeOfLogin(ctx, token)
	if err != nil {
		return err
	}
	return home.write(ctx, func(t *tx) error {
		session, err := t.findSession(origin.From(ctx).Via, token)
		if errors.Is(err, ErrBadToken) {
			return nil
		} else if err != nil {
			return err
		}
		if deleted, err := t.DeleteSession(t.ctx, session.ID); err != nil || deleted == 0 {
			return err
		}
		return t.auditSession(session, "login.end")
	})
}

func (t *tx) auditSession(s Session, action string) error {
	return t.auditAs(s.Key, origin.From(t.ctx), act{action: action, target: fmt.Sprint("session_", s.ID), tenant: s.Key.Tenant})
}

func (t *tx) insertSession(kind, token, tenant string, g grants, lasts time.Duration) (driver.Session, error) {
	text, err := json.Marshal(g)
	if err != nil {
		return driver.Session{}, err
	}
	row := driver.Session{Hash: hashOf(token), Kind: kind, Tenant: tenant, Grants: text, ExpiresAt: t.after(lasts)}
	if err := t.InsertSession(t.ctx, row); err != nil {
		return row, err
	}
	return only(t.FindSession(t.ctx, row.Hash))
}

func (t *tx) findSession(kind, token string) (Session, error) {
	row, g, err := t.findGrants(kind, token)
	if err != nil {
		return Session{}, err
	}
	key := Key{ID: g.ID, Name: g.Name, Scopes: g.Scopes, Queues: g.Queues, Tenant: row.Tenant}
	if g.Maker != "" {
		stored, err := t.keyWithID(g.Maker)
		if errors.Is(err, ErrNotFound) {
			return Session{}, errSessionEnded
		}
		if err := cmp.Or(err, keyFrom(stored).checkValid()); err != nil {
			return Session{}, err
		}
		if g.Maker == g.ID {
			key = keyFrom(stored)
		}
	}
	return Session{ID: row.ID, Key: key, ExpiresAt: timeAt(row.ExpiresAt), token: token, partition: t.store.number()}, nil
}

func (t *tx) findGrants(kind, token string) (driver.Session, grants, error) {
	rows, err := t.FindSession(t.ctx, hashOf(token))
	if err == nil && (len(rows) == 0 || rows[0].Kind != kind || rows[0].ExpiresAt <= t.now) {
		err = errSessionEnded
	}
	if err != nil {
		return driver.Session{}, grants{}, err
	}
	g, err := decodeOptions[grants](rows[0].Grants)
	return rows[0], g, err
}

// sweepSessions removes the sessions, links and forms that have expired. It counts the first two.
func (t *tx) sweepSessions() (Swept, error) {
	forms, err := t.deleteUpTo(t.now, t.ExpiredForms, t.DeleteExpiredForms)
	if err != nil {
		return Swept{}, err
	}
	sessions, err := t.deleteUpTo(t.now, t.ExpiredSessions, t.DeleteExpiredSessions)
	return Swept{Rows: sessions.Rows, More: sessions.More || forms.More}, err
}

func (t *tx) countSessions() (int64, error) {
	return t.CountExpiredSessions(t.ctx, t.now)
}

// deleteUpTo deletes a batch of the rows whose time is up to a cutoff. earliest returns a batch of those times, in order.
func (t *tx) deleteUpTo(
	cutoff int64, earliest func(context.Context, int64) ([]int64, error), remove func(context.Context, int64) (int64, error),
) (Swept, error) {
	times, err := earliest(t.ctx, cutoff)
	if err != nil || len(times) == 0 {
		return Swept{}, err
	}
	deleted, err := remove(t.ctx, times[len(times)-1])
	return Swept{Rows: deleted, More: len(times) == sweepRows}, err
}
