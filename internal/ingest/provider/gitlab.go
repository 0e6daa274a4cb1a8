package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

// gitlab has two kinds of secret: a secret token, which it sends as it is, and a signing token, with which it signs as
// Standard Webhooks. A hook may have both, and a source needs either.
var gitlab = Provider{
	CheckSecret: checkGitLabSecret,
	sign:        signGitLab,
	verify:      verifyGitLab,
	describe:    func(r request, _ []byte) (Labels, error) { return typeIn(r.header, "X-Gitlab-Event") },
	headerID:    firstOf(standardHeaders.id, gitlabOldID),
	tolerance:   defaultTolerance,
	headers:     []string{"x-gitlab-*", "webhook-*", "idempotency-key"},
}

// gitlabOldID is the header that had the delivery id before GitLab added webhook-id. Both have the same value.
const gitlabOldID = "Idempotency-Key"

var gitlabToken = token{header: "X-Gitlab-Token"}

func isSigningToken(secret string) bool {
	return strings.HasPrefix(secret, signing.SecretPrefix)
}

func checkGitLabSecret(secret string) error {
	if isSigningToken(secret) {
		return checkStandardSecret(secret)
	}
	return checkToken(secret)
}

// verifyGitLab accepts either kind of secret in X-Gitlab-Token. That is safe for a signing token too, since whoever
// knows it could also sign with it.
func verifyGitLab(r request, secret string) error {
	err := gitlabToken.verify(r, secret)
	if err != nil && isSigningToken(secret) {
		return standardHeaders.verify(r, secret)
	}
	return err
}

// signGitLab sends the newest secret token as it is, and signs with the signing tokens, which it never sends.
func signGitLab(o *Outgoing, secrets []string) error {
	header := o.Header
	if i := slices.IndexFunc(secrets, func(secret string) bool { return !isSigningToken(secret) }); i >= 0 {
		header.Set(gitlabToken.header, secrets[i])
	}
	header.Set(standardHeaders.id, cmp.Or(header.Get(gitlabOldID), header.Get(standardHeaders.id)))
	keys := slicex.Filter(secrets, isSigningToken)
	if len(keys) == 0 {
		// A signature that cannot be renewed would be refused as too old.
		header.Del(standardHeaders.timestamp)
		header.Del(standardHeaders.signature)
		return nil
	}
	return signStandard(o, keys)
}
