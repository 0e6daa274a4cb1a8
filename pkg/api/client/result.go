package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/pause"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// resultWait is how long each request for a result waits. It is below the time for which proxies usually allow silence.
const resultWait = 20 * time.Second

// JobError is a job that has finished without being completed.
type JobError struct {
	Job wire.Job
}

func (e *JobError) Error() string {
	return fmt.Sprintf("job %s is %s: %s", e.Job.ID, e.Job.State, cmp.Or(e.Job.Error, "no attempt failed"))
}

// WaitForResult waits until a job has finished or ctx ends, through any outage. It returns the job's result, which is
// nil if it has none, or a [*JobError] if the job was not completed.
func (c *Client) WaitForResult(ctx context.Context, id string) (json.RawMessage, error) {
	backoff := pause.Backoff{First: 100 * time.Millisecond, Longest: 3 * time.Second}
	for {
		limited, cancel := context.WithTimeout(ctx, resultWait+silenceLimit)
		job, err := c.GetJob(limited, wire.JobQuery{ID: id, Wait: wire.Duration(resultWait)})
		cancel()
		switch {
		case err == nil && job.State == "completed":
			return job.Result, nil
		case err == nil && job.Finished:
			return nil, &JobError{Job: job}
		case err == nil:
			backoff.Reset()
		case !isTransient(err):
			return nil, err
		}
		if !backoff.Wait(ctx) {
			return nil, fmt.Errorf("wait for job %s: %w", id, context.Cause(ctx))
		}
	}
}
