package provider

import (
	"cmp"
	"net/http"
)

var svix = Provider{
	CheckSecret: checkStandardSecret,
	sign:        signSvix,
	verify:      func(r request, secret string) error { return svixHeadersOf(r.header).verify(r, secret) },
	keys:        standardKeys,
	describe:    standard.describe,
	headerID:    svixID,
	tolerance:   defaultTolerance,
	headers:     []string{"svix-*", "webhook-*"},
}

var svixHeaders = signatureHeaders{"svix-id", "svix-timestamp", "svix-signature"}

// svixHeadersOf chooses the svix- headers or the webhook- headers, and never a mix. With a mix, a copy of a request
// could be stored again under an id that nobody signed.
func svixHeadersOf(header http.Header) signatureHeaders {
	if !svixHeaders.complete(header) && standardHeaders.complete(header) {
		return standardHeaders
	}
	return svixHeaders
}

func svixID(header http.Header) string {
	return header.Get(svixHeadersOf(header).id)
}

// signSvix sets both sets of headers, so that neither is left stale.
func signSvix(o *Outgoing, secrets []string) error {
	header := o.Header
	header.Set(standardHeaders.id, cmp.Or(svixID(header), header.Get(standardHeaders.id)))
	if err := signStandard(o, secrets); err != nil {
		return err
	}
	header.Set(svixHeaders.id, header.Get(standardHeaders.id))
	header.Set(svixHeaders.timestamp, header.Get(standardHeaders.timestamp))
	header.Set(svixHeaders.signature, header.Get(standardHeaders.signature))
	return nil
}
