package wire

import "time"

// Delivery is one event in one queue.
type Delivery struct {
	ID           string    `json:"id"`
	Queue        string    `json:"queue"`
	QueueDeleted bool      `json:"queue_deleted,omitempty"`
	State        string    `json:"state" enum:"pending,leased,scheduled,blocked,completed,dead,superseded,dropped"`
	EventID      string    `json:"event_id"`
	EventType    string    `json:"event_type"`
	EventSubject string    `json:"event_subject,omitempty"`
	Attempts     int       `json:"attempts" doc:"Claims so far, less those that were released."`
	Priority     int       `json:"priority,omitempty"`
	CreatedAt    time.Time `json:"created_at"`
	DueAt        time.Time `json:"due_at,omitzero" doc:"When a scheduled delivery is due, or a lease expires."`
	FinishedAt   time.Time `json:"finished_at,omitzero"`
	HeldReason   string    `json:"held_reason,omitempty" doc:"Why the sender is holding its queue back."`
	ReplayOf     string    `json:"replay_of,omitempty" doc:"The delivery whose place this one took."`
	ReplayedBy   string    `json:"replayed_by,omitempty" doc:"The delivery that took this one's place."`
	Discarded    bool      `json:"discarded,omitempty"`
	Erased       bool      `json:"erased,omitempty" doc:"Its event has been erased, so it cannot be replayed."`

	AttemptLog []Attempt `json:"attempt_log,omitzero" nullable:"false" doc:"The requests that were made and the attempts that failed, oldest first. Only when one delivery is inspected."`
}

// DeliveryQuery filters the list of deliveries.
type DeliveryQuery struct {
	Queue       string `query:"queue"`
	State       string `query:"state" doc:"dead leaves out the dead letters that have been replayed or discarded."`
	Event       string `query:"event" doc:"An event's id."`
	NewestFirst bool   `query:"newest_first" doc:"It needs a queue."`
	Paging
}

// Attempt records how one try at a delivery ended.
type Attempt struct {
	DeliveryID     string    `json:"delivery_id,omitempty"`
	Number         int       `json:"number"`
	Outcome        string    `json:"outcome" doc:"succeeded, failed, expired or overdue."`
	Error          string    `json:"error"`
	Status         int       `json:"status,omitempty" doc:"Of the response, if there was one."`
	DurationMS     float64   `json:"duration_ms,omitempty" doc:"Of the request, if one was made."`
	Response       string    `json:"response,omitempty" doc:"The first KiB of the response's body, if that is text."`
	ResponseBase64 []byte    `json:"response_base64,omitempty" doc:"The same, if it is not."`
	EndedAt        time.Time `json:"ended_at"`
}

// AttemptQuery selects the attempts of a queue.
type AttemptQuery struct {
	Queue string `path:"queue"`
	Paging
}

// ExplainQuery names the event to explain.
type ExplainQuery struct {
	ID     string `query:"id" required:"true" doc:"An event's id, a provider's delivery id, an idempotency key or a delivery's id."`
	Tenant string `query:"tenant" doc:"That of an idempotency key."`
}

// Explanation says where an event is, and why.
type Explanation struct {
	Event   Summary `json:"event"`
	Summary string  `json:"summary"`
	Fates   []Fate  `json:"fates" nullable:"false" doc:"One for each delivery, each consumer that takes the event, and each subscription that does not."`
	More    bool    `json:"more,omitempty" doc:"Some are left out."`
}

// Fate is what became of an event in one queue.
type Fate struct {
	Queue    string    `json:"queue"`
	Label    string    `json:"label" doc:"A subscription's name, or else the queue's."`
	Reason   string    `json:"reason" doc:"paused, held, rate_limited, at_capacity, waiting, replayed, passed, not_matched, or a state other than pending."`
	Text     string    `json:"text" doc:"The same in words, which may change between releases."`
	Delivery *Delivery `json:"delivery,omitempty"`
}
