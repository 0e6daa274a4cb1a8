package sqlite

import (
	"context"

	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// These are the generated queries whose parameters or rows have a generated type. The others need no adapter.

func (a adapter) EnsureQueue(ctx context.Context, q driver.NewQueue) error {
	return a.Queries.EnsureQueue(ctx, q)
}

func (a adapter) FindQueue(ctx context.Context, name *string) ([]driver.Queue, error) {
	return driver.Queues(a.Queries.FindQueue(ctx, name))
}

func (a adapter) FindLatestQueue(ctx context.Context, name string) ([]driver.Queue, error) {
	return driver.Queues(a.Queries.FindLatestQueue(ctx, name))
}

func (a adapter) GetQueues(ctx context.Context, ids []int64) ([]driver.Queue, error) {
	return driver.Queues(a.Queries.GetQueues(ctx, ids))
}

func (a adapter) ListQueues(ctx context.Context, afterName *string, kind string, limit int32) ([]driver.Queue, error) {
	return driver.Queues(a.Queries.ListQueues(ctx, afterName, kind, limit))
}

func (a adapter) NextTombstone(ctx context.Context, now *int64) ([]driver.Queue, error) {
	return driver.Queues(a.Queries.NextTombstone(ctx, now))
}

func (a adapter) GetSources(ctx context.Context, queueIDs []int64) ([]driver.Source, error) {
	return driver.Sources(a.Queries.GetSources(ctx, queueIDs))
}

func (a adapter) FindEvents(ctx context.Context, publicIDs [][]byte) ([]driver.EventHead, error) {
	return driver.EventHeads(a.Queries.FindEvents(ctx, publicIDs))
}

func (a adapter) GetEventHeads(ctx context.Context, ids []int64) ([]driver.EventHead, error) {
	return driver.EventHeads(a.Queries.GetEventHeads(ctx, ids))
}

func (a adapter) GetEvents(ctx context.Context, ids []int64) ([]driver.Event, error) {
	return driver.Events(a.Queries.GetEvents(ctx, ids))
}

func (a adapter) InsertReplay(ctx context.Context, d driver.NewDelivery) (int64, error) {
	return a.Queries.InsertReplay(ctx, d)
}

func (a adapter) WalkQueue(ctx context.Context, state string, queueID int64, limit int32) ([]driver.Candidate, error) {
	return driver.Candidates(a.Queries.WalkQueue(ctx, state, queueID, limit))
}

func (a adapter) WalkDue(ctx context.Context, state string, cutoff int64, limit int32) ([]driver.Delivery, error) {
	return driver.Deliveries(a.Queries.WalkDue(ctx, state, cutoff, limit))
}

func (a adapter) GetDeliveries(ctx context.Context, ids []int64) ([]driver.Delivery, error) {
	return driver.Deliveries(a.Queries.GetDeliveries(ctx, ids))
}

func (a adapter) DeliveriesOfEvents(ctx context.Context, eventIDs []int64) ([]driver.Delivery, error) {
	return driver.Deliveries(a.Queries.DeliveriesOfEvents(ctx, eventIDs))
}

func (a adapter) ListDeliveries(ctx context.Context, p driver.DeliveryPage) ([]driver.Delivery, error) {
	return driver.Deliveries(a.Queries.ListDeliveries(ctx, p))
}

func (a adapter) ListDeadLetters(ctx context.Context, p driver.DeadLetterPage) ([]driver.Delivery, error) {
	return driver.Deliveries(a.Queries.ListDeadLetters(ctx, p))
}

func (a adapter) ListAttempts(ctx context.Context, deliveryID int64) ([]driver.Attempt, error) {
	return driver.Attempts(a.Queries.ListAttempts(ctx, deliveryID))
}

func (a adapter) ListRemovals(ctx context.Context, limit int32) ([]driver.Removal, error) {
	return driver.Removals(a.Queries.ListRemovals(ctx, limit))
}

func (a adapter) SizeStaged(ctx context.Context, limit int32) ([]driver.StagedSize, error) {
	return driver.StagedSizes(a.Queries.SizeStaged(ctx, limit))
}

func (a adapter) GetStaged(ctx context.Context, ids []int64) ([]driver.Staged, error) {
	return driver.StagedRows(a.Queries.GetStaged(ctx, ids))
}

func (a adapter) ListRejected(ctx context.Context, afterID int64, limit int32) ([]driver.Rejected, error) {
	return driver.RejectedRows(a.Queries.ListRejected(ctx, afterID, limit))
}

func (a adapter) ReadLog(ctx context.Context, afterPosition *int64, limit int32) ([]driver.LogEntry, error) {
	return driver.LogEntries(a.Queries.ReadLog(ctx, afterPosition, limit))
}

func (a adapter) ReadLogBySubject(ctx context.Context, label string, afterPosition *int64, limit int32) ([]driver.LogEntry, error) {
	return driver.LogEntries(a.Queries.ReadLogBySubject(ctx, label, afterPosition, limit))
}

func (a adapter) ReadLogByTenant(ctx context.Context, label string, afterPosition *int64, limit int32) ([]driver.LogEntry, error) {
	return driver.LogEntries(a.Queries.ReadLogByTenant(ctx, label, afterPosition, limit))
}

func (a adapter) ReadLogByType(ctx context.Context, label string, afterPosition *int64, limit int32) ([]driver.LogEntry, error) {
	return driver.LogEntries(a.Queries.ReadLogByType(ctx, label, afterPosition, limit))
}

func (a adapter) GetConsumers(ctx context.Context, queueIDs []int64) ([]driver.Consumer, error) {
	return driver.Consumers(a.Queries.GetConsumers(ctx, queueIDs))
}

func (a adapter) AllConsumers(ctx context.Context) ([]driver.Consumer, error) {
	return driver.Consumers(a.Queries.AllConsumers(ctx))
}

func (a adapter) UpdateConsumer(ctx context.Context, c driver.Consumer) error {
	return a.Queries.UpdateConsumer(ctx, c)
}
