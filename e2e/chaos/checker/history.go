// Package checker compares what clients were told with what arrived. It imports nothing but the standard library, so
// no mistake in Waybill can be in it too.
//
// All times are on the clock of the one process that plays every client and the receiver.
package checker

import "time"

// History is all that was seen of one run.
type History struct {
	Submissions []Submission
	Holdings    []Holding
	Batches     []Batch

	// Partitions is how many a sharded keyspace has, each with a log and a cursor. It is 0 for a single database.
	Partitions int

	// Ordered names the queues that promise each subject's order.
	Ordered map[string]bool

	// Effects counts, by key, the rows that handlers committed together with their completions.
	Effects map[string]int

	// Changed has a line for each update of a finished delivery that the database saw. Unfinished has one for
	// each delivery that was not completed at the end.
	Changed, Unfinished []string

	// Surprises are answers and logged errors that no fault explains.
	Surprises []string

	Recoveries []Recovery
}

// Two queues are not claimed from by the clients.
const (
	// Log is the consumer. What it gets is in Batches.
	Log = "log"

	// Ledger is worked by Go handlers. What they do is in Effects, as are the rows that an application commits with its events.
	Ledger = "ledger"
)

// Submission is an event that a client tried to get in, with all its tries.
type Submission struct {
	Key, Tenant, Subject, Payload string

	// ShardKey is that of an event which an application has staged in a sharded keyspace. A log keeps the order of
	// those that have the same, or none.
	ShardKey string

	// Queues are those that it is for.
	Queues []string

	// After is the key of an event that was emitted before it in the same transaction.
	After string

	Began, Ended time.Time
	Answer       Answer
}

// Answer is what a client knows of a submission.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	Accepted
	RolledBack
)

// Holding is one delivery in a worker's hands, or one request at the receiver.
type Holding struct {
	Queue, Key, Payload string
	Attempt             int

	// From and Until are when it was certainly the holder's. From is the later if the claim's answer came too late.
	From, Until time.Time

	// Done is true if the holder did the work.
	Done bool

	// Reported is when a worker began to send its outcome, and Confirmed is true if Waybill took that. A request at the
	// receiver has neither.
	Reported  time.Time
	Confirmed bool
}

// Batch is one claim of the consumer's.
type Batch struct {
	Entries []Entry

	// Asked is when the claim was sent. From and Until are as in [Holding].
	Asked, From, Until time.Time

	// Reported is when the ack was sent, and Acked when it was confirmed, if it was.
	Reported, Acked time.Time
}

// Entry is an event in the log.
type Entry struct {
	Position     int64
	Key, Payload string

	// IsNotice is true of Waybill's own events, such as the one that a subscription is failing. Nobody has submitted those.
	IsNotice bool
}

// Recovery is how long work took to resume after one fault.
type Recovery struct {
	Fault string
	Took  time.Duration
}
