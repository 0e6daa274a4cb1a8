package console

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/secret/signing"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	sessionCookie = "waybill_session"
	loginPath     = root + "login"

	// Anybody can be refused, so the audit log takes only so many refusals from each process. The log has them all.
	refusalBurst, refusalPause = 20, 10 * time.Second
)

func (c *console) addLoginRoutes(site *web.Site) {
	site.Open("GET "+loginPath, c.showLogin)
	site.Open("POST "+loginPath, c.logInWithToken)
	site.Open("POST "+root+"logout", logOut)
	if c.provider != nil {
		site.Open("GET "+oidcPath+"start", c.startOIDC)
		site.Open("GET "+callbackPath, c.finishOIDC)
	}
}

func (c *console) identify(r *http.Request) (token, _ string) {
	if cookie := web.CookieValue(r, sessionCookie); cookie != "" {
		token = c.tokenOf(cookie)
	}
	return token, root
}

// tokenOf binds a session to the admin token and the secret key.
func (c *console) tokenOf(cookie string) string {
	return hex.EncodeToString(signing.MAC([]byte(c.AdminToken+"\x00"+c.SecretKey), "console session", []byte(cookie)))
}

func sendToLogin(r *web.Request, _ error) {
	target := loginPath
	if r.Method == http.MethodGet && r.URL.Path != root {
		target += "?next=" + url.QueryEscape(r.URL.RequestURI())
	}
	_ = r.Redirect(target) // It cannot fail.
}

type loginPage struct {
	Next, Error string
	OIDC        bool
}

// showLogin asks why the browser's session has ended, so that no link can put a reason on the page.
func (c *console) showLogin(r *web.Request) error {
	p := loginPage{Next: r.FormValue("next"), OIDC: c.provider != nil}
	if _, err := r.FindSession(); errors.Is(err, storage.ErrBadToken) && !errors.Is(err, web.ErrNoSession) {
		p.Error = err.Error()
		http.SetCookie(r.W, r.NewCookie(sessionCookie, "", root, -time.Second))
	}
	return web.Show(r, "login", "Log in", p)
}

func (c *console) logInWithToken(r *web.Request) error {
	key, err := c.Authenticate(r.Context(), paste.Trim(r.PostFormValue("token")))
	return c.logIn(r, key, r.PostFormValue("next"), err)
}

// logIn starts a session for a key, unless checking it has failed or it may read nothing.
func (c *console) logIn(r *web.Request, key storage.Key, next string, err error) error {
	if err == nil {
		_, err = c.Store.As(key, storage.ScopeRead, storage.ScopeInspect)
	}
	if err != nil {
		return c.refuse(r, key, next, err)
	}
	cookie := rand.Text()
	session, err := c.Sessions.LogIn(r.Context(), c.tokenOf(cookie), key)
	if err != nil {
		return err
	}
	http.SetCookie(r.W, r.NewCookie(sessionCookie, cookie, root, time.Until(session.ExpiresAt)))
	return r.Redirect(r.Local(next).String())
}

func (c *console) refuse(r *web.Request, key storage.Key, next string, why error) error {
	c.Logger.WarnContext(r.Context(), "console login refused", "from", r.RemoteAddr, "error", why)
	status, message := r.Describe(why)
	if status < http.StatusInternalServerError && c.refusals.Allow() {
		if err := c.Sessions.Refused(r.Context(), key, message); err != nil {
			c.Logger.ErrorContext(r.Context(), "cannot record a refused login", "error", err)
		}
	}
	return web.Render(r, status, "login", "Log in", loginPage{Next: next, Error: message, OIDC: c.provider != nil})
}

func logOut(r *web.Request) error {
	if err := r.LogOut(); err != nil {
		return err
	}
	http.SetCookie(r.W, r.NewCookie(sessionCookie, "", root, -time.Second))
	return r.Redirect(loginPath)
}
