package storage

import (
	"fmt"

	"github.com/waybillhq/waybill/internal/secret"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// StoredPayload is a payload as a table has it. It is for waybill schema partition, which works while no store can.
type StoredPayload struct {
	EventID, Bytes []byte

	// Size is that of the payload as it came.
	Size int64
}

// NoticeIsAbout returns the event that one of Waybill's notices names, or the zero id if this names none.
func (p StoredPayload) NoticeIsAbout(secretKeys ...string) (EventID, error) {
	keys, err := secret.ParseRing(secretKeys)
	if err != nil {
		return EventID{}, err
	}
	payload, err := originalPayload(driver.Event{PublicID: p.EventID, Payload: p.Bytes, Size: p.Size}, keys)
	if err != nil {
		return EventID{}, fmt.Errorf("the payload of the notice %s cannot be read: %w", EventID(p.EventID), err)
	}
	n, _ := decodeOptions[notice](payload) // An application may have used the type.
	id, _ := ParseEventID(n.Data.EventID)
	return id, nil
}
