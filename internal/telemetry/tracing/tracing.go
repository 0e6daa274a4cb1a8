// Package tracing carries W3C trace context from where an event is emitted to where it is delivered. It travels in the
// event's metadata, as the members that the CloudEvents extension for tracing names. A [Tracer] makes spans in those
// traces. The package links only OpenTelemetry's API.
package tracing

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/waybillhq/waybill/internal/base/check"
)

// The names of the two members, which are also those of the HTTP headers.
const (
	Parent = "traceparent"
	State  = "tracestate"
)

// Carrier is trace context as text. The zero value is none.
type Carrier struct {
	Parent string `json:"traceparent"`
	State  string `json:"tracestate,omitempty"`
}

// FromHeaders takes the values of a request's two headers. The state may be spread over several, but two parents are
// none.
func FromHeaders(parents, states []string) Carrier {
	if len(parents) != 1 {
		return Carrier{}
	}
	members := strings.Split(strings.Join(states, ","), ",")
	members = slices.DeleteFunc(members, func(member string) bool { return strings.TrimSpace(member) == "" })
	return Carrier{Parent: parents[0], State: strings.Join(members, ",")}
}

// parentPattern has the version, the trace's id, the span's id, the flags, and whatever a later version adds.
var parentPattern = regexp.MustCompile(`^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})(-.*)?$`)

const (
	knownVersion, forbiddenVersion = "00", "ff"

	// knownFlags are those that may be passed on. The others have no meaning in the known version.
	knownFlags = trace.FlagsSampled | trace.FlagsRandom
)

// span parses the carrier. As the specification says, a malformed parent gives an invalid span, a malformed state is
// left out, and a later version is read as far as the known one goes.
func (c Carrier) span() trace.SpanContext {
	if c.Parent == "" { // Most events have none, and this runs for each.
		return trace.SpanContext{}
	}
	parts := parentPattern.FindStringSubmatch(c.Parent)
	if parts == nil {
		return trace.SpanContext{}
	}
	if version, more := parts[1], parts[5]; version == forbiddenVersion || version == knownVersion && more != "" {
		return trace.SpanContext{}
	}
	config := trace.SpanContextConfig{Remote: true}
	config.TraceID, _ = trace.TraceIDFromHex(parts[2]) // An id of zeros stays invalid.
	config.SpanID, _ = trace.SpanIDFromHex(parts[3])
	config.TraceState, _ = trace.ParseTraceState(c.State)
	flags, _ := hex.DecodeString(parts[4])
	config.TraceFlags = trace.TraceFlags(flags[0]) & knownFlags
	return trace.NewSpanContext(config)
}

func carrierOf(span trace.SpanContext) Carrier {
	if !span.IsValid() {
		return Carrier{}
	}
	parent := fmt.Sprintf("00-%s-%s-%s", span.TraceID(), span.SpanID(), span.TraceFlags())
	return Carrier{Parent: parent, State: span.TraceState().String()}
}

// Into makes the carrier's span, if it has one, the current one.
func (c Carrier) Into(ctx context.Context) context.Context {
	if span := c.span(); span.IsValid() {
		return trace.ContextWithRemoteSpanContext(ctx, span)
	}
	return ctx
}

// TraceID returns the id of the trace, or "" if there is none.
func (c Carrier) TraceID() string {
	if span := c.span(); span.IsValid() {
		return span.TraceID().String()
	}
	return ""
}

// Attr is the trace's id for a log line. Without a trace it is the zero value, which handlers leave out.
func (c Carrier) Attr() slog.Attr {
	if id := c.TraceID(); id != "" {
		return slog.String("trace_id", id)
	}
	return slog.Attr{}
}

// Of returns the trace context in an event's metadata. The result is validated, so it is safe in a header.
func Of(metadata []byte) Carrier {
	if !bytes.Contains(metadata, []byte(Parent)) {
		return Carrier{}
	}
	var c Carrier
	_ = json.Unmarshal(metadata, &c) // A member that is not a string stays empty.
	return carrierOf(c.span())
}

// Stamp adds the current span to metadata, and keeps the bytes of the other members. It returns metadata unchanged if
// that has trace context already, is not valid or has no room, because tracing must never get an event refused.
func Stamp(ctx context.Context, metadata []byte) []byte {
	carrier := In(ctx)
	if carrier.Parent == "" {
		return metadata
	}
	var members map[string]json.RawMessage
	if len(metadata) > 0 && (json.Unmarshal(metadata, &members) != nil || members == nil) {
		return metadata
	}
	if members[Parent] != nil || members[State] != nil {
		return metadata
	}
	stamped, _ := json.Marshal(carrier) // Strings always encode.
	if len(members) > 0 {
		stamped[len(stamped)-1] = ',' // The other members follow in place of the closing brace.
		stamped = append(stamped, bytes.TrimSpace(metadata)[1:]...)
	}
	if len(stamped) > check.MaxMetadata {
		return metadata
	}
	return stamped
}
