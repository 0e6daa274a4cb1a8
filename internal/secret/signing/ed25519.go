package signing

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"filippo.io/edwards25519"
)

// These start the two halves of an Ed25519 key, with which Standard Webhooks makes a signature of the version v1a.
const (
	PrivateKeyPrefix = "whsk_"
	PublicKeyPrefix  = "whpk_"
)

// NewPrivateKey returns a new key as Svix writes one: the seed, and then the public half.
func NewPrivateKey() string {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return PrivateKeyPrefix + base64.StdEncoding.EncodeToString(ed25519.NewKeyFromSeed(seed))
}

// IsPrivateKey reports whether a secret is meant as one.
func IsPrivateKey(secret string) bool {
	return strings.HasPrefix(secret, PrivateKeyPrefix)
}

// PrivateKey decodes a seed, with or without the public half after it. Its error does not quote it.
func PrivateKey(secret string) (ed25519.PrivateKey, error) {
	given := decodeKey(strings.TrimPrefix(secret, PrivateKeyPrefix))
	if len(given) >= ed25519.SeedSize {
		key := ed25519.NewKeyFromSeed(given[:ed25519.SeedSize])
		if len(given) == ed25519.SeedSize || bytes.Equal(given, key) {
			return key, nil
		}
	}
	return nil, errors.New("an Ed25519 private key is whsk_ and then base64 of its 32-byte seed, " +
		"which its public key may follow")
}

// PublicKey decodes a public key.
func PublicKey(text string) (ed25519.PublicKey, error) {
	key := decodeKey(strings.TrimPrefix(text, PublicKeyPrefix))
	if !IsSoundKey(key) {
		return nil, errors.New("an Ed25519 public key is whpk_ and then base64 of 32 bytes")
	}
	return key, nil
}

// IsSoundKey reports whether bytes are a public key. It is false of the few, such as all zeros, under which anybody can sign.
func IsSoundKey(key []byte) bool {
	point, err := new(edwards25519.Point).SetBytes(key)
	return err == nil && point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 0
}

// PublicKeyOf returns what verifies a secret's signatures, or nothing if the secret is not a private key.
func PublicKeyOf(secret string) string {
	key, err := PrivateKey(secret)
	if err != nil || !IsPrivateKey(secret) {
		return ""
	}
	return PublicKeyPrefix + base64.StdEncoding.EncodeToString(key[ed25519.SeedSize:])
}

// Signed returns the bytes that an Ed25519 signature is of.
func Signed(id, timestamp string, body []byte) []byte {
	return slices.Concat([]byte(id+"."+timestamp+"."), body)
}

// decodeKey takes either alphabet, with or without padding, and returns nil for anything else.
func decodeKey(text string) []byte {
	key, err := base64.RawStdEncoding.DecodeString(fromURLAlphabet.Replace(strings.TrimRight(text, "=")))
	if err != nil {
		return nil
	}
	return key
}
