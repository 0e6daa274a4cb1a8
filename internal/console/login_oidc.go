package console

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/pkg/storage"
)

const (
	oidcPath     = root + "oidc/"
	callbackPath = oidcPath + "callback"

	// This cookie ties the provider's answer to the browser that asked. It has the flow's secret and the page to go on to.
	flowCookie = "waybill_login"
	flowTime   = 10 * time.Minute
)

func (c *console) startOIDC(r *web.Request) error {
	secret, next := rand.Text(), r.Local(r.FormValue("next")).String()
	address, err := c.provider.Begin(r.Context(), secret)
	if err != nil {
		return c.refuse(r, storage.Key{}, next, err)
	}
	flow := url.Values{"secret": {secret}, "next": {next}}
	http.SetCookie(r.W, r.NewCookie(flowCookie, flow.Encode(), oidcPath, flowTime))
	return r.Redirect(address)
}

func (c *console) finishOIDC(r *web.Request) error {
	flow, _ := url.ParseQuery(web.CookieValue(r.Request, flowCookie)) // Without its secret, the answer is refused.
	http.SetCookie(r.W, r.NewCookie(flowCookie, "", oidcPath, -time.Second))
	key, err := c.provider.Finish(r.Context(), flow.Get("secret"), r.URL.Query())
	return c.logIn(r, key, flow.Get("next"), err)
}
