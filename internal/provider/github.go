package provider

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"

	"github.com/waybillhq/waybill/internal/signing"
)

var github = Provider{
	Verify:         verifyGitHub,
	Describe:       describeGitHub,
	Sign:           signGitHub,
	headerPrefixes: []string{"x-github-", "x-hub-signature"},
}

// verifyGitHub ignores the SHA-1 header. GitHub sends both, and accepting the weaker would let a forger choose it.
func verifyGitHub(header http.Header, body []byte, secret string) error {
	value := header.Get("X-Hub-Signature-256")
	if value == "" {
		return errors.New("the X-Hub-Signature-256 header is missing; give the webhook a secret on GitHub")
	}
	digits, labelled := strings.CutPrefix(value, "sha256=")
	signature, err := hex.DecodeString(digits)
	if !labelled || err != nil || len(signature) != sha256.Size {
		return errors.New("the X-Hub-Signature-256 header is not sha256= and 64 hex digits")
	}
	if !hmac.Equal(signature, signing.MAC([]byte(secret), "", body)) {
		return errors.New("the X-Hub-Signature-256 header does not match the body; the source and the webhook must have the same secret")
	}
	return nil
}

func describeGitHub(header http.Header, _ []byte) (Labels, error) {
	labels := Labels{Type: header.Get("X-GitHub-Event"), DeliveryID: header.Get("X-GitHub-Delivery")}
	if labels.Type == "" {
		return Labels{}, errors.New("the X-GitHub-Event header is missing")
	}
	return labels, nil
}

// signGitHub gives the signature that the request came with, unless the secret has been changed since.
func signGitHub(header http.Header, body []byte, secret string) error {
	header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(signing.MAC([]byte(secret), "", body)))
	return nil
}
