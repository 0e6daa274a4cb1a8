package storage

import (
	"time"
)

// timeAt converts a stored time.
func timeAt(micros int64) time.Time {
	return time.UnixMicro(micros).UTC()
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

func timeOrZero(column *int64) time.Time {
	if column == nil {
		return time.Time{}
	}
	return timeAt(*column)
}
