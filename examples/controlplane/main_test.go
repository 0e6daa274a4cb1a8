package main

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/waybilltest"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

func TestTheStoryRunsAndRunsAgainOnEveryDialect(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, server *dbtest.DB) {
		db, err := openDatabase(server.Driver, server.DSN+server.Pick("", "", "&_txlock=immediate"))
		require.NoError(t, err)
		defer db.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 2*dbtest.Patience)
		defer cancel()
		for range 2 {
			var out strings.Builder
			require.NoError(t, demo(ctx, db, &out))
			// A busy machine may deploy the first commit too, before the second comes.
			_, end, _ := strings.Cut(out.String(), `"commit":"d4e5f6"}`)
			assert.Equal(t, `
you:    run the nightly report now
chat:   preview.report {"ready":["acme/shop/42"]}
GitHub: acme/shop#42 closed at d4e5f6
chat:   preview.removed {"pull_request":"acme/shop/42"}
`, end)
		}
		assert.Zero(t, server.Count(t, "previews"))
	})
}

// This is how the service's own tests would look.
func TestOnlyTheLastPushIsDeployedAndTheReportComesAtNight(t *testing.T) {
	db, err := openDatabase("sqlite", t.TempDir()+"/test.db?_txlock=immediate")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	c := waybilltest.Open(t, db.DB, waybill.Options{Schema: waybill.SchemaOptions{Tables: tables}})
	require.NoError(t, declare(t.Context(), c.Client, settings{gitHubSecret: "secret"}))
	router := (&service{db, c.Client}).router()

	for _, commit := range []string{"old", "new"} {
		_, err := c.Enqueue(t.Context(), webhookQueue, waybill.NewEvent{
			Type: "pull_request.synchronize", Subject: "pr", Payload: []byte(`{"pull_request": {"head": {"sha": "` + commit + `"}}}`),
		})
		require.NoError(t, err)
		require.NoError(t, c.RunOne(webhookQueue, router.Run).Err)
	}
	waybilltest.RequireJobs(c, deploy, preview{PullRequest: "pr", Commit: "new"})

	c.Advance(25 * time.Hour)
	require.NoError(t, c.RunAll(jobQueue, router.Run)[0].Err)
	assert.JSONEq(t, `{"pull_request": "pr", "commit": "new"}`, string(c.RequireEmitted("preview.ready").Payload))
	assert.NotEmpty(t, c.Emitted("preview.report"))
}
