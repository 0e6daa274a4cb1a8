package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/database"
)

const filterTarget = 0.8

// filters are none, a simple one, and one that is beyond any limit. Each makes a delivery of every event.
var filters = []string{
	"", "event.payload.amount > 1000",
	"event.payload.list.all(a, event.payload.list.all(b, event.payload.list.all(c, a + b + c >= 0)))",
}

// benchFilter compares the relay's rates for events of 1 KiB and one subscription.
func benchFilter(ctx context.Context, dialect database.Dialect) {
	payload := fmt.Appendf(nil, `{"id":"in_1","text":%q,"list":[0%s],"amount":1500}`,
		strings.Repeat("x", 780), strings.Repeat(",0", 99))
	batch := slices.Repeat([]waybill.OutboxEvent{{Type: "paid", Payload: payload}}, 1000)
	var tables []*table
	for _, filter := range filters {
		t := newTable(ctx, dialect)
		defer t.drop(ctx)
		t.addSubscriptions(ctx, 1, waybill.SubscriptionOptions{Filter: filter})
		tables = append(tables, t)
	}
	took := takeTurns(relayRounds, tables, func(t *table) time.Duration { return t.timeRelay(ctx, batch) })
	perSecond := slicex.Map(took, func(d time.Duration) float64 { return relayEvents / d.Seconds() })
	report(dialect, "relay with a simple filter: %.0f events a second against %.0f with none, %s",
		perSecond[1], perSecond[0], atLeast(perSecond[1]/perSecond[0], filterTarget))
	report(dialect, "relay with the costliest filter: %.0f events a second, ratio %.2f", perSecond[2], perSecond[2]/perSecond[0])
}
