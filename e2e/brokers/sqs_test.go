//go:build unix

package brokers

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/base/slicex"
	"github.com/waybillhq/waybill/internal/base/units"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/broker"
)

func newFIFOQueue(t *testing.T) place {
	return sqsQueueOn(t, newFakeSQS(t), "events.fifo")
}

func sqsQueueOn(t *testing.T, f *fakeSQS, name string) place {
	urlOf := func(name string) string {
		return "sqs+http://" + f.host + "/123456789012/" + name + "?region=eu-west-1"
	}
	return place{url: urlOf(name), refusing: urlOf("missing"), tooLarge: units.MiB, read: func() []stored {
		taken, _ := f.entries()
		return slicex.Map(taken, func(entry sqsEntry) stored { return decodeSQS(t, entry) })
	}}.as("access_key_id", sqsKeyID, "secret_access_key", "s3cret")
}

// decodeSQS does what the manual tells a consumer to.
func decodeSQS(t *testing.T, entry sqsEntry) stored {
	s := stored{body: []byte(entry.MessageBody), header: map[string]string{}, orderingKey: entry.MessageGroupID}
	for name, attribute := range entry.MessageAttributes {
		s.header[name] = attribute.StringValue
	}
	switch s.header["waybill-body"] {
	case "empty":
		s.body = nil
	case "base64":
		var err error
		s.body, err = base64.StdEncoding.DecodeString(entry.MessageBody)
		require.NoError(t, err)
	}
	if rest := s.header["waybill-headers"]; rest != "" {
		require.NoError(t, json.Unmarshal([]byte(rest), &s.header))
	}
	return s
}

func TestSQSKeepsTheSignatureAndTheLabelsAsAttributes(t *testing.T) {
	t.Parallel()
	f, m := newFakeSQS(t), message("\x00")
	wanted := []string{
		"content-type", "webhook-id", "webhook-timestamp", "webhook-signature", "waybill-event-type", "waybill-tenant", "waybill-subject",
	}
	m.Header = map[string]string{"a": "1", "aws.b": "2", "waybill-body": "forged"}
	for _, name := range wanted {
		m.Header[name] = "value"
	}
	require.NoError(t, sqsQueueOn(t, f, "events").publishOnce(t, m))
	taken, _ := f.entries()
	for _, name := range wanted {
		require.Equal(t, "value", taken[0].MessageAttributes[name].StringValue)
	}
	require.Equal(t, "base64", taken[0].MessageAttributes["waybill-body"].StringValue)
	require.JSONEq(t, `{"a": "1", "aws.b": "2", "waybill-body": "forged"}`, taken[0].MessageAttributes["waybill-headers"].StringValue)
}

func TestSQSBatchesAndAnswersEachMessageForItself(t *testing.T) {
	t.Parallel()
	f := newFakeSQS(t)
	p := sqsQueueOn(t, f, "events")
	publisher := p.open(t, newWire(t))
	failures := map[string]error{
		"fail:InvalidMessageContents": broker.ErrRefused, "fail:ThrottlingException": broker.ErrOverloaded,
		"fail all:InvalidParameterValue": broker.ErrRefused,
	}
	results := map[string]<-chan error{}
	for body := range failures {
		results[body], _ = start(t, publisher, message(body))
		for range 50 {
			good := fmt.Sprint(len(results))
			results[good], _ = start(t, publisher, message(good))
		}
	}
	for body, result := range results {
		require.ErrorIs(t, dbtest.Receive(t, result), failures[body], body)
	}
	taken, largestBatch := f.entries()
	require.Len(t, taken, 150)
	require.Greater(t, largestBatch, 1)
	require.ErrorIs(t, publish(t, publisher, message("fail all:RequestThrottled")), broker.ErrOverloaded)
}

func TestSQSIsNeitherRetriedNorFollowed(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusInternalServerError, http.StatusTemporaryRedirect, http.StatusOK} {
		elsewhere, requests := newFakeSQS(t), make(chan struct{}, 10)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests <- struct{}{}
			w.Header().Set("Location", "http://"+elsewhere.host)
			w.WriteHeader(status)
			fmt.Fprint(w, "{}")
		}))
		t.Cleanup(server.Close)
		p := sqsQueueOn(t, &fakeSQS{host: server.Listener.Addr().String()}, "events")
		require.Error(t, p.publishOnce(t, message("body")), status)
		require.Len(t, requests, 1)
		taken, _ := elsewhere.entries()
		require.Empty(t, taken)
	}
}

func TestSQSTakesNothingFromTheEnvironment(t *testing.T) {
	elsewhere := newFakeSQS(t)
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SQS"} {
		t.Setenv(name, "http://"+elsewhere.host)
	}
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION", "AWS_PROFILE"} {
		t.Setenv(name, "other")
	}
	p := newFIFOQueue(t)
	require.NoError(t, p.publishOnce(t, message("body")))
	require.Equal(t, []string{"body"}, p.bodies())
}
