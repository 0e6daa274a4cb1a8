package main

import (
	"context"
	"embed"
	"errors"
	"net/http"
	_ "time/tzdata" // For the schedule, on a machine that has no files of time zones.

	"golang.org/x/sync/errgroup"

	"github.com/waybillhq/waybill"
)

// To add a column or an index, edit these files. The next start makes the change.
//
//go:embed schema
var tables embed.FS

const (
	webhookQueue = "github"
	jobQueue     = "previews"
	nightly      = "nightly-report"
)

type settings struct {
	waybill.Options
	gitHubSecret, chatURL string
}

// service is one replica. Any number may run on one database.
type service struct {
	db     database
	client *waybill.Client
}

// open brings the tables up to date, and declares the rest. It is harmless to repeat, so every start does it.
func open(ctx context.Context, db database, s settings) (*service, error) {
	s.Schema.Tables = tables
	client, err := waybill.Open(ctx, db.DB, s.Options)
	if err != nil {
		return nil, err
	}
	if err := declare(ctx, client, s); err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return &service{db, client}, nil
}

func declare(ctx context.Context, client *waybill.Client, s settings) error {
	// The webhooks of one pull request are handled one at a time, in the order in which they came.
	_, sourceErr := client.PutSource(ctx, webhookQueue, waybill.SourceOptions{
		Provider: "github", Secret: s.gitHubSecret,
		SubjectPaths: []string{"repository.full_name", "pull_request.number"}, TypeSuffixPath: "action",
		QueueOptions: waybill.QueueOptions{Mode: waybill.Ordered},
	})
	_, queueErr := client.DeclareQueue(ctx, jobQueue, waybill.QueueOptions{})
	_, scheduleErr := client.PutSchedule(ctx, nightly, waybill.ScheduleOptions{
		Cron: "30 2 * * *", Timezone: "Europe/Berlin", Queue: report.Queue, Type: report.Name,
	})
	_, subscriptionErr := client.DeclareSubscription(ctx, waybill.SubscriptionOptions{
		Name: "chat", EventTypes: []string{"preview.*"}, Format: waybill.FormatEnvelope,
		QueueOptions: waybill.QueueOptions{URL: s.chatURL, Mode: waybill.Ordered},
	})
	return errors.Join(sourceErr, queueErr, scheduleErr, subscriptionErr)
}

// handler takes GitHub's webhooks at /hooks/github.
func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /hooks/{source}", s.client.IngestHandler(waybill.IngestOptions{}))
	return mux
}

// work runs until ctx ends, and then drains.
func (s *service) work(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.client.Run(ctx) }) // This sends events on, and adds the schedule's jobs.
	router := s.router()
	for _, queue := range []string{webhookQueue, jobQueue} {
		group.Go(func() error { return s.client.Work(ctx, queue, router.Run, waybill.WorkOptions{}) })
	}
	return group.Wait()
}
