package storage

import (
	"context"
)

// lookups lets callers that ask the same at the same time share one read.
type lookups[Answer any] struct {
	groups[*Answer]
}

// get never returns an answer that was read before it was called.
func (l *lookups[Answer]) get(ctx context.Context, s *Store, name string, read func(*tx) (Answer, error)) (answer Answer, _ error) {
	err := l.share(ctx, groupKey{s.view, name}, &answer, load{}, func(ctx context.Context, askers []*Answer) error {
		return s.read(ctx, func(t *tx) error {
			found, err := read(t)
			for _, asker := range askers {
				*asker = found
			}
			return err
		})
	})
	return answer, err
}
