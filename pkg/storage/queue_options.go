package storage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/routing"
	"github.com/waybillhq/waybill/internal/sender/endpoint"
	"github.com/waybillhq/waybill/pkg/storage/internal/driver"
)

// This file has every shape that a queue's options take: as given, as read back, as changed and as stored. A new option
// is a line in each, and TestEveryQueueOptionIsStoredReadBackAndChanged fails if one is forgotten.

// Mode is how a queue treats events that have the same tenant and subject. Events with no subject are unaffected.
type Mode string

// The modes.
const (
	// Parallel hands them out together.
	Parallel Mode = "parallel"

	// Ordered hands them out one at a time, in order. One that fails holds back the rest until it completes or dies.
	Ordered Mode = "ordered"

	// Latest is Ordered, and a newer event also supersedes those of its type that are waiting. See SupersedeTypes.
	Latest Mode = "latest"
)

// QueueOptions are what a queue's owner decides about it. A limit that is zero is no limit.
type QueueOptions struct {
	// URL is where the sender posts each event or, for a subscription, a broker's: see package broker.
	// A queue without one is for Work and Claim.
	URL string

	// Mode is fixed when the queue is created. The default is Parallel, or what the queue has.
	Mode Mode

	// SupersedeTypes are the event types that the mode Latest supersedes, such as "build.status" or "build.*". Events of
	// other types are all handed out, in order. None means every type.
	SupersedeTypes []string

	// RetrySchedule is the wait after each failed attempt, so n waits give n + 1 attempts. Each wait is lengthened
	// by up to a fifth at random. Nil means the default: 5s, 5m, 30m, 2h, 5h, 10h, 14h, 20h and 24h. An empty slice
	// means no retries.
	RetrySchedule []time.Duration

	// Timeout bounds each request to the URL, up to 5 minutes. The default is 15s.
	Timeout time.Duration

	// MaxInFlight is the most deliveries that are leased at once, by all processes together. It is at most 10,000.
	MaxInFlight int

	// RateLimit is the most attempts that begin in a second, in all processes together: from 0.0001 to 1,000,000.
	RateLimit float64

	// MaxAge makes a dead letter of a delivery that is still waiting this long after it was created.
	MaxAge time.Duration

	// MaxLoggedAttempts keeps only so many of the queue's newest attempt records, up to 10,000.
	MaxLoggedAttempts int

	// FairTenants hands out the deliveries of one tenant after another, in turn, so that one tenant's backlog holds up no
	// other. Priorities still come first. What was waiting when it was set shares one turn.
	FairTenants bool

	// Paused, if it is nil, leaves the queue as it is, so that a restart does not undo an operator's pause.
	Paused *bool
}

// Queue is where deliveries wait. [QueueOptions] describes its options, which have their defaults filled in.
type Queue struct {
	Name string

	Kind QueueKind

	// Tenant is that of the queue's subscription.
	Tenant string

	// Paused queues take events, but give none to claims or to the sender.
	Paused bool

	URL               string
	Mode              Mode
	SupersedeTypes    []string
	RetrySchedule     []time.Duration
	Timeout           time.Duration
	MaxInFlight       int
	RateLimit         float64
	MaxAge            time.Duration
	MaxLoggedAttempts int
	FairTenants       bool

	// HeldReason says why the sender has held back since its last request, if it has. The hold ends at HeldUntil, or
	// with ResumeQueue.
	HeldReason string
	HeldUntil  time.Time

	CreatedAt time.Time
	// UpdatedAt, for a consumer's queue, also moves when a run of failures begins.
	UpdatedAt time.Time
}

// SubscriptionChange changes the options of a subscription that are not nil. A pointer to a zero value restores a
// default.
type SubscriptionChange struct {
	EventTypes *[]string
	Headers    *map[string]string
	Format     *Format
	Signature  *Signature

	Sources     *[]string
	Filter      *string
	Transform   *Transform
	Description *string
	Metadata    *map[string]string
	Credentials *map[string]string

	// Enabled, if it is false, stops new events. Those that were accepted are still sent. If it is true, it also
	// resumes a queue that the sender paused.
	Enabled *bool

	URL               *string
	SupersedeTypes    *[]string
	RetrySchedule     *[]time.Duration
	Timeout           *time.Duration
	MaxInFlight       *int
	RateLimit         *float64
	MaxAge            *time.Duration
	MaxLoggedAttempts *int
	FairTenants       *bool
	Paused            *bool
}

const (
	defaultTimeout = 15 * time.Second
	maxTimeout     = 5 * time.Minute
	maxRetries     = 100
	maxQueueCount  = 10_000
	minRate        = 0.0001
	maxRate        = 1_000_000
)

// defaultRetrySchedule is the example in the Standard Webhooks specification: ten attempts in about three days.
var defaultRetrySchedule = []time.Duration{
	5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour,
	10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

func (o QueueOptions) hasDestination() bool {
	return o.URL != ""
}

// check is for a queue that is not a subscription's.
func (o QueueOptions) check() error {
	if endpoint.IsBroker(o.URL) {
		return errorf(ErrInvalid, "only a subscription can send to a broker; make one that names this source in its sources")
	}
	return o.checkLimits()
}

func (o QueueOptions) checkLimits() error {
	var modeErr, rateErr, urlErr error
	if !slices.Contains([]Mode{"", Parallel, Ordered, Latest}, o.Mode) {
		modeErr = errorf(ErrInvalid, "the mode %.40q is not %s, %s or %s", o.Mode, Parallel, Ordered, Latest)
	}
	if inRange := o.RateLimit >= minRate && o.RateLimit <= maxRate; o.RateLimit != 0 && !inRange { // NaN is in no range.
		rateErr = errorf(ErrInvalid, "the rate limit is %g a second; it must be from %g to %d", o.RateLimit, minRate, maxRate)
	}
	if o.hasDestination() {
		urlErr = endpoint.CheckURL(o.URL)
	}
	return cmp.Or(
		check.InField("mode", modeErr), check.InField("rate_limit", rateErr), check.InField("url", urlErr),
		check.InField("max_in_flight", checkQueueCount("in flight", o.MaxInFlight)),
		check.InField("max_logged_attempts", checkQueueCount("logged attempts", o.MaxLoggedAttempts)),
		check.InField("retry_schedule", checkRetrySchedule(o.RetrySchedule)),
		check.InField("supersede_types", routing.Patterns(o.SupersedeTypes).Check()),
		check.InField("timeout", checkDuration("timeout", cmp.Or(o.Timeout, defaultTimeout), time.Millisecond, maxTimeout)),
		check.InField("max_age", checkDuration("maximum age", cmp.Or(o.MaxAge, MaxDelay), time.Millisecond, MaxDelay)),
	)
}

func checkQueueCount(what string, n int) error {
	if n < 0 || n > maxQueueCount {
		return errorf(ErrInvalid, "the most %s is %d; it must be from 1 to %d", what, n, maxQueueCount)
	}
	return nil
}

func checkRetrySchedule(waits []time.Duration) error {
	if len(waits) > maxRetries {
		return errorf(ErrInvalid, "the retry schedule has %d waits; the limit is %d", len(waits), maxRetries)
	}
	for _, wait := range waits {
		if err := checkDelay("wait in the retry schedule", wait); err != nil {
			return err
		}
	}
	return nil
}

// setQueueOptions changes a queue's row, which the caller then saves.
func (t *tx) setQueueOptions(row *driver.Queue, o QueueOptions) (err error) {
	if mode := modeOf(row.Mode); o.Mode != "" && o.Mode != mode {
		return errorf(ErrConflict, "the mode of %s is %s, and a queue's mode cannot be changed; make a new queue",
			row.Name, mode)
	}
	if strings.Contains(o.URL, " ") { // Version 1 would send it unescaped.
		if err := t.requireFence("a url with a space that is not written as %20", 2); err != nil {
			return err
		}
	}
	if err := t.setSupersedeTypes(row, o.SupersedeTypes); err != nil {
		return check.InField("supersede_types", err)
	}
	if err := t.requireFenceFor(map[string]bool{"fair_tenants": o.FairTenants && !row.FairTenants}); err != nil {
		return check.InField("fair_tenants", err)
	}
	// What was worked out from an option goes when the option changes.
	if o.URL != valueOf(row.URL) {
		row.HeldUntil, row.HeldReason = nil, nil
	}
	if o.RateLimit != valueOf(row.RateLimit) {
		row.NextClaimAt = nil
	}
	if maxAge := o.MaxAge.Microseconds(); maxAge == 0 {
		row.AgeCheckAt = nil
	} else if maxAge != valueOf(row.MaxAge) {
		row.AgeCheckAt = new(t.now)
	}

	replace(&row.Paused, o.Paused)
	row.URL = orNull(o.URL)
	row.Timeout = orNull(o.Timeout.Microseconds())
	row.MaxInFlight = orNull(int64(o.MaxInFlight))
	row.RateLimit = orNull(o.RateLimit)
	row.MaxAge = orNull(o.MaxAge.Microseconds())
	row.MaxLoggedAttempts = orNull(int64(o.MaxLoggedAttempts))
	row.FairTenants = o.FairTenants
	row.RetrySchedule = nil
	if o.RetrySchedule != nil {
		row.RetrySchedule, err = json.Marshal(slicex.Map(o.RetrySchedule, time.Duration.Microseconds))
	}
	return err
}

func (t *tx) setSupersedeTypes(row *driver.Queue, types routing.Patterns) (err error) {
	if len(types) > 0 && len(row.SupersedeTypes) == 0 {
		if mode := modeOf(row.Mode); mode != Latest {
			return errorf(ErrInvalid, "the types to supersede are only for the mode %s, and the mode is %s", Latest, mode)
		}
		if err := t.requireFence("a choice of the types to supersede", 2); err != nil {
			return err
		}
	}
	row.SupersedeTypes, err = types.Encode()
	return err
}

// queueOptionsOf returns the options that were given, with no defaults filled in.
func queueOptionsOf(row driver.Queue) (QueueOptions, error) {
	types, err := routing.Decode(row.SupersedeTypes)
	options := QueueOptions{
		URL: valueOf(row.URL), Mode: modeOf(row.Mode), SupersedeTypes: types, Timeout: durationOf(valueOf(row.Timeout)),
		MaxInFlight: int(valueOf(row.MaxInFlight)), RateLimit: valueOf(row.RateLimit),
		MaxAge: durationOf(valueOf(row.MaxAge)), MaxLoggedAttempts: int(valueOf(row.MaxLoggedAttempts)),
		FairTenants: row.FairTenants,
	}
	if len(row.RetrySchedule) > 0 {
		var waits []int64
		if err := json.Unmarshal(row.RetrySchedule, &waits); err != nil {
			return options, fmt.Errorf("read the retry schedule of queue %s: %w", row.Name, err)
		}
		options.RetrySchedule = slicex.Map(waits, durationOf)
	}
	return options, err
}

func queueFrom(row driver.Queue) (Queue, error) {
	o, err := queueOptionsOf(row)
	if o.RetrySchedule == nil {
		o.RetrySchedule = slices.Clone(defaultRetrySchedule)
	}
	return Queue{
		Name: row.Name, Kind: QueueKind(row.Kind), Tenant: row.Tenant, Paused: row.Paused,
		URL: o.URL, Mode: o.Mode, RetrySchedule: o.RetrySchedule, Timeout: timeoutOf(row), MaxInFlight: o.MaxInFlight,
		RateLimit: o.RateLimit, MaxAge: o.MaxAge, MaxLoggedAttempts: o.MaxLoggedAttempts, FairTenants: o.FairTenants,
		SupersedeTypes: routing.Patterns(o.SupersedeTypes).Escaped(),
		HeldUntil:      timeOrZero(row.HeldUntil), HeldReason: valueOf(row.HeldReason),
		CreatedAt: timeAt(row.CreatedAt), UpdatedAt: timeAt(row.UpdatedAt),
	}, err
}

func (c SubscriptionChange) applyTo(o *SubscriptionOptions) {
	replace(&o.EventTypes, c.EventTypes)
	replace(&o.Headers, c.Headers)
	replace(&o.Format, c.Format)
	replace(&o.Signature, c.Signature)
	replace(&o.Sources, c.Sources)
	replace(&o.Filter, c.Filter)
	replace(&o.Transform, c.Transform)
	replace(&o.Description, c.Description)
	replace(&o.Metadata, c.Metadata)
	replace(&o.Credentials, c.Credentials)
	replace(&o.URL, c.URL)
	replace(&o.SupersedeTypes, c.SupersedeTypes)
	replace(&o.RetrySchedule, c.RetrySchedule)
	replace(&o.Timeout, c.Timeout)
	replace(&o.MaxInFlight, c.MaxInFlight)
	replace(&o.RateLimit, c.RateLimit)
	replace(&o.MaxAge, c.MaxAge)
	replace(&o.MaxLoggedAttempts, c.MaxLoggedAttempts)
	replace(&o.FairTenants, c.FairTenants)
	o.Paused = c.Paused
}

func replace[T any](option, with *T) {
	if with != nil {
		*option = *with
	}
}

func modeOf(column *string) Mode {
	return cmp.Or(Mode(valueOf(column)), Parallel)
}

func timeoutOf(row driver.Queue) time.Duration {
	return cmp.Or(durationOf(valueOf(row.Timeout)), defaultTimeout)
}
