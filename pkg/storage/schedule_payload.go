package storage

import (
	"context"
	"errors"
	"fmt"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// A schedule's payload is encrypted whenever those of events are.

// scheduleOwner binds a ciphertext to its schedule. It is part of the stored format.
func scheduleOwner(row driver.Schedule) string {
	return "schedule:" + row.Name
}

func (s *Store) schedulePayload(row driver.Schedule) ([]byte, error) {
	if !row.Encrypted {
		return append([]byte{}, row.Payload...), nil // A driver may give nil for an empty one, and nil would mean {}.
	}
	if len(s.keys) == 0 {
		return nil, fmt.Errorf("the payload of schedule %s is encrypted; %s", row.Name, keyAdvice)
	}
	payload, err := s.keys.OpenBytes(scheduleOwner(row), row.Payload)
	if err != nil {
		return nil, fmt.Errorf("the payload of schedule %s cannot be read: %w", row.Name, err)
	}
	return append([]byte{}, payload...), nil
}

func (t *tx) setSchedulePayload(row *driver.Schedule, payload []byte) error {
	setting, err := t.counter(encryption)
	switch {
	case err != nil:
		return err
	case setting != encryptionOn:
		row.Payload, row.Encrypted = payload, false
	case len(t.store.keys) == 0:
		return errNoPayloadKey
	default:
		t.store.sealSchedule(row, payload)
	}
	return nil
}

func (s *Store) sealSchedule(row *driver.Schedule, payload []byte) {
	row.Payload, row.Encrypted = s.keys[0].SealBytes(scheduleOwner(*row), payload), true
}

// rekeySchedules is the part of Rekey that goes through the schedules, a page in each transaction.
func (s *Store) rekeySchedules(ctx context.Context, alsoClear bool, total *Rekeyed) error {
	for after := ""; ; {
		var page []driver.Schedule
		done, err := result(ctx, s.write, func(t *tx) (done Rekeyed, err error) {
			if page, err = t.ListSchedules(t.ctx, after); err != nil {
				return done, err
			}
			for _, row := range page {
				if err := t.rekeySchedule(row.Name, alsoClear, &done); err != nil {
					return done, err
				}
			}
			return done, t.auditRekeyedPayloads(done, *total)
		})
		if err != nil || len(page) == 0 {
			return err
		}
		total.addPayloads(done)
		after = page[len(page)-1].Name
	}
}

// rekeySchedule locks it, so that it cannot write back options that have just been replaced.
func (t *tx) rekeySchedule(name string, alsoClear bool, done *Rekeyed) error {
	row, err := t.oneSchedule(name, driver.Queries.LockSchedule)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil || row.Encrypted && t.store.keys[0].Sealed(row.Payload) || !row.Encrypted && !alsoClear {
		return err
	}
	if payload, err := t.store.schedulePayload(row); err != nil {
		done.Unreadable = append(done.Unreadable, err.Error())
	} else {
		t.store.sealSchedule(&row, payload)
		done.Payloads++
	}
	return t.UpdateSchedule(t.ctx, row)
}
