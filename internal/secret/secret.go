// Package secret encrypts secrets for storage.
//
// A ciphertext is a version byte, the first 8 bytes of the key's SHA-256, and then an AES-256-GCM nonce, text and tag.
// The tag also covers the secret's owner, so a ciphertext copied to another row does not open.
package secret

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	version   = 1
	keySize   = 32
	keyIDSize = 8
)

// Key seals and opens secrets.
type Key struct {
	header []byte
	aead   cipher.AEAD
}

// GenerateKey returns a new key in the form that ParseKey reads.
func GenerateKey() string {
	raw := make([]byte, keySize)
	rand.Read(raw)
	return base64.StdEncoding.EncodeToString(raw)
}

// ParseKey reads 32 bytes in base64. Its errors do not quote the text.
func ParseKey(text string) (*Key, error) {
	const remedy = "make one with: openssl rand -base64 32"
	text = strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(strings.TrimSpace(text), "="))
	raw, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		return nil, errors.New("the secret key is not base64; " + remedy)
	}
	if len(raw) != keySize {
		return nil, fmt.Errorf("the secret key is %d bytes and must be %d; %s", len(raw), keySize, remedy)
	}
	return keyOf(raw)
}

// KeyFrom derives a key from a random token, for what only that token's holder may read.
func KeyFrom(token string) *Key {
	raw := sha256.Sum256([]byte("key of " + token))
	key, _ := keyOf(raw[:]) // It fails only for another length.
	return key
}

func keyOf(raw []byte) (*Key, error) {
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	id := sha256.Sum256(raw)
	return &Key{header: append([]byte{version}, id[:keyIDSize]...), aead: aead}, nil
}

// Seal encrypts the secret of the named owner.
func (k *Key) Seal(owner, secret string) []byte {
	return k.SealBytes(owner, []byte(secret))
}

// SealBytes is Seal for a payload.
func (k *Key) SealBytes(owner string, data []byte) []byte {
	return k.aead.Seal(slices.Clone(k.header), nil, data, []byte(owner)) // The AEAD makes its own nonce.
}

// IsCiphertext reports whether some bytes begin as a ciphertext does.
func IsCiphertext(data []byte) bool {
	return len(data) > keyIDSize && data[0] == version
}

// Sealed reports whether this key sealed the ciphertext.
func (k *Key) Sealed(ciphertext []byte) bool {
	return bytes.HasPrefix(ciphertext, k.header)
}

// Ring is the keys that a process has. The first one seals new secrets, and the others only open old ones.
type Ring []*Key

// ParseRing is ParseKey for each text.
func ParseRing(texts []string) (Ring, error) {
	var ring Ring
	for _, text := range texts {
		key, err := ParseKey(text)
		if err != nil {
			return nil, err
		}
		ring = append(ring, key)
	}
	return ring, nil
}

// Open decrypts a secret with the key that sealed it. The ring must not be empty.
func (r Ring) Open(owner string, sealed []byte) (string, error) {
	secret, err := r.OpenBytes(owner, sealed)
	return string(secret), err
}

// OpenBytes is Open for a payload.
func (r Ring) OpenBytes(owner string, sealed []byte) ([]byte, error) {
	at := slices.IndexFunc(r, func(k *Key) bool { return k.Sealed(sealed) })
	return r[max(at, 0)].openBytes(owner, sealed) // If no key matches, the first one's error says which is needed.
}

// Open decrypts what Seal returned for the same owner.
func (k *Key) Open(owner string, sealed []byte) (string, error) {
	return Ring{k}.Open(owner, sealed)
}

func (k *Key) openBytes(owner string, sealed []byte) ([]byte, error) {
	if !IsCiphertext(sealed) {
		return nil, errors.New("it is stored in a form that this version does not know")
	}
	body, ours := bytes.CutPrefix(sealed, k.header)
	if !ours {
		return nil, fmt.Errorf("it was encrypted with secret key %x, and this process has key %x",
			sealed[1:len(k.header)], k.header[1:])
	}
	data, err := k.aead.Open(nil, nil, body, []byte(owner))
	if err != nil {
		return nil, errors.New("it is damaged, or was stored for something else")
	}
	return data, nil
}
