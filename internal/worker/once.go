package worker

import (
	"context"

	"github.com/waybillhq/waybill/internal/workloop"
	"github.com/waybillhq/waybill/pkg/storage"
)

// RunOnce is [workloop.RunOnce] for a delivery that the caller has claimed.
func RunOnce(ctx context.Context, store *storage.Store, claimed storage.Claimed, handler Handler) (handlerErr, err error) {
	backend := queueBackend{store: store, handler: handler}
	return workloop.RunOnce(ctx, backend, backend.taskOf(&claimed))
}
