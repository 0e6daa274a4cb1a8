package storage

import (
	"encoding/json"
	"time"
)

// timeAt converts a stored time.
func timeAt(micros int64) time.Time {
	return time.UnixMicro(micros).UTC()
}

func timeOrZero(column *int64) time.Time {
	if column == nil {
		return time.Time{}
	}
	return timeAt(*column)
}

// timeColumn is the reverse of timeOrZero.
func timeColumn(at time.Time) *int64 {
	if at.IsZero() {
		return nil
	}
	return new(at.UnixMicro())
}

// after returns the stored time that is d from now.
func (t *tx) after(d time.Duration) int64 {
	return t.now + d.Microseconds()
}

// durationOf converts a stored duration.
func durationOf(micros int64) time.Duration {
	return time.Duration(micros) * time.Microsecond
}

// valueOf converts a column that may be NULL.
func valueOf[T any](column *T) (value T) {
	if column != nil {
		return *column
	}
	return value
}

// orNull is the reverse: an option that is not set is stored as NULL.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// textColumn is orNull for text that is stored as bytes.
func textColumn(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// only returns the one result of a query or a batch that is sure to have one.
func only[T any](results []T, err error) (result T, _ error) {
	if err != nil {
		return result, err
	}
	return results[0], nil
}

// decodeOptions reads a column that holds a JSON object, or NULL.
func decodeOptions[T any](column []byte) (options T, err error) {
	if len(column) > 0 {
		err = json.Unmarshal(column, &options)
	}
	return options, err
}

// encodeOptions returns such a column's new value. It keeps the keys that T does not have, which a later version wrote.
func encodeOptions[T any](column []byte, options T) ([]byte, error) {
	known, _ := decodeOptions[T](column) // New options must be able to mend a column that cannot be read.
	knownText, err := json.Marshal(known)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	return withUnknownKeys(text, column, knownText)
}

// withUnknownKeys adds to an object the keys, at any depth, that stored has and known lacks.
func withUnknownKeys(object, stored, known json.RawMessage) (json.RawMessage, error) {
	merged, knownMembers := membersOf(object), membersOf(known)
	for key, value := range membersOf(stored) {
		switch {
		case knownMembers[key] == nil && merged[key] == nil:
			merged[key] = value
		case len(membersOf(value)) > 0:
			inner, err := withUnknownKeys(merged[key], value, knownMembers[key])
			if err != nil {
				return nil, err
			}
			if merged[key] != nil || len(membersOf(inner)) > 0 { // What has been removed leaves no empty object.
				merged[key] = inner
			}
		}
	}
	return json.Marshal(merged)
}

// membersOf finds none in anything but an object.
func membersOf(value json.RawMessage) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil || members == nil {
		return map[string]json.RawMessage{}
	}
	return members
}

// namesColumn is a JSON array, or NULL for none.
func namesColumn(names []string) ([]byte, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return json.Marshal(names)
}
