// Package signing computes the signatures that both receiving and sending use. It does no I/O.
package signing

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The headers of Standard Webhooks.
const (
	IDHeader        = "Webhook-Id"
	TimestampHeader = "Webhook-Timestamp"
	SignatureHeader = "Webhook-Signature"
)

// SecretPrefix starts a Standard Webhooks secret.
const SecretPrefix = "whsec_"

// NewSecret returns 32 random bytes as a Standard Webhooks secret.
func NewSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return SecretPrefix + base64.StdEncoding.EncodeToString(key)
}

// MAC is the HMAC-SHA256 of a prefix and a body.
func MAC(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

// shortestKey is the fewest bytes that the specification allows a key.
const shortestKey = 24

var fromURLAlphabet = strings.NewReplacer("-", "+", "_", "/")

// StandardKey decodes a Standard Webhooks secret. Its error does not quote it.
//
// Senders also show a secret without its padding, or in the alphabet for URLs. Most passwords can be read as base64 of
// those kinds too, and would give a key that nobody else has. So such a secret must be long enough for a key, unless it
// has the prefix and only its padding is amiss.
func StandardKey(secret string) ([]byte, error) {
	text, hasPrefix := strings.CutPrefix(secret, SecretPrefix)
	if key, err := base64.StdEncoding.DecodeString(text); err == nil && len(key) > 0 {
		return key, nil
	}
	shortest := shortestKey
	if hasPrefix && !strings.ContainsAny(text, "-_") {
		shortest = 1
	}
	key, err := base64.RawStdEncoding.DecodeString(fromURLAlphabet.Replace(strings.TrimRight(text, "=")))
	if err != nil || len(key) < shortest {
		return nil, errors.New("a Standard Webhooks secret is whsec_ and then padded base64 (the padding may be left out); " +
			"make one with: echo whsec_$(openssl rand -base64 32)")
	}
	return key, nil
}

// IsPadded reports whether a secret has the specification's own form: padded base64 in the standard alphabet.
func IsPadded(secret string) bool {
	_, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, SecretPrefix))
	return err == nil
}

// Standard returns one entry of a Webhook-Signature header.
func Standard(key []byte, id, timestamp string, body []byte) string {
	return "v1," + base64.StdEncoding.EncodeToString(MAC(key, id+"."+timestamp+".", body))
}

// SetStandard sets the three headers of Standard Webhooks, with a signature for each secret or private key.
func SetStandard(header http.Header, id string, now time.Time, body []byte, secrets ...string) (err error) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	signatures := make([]string, len(secrets))
	for i, secret := range secrets {
		if signatures[i], err = signWith(secret, id, timestamp, body); err != nil {
			return err
		}
	}
	header.Set(IDHeader, id)
	header.Set(TimestampHeader, timestamp)
	header.Set(SignatureHeader, strings.Join(signatures, " "))
	return nil
}

func signWith(secret, id, timestamp string, body []byte) (string, error) {
	if !IsPrivateKey(secret) {
		key, err := StandardKey(secret)
		return Standard(key, id, timestamp, body), err
	}
	key, err := PrivateKey(secret)
	if err != nil {
		return "", err
	}
	return "v1a," + base64.StdEncoding.EncodeToString(ed25519.Sign(key, Signed(id, timestamp, body))), nil
}

// CheckSecret returns why a secret or a private key cannot sign, if it cannot.
func CheckSecret(secret string) error {
	_, err := signWith(secret, "", "", nil)
	return err
}

// SvixHeaders has Svix's name for each header of Standard Webhooks.
var SvixHeaders = map[string]string{IDHeader: "Svix-Id", TimestampHeader: "Svix-Timestamp", SignatureHeader: "Svix-Signature"}
