package cli

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/pkg/api/wire"
)

type consumersCommand struct {
	List   listConsumers  `cmd:"" default:"1" help:"List the consumers with their lag."`
	Show   showConsumer   `cmd:"" help:"Show a consumer."`
	Put    putConsumer    `cmd:"" aliases:"create" help:"Register a consumer, or change its types and filter."`
	Seek   seekConsumer   `cmd:"" help:"Put a consumer's cursor at a position or a time."`
	Delete deleteConsumer `cmd:"" help:"Unregister a consumer."`
}

func (q queueStates) consumerRow(c wire.Consumer) row {
	return row{
		{"CONSUMER", c.Name}, {"TYPES", typesText(c.EventTypes)},
		{"STATE", q.of(c.Name, false, c.Paused)}, {"POSITION", fmt.Sprint(c.Position)},
		{"BEHIND", fmt.Sprint(c.LagEvents)}, {"LAG", secondsText(c.LagSeconds)},
		{"SEEN", timeText(c.SeenAt)}, {"LAST ERROR", short(c.LastError)},
	}
}

type listConsumers struct{}

func (listConsumers) Run(ctx context.Context, s *session) error {
	nameOf := func(c wire.Consumer) string { return c.Name }
	return printWithStates(ctx, s, s.api.ListConsumers, wire.Paging{}, nameOf, queueStates.consumerRow)
}

type showConsumer struct{ nameArgument }

func (c showConsumer) Run(ctx context.Context, s *session) error {
	return s.show(s.api.GetConsumer(ctx, c.Name))
}

type putConsumer struct {
	nameArgument
	EventTypes  []string       `placeholder:"TYPE" help:"Types, or prefixes like invoice.*. The default is all."`
	Filter      string         `placeholder:"CEL" help:"Take only the events for which this is true, like 'event.payload.amount > 1000'."`
	FromStart   bool           `help:"Begin with the oldest event instead of the next."`
	MaxAttempts int            `placeholder:"N" help:"How often an event may fail before it becomes a dead letter."`
	MaxBackoff  *wire.Duration `placeholder:"DURATION" help:"The longest wait after a failure."`
}

func (c putConsumer) Run(ctx context.Context, s *session) error {
	return s.show(s.api.PutConsumer(ctx, c.Name, wire.ConsumerOptions{
		EventTypes: c.EventTypes, Filter: c.Filter, FromStart: c.FromStart, MaxAttempts: c.MaxAttempts, MaxBackoff: c.MaxBackoff,
	}))
}

type seekConsumer struct {
	nameArgument
	Position *int64 `placeholder:"N" help:"The next event is the one after this."`
	Time     moment `help:"The next event is the first from this time, or from this long ago."`
}

func (c seekConsumer) Run(ctx context.Context, s *session) error {
	return s.show(s.api.Seek(ctx, c.Name, wire.Seek{Position: c.Position, Time: c.Time.time}))
}

type deleteConsumer struct {
	nameArgument
	forceFlag
}

func (c deleteConsumer) Run(ctx context.Context, s *session) error {
	return c.delete(ctx, s, c.Name, s.api.DeleteConsumer)
}
