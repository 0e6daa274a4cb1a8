package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// Event is something that happened, or a job to do. It never changes.
type Event struct {
	ID      EventID
	Type    string
	Subject string

	// Source is the name of the source, and so of the queue, through which it came.
	Source string

	// Key is the provider's delivery id, or the key of a job.
	Key string

	// Metadata is a JSON object, or nil.
	Metadata json.RawMessage

	// Headers are the provider's own headers on a webhook.
	Headers http.Header

	ContentType string

	// Payload is exactly the bytes that were given.
	Payload []byte

	CreatedAt time.Time
}

// GetEvent returns an event with its payload.
func (s *Store) GetEvent(ctx context.Context, id EventID) (event Event, err error) {
	err = s.read(ctx, func(t *tx) error {
		heads, err := t.FindEvents(t.ctx, [][]byte{id[:]})
		if err != nil {
			return err
		}
		var rows []driver.Event
		if len(heads) > 0 {
			if rows, err = t.GetEvents(t.ctx, []int64{heads[0].ID}); err != nil {
				return err
			}
		}
		if len(rows) == 0 {
			return errorf(ErrNotFound, "there is no event %s; it may be past its retention", id)
		}
		event, err = eventFrom(rows[0])
		return err
	})
	return event, err
}

func eventFrom(row driver.Event) (Event, error) {
	event := Event{
		ID:          EventID(row.PublicID),
		Type:        row.Type,
		Subject:     row.Subject,
		Source:      row.Source,
		Key:         row.IdempotencyKey,
		ContentType: row.ContentType,
		Payload:     row.Payload,
		CreatedAt:   timeAt(row.CreatedAt),
	}
	// Drivers differ on whether an empty value is nil.
	if event.Payload == nil {
		event.Payload = []byte{}
	}
	if len(row.Metadata) > 0 {
		event.Metadata = row.Metadata
	}
	if len(row.Headers) > 0 {
		if err := json.Unmarshal(row.Headers, &event.Headers); err != nil {
			return Event{}, fmt.Errorf("read the headers of event %s: %w", event.ID, err)
		}
	}
	return event, nil
}

// eventSize is what byte budgets count.
func eventSize(row driver.Event) int64 {
	return int64(len(row.Payload) + len(row.Metadata) + len(row.Headers))
}
