package provider

import (
	"crypto/ed25519"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/paste"
	"github.com/waybillhq/waybill/internal/secret/signing"
)

var standard = Provider{
	CheckSecret: checkStandardSecret,
	sign:        signStandard,
	verify:      standardHeaders.verify,
	keys:        standardKeys,
	describe:    Custom{TypePath: "type"}.describe, // The specification only advises a type, so it may be empty.
	headerID:    firstOf(standardHeaders.id),
	tolerance:   defaultTolerance,
	headers:     []string{"webhook-*"},
}

// signatureHeaders names the three headers of a Standard Webhooks signature.
type signatureHeaders struct {
	id, timestamp, signature string
}

var standardHeaders = signatureHeaders{"webhook-id", "webhook-timestamp", "webhook-signature"}

func (h signatureHeaders) complete(header http.Header) bool {
	return header.Get(h.id) != "" && header.Get(h.timestamp) != "" && header.Get(h.signature) != ""
}

func (h signatureHeaders) verify(r request, secret string) error {
	if !h.complete(r.header) {
		return fmt.Errorf("one of the headers %s, %s and %s is missing", h.id, h.timestamp, h.signature)
	}
	if err := r.checkTime(h.timestamp); err != nil {
		return err
	}
	if isStandardPublicKey(secret) { // Anybody may know it, so it must never be the key of an HMAC.
		return h.verifyEd25519(r, secret)
	}
	key, err := signing.StandardKey(secret)
	if err != nil {
		return err
	}
	right := signing.Standard(key, r.header.Get(h.id), r.header.Get(h.timestamp), r.body)
	if !containsSignature(strings.Fields(r.header.Get(h.signature)), right) {
		return mismatch(h.signature)
	}
	return nil
}

func (h signatureHeaders) verifyEd25519(r request, publicKey string) error {
	key, err := signing.PublicKey(paste.Value(publicKey))
	if err != nil {
		return err
	}
	signatures := signaturesOf(r.header.Get(h.signature), "v1a")
	if len(signatures) == 0 {
		return fmt.Errorf("the %s header has no v1a signature, which is the only kind that a public key verifies", h.signature)
	}
	signed := signing.Signed(r.header.Get(h.id), r.header.Get(h.timestamp), r.body)
	for _, text := range signatures {
		if signature, err := base64.StdEncoding.DecodeString(text); err == nil && ed25519.Verify(key, signed, signature) {
			return nil
		}
	}
	return keyMismatch(h.signature)
}

// signaturesOf returns the first few signatures of one version, since checking each may take a pass over the body.
func signaturesOf(value, version string) (signatures []string) {
	for item := range strings.FieldsSeq(value) {
		if text, ok := strings.CutPrefix(item, version+","); ok && len(signatures) < maxSignatures {
			signatures = append(signatures, text)
		}
	}
	return signatures
}

// containsSignature reports whether the right signature is among those given. It compares in constant time.
func containsSignature(signatures []string, right string) bool {
	return slices.ContainsFunc(signatures, func(given string) bool { return hmac.Equal([]byte(given), []byte(right)) })
}

// standardKeys are for a sender that signs with Ed25519, which it may do instead of with a shared secret or as well.
var standardKeys = &keyPair{
	isPublic: isStandardPublicKey,
	fromSeed: ed25519FromSeed,
	publicOf: func(private string) (string, error) {
		_, err := signing.PrivateKey(private)
		return signing.PublicKeyOf(private), err
	},
	isOptional: true,
}

func isStandardPublicKey(secret string) bool {
	return strings.HasPrefix(paste.Value(secret), signing.PublicKeyPrefix)
}

// checkStandardSecret admits what verifies a sender's signatures.
func checkStandardSecret(secret string) (err error) {
	switch {
	case isStandardPublicKey(secret):
		_, err = signing.PublicKey(paste.Value(secret))
	case signing.IsPrivateKey(paste.Value(secret)):
		err = errors.New("that is the sender's private key; give the source the public one, which starts with whpk_")
	default:
		_, err = signing.StandardKey(secret)
	}
	return err
}

// checkSigningSecret admits the secret of a source that only signs with it.
func checkSigningSecret(secret string) (err error) {
	switch {
	case isStandardPublicKey(secret):
		err = errors.New("a public key cannot sign; to verify webhooks with it, use the provider standard-webhooks or svix")
	case signing.IsPrivateKey(secret):
		_, err = signing.PrivateKey(secret)
	default:
		_, err = signing.StandardKey(secret)
	}
	return err
}

// signStandard leaves out a public key that a rotation is phasing out.
func signStandard(o *Outgoing, secrets []string) error {
	if secrets = slices.DeleteFunc(slices.Clone(secrets), isStandardPublicKey); len(secrets) == 0 {
		return errors.New("the source has only a public key, which cannot sign")
	}
	return signing.SetStandard(o.Header, o.Header.Get(standardHeaders.id), time.Now(), o.Body, secrets...)
}
