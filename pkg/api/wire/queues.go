package wire

import "time"

// QueueOptions are what a queue's owner decides about it. Requests, answers and the configuration file embed them.
//
// Nil leaves an option out, and a pointer to a zero value means its default, which for a limit is no limit. An empty
// RetrySchedule that is not nil means no retries. An answer always has Mode, Paused, RetrySchedule and Timeout.
type QueueOptions struct {
	URL               *string     `json:"url,omitempty" doc:"Where the sender posts each event. Without it, the queue is for claims."`
	Mode              string      `json:"mode,omitempty" doc:"parallel, ordered or latest. It is fixed when the queue is created."`
	SupersedeTypes    *[]string   `json:"supersede_types,omitempty" doc:"The types, or prefixes such as build.*, that the mode latest supersedes. None means all."`
	Paused            *bool       `json:"paused,omitempty" doc:"If a request leaves it out, the queue stays as it is."`
	RetrySchedule     *[]Duration `json:"retry_schedule,omitempty" nullable:"true" doc:"The wait after each failed attempt. n waits give n + 1 attempts."`
	Timeout           *Duration   `json:"timeout,omitempty" doc:"Of each request to the url. The default is 15s."`
	MaxInFlight       *int        `json:"max_in_flight,omitempty" doc:"The most deliveries that are leased at once, by all replicas together."`
	RateLimit         *float64    `json:"rate_limit,omitempty" doc:"The most attempts in a second, by all replicas together."`
	MaxAge            *Duration   `json:"max_age,omitempty" doc:"A delivery that is still waiting at this age becomes a dead letter."`
	MaxLoggedAttempts *int        `json:"max_logged_attempts,omitempty" doc:"How many of the queue's newest attempt records are kept."`
	FairTenants       *bool       `json:"fair_tenants,omitempty" doc:"Hand out the deliveries of one tenant after another, so that no tenant's backlog holds up the others."`
}

// QueueState is what the answers about a queue, a source and a subscription have in common.
type QueueState struct {
	QueueOptions
	HeldReason string    `json:"held_reason,omitempty" doc:"Why the sender is holding back."`
	HeldUntil  time.Time `json:"held_until,omitzero" doc:"When it tries again."`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
}

// Queue holds the deliveries of one source, subscription or consumer.
type Queue struct {
	Name   string `json:"name"`
	Kind   string `json:"kind" enum:"source,subscription,consumer"`
	Tenant string `json:"tenant,omitempty"`
	QueueState
}

// Counts are a queue's unfinished deliveries and dead letters. Each count stops at 10,000.
type Counts struct {
	Pending   int `json:"pending"`
	Leased    int `json:"leased"`
	Scheduled int `json:"scheduled"`
	Blocked   int `json:"blocked"`
	Dead      int `json:"dead" doc:"Dead letters that have not been replayed or discarded."`
}

// Replay selects the dead letters of a queue to replay or discard. The zero value selects all.
type Replay struct {
	Since     time.Time `json:"since,omitzero" doc:"Dead letters whose delivery was created at this time or later."`
	Until     time.Time `json:"until,omitzero" doc:"And before this one."`
	DiedSince time.Time `json:"died_since,omitzero" doc:"Only those that died at this time or later."`
}

// Progress is one line of the answer to a replay of dead letters, a backfill or the like.
type Progress struct {
	Queued  int64     `json:"queued" doc:"The deliveries that it has made, retried or discarded."`
	Skipped int64     `json:"skipped,omitempty" doc:"Events of which the queue had a delivery already."`
	Reached time.Time `json:"reached,omitzero" doc:"How far into the range it has got."`
	Done    bool      `json:"done" doc:"If the last line does not say true, send the request again."`
	Error   string    `json:"error,omitempty"`
	Code    string    `json:"code,omitempty" doc:"The kind of that error, as in a problem document."`
}

// SuccessRate is how the latest requests to a queue's URL have gone.
type SuccessRate struct {
	Requests  int `json:"requests" doc:"Up to 200."`
	Succeeded int `json:"succeeded"`
}
