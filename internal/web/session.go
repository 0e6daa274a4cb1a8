package web

import (
	"crypto/hmac"
	"encoding/base64"
	"net/http"
	"slices"
	"time"

	"github.com/waybillhq/waybill/internal/base/budget"
	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/telemetry/system"
	"github.com/waybillhq/waybill/pkg/api"
	"github.com/waybillhq/waybill/pkg/storage"
)

// authorize checks the session and, for a POST, the form.
func (r *Request) authorize() (err error) {
	if r.session, err = r.FindSession(); err != nil {
		return err
	}
	ctx, key, work := r.Context(), r.session.Key, budget.Read
	if r.Method == http.MethodPost {
		work = budget.NoRead
	}
	if err := budget.AccountIn(ctx).ActFor(ctx, budget.Party(key.Tenant, key.ID), work); err != nil {
		return err
	}
	if r.Store, err = r.Site.Store.As(key, storage.ScopeRead, storage.ScopeInspect); err != nil {
		return err
	}
	r.Key = key
	if wait, err := r.Store.Throttle(ctx); err != nil {
		api.SetRetryAfter(r.W, wait)
		return err
	}
	if r.Method == http.MethodPost {
		return r.checkForm()
	}
	return nil
}

// ErrNoSession is the [storage.ErrBadToken] of a browser that has shown no token at all.
var ErrNoSession = check.Errorf(storage.ErrBadToken, "you are not logged in")

// FindSession returns the request's session, or why it has none.
func (r *Request) FindSession() (storage.Session, error) {
	if r.token == "" {
		return storage.Session{}, ErrNoSession
	}
	return r.Site.Sessions.Find(r.Context(), r.token)
}

// LogOut ends the request's session. It asks for no form token, so that it also works in a tab of an earlier session.
func (r *Request) LogOut() error {
	return r.Site.Sessions.LogOut(r.Context(), r.token)
}

func (r *Request) formToken() string {
	return base64.RawURLEncoding.EncodeToString(signing.MAC([]byte(r.token), "form", nil))
}

// checkForm guards against a request from another site in the browsers that do not say where a request comes from.
func (r *Request) checkForm() error {
	if err := r.ParseForm(); err != nil {
		return check.Errorf(storage.ErrInvalid, "the form cannot be read: %w", err)
	}
	if !hmac.Equal([]byte(r.PostForm.Get("csrf")), []byte(r.formToken())) || r.PostForm.Get("nonce") == "" {
		return check.Errorf(storage.ErrForbidden, "this form is from another session; go back, reload the page and try again")
	}
	return nil
}

// NewCookie returns one that scripts cannot read, and that is Secure wherever the browser has come by HTTPS. It is
// SameSite=Lax, so that a link in an alert opens its page. That is safe because no GET changes anything.
func (r *Request) NewCookie(name, value, path string, lasts time.Duration) *http.Cookie {
	return &http.Cookie{ //nolint:gosec // Plain HTTP cannot have a Secure one.
		Name: name, Value: value, Path: r.Site.Public.Prefix + path, MaxAge: int(lasts.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.cameByHTTPS(),
	}
}

// CookieValue returns a cookie's value, or nothing.
func CookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// LoggedIn reports whether the session has been checked.
func (r *Request) LoggedIn() bool { return r.Store != nil }

// Operator reports whether the key reaches every tenant and queue.
func (r *Request) Operator() bool { return r.LoggedIn() && !r.Store.IsConfined() }

// Has says whether to offer what needs a scope. The store decides whether it is done.
func (r *Request) Has(scope storage.Scope) bool {
	return slices.Contains(r.Key.Scopes, scope) || slices.Contains(r.Key.Scopes, storage.ScopeAdmin)
}

// MayChange says whether to offer changes to the queue of that name.
func (r *Request) MayChange(queue string) bool {
	return r.Has(storage.ScopeAdmin) || r.Has(storage.ScopeSubscriptions) && system.IsSubscriptionID(queue)
}
