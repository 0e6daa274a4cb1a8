package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/pkg/storage"
)

// guardOrigin refuses a form that the browser marks as coming from another site. Over plain HTTP the only such mark is
// an Origin that differs from Host, which a proxy that rewrites Host causes too.
func (s *Site) guardOrigin(next http.Handler) http.Handler {
	guard := http.NewCrossOriginProtection()
	if s.Public.Origin != "" {
		_ = guard.AddTrustedOrigin(s.Public.Origin) // It has been parsed.
	}
	guard.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, plain *http.Request) {
		r := s.newRequest(w, plain)
		r.fail(check.Errorf(storage.ErrForbidden, "%s", r.whyForeign()))
	}))
	return guard.Handler(next)
}

func (r *Request) whyForeign() string {
	origin := r.Header.Get("Origin")
	switch {
	case r.Header.Get("Sec-Fetch-Site") != "":
		return "this form was sent from another site"
	case r.Site.Public.Origin != "":
		return fmt.Sprintf("this form was sent from the origin %.100s, but the setting public_url is %s", origin, r.Site.Public)
	}
	return fmt.Sprintf("this form was sent from the origin %.100s, but it arrived with the Host %.100s; if a proxy rewrites "+
		"Host, set public_url (WAYBILL_PUBLIC_URL) to the address that browsers use", origin, r.Host)
}

// cameByHTTPS reports whether the browser used HTTPS, to Waybill or to a proxy. Its own word counts before the public
// URL, since an operator may go round the proxy.
func (r *Request) cameByHTTPS() bool {
	origin := r.Header.Get("Origin")
	if !strings.HasPrefix(origin, "http") {
		origin = r.Site.Public.Origin
	}
	return r.TLS != nil || strings.HasPrefix(origin, "https:") || r.Header.Get("X-Forwarded-Proto") == "https"
}
