package storage

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// maxUnreadable bounds the payloads that Rekey names, since a lost key can take millions with it.
const maxUnreadable = 100

// rekeyPayloads goes through every schedule and event, in batches, if any payload has ever been encrypted.
func (s *Store) rekeyPayloads(ctx context.Context, total *Rekeyed) error {
	setting, err := result(ctx, s.read, func(t *tx) (int64, error) { return t.counter(encryption) })
	if err != nil || setting == 0 {
		return err
	}
	if err := s.rekeySchedules(ctx, setting == encryptionOn, total); err != nil {
		return err
	}
	for after := int64(0); ; {
		var batch []driver.EventLabels
		done, err := result(ctx, s.write, func(t *tx) (Rekeyed, error) {
			rows, err := t.ScanEventsForward(t.ctx, after, sweepRows)
			if err != nil || len(rows) == 0 {
				batch = nil
				return Rekeyed{}, err
			}
			batch = withinBudget(rows, sweepBytes, func(row driver.EventLabels) int64 { return row.Size })
			done, err := t.rekeyEvents(slicex.Map(batch, idOfLabels), setting == encryptionOn)
			if err != nil {
				return done, err
			}
			return done, t.auditRekeyedPayloads(done, *total)
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		total.addPayloads(done)
		after = batch[len(batch)-1].ID
	}
}

// auditRekeyedPayloads records only the first batch that changes any. An entry for each would bury the others.
func (t *tx) auditRekeyedPayloads(batch, before Rekeyed) error {
	if batch.Payloads == 0 || before.Payloads > 0 {
		return nil
	}
	return t.audit(act{action: "payloads.rekey"})
}

func (r *Rekeyed) addPayloads(batch Rekeyed) {
	room := max(maxUnreadable-len(r.Unreadable), 0)
	r.Unreadable = append(r.Unreadable, batch.Unreadable[:min(len(batch.Unreadable), room)]...)
	r.Payloads += batch.Payloads
}

// rekeyEvents locks them, so that it cannot write back a payload that has just been erased.
func (t *tx) rekeyEvents(ids []int64, alsoClear bool) (done Rekeyed, _ error) {
	if _, err := t.LockEvents(t.ctx, ids); err != nil {
		return done, err
	}
	rows, err := t.GetEvents(t.ctx, ids)
	key := t.store.keys[0]
	for _, row := range rows {
		if row.ErasedAt != nil || isEncrypted(row) && key.Sealed(row.Payload) || !isEncrypted(row) && !alsoClear {
			continue
		}
		payload, err := decryptedPayload(row, t.store.keys)
		if err != nil {
			done.Unreadable = append(done.Unreadable, fmt.Sprintf("the payload of event %s: %v", EventID(row.PublicID), err))
			continue
		}
		if err := t.SetPayload(t.ctx, key.SealBytes(payloadOwner(row), payload), row.ID); err != nil {
			return done, err
		}
		done.Payloads++
	}
	return done, err
}
