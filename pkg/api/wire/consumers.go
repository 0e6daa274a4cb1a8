package wire

import "time"

// ConsumerOptions register a consumer, or change one.
type ConsumerOptions struct {
	EventTypes  []string  `json:"event_types,omitempty" doc:"Types, prefixes such as invoice.*, or *. None means all."`
	Filter      string    `json:"filter,omitempty" doc:"CEL over event, like event.payload.amount > 1000. A missing field is no match."`
	FromStart   bool      `json:"from_start,omitempty" doc:"Begin with the oldest event instead of the next. It does nothing to a consumer that exists."`
	MaxAttempts int       `json:"max_attempts,omitempty" minimum:"1" doc:"At first 10. If it is left out, it stays as it is."`
	MaxBackoff  *Duration `json:"max_backoff,omitempty" doc:"At first 10m. If it is left out, it stays as it is."`
}

// Consumer reads outbox events in order, from a cursor that Waybill keeps for it.
type Consumer struct {
	Name        string    `json:"name"`
	Queue       string    `json:"queue" doc:"Holds its dead letters."`
	EventTypes  []string  `json:"event_types" nullable:"false"`
	Filter      string    `json:"filter,omitempty"`
	MaxAttempts int       `json:"max_attempts"`
	MaxBackoff  Duration  `json:"max_backoff"`
	Paused      bool      `json:"paused"`
	Position    int64     `json:"position" doc:"The last that it has dealt with."`
	LagEvents   int64     `json:"lag_events" doc:"How many events come after that, of any type."`
	LagSeconds  float64   `json:"lag_seconds" doc:"The age of the first of them."`
	Missed      int64     `json:"missed" doc:"Events that retention removed before it read them, since its last ack."`
	Attempts    int       `json:"attempts" doc:"Failures since the cursor last moved."`
	LastError   string    `json:"last_error,omitempty"`
	LeasedUntil time.Time `json:"leased_until,omitzero"`
	RetryAt     time.Time `json:"retry_at,omitzero"`
	SeenAt      time.Time `json:"seen_at"`
	CreatedAt   time.Time `json:"created_at"`
}

// Seek moves a consumer's cursor. Give either a position or a time.
type Seek struct {
	Position *int64    `json:"position,omitempty" doc:"The next event is the one after this."`
	Time     time.Time `json:"time,omitzero" doc:"The next event is the first created at this time or later."`
}

// EventBatch is a lease on a consumer, with its next events.
type EventBatch struct {
	Token          string    `json:"token" doc:"Empty if there are no events."`
	LeaseExpiresAt time.Time `json:"lease_expires_at,omitzero"`
	Attempt        int       `json:"attempt,omitempty"`
	Redrive        bool      `json:"redrive,omitempty" doc:"The one event is a dead letter that was replayed, and so is out of order."`
	Missed         int64     `json:"missed,omitempty" doc:"Events that retention removed before this consumer read them, since its last ack."`
	Events         []Event   `json:"events,omitzero" required:"true" nullable:"false"`
}

// Ack moves a consumer's cursor past the events that are done.
type Ack struct {
	Token     string `json:"token" minLength:"1"`
	Position  *int64 `json:"position,omitempty" doc:"That of the last event that is done. The default is the last that was handed out."`
	KeepLease bool   `json:"keep_lease,omitempty" doc:"Record progress, and go on holding the consumer."`
}
