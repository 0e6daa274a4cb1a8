// Package portal is the customers' site. It speaks of endpoints and of what was delivered, is retrying or has failed,
// and shows nothing of the operator's. Its one script is for copy buttons, and every page works without it.
package portal

import (
	"embed"
	"html/template"
	"net/http"

	"github.com/waybillhq/waybill/internal/origin"
	"github.com/waybillhq/waybill/internal/web"
	"github.com/waybillhq/waybill/internal/web/manage"
)

//go:embed pages static
var files embed.FS

// New returns the handler of everything under /portal/.
func New(parts web.Parts, options Options) (http.Handler, error) {
	brand, err := options.load()
	if err != nil {
		return nil, err
	}
	funcs := template.FuncMap{
		"brand":         func() *look { return brand },
		"endpointState": endpointState, "stateWord": stateWord, "deliveryState": deliveryState,
	}
	site := &web.Site{
		Parts: parts, Via: origin.Portal, Pattern: sessionsPath + "{login}/", Policy: brand.policy(), Files: files, Funcs: funcs,
		Identify: identify, LoggedOut: showEnded, Reword: reword, Subscriptions: "endpoints",
	}
	addLoginRoutes(site, len(brand.FrameOrigins) > 0)
	site.Open("GET /portal/brand.css", brand.serveStyle)
	site.Open("GET /portal/logo", brand.serveLogo)
	for path, page := range map[string]func(*web.Request) error{
		"{$}": endpoints, "endpoints": endpoints, "endpoints/{name}": endpoint,
		"events": manage.SearchEvents, "events/{id}": manage.ShowEvent, "types": eventTypes, "openapi.json": brand.serveOpenAPI,
	} {
		site.Page(path, page)
	}
	manage.AddRoutes(site, "endpoints", "endpoints")
	return site.Handler(), nil
}
