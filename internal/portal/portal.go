// Package portal is the customers' portal.
package portal

import (
	"net/http"

	"github.com/waybillhq/waybill/internal/web"
)

type Options struct {
	URL               string
	Name, Logo, Color string
	BackURL           string
	FrameOrigins      []string
}

func (Options) Validate() error { return nil }

func New(web.Parts, Options) (http.Handler, error) { return http.NotFoundHandler(), nil }
