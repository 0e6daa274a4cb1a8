// Package eventid makes the public ids of events.
//
// Every repeat of a keyed event gets the same id, so the unique index on ids is what recognises repeats, and an emitter
// can return the first event's id without looking it up. The derivation is part of the stored format.
package eventid

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/google/uuid"
)

// Kind keeps the keys of different kinds of event apart.
type Kind string

// The kinds, each with the parts that say where a key is unique.
const (
	Source     Kind = "source"     // The source's name, and a job's tenant if it has one.
	Outbox     Kind = "outbox"     // The tenant.
	CloudEvent Kind = "cloudevent" // The tenant, and the event's source.
)

// New returns the id for a key within its scope, or a UUIDv7 if there is no key.
func New(kind Kind, key string, scope ...string) [16]byte {
	if key == "" {
		return uuid.Must(uuid.NewV7())
	}
	var input []byte
	for _, part := range slices.Concat([]string{string(kind)}, scope, []string{key}) {
		input = append(binary.BigEndian.AppendUint64(input, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(input)
	return [16]byte(sum[:])
}
