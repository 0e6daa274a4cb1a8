package api_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2"
	"github.com/cloudevents/sdk-go/v2/binding"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/internal/testkit/fixture"
)

func TestEventIsEmittedConsumedAndFoundOverHTTP(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		api.Call("PUT /v1/consumers/c", `{"event_types": ["invoice.*"], "max_attempts": 2, "max_backoff": "1ms"}`).
			Is(http.StatusOK, `"position":0`)
		const payload = `{"id": 9007199254740993,  "id":"\u0000"}`
		event := `{"type": "invoice.paid", "tenant": "acme", "subject": "i/1", "idempotency_key": "k",
			"source": "/shop", "actor": "ann",
			"occurred_at": "2026-01-02T03:04:05+01:00", "metadata": {"v": 2}, "payload": ` + payload + `}`
		id := api.Call("POST /v1/events", event).Is(http.StatusAccepted).Field("id")
		require.Equal(t, payload, api.Call("GET /v1/events/"+id+"/payload", "").Is(http.StatusOK).Body)
		api.Call("POST /v1/events",
			`[`+event+`, {"type": "other", "payload": null}, {"type": "invoice.sent", "payload_base64": "AP8="}]`).
			Is(http.StatusAccepted, `{"ids":["`+id)
		api.Call("GET /v1/consumers", "").Is(http.StatusOK, `"lag_events":3`, `"lag_seconds":`)

		claim := func(texts ...string) string {
			return `{"token": "` + api.Call("POST /v1/consumers/c/claim", `{"lease": "1h", "wait": "1m"}`).
				Is(http.StatusOK, texts...).Field("token") + `"`
		}
		token := claim(`"tenant":"acme","subject":"i/1","position":1`,
			`"actor":"ann","occurred_at":"2026-01-02T02:04:05Z"`, `"payload":`+payload, `"payload_base64":"AP8="`)
		api.Call("POST /v1/consumers/c/claim", "").Is(http.StatusOK, `{"token":"","events":[]}`)
		api.Call("POST /v1/consumers/c/extend", token+`, "lease": "2h"}`).Is(http.StatusNoContent)
		api.Call("POST /v1/consumers/c/ack", token+`, "position": 4}`).Is(http.StatusUnprocessableEntity, "handed out")
		api.Call("POST /v1/consumers/c/ack", token+`, "position": 1}`).Is(http.StatusNoContent)
		api.Call("POST /v1/consumers/c/ack", token+`}`).Is(http.StatusConflict)
		api.Call("POST /v1/consumers/c/release", claim()+`}`).Is(http.StatusNoContent)
		for _, attempt := range []string{`"attempt":1`, `"attempt":2`} {
			api.Call("POST /v1/consumers/c/fail", claim(attempt)+`, "error": "no"}`).Is(http.StatusNoContent)
		}

		api.Call("GET /v1/deliveries?queue=c&state=dead", "").Is(http.StatusOK, `"id":"1"`, "invoice.sent")
		api.Call("POST /v1/deliveries/1/discard", "").Is(http.StatusOK, `"discarded":true`)
		api.Call("POST /v1/deliveries/1/replay", "").Is(http.StatusOK)
		api.Call("POST /v1/consumers/c/ack", claim(`"redrive":true`)+`}`).Is(http.StatusNoContent)

		api.Call("POST /v1/consumers/c/seek", `{"position": 2}`).Is(http.StatusOK, `"lag_events":1`)
		api.Call("POST /v1/consumers/c/seek", `{"time": "2000-01-01T00:00:00Z"}`).Is(http.StatusOK, `"position":0`)
		api.Call("GET /v1/events?tenant=acme&idempotency_key=k", "").Is(http.StatusOK, id)
		api.Call("GET /v1/events?idempotency_key=k", "").Is(http.StatusOK, `"items":[]`)
		api.Call("GET /v1/events?type=invoice.*&limit=1&since=2000-01-01T00:00:00Z", "").
			Is(http.StatusOK, `"next":"2"`, id)
		api.Call("GET /v1/events?cursor=1&limit=1", "").Is(http.StatusOK, `"payload":null`)
		api.Call("DELETE /v1/consumers/c", "").Is(http.StatusNoContent)
		api.Call("POST /v1/consumers/c/claim", "").Is(http.StatusNotFound)
	})
}

func TestRejectedRowIsListedAndRemovedOverHTTP(t *testing.T) {
	fixture.Installed.Each(t, func(t *testing.T, db *dbtest.DB) {
		api := serve(t, db.URL, waybill.Options{}, waybill.APIOptions{})
		db.Exec(t, "INSERT INTO waybill_outbox (type, metadata) VALUES ('t', 'oops')")
		api.Call("GET /v1/outbox/rejected", "").Is(http.StatusOK, `"id":"1"`, "not a JSON object")
		api.Call("DELETE /v1/outbox/rejected/1", "").Is(http.StatusNoContent)
		api.Call("GET /v1/outbox/rejected", "").Is(http.StatusOK, `"items":[]`)
	})
}

func post(api *fixture.API, body string, header ...string) fixture.Answer {
	headers := http.Header{"Authorization": {"Bearer " + api.Token}}
	for pair := range slices.Chunk(header, 2) {
		headers.Set(pair[0], pair[1])
	}
	return api.Send("POST /v1/events", headers, strings.NewReader(body))
}

func TestBadEventIsRefusedWholeAndByName(t *testing.T) {
	api := onSQLite(t, waybill.Options{MaxOutboxPayload: 100}, waybill.APIOptions{})
	for body, c := range map[string]struct {
		status int
		cause  string
	}{
		``:                                  {400, "not JSON"},
		`{"type": `:                         {400, "not JSON"},
		`[{"type": "t"},]`:                  {400, "not JSON"},
		`"text"`:                            {422, "must be a JSON object"},
		`{"type": "t"} {"type": "t"}`:       {422, "more after the event"},
		`[{"type": "t"}, {}]`:               {422, "event 1: the event has no type"},
		`{"type": 5}`:                       {422, "type must be a string"},
		`{"type": "t", "data": 1}`:          {422, `unknown field \"data\"`},
		`{"type": "t", "occurred_at": "x"}`: {422, "occurred_at must be a time"},
		`{"type": "t", "metadata": 1}`:      {422, "not a JSON object"},
		"{\"type\": \"\xff\"}":              {422, "not UTF-8"},
		`{"type": "t", "payload": 1, "payload_base64": ""}`:           {422, "cannot have both"},
		`{"type": "t", "payload": "` + strings.Repeat("p", 99) + `"}`: {413, "the limit is 100 bytes"},
		"[" + strings.Repeat("1,", 1000) + "1]":                       {422, "at most 1000 events"},
	} {
		post(api, body).Is(c.status, c.cause)
	}
	const valid = `"specversion": "1.0", "id": "1", "source": "/s", "type": "t"`
	for members, cause := range map[string]string{
		`"specversion": "1.0", "id": "1", "type": "t"`:           "has no source",
		valid + `, "specversion": "0.3"`:                         "only 1.0",
		valid + `, "time": "today"`:                              "RFC 3339",
		valid + `, "Bad_Name": 1`:                                "a-z and 0-9",
		valid + `, "ext": {}`:                                    "32-bit integer",
		valid + `, "data": 1, "data_base64": "AA=="`:             "both data and data_base64",
		valid + `, "datacontenttype": "text/plain", "data": [1]`: "data must be a string",
	} {
		post(api, "{"+members+"}", "Content-Type", "application/cloudevents+json").
			Is(http.StatusUnprocessableEntity, cause)
	}
	post(api, "x", "Content-Type", "application/cloudevents+avro").Is(http.StatusUnsupportedMediaType)
	post(api, "x", "Ce-Id", "1").Is(http.StatusUnprocessableEntity, "has no specversion")
	post(api, "x", "Ce-Subject", "%C0%A0").Is(http.StatusUnprocessableEntity, "not UTF-8")
	api.Call("POST /v1/consumers/c/seek", "{}").Is(http.StatusUnprocessableEntity, "either a position or a time")
	api.Call("GET /v1/events", "").Is(http.StatusOK, `"items":[]`)
}

func TestBinaryModeHeadersAreDecodedOnce(t *testing.T) {
	api := onSQLite(t, waybill.Options{}, waybill.APIOptions{})
	id := post(api, "", "Ce-Specversion", "1.0", "Ce-Id", "1", "Ce-Source", "/s", "Ce-Type", "t",
		"Ce-Subject", `"Euro%20%e2%82%AC+\"%2541\" 100%"`).Is(http.StatusAccepted).Field("id")
	require.Equal(t, `Euro €+"%41" 100%`, api.Call("GET /v1/events/"+id, "").Field("subject"))
	require.Empty(t, api.Call("GET /v1/events/"+id+"/payload", "").Is(http.StatusOK).Body)
}

// sdkEvents are CloudEvents with each kind of data.
func sdkEvents(t *testing.T, mode string) (events []cloudevents.Event) {
	t.Helper()
	for contentType, data := range map[string][]byte{
		"application/json": []byte(`{"n":9007199254740993}`), "text/plain": []byte("héllo"),
		"application/octet-stream": {0, 255}, "": nil,
	} {
		e := cloudevents.NewEvent()
		e.SetID(mode + " " + contentType)
		e.SetSource("https://shop.example/orders")
		e.SetType("order.placed")
		e.SetSubject("orders/1")
		e.SetTime(time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC))
		e.SetDataSchema("https://shop.example/schema")
		e.SetExtension("tenant", "acme")
		e.SetExtension("traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
		if data != nil {
			e.SetDataContentType(contentType)
			e.DataEncoded, e.DataBase64 = data, contentType == "application/octet-stream"
		}
		events = append(events, e)
	}
	return events
}

func TestCloudEventsSDKAndWaybillReadEachOther(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		send := func(request *http.Request, err error) {
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+api.Token)
			api.Send("POST /v1/events", request.Header, request.Body).Is(http.StatusAccepted)
		}
		sent := sdkEvents(t, "batch")
		for range 2 { // The repeats make no events.
			send(cehttp.NewHTTPRequestFromEvents(t.Context(), api.URL, sent))
		}
		for mode, ctx := range map[string]context.Context{
			"binary":     binding.WithForceBinary(t.Context()),
			"structured": binding.WithForceStructured(t.Context()),
		} {
			for _, e := range sdkEvents(t, mode) {
				send(cehttp.NewHTTPRequestFromEvent(ctx, api.URL, e))
				sent = append(sent, e)
			}
		}

		api.Call("PUT /v1/consumers/c", `{"from_start": true}`).Is(http.StatusOK)
		var got struct{ Events []cloudevents.Event }
		require.NoError(t, json.Unmarshal([]byte(api.Call("POST /v1/consumers/c/claim", `{"format": "cloudevents"}`).
			Is(http.StatusOK).Body), &got))
		require.Len(t, got.Events, len(sent))
		for i, e := range got.Events {
			require.NoError(t, e.Validate())
			require.Equal(t, strconv.Itoa(i+1), e.Extensions()["waybillposition"])
			e.SetExtension("waybillposition", nil)
			e.SetExtension("waybillid", nil)
			require.Equal(t, sent[i].Context, e.Context)
			require.Equal(t, string(sent[i].Data()), string(e.Data()))
		}
		api.Call("GET /v1/events?tenant=acme&source=https://shop.example/orders&idempotency_key=binary+text/plain", "").
			Is(http.StatusOK, `"tenant":"acme"`)
	})
}

func TestNativeEventIsAValidCloudEventAndSurvivesTheTrip(t *testing.T) {
	each(t, func(t *testing.T, api *fixture.API) {
		const metadata = `{"API version":"2","id":1,"previous":{"total":1.10},"retries":3}`
		id := api.Call("POST /v1/events", `{"type": "t", "source": "my shop: 100%", "subject": "a\nb", "actor": "ann",
			"payload": [1], "metadata": `+metadata+`}`).Field("id")
		answer := api.Send("GET /v1/events/"+id, http.Header{"Authorization": {"Bearer " + api.Token},
			"Accept": {"application/cloudevents+json"}}, nil).Is(http.StatusOK)

		e, err := cehttp.NewEventFromHTTPResponse(&http.Response{Header: answer.Header,
			Body: io.NopCloser(strings.NewReader(answer.Body))})
		require.NoError(t, err)
		require.NoError(t, e.Validate())
		require.Equal(t, []any{id, "ann", int32(3), "[1]"},
			[]any{e.ID(), e.Extensions()["actor"], e.Extensions()["retries"], string(e.Data())})

		require.Equal(t, "a\uFFFDb", e.Subject())
		odd := api.Call("POST /v1/events", `{"type": "t", "content_type": "not a type"}`).Field("id")
		require.NotContains(t, api.Call("GET /v1/events/"+odd+"?format=cloudevents", "").
			Is(http.StatusOK, `"data_base64":"e30="`).Body, "not a type")

		copied := post(api, answer.Body, "Content-Type", "application/cloudevents+json; charset=utf-8").
			Is(http.StatusAccepted).Field("id")
		api.Call("GET /v1/events/"+copied, "").
			Is(http.StatusOK, `"metadata":`+metadata, `"actor":"ann"`, `"payload":[1]`)
	})
}
