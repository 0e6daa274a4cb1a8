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

// filters each take every event, so that the relay makes the same deliveries. The last is beyond any limit.
var filters = []struct{ name, filter string }{
	{"no filter", ""},
	{"a simple filter", "event.payload.amount > 1000"},
	{"the costliest filter", "event.payload.list.all(a, event.payload.list.all(b, event.payload.list.all(c, a + b + c >= 0)))"},
}

// benchFilter compares the relay's rates for events of 1 KiB and one subscription.
func benchFilter(ctx context.Context, dialect database.Dialect) {
	payload := fmt.Appendf(nil, `{"id":"in_1","text":%q,"list":[0%s],"amount":1500}`,
		strings.Repeat("x", 780), strings.Repeat(",0", 99))
	batch := slices.Repeat([]waybill.OutboxEvent{{Type: "paid", Payload: payload}}, 1000)
	var tables []*table
	for _, f := range filters {
		t := newTable(ctx, dialect)
		defer t.drop(ctx)
		t.addSubscriptions(ctx, 1, waybill.SubscriptionOptions{Filter: f.filter})
		tables = append(tables, t)
	}
	took := takeTurns(relayRounds, tables, func(t *table) time.Duration { return t.timeRelay(ctx, batch) })
	perSecond := slicex.Map(took, func(d time.Duration) float64 { return relayEvents / d.Seconds() })
	for i, f := range filters[1:] {
		report(dialect, "relay with %s: %.0f events a second against %.0f with none, %s",
			f.name, perSecond[i+1], perSecond[0], atLeast(perSecond[i+1]/perSecond[0], filterTarget))
	}
}
