package storage

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/google/uuid"
)

// EventID is an event's public id: 128 bits, written like a UUID.
type EventID [16]byte

// ParseEventID reads what [EventID.String] wrote.
func ParseEventID(text string) (EventID, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return EventID{}, errorf(ErrInvalid, "%.60q is not an event id", text)
	}
	return EventID(id), nil
}

func (id EventID) String() string {
	return uuid.UUID(id).String()
}

// MarshalText implements encoding.TextMarshaler.
func (id EventID) MarshalText() ([]byte, error) {
	return []byte(id.String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *EventID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseEventID(string(text))
	return err
}

// newEventID gives every repeat of a keyed event the same id, so the unique index on ids is what recognises repeats.
// The derivation is part of the stored format.
func newEventID(source, key string) EventID {
	if key == "" {
		return EventID(uuid.Must(uuid.NewV7()))
	}
	var input []byte
	for _, part := range []string{"source", source, key} {
		input = append(binary.BigEndian.AppendUint64(input, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(input)
	return EventID(sum[:len(EventID{})])
}
