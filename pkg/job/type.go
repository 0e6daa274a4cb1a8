package job

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/waybillhq/waybill"
)

// Type is a kind of job, whose arguments are an Args. Make one a variable of the package that owns the work.
type Type[Args any] struct {
	// Queue is where its jobs go. Declare that at each start.
	Queue string

	// Name is the type of their events. It is stored with each, so keep it when the Go type is renamed.
	Name string

	// Timeout ends the handler's context, with [ErrTimeout] as the cause. Zero is no limit.
	Timeout time.Duration

	// Priority is the default of [Options.Priority].
	Priority int
}

// Options are about one job, and are described at [waybill.NewEvent]. The zero value is ready to use.
type Options struct {
	Key     string
	Unique  waybill.Unique
	Replace bool

	Delay time.Duration
	RunAt time.Time

	Priority int
	Tenant   string
	Subject  string
	Metadata json.RawMessage
}

// Event returns a job as the client takes it, for example to enqueue many at once.
func (t Type[Args]) Event(args Args, o Options) (waybill.NewEvent, error) {
	if t.Name == "" || isPattern(t.Name) {
		return waybill.NewEvent{}, fmt.Errorf("%w: to be enqueued, a type of job needs a Name with no *; it has %q",
			waybill.ErrInvalid, t.Name)
	}
	payload, err := json.Marshal(args)
	if err != nil {
		return waybill.NewEvent{}, fmt.Errorf("%w: the arguments of %s cannot be JSON: %w", waybill.ErrInvalid, t.Name, err)
	}
	return waybill.NewEvent{
		Type: t.Name, Payload: payload, ContentType: "application/json",
		Key: o.Key, Unique: o.Unique, Replace: o.Replace, Delay: o.Delay, RunAt: o.RunAt,
		Priority: cmp.Or(o.Priority, t.Priority), Tenant: o.Tenant, Subject: o.Subject, Metadata: o.Metadata,
	}, nil
}

// Enqueue adds a job.
func (t Type[Args]) Enqueue(ctx context.Context, client *waybill.Client, args Args, o Options) (waybill.Receipt, error) {
	event, err := t.Event(args, o)
	if err != nil {
		return waybill.Receipt{}, err
	}
	return client.Enqueue(ctx, t.Queue, event)
}

// EnqueueTx adds a job in the caller's transaction: it exists if and only if that commits.
func (t Type[Args]) EnqueueTx(
	ctx context.Context, client *waybill.Client, tx waybill.Tx, args Args, o Options,
) (waybill.Receipt, error) {
	event, err := t.Event(args, o)
	if err != nil {
		return waybill.Receipt{}, err
	}
	return client.EnqueueTx(ctx, tx, t.Queue, event)
}

// Args reads the arguments of one of its jobs. A job with no payload has the zero value.
func (t Type[Args]) Args(event waybill.Event) (args Args, _ error) {
	if len(event.Payload) == 0 {
		return args, nil
	}
	payload, isJSON := event.JSON()
	if !isJSON {
		return args, fmt.Errorf("the payload of %s is not JSON", event.Type)
	}
	if err := json.Unmarshal(payload, &args); err != nil {
		return args, fmt.Errorf("the payload of %s does not fit %T: %w", event.Type, args, err)
	}
	return args, nil
}

// Handle has the router send its jobs to handler, whose error means what that of a [waybill.Handler] does. A job whose
// payload does not fit Args becomes a dead letter at once. It panics if the name has a handler already.
//
// The Name may end in ".*" or be "*", as for the webhooks "pull_request.*". Such a type cannot be enqueued.
func (t Type[Args]) Handle(router *Router, handler func(context.Context, Job[Args]) error) {
	router.add(t.Name, t.Timeout, func(ctx context.Context, claimed waybill.Claimed) error {
		args, err := t.Args(claimed.Event)
		if err != nil {
			return waybill.Permanent(err)
		}
		return handler(ctx, Job[Args]{Claimed: claimed, Args: args, client: router.client})
	})
}

// Job is one attempt at a job.
type Job[Args any] struct {
	waybill.Claimed
	Args Args

	client *waybill.Client
}

// SetProgress records how far the job has got, for whoever waits for it.
func (j Job[Args]) SetProgress(ctx context.Context, progress waybill.JobProgress) error {
	return j.client.SetProgress(ctx, j.Lease, progress)
}

// CompleteTx completes the job in the handler's transaction, so that what else that writes is written exactly once.
// After the commit, return nil as usual.
func (j Job[Args]) CompleteTx(ctx context.Context, tx waybill.Tx) error {
	return j.client.CompleteTx(ctx, tx, j.Lease)
}
