package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestStatusTheAPIAndTheMetricsHaveTheSameConcerns(t *testing.T) {
	fixture.Each(t, func(t *testing.T, f *fixture.Fixture) {
		o, api := onDatabase(t, f), f.Serve()
		fail := func(queue, options string) {
			claimed := gjson.Get(api.Call("POST /v1/queues/"+queue+"/claim", "").Is(http.StatusOK).Body, "deliveries.0")
			api.Call("POST /v1/deliveries/"+claimed.Get("id").String()+"/fail", fmt.Sprintf(`{"token": %s, %s}`, claimed.Get("token").Raw, options)).
				Is(http.StatusNoContent)
		}
		for _, source := range []string{"failing", "dead", "late", "paused"} {
			o.sees("sources put " + source + " --provider none")
			api.Send("POST /in/"+source, nil, strings.NewReader("{}")).Is(http.StatusOK)
		}
		o.sees("sources put idle")
		o.sees("queues pause paused")
		o.sees("consumers put billing")
		crm := o.reads("subscriptions create --name crm --tenant acme", "id")
		o.sees("show " + o.sees("emit a --tenant acme"))
		fail("failing", `"error": "no disk", "retry_in": "1d"`)
		fail("dead", `"error": "no such user", "permanent": true`)
		fail(crm, `"error": "no route", "retry_in": "1d"`)
		f.Advance(time.Hour)

		const concerns = `[["failing","failing"],["failing","crm"],["late","late"],["late","billing"],["dead","dead"],["paused","paused"]]`
		require.JSONEq(t, concerns, gjson.Get(api.Call("GET /v1/concerns", "").Is(http.StatusOK).Body, "items.#.[kind,label]").Raw)
		require.JSONEq(t, concerns, o.reads("status", "concerns.#.[kind,label]"))
		require.JSONEq(t, `{"failing": 2, "late": 2, "dead": 1, "paused": 1}`, o.reads("status", "concern_counts"))
		o.sees("status", "source failing: failing since", "no disk Mend the worker", "(crm) of acme: failing since", "no route",
			"source late: late since", "consumer billing: late since", "source dead: 1 dead letter since", "no such user", "source paused: paused since")

		var series []string
		for line := range strings.Lines(api.Call("GET /metrics", "").Is(http.StatusOK).Body) {
			if labels, found := strings.CutPrefix(strings.TrimSpace(line), "waybill_concerns"); found {
				series = append(series, labels)
			}
		}
		require.ElementsMatch(t, []string{
			`{kind="failing",queue="failing"} 1`, `{kind="failing",queue="(subscriptions)"} 1`, `{kind="late",queue="late"} 1`,
			`{kind="late",queue="billing"} 1`, `{kind="dead",queue="dead"} 1`, `{kind="paused",queue="paused"} 1`,
		}, series)
	})
}
