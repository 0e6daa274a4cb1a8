package waybill

import (
	"database/sql"

	"github.com/jackc/pgx/v5"

	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// These are here so that most programs need one import. Their own packages document them.
//
//nolint:revive // A comment on each would only repeat its name.
type (
	SchemaOptions = schema.Options

	OutboxEvent = outbox.Event

	AckOptions      = storage.AckOptions
	Batch           = storage.Batch
	BatchFailure    = storage.BatchFailure
	Consumer        = storage.Consumer
	ConsumerLease   = storage.ConsumerLease
	ConsumerOptions = storage.ConsumerOptions
	EventFilter     = storage.EventFilter
	EventKey        = storage.EventKey
	Rejected        = storage.Rejected

	BackfillOptions     = storage.BackfillOptions
	Format              = storage.Format
	Missed              = storage.Missed
	Progress            = storage.Progress
	Rekeyed             = storage.Rekeyed
	ReplayOptions       = storage.ReplayOptions
	Rotation            = storage.Rotation
	Scheme              = storage.Scheme
	SecretsChecked      = storage.SecretsChecked
	Signature           = storage.Signature
	Subscription        = storage.Subscription
	SubscriptionChange  = storage.SubscriptionChange
	SubscriptionFilter  = storage.SubscriptionFilter
	SubscriptionOptions = storage.SubscriptionOptions
	TestEvent           = storage.TestEvent

	Activity     = storage.Activity
	Backlog      = storage.Backlog
	EventSearch  = storage.EventSearch
	EventSummary = storage.EventSummary
	Explanation  = storage.Explanation
	Fate         = storage.Fate
	Key          = storage.Key
	KeyOptions   = storage.KeyOptions
	QueueBacklog = storage.QueueBacklog
	Reason       = storage.Reason
	Scope        = storage.Scope
	Status       = storage.Status

	Attempt        = storage.Attempt
	Claimed        = storage.Claimed
	ClaimOptions   = storage.ClaimOptions
	Counts         = storage.Counts
	CustomProvider = storage.CustomProvider
	Delivery       = storage.Delivery
	DeliveryFilter = storage.DeliveryFilter
	DeliveryID     = storage.DeliveryID
	Event          = storage.Event
	EventID        = storage.EventID
	Failure        = storage.Failure
	Lease          = storage.Lease
	Mode           = storage.Mode
	NewEvent       = storage.NewEvent
	Outcome        = storage.Outcome
	Page[T any]    = storage.Page[T]
	PageOptions    = storage.PageOptions
	Queue          = storage.Queue
	QueueKind      = storage.QueueKind
	QueueOptions   = storage.QueueOptions
	Receipt        = storage.Receipt
	Retention      = storage.Retention
	Source         = storage.Source
	SourceOptions  = storage.SourceOptions
	State          = storage.State
	Tx             = storage.Tx
)

// The states of a delivery.
const (
	Pending    = storage.Pending
	Leased     = storage.Leased
	Scheduled  = storage.Scheduled
	Blocked    = storage.Blocked
	Completed  = storage.Completed
	Dead       = storage.Dead
	Superseded = storage.Superseded
	Dropped    = storage.Dropped
)

// The modes of a queue.
const (
	Parallel = storage.Parallel
	Ordered  = storage.Ordered
	Latest   = storage.Latest
)

// The kinds of queue.
const (
	SourceQueue       = storage.SourceQueue
	SubscriptionQueue = storage.SubscriptionQueue
	ConsumerQueue     = storage.ConsumerQueue
)

// The outcomes of an attempt.
const (
	AttemptSucceeded = storage.AttemptSucceeded
	AttemptFailed    = storage.AttemptFailed
	AttemptExpired   = storage.AttemptExpired
	AttemptOverdue   = storage.AttemptOverdue
)

// The formats and signature schemes of a subscription's requests.
const (
	FormatRaw                  = storage.FormatRaw
	FormatCloudEventStructured = storage.FormatCloudEventStructured
	FormatCloudEventBinary     = storage.FormatCloudEventBinary
	SchemeStandard             = storage.SchemeStandard
	SchemeHex                  = storage.SchemeHex
)

// The reasons in an explanation, besides the states.
const (
	ReasonPaused      = storage.ReasonPaused
	ReasonHeld        = storage.ReasonHeld
	ReasonRateLimited = storage.ReasonRateLimited
	ReasonAtCapacity  = storage.ReasonAtCapacity
	ReasonWaiting     = storage.ReasonWaiting
	ReasonReplayed    = storage.ReasonReplayed
	ReasonPassed      = storage.ReasonPassed
	ReasonNotMatched  = storage.ReasonNotMatched
)

// The scopes of an API key.
const (
	ScopeAdmin         = storage.ScopeAdmin
	ScopeEmit          = storage.ScopeEmit
	ScopeWork          = storage.ScopeWork
	ScopeRead          = storage.ScopeRead
	ScopeSubscriptions = storage.ScopeSubscriptions
)

// Forever is a [Retention] that never ends.
const Forever = storage.Forever

// The kinds of error, for errors.Is.
var (
	ErrInvalid          = storage.ErrInvalid
	ErrTooLarge         = storage.ErrTooLarge
	ErrBadSignature     = storage.ErrBadSignature
	ErrBadToken         = storage.ErrBadToken
	ErrForbidden        = storage.ErrForbidden
	ErrNotFound         = storage.ErrNotFound
	ErrConflict         = storage.ErrConflict
	ErrLeaseLost        = storage.ErrLeaseLost
	ErrAlreadyCompleted = storage.ErrAlreadyCompleted
	ErrLocked           = storage.ErrLocked
	ErrUnavailable      = storage.ErrUnavailable
)

// SQLTx wraps the application's database/sql transaction for the methods whose names end in Tx.
func SQLTx(tx *sql.Tx) Tx {
	return storage.SQLTx(tx)
}

// PgxTx wraps the application's pgx transaction for the methods whose names end in Tx.
func PgxTx(tx pgx.Tx) Tx {
	return storage.PgxTx(tx)
}
