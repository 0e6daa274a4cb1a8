package storage_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
	"github.com/waybillhq/waybill/pkg/storage"
)

func tokenOf(link storage.PortalLink) string {
	_, token, _ := strings.Cut(link.Path, "token=")
	return token
}

// twoReplicas returns the sessions of the fixture's client, and those of another.
func twoReplicas(t *testing.T, f *fixture.Fixture) (one, other storage.Sessions) {
	return storage.UpkeepOf(f.Store).Sessions(), storage.UpkeepOf(fixture.Open(t, f.DB.URL, waybill.Options{}).Store).Sessions()
}

// withKey stores a key, and returns the store as its first scope sees it.
func withKey(t *testing.T, f *fixture.Fixture, options storage.KeyOptions) (*storage.Store, storage.Key) {
	t.Helper()
	key, err := f.CreateKey(t.Context(), options)
	require.NoError(t, err)
	store, err := f.As(key, options.Scopes[0])
	require.NoError(t, err)
	return store, key
}

func TestSessionWorksOnEveryReplicaUntilItIsEnded(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := origin.With(t.Context(), origin.Origin{Via: origin.Console})
		one, other := twoReplicas(t, f)
		_, stored := withKey(t, f, storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeRead}, Queues: []string{queue}})
		person := storage.Key{ID: "oidc:ann", Name: "Ann", Scopes: []storage.Scope{storage.ScopeRead}, Queues: []string{queue}}
		for _, c := range []struct {
			key storage.Key
			end func(token string)
		}{
			{person, func(token string) { require.NoError(t, other.LogOut(ctx, token)) }},
			{person, func(string) { f.DB.Exec(t, "UPDATE waybill_sessions SET expires_at = 1") }},
			{stored, func(string) { require.NoError(t, f.RevokeKey(ctx, stored.ID)) }},
		} {
			token := rand.Text()
			require.NoError(t, errorOf(one.LogIn(ctx, token, c.key)))
			session, err := other.Find(ctx, token)
			require.NoError(t, err)
			c.key.Token = ""
			require.Equal(t, c.key, session.Key)
			require.ErrorIs(t, errorOf(other.Find(origin.With(ctx, origin.Origin{Via: origin.Portal}), token)), storage.ErrBadToken)
			c.end(token)
			require.ErrorIs(t, errorOf(one.Find(ctx, token)), storage.ErrBadToken)
			require.NoError(t, one.LogOut(ctx, token))
		}
		require.NoError(t, one.Refused(ctx, storage.Key{}, "a bad token"))
		require.Equal(t, []string{"login.start", "login.end", "login.start", "login.start", "login.refuse"}, actionsOf(audited(t, f, storage.AuditFilter{Action: "login"})))
	})
}

func TestPortalLinkGrantsNoMoreThanItsMakerHas(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, sessions := origin.With(t.Context(), origin.Origin{Via: origin.Portal}), storage.UpkeepOf(f.Store).Sessions()
		type scopes = []storage.Scope
		for _, c := range []struct {
			maker    scopes
			readOnly bool
			want     scopes
		}{
			{scopes{"admin"}, false, scopes{"read", "subscriptions"}},
			{scopes{"admin"}, true, scopes{"read"}},
			{scopes{"subscriptions", "read", "emit"}, false, scopes{"read", "subscriptions"}},
			{scopes{"read", "work"}, false, scopes{"read"}},
			{scopes{"subscriptions"}, false, nil},
			{scopes{"inspect", "subscriptions"}, false, nil},
		} {
			maker, _ := withKey(t, f, storage.KeyOptions{Tenant: "acme", Scopes: c.maker})
			require.ErrorIs(t, errorOf(maker.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: "other"})), storage.ErrNotFound)
			link, err := maker.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: "acme", ReadOnly: c.readOnly, User: "ann"})
			if c.want == nil {
				require.ErrorIs(t, err, storage.ErrForbidden, c.maker)
				continue
			}
			require.NoError(t, err)
			require.ErrorIs(t, errorOf(sessions.Find(ctx, tokenOf(link))), storage.ErrBadToken, "a link is no session")
			session, err := sessions.OpenLink(ctx, tokenOf(link), rand.Text())
			require.NoError(t, err)
			require.Equal(t, storage.Key{ID: session.Key.ID, Name: "ann", Tenant: "acme", Scopes: c.want}, session.Key)
		}
		for _, options := range []storage.PortalLinkOptions{{}, {Tenant: " "}, {Tenant: "acme", TTL: 25 * time.Hour}, {Tenant: "acme", TTL: -time.Second}} {
			require.ErrorIs(t, errorOf(f.CreatePortalLink(ctx, options)), storage.ErrInvalid)
		}
	})
}

func TestPortalLinkAndItsLoginsEndWithItsMaker(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx, sessions := origin.With(t.Context(), origin.Origin{Via: origin.Portal}), storage.UpkeepOf(f.Store).Sessions()
		for _, end := range []func(maker storage.Key){
			func(maker storage.Key) { require.NoError(t, f.RevokeKey(ctx, maker.ID)) },
			func(storage.Key) { f.DB.Exec(t, "UPDATE waybill_api_keys SET expires_at = 1") },
			func(storage.Key) { f.DB.Exec(t, "UPDATE waybill_sessions SET expires_at = 1") },
			func(storage.Key) { require.NoError(t, f.EndSessions(ctx, "acme")) },
		} {
			maker, key := withKey(t, f, storage.KeyOptions{Scopes: []storage.Scope{storage.ScopeAdmin}, ExpiresAt: time.Now().Add(time.Hour)})
			link, err := maker.CreatePortalLink(ctx, storage.PortalLinkOptions{Tenant: "acme", TTL: 24 * time.Hour})
			require.NoError(t, err)
			require.WithinDuration(t, key.ExpiresAt, link.ExpiresAt, 10*time.Minute)
			token := rand.Text()
			require.NoError(t, errorOf(sessions.OpenLink(ctx, tokenOf(link), token)))
			require.NoError(t, f.EndSessions(ctx, "other"))
			require.NoError(t, errorOf(sessions.Find(ctx, token)))
			require.ErrorIs(t, errorOf(sessions.OpenLink(ctx, token, rand.Text())), storage.ErrBadToken, "a session is no link")

			end(key)
			require.ErrorIs(t, errorOf(sessions.Find(ctx, token)), storage.ErrBadToken)
			require.ErrorIs(t, errorOf(sessions.OpenLink(ctx, tokenOf(link), rand.Text())), storage.ErrBadToken)
		}
	})
}

func TestFormIsFirstOnlyOnceOnAnyReplicaAndItsSecretIsShownOnce(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		ctx := origin.With(t.Context(), origin.Origin{Via: origin.Console})
		one, other := twoReplicas(t, f)
		session, err := one.LogIn(ctx, rand.Text(), storage.Key{ID: "admin"})
		require.NoError(t, err)
		type begun struct {
			isFirst bool
			outcome string
			err     error
		}
		begin := func(replica storage.Sessions) <-chan begun {
			return dbtest.Go(func() begun {
				isFirst, outcome, err := replica.BeginForm(ctx, session, "nonce")
				return begun{isFirst, string(outcome), err}
			})
		}
		for _, outcome := range [][]byte{nil, []byte("planted secret")} {
			a, b, c := begin(one), begin(other), begin(other)
			require.ElementsMatch(t, []begun{{isFirst: true}, {}, {}}, []begun{dbtest.Receive(t, a), dbtest.Receive(t, b), dbtest.Receive(t, c)})
			require.NoError(t, one.EndForm(ctx, session, "nonce", outcome))
		}
		require.NotContains(t, string(dbtest.Value[[]byte](t, f.DB, "SELECT outcome FROM waybill_forms")), "planted")
		require.Equal(t, begun{outcome: "planted secret"}, dbtest.Receive(t, begin(other)))

		spent := func([]byte) []byte { return []byte("shown") }
		stranger, err := one.LogIn(ctx, rand.Text(), storage.Key{ID: "admin"})
		require.NoError(t, err)
		for _, c := range []struct {
			session storage.Session
			want    string
		}{{stranger, ""}, {session, "planted secret"}, {session, ""}} {
			outcome, err := other.TakeOutcome(ctx, c.session, "nonce", spent)
			require.NoError(t, err)
			require.Equal(t, c.want, string(outcome))
		}
		require.Equal(t, begun{outcome: "shown"}, dbtest.Receive(t, begin(one)))

		f.DB.Exec(t, "UPDATE waybill_sessions SET expires_at = 1")
		f.DB.Exec(t, "UPDATE waybill_forms SET expires_at = 1")
		f.Reaped(waybill.ReapOptions{})
		require.Zero(t, f.DB.Count(t, "waybill_sessions")+f.DB.Count(t, "waybill_forms"))
		require.ErrorIs(t, dbtest.Receive(t, begin(one)).err, storage.ErrBadToken)
	})
}

func TestMoreSessionsAndFormsThanATabletsLimitOnRowsAreRemoved(t *testing.T) {
	if !dbtest.BehindVitess() {
		t.Skip("only Vitess has such a limit")
	}
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		// A sweep takes its batches by the time of expiry, so the rows have the same.
		fill := func(table, columns, values string) {
			row := "(unhex(sha2(uuid(), 256)), 1" + values + ")"
			f.DB.Exec(t, "INSERT INTO "+table+" (hash, expires_at"+columns+") VALUES "+strings.Repeat(row+", ", 10_000)+row)
		}
		fill("waybill_sessions", ", kind, tenant, grants", ", 'link', 'acme', '{}'")
		require.NoError(t, f.EndSessions(t.Context(), "acme"))
		require.Zero(t, f.DB.Count(t, "waybill_sessions"))

		fill("waybill_sessions", ", kind, tenant, grants", ", 'link', 'acme', '{}'")
		fill("waybill_forms", "", "")
		f.Reaped(waybill.ReapOptions{})
		require.Zero(t, f.DB.Count(t, "waybill_sessions")+f.DB.Count(t, "waybill_forms"))
	})
}
