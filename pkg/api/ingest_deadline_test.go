package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/ingest/provider"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestSenderIsAnsweredWhileTheDatabaseHangsAndItsRepeatIsStoredOnce(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		log := new(dbtest.Log)
		api := serve(t, db.URL, waybill.Options{Logger: log.Logger()}, waybill.APIOptions{})
		api.Call("PUT /v1/sources/slack", `{"provider": "slack", "secret": "right"}`).Is(http.StatusOK)
		const body = `{"type": "event_callback", "event_id": "Ev1", "event": {"type": "message"}}`
		slack, _ := provider.Find("slack")
		header := http.Header{}
		require.NoError(t, slack.Sign(header, []byte(body), "right"))
		post := func() fixture.Answer { return api.Send("POST /in/slack", header, strings.NewReader(body)) }

		holder := db.Begin(t)
		_, err := holder.ExecContext(t.Context(), map[database.Dialect]string{
			database.SQLite: "DELETE FROM waybill_events", database.Postgres: "LOCK waybill_events",
			database.MySQL: "SELECT id FROM waybill_events FORCE INDEX (PRIMARY) FOR UPDATE",
		}[db.Dialect])
		require.NoError(t, err)
		post().Is(http.StatusServiceUnavailable)
		require.Contains(t, log.String(), "before the sender's deadline")
		require.NoError(t, holder.Rollback())

		dbtest.Eventually(t, "the repeat is taken", func() bool { return post().Status == http.StatusOK })
		require.Equal(t, 1, db.Count(t, "waybill_events"))
	})
}
