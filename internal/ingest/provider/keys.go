package provider

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"

	"github.com/waybillhq/waybill/internal/secret/signing"
)

// keyPair is how a sender writes its keys, if it signs with a private one. A source then has the public one as its secret.
type keyPair struct {
	// isPublic tells a public key from a shared secret. It is needed only if isOptional.
	isPublic func(secret string) bool

	// fromSeed makes a private key from 32 random bytes, and publicOf gives its other half as the sender would show it.
	fromSeed func(seed []byte) (string, error)
	publicOf func(private string) (string, error)

	// isOptional is true if the sender may use a shared secret instead.
	isOptional bool
}

// OnlyVerifies reports whether a source's secret is a public key, with which nothing can be signed. If the secret is
// empty, it reports whether every secret of this provider is.
func (p Provider) OnlyVerifies(secret string) bool {
	return p.keys != nil && (!p.keys.isOptional || p.keys.isPublic(secret))
}

func ed25519FromSeed(seed []byte) (string, error) {
	return signing.PrivateKeyPrefix + base64.StdEncoding.EncodeToString(ed25519.NewKeyFromSeed(seed)), nil
}

func keyMismatch(name string) error {
	return fmt.Errorf("the %s header does not match; the source's secret must be the sender's public key", name)
}
