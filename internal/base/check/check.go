// Package check holds the rules on input that the store and the emitter share. It links no database driver.
package check

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/units"
)

// The limits on input. Those on text are the sizes of the MySQL columns.
const (
	MaxLabel    = 255  // type, tenant, actor, key, content type
	MaxSubject  = 1024 // and source
	MaxMetadata = 64 * units.KiB

	MaxBatch = 1000

	// PayloadCeiling is the highest that a payload limit can be set. A payload of that size still fits in one
	// message to a server after the driver has escaped it or written it in hex.
	PayloadCeiling = 256 * units.MiB
)

// The kinds of error for input. The public packages document them.
var (
	ErrInvalid  = errors.New("invalid input")
	ErrTooLarge = Errorf(ErrInvalid, "too large")
)

// KindError matches a kind of error, such as ErrInvalid, in errors.Is. Its message leaves out the kind's own text.
type KindError struct {
	kind, cause error
}

// Errorf is like fmt.Errorf, and returns a KindError of the given kind.
func Errorf(kind error, format string, args ...any) error {
	return &KindError{kind: kind, cause: fmt.Errorf(format, args...)}
}

func (e *KindError) Error() string   { return e.cause.Error() }
func (e *KindError) Unwrap() []error { return []error{e.kind, e.cause} }

// Text checks that all three dialects can store the text unchanged. The error calls it by the name in what.
func Text(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return Errorf(ErrInvalid, "the %s is %d bytes long; the limit is %d", what, len(text), limit)
	case !utf8.ValidString(text):
		return Errorf(ErrInvalid, "the %s is not valid UTF-8", what)
	case strings.ContainsRune(text, 0):
		return Errorf(ErrInvalid, "the %s contains a NUL character", what)
	}
	return nil
}

// Payload checks a payload's size.
func Payload(payload []byte, limit int64) error {
	if size := int64(len(payload)); size > limit {
		return Errorf(ErrTooLarge, "the payload is %s; the limit is %s", units.Size(size), units.Size(limit))
	}
	return nil
}

// PayloadLimit checks the value of a setting that limits the size of payloads.
func PayloadLimit(limit int64) error {
	if limit < 0 || limit > PayloadCeiling {
		return Errorf(ErrInvalid, "the payload limit is %s; it can be at most %s",
			units.Size(limit), units.Size(PayloadCeiling))
	}
	return nil
}

// Metadata checks that metadata is empty or a JSON object.
func Metadata(metadata []byte) error {
	switch {
	case len(metadata) == 0:
		return nil
	case len(metadata) > MaxMetadata:
		return Errorf(ErrInvalid, "the metadata is %s; the limit is %s",
			units.Size(len(metadata)), units.Size(MaxMetadata))
	case !jsonx.Embeddable(metadata) || bytes.TrimSpace(metadata)[0] != '{':
		return Errorf(ErrInvalid, "the metadata is not a JSON object in UTF-8, nested at most %d deep", jsonx.MaxDepth)
	}
	return nil
}

// Count checks the size of a batch, and returns it in the type that a query's LIMIT takes.
func Count(what string, n int) (int32, error) {
	if n < 1 || n > MaxBatch {
		return 0, Errorf(ErrInvalid, "%s is %d; it must be from 1 to %d", what, n, MaxBatch)
	}
	return int32(n), nil
}

// Each checks the events of one call, and says which is at fault if there are several.
func Each[T any](events []T, check func(int, T) error) error {
	if len(events) > MaxBatch {
		_, err := Count("the number of events", len(events))
		return err
	}
	for i, event := range events {
		if err := check(i, event); err != nil {
			if len(events) == 1 {
				return err
			}
			return fmt.Errorf("event %d: %w", i, err)
		}
	}
	return nil
}

// Clean makes any text pass Text. It is for reports of failure, which must not fail in their turn.
func Clean(text string, limit int) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if len(text) <= limit {
		return text
	}
	const mark = "…"
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// fieldError says which of a request's options an error is about.
type fieldError struct {
	error
	field string
}

func (e fieldError) Unwrap() error { return e.error }

// InField marks an error as being about one option, by its name in the API, so that a form can point at it. It changes
// neither the error's text nor its kind, and returns nil for nil.
func InField(field string, err error) error {
	if err == nil || FieldOf(err) != "" {
		return err
	}
	return fieldError{err, field}
}

// FieldOf returns what InField was given, or nothing.
func FieldOf(err error) string {
	marked, _ := errors.AsType[fieldError](err)
	return marked.field
}
