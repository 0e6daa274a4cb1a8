package deploy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/database"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

// dashboard is the part of Grafana's model that has queries.
type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query, AllValue string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
}

var labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// check fills in the variables as Grafana does when the dashboard is opened, and checks every query.
func (d dashboard) check(p prometheus) error {
	values := []string{"$__rate_interval", "5m"}
	fill := func(text string) string { return strings.NewReplacer(values...).Replace(text) }
	for _, variable := range d.Templating.List {
		if variable.Type == "datasource" {
			continue
		}
		parts := labelValues.FindStringSubmatch(fill(variable.Query))
		if parts == nil {
			return fmt.Errorf("the variable %s is of a kind that is not checked", variable.Name)
		}
		if err := p.check(parts[1], "{{"+parts[2]+"}}"); err != nil {
			return fmt.Errorf("the variable %s: %w", variable.Name, err)
		}
		options, err := p.query(parts[1])
		if err != nil {
			return err
		}
		values = append(values, "$"+variable.Name, cmp.Or(variable.AllValue, options[0].Metric[parts[2]]))
	}
	for _, panel := range d.Panels {
		for _, target := range panel.Targets {
			if err := p.check(fill(target.Expr), target.LegendFormat); err != nil {
				return fmt.Errorf("the panel %q: %w", panel.Title, err)
			}
		}
	}
	return nil
}

// traffic sets a pod up, and returns a function that gives each of its metrics something to count.
func traffic(t *testing.T, p pod, db *dbtest.DB) (round func()) {
	t.Helper()
	working, broken := fixture.NewReceiver(t), fixture.NewReceiver(t)
	broken.Answer(http.StatusInternalServerError)
	p.PutGitHub("").Is(http.StatusOK)
	p.Call("PUT /v1/consumers/billing", `{}`).Is(http.StatusOK)
	for _, receiver := range []*fixture.Receiver{working, broken} {
		p.Call("POST /v1/subscriptions", fmt.Sprintf(`{"url": %q}`, receiver.URL)).Is(http.StatusCreated)
	}
	p.Call("PUT /v1/sources/doomed", `{}`).Is(http.StatusOK)
	p.Call("PUT /v1/schedules/stranded", `{"cron": "@every 1s", "queue": "doomed"}`).Is(http.StatusOK)
	p.Call("DELETE /v1/sources/doomed", "").Is(http.StatusNoContent)
	db.Exec(t, "ALTER TABLE waybill_outbox RENAME TO mislaid")
	dbtest.Eventually(t, "a background job has failed", func() bool {
		return strings.Contains(p.Call("GET /metrics", "").Body, "waybill_job_failures_total")
	})
	db.Exec(t, "ALTER TABLE mislaid RENAME TO waybill_outbox")

	rounds := 0
	return func() {
		rounds++
		p.Webhook("push", strconv.Itoa(rounds), []byte("{}")).Is(http.StatusOK)
		p.Send("POST /in/github", nil, nil).Is(http.StatusUnauthorized)
		for _, d := range p.Claim(`{}`) {
			p.Call("POST /v1/deliveries/"+d.ID+"/complete", fmt.Sprintf(`{"token": %q}`, d.Token)).Is(http.StatusNoContent)
		}
		p.Call("POST /v1/events", `{"type": "order.paid"}`).Is(http.StatusAccepted)
	}
}

func TestEveryQueryOfTheDashboardHasDataInARealPrometheus(t *testing.T) {
	dbtest.On(t, []database.Dialect{database.SQLite}, func(t *testing.T, db *dbtest.DB) {
		text, err := os.ReadFile(checkout + "/deploy/dashboard.json")
		require.NoError(t, err)
		var d dashboard
		require.NoError(t, json.Unmarshal(text, &d))
		queries := 0
		for _, panel := range d.Panels {
			queries += len(panel.Targets)
		}
		require.Equal(t, strings.Count(string(text), `"expr"`), queries, "a query is somewhere else, as in a collapsed row")

		r := render(t, "--set=serviceMonitor.enabled=true,config.sender.allow_networks=127.0.0.1,config.retention.completed=1s")
		s := secretsFor(db.URL)
		p := r.serve(t, "waybill", s)
		round := traffic(t, p, db)
		round()
		server := scrape(t, r, s, p)

		// A rate needs two scrapes with traffic between them.
		err = errors.New("not checked")
		for deadline := time.Now().Add(dbtest.Patience); err != nil && time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
			round()
			err = d.check(server)
		}
		require.NoError(t, err)

		for right, wrong := range map[string]string{
			"waybill_outbox_staged": "waybill_outbox_stage", "failed|completed": "failed|complete", `job=\"$job\", queue`: `job=\"$job\", name`,
			"(queue, state)": "(name, state)", "{{sweep}}": "{{job_name}}", ", source)": ", sources)", "_bucket": "", "/ (sum": "/ sum",
		} {
			var mistaken dashboard
			require.NoError(t, json.Unmarshal([]byte(strings.Replace(string(text), right, wrong, 1)), &mistaken))
			assert.Error(t, mistaken.check(server), "the check must notice %q in place of %q", wrong, right)
		}
	})
}
