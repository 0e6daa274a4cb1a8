package provider

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/waybillhq/waybill/internal/sender/endpoint"
)

// token is a header that holds the secret itself.
type token struct {
	header, prefix string

	// username is set for Basic authentication, whose password is the secret.
	username string
}

func (c Custom) token() token {
	switch {
	case c.Username != "":
		return token{header: "Authorization", prefix: "Basic ", username: c.Username}
	case c.Header == "":
		return token{header: "Authorization", prefix: cmp.Or(c.Prefix, "Bearer ")}
	}
	return token{header: c.Header, prefix: c.Prefix}
}

// text returns what follows the prefix.
func (t token) text(secret string) string {
	if t.username == "" {
		return secret
	}
	return base64.StdEncoding.EncodeToString([]byte(t.username + ":" + secret))
}

func (t token) verify(r request, secret string) error {
	value := r.header.Get(t.header)
	if value == "" {
		return missing(t.header)
	}
	// HTTP ignores the letter case of a scheme such as Bearer.
	if len(value) < len(t.prefix) || !strings.EqualFold(value[:len(t.prefix)], t.prefix) {
		return fmt.Errorf("the %s header does not start with %q", t.header, t.prefix)
	}
	if isSecret(value[len(t.prefix):], t.text(secret)) {
		return nil
	}
	if t.username != "" {
		return fmt.Errorf("%w as the password, and the same username", mismatch(t.header))
	}
	return mismatch(t.header)
}

// isSecret compares hashes, which keeps the time taken from revealing the secret's length.
func isSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// scheme returns the prefix's first word, such as Bearer or Basic, if the token is in an Authorization header.
func (t token) scheme() string {
	word, _, found := strings.Cut(t.prefix, " ")
	if !found || !strings.EqualFold(t.header, "Authorization") {
		return ""
	}
	return word
}

func (t token) sign(o *Outgoing, secrets []string) error {
	o.Header.Set(t.header, t.prefix+t.text(secrets[0]))
	return nil
}

func checkToken(secret string) error {
	if !endpoint.IsHeaderValue(secret) || strings.TrimSpace(secret) != secret {
		return errors.New("a token travels in a header, so it must be printable ASCII with no space at either end")
	}
	return nil
}
