package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/waybillhq/waybill/internal/base/check"
	"github.com/waybillhq/waybill/internal/base/terminal"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/pkg/api/wire"
)

// jobPoll is how long one request waits for a job.
const jobPoll = 20 * time.Second

type jobsCommand struct {
	Enqueue enqueueJob `cmd:"" help:"Add a job to a queue, and print its id."`
	Show    showJob    `cmd:"" help:"Show a job's state, progress and result."`
}

type enqueueJob struct {
	Queue       string          `arg:"" help:"A source's name."`
	Type        string          `arg:"" optional:"" help:"Like mail.send. The default is the queue's name."`
	Payload     string          `arg:"" optional:"" help:"JSON. The default is {}."`
	File        string          `placeholder:"FILE" help:"Read the payload from a file, or from standard input for -."`
	ContentType string          `help:"With this, the payload need not be JSON."`
	Delay       wire.Duration   `placeholder:"DURATION" help:"Hold it back for this long."`
	RunAt       string          `placeholder:"TIME" help:"Or until this time."`
	Priority    int             `help:"From 0 to 10. The highest goes first."`
	Key         string          `help:"While it is taken, a job with the same key is not stored."`
	Unique      string          `placeholder:"retained|unfinished" help:"How long the key is taken."`
	Replace     bool            `help:"With --unique unfinished, supersede the waiting job that has the key."`
	Tenant      string          `help:"Whom it is for."`
	Subject     string          `help:"What it is about."`
	Metadata    json.RawMessage `placeholder:"JSON" help:"A JSON object."`
	Wait        bool            `help:"Wait until it has finished, and show it. Fail unless it is completed."`
}

func (c enqueueJob) Run(ctx context.Context, s *session) error {
	job, err := c.job()
	if err != nil {
		return err
	}
	enqueued, err := s.api.Enqueue(ctx, c.Queue, job)
	if err != nil {
		return err
	}
	if enqueued.Duplicate {
		s.remark("The key is taken, so this is the job that has it.")
	}
	if c.Wait {
		return showJob{ID: enqueued.ID, Wait: true}.Run(ctx, s)
	}
	return s.print(s.lastAnswer, terminal.Line(enqueued.ID))
}

func (c enqueueJob) job() (job wire.NewJob, err error) {
	if json.Valid([]byte(c.Type)) && (c.Type[0] == '{' || c.Type[0] == '[') {
		return job, fmt.Errorf("the type %.40s looks like a payload; give the queue, the type and then the payload", c.Type)
	}
	job = wire.NewJob{
		Type: c.Type, Delay: c.Delay, Priority: c.Priority, Key: c.Key, Unique: c.Unique, Replace: c.Replace,
		Tenant: c.Tenant, Subject: c.Subject, Metadata: c.Metadata,
	}
	if job.PayloadBase64, job.ContentType, err = readPayload(c.Payload, c.File, c.ContentType); err != nil {
		return job, err
	}
	if c.RunAt != "" {
		if job.RunAt, err = units.ParseDeadline(c.RunAt, time.Now()); err != nil {
			return job, fmt.Errorf("--run-at: %w", err)
		}
	}
	return job, check.Metadata(c.Metadata)
}

type showJob struct {
	ID   string `arg:"" help:"From waybill jobs enqueue."`
	Wait bool   `help:"Wait until it has finished. Fail unless it is completed."`
}

func (c showJob) Run(ctx context.Context, s *session) error {
	job, err := s.api.GetJob(ctx, wire.JobQuery{ID: c.ID})
	for err == nil && c.Wait && !job.Finished {
		job, err = s.api.GetJob(ctx, wire.JobQuery{ID: c.ID, Wait: wire.Duration(jobPoll)})
	}
	if err != nil {
		return err
	}
	if err := s.printObject(s.lastAnswer); err != nil {
		return err
	}
	if c.Wait && job.State != "completed" {
		return fmt.Errorf("the job is %s", job.State)
	}
	return nil
}
