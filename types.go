// Code generated from the lists in types_test.go by make generate. DO NOT EDIT.

package waybill

import (
	"github.com/waybillhq/waybill/pkg/outbox"
	"github.com/waybillhq/waybill/pkg/schema"
	"github.com/waybillhq/waybill/pkg/storage"
)

// These are here so that most programs need one import.

// SchemaOptions are the settings of package schema's functions. See [schema.Options].
type SchemaOptions = schema.Options

// OutboxEvent is something that happened. See [outbox.Event].
type OutboxEvent = outbox.Event

// AckOptions say how much of a batch is done. See [storage.AckOptions].
type AckOptions = storage.AckOptions

// Activity is what all processes together did in one step of time. See [storage.Activity].
type Activity = storage.Activity

// Attempt is the record of a request that the sender made, or of any attempt that failed. See [storage.Attempt].
type Attempt = storage.Attempt

// BackfillOptions are the settings of [storage.Store.Backfill]. See [storage.BackfillOptions].
type BackfillOptions = storage.BackfillOptions

// Backlog is what is unfinished or dead, in one queue or in all. See [storage.Backlog].
type Backlog = storage.Backlog

// Batch is a consumer's next events. See [storage.Batch].
type Batch = storage.Batch

// BatchFailure reports that a consumer's batch failed. See [storage.BatchFailure].
type BatchFailure = storage.BatchFailure

// ClaimOptions say how much to claim, and for how long. See [storage.ClaimOptions].
type ClaimOptions = storage.ClaimOptions

// Claimed is a delivery that the caller holds. See [storage.Claimed].
type Claimed = storage.Claimed

// Consumer is a named cursor over the outbox log. See [storage.Consumer].
type Consumer = storage.Consumer

// ConsumerLease is the right to move one consumer's cursor. See [storage.ConsumerLease].
type ConsumerLease = storage.ConsumerLease

// ConsumerOptions describe a consumer. See [storage.ConsumerOptions].
type ConsumerOptions = storage.ConsumerOptions

// Counts are how many of a queue's deliveries need something done. See [storage.Counts].
type Counts = storage.Counts

// CustomProvider describes a sender that Waybill does not know by name. See [storage.CustomProvider].
type CustomProvider = storage.CustomProvider

// Delivery is one event on its way through one queue. See [storage.Delivery].
type Delivery = storage.Delivery

// DeliveryFilter chooses deliveries. See [storage.DeliveryFilter].
type DeliveryFilter = storage.DeliveryFilter

// DeliveryID identifies a delivery. See [storage.DeliveryID].
type DeliveryID = storage.DeliveryID

// Event is something that happened, or a job to do. See [storage.Event].
type Event = storage.Event

// EventFilter chooses outbox events. See [storage.EventFilter].
type EventFilter = storage.EventFilter

// EventID is an event's public id. See [storage.EventID].
type EventID = storage.EventID

// EventKey is what makes an outbox event unique. See [storage.EventKey].
type EventKey = storage.EventKey

// EventSearch chooses among all events: webhooks, jobs and outbox events. See [storage.EventSearch].
type EventSearch = storage.EventSearch

// EventSummary is an event without its payload, and how its deliveries stand. See [storage.EventSummary].
type EventSummary = storage.EventSummary

// EventType is an entry of the catalogue, which describes events for people, and can keep a type from tenants.
// See [storage.EventType].
type EventType = storage.EventType

// EventTypeOptions are what the catalogue says of a type. See [storage.EventTypeOptions].
type EventTypeOptions = storage.EventTypeOptions

// Explanation says in plain words where an event is, and why. See [storage.Explanation].
type Explanation = storage.Explanation

// Failure reports a failed attempt. See [storage.Failure].
type Failure = storage.Failure

// Fate is what became of an event in one queue. See [storage.Fate].
type Fate = storage.Fate

// Format is what a subscription's requests look like. See [storage.Format].
type Format = storage.Format

// Key is a bearer token for the API and the console. See [storage.Key].
type Key = storage.Key

// KeyOptions describe a new API key. See [storage.KeyOptions].
type KeyOptions = storage.KeyOptions

// Lease is the right to settle one delivery. See [storage.Lease].
type Lease = storage.Lease

// Missed is the events that a subscription would have taken while it was disabled. See [storage.Missed].
type Missed = storage.Missed

// Mode is how a queue treats events that have the same tenant and subject. See [storage.Mode].
type Mode = storage.Mode

// NewEvent is a job for a queue. See [storage.NewEvent].
type NewEvent = storage.NewEvent

// Outcome is how an attempt ended. See [storage.Outcome].
type Outcome = storage.Outcome

// Page is part of a list. See [storage.Page].
type Page[T any] = storage.Page[T]

// PageOptions choose a page of a list. See [storage.PageOptions].
type PageOptions = storage.PageOptions

// Progress is how far a bulk operation has got. See [storage.Progress].
type Progress = storage.Progress

// Queue is where deliveries wait. See [storage.Queue].
type Queue = storage.Queue

// QueueBacklog is what is unfinished or dead in one queue. See [storage.QueueBacklog].
type QueueBacklog = storage.QueueBacklog

// QueueKind is what feeds a queue. See [storage.QueueKind].
type QueueKind = storage.QueueKind

// QueueOptions are what a queue's owner decides about it. See [storage.QueueOptions].
type QueueOptions = storage.QueueOptions

// Reason is a Fate in a word. See [storage.Reason].
type Reason = storage.Reason

// Receipt says what became of an event that was accepted. See [storage.Receipt].
type Receipt = storage.Receipt

// Rejected is a staged row that the relay set aside. See [storage.Rejected].
type Rejected = storage.Rejected

// Rekeyed is what Rekey did. See [storage.Rekeyed].
type Rekeyed = storage.Rekeyed

// ReplayOptions are the settings of [storage.Store.ReplayDeadLetters]. See [storage.ReplayOptions].
type ReplayOptions = storage.ReplayOptions

// Retention says how long finished work is kept. See [storage.Retention].
type Retention = storage.Retention

// Rotation describes the new secret of a subscription or a source. See [storage.Rotation].
type Rotation = storage.Rotation

// Scheme is how a subscription's requests are signed. See [storage.Scheme].
type Scheme = storage.Scheme

// Scope is a kind of thing that an API key may do. See [storage.Scope].
type Scope = storage.Scope

// SecretsChecked is what CheckSecrets found. See [storage.SecretsChecked].
type SecretsChecked = storage.SecretsChecked

// Signature says how requests are signed. See [storage.Signature].
type Signature = storage.Signature

// Source feeds the queue of the same name. See [storage.Source].
type Source = storage.Source

// SourceOptions describe a source and its queue. See [storage.SourceOptions].
type SourceOptions = storage.SourceOptions

// State is where a delivery stands. See [storage.State].
type State = storage.State

// Status is where work is waiting. See [storage.Status].
type Status = storage.Status

// Subscription feeds a queue with outbox events, or with those of sources. See [storage.Subscription].
type Subscription = storage.Subscription

// SubscriptionChange changes the options of a subscription that are not nil. See [storage.SubscriptionChange].
type SubscriptionChange = storage.SubscriptionChange

// SubscriptionFilter chooses subscriptions. See [storage.SubscriptionFilter].
type SubscriptionFilter = storage.SubscriptionFilter

// SubscriptionOptions describe a new subscription and its queue. See [storage.SubscriptionOptions].
type SubscriptionOptions = storage.SubscriptionOptions

// TestEvent is what a test of a subscription sends. See [storage.TestEvent].
type TestEvent = storage.TestEvent

// Transform changes what a subscription sends. See [storage.Transform].
type Transform = storage.Transform

// KeyType is a kind of secret for SchemeStandard and SchemeSvix. See [storage.KeyType].
type KeyType = storage.KeyType

// PreviewOptions are a subscription that need not exist, and the events to try it on. See [storage.PreviewOptions].
type PreviewOptions = storage.PreviewOptions

// Preview is what a subscription would make of some events, newest first. See [storage.Preview].
type Preview = storage.Preview

// Previewed is what it would make of one. See [storage.Previewed].
type Previewed = storage.Previewed

// Tx is the application's own transaction, on the database that holds Waybill's tables. See [storage.Tx].
type Tx = storage.Tx

// JobProgress is how far a job has got. See [storage.JobProgress].
type JobProgress = storage.JobProgress

// JobStatus is how a job stands. See [storage.JobStatus].
type JobStatus = storage.JobStatus

// Unique says for how long a job's key is taken. See [storage.Unique].
type Unique = storage.Unique

// Archive keeps what the reaper removes. See [storage.Archive].
type Archive = storage.Archive

// AuditEntry records one administrative change, or one login. See [storage.AuditEntry].
type AuditEntry = storage.AuditEntry

// AuditFilter chooses entries. See [storage.AuditFilter].
type AuditFilter = storage.AuditFilter

// Catalogue is an outline of the catalogue. See [storage.Catalogue].
type Catalogue = storage.Catalogue

// Concern is something about one queue that somebody should look at. See [storage.Concern].
type Concern = storage.Concern

// ConcernKind is what is wrong with a queue. See [storage.ConcernKind].
type ConcernKind = storage.ConcernKind

// Erased is what an erasure has found. See [storage.Erased].
type Erased = storage.Erased

// Erasure is how far one has got. See [storage.Erasure].
type Erasure = storage.Erasure

// ErasureOptions choose the events to erase. See [storage.ErasureOptions].
type ErasureOptions = storage.ErasureOptions

// Health is what needs attention. See [storage.Health].
type Health = storage.Health

// HealthOptions choose concerns. See [storage.HealthOptions].
type HealthOptions = storage.HealthOptions

// MissedPolicy is what a schedule does after an outage. See [storage.MissedPolicy].
type MissedPolicy = storage.MissedPolicy

// Schedule adds a job to a queue at each tick of a cron expression. See [storage.Schedule].
type Schedule = storage.Schedule

// ScheduleOptions say when a schedule ticks, and what job it adds. See [storage.ScheduleOptions].
type ScheduleOptions = storage.ScheduleOptions

// ScheduleState sums up how a schedule is doing. See [storage.ScheduleState].
type ScheduleState = storage.ScheduleState

// SkipReason is why a tick got no job. See [storage.SkipReason].
type SkipReason = storage.SkipReason

// Tick is what a job's metadata says of the schedule that added it. See [storage.Tick].
type Tick = storage.Tick

// PortalLink logs a browser in to the portal. See [storage.PortalLink].
type PortalLink = storage.PortalLink

// PortalLinkOptions describe a link to the portal. See [storage.PortalLinkOptions].
type PortalLinkOptions = storage.PortalLinkOptions

// SuccessRate is how the latest requests to a queue's URL have gone. See [storage.SuccessRate].
type SuccessRate = storage.SuccessRate

// Tenant is one that has limits of its own. See [storage.Tenant].
type Tenant = storage.Tenant

// TenantLimits are what one tenant may use. See [storage.TenantLimits].
type TenantLimits = storage.TenantLimits

// The states of a delivery.
const (
	// Ready to be claimed.
	Pending = storage.Pending
	// Claimed.
	Leased = storage.Leased
	// Waiting out a delay, a snooze or the wait before a retry.
	Scheduled = storage.Scheduled
	// Behind an earlier delivery for its subject, in a queue that keeps order.
	Blocked   = storage.Blocked
	Completed = storage.Completed
	// Failed for the last time.
	Dead = storage.Dead
	// Replaced by a newer event, in a queue that keeps only the latest.
	Superseded = storage.Superseded
	// Cancelled, or its queue was deleted, or see AttemptFiltered.
	Dropped = storage.Dropped
)

// The modes of a queue.
const (
	// Parallel hands them out together.
	Parallel = storage.Parallel
	// Ordered hands them out one at a time, in order.
	Ordered = storage.Ordered
	// Latest is Ordered, and a newer event also supersedes those of its type that are waiting.
	Latest = storage.Latest
)

// The kinds of queue.
const (
	SourceQueue       = storage.SourceQueue
	SubscriptionQueue = storage.SubscriptionQueue
	// It holds only the consumer's dead letters.
	ConsumerQueue = storage.ConsumerQueue
)

// The outcomes of an attempt.
const (
	// The receiver answered with a 2xx, or the broker acknowledged it.
	AttemptSucceeded = storage.AttemptSucceeded
	// Its holder said so.
	AttemptFailed = storage.AttemptFailed
	// Its holder said nothing before the lease ended.
	AttemptExpired = storage.AttemptExpired
	// None was made: the delivery had reached its queue's MaxAge.
	AttemptOverdue = storage.AttemptOverdue
	// AttemptFiltered is of a delivery that was dropped.
	AttemptFiltered = storage.AttemptFiltered
)

// The formats and signature schemes of a subscription's requests.
const (
	// The body is the payload, byte for byte.
	FormatRaw = storage.FormatRaw
	// The body is {"type", "timestamp", "data"}.
	FormatEnvelope = storage.FormatEnvelope
	// The body is a CloudEvent in JSON.
	FormatCloudEventStructured = storage.FormatCloudEventStructured
	// The body is the payload, and ce- headers have the rest.
	FormatCloudEventBinary = storage.FormatCloudEventBinary
	// SchemeStandard is that of Standard Webhooks.
	SchemeStandard = storage.SchemeStandard
	// SchemeSvix is the same, and also has the headers under Svix's names.
	SchemeSvix = storage.SchemeSvix
	// SchemeHex is the HMAC-SHA256 of the body in hex, as GitHub signs.
	SchemeHex = storage.SchemeHex
	// whsec_..., which the receiver has too.
	KeyHMAC = storage.KeyHMAC
	// whsk_..., of which the receiver needs only [storage.Subscription.PublicKey].
	KeyEd25519 = storage.KeyEd25519
)

// The reasons in an explanation, besides the states.
const (
	ReasonPaused = storage.ReasonPaused
	// By the sender, for the receiver's sake or for want of a secret.
	ReasonHeld        = storage.ReasonHeld
	ReasonRateLimited = storage.ReasonRateLimited
	// The queue has as many in flight as it may.
	ReasonAtCapacity = storage.ReasonAtCapacity
	// For a worker, the sender or a consumer.
	ReasonWaiting  = storage.ReasonWaiting
	ReasonReplayed = storage.ReasonReplayed
	// A consumer's cursor is beyond it.
	ReasonPassed     = storage.ReasonPassed
	ReasonNotMatched = storage.ReasonNotMatched
)

// The scopes of an API key.
const (
	// All that the others allow, and sources, keys and references to secrets.
	ScopeAdmin = storage.ScopeAdmin
	// Emit events.
	ScopeEmit = storage.ScopeEmit
	// Enqueue jobs, and see how they stand.
	ScopeEnqueue = storage.ScopeEnqueue
	// Claim and settle deliveries, and register and run consumers.
	ScopeWork = storage.ScopeWork
	// See everything but keys, payloads too.
	ScopeRead = storage.ScopeRead
	// Manage subscriptions, and pause and replay their queues.
	ScopeSubscriptions = storage.ScopeSubscriptions
	// See what ScopeRead does, but no payload, metadata, header or response.
	ScopeInspect = storage.ScopeInspect
)

// How long a job's key is taken.
const (
	// UniqueRetained is the default.
	UniqueRetained = storage.UniqueRetained
	// UniqueUnfinished frees the key as soon as its job is completed, dead or cancelled.
	UniqueUnfinished = storage.UniqueUnfinished
)

// The states of a schedule.
const (
	ScheduleActive = storage.ScheduleActive
	SchedulePaused = storage.SchedulePaused
	// No process has got to its tick.
	ScheduleLate = storage.ScheduleLate
	// See [storage.Schedule.Error].
	ScheduleFailing = storage.ScheduleFailing
)

// What a schedule does about missed ticks, and why it has skipped one.
const (
	// One job, for the newest tick that is due.
	MissedLatest = storage.MissedLatest
	// A job for each of the newest 100.
	MissedAll = storage.MissedAll
	// No job, unless the newest is at most a minute late.
	MissedSkip = storage.MissedSkip
	// See [storage.ScheduleOptions.Missed].
	SkippedMissed = storage.SkippedMissed
	// See [storage.ScheduleOptions.SkipIfUnfinished].
	SkippedUnfinished = storage.SkippedUnfinished
)

// The kinds of concern.
const (
	// The sender has disabled its subscription.
	ConcernDisabled = storage.ConcernDisabled
	// Its latest attempt failed, nothing has succeeded since, and work remains.
	ConcernFailing = storage.ConcernFailing
	// The sender is holding back its work, and has not been able to try.
	ConcernHeld = storage.ConcernHeld
	// Its oldest work has been ready for over five minutes.
	ConcernLate = storage.ConcernLate
	// It has dead letters.
	ConcernDead = storage.ConcernDead
	// It is paused, and work is waiting.
	ConcernPaused = storage.ConcernPaused
)

// The kinds of error, for errors.Is.
var (
	// ErrInvalid is input that breaks a rule or a limit.
	ErrInvalid = storage.ErrInvalid
	// ErrTooLarge is a payload over the limit.
	ErrTooLarge = storage.ErrTooLarge
	// ErrBadSignature is a webhook that does not verify.
	ErrBadSignature = storage.ErrBadSignature
	// ErrBadToken is a token that is no API key's, or that of one which has been revoked or has expired.
	ErrBadToken = storage.ErrBadToken
	// ErrForbidden is something that a key's scopes or tenant rule out.
	ErrForbidden = storage.ErrForbidden
	// ErrNotFound is a queue, source, subscription, consumer, schedule, delivery, event, event type or key that does
	// not exist.
	ErrNotFound = storage.ErrNotFound
	// ErrConflict is a request that the present state rules out, such as a replay of an unfinished delivery.
	ErrConflict = storage.ErrConflict
	// ErrLeaseLost is a lease that has expired or been used, or whose delivery was cancelled.
	ErrLeaseLost = storage.ErrLeaseLost
	// ErrAlreadyCompleted is a lease with which the delivery was completed.
	ErrAlreadyCompleted = storage.ErrAlreadyCompleted
	// ErrLocked is something that another transaction or process holds for the moment.
	ErrLocked = storage.ErrLocked
	// ErrRateLimited is a request of a tenant that is over its [storage.TenantLimits.APIRate].
	ErrRateLimited = storage.ErrRateLimited
	// ErrUnavailable is a database that is down, read-only or overloaded.
	ErrUnavailable = storage.ErrUnavailable
)

// The special values of a [Retention].
const (
	// Forever is a retention that never ends.
	Forever = storage.Forever
)
