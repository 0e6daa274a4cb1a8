package compat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/waybillhq/waybill/internal/testkit/dbtest"
)

// onlyAnswers has a server change nothing unless it is asked to, so that a test knows which process did what.
const onlyAnswers = "WAYBILL_ROLES=ingest,api"

// filled is what a test must remember of the database that a release filled.
type filled struct {
	receiver *receiver
	keyToken string
	revoked  string
	leased   gjson.Result

	// unsent is an event that waits for a sender, under a secret in mid-rotation.
	unsent string
}

func (s *server) putSource(name string, members ...string) {
	s.t.Helper()
	members = append(members, `"provider": "github"`, fmt.Sprintf(`"secret": %q`, firstSecret))
	s.must(http.MethodPut, "/v1/sources/"+name, "{"+strings.Join(members, ", ")+"}")
}

// subscribe returns a subscription's id, which is also the name of its queue.
func (s *server) subscribe(eventType string, members ...string) string {
	s.t.Helper()
	members = append(members, fmt.Sprintf(`"event_types": [%q]`, eventType))
	return s.post("/v1/subscriptions", "{"+strings.Join(members, ", ")+"}").Get("id").Str
}

// subscribeWithSecrets makes a subscription that has a header, and whose secret is in mid-rotation.
func (s *server) subscribeWithSecrets(eventType string, to *receiver) {
	s.t.Helper()
	id := s.subscribe(eventType, fmt.Sprintf(`"url": %q, "secret": %q, "headers": {"X-Key": "k"}`, to.url, firstSecret))
	s.post("/v1/subscriptions/"+id+"/rotate", fmt.Sprintf(`{"secret": %q, "overlap": "1h"}`, secondSecret))
}

func requireSecrets(t *testing.T, request received) {
	t.Helper()
	require.Equal(t, "k", request.header.Get("X-Key"))
	require.True(t, request.signedWith(t, firstSecret), "the old secret still signs")
	require.True(t, request.signedWith(t, secondSecret), "the new secret signs")
}

// fill stores some of everything.
func fill(s *server, db *dbtest.DB) filled {
	f := filled{receiver: newReceiver(s.t)}

	s.putSource("github", `"type_suffix_path": "action", "retry_schedule": ["1h"], "max_in_flight": 50, "max_age": "30d"`)
	s.post("/v1/sources/github/rotate", fmt.Sprintf(`{"secret": %q, "overlap": "1h"}`, secondSecret))
	next := func(id string) gjson.Result {
		s.webhook("github", firstSecret, id, `{"action":  "`+id+`"}`)
		return s.claim("github")
	}
	s.settle(next("completed"), "complete")
	s.settle(next("scheduled"), "fail", `"error": "not now"`)
	s.settle(next("dead"), "fail", `"error": "never", "permanent": true`)
	s.post("/v1/deliveries/"+next("dropped").Get("id").Str+"/cancel", "")
	f.leased = next("leased")
	replayed := next("replayed")
	s.settle(replayed, "fail", `"permanent": true`)
	s.post("/v1/deliveries/"+replayed.Get("id").Str+"/replay", "")

	for _, mode := range []string{"ordered", "latest"} { // Their deliveries are blocked and superseded.
		s.putSource(mode, `"subject_paths": ["issue"], "mode": "`+mode+`"`)
		for n := range 3 {
			s.webhook(mode, firstSecret, fmt.Sprint(n), `{"issue": "7"}`)
		}
	}
	s.putSource("deleted")
	s.webhook("deleted", firstSecret, "1", "{}")
	s.must(http.MethodDelete, "/v1/sources/deleted", "")

	s.subscribeWithSecrets("order.*", f.receiver)
	s.subscribe("order.*", `"name": "crm", "tenant": "acme", "format": "cloudevents-binary", "rate_limit": 2.5, "paused": true`,
		`"signature": {"scheme": "hmac-sha256-hex", "header": "X-Sign"}`)
	s.must(http.MethodPatch, "/v1/subscriptions/"+s.subscribe("order.*"), `{"enabled": false}`)
	deleted := s.subscribe("order.*", `"all_tenants": true`)
	s.must(http.MethodPut, "/v1/consumers/billing", `{"event_types": ["order.*"], "max_attempts": 3}`)
	s.post("/v1/events", `{"type": "order.placed", "tenant": "acme", "subject": "orders/1", "idempotency_key": "k",
		"actor": "ann", "metadata": {"a": 1}, "payload_base64": "AP8=", "content_type": "application/octet-stream"}`)
	s.consume("billing")
	f.unsent = s.emit("order.paid")
	db.Exec(s.t, "INSERT INTO waybill_outbox (type, payload) VALUES ('', '{}')") // With no type, it is rejected.
	s.relay()
	s.must(http.MethodDelete, "/v1/subscriptions/"+deleted, "")

	f.keyToken = s.post("/v1/keys", `{"name": "portal", "tenant": "acme", "scopes": ["read"]}`).Get("token").Str
	revoked := s.post("/v1/keys", `{"scopes": ["admin"]}`)
	s.must(http.MethodDelete, "/v1/keys/"+revoked.Get("id").Str, "")
	f.revoked = revoked.Get("token").Str

	states := texts(s.get("/v1/deliveries").Get("items.#.state"))
	require.Subset(s.t, states, []string{"pending", "scheduled", "blocked", "leased", "completed", "dead", "superseded", "dropped"})
	require.Len(s.t, s.get("/v1/outbox/rejected").Get("items").Array(), 1)
	return f
}

// consume acknowledges a consumer's next batch, and returns the types of its events.
func (s *server) consume(name string) []string {
	s.t.Helper()
	batch := s.post("/v1/consumers/"+name+"/claim", `{"wait": "30s"}`)
	s.post("/v1/consumers/"+name+"/ack", `{"token": `+batch.Get("token").Raw+"}")
	return texts(batch.Get("events.#.type"))
}

func texts(list gjson.Result) (items []string) {
	for _, item := range list.Array() {
		items = append(items, item.String())
	}
	return items
}

// readAll returns, by path, the answer of each route that shows what is stored.
func readAll(s *server) map[string]gjson.Result {
	s.t.Helper()
	answers := map[string]gjson.Result{}
	read := func(path string) gjson.Result {
		answers[path] = s.get(path)
		return answers[path]
	}
	for _, list := range []string{"sources", "subscriptions", "consumers", "keys", "events", "outbox/rejected", "status"} {
		read("/v1/" + list)
	}
	answers["/v1/status"] = withSweepsByName(s.t, answers["/v1/status"])
	for _, queue := range texts(read("/v1/queues").Get("items.#.name")) {
		read("/v1/queues/" + queue + "/counts")
		read("/v1/queues/" + queue + "/attempts")
	}
	for _, id := range texts(read("/v1/deliveries?limit=1000").Get("items.#.id")) {
		read("/v1/deliveries/" + id)
	}
	for _, id := range texts(read("/v1/events/search").Get("items.#.id")) {
		read("/v1/events/" + id)
		read("/v1/explain?id=" + id)
		status, payload := s.request(http.MethodGet, "/v1/events/"+id+"/payload", "")
		require.Equal(s.t, http.StatusOK, status)
		answers["/v1/events/"+id+"/payload"] = gjson.Result{Type: gjson.String, Str: payload, Raw: strconv.Quote(payload)}
	}
	return answers
}

// withSweepsByName makes an object of a status's list of sweeps, since a release may add to them.
func withSweepsByName(t *testing.T, status gjson.Result) gjson.Result {
	byName := map[string]json.RawMessage{}
	for _, sweep := range status.Get("system.sweeps").Array() {
		byName[sweep.Get("name").Str] = json.RawMessage(sweep.Raw)
	}
	text, err := sjson.Set(status.Raw, "system.sweeps", byName)
	require.NoError(t, err)
	return gjson.Parse(text)
}

// listAll returns what the commands print that have a default below them, which their help does not show.
func listAll(t *testing.T, program string, db *dbtest.DB) map[string]gjson.Result {
	answers := map[string]gjson.Result{}
	for _, group := range []string{"sources", "subscriptions", "consumers", "queues", "keys", "list"} {
		answers[group] = gjson.Parse(mustRun(t, program, db, group, "--json"))
		require.True(t, answers[group].Get("items.0").Exists(), group)
	}
	return answers
}

// unstable are the members that go by the clock or the binary, and the wording of explanations, which may change.
var unstable = []string{"oldest_wait_seconds", "lag_seconds", "behind_seconds", "version", "schema_version", "summary", "text"}

func requireSameAnswers(t *testing.T, old, current map[string]gjson.Result) {
	t.Helper()
	var found []string
	for path, answer := range old {
		found = append(found, differences(path, answer, current[path], unstable...)...)
	}
	slices.Sort(found)
	require.Empty(t, strings.Join(found, "\n"))
}

// carryOn has a server take up what was unfinished in the filled database.
func carryOn(s *server, f filled) {
	t := s.t
	s.settle(f.leased, "complete")
	require.True(t, s.webhook("github", firstSecret, "completed", `{"action":  "completed"}`).Get("duplicate").Bool())
	require.False(t, s.webhook("github", secondSecret, "new", "{}").Get("duplicate").Bool())
	require.Equal(t, `{"action":  "replayed"}`, s.claim("github").Get("event.payload").Raw)
	for range 3 {
		s.settle(s.claim("ordered"), "complete")
	}
	require.Equal(t, []string{"order.paid", "order.staged"}, s.consume("billing"))
	tenants := s.must(http.MethodGet, "/v1/subscriptions", "", "Authorization", "Bearer "+f.keyToken).Get("items.#.tenant")
	require.Equal(t, []string{"acme"}, texts(tenants))
	require.Equal(t, http.StatusUnauthorized, s.status(http.MethodGet, "/v1/keys", "", "Authorization", "Bearer "+f.revoked))
}

// handOver checks that one server takes what another stores. name tells one call's objects from another's.
func handOver(from, to *server, name string) {
	t := from.t
	from.putSource(name)
	from.post("/v1/sources/"+name+"/rotate", fmt.Sprintf(`{"secret": %q, "overlap": "1h"}`, secondSecret))
	accepted := from.webhook(name, firstSecret, "1", "{}").Get("id").Str
	require.True(t, to.webhook(name, secondSecret, "1", "{}").Get("duplicate").Bool())
	claimed := to.claim(name)
	require.Equal(t, accepted, claimed.Get("event.id").Str)
	from.settle(claimed, "complete")

	subscription := from.subscribe(name)
	from.must(http.MethodPut, "/v1/consumers/"+name+"-reader", `{"event_types": ["`+name+`"]}`)
	relayed := func() int64 {
		from.emit(name)
		require.Equal(t, []string{name}, to.consume(name+"-reader"))
		return to.get("/v1/queues/" + subscription + "/counts").Get("pending").Int()
	}
	require.EqualValues(t, 1, relayed())
	from.must(http.MethodPatch, "/v1/subscriptions/"+subscription, `{"enabled": false}`)
	require.Equal(t, gjson.False, to.get("/v1/subscriptions/"+subscription).Get("enabled").Type)
	require.EqualValues(t, 1, relayed(), "a disabled subscription takes nothing")
	from.must(http.MethodPatch, "/v1/subscriptions/"+subscription, `{"enabled": true}`)
	require.EqualValues(t, 2, relayed())
	born := from.subscribe(name, `"enabled": false`)
	require.Equal(t, gjson.False, to.get("/v1/subscriptions/"+born).Get("enabled").Type)

	from.webhook(name, secondSecret, "2", "{}")
	claimed = to.claim(name)
	from.must(http.MethodDelete, "/v1/sources/"+name, "")
	require.Equal(t, http.StatusNotFound, to.status(http.MethodPost, "/in/"+name, "{}", gitHubHeaders(secondSecret, "3", "{}")...))
	require.Equal(t, http.StatusNotFound, to.status(http.MethodPost, "/v1/queues/"+name+"/claim", ""))
	dropped := to.get("/v1/deliveries/" + claimed.Get("id").Str)
	require.Equal(t, "dropped", dropped.Get("state").Str)
	require.True(t, dropped.Get("queue_deleted").Bool())
	to.putSource(name) // The name is free again.
}

func TestBinaryOfEachReleaseUpgradesRunsAlongsideAndRollsBack(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		released := r.binary(t)
		dbtest.Each(t, func(t *testing.T, db *dbtest.DB) {
			old := serve(t, released, db, onlyAnswers)
			f := fill(old, db)
			before := readAll(old)

			// The upgrade: this checkout reads all of it alike, and finishes what was begun.
			current := serve(t, currentBinary(t), db, onlyAnswers)
			requireSameAnswers(t, before, readAll(current))
			requireSameAnswers(t, listAll(t, released, db), listAll(t, currentBinary(t), db))
			mustRun(t, released, db, "emit", "order.staged")
			require.Equal(t, 1, db.Count(t, "waybill_outbox"))
			carryOn(current, f)
			mustRun(t, currentBinary(t), db, "reap")

			// Side by side: first step by step, and then with every role under traffic.
			handOver(old, current, "forwards")
			handOver(current, old, "backwards")
			currentInFull := serve(t, currentBinary(t), db)
			requireSecrets(t, f.receiver.await(t, f.unsent))
			oldInFull := serve(t, released, db)
			current.routeTraffic(f.receiver)
			flows := []*traffic{startTraffic(oldInFull), startTraffic(currentInFull)}
			for _, flow := range flows {
				flow.awaitMore(t, 60)
			}
			for _, flow := range flows {
				flow.requireDelivered(t, f.receiver)
				require.Empty(t, flow.failures)
			}
			oldInFull.stop()
			currentInFull.stop()
			old.stop()

			// The rollback: the release starts again alone, and takes up what this checkout left.
			current.subscribeWithSecrets("last", f.receiver)
			unsent := current.emit("last")
			before = readAll(current)
			current.stop()
			old = serve(t, released, db, onlyAnswers)
			requireSameAnswers(t, readAll(old), before)
			serve(t, released, db)
			requireSecrets(t, f.receiver.await(t, unsent))
			mustRun(t, released, db, "reap")
			mustRun(t, released, db, "schema", "plan")
		})
	})
}
