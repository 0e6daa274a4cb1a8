package e2e

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// collector receives OTLP on loopback, over gRPC and over HTTP on one port.
type collector struct {
	collect.UnimplementedTraceServiceServer
	URL string

	mu       sync.Mutex
	header   http.Header // Of the last request.
	received []*trace.ResourceSpans
}

func newCollector(t *testing.T) *collector {
	c, overGRPC := &collector{}, grpc.NewServer()
	collect.RegisterTraceServiceServer(overGRPC, c)
	mux := http.NewServeMux()
	mux.Handle("/", overGRPC)
	mux.HandleFunc("POST /v1/traces", func(_ http.ResponseWriter, r *http.Request) {
		var request collect.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, proto.Unmarshal(body, &request))
		_, _ = c.Export(r.Context(), &request)
	})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		c.header = r.Header.Clone()
		c.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

func (c *collector) Export(_ context.Context, request *collect.ExportTraceServiceRequest) (*collect.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = append(c.received, request.GetResourceSpans()...)
	return &collect.ExportTraceServiceResponse{}, nil
}

// String is everything that has been received, as text.
func (c *collector) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return fmt.Sprint(c.received, c.header)
}

// spans returns them in the order in which they began.
func (c *collector) spans() (spans []*trace.Span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range c.received {
		for _, scope := range resource.GetScopeSpans() {
			spans = append(spans, scope.GetSpans()...)
		}
	}
	slices.SortFunc(spans, func(a, b *trace.Span) int { return int(int64(a.GetStartTimeUnixNano() - b.GetStartTimeUnixNano())) })
	return spans
}

// tree draws the spans of a trace that are below one, or below none, with a line for each.
func (c *collector) tree(traceID, parentID string) (lines []string) {
	for _, span := range c.spans() {
		if hex.EncodeToString(span.GetTraceId()) != traceID || hex.EncodeToString(span.GetParentSpanId()) != parentID {
			continue
		}
		words := []string{span.GetName()}
		for _, key := range []string{"waybill.attempt", "waybill.outcome", "http.response.status_code"} {
			words = append(words, valueOf(span.GetAttributes(), key))
		}
		if span.GetStatus().GetCode() == trace.Status_STATUS_CODE_ERROR {
			words = append(words, "error")
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		for _, line := range c.tree(traceID, hex.EncodeToString(span.GetSpanId())) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// traceOf returns the id of the first trace that has a span about an event of this type.
func (c *collector) traceOf(eventType string) string {
	for _, span := range c.spans() {
		if valueOf(span.GetAttributes(), "waybill.event.type") == eventType {
			return hex.EncodeToString(span.GetTraceId())
		}
	}
	return ""
}

func valueOf(attributes []*common.KeyValue, key string) string {
	for _, a := range attributes {
		if a.GetKey() != key {
			continue
		}
		if number, ok := a.GetValue().GetValue().(*common.AnyValue_IntValue); ok {
			return fmt.Sprint(number.IntValue)
		}
		return a.GetValue().GetStringValue()
	}
	return ""
}
