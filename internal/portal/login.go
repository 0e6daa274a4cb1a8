package portal

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Each login has a path of its own, so that one browser can have several tenants open. Where the browser keeps cookies,
// the path has only a hash, and a cookie for that path has the token. Where it does not, as in a frame on another site
// with third-party cookies blocked, the path has the token itself. No page lets its address go to another origin.

const (
	root         = "/portal/"
	sessionsPath = root + "s/"
	// inPath begins a login that is its own token.
	inPath = "t"

	sessionCookie = "waybill_portal"
	// latestCookie leads from /portal/ to the pages of the latest login.
	latestCookie = "waybill_portal_latest"
	// probeCookie shows whether a cookie that is set now comes back. Its value is new each time, since an old one proves nothing.
	probeCookie = "waybill_portal_probe"
)

func addLoginRoutes(site *web.Site, mayBeFramed bool) {
	site.Open("GET "+root+"login", func(r *web.Request) error { return logIn(r, mayBeFramed) })
	site.Open("POST "+site.Pattern+"logout", func(r *web.Request) error {
		if err := r.LogOut(); err != nil {
			return err
		}
		return web.Show(r, "ended", "You are logged out", "")
	})
	site.Open(root, func(r *web.Request) error {
		if latest := web.CookieValue(r.Request, latestCookie); isHash.MatchString(latest) && r.URL.Path == root {
			return r.Redirect(sessionsPath + latest + "/")
		}
		return web.ErrNoSession
	})
}

var isHash = regexp.MustCompile(`^[0-9a-f]{16}$`)

func identify(r *http.Request) (token, sessionRoot string) {
	login := r.PathValue("login")
	if login == "" {
		return "", root
	}
	token, isInPath := strings.CutPrefix(login, inPath)
	if !isInPath {
		token = web.CookieValue(r, sessionCookie)
	}
	return token, sessionsPath + url.PathEscape(login) + "/"
}

func logIn(r *web.Request, mayBeFramed bool) error {
	setCookie := func(name, value, path string, lasts time.Duration) {
		cookie := r.NewCookie(name, value, path, lasts) //nolint:gosec // A frame needs SameSite=None.
		if mayBeFramed && cookie.Secure {
			cookie.SameSite, cookie.Partitioned = http.SameSiteNoneMode, true
		}
		http.SetCookie(r.W, cookie)
	}
	if r.Param("probe") == "" {
		probe := rand.Text()
		setCookie(probeCookie, probe, root+"login", time.Minute)
		return r.Redirect(root + "login?" + url.Values{"token": {r.Param("token")}, "probe": {probe}}.Encode())
	}
	token, keepsCookies := rand.Text(), web.CookieValue(r.Request, probeCookie) == r.Param("probe")
	session, err := r.Site.Sessions.OpenLink(r.Context(), r.Param("token"), token)
	switch {
	case errors.Is(err, storage.ErrBadToken):
		return web.Render(r, http.StatusUnauthorized, "ended", "This link has expired", "")
	case err != nil:
		return err
	case !keepsCookies:
		return r.Redirect(sessionsPath + inPath + token + "/")
	}
	login := fmt.Sprintf("%.8x", sha256.Sum256([]byte(token)))
	setCookie(sessionCookie, token, sessionsPath+login+"/", time.Until(session.ExpiresAt))
	setCookie(latestCookie, login, root, time.Until(session.ExpiresAt))
	return r.Redirect(sessionsPath + login + "/")
}

// showEnded gives no reason, which could only be about the operator's key.
func showEnded(r *web.Request, _ error) {
	_ = web.Render(r, http.StatusUnauthorized, "ended", "Your session has ended", "") // It reports its own failure.
}
