package provider

import (
	"cmp"
	"net/http"
)

// bitbucket is both Bitbucket Cloud and Bitbucket Data Center, which differ in the header that has the id.
var bitbucket = Custom{Header: "X-Hub-Signature", Prefix: "sha256="}.complete(Provider{
	describe: func(r request, _ []byte) (Labels, error) { return typeIn(r.header, "X-Event-Key") },
	headerID: bitbucketID,
	headers:  []string{"x-event-*", "x-hook-uuid", "x-request-uuid", "x-request-id", "x-attempt-number", "x-hub-signature"},
})

// bitbucketID looks at Bitbucket's requests alone, since many proxies add an X-Request-Id to those of any sender.
func bitbucketID(header http.Header) string {
	if header.Get("X-Event-Key") == "" {
		return ""
	}
	return cmp.Or(header.Get("X-Request-UUID"), header.Get("X-Request-Id"))
}
