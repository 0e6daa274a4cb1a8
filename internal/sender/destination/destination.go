// Package destination is the seam between the sender and the kinds of place that it sends to. A destination makes one
// attempt and says how it went. Claims, timeouts, flow control, retries and holds are the sender's, and are the same
// for every kind.
package destination

import (
	"context"
	"errors"
	"time"

	"github.com/waybillhq/waybill/internal/telemetry/tracing"
	"github.com/waybillhq/waybill/pkg/storage"
)

// Destination sends to the URLs of one scheme or more. It is used from many goroutines at once.
type Destination interface {
	// Send makes one attempt, and gives up when ctx ends.
	Send(ctx context.Context, message Message) Result

	// Close closes the connections that are idle.
	Close()
}

// Message is one delivery, with where and how it is to be sent.
type Message struct {
	storage.Claimed
	Target *storage.Target

	// Secrets are the target's, with any reference resolved. The present one is first.
	Secrets []string

	Share Share

	// Trace names the attempt's span. Without one, the receiver gets the event's own trace context.
	Trace tracing.Carrier
}

// ErrShortage marks an error that is for want of something in this process or on this machine.
var ErrShortage = errors.New("this replica cannot send now")

// Share is one attempt's part of what its tenant may use of the process. A wait for it does not count towards the
// timeout, and one that would outlast the lease ends in an [ErrShortage].
type Share interface {
	// Borrow waits for memory for large buffers, which is the attempt's until it ends or calls Return. An attempt that
	// has some already gets no more and does not wait, so that no two can wait for each other.
	Borrow(ctx context.Context, bytes int64) error
	Return()

	// Compute waits for a turn at work that keeps a core busy, such as signing a large body, and does it.
	Compute(ctx context.Context, work func()) error
}

// Outcome is what an attempt means for its delivery and for the flow to its receiver.
type Outcome int

// The outcomes. With the first five, nothing has gone out, and the first three cost the delivery no attempt.
const (
	NotSent      Outcome = iota // The sender gave the delivery back, as at a shutdown.
	Unsendable                  // The message cannot be made, as for want of a secret. Its queue is held for a while.
	Starved                     // This process is short of something, such as descriptors. It rests the queue.
	Filtered                    // The filter of an undecided delivery does not take it.
	FilterFailed                // That filter cannot be evaluated. The delivery becomes a dead letter.
	Delivered                   // The receiver has taken it.
	Refused                     // The receiver answered, but did not take it. Or the transformation failed.
	Overloaded                  // The receiver asks everybody to slow down. Its queue is held.
	Gone                        // The receiver wants nothing more. Its subscription is disabled.
	Unanswered                  // The receiver could not be reached, or said nothing in time.
)

// String is the outcome as a span has it.
func (o Outcome) String() string {
	return [...]string{
		NotSent: "not_sent", Unsendable: "unsendable", Starved: "starved", Filtered: "filtered", FilterFailed: "filter_failed",
		Delivered: "delivered", Refused: "refused", Overloaded: "overloaded", Gone: "gone", Unanswered: "unanswered",
	}[o]
}

// Attempted reports whether the attempt counts for or against the receiver.
func (o Outcome) Attempted() bool {
	return o >= Delivered
}

// KeptUp reports whether the receiver dealt with the message, either way, and can be sent more.
func (o Outcome) KeptUp() bool {
	return o == Delivered || o == Refused
}

// Result is how an attempt went.
type Result struct {
	Outcome Outcome
	Error   string

	// Duration is how long the receiver took to answer, or the attempt to fail.
	Duration time.Duration

	// RetryAfter is the least wait that the receiver asked for.
	RetryAfter time.Duration

	// Status and Response are only for the attempt's record and the metrics. No decision depends on them.
	Status   int
	Response []byte
}
