package storage

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/jsonx"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// MaxResult is the size of the largest result of a job.
const MaxResult = 64 * units.KiB

const maxProgressMessage = 1024

// JobProgress is how far a job has got. Every field is optional.
type JobProgress struct {
	// Done and Total count whatever the job works through.
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`

	// Message is up to 1,024 bytes.
	Message string `json:"message,omitempty"`
}

// SetProgress records how far a leased delivery has got, for [Store.GetJob]. Each call is a transaction, and replaces the
// one before. It returns [ErrLeaseLost] if the lease no longer counts.
func (s *Store) SetProgress(ctx context.Context, lease Lease, progress JobProgress) error {
	if progress.Done < 0 || progress.Total < 0 {
		return errorf(ErrInvalid, "the progress is %d of %d; neither can be negative", progress.Done, progress.Total)
	}
	encoded, err := json.Marshal(progress)
	if err := cmp.Or(check.Text("message", progress.Message, maxProgressMessage), err); err != nil {
		return err
	}
	return single(s.settleMany(ctx, []Lease{lease}, holdOn, func(t *tx, held []driver.Delivery) error {
		if len(held) == 0 {
			return nil
		}
		if err := t.requireFence("a job's progress", 2); err != nil {
			return err
		}
		return t.PutProgress(t.ctx, held[0].ID, encoded)
	}))
}

// CompleteWith is Complete with a result, for [Store.GetJob]. That is any JSON value of up to [MaxResult], or nil for none.
// A handler may call it, and then return nil as usual.
func (s *Store) CompleteWith(ctx context.Context, lease Lease, result json.RawMessage) error {
	if err := checkResult(result); err != nil {
		return err
	}
	return s.settleOne(ctx, lease, func(t *tx, held []driver.Delivery) error {
		if len(held) == 0 {
			return nil
		}
		if err := t.putResult(lease.DeliveryID, result); err != nil {
			return err
		}
		return t.complete(held)
	})
}

// CompleteWithTx is CompleteTx with a result.
func (s *Store) CompleteWithTx(ctx context.Context, caller Tx, lease Lease, result json.RawMessage) error {
	s = s.homeOfID(int64(lease.DeliveryID))
	if err := checkResult(result); err != nil {
		return err
	}
	return s.joining(caller)(ctx, func(t *tx) error {
		if err := t.completeJoined(lease); err != nil {
			return err
		}
		return t.putResult(lease.DeliveryID, result)
	})
}

func checkResult(result json.RawMessage) error {
	switch {
	case len(result) > MaxResult:
		return errorf(ErrTooLarge, "the result is %s; the limit is %s, so store it elsewhere and return its address",
			units.Size(len(result)), units.Size(MaxResult))
	case len(result) > 0 && !jsonx.Embeddable(result):
		return errorf(ErrInvalid, "the result is not JSON in UTF-8, nested at most %d deep", jsonx.MaxDepth)
	}
	return nil
}

func (t *tx) putResult(id DeliveryID, result json.RawMessage) error {
	if len(result) == 0 {
		return nil
	}
	if err := t.requireFence("a job's result", 2); err != nil {
		return err
	}
	return t.PutResult(t.ctx, int64(id), result)
}
