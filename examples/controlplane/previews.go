package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/pkg/job"
)

// webhook is the part of GitHub's body that the service needs.
type webhook struct {
	PullRequest struct {
		Head struct {
			SHA string `json:"sha"`
		} `json:"head"`
	} `json:"pull_request"`
}

type preview struct {
	PullRequest string `json:"pull_request"`
	Commit      string `json:"commit,omitempty"`
}

var (
	deploy = job.Type[preview]{Queue: jobQueue, Name: "deploy", Timeout: 10 * time.Minute}
	report = job.Type[struct{}]{Queue: jobQueue, Name: "report", Timeout: time.Minute}
)

func (s *service) router() *job.Router {
	router := job.NewRouter(s.client)
	for _, name := range []string{"pull_request.opened", "pull_request.reopened", "pull_request.synchronize"} {
		job.Type[webhook]{Name: name}.Handle(router, s.onCommit)
	}
	job.Type[webhook]{Name: "pull_request.closed"}.Handle(router, s.onClose)
	job.Type[struct{}]{Name: "*"}.Handle(router, func(context.Context, job.Job[struct{}]) error { return nil }) // Other webhooks.
	deploy.Handle(router, s.deploy)
	report.Handle(router, s.report)
	return router
}

// Each handler completes its job in the transaction that has its effects, so those happen exactly once.

func (s *service) onCommit(ctx context.Context, j job.Job[webhook]) error {
	p := preview{PullRequest: j.Event.Subject, Commit: j.Args.PullRequest.Head.SHA}
	return s.db.transact(ctx, func(q queries, tx waybill.Tx) error {
		if _, err := q.RemovePreview(ctx, p.PullRequest); err != nil {
			return err
		}
		if err := q.AddPreview(ctx, p.PullRequest, p.Commit); err != nil {
			return err
		}
		// Of several pushes in quick succession, only the last is deployed.
		latest := job.Options{Key: p.PullRequest, Unique: waybill.UniqueUnfinished, Replace: true, Delay: time.Second}
		if _, err := deploy.EnqueueTx(ctx, s.client, tx, p, latest); err != nil {
			return err
		}
		return j.CompleteTx(ctx, tx)
	})
}

func (s *service) onClose(ctx context.Context, j job.Job[webhook]) error {
	p := preview{PullRequest: j.Event.Subject}
	return s.db.transact(ctx, func(q queries, tx waybill.Tx) error {
		removed, err := q.RemovePreview(ctx, p.PullRequest)
		if err == nil && removed > 0 {
			err = emit(ctx, s.client, tx, "preview.removed", p.PullRequest, p)
		}
		if err != nil {
			return err
		}
		return j.CompleteTx(ctx, tx)
	})
}

// deploy is where a real service would build and start the commit, before it records that.
func (s *service) deploy(ctx context.Context, j job.Job[preview]) error {
	return s.db.transact(ctx, func(q queries, tx waybill.Tx) error {
		current, err := q.MarkReady(ctx, j.Args.PullRequest, j.Args.Commit)
		if err == nil && current > 0 { // Otherwise the pull request has moved on, or been closed.
			err = emit(ctx, s.client, tx, "preview.ready", j.Args.PullRequest, j.Args)
		}
		if err != nil {
			return err
		}
		return j.CompleteTx(ctx, tx)
	})
}

func (s *service) report(ctx context.Context, j job.Job[struct{}]) error {
	return s.db.transact(ctx, func(q queries, tx waybill.Tx) error {
		ready, err := q.ListReady(ctx)
		if err == nil {
			err = emit(ctx, s.client, tx, "preview.report", "", map[string][]string{"ready": ready})
		}
		if err != nil {
			return err
		}
		return j.CompleteTx(ctx, tx)
	})
}

func emit[Data any](ctx context.Context, client *waybill.Client, tx waybill.Tx, eventType, subject string, data Data) error {
	payload, err := json.Marshal(data)
	if err == nil {
		_, err = client.EmitTx(ctx, tx, waybill.OutboxEvent{Type: eventType, Subject: subject, Payload: payload})
	}
	return err
}
