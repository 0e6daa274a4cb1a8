package api

import (
	"net/http"
	"strings"

	"github.com/waybillhq/waybill/pkg/storage"
)

func (in *ingest) requestOf(r *http.Request, body []byte) storage.WebhookRequest {
	return storage.WebhookRequest{Header: r.Header, URL: in.addressOf(r), Query: r.URL.RawQuery, Body: body}
}

// addressOf returns the URL to which a request was sent, without its query. With a public URL it trusts no header, so
// a webhook that was signed for another host is refused.
func (in *ingest) addressOf(r *http.Request) string {
	// Only the request's first line still has the prefix and the spare slashes that routing has removed.
	path, _, _ := strings.Cut(r.RequestURI, "?")
	if !strings.HasPrefix(path, "/") {
		path = r.URL.EscapedPath()
	}
	switch {
	case in.public.Origin != "" && strings.HasPrefix(path, in.public.Prefix+"/"):
		return in.public.Origin + path
	case in.public.Origin != "":
		return in.public.String() + path
	case r.TLS != nil:
		return "https://" + r.Host + path
	}
	return "http://" + r.Host + path
}
