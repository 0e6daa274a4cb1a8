package provider

import (
	"encoding/base64"
	"errors"
	"net/http"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

// Local stands in for a sender on a developer's machine. It signs as the sender does, with keys of its own.
type Local struct {
	// Secret and PublicKey are what a receiver verifies with. Each is empty if nothing is signed that way.
	Secret, PublicKey string

	provider   Provider
	privateKey string
}

// LocalFromSeed derives the keys from 32 random bytes. A sender that has two ways to sign gets a key for each.
func (p Provider) LocalFromSeed(seed []byte) (local Local, err error) {
	local = Local{provider: p}
	if !p.OnlyVerifies("") {
		// This form suits every provider.
		local.Secret = signing.SecretPrefix + base64.StdEncoding.EncodeToString(signing.MAC(seed, "secret", nil)[:24])
	}
	if p.keys == nil || p.Open {
		return local, nil
	}
	if local.privateKey, err = p.keys.fromSeed(signing.MAC(seed, "private key", nil)); err != nil {
		return Local{}, err
	}
	local.PublicKey, err = p.keys.publicOf(local.privateKey)
	return local, err
}

// LocalFromSecret takes a shared secret or, for a sender that signs with one, a private key.
func (p Provider) LocalFromSecret(secret string) (Local, error) {
	switch {
	case p.OnlyVerifies("") || p.keys != nil && signing.IsPrivateKey(secret):
		public, err := p.keys.publicOf(secret)
		return Local{provider: p, privateKey: secret, PublicKey: public}, err
	case p.OnlyVerifies(secret):
		return Local{}, errors.New("a public key cannot sign; give its private key, which starts with whsk_")
	case p.CheckSecret != nil:
		return Local{provider: p, Secret: secret}, p.CheckSecret(secret)
	}
	return Local{provider: p, Secret: secret}, nil
}

// Sign signs a webhook that has its kept headers. If there are keys of both kinds, it uses those that the sender used.
func (l Local) Sign(o *Outgoing) error {
	secrets := nonEmpty(l.Secret, l.privateKey)
	if len(secrets) > 1 && !hasSignature(o.Header, "v1a") {
		secrets = []string{l.Secret}
	} else if len(secrets) > 1 && !hasSignature(o.Header, "v1") {
		secrets = []string{l.privateKey}
	}
	return l.provider.SignOutgoing(o, secrets...)
}

func hasSignature(header http.Header, version string) bool {
	return len(signaturesOf(header.Get(svixHeadersOf(header).signature), version)) > 0
}
