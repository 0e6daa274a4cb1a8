package api

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/waybillhq/waybill/internal/base/publicurl"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

func (s *server) addIngestRoute() {
	op := s.declare(forAnybody, "POST /in/{source}", "receive", "Receive a provider's webhook")
	op.Tags = []string{"ingest"}
	op.Description = "A provider that needs a certain answer gets that instead of a receipt, as handshakes do. " +
		"Any other GET or HEAD gets 200 if the source exists, and stores nothing."
	op.Parameters = []*huma.Param{{Name: "source", In: "path", Required: true, Schema: schemaOf[string](s)}}
	op.RequestBody = &huma.RequestBody{
		Description: "As the provider sends it, perhaps with the Content-Encoding gzip or deflate.", Content: anyBytes(),
	}
	op.Responses = map[string]*huma.Response{
		"200": jsonResponse[wire.Receipt](s, "OK"),
		"204": {Description: "For Discord, which takes no receipt."},
		"400": s.problemResponse("A header is missing or too long, or the body is cut short or not in its encoding."),
		"401": s.problemResponse("The signature is missing or wrong."),
		"404": s.problemResponse("There is no such source."),
		"408": s.problemResponse("The body arrived too slowly."),
		"413": s.problemResponse("The body is over the limit, as it was sent or once it is inflated."),
		"415": s.problemResponse("The Content-Encoding is not supported."),
		"503": s.problemResponse("The event may not have been stored. Send it again."),
	}
	in := newIngest(s.Parts, s.options.Ingest)
	in.public, _ = publicurl.Parse(s.options.PublicURL) // New has checked it.
	stray := in.stray("there is no such route; a webhook goes to /in/ and then its source's name, with nothing after it")
	if s.options.DisableIngest {
		s.mount(op, nil)
		stray = in.stray("there is no such route on this port of this replica, which takes no webhooks")
		s.mux.Handle(op.Path, stray)
	} else {
		s.mount(op, in)
		s.mux.Handle(op.Path, in) // It answers probes, and logs the other methods as it refuses them.
	}
	s.mux.Handle("/in", stray)
	s.mux.Handle(op.Path+"/{rest...}", stray)
}

// stray refuses a request that was meant to be a webhook, so that it is logged and counted as the others are. The rest
// of the path stays out of the log, since people put tokens there.
func (in *ingest) stray(detail string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		in.refuse(w, r, &webhook{source: cmp.Or(r.PathValue("source"), "/")}, newProblem(wire.CodeNoRoute, detail))
	})
}

// withoutSpareSlashes drops the trailing and doubled slashes of a path under /in. The router would answer those with a
// 404 or a redirect, and few senders follow one.
func withoutSpareSlashes(r *http.Request) *http.Request {
	clean := path.Clean(r.URL.Path)
	isIngest := clean == "/in" || strings.HasPrefix(clean, "/in/")
	if clean == r.URL.Path || !isIngest || strings.Contains(r.URL.Path, "..") {
		return r
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = clean, ""
	return r
}
