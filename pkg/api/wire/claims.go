package wire

import (
	"encoding/json"
	"time"
)

// ClaimOptions shape a claim of deliveries or of a consumer's events. The zero value has the defaults.
type ClaimOptions struct {
	Max      *int      `json:"max,omitempty" doc:"From 1 to 1000. The default is 1 delivery, or 100 events."`
	MaxBytes int64     `json:"max_bytes,omitempty" minimum:"1" doc:"A lower byte budget than the server's. The first event is always taken."`
	Lease    *Duration `json:"lease,omitempty" doc:"Up to 24h. The default is 30s."`
	Wait     Duration  `json:"wait,omitempty" doc:"How long to wait if there is nothing to claim, up to 5m."`
	Format   string    `json:"format,omitempty" enum:"native,base64,cloudevents" doc:"base64 gives every payload as payload_base64, JSON too."`
}

// Claim holds the deliveries that a claim leased.
type Claim struct {
	Deliveries []Claimed `json:"deliveries" nullable:"false"`
}

// Claimed is a leased delivery with its event. Its token settles it.
type Claimed struct {
	ID             string    `json:"id"`
	Token          string    `json:"token"`
	Attempt        int       `json:"attempt" doc:"Counts from 1."`
	LeaseExpiresAt time.Time `json:"lease_expires_at"`
	Event          Event     `json:"event,omitzero" required:"true"`
}

// Token completes one delivery.
type Token struct {
	Token  string          `json:"token" minLength:"1" doc:"From the claim."`
	Result json.RawMessage `json:"result,omitempty" doc:"Any JSON value of up to 64 KiB, for whoever waits for the job."`
}

// Extension makes a lease last longer.
type Extension struct {
	Token string    `json:"token" minLength:"1"`
	Lease *Duration `json:"lease,omitempty" doc:"From now, up to 24h. The default is 30s."`
}

// Release ends a lease without using up an attempt.
type Release struct {
	Token string   `json:"token" minLength:"1"`
	Delay Duration `json:"delay,omitempty" doc:"Snooze for this long."`
}

// Failure reports a failed attempt.
type Failure struct {
	Token     string    `json:"token" minLength:"1"`
	Error     string    `json:"error,omitempty" doc:"Kept with the attempt, cut to 4 KiB."`
	RetryIn   *Duration `json:"retry_in,omitempty" doc:"Replaces the wait from the queue's schedule."`
	Permanent bool      `json:"permanent,omitempty" doc:"Make a dead letter at once."`
}

// Lease names one leased delivery in a batch.
type Lease struct {
	ID    string `json:"id"`
	Token string `json:"token" minLength:"1"`
}

// BatchFailure is a [Failure] in a batch.
type BatchFailure struct {
	ID        string    `json:"id"`
	Token     string    `json:"token" minLength:"1"`
	Error     string    `json:"error,omitempty"`
	RetryIn   *Duration `json:"retry_in,omitempty"`
	Permanent bool      `json:"permanent,omitempty"`
}

// Batch holds up to 1,000 deliveries to complete, or to report as failed.
type Batch[T any] struct {
	Deliveries []T `json:"deliveries" maxItems:"1000" nullable:"false"`
}

// BatchExtension extends up to 1,000 leases.
type BatchExtension struct {
	Deliveries []Lease   `json:"deliveries" maxItems:"1000" nullable:"false"`
	Lease      *Duration `json:"lease,omitempty" doc:"From now, up to 24h. The default is 30s."`
}

// BatchRelease gives up to 1,000 deliveries back.
type BatchRelease struct {
	Deliveries []Lease  `json:"deliveries" maxItems:"1000" nullable:"false"`
	Delay      Duration `json:"delay,omitempty" doc:"Snooze for this long."`
}

// Results is the answer to a batch.
type Results struct {
	Results []Result `json:"results" nullable:"false" doc:"One for each delivery, in the same order."`
}

// Result is what became of one delivery in a batch.
type Result struct {
	ID     string `json:"id"`
	Status int    `json:"status" doc:"What the route for one delivery would have answered."`
	Code   string `json:"code,omitempty" doc:"The kind of failure, as in a problem document."`
	Detail string `json:"detail,omitempty"`
}
