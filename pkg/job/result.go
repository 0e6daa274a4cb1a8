package job

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/waybillhq/waybill"
)

// WithResult is a [Type] whose handler returns a Result, for which a caller can wait. As JSON, that is up to 64 KiB.
type WithResult[Args, Result any] Type[Args]

// Type returns it without its result.
func (t WithResult[Args, Result]) Type() Type[Args] {
	return Type[Args](t)
}

// Enqueue is [Type.Enqueue].
func (t WithResult[Args, Result]) Enqueue(
	ctx context.Context, client *waybill.Client, args Args, o Options,
) (waybill.Receipt, error) {
	return t.Type().Enqueue(ctx, client, args, o)
}

// EnqueueTx is [Type.EnqueueTx].
func (t WithResult[Args, Result]) EnqueueTx(
	ctx context.Context, client *waybill.Client, tx waybill.Tx, args Args, o Options,
) (waybill.Receipt, error) {
	return t.Type().EnqueueTx(ctx, client, tx, args, o)
}

// Handle is [Type.Handle]. The result is stored as the job is completed. One that cannot be makes a dead letter.
func (t WithResult[Args, Result]) Handle(router *Router, handler func(context.Context, Job[Args]) (Result, error)) {
	t.Type().Handle(router, func(ctx context.Context, job Job[Args]) error {
		result, err := handler(ctx, job)
		if err != nil {
			return err
		}
		encoded, err := t.encode(result)
		keepResult(ctx, encoded)
		return waybill.Permanent(err)
	})
}

// CompleteTx is [Job.CompleteTx] with the result. What the handler returns after the commit is not stored.
func (t WithResult[Args, Result]) CompleteTx(ctx context.Context, job Job[Args], tx waybill.Tx, result Result) error {
	encoded, err := t.encode(result)
	if err != nil {
		return err
	}
	return job.client.CompleteWithTx(ctx, tx, job.Lease, encoded)
}

func (t WithResult[Args, Result]) encode(result Result) (json.RawMessage, error) {
	encoded, err := json.Marshal(result)
	if err != nil {
		return nil, fmt.Errorf("%w: the result of %s cannot be JSON: %w", waybill.ErrInvalid, t.Name, err)
	}
	return encoded, nil
}

// Wait returns a job's result once it is completed, however many attempts that takes. It waits until ctx ends. If the job
// ends in any other state, the error is a [*FailedError].
func (t WithResult[Args, Result]) Wait(ctx context.Context, client *waybill.Client, id waybill.EventID) (result Result, _ error) {
	for {
		job, err := client.WaitForJob(ctx, id, time.Minute)
		switch {
		case err != nil:
			return result, err
		case !job.State.Finished():
			continue
		case job.State != waybill.Completed || job.Erased:
			return result, &FailedError{Job: job}
		case job.Result == nil:
			return result, nil
		}
		if err := json.Unmarshal(job.Result, &result); err != nil {
			return result, fmt.Errorf("the result of job %s does not fit %T: %w", id, result, err)
		}
		return result, nil
	}
}

// FailedError is a job that has no result to give: it is dead, cancelled, superseded or erased.
type FailedError struct {
	Job waybill.JobStatus
}

func (e *FailedError) Error() string {
	switch {
	case e.Job.Erased:
		return fmt.Sprintf("job %s has been erased", e.Job.EventID)
	case e.Job.State == waybill.Dead:
		return fmt.Sprintf("job %s is dead: %s", e.Job.EventID, e.Job.Error)
	}
	return fmt.Sprintf("job %s was %s", e.Job.EventID, e.Job.State)
}
