package postgres

import (
	"cmp"
	"context"
	"math"

	"github.com/waybillhq/waybill/internal/staged"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
	"github.com/waybillhq/waybill/pkg/storage/internal/postgres/gen"
)

// An INSERT of many rows takes one array for each column.

func (a adapter) InsertEvents(ctx context.Context, events []driver.Event) ([]driver.EventHead, error) {
	p := gen.InsertEventsParams{Absent: math.MinInt64} // These arrays cannot hold NULL.
	orAbsent := func(value *int64) int64 { return *cmp.Or(value, &p.Absent) }
	for _, e := range events {
		p.PublicIds = append(p.PublicIds, e.PublicID)
		p.Types = append(p.Types, e.Type)
		p.Tenants = append(p.Tenants, e.Tenant)
		p.Subjects = append(p.Subjects, e.Subject)
		p.Sources = append(p.Sources, e.Source)
		p.Actors = append(p.Actors, e.Actor)
		p.IdempotencyKeys = append(p.IdempotencyKeys, e.IdempotencyKey)
		p.ContentTypes = append(p.ContentTypes, e.ContentType)
		p.CreatedAts = append(p.CreatedAts, e.CreatedAt)
		p.Positions = append(p.Positions, orAbsent(e.Position))
		p.OccurredAts = append(p.OccurredAts, orAbsent(e.OccurredAt))
		p.Sizes = append(p.Sizes, e.Size)
		p.Metadata = append(p.Metadata, e.Metadata)
		p.Headers = append(p.Headers, e.Headers)
		p.Payloads = append(p.Payloads, e.Payload)
	}
	return driver.EventHeads(a.Queries.InsertEvents(ctx, p))
}

func (a adapter) InsertDeliveries(ctx context.Context, deliveries []driver.NewDelivery) error {
	var p gen.InsertDeliveriesParams
	for _, d := range deliveries {
		p.QueueIds = append(p.QueueIds, d.QueueID)
		p.EventIds = append(p.EventIds, d.EventID)
		p.States = append(p.States, d.State)
		p.EventSizes = append(p.EventSizes, d.EventSize)
		p.CreatedAts = append(p.CreatedAts, d.CreatedAt)
		p.DueAts = append(p.DueAts, d.DueAt)
	}
	return a.Queries.InsertDeliveries(ctx, p)
}

func (a adapter) InsertAttempts(ctx context.Context, attempts []driver.Attempt) error {
	var p gen.InsertAttemptsParams
	for _, attempt := range attempts {
		p.DeliveryIds = append(p.DeliveryIds, attempt.DeliveryID)
		p.QueueIds = append(p.QueueIds, attempt.QueueID)
		p.Numbers = append(p.Numbers, attempt.Number)
		p.Outcomes = append(p.Outcomes, attempt.Outcome)
		p.Errors = append(p.Errors, attempt.Error)
		p.CreatedAts = append(p.CreatedAts, attempt.CreatedAt)
	}
	return a.Queries.InsertAttempts(ctx, p)
}

func (a adapter) InsertRemovals(ctx context.Context, removals []driver.Removal) error {
	var deliveryIDs, eventIDs, eventSizes []int64
	for _, r := range removals {
		deliveryIDs = append(deliveryIDs, r.DeliveryID)
		eventIDs = append(eventIDs, r.EventID)
		eventSizes = append(eventSizes, r.EventSize)
	}
	return a.Queries.InsertRemovals(ctx, deliveryIDs, eventIDs, eventSizes)
}

func (a adapter) Stage(ctx context.Context, statement staged.Statement) error {
	_, err := a.unqualified.Exec(ctx, statement.SQL, statement.Args...)
	return err
}
