package provider

import (
	"bytes"
	"errors"
)

// gitea also sends the headers of Gogs and GitHub, for receivers that were written for those.
var gitea = giteaFormat.complete(Provider{
	sign:       signGitea,
	verify:     verifyGitea,
	describe:   func(r request, _ []byte) (Labels, error) { return typeIn(r.header, "X-Gitea-Event") },
	replyToGet: refuseSignedGet(giteaFormat.Header, "Gitea"),
	deadline:   waits5s(giteaFormat.Header),
	headers:    []string{"x-gitea-*", "x-gogs-*", "x-forgejo-*", "x-github-*", "x-hub-signature*"},
})

var giteaFormat = Custom{Header: "X-Gitea-Signature", IDHeader: "X-Gitea-Delivery"}

// verifyGitea differs from GitHub in a form, of which Gitea signs the decoded payload field and nothing else.
func verifyGitea(r request, secret string) error {
	if plain := r.plain(); plain.isForm() {
		if bytes.Contains(plain.body, []byte("&")) {
			return errors.New("the form has more fields than payload, which is all that Gitea signs")
		}
		r.body, r.inflated = plain.document(), nil
	}
	return giteaFormat.verifyHMAC(r, secret)
}

func signGitea(o *Outgoing, secrets []string) error {
	signed := &Outgoing{URL: o.URL, Header: o.Header, Body: o.request().document()}
	signed.renew(secrets[0], githubFormat, githubOldFormat,
		Custom{Header: "X-Gogs-Signature"}, Custom{Header: "X-Forgejo-Signature"})
	return giteaFormat.signHMAC(signed, secrets)
}
